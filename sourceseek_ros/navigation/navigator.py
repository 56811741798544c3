"""Goal selection, stall recovery and waypoint generation for any planner."""

import math
import warnings

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import PlannerError
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import Pose, compute_bearing, compute_distance
from sourceseek_ros.models.measurement_model import MeasurementModel
from sourceseek_ros.navigation.belief_weighting import GOAL_PENALTY_RADIUS, BeliefWeighting
from sourceseek_ros.navigation.path import (
    find_next_cell_centre,
    find_reachable_goal,
    find_stride_target,
    plan_path,
)
from sourceseek_ros.navigation.team import Teammate, TeammateObstacles, get_teammates
from sourceseek_ros.planning.base import Planner
from sourceseek_ros.progress import ProgressChecker
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.reading import Reading

_IDLE_RADIUS = 0.1  # m; a smaller displacement counts as no motion
_MIN_IDLE_TIMEOUT = 2.0  # s without motion before a recovery move
_STALL_TIMEOUT = 40.0  # s in one neighbourhood before that neighbourhood is penalized
_MIN_RECOVERY_DISTANCE, _MAX_RECOVERY_DISTANCE = 0.3, 0.9  # m; well beyond _IDLE_RADIUS
_RECOVERY_CANDIDATE_COUNT = 32  # random goals, of which the first collision-free one is used
_MAX_CONSECUTIVE_FAILURES = 20  # decisions; enough for recovery moves to change the inputs


class Navigator:
    """Runs one robot's planner, and converts its goals to collision-free waypoints.

    The robot holds its position for a decision that fails, and only a persistent failure raises
    PlannerError. With `fail_fast`, which is for simulations, the first failure does.
    """

    def __init__(self, planner: Planner, fail_fast: bool = False) -> None:
        self.planner, self.context, self.rng = planner, planner.context, planner.rng
        self.weighting = BeliefWeighting()
        self.path: FloatArray = np.empty((0, 2))  # from the waypoint to the goal
        self._max_speed = math.inf  # m/s; that of the latest belief
        motion = self.context.gait
        # A half turn in place must not count as idle time.
        idle_timeout = max(_MIN_IDLE_TIMEOUT, motion.half_turn_time + 1)
        # Both radii shrink for a slow robot, which would otherwise never leave them in time.
        self._idle_checker = ProgressChecker(min(_IDLE_RADIUS, motion.speed / 2), idle_timeout)
        self._stall_checker = ProgressChecker(
            min(GOAL_PENALTY_RADIUS, 4 * motion.speed), _STALL_TIMEOUT
        )
        self._recovery_deadline = ProgressChecker(
            timeout=idle_timeout + _MAX_RECOVERY_DISTANCE / motion.speed
        )
        self._recovery_goal: FloatArray | None = None
        self._failure_limit = 1 if fail_fast else _MAX_CONSECUTIVE_FAILURES
        self._consecutive_failure_count = 0
        self.last_failure = ""  # the message of the latest failed decision

    def compute_waypoint(
        self, belief: Belief, pose: Pose, reading: Reading, team: list[Teammate] | None = None
    ) -> Pose:
        """Return the next waypoint. `team` defaults to the other robots in `belief.latest`."""
        if team is None:
            is_alone = len(belief.latest) == 1
            team = [] if is_alone else get_teammates(belief, reading, self.context.gait.period)
        return self.route_to(self.select_goal(belief, pose, reading, team), pose, team)

    def select_goal(
        self, belief: Belief, pose: Pose, reading: Reading, team: list[Teammate]
    ) -> FloatArray:
        """Return the belief's measurement request, a recovery goal, or the planner's goal."""
        motion, self._max_speed = self.context.gait, belief.max_speed
        if (
            belief.request is not None
            and motion.can_stop  # a full stride towards the request could leave the region
            and _is_nearest_robot(belief.request, pose, reading.robot, team)
        ):
            self._idle_checker.reset()
            self._stall_checker.reset()
            return belief.request
        if motion.is_wheeled:
            self._update_recovery(pose.position, reading.time, team)
            if self._recovery_goal is not None:
                return self._recovery_goal
        try:
            goal = self._run_planner(belief, pose, reading, team)
        except PlannerError as error:
            self._consecutive_failure_count += 1
            if self._consecutive_failure_count >= self._failure_limit:
                raise
            self.last_failure = f"a decision was skipped: {error}"
            warnings.warn(self.last_failure, RuntimeWarning, stacklevel=1)
            return pose.position
        self._consecutive_failure_count = 0
        return goal

    def set_environment(self, free_space: FreeSpace, model: MeasurementModel | None) -> None:
        """Replace the planner's free space and model after the map has changed."""
        self.context.terrain, self.context.model = free_space, model

    def route_to(self, target: FloatArray, pose: Pose, team: list[Teammate]) -> Pose:
        """Update `path` to lead to `target`, and return its waypoint, heading along the path."""
        free_space, motion, position = self.context.terrain, self.context.gait, pose.position
        if motion.is_wheeled:
            goal = find_reachable_goal(free_space, position, target)
            self.path = plan_path(free_space, position, goal, team, motion.lookahead_distance)
            waypoint = self._limit_stride(position, self.path[0])
            if team:
                obstacles = TeammateObstacles(team, free_space)
                waypoint = obstacles.clip_to_voronoi_cell(position, waypoint)
        else:
            self.path = target[None]
            waypoint = (
                find_next_cell_centre(free_space, position, target)
                if motion.is_discrete
                else find_stride_target(free_space, motion, position, target)
            )
        return Pose(waypoint, compute_bearing(position, waypoint))

    def _limit_stride(self, position: FloatArray, waypoint: FloatArray) -> FloatArray:
        """Bring `waypoint` nearer, so that any driver keeps to a slow sensor's mean speed."""
        motion = self.context.gait
        if self._max_speed >= motion.speed or math.isclose(self._max_speed, motion.speed):
            return waypoint
        stride = max(self._max_speed * motion.period, _IDLE_RADIUS)
        distance = max(compute_distance(position, waypoint), stride)
        return position + (waypoint - position) * stride / distance

    def _run_planner(
        self, belief: Belief, pose: Pose, reading: Reading, team: list[Teammate]
    ) -> FloatArray:
        """Return the planner's goal for the weighted belief, or raise PlannerError."""
        free_space = self.context.terrain
        if self.planner.needs_model and (team or self.context.gait.is_wheeled):
            belief = self.weighting.weight_belief(
                belief, free_space, pose.position, team, reading.sequence
            )
        try:
            goal = np.asarray(self.planner.decide(belief, pose, reading), dtype=float)
        except Exception as error:  # a user's planner can raise anything
            planner_name = type(self.planner).__name__
            raise PlannerError(f"{planner_name} raised {type(error).__name__}: {error}") from error
        if goal.shape != (2,) or not (
            free_space.planning_grid.contains(goal) or belief.grid.contains(goal)
        ):
            planner_name = type(self.planner).__name__
            raise PlannerError(
                f"{planner_name} returned the goal {goal.tolist()}, which is outside the space"
            )
        return goal

    def _update_recovery(self, position: FloatArray, time: float, team: list[Teammate]) -> None:
        """Penalize a stalled robot's neighbourhood, and start or end an idle one's recovery move.

        An idle robot measures only its range to the source, so its goal would never change.
        """
        if self._stall_checker.is_stationary(position, time):
            self.weighting.penalize_goal(position)
            self._stall_checker.reset()
        is_idle = self._idle_checker.is_stationary(position, time)
        if self._recovery_goal is not None:
            distance = compute_distance(position, self._recovery_goal)
            # With nextafter, a `time` equal to the deadline counts as expired.
            is_expired = self._recovery_deadline.has_timed_out(math.nextafter(time, math.inf))
            if is_expired or distance <= _IDLE_RADIUS:
                self._recovery_goal = None
                self._idle_checker.reset()
        elif is_idle:
            self._recovery_goal = self._sample_recovery_goal(position, team)
            self._recovery_deadline.restart(time)

    def _sample_recovery_goal(
        self, position: FloatArray, team: list[Teammate]
    ) -> FloatArray | None:
        """Return a random goal near `position` with a collision-free line to it, or None."""
        angles = self.rng.uniform(0, math.tau, _RECOVERY_CANDIDATE_COUNT)
        distances = self.rng.uniform(
            _MIN_RECOVERY_DISTANCE, _MAX_RECOVERY_DISTANCE, _RECOVERY_CANDIDATE_COUNT
        )
        goals = position + distances[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        free_space = self.context.terrain
        is_clear = free_space.clear_lines(position, goals)
        is_clear &= TeammateObstacles(team, free_space).are_lines_clear(position, goals)
        return goals[is_clear.argmax()] if is_clear.any() else None


def _is_nearest_robot(goal: FloatArray, pose: Pose, robot: int, team: list[Teammate]) -> bool:
    """Return whether no active teammate is nearer to `goal`. Ties go to the lowest robot index."""
    rank = compute_distance(pose.position, goal), robot
    return all(
        rank < (compute_distance(teammate.position, goal), teammate.robot)
        for teammate in team
        if teammate.is_active
    )
