"""Each planner through each interface, with the default cell count and with ten times as many."""

import math
from collections.abc import Mapping
from pathlib import Path

from benchmarks.interfaces.measure import (
    SEED,
    SOURCESEEK_COMMAND,
    Rows,
    measure_command,
    measure_ros_search,
    measure_step_times,
)
from sourceseek_ros.api import load
from sourceseek_ros.scenario.registry import PLANNERS

STEP_COUNT = 100  # of each search; also its time limit in s, as every case has a period of 1 s
CASES = [  # scenario, planner
    *(("plume", planner) for planner in PLANNERS.references if planner != "surge_cast"),
    ("turbulent_room", "max_probability"),
    ("turbulent_room", "lookahead"),
    ("turbulent_room", "surge_cast"),
    ("radiation_room", "lookahead"),
]


def format_set_options(overrides: Mapping[str, object]) -> list[str]:
    return [
        argument for key, value in overrides.items() for argument in ("--set", f"{key}={value}")
    ]


def measure_interfaces(
    scenario_name: str, planner: str, resolution: float, directory: Path
) -> tuple[str, str, str]:
    """Return Python's ms per step, the command's seconds and the nodes' ms per step, as text."""
    overrides = {
        "planner": planner,
        "ending": "time",
        "time_limit": STEP_COUNT,
        "grid.resolution": resolution,
    }
    if scenario_name == "turbulent_room" and planner != "surge_cast":
        overrides["estimator"] = "field_posterior"  # under which the planner selects the goals
    step_times = measure_step_times(scenario_name, overrides)
    options = format_set_options(overrides | {"seed": SEED})
    command_cost = measure_command(
        *SOURCESEEK_COMMAND,
        "search",
        scenario_name,
        *options,
        exit_statuses=(0, 1),  # 1 means that no source was found
    )
    ros_cost = measure_ros_search(scenario_name, overrides, directory)
    return (
        f"{1e3 * sum(step_times) / STEP_COUNT:.1f}",
        f"{command_cost.seconds:.1f}",
        f"{1e3 * ros_cost.wall_seconds / ros_cost.mission_seconds:.0f}",
    )


def measure_grid_sizes(directory: Path) -> Rows:
    yield "scenario", "planner", "Python, ms a step", "command line, s", "ROS nodes, ms a step"
    for scenario_name, planner in CASES:
        default_resolution = load(scenario_name).grid.resolution
        default_times, fine_times = (
            measure_interfaces(scenario_name, planner, resolution, directory)
            for resolution in (default_resolution, default_resolution / math.sqrt(10))
        )
        yield scenario_name, planner, *map(" / ".join, zip(default_times, fine_times))
