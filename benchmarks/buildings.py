"""Gas leaks in buildings whose airflow was computed by others, with CFD.

    python -m benchmarks.buildings DATA_DIRECTORY [--buildings NAME ...] [--case NAME ...]
                                   [--seed N] [--runs N] [--set KEY=VALUE]

Each building is a subdirectory with map.yaml, wind3d.npz, and case.json for `sensor_height`.
`--buildings` also takes our own sites: turbulent_room, building_leak and open_room.
A declaration is false if the leak is outside both its radius_95 and 0.5 m, or if there is no leak.
"""

import argparse
import json
import math
import statistics
import time
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from benchmarks.markdown import print_header, print_row
from benchmarks.real_leaks import METAL_OXIDE, NO_ANEMOMETER, NO_SOURCE, RAISED, Overrides
from sourceseek_ros import api
from sourceseek_ros.scenario.scenario import Scenario

TOLERANCE = 0.5  # m
SEED_STRIDE = 10_000  # seeds of one building; a CRC-32 times this is within the range of `seed`
SCENARIO = "turbulent_room"  # supplies the robot and the model; the map and the wind are replaced
CASES: dict[str, Overrides] = {
    "pid": {},
    "metal_oxide": METAL_OXIDE,
    "no_anemometer": NO_ANEMOMETER,
    "raised": RAISED,
    "mast": RAISED | {"world.turbulent.mast": [0.35, 0.7]},  # no sensor is level with the leak
    "no_leak": NO_SOURCE,
}

OWN_SITES: dict[str, tuple[str, Overrides]] = {
    "turbulent_room": ("turbulent_room", {}),
    "building_leak": ("building_leak", {}),
    "open_room": ("turbulent_room", {"map": "", "area.box": [0, 0, 10, 6]}),
}


class Run(NamedTuple):
    result: api.Result
    cpu_time: float  # s, of the steps of the search and of the world together

    @property
    def error(self) -> float:
        """The distance from the answer to the leak in m; infinite if either is missing."""
        return math.inf if self.result.error is None else self.result.error

    @property
    def is_covered(self) -> bool:
        return bool(self.result.sources) and self.error <= self.result.sources[0].radius_95

    @property
    def is_false(self) -> bool:
        return self.result.found and not self.is_covered and self.error > TOLERANCE


def run_search(scenario: Scenario, seed: int) -> Run:
    search = scenario.search(seed)
    start_time = time.process_time()
    return Run(search.run(), time.process_time() - start_time)


def get_building_settings(directory: Path) -> Overrides:
    case = json.loads((directory / "case.json").read_text())
    return {
        "map": directory / "map.yaml",
        "time_limit": 600.0,
        "tolerance": TOLERANCE,
        "world.source_on": "floor",
        "world.turbulent.airflow": directory / "wind3d.npz",
        "world.turbulent.sensor_height": case["sensor_height"],
    }


def load_building(directory: Path, overrides: Overrides) -> Scenario:
    scenario, settings = OWN_SITES.get(directory.name) or (
        SCENARIO,
        get_building_settings(directory),
    )
    return api.load(scenario, settings | overrides)


def print_summary(case: str, building: str, runs: list[Run]) -> None:
    def format_count(count: int, total: int = len(runs)) -> str:
        return f"{count} ({count / total:.0%})" if total else "-"

    answers = [run for run in runs if math.isfinite(run.error)]
    step_count = sum(run.result.steps for run in runs)
    print_row(
        case,
        building,
        len(runs),
        format_count(sum(run.result.success for run in runs)),
        format_count(sum(run.result.found and run.error <= 1 for run in runs)),
        format_count(sum(run.result.found and run.is_covered for run in runs)),
        format_count(sum(run.is_false for run in runs)),
        format_count(sum(not run.result.found for run in runs)),
        format_count(sum(run.is_covered for run in answers), len(answers)),
        statistics.median(run.error for run in answers) if answers else "-",
        statistics.median(run.result.sources[0].radius_95 for run in answers) if answers else "-",
        statistics.median(run.result.seconds for run in runs),
        1000 * sum(run.cpu_time for run in runs) / max(step_count, 1),
    )


def create_parser(
    description: str, cases: Collection[str], first_seed: int, run_count: int
) -> argparse.ArgumentParser:
    """Return the options that all studies of buildings share. The numbers are their defaults."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "data_directory",
        type=find_building_directory,
        help="the buildings, or its airflow/ has them",
    )
    parser.add_argument("--buildings", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--case", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--seed", type=int, default=first_seed, help="the first seed")
    parser.add_argument("--runs", type=int, default=run_count, help="for each case and building")
    return parser


def find_building_directory(path: str) -> Path:
    airflow_directory = Path(path) / "airflow"
    return airflow_directory if airflow_directory.is_dir() else Path(path)


def list_buildings(directory: Path) -> list[str]:
    return sorted(path.parent.name for path in directory.glob("*/case.json"))


def parse_arguments() -> argparse.Namespace:
    parser = create_parser(__doc__, CASES, first_seed=0, run_count=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    available = list_buildings(arguments.data_directory)
    arguments.buildings = arguments.buildings or available
    if not arguments.buildings or not set(arguments.buildings) <= {*available, *OWN_SITES}:
        parser.error(f"{arguments.data_directory} has the buildings {available}")
    if arguments.runs < 1 or not all("=" in assignment for assignment in arguments.set):
        parser.error("--runs must be at least 1, and --set takes KEY=VALUE")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    overrides = dict(assignment.split("=", 1) for assignment in arguments.set)
    print_header(
        "case",
        "building",
        "runs",
        f"found within {TOLERANCE} m",
        "within 1 m",
        "declared, radius holds",
        "false",
        "timeouts",
        "radius_95 holds",
        "median error, m",
        "median radius_95, m",
        "median time, s",
        "CPU per step, ms",
    )
    for case in arguments.case:
        case_runs: list[Run] = []
        for building in arguments.buildings:
            scenario = load_building(arguments.data_directory / building, CASES[case] | overrides)
            airflow = scenario.world_context.airflow
            if RAISED.keys() <= CASES[case].keys() and airflow and len(airflow.occupancy) == 1:
                continue  # a 2-D field has no air above the sensor
            # Each building has its own seeds, or all would draw the same leak strengths.
            first_seed = arguments.seed + SEED_STRIDE * zlib.crc32(building.encode())
            runs = [run_search(scenario, first_seed + run) for run in range(arguments.runs)]
            print_summary(case, building, runs)
            case_runs += runs
        if case_runs:
            print_summary(case, "**total**", case_runs)


if __name__ == "__main__":
    try:
        main()
    except api.BadInput as error:
        raise SystemExit(f"error: {error}") from None
