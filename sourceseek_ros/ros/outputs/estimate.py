"""The estimator's output topics."""

from sensor_msgs.msg import PointCloud2

import sourceseek_ros.msg as msg
from sourceseek_ros.io.report import format_source
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.messages import encode_belief, encode_estimate
from sourceseek_ros.ros.conversions.wind_cloud import encode_wind_map
from sourceseek_ros.ros.displays.belief import BeliefDisplay
from sourceseek_ros.ros.node import SearchNode
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.wind_samples import WindSamples

_MIN_LOG_INTERVAL = 2.0  # s between progress lines, to keep the terminal readable


class EstimatePublisher:
    """Publishes `posterior`, `estimate` and `wind_map`. `display` publishes their RViz topics."""

    def __init__(self, node: SearchNode) -> None:
        self._logger = node.get_logger()
        self.display = BeliefDisplay(node)
        self._belief_publisher = node.create_publisher(msg.Belief, "posterior", qos.LATCHED)
        self._estimate_publisher = node.create_publisher(msg.Estimate, "estimate", qos.LATCHED)
        self._wind_publisher = node.create_publisher(PointCloud2, "wind_map", qos.LATCHED)
        self._wind_map: WindSamples | None = None  # the last published

    def publish_belief(
        self, belief: Belief, mission_id: str, is_finished: bool, stamp_ns: int
    ) -> None:
        if belief.wind_map is not self._wind_map:
            self._wind_map = belief.wind_map
            self._wind_publisher.publish(encode_wind_map(belief.wind_map, stamp_ns))
        message = encode_belief(belief, stamp_ns)
        message.mission, message.finished = mission_id, is_finished
        self._belief_publisher.publish(message)

    def publish_estimate(
        self, estimate: Estimate, mission_id: str, is_finished: bool, stamp_ns: int
    ) -> None:
        message = encode_estimate(estimate, is_finished, stamp_ns)
        message.mission = mission_id
        self._estimate_publisher.publish(message)

    def log_progress(self, estimate: Estimate, elapsed_seconds: float) -> None:
        source = format_source(estimate.sources[0]) if estimate.sources else "none yet"
        self._logger.info(
            f"{elapsed_seconds:.0f} s, best guess {source}", throttle_duration_sec=_MIN_LOG_INTERVAL
        )
