"""Poses of the robot's base and of its sensors, from TF or from a topic."""

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry

from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Pose, Transform2D
from sourceseek_ros.ros.conversions.geometry import (
    decode_pose,
    decode_position_error,
    stamp_to_seconds,
)
from sourceseek_ros.ros.inputs.dynamic_subscription import DynamicSubscription
from sourceseek_ros.ros.inputs.transforms import TransformLookup
from sourceseek_ros.ros.node import SearchNode
from sourceseek_ros.sensing.pose_buffer import PoseBuffer
from sourceseek_ros.sensing.watchdog import Watchdog, check_clock_offset

MAX_STAMP_AGE = 1.0  # s; an older pose or scan is unsafe to steer by
_TF_POLL_PERIOD = 0.04  # s; shorter than the drivers' control period


class PoseInput:
    """Calls `on_pose(stamp, pose)` for each new, valid pose of the base in the map frame.

    `position_error` is the latest pose's standard deviation in m, or None if it is not known.
    """

    def __init__(self, node: SearchNode, on_pose: Callable[[float, Pose], None]) -> None:
        self._node, self._callback = node, on_pose
        self._settings = settings = node.config.pose
        self.poses = PoseBuffer(node.config.unicycle)
        self.position_error = settings.position_error or None
        timeout = node.config.drive.timeout
        self._transforms = None if settings.topic else TransformLookup(node)
        if self._transforms:
            self._watchdog = Watchdog(f"new TF from {settings.map_frame} to the base", timeout)
            self._last_tf_stamp = 0.0
            node.create_robot_timer(_TF_POLL_PERIOD, self._poll_tf)
        else:
            topic = DynamicSubscription(node, settings.topic, "pose", timeout, self._on_message)
            self._watchdog = topic.watchdog

    def get_problem(self) -> str:
        """Return the watchdog's diagnostic, which is empty while valid poses arrive."""
        return self._watchdog.get_problem(self._node.get_robot_time())

    def look_up_frame(self, frame: str, time: float) -> Transform2D:
        """Return `frame` in the map frame at `time`. Raises BadInput if TF does not know it.

        Its height is relative to the base, since the z of a localization may drift or jump.
        """
        assert self._transforms is not None
        _, in_map = self._transforms.look_up_transform(self._settings.map_frame, frame, time)
        _, in_base = self._transforms.look_up_transform(self._settings.base_frame, frame, time)
        return in_map._replace(height=in_base.height)

    def _poll_tf(self) -> None:
        assert self._transforms is not None
        settings = self._settings
        try:
            stamp, base = self._transforms.look_up_transform(
                settings.map_frame, settings.base_frame
            )
            if stamp != self._last_tf_stamp:
                self._last_tf_stamp = stamp
                heading = math.atan2(base.axes[1, 0], base.axes[0, 0])
                self._add_pose(stamp, Pose(base.position, heading))
                self._watchdog.feed(self._node.get_robot_time())
        except BadInput as error:
            self._watchdog.record_rejection(self._node.get_robot_time(), str(error))

    def _on_message(self, message: Any) -> None:
        if not isinstance(message, Odometry | PoseStamped | PoseWithCovarianceStamped):
            raise BadInput(f"expected a pose message, got {type(message).__name__}")
        frame, map_frame = message.header.frame_id, self._settings.map_frame
        if frame != map_frame:
            raise BadInput(f"its poses are in {frame!r}, and pose.map_frame is {map_frame!r}")
        pose_message = message.pose if isinstance(message, PoseStamped) else message.pose.pose
        try:
            pose = decode_pose(pose_message)
        except ValueError:
            raise BadInput("its orientation is not a valid quaternion") from None
        if not (self._settings.position_error or isinstance(message, PoseStamped)):
            self.position_error = decode_position_error(message.pose.covariance)
        self._add_pose(stamp_to_seconds(message.header.stamp), pose)

    def _add_pose(self, stamp: float, pose: Pose) -> None:
        if not math.isfinite(pose.position.sum() + pose.heading):
            raise BadInput("the pose is not finite")
        if problem := check_clock_offset(
            "the robot's", self._node.get_ros_time() - stamp, MAX_STAMP_AGE
        ):
            raise BadInput(problem)
        if not self.poses.add_pose(stamp, pose):
            raise BadInput("the pose's stamps do not advance")
        self._callback(stamp, pose)
