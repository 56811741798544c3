"""TF lookup and broadcasting. tf2_ros is imported lazily: the wheels of `make demo` lack it."""

import importlib.util
from typing import Any

from geometry_msgs.msg import Transform, TransformStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from scipy.spatial.transform import Rotation

from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Transform2D
from sourceseek_ros.ros.conversions.geometry import decode_point, seconds_to_ns, stamp_to_seconds

_CACHE_DURATION = Duration(seconds=70)  # a rolling average may look back for a minute


def create_tf_buffer(node: Node) -> tuple[Any, Any, type[Exception]]:
    """Return a tf2 buffer, the listener that fills it, and the exception of a failed lookup."""
    try:
        import tf2_ros
    except ImportError:
        raise BadInput("TF needs tf2_ros: install it, or set pose.topic") from None
    buffer = tf2_ros.Buffer(_CACHE_DURATION)
    return buffer, tf2_ros.TransformListener(buffer, node), tf2_ros.TransformException


class TransformLookup:
    def __init__(self, node: Node) -> None:
        self._buffer, self._listener, self._lookup_error = create_tf_buffer(node)

    def look_up_transform(
        self, parent: str, frame: str, time: float = 0.0
    ) -> tuple[float, Transform2D]:
        """Return the stamp and the transform of `frame` in `parent` at `time`; 0 is the latest.

        Never blocks: raises BadInput if the transform is not in the buffer.
        """
        try:
            message = self._buffer.lookup_transform(
                parent, frame, Time(nanoseconds=max(seconds_to_ns(time), 0))
            )
        except self._lookup_error as error:
            raise BadInput(f"no TF from {parent} to {frame}: {str(error).strip()}") from None
        return stamp_to_seconds(message.header.stamp), _decode_transform(message.transform)

    def close(self) -> None:
        self._listener.unregister()


class PoseBroadcaster:
    """Publishes odometry as TF. Does nothing if tf2_ros is not installed."""

    def __init__(self, node: Node) -> None:
        self._broadcaster = None
        if importlib.util.find_spec("tf2_ros"):
            from tf2_ros import TransformBroadcaster

            self._broadcaster = TransformBroadcaster(node)

    def broadcast_poses(self, messages: list[Odometry]) -> None:
        if self._broadcaster:
            self._broadcaster.sendTransform(list(map(_odometry_to_transform, messages)))


def _decode_transform(transform: Transform) -> Transform2D:
    quaternion = transform.rotation
    rotation = Rotation.from_quat([quaternion.x, quaternion.y, quaternion.z, quaternion.w])
    translation = transform.translation
    return Transform2D(decode_point(translation), rotation.as_matrix()[:2, :2], translation.z)


def _odometry_to_transform(odometry: Odometry) -> TransformStamped:
    pose = odometry.pose.pose
    translation = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
    return TransformStamped(
        header=odometry.header,
        child_frame_id=odometry.child_frame_id,
        transform=Transform(translation=translation, rotation=pose.orientation),
    )
