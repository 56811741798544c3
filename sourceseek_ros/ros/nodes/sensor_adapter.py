"""Node that converts a robot's topics to readings and poses in the map frame."""

import math
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from nav_msgs.msg import Odometry

import sourceseek_ros.msg as msg
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import (
    create_header,
    encode_pose,
    seconds_to_ns,
    stamp_to_seconds,
)
from sourceseek_ros.ros.conversions.messages import encode_reading
from sourceseek_ros.ros.diagnostics import DiagnosticsPublisher
from sourceseek_ros.ros.inputs.dynamic_subscription import DynamicSubscription
from sourceseek_ros.ros.inputs.mission import TopicMission
from sourceseek_ros.ros.inputs.pose import PoseInput
from sourceseek_ros.ros.node import SearchNode, run_node
from sourceseek_ros.sensing.sensor_array import SensorArray
from sourceseek_ros.sensing.watchdog import check_clock_offset

_MAX_STAMP_AGE = 2.0  # s; an older stamp implies unsynchronized clocks
_MIN_SIGNAL_TIMEOUT = 2.0  # s; a fast sensor's short dropouts are not errors
_SIGNAL_TIMEOUT_INTERVALS = 3  # message intervals after which a slow sensor times out
_WIND_TIMEOUT = 5.0  # s; readings carry no wind that is older
_MIN_ODOMETRY_INTERVAL = 0.03  # s; a higher rate would only load the other nodes


class SensorAdapterNode(SearchNode):
    def __init__(self) -> None:
        super().__init__("sensor_adapter")
        config = self.config
        self._pose_input = PoseInput(self, self._on_pose)
        self._sensors = SensorArray(
            config.adapters,
            config.anemometer,
            config.unicycle,
            config.general.period,
            look_up_frame=None if config.pose.topic else self._pose_input.look_up_frame,
            map_frame=config.pose.map_frame,
        )
        self._last_odometry_time = -math.inf

        self._reading_publisher = self.create_publisher(msg.Reading, "reading", qos.READINGS)
        self._odometry_publisher = self.create_publisher(Odometry, "odom", qos.RELIABLE)
        self._mission = TopicMission(self)
        self._signal_inputs = [
            DynamicSubscription(
                self,
                settings.topic,
                "reading",
                _MIN_SIGNAL_TIMEOUT,
                partial(self._on_signal, sensor),
            )
            for sensor, settings in enumerate(config.adapters)
        ]
        self._wind_input = None
        if config.anemometer.topic:
            self._wind_input = DynamicSubscription(
                self, config.anemometer.topic, "wind", _WIND_TIMEOUT, self._on_wind
            )
        DiagnosticsPublisher(self, self._list_errors, self._list_warnings)

    def _on_pose(self, time: float, pose: Pose) -> None:
        self._sensors.add_pose(time, pose)
        is_jump = time == self._sensors.adapters[0].jump_time
        if not is_jump and 0 < time - self._last_odometry_time < _MIN_ODOMETRY_INTERVAL:
            return
        self._last_odometry_time = time
        odometry = Odometry(header=create_header(seconds_to_ns(time)))
        odometry.pose.pose = encode_pose(pose)
        self._odometry_publisher.publish(odometry)
        self._publish_readings()

    def _on_signal(self, sensor: int, message: Any) -> None:
        adapter, settings = self._sensors.adapters[sensor], self.config.adapters[sensor]
        time = self._get_message_time(message, "the sensor's", settings.stamps)
        adapter.add_signal(time, message, self.get_robot_time())
        self._signal_inputs[sensor].watchdog.timeout = max(
            _MIN_SIGNAL_TIMEOUT, _SIGNAL_TIMEOUT_INTERVALS * adapter.message_interval
        )
        self._publish_readings()

    def _on_wind(self, message: Any) -> None:
        time = self._get_message_time(message, "the anemometer's", self.config.adapter.stamps)
        self._sensors.adapters[0].add_wind(time, message, self.get_robot_time())
        self._publish_readings()

    def _get_message_time(self, message: Any, clock_owner: str, stamps: str) -> float:
        """Return the header stamp, or else the current time. Raise BadInput for a clock offset."""
        stamp = stamp_to_seconds(message.header.stamp) if hasattr(message, "header") else 0.0
        if stamp == 0 or stamps == "arrival":
            return self.get_ros_time()
        if problem := check_clock_offset(clock_owner, self.get_ros_time() - stamp, _MAX_STAMP_AGE):
            raise BadInput(problem)
        return stamp

    def _publish_readings(self) -> None:
        mission_id = self._mission.id if self._mission.active else ""
        position_error = self._pose_input.position_error
        for reading in self._sensors.pop_readings(self.get_robot_time()):
            completed = reading._replace(mission=mission_id, position_error=position_error)
            self._reading_publisher.publish(encode_reading(completed))

    def _list_errors(self) -> Iterator[str]:
        pose_problem = self._pose_input.get_problem()
        yield from self._sensors.list_errors(self._list_input_problems(), not pose_problem)
        yield pose_problem

    def _list_warnings(self) -> Iterator[str]:
        if self._wind_input:
            yield self._wind_input.get_problem()
        has_pose = not self._pose_input.get_problem()
        yield from self._sensors.list_warnings(self._list_input_problems(), has_pose)

    def _list_input_problems(self) -> list[str]:
        return [signal_input.get_problem() for signal_input in self._signal_inputs]


def main() -> int:
    return run_node(SensorAdapterNode)


if __name__ == "__main__":
    sys.exit(main())
