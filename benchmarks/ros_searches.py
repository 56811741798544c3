"""The success rate of a scenario as ROS 2 nodes: in lockstep over DDS, or in Gazebo.

    tools/with-ros python -m benchmarks.ros_searches {dds,gazebo} [SCENARIO]
                                                     [--seed N] [--runs N] [--set KEY=VALUE]

Runs are sequential, each as fast as its simulator allows. `make gazebo` installs Gazebo.
A declaration is false if the source is outside both its radius_95 and the scenario's `tolerance`.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.markdown import print_header, print_row
from benchmarks.real_leaks import FIRST_SEED

COMMANDS = {
    "dds": ["-m", "sourceseek_ros.cli", "up", "--speed", "0"],
    "gazebo": [str(Path(__file__).parents[1] / "tools" / "gazebo" / "search.py")],
}
EXIT_BAD_INPUT = 2


class Run(NamedTuple):
    result: dict[str, Any]  # the output of --json; empty if a process failed
    wall_time: float  # s
    cpu_time: float  # s, of all processes

    @property
    def is_covered(self) -> bool:
        error = self.result.get("error")
        return error is not None and error <= self.result["sources"][0]["radius_95"]

    @property
    def outcome(self) -> str:
        if not self.result:
            return "process failure"
        if self.result["success"]:
            return "found"
        if self.result["found"]:
            return "imprecise" if self.is_covered else "false"
        return "not found"


def run_search(arguments: list[str]) -> Run:
    """Run Python with `arguments`. Its standard error is shown only if it gives no result."""
    start = os.times()
    process = subprocess.run([sys.executable, *arguments, "--json"], capture_output=True, text=True)
    end = os.times()
    if not process.stdout:
        print(process.stderr, file=sys.stderr)
    if process.returncode == EXIT_BAD_INPUT:
        raise SystemExit(EXIT_BAD_INPUT)
    cpu_time = end.children_user + end.children_system - start.children_user - start.children_system
    return Run(json.loads(process.stdout or "{}"), end.elapsed - start.elapsed, cpu_time)


def print_summary(runs: list[Run]) -> None:
    def format_count(count: int) -> str:
        return f"{count} ({count / len(runs):.0%})"

    outcomes, results = [run.outcome for run in runs], [run.result for run in runs if run.result]
    counted_outcomes = ("found", "false", "process failure")
    print_header("runs", *counted_outcomes, "radius_95 holds", "median time, s", "collisions")
    print_row(
        len(runs),
        *(format_count(outcomes.count(outcome)) for outcome in counted_outcomes),
        format_count(sum(run.is_covered for run in runs)),
        statistics.median(result["seconds"] for result in results) if results else "-",
        sum(result["collisions"] for result in results),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("simulator", choices=COMMANDS)
    parser.add_argument("scenario", nargs="?", default="building_leak")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="the first seed")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    command = [*COMMANDS[args.simulator], args.scenario, *(f"--set={text}" for text in args.set)]
    print_header("seed", "outcome", "error, m", "mission time, s", "wall time, s", "CPU time, s")
    runs = []
    for seed in range(args.seed, args.seed + args.runs):
        runs.append(run := run_search([*command, f"--seed={seed}"]))
        error, seconds = run.result.get("error", "-"), run.result.get("seconds", "-")
        print_row(seed, run.outcome, error, seconds, run.wall_time, run.cpu_time)
    print()
    print_summary(runs)


if __name__ == "__main__":
    main()
