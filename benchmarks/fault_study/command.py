"""The command line of a fault benchmark."""

import argparse
import re
import sys
import tempfile
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from benchmarks.fault_study.cache import load_or_run
from benchmarks.fault_study.outcome import Outcome
from benchmarks.fault_study.table import Cells, summarize_details
from benchmarks.markdown import print_header, print_row

RunFunction = Callable[[str, int, Path], Outcome]  # of a row name, a seed and the row's directory


def run_command(
    description: str,
    row_names: Collection[str],
    run: RunFunction,
    summarize: Callable[[str, Sequence[Outcome]], Cells],
) -> None:
    parser = _create_parser(description, row_names)
    args = parser.parse_args()
    selected_names = [name for name in row_names if args.rows.fullmatch(name)]
    if not selected_names:
        parser.error(f"--rows {args.rows.pattern!r} matches no row: --help lists them")
    if args.runs < 1 or args.seed < 0:
        parser.error(f"--runs must be >= 1 and --seed >= 0, got {args.runs} and {args.seed}")
    seeds = range(args.seed, args.seed + args.runs)
    with tempfile.TemporaryDirectory() as temporary_directory:
        outcomes = _run_rows(run, selected_names, seeds, args.out or Path(temporary_directory))

    for index, (name, row_outcomes) in enumerate(outcomes.items()):
        cells = {"row": f"`{name}`", "runs": len(seeds)} | summarize(name, row_outcomes)
        if args.verbose:
            cells |= summarize_details(row_outcomes)
        if index == 0:
            print_header(*cells)
        print_row(*cells.values())
    if args.verbose:
        for name, row_outcomes in outcomes.items():
            for seed, outcome in zip(seeds, row_outcomes):
                print(f"{name} {seed}: {_format_outcome(outcome)}", file=sys.stderr)


def _create_parser(description: str, row_names: Collection[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, epilog=f"rows: {' '.join(row_names)}")
    parser.add_argument(
        "--rows", type=re.compile, default=".*", help="a regular expression for whole row names"
    )
    parser.add_argument("--runs", type=int, default=50, help="seeds for each row")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument(
        "--out", type=Path, help="caches finished runs; several processes may share it"
    )
    parser.add_argument(
        "--verbose", action="store_true", help="add CPU times, reasons and a line for each run"
    )
    return parser


def _run_rows(
    run: RunFunction, row_names: Sequence[str], seeds: range, output_directory: Path
) -> dict[str, list[Outcome]]:
    # The first pass skips the runs that other processes have locked; the second waits for them.
    for blocking in (False, True):
        outcomes = {
            name: [
                load_or_run(
                    output_directory / name / f"{seed}.json",
                    partial(run, name, seed, output_directory / name),
                    blocking,
                )
                for seed in seeds
            ]
            for name in row_names
        }
    return outcomes


def _format_outcome(outcome: Outcome) -> str:
    if outcome.exception:
        return outcome.exception.splitlines()[-1]
    status = "FALSE" if outcome.is_false() else "found" if outcome.is_declared else "not found"
    errors = [f"error {e:.2f} m, radius {r:.2f} m" for e, r in outcome.compute_errors()]
    return "; ".join(filter(None, [status, *errors, *outcome.reason_names, outcome.note]))
