"""The MCMC controller of Huck and Lygeros: random turns, more frequent where the signal is high."""

import math

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.pose import Pose, compute_distance
from sourceseek_ros.planning.base import Planner, PlannerContext
from sourceseek_ros.planning.mcmc_kernel import McmcSettings, TransitionKernel
from sourceseek_ros.progress import ProgressChecker
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.reading import Reading

_TURN_ALLOWANCE = 6.0  # s; a step times out after this plus twice its nominal travel time


class Mcmc(Planner):
    """One Markov chain. It uses only the robot's own readings, and no model.

    A robot that needs several readings to drive one step keeps its goal until it arrives, and
    the mean of those readings is the paper's C.
    """

    Settings = McmcSettings
    needs_model = False
    estimator = "peak_map"

    def __init__(
        self, context: PlannerContext, settings: McmcSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(context, settings, rng)
        motion = context.gait
        self._kernel = TransitionKernel(settings, context.terrain, motion)
        self._kernel.validate_step_length(motion)
        self._step_values: list[float] = []  # the readings of the current step
        self._goal: FloatArray | None = None
        self._next_direction: FloatArray | None = None  # (1, 2), for the step after this one
        max_reading_count = math.ceil(
            2 * self._kernel.step_length / motion.stride + _TURN_ALLOWANCE / motion.period
        )
        # Its clock is len(_step_values), which restarts from 0 at every step.
        self._step_deadline = ProgressChecker(timeout=max_reading_count - 1)
        self._step_deadline.restart(0)

    def decide(self, belief: Belief, pose: Pose, reading: Reading) -> FloatArray:
        self._step_values.append(reading.value)
        if (
            self._goal is None
            or self._has_arrived(pose.position, self._goal)
            or self._step_deadline.has_timed_out(len(self._step_values))
        ):
            self._goal = self._start_step(pose.position[None])
        return self._goal

    def _has_arrived(self, position: FloatArray, goal: FloatArray) -> bool:
        motion, grid = self.context.gait, self.context.terrain.planning_grid
        if not motion.can_stop:
            return True
        if motion.is_discrete:
            return grid.get_cell_index(position) == grid.get_cell_index(goal)
        # The step ends before the robot has to brake, so it keeps its speed if it does not turn.
        return compute_distance(position, goal) <= min(
            motion.stride + motion.position_tolerance, self._kernel.step_length / 2
        )

    def _start_step(self, position: FloatArray) -> FloatArray:
        """Return the goal of a step from the (1, 2) `position`, and sample the next direction."""
        if self._kernel.free_space is not self.context.terrain:
            self._kernel = TransitionKernel(self.settings, self.context.terrain, self.context.gait)
        kernel, direction = self._kernel, self._next_direction
        # The direction is one step old, so a detour or a new map may have blocked it.
        if direction is None or kernel.compute_step_clearance(position, direction, 0.0).item() < 0:
            direction = kernel.sample_directions(position, 0.0, self.rng)
        mean_value = np.array([sum(self._step_values) / len(self._step_values)])
        self._step_values.clear()
        self._next_direction = kernel.sample_next_directions(
            position, direction, mean_value, self.rng
        )
        goal = (position + kernel.step_length * direction)[0]
        if self.context.terrain.planning_grid.contains(goal):
            return goal
        return self.context.terrain.find_nearest_reachable(goal, position[0])  # no step is clear
