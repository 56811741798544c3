"""Node that simulates the Gazebo robot's sensors, publishes its clock and evaluates its search."""

import dataclasses
import math
import sys

import numpy as np
from geometry_msgs.msg import Vector3Stamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Bool

import sourceseek_ros.msg as msg
from sourceseek_ros.bringup.gazebo import ROBOT_NAMESPACE, get_signal_topic
from sourceseek_ros.geometry.pose import Transform2D
from sourceseek_ros.io.report import format_summary
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import (
    create_header,
    decode_pose,
    encode_vector,
    stamp_to_ns,
    stamp_to_seconds,
)
from sourceseek_ros.ros.conversions.messages import decode_estimate, encode_result
from sourceseek_ros.ros.conversions.scan import encode_scan
from sourceseek_ros.ros.displays.truth import TruthDisplay
from sourceseek_ros.ros.node import SearchNode, run_node
from sourceseek_ros.sensing.pose_buffer import PoseBuffer
from sourceseek_ros.simulation.evaluator import Evaluator
from sourceseek_ros.simulation.physics.laser import simulate_scan

_SCAN_INTERVAL_NS = 100_000_000  # a 10 Hz laser
_MIN_COLLISION_INTERVAL = 1.0  # s; contacts closer together count as one collision
_DISPLAY_INTERVAL = 0.5  # s of wall time between marker updates


class SensorSimulatorNode(SearchNode):
    def __init__(self) -> None:
        super().__init__("sensor_simulator")
        scenario, seed = self.scenario, self.general.seed
        initial_conditions = scenario.sample_initial_conditions(seed)
        self._world = scenario.create_world(seed, initial_conditions)
        self._evaluator = Evaluator(scenario.free_space, initial_conditions, scenario.termination)
        self._poses = PoseBuffer(self.config.unicycle)
        self._sensor_in_base = Transform2D(np.array(self.config.adapter.offset[:2]), np.eye(2))
        self._time, self._step, self._scan_index = 0.0, 0, 0
        self._collision_count, self._last_contact_time = 0, -math.inf
        self._is_finished = False

        prefix = ROBOT_NAMESPACE
        self._clock_publisher = self.create_publisher(Clock, "/clock", qos.RELIABLE)
        self._signal_publishers = [
            self.create_publisher(msg.Reading, f"{prefix}/{get_signal_topic(sensor)}", qos.RELIABLE)
            for sensor in range(len(self.config.adapters))
        ]
        self._wind_publisher = self.create_publisher(Vector3Stamped, f"{prefix}/wind", qos.RELIABLE)
        self._scan_publisher = self.create_publisher(LaserScan, f"{prefix}/scan", qos.RELIABLE)
        self._result_publisher = self.create_publisher(msg.Result, "result", qos.LATCHED)
        self._display = TruthDisplay(self, self._world, scenario.grid.bounds)
        self.create_subscription(Odometry, f"{prefix}/true_pose", self._on_pose, qos.RELIABLE)
        self.create_subscription(Bool, f"{prefix}/contact", self._on_contact, qos.RELIABLE)
        self.create_subscription(msg.Estimate, "estimate", self._on_estimate, qos.LATCHED)
        self.create_wall_timer(_DISPLAY_INTERVAL, self._on_display_timer)

    def _on_pose(self, message: Odometry) -> None:
        self._clock_publisher.publish(Clock(clock=message.header.stamp))
        stamp_ns, pose = stamp_to_ns(message.header.stamp), decode_pose(message.pose.pose)
        self._time = stamp_to_seconds(message.header.stamp)
        self._poses.add_pose(self._time, pose)
        if (scan_index := stamp_ns // _SCAN_INTERVAL_NS) != self._scan_index:
            self._scan_index = scan_index
            ranges = simulate_scan(self.scenario.region, pose)
            self._scan_publisher.publish(encode_scan(ranges, stamp_ns))
        if (step := stamp_ns // self.period_ns) != self._step:
            self._step = step
            self._publish_readings()

    def _on_contact(self, _: Bool) -> None:
        if self._time - self._last_contact_time > _MIN_COLLISION_INTERVAL:
            self._collision_count += 1
        self._last_contact_time = self._time

    def _on_estimate(self, message: msg.Estimate) -> None:
        if message.state != msg.Estimate.SEARCHING and not self._is_finished:
            self._is_finished = True
            result = self._evaluator.compute_result(decode_estimate(message), self._step)
            result = dataclasses.replace(result, collisions=self._collision_count)
            self._result_publisher.publish(encode_result(result))
            self.get_logger().info(format_summary(result))

    def _on_display_timer(self) -> None:
        if self._display.has_subscribers():
            self._display.draw_filaments()

    def _publish_readings(self) -> None:
        """Publish the signals and wind of the period that has ended, sampled at its middle."""
        pose = self._poses.interpolate_pose((self._step - 0.5) * self.general.period)
        if pose is None:
            return
        if not self._is_finished:
            self._evaluator.record_path(0, pose.position[None])
        sensor_position = self._sensor_in_base.attach_to(pose).position
        header = create_header(self._step * self.period_ns)
        readings = self._world.take_readings(0, sensor_position, self._step)
        if (wind := readings[0].wind) is not None:
            self._wind_publisher.publish(Vector3Stamped(header=header, vector=encode_vector(wind)))
        for reading in readings:
            message = msg.Reading(header=header, value=float(reading.value))
            self._signal_publishers[reading.sensor].publish(message)


def main() -> int:
    return run_node(SensorSimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
