"""`locate` with and without a map, on the same logs of simulated gas leaks.

    python -m benchmarks.locate_map DATA_DIRECTORY [--buildings NAME ...] [--case NAME ...]
                                    [--seed N] [--runs N] [--cache DIRECTORY]

The buildings are those of benchmarks.buildings, and open_room, which has only outer walls.
A declaration is false if the leak is outside both its radius_95 and 0.5 m, or if there is no leak.
"""

import argparse
import json
import math
import statistics
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.building_logs import record_lane_survey, record_search
from benchmarks.buildings import CASES as WORLDS
from benchmarks.buildings import (
    SCENARIO,
    SEED_STRIDE,
    TOLERANCE,
    create_parser,
    list_buildings,
    load_building,
)
from benchmarks.markdown import print_header, print_row
from sourceseek_ros import api
from sourceseek_ros.io.reading_log import write_log
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.types.reading import Reading

OPEN_ROOM = "open_room"
OPEN_ROOM_PIXELS = 120, 80  # of 0.1 m
TUNING_BUILDINGS = ("corridor", "mapirlab", "u_left")
WITHOUT_TIME_AND_WIND = {"t": "", "wind_x": "", "wind_y": ""}


class Case(NamedTuple):
    record: Callable[[Scenario, int], list[Reading]]
    world: str = "pid"  # a case of benchmarks.buildings
    columns: dict[str, str] = {}
    fraction: float = 1.0  # of the log that is kept, from its start
    has_mean_wind: bool = False  # whether --wind replaces the log's wind by its mean
    is_compared: bool = False  # whether the log is also fitted without the map


CASES = {
    "search": Case(record_search, is_compared=True),
    "half_search": Case(record_search, fraction=0.5),
    "lanes": Case(record_lane_survey, is_compared=True),
    "lanes_bare": Case(record_lane_survey, columns=WITHOUT_TIME_AND_WIND, is_compared=True),
    "lanes_mean_wind": Case(record_lane_survey, has_mean_wind=True),
    "half_lanes": Case(record_lane_survey, fraction=0.5),
    "lanes_metal_oxide": Case(record_lane_survey, "metal_oxide"),
    "lanes_raised": Case(record_lane_survey, "raised"),
    "lanes_no_leak": Case(record_lane_survey, "no_leak"),
}


class Trial(NamedTuple):
    log_path: Path
    map_path: Path
    options: dict[str, object]  # of api.locate
    truth: list[float] | None


class Answer(NamedTuple):
    found: bool
    error: float = math.inf  # m; infinite if there is no leak or no guess
    radius_95: float = math.nan

    @property
    def is_false(self) -> bool:
        return self.found and self.error > max(self.radius_95, TOLERANCE)


def write_open_room_map(directory: Path) -> Path:
    pixels = np.pad(np.full(OPEN_ROOM_PIXELS[::-1], 254, np.uint8), 2)
    Image.fromarray(pixels).save(directory / "open_room.png")
    metadata = {"image": "open_room.png", "resolution": 0.1, "origin": [-0.2, -0.2, 0.0]}
    metadata |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
    (directory / "open_room.yaml").write_text(json.dumps(metadata))
    return directory / "open_room.yaml"


def create_trials(arguments: argparse.Namespace, building: str, case: Case) -> list[Trial]:
    """Return a trial for each run, simulating only the logs that are not in the cache."""
    if building == OPEN_ROOM:
        map_path = write_open_room_map(arguments.cache)
        settings = {"map": map_path, "world.source_on": "floor"}
        scenario = api.load(SCENARIO, settings | WORLDS[case.world])
    else:
        map_path = arguments.data_directory / building / "map.yaml"
        scenario = load_building(map_path.parent, WORLDS[case.world])
        airflow = scenario.world_context.airflow
        if case.world == "raised" and airflow and len(airflow.occupancy) == 1:
            return []  # a 2-D field has no air above the sensor
    trials = []
    first_seed = arguments.seed + SEED_STRIDE * zlib.crc32(building.encode())
    for seed in range(first_seed, first_seed + arguments.runs):
        log_path = arguments.cache / f"{building}_{case.record.__name__}_{case.world}_{seed}.csv"
        if not log_path.exists():
            write_log(log_path, case.record(scenario, seed))
        if case.fraction < 1:
            lines = log_path.read_text().splitlines(keepends=True)
            log_path = log_path.with_suffix(".part.csv")
            log_path.write_text("".join(lines[: math.ceil(case.fraction * len(lines))]))
        options: dict[str, object] = {"columns": case.columns}
        if case.has_mean_wind:
            table = np.genfromtxt(log_path, delimiter=",", names=True)
            options["wind"] = table["wind_x"].mean(), table["wind_y"].mean()
        sources = scenario.sample_initial_conditions(seed).sources.tolist()
        trials.append(Trial(log_path, map_path, options, sources[0] if sources else None))
    return trials


def run_trial(trial: Trial, has_map: bool) -> Answer:
    located = api.locate(trial.log_path, map=trial.map_path if has_map else None, **trial.options)
    if not located.sources:
        return Answer(located.found)
    source = located.sources[0]
    error = math.dist(source.position, trial.truth) if trial.truth else math.inf
    return Answer(located.found, error, source.radius_95)


def print_summary(labels: list[str], answers: list[Answer]) -> None:
    guesses = [answer for answer in answers if math.isfinite(answer.error)]
    print_row(
        *labels,
        len(answers),
        sum(answer.found and not answer.is_false for answer in answers),
        sum(answer.is_false for answer in answers),
        f"{sum(answer.error <= answer.radius_95 for answer in guesses)} of {len(guesses)}",
        statistics.median(answer.error for answer in guesses) if guesses else "-",
        statistics.median(answer.radius_95 for answer in guesses) if guesses else "-",
    )


def get_group(building: str) -> str:
    if building == OPEN_ROOM:
        return "open room"
    return "tuning buildings" if building in TUNING_BUILDINGS else "other buildings"


def parse_arguments() -> argparse.Namespace:
    parser = create_parser(__doc__, CASES, first_seed=1000, run_count=4)
    parser.add_argument("--cache", type=Path, help="keeps the logs for later runs")
    arguments = parser.parse_args()
    available = [*list_buildings(arguments.data_directory), OPEN_ROOM]
    arguments.buildings = arguments.buildings or available
    if arguments.runs < 1 or not set(arguments.buildings) <= set(available):
        parser.error(f"--runs must be at least 1, and --buildings among {available}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print_header(
        *("log", "world", "map", "runs", "located", "false", "radius_95 holds"),
        *("median error, m", "median radius_95, m"),
    )
    with tempfile.TemporaryDirectory() as temporary_directory:
        arguments.cache = arguments.cache or Path(temporary_directory)
        arguments.cache.mkdir(parents=True, exist_ok=True)
        for name in arguments.case:
            trials_by_group: dict[str, list[Trial]] = {}
            for building in arguments.buildings:
                trials = create_trials(arguments, building, CASES[name])
                trials_by_group.setdefault(get_group(building), []).extend(trials)
            for group, trials in trials_by_group.items():
                for has_map in (True, False) if CASES[name].is_compared else (True,):
                    answers = [run_trial(trial, has_map) for trial in trials]
                    print_summary([name, group, "yes" if has_map else "no"], answers)


if __name__ == "__main__":
    try:
        main()
    except api.BadInput as error:
        raise SystemExit(f"error: {error}") from None
