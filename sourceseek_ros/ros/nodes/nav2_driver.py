"""The Nav2 driver node: sends goals along the planner's path, and cancels them to stop."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.action import ActionClient
from rclpy.task import Future

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.navigation.nav2_goals import GoalRateLimiter, select_goal_on_path
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import (
    create_header,
    decode_point,
    encode_pose,
    encode_stamped_pose,
)
from sourceseek_ros.ros.diagnostics import DiagnosticsPublisher
from sourceseek_ros.ros.inputs.dynamic_subscription import load_interface
from sourceseek_ros.ros.node import SearchNode, run_node
from sourceseek_ros.ros.outputs.speed_limit import SpeedLimitPublisher
from sourceseek_ros.ros.safety_interlock import SafetyInterlock

_CANCEL_TIMEOUT = 1.0  # s to wait at shutdown for Nav2 to confirm a cancellation
_CANCEL_RETRY_INTERVAL = 0.2  # s; a request can be lost, so it is repeated until the goal ends


@dataclass(eq=False)
class _Goal:
    pose: Pose
    handle: Any = None  # set when Nav2 accepts the goal
    last_cancel_time: float = -np.inf


class Nav2DriverNode(SearchNode):
    def __init__(self) -> None:
        super().__init__("nav2_driver")
        self._settings = self.config.nav2
        self._rate_limiter = GoalRateLimiter(self._settings)
        self._action_type = load_interface(self._settings.type)
        self._path: FloatArray = np.empty((0, 2))
        self._current_goal: _Goal | None = None
        self._unfinished_goals: list[_Goal] = []
        self._was_goal_rejected = self._is_shutting_down = False

        self._client = ActionClient(self, self._action_type, self._settings.action)
        self._unreachable_publisher = self.create_publisher(
            PoseStamped, "unreachable", qos.RELIABLE
        )
        self.create_subscription(Path, "path", self._on_path, qos.RELIABLE)
        self._interlock = SafetyInterlock(self, self._update_goal)
        DiagnosticsPublisher(self, self._list_errors)
        if self._settings.type.startswith("nav2_msgs/"):  # another server has no such topic
            SpeedLimitPublisher(self, load_interface("nav2_msgs/msg/SpeedLimit"))
        self.add_stop_callback(self._on_stop)

    def _on_path(self, message: Path) -> None:
        poses = message.poses[1:]  # the first is the robot's pose at planning time
        self._path = np.array([decode_point(pose.pose.position) for pose in poses]).reshape(-1, 2)

    def _update_goal(self) -> None:
        if self._is_shutting_down or not self._interlock.is_motion_allowed():
            self._cancel_goals()
        elif not self._client.server_is_ready():  # the goals were lost with the server
            self._current_goal, self._unfinished_goals = None, []
        else:
            position = self._interlock.poses.latest.position
            goal = select_goal_on_path(self._path, position, self._settings.tolerance)
            active_goal = self._current_goal.pose if self._current_goal else None
            if goal and self._rate_limiter.admit_goal(goal, active_goal, self.get_robot_time()):
                self._send_goal(goal)

    def _send_goal(self, pose: Pose) -> None:
        header = create_header(0, self.config.pose.map_frame)  # stamp 0 selects the latest TF
        request = self._action_type.Goal(pose=PoseStamped(header=header, pose=encode_pose(pose)))
        self._current_goal = goal = _Goal(pose)
        self._unfinished_goals.append(goal)
        future = self._client.send_goal_async(request)
        future.add_done_callback(partial(self._on_goal_response, goal))

    def _on_goal_response(self, goal: _Goal, future: Future) -> None:
        handle = future.result()
        self._was_goal_rejected = not handle.accepted
        if handle.accepted:
            goal.handle = handle
            handle.get_result_async().add_done_callback(partial(self._on_result, goal))
        else:
            self._remove_goal(goal)

    def _on_result(self, goal: _Goal, future: Future) -> None:
        # A preempted goal also ends as aborted, but it is no longer the current goal.
        if goal is self._current_goal and future.result().status == GoalStatus.STATUS_ABORTED:
            x, y = goal.pose.position
            self.get_logger().warning(f"Nav2 aborted the goal ({x:.2f}, {y:.2f}): replanning")
            self._rate_limiter.block_goal(goal.pose, self.get_robot_time())
            self._unreachable_publisher.publish(encode_stamped_pose(goal.pose, 0))
        self._remove_goal(goal)

    def _remove_goal(self, goal: _Goal) -> None:
        self._unfinished_goals = [other for other in self._unfinished_goals if other is not goal]
        if goal is self._current_goal:
            self._current_goal = None

    def _cancel_goals(self) -> None:
        self._current_goal, self._path = None, np.empty((0, 2))
        now = self.get_robot_time()
        for goal in self._unfinished_goals:
            if goal.handle and now - goal.last_cancel_time > _CANCEL_RETRY_INTERVAL:
                goal.last_cancel_time = now
                goal.handle.cancel_goal_async()

    def _on_stop(self) -> None:
        self._is_shutting_down = True
        self._cancel_goals()
        self.spin_until(lambda: not self._unfinished_goals, _CANCEL_TIMEOUT)

    def _list_errors(self) -> list[str]:
        problems = self._interlock.list_problems()
        if not self._client.server_is_ready():
            problems.append(f"no navigation server at {self._settings.action}: is Nav2 running?")
        elif self._was_goal_rejected:
            problems.append("Nav2 rejects goals: are its nodes active?")
        return problems


def main() -> int:
    return run_node(Nav2DriverNode)


if __name__ == "__main__":
    sys.exit(main())
