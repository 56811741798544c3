"""Searches by several independent robots in one plume, whose simulation they share."""

from collections.abc import Iterator

import numpy as np

from benchmarks.transport_training.examples import Example
from benchmarks.transport_training.robots import Robot
from benchmarks.transport_training.sites import Leak

_ROBOTS_PER_LEAK = 4
_STEP_COUNT = 450  # longer searches add little that is new
_SUBSTEP_COUNT = 2  # per second, for sensors that integrate the gas along the path


def simulate_searches(leak: Leak, rng: np.random.Generator) -> Iterator[tuple[Robot, Example]]:
    """Yield an example for each fit of each robot, until that robot declares the source."""
    robots = [Robot(leak, rng) for _ in range(_ROBOTS_PER_LEAK)]
    for step in range(_STEP_COUNT):
        if not (robots := [robot for robot in robots if not robot.agent.is_finished()]):
            return
        for substep in range(1, _SUBSTEP_COUNT + 1):
            leak.plume.advance_time(1 / _SUBSTEP_COUNT)
            for robot in robots:
                robot.expose_sensors(substep / _SUBSTEP_COUNT, 1 / _SUBSTEP_COUNT)
        for robot in robots:
            robot.take_step(step)
            if example := robot.collect_example(rng):
                yield robot, example
