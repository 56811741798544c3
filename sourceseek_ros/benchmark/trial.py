"""Runs and scores one trial: a search with one variant and one seed."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.errors import PlannerError
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.simulation.search import Search

_MAX_FAILURE_LENGTH = 500  # characters; the message is one cell of runs.csv


class TrialResult(NamedTuple):
    """The columns of runs.csv after the variant's. Flags are 0 or 1; NaN is "does not apply"."""

    seed: int
    success: float
    steps: float  # simulated
    charged_steps: float  # `steps` on success, and otherwise the step limit
    charged_seconds: float  # `charged_steps` as mission time
    cpu_seconds: float
    wrong_place: float = 0  # a false declaration, or `at_weaker_source`
    at_weaker_source: float = 0
    shortest_steps: float = math.nan  # of a robot that knows the source position
    path_length: float = math.nan  # m
    error: float = math.nan  # m, of the declared source
    radius_95: float = math.nan  # m, of the declared source
    collisions: float = 0
    failure: str = ""  # the exception's message, if the trial raised

    @property
    def is_expectation(self) -> bool:
        """Whether this is a low-variance estimate of the means, not one sampled search."""
        return math.isnan(self.path_length) and not self.failure


def run_trial(
    scenario: Scenario, seed: int, after_step: Callable[[Search], None] | None = None
) -> TrialResult:
    """Simulate one search. `cpu_seconds` covers its setup, its steps and its result."""
    termination, start_cpu_time = scenario.termination, time.thread_time()
    search = scenario.search(seed)
    result = search.run(after_step)
    cpu_seconds = time.thread_time() - start_cpu_time

    ends_on_arrival = termination.ending == "reached"
    is_at_weaker_source = (
        ends_on_arrival
        and not result.found
        and any(
            compute_distance(pose.position, source_position) <= termination.goal_radius
            for pose in search.poses
            for source_position in result.truth[1:]
        )
    )
    charged_steps = result.steps if result.success else termination.step_limit
    has_declaration = result.found and not ends_on_arrival and result.error is not None
    shortest_steps = [
        _compute_shortest_steps(scenario, start.position, source_position)
        for start in search.world.initial_conditions.starts
        for source_position in termination.select_targets(result.truth)
    ]
    return TrialResult(
        seed=seed,
        success=result.success,
        steps=result.steps,
        charged_steps=charged_steps,
        charged_seconds=charged_steps * termination.period,
        cpu_seconds=cpu_seconds,
        wrong_place=is_at_weaker_source or (result.found and not result.success),
        at_weaker_source=is_at_weaker_source,
        shortest_steps=min(shortest_steps, default=math.nan),
        path_length=result.path_length,
        error=(result.error or 0.0) if has_declaration else math.nan,
        radius_95=result.sources[0].radius_95 if has_declaration else math.nan,
        collisions=result.collisions,
    )


def create_failure_result(scenario: Scenario, seed: int, error: BaseException) -> TrialResult:
    """Return the result of a trial that raised `error`."""
    message = str(error) if isinstance(error, PlannerError) else f"{type(error).__name__}: {error}"
    termination = scenario.termination
    return TrialResult(
        seed=seed,
        success=0,
        steps=0,
        charged_steps=termination.step_limit,
        charged_seconds=termination.step_limit * termination.period,
        cpu_seconds=0,
        failure=" ".join(message.split())[:_MAX_FAILURE_LENGTH],
    )


def _compute_shortest_steps(scenario: Scenario, start: FloatArray, goal: FloatArray) -> float:
    """Return the number of steps on a shortest path from `start` to `goal`, and at least 1."""
    free_space, motion = scenario.free_space, scenario.motion
    if free_space.region.is_convex:
        segments = (goal - start)[None]
    else:
        graph, grid = free_space.graph, free_space.planning_grid
        start_cell = graph.find_nearest_free_cell(start)
        goal_cell = int(graph.get_nearest_reachable_cells(start_cell)[grid.get_cell_index(goal)])
        points = grid.centres[graph.find_path(start_cell, goal_cell)]
        segments = points[1:] - points[:-1]
    if not motion.is_discrete:
        return max(1.0, float(compute_norms(segments).sum()) / motion.stride)
    # Manhattan distance with 4 neighbours, and Chebyshev distance with 8.
    lengths = abs(segments) if free_space.connectivity == 4 else abs(segments).max(axis=1)
    return max(1, round(lengths.sum() / motion.stride))
