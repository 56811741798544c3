"""The simulated search: an Agent, its vehicles and a world."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sourceseek_ros.agent import Agent
from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.motion.base import MotionModel
from sourceseek_ros.planning.forecast import Forecast
from sourceseek_ros.simulation.evaluator import Evaluator
from sourceseek_ros.simulation.worlds.base import World
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.result import Result


class Search:
    """One run, which has taken its first readings. Call `run`, or `step` until it is `done`."""

    def __init__(
        self, agent: Agent, vehicles: Sequence[MotionModel], world: World, evaluator: Evaluator
    ) -> None:
        self.agent, self.vehicles, self.world, self.evaluator = agent, vehicles, world, evaluator
        self.steps = 0
        self.readings: list[Reading] = []
        self._take_readings()
        self.done = agent.is_finished()

    @property
    def belief(self) -> Belief:
        return self.agent.get_belief()

    @property
    def poses(self) -> list[Pose]:
        return [vehicle.pose for vehicle in self.vehicles]

    def moves(self, robot: int = 0) -> FloatArray:
        """Return the positions that one step can lead `robot` to, as (n, 2)."""
        return self.agent.navigators[robot].context.moves(self.vehicles[robot].pose.position)

    def forecast(self) -> Forecast:
        """Return a predictor of readings under the model that the robots assume."""
        return Forecast(self.agent.navigators[0].context)

    def step(self, targets: ArrayLike | None = None) -> None:
        """Move each robot and take a reading. `targets`, one [x, y] each, replace the planner."""
        if self.done:
            raise RuntimeError("step() was called after the search was done")
        goals = None if targets is None else self._validate_targets(targets)
        for robot, vehicle in enumerate(self.vehicles):
            if goals is None:
                waypoint = self.agent.compute_waypoint(vehicle.pose, robot)
            else:
                waypoint = self.agent.route_to(goals[robot], vehicle.pose, robot)
            self.evaluator.record_path(robot, vehicle.move_towards(waypoint))
        self.steps += 1
        if self.evaluator.arrival_estimate:
            self.done = True
        else:
            self._take_readings()
            self.done = self.agent.is_finished()

    def run(self, after_step: Callable[["Search"], None] | None = None) -> Result:
        while not self.done:
            self.step()
            if after_step:
                after_step(self)
        return self.result()

    def result(self) -> Result:
        estimate = self.evaluator.arrival_estimate or self.agent.get_estimate()
        return self.evaluator.compute_result(estimate, self.steps)

    def _validate_targets(self, targets: ArrayLike) -> FloatArray:
        goals = np.array(targets, dtype=float, ndmin=2)
        grid = self.evaluator.free_space.planning_grid
        if goals.shape != (len(self.vehicles), 2) or not all(map(grid.contains, goals)):
            raise BadInput(
                f"targets must be one [x, y] inside the space for each robot, got {goals.tolist()}"
            )
        return goals

    def _take_readings(self) -> None:
        for robot, vehicle in enumerate(self.vehicles):
            for reading in self.world.take_readings(robot, vehicle.pose.position, self.steps):
                self.readings.append(reading)
                self.agent.add_reading(reading)
