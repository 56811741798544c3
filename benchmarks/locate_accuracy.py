"""Print the tables of docs/locate.md. Run from the repository's root:

    python -m benchmarks.locate_accuracy real|irss|surveys|searches|size [--runs N] [--seed N]

`real` and `irss` need the public measurements in $SOURCESEEK_DATA.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmarks import surveys
from benchmarks.markdown import print_row
from benchmarks.real_leaks import FIELD_POSTERIOR, HARSH_WIND, METAL_OXIDE, Overrides
from sourceseek_ros.api import Located, load, locate
from sourceseek_ros.io.logs.csv_reader import MAX_ROWS
from sourceseek_ros.io.reading_log import write_log
from sourceseek_ros.random_streams import create_rng

TUNNEL_COLUMNS = {"x": "x_m", "y": "y_m", "z": "z_m", "value": "ppm_relative"}
TUNNEL_SOURCE = (0.675, 0.336)  # m
TUNNEL_WIND = (-1.46, 0)  # m/s
# Most logs with no source need no fit, and a rare false alarm needs more runs to appear.
NO_SOURCE_RUNS_PER_SEED = 5
CHUNK_ROW_COUNT = 100_000  # rows in memory at once; a child's peak memory starts at its parent's
SEARCH_CASES: dict[str, tuple[str, str, Overrides]] = {  # scenario, model of `locate`, overrides
    "`turbulent_room`": ("turbulent_room", "gas", FIELD_POSTERIOR),
    "the same, metal oxide": ("turbulent_room", "gas", FIELD_POSTERIOR | METAL_OXIDE),
    "the same, harsh wind": ("turbulent_room", "gas", FIELD_POSTERIOR | HARSH_WIND),
    "`radiation_room`": ("radiation_room", "radiation", {}),
    "`plume`": ("plume", "gas", {}),
}


class ProcessResult(NamedTuple):
    stdout: bytes
    cpu_seconds: float
    peak_megabytes: float


class Outcome(NamedTuple):
    found: bool
    error: float  # m; NaN if no source was reported
    radius_95: float  # m; NaN if no source was reported


def write_columns(log_path: Path, columns: surveys.Columns) -> None:
    table = np.column_stack(list(columns.values()))
    np.savetxt(log_path, table, "%.8g", ",", header=",".join(columns), comments="")


def run_python(*arguments: object) -> ProcessResult:
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        stdout = child.stdout.read()
        usage = os.wait4(child.pid, 0)[2]
    return ProcessResult(stdout, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run_locate_command(log_path: Path, *options: object) -> ProcessResult:
    return run_python(
        "-m", "sourceseek_ros.cli", "locate", log_path, "--model", "gas", "--json", *options
    )


def compute_outcome(located: Located, reference_position: ArrayLike) -> Outcome:
    """Compare the first source of `located` with `reference_position`."""
    if not located.sources:
        return Outcome(False, np.nan, np.nan)
    source = located.sources[0]
    error = np.hypot(*source.position - np.asarray(reference_position))
    return Outcome(located.found, error, source.radius_95)


def count_outcomes(outcomes: Sequence[Outcome]) -> tuple[int, int, int]:
    """Return the counts of runs, of declarations, and of those whose radius covers the source."""
    declared = [outcome for outcome in outcomes if outcome.found]
    covered = [outcome for outcome in declared if outcome.error <= outcome.radius_95]
    return len(outcomes), len(declared), len(covered)


def print_real_data_table(log_path: Path, seeds: range) -> None:
    """Locate the sources of three Prairie Grass runs and of a wind tunnel scan."""
    data_directory = Path(os.environ["SOURCESEEK_DATA"])
    tunnel_path = data_directory / "red_vapor" / "exp7_setupD_pid.csv"
    column_mapping = ",".join(f"{name}={header}" for name, header in TUNNEL_COLUMNS.items())
    cases: list[tuple[Path, tuple[float, float], tuple[object, ...]]] = [
        (data_directory / "prairie_grass" / f"run{run}.csv", (0, 0), ()) for run in (20, 21, 22)
    ]
    cases.append(
        (tunnel_path, TUNNEL_SOURCE, ("--wind", *TUNNEL_WIND, "--columns", column_mapping))
    )
    import_seconds = min(run_python("-c", "import scipy.stats").cpu_seconds for _ in range(3))
    print_row("log", "found", "error, m", "radius, m", "CPU time / import scipy.stats")
    for path, (true_x, true_y), options in cases:
        runs = [run_locate_command(path, "--seed", seed, *options) for seed in seeds]
        reports = [json.loads(run.stdout) for run in runs]
        sources = [report["sources"][0] for report in reports]
        errors = [np.hypot(source["x"] - true_x, source["y"] - true_y) for source in sources]
        radii = [source["radius_95"] for source in sources]
        print_row(
            path.stem,
            sum(report["found"] for report in reports),
            *(f"{min(values):.3g} to {max(values):.3g}" for values in (errors, radii)),
            max(run.cpu_seconds for run in runs) / import_seconds,
        )

    scan = np.loadtxt(tunnel_path, delimiter=",", skiprows=1)
    heights, outcomes = scan[:, 2], []
    for height in np.unique(heights):
        write_columns(log_path, dict(zip(TUNNEL_COLUMNS, scan[heights == height].T)))
        outcomes.append(compute_outcome(locate(log_path, wind=TUNNEL_WIND), TUNNEL_SOURCE))
    layer_count, found_count, covered_count = count_outcomes(outcomes)
    print(
        f"{layer_count} single layers: {found_count} found, "
        f"{covered_count} with the source in the radius"
    )


def print_irss_table(log_path: Path, seeds: range) -> None:
    """Locate the sources of each IRSS run, from the photopeak and from the gross counts."""
    directory = Path(os.environ["SOURCESEEK_DATA"]) / "irss"
    print_row("run", "photopeak: errors / radius, m", "gross counts")
    for name, truth in json.loads((directory / "truth.json").read_text()).items():
        cells = []
        for column in ("cs137", "value"):
            options = {"value": column}
            located = locate(directory / name, "radiation", columns=options, seed=seeds[0])
            outcomes = [compute_outcome(located, (s["x"], s["y"])) for s in truth if "x" in s]
            errors = ", ".join(f"{outcome.error:.2f}" for outcome in outcomes)
            radii = ", ".join(f"{source.radius_95:.2f}" for source in located.sources)
            cells.append(f"{errors} / {radii}" if located.found else located.note)
        print_row(name, *cells)


def print_survey_table(log_path: Path, seeds: range) -> None:
    """Run `locate` on each kind of synthetic survey."""
    print_row("survey", "runs", "found", "of which the radius holds", "radius over error")
    for name, sample_survey in (surveys.WITH_SOURCE | surveys.WITHOUT_SOURCE).items():
        has_source, model_name = name in surveys.WITH_SOURCE, name.partition("_")[0]
        runs_per_seed = 1 if has_source else NO_SOURCE_RUNS_PER_SEED
        outcomes = []
        for seed, run_index in itertools.product(seeds, range(runs_per_seed)):
            write_columns(log_path, sample_survey(create_rng(seed, name, run_index)))
            outcomes.append(compute_outcome(locate(log_path, model_name), (0, 0)))
        counts = count_outcomes(outcomes)
        if has_source and counts[1]:
            _, error, radius = np.median([outcome for outcome in outcomes if outcome.found], axis=0)
            print_row(name, *counts, radius / error)
        else:
            print_row(name, *counts[:2])


def print_search_table(log_path: Path, seeds: range) -> None:
    """Run `locate` on the logs of simulated searches, and compare it with their own estimates."""
    print_row(
        "search", "runs", "found", "held", "circles overlap", "median distance", "median radius"
    )
    for name, (scenario_name, model_name, overrides) in SEARCH_CASES.items():
        scenario = load(scenario_name, overrides)
        outcomes, distances, overlap_count = [], [], 0
        for seed in seeds:
            search = scenario.search(seed)
            result = search.run()
            write_log(log_path, search.readings)
            located, online_source = locate(log_path, model_name), result.sources[0]
            outcomes.append(compute_outcome(located, result.truth[0]))
            _, distance, radius = compute_outcome(located, online_source.position)
            distances.append(distance)
            overlap_count += int(distance <= radius + online_source.radius_95)
        median_radius = np.nanmedian([outcome.radius_95 for outcome in outcomes])
        print_row(
            name, *count_outcomes(outcomes), overlap_count, np.nanmedian(distances), median_radius
        )


def print_size_table(log_path: Path, seeds: range) -> None:
    """Measure `locate` on a log of MAX_ROWS rows, which repeats one route with position noise."""
    print_row("rows", "CPU seconds", "peak MB", "found")
    rng = create_rng(seeds[0], "size")
    route = rng.uniform([-20, -50], [80, 50], (CHUNK_ROW_COUNT, 2))
    columns = surveys.sample_gas_readings(rng, route, 100)
    values_and_wind = list(columns.values())[2:]
    with log_path.open("w") as file:
        file.write(",".join([*columns, "t"]) + "\n")
        for first_row in range(0, MAX_ROWS, CHUNK_ROW_COUNT):
            coordinates = [columns[axis] + rng.normal(0, 0.1, CHUNK_ROW_COUNT) for axis in "xy"]
            times = first_row + np.arange(CHUNK_ROW_COUNT)
            np.savetxt(file, np.column_stack([*coordinates, *values_and_wind, times]), "%.8g", ",")
    run = run_locate_command(log_path)
    print_row(MAX_ROWS, run.cpu_seconds, round(run.peak_megabytes), json.loads(run.stdout)["found"])


TABLES = {
    "real": print_real_data_table,
    "irss": print_irss_table,
    "surveys": print_survey_table,
    "searches": print_search_table,
    "size": print_size_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        TABLES[args.table](Path(directory) / "log.csv", range(args.seed, args.seed + args.runs))


if __name__ == "__main__":
    main()
