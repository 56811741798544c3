"""A passive subscriber to a running search, for `sourceseek up`."""

from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import PointCloud2

import sourceseek_ros.msg as msg
from sourceseek_ros.bringup.simulation import TEAM_NAMESPACE
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.messages import (
    decode_belief,
    decode_estimate,
    decode_reading,
    decode_result,
)
from sourceseek_ros.ros.conversions.wind_cloud import decode_wind_map
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.result import Result
from sourceseek_ros.types.wind_samples import WindSamples

_SPIN_TIMEOUT = 0.1  # s; lets the caller check its processes while no message arrives


class SearchMonitor:
    """Stores all readings, and the latest belief, estimate and result."""

    def __init__(self, node: Node, executor: SingleThreadedExecutor) -> None:
        self.node, self.executor = node, executor
        self.readings: list[Reading] = []
        self.belief: Belief | None = None
        self.estimate = Estimate(found=False)
        self.result: Result | None = None
        node.create_subscription(msg.Reading, "reading", self._on_reading, qos.READINGS)
        node.create_subscription(msg.Belief, "posterior", self._on_belief, qos.LATCHED)
        node.create_subscription(msg.Estimate, "estimate", self._on_estimate, qos.LATCHED)
        node.create_subscription(msg.Result, "result", self._on_result, qos.LATCHED)
        node.create_subscription(PointCloud2, "wind_map", self._on_wind_map, qos.LATCHED)
        self._wind_map: WindSamples | None = None
        self._last_complete_step = -1  # the latest step whose readings have all arrived

    def spin_once(self) -> None:
        """Handle one message, waiting for at most _SPIN_TIMEOUT."""
        self.executor.spin_once(timeout_sec=_SPIN_TIMEOUT)

    def has_received_step(self, step: int) -> bool:
        """Return whether the readings and the belief of `step` have arrived."""
        return self._last_complete_step >= step and self.step >= step

    @property
    def step(self) -> int:
        """The latest step that the belief includes; -1 before the first belief."""
        if self.belief is None:
            return -1
        return max(reading.sequence for reading in self.belief.latest.values())

    def _on_reading(self, message: msg.Reading) -> None:
        self.readings.append(decode_reading(message))
        if not message.more_follow:
            self._last_complete_step = message.sequence

    def _on_belief(self, message: msg.Belief) -> None:
        self.belief = decode_belief(message)._replace(wind_map=self._wind_map)

    def _on_wind_map(self, message: PointCloud2) -> None:
        self._wind_map = decode_wind_map(message)
        if self.belief:
            self.belief = self.belief._replace(wind_map=self._wind_map)

    def _on_estimate(self, message: msg.Estimate) -> None:
        self.estimate = decode_estimate(message)

    def _on_result(self, message: msg.Result) -> None:
        self.result = decode_result(message)


@contextmanager
def open_monitor(domain_id: int, namespace: str = TEAM_NAMESPACE) -> Iterator[SearchMonitor]:
    """Yield a monitor in a ROS context of its own, which leaves the signal handlers unchanged."""
    context = rclpy.Context()
    rclpy.init(
        args=[],
        context=context,
        domain_id=domain_id,
        signal_handler_options=SignalHandlerOptions.NO,
    )
    node = Node(
        "search_monitor", namespace=namespace, context=context, start_parameter_services=False
    )
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield SearchMonitor(node, executor)
    finally:
        executor.shutdown(timeout_sec=0)
        node.destroy_node()
        context.shutdown()
