"""The whole search as one object: readings and poses in, waypoints and estimates out."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.declaration.pipeline import EstimationPipeline
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.navigation.navigator import Navigator
from sourceseek_ros.navigation.team import Teammate, exclude_robot, list_team
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.reading import Reading


class Agent:
    """One estimation pipeline for a team, and a navigator for each robot.

    Create it with `Scenario.create_agent`. It needs neither a simulator nor ROS. It finishes
    `time_limit` seconds after the first reading or, if `stops_on_declaration`, on a declaration.
    """

    def __init__(
        self,
        pipeline: EstimationPipeline,
        navigators: Sequence[Navigator],
        time_limit: float,
        stops_on_declaration: bool,
    ) -> None:
        self.pipeline, self.navigators = pipeline, navigators
        self._time_limit, self._stops_on_declaration = time_limit, stops_on_declaration
        self._motion = navigators[0].context.gait
        self._start_time, self._end_time = math.inf, -math.inf  # of the readings
        self._goals: dict[int, tuple[Reading, FloatArray]] = {}  # by robot, with their readings
        # These three are cached until the next reading.
        self._belief: Belief | None = None
        self._is_finished: bool | None = None
        self._teams: dict[float, list[Teammate]] = {}  # by time, which robots in lockstep share

    def step(self, readings: Iterable[Reading], pose: Pose, robot: int = 0) -> Pose:
        """Add any new `readings`, and return the next waypoint of the robot at `pose`."""
        navigator, pose = self._get_navigator(robot), _copy_pose(pose)

        # Estimate: validate and preprocess each reading, and update the posterior.
        for reading in readings:
            self.add_reading(reading)
        belief = self.get_belief()

        # Declare: hold the position once the search is over, or while the robot has no reading.
        if self.is_finished() or robot not in belief.latest:
            return pose

        # Plan: select a goal, once for each new reading of this robot's first sensor.
        reading, team = belief.latest[robot], self._get_team(robot)
        planned_reading, goal = self._goals.get(robot) or (None, pose.position)
        if reading is not planned_reading:
            goal = navigator.select_goal(belief, pose, reading, team)
            self._goals[robot] = reading, goal

        # Navigate: route round walls and teammates to a waypoint in a clear straight line.
        return navigator.route_to(goal, pose, team)

    def add_reading(self, reading: Reading) -> bool:
        """Add a reading from any robot and sensor, in any order. Returns False for a duplicate.

        Raises BadInput for an invalid reading, which changes nothing.
        """
        if not self.pipeline.add_reading(_copy_reading(reading)):
            return False
        self._belief = self._is_finished = None
        self._teams.clear()
        if reading.time < self._start_time:
            self._start_time = reading.time
        if reading.time > self._end_time:
            self._end_time = reading.time
        return True

    def compute_waypoint(self, pose: Pose, robot: int = 0) -> Pose:
        """Return the next waypoint of the robot at `pose`, a clear straight line away."""
        return self.step((), pose, robot)

    def route_to(self, goal: FloatArray, pose: Pose, robot: int = 0) -> Pose:
        """Return the next waypoint towards the caller's own `goal`, bypassing the planner."""
        return self._get_navigator(robot).route_to(goal, pose, self._get_team(robot))

    @property
    def max_speed(self) -> float:
        """The speed limit in m/s, which a slow sensor lowers once its lag is known."""
        return min(self._motion.speed, self.pipeline.max_speed)

    def is_finished(self) -> bool:
        if self._is_finished is None:
            self._is_finished = self._end_time - self._start_time >= self._time_limit or (
                self._stops_on_declaration and self.pipeline.is_finished()
            )
        return self._is_finished

    def get_belief(self) -> Belief:
        if self._belief is None:
            self._belief = self.pipeline.get_belief()
        return self._belief

    def get_estimate(self) -> Estimate:
        return self.pipeline.get_estimate()

    def _get_navigator(self, robot: int) -> Navigator:
        if not 0 <= robot < len(self.navigators):
            raise BadInput(
                f"robot must be from 0 to {len(self.navigators) - 1}, got {robot}: "
                "the setting robots is the size of the team"
            )
        return self.navigators[robot]

    def _get_team(self, robot: int) -> list[Teammate]:
        belief = self.get_belief()
        if len(belief.latest) == 1 or robot not in belief.latest:
            return []
        time = belief.latest[robot].time
        if time not in self._teams:
            self._teams[time] = list_team(belief, time, self._motion.period)
        return exclude_robot(self._teams[time], robot)


# Callers may pass lists, or modify their arrays afterwards, so both functions copy them.


def _copy_reading(reading: Reading) -> Reading:
    wind = None if reading.wind is None else np.array(reading.wind, float)
    return Reading(np.array(reading.position, float), *reading[1:6], wind, *reading[7:])


def _copy_pose(pose: Pose) -> Pose:
    position = np.array(pose.position, float)
    if position.shape != (2,) or not math.isfinite(sum(position.tolist()) + pose.heading):
        raise BadInput(
            f"a pose must have a finite [x, y] and heading, got {position.tolist()} "
            f"and {pose.heading}"
        )
    return Pose(position, pose.heading)
