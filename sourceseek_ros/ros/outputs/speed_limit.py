"""The speed limit that a slow sensor sets, for Nav2's controller server."""

import sourceseek_ros.msg as msg
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.node import SearchNode

_NO_LIMIT = 0.0  # m/s, in both a Belief and a SpeedLimit


class SpeedLimitPublisher:
    """Publishes a `message_type`, nav2_msgs/SpeedLimit, whenever a Belief changes the limit."""

    def __init__(self, node: SearchNode, message_type: type) -> None:
        self._message_type, self._robot_speed = message_type, node.config.unicycle.speed
        self._speed_limit = _NO_LIMIT
        self._publisher = node.create_publisher(message_type, "speed_limit", qos.RELIABLE)
        node.create_subscription(msg.Belief, "posterior", self._on_belief, qos.LATCHED)
        node.add_stop_callback(lambda: self._publish_limit(_NO_LIMIT))

    def _on_belief(self, message: msg.Belief) -> None:
        # Some controllers take a limit as their speed, so one above the robot's would raise it.
        is_limited = not message.finished and message.max_speed < self._robot_speed
        self._publish_limit(message.max_speed if is_limited else _NO_LIMIT)

    def _publish_limit(self, speed_limit: float) -> None:
        if speed_limit != self._speed_limit:
            self._speed_limit = speed_limit
            self._publisher.publish(self._message_type(percentage=False, speed_limit=speed_limit))
