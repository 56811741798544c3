"""Node that samples the simulated world at the robots' true positions."""

import sys

import numpy as np

import sourceseek_ros.msg as msg
from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.random_streams import create_rng
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import decode_point, stamp_to_ns
from sourceseek_ros.ros.conversions.messages import encode_reading
from sourceseek_ros.ros.displays.truth import TruthDisplay
from sourceseek_ros.ros.node import SearchNode, run_node

_DISPLAY_INTERVAL = 0.2  # s of wall time between marker updates
_MARKER_POINT_COUNT = 300  # points that show a steady field
_CANDIDATE_POINT_COUNT = 20_000  # uniform points from which those are resampled


class PlumeSimulatorNode(SearchNode):
    def __init__(self) -> None:
        super().__init__("plume_simulator")
        scenario, seed = self.scenario, self.general.seed
        self._world = scenario.create_world(seed, scenario.sample_initial_conditions(seed))
        self._step, self._displayed_step = -1, -1
        self._reading_publisher = self.create_publisher(msg.Reading, "reading", qos.READINGS)
        self._display = TruthDisplay(self, self._world, scenario.grid.bounds)
        self.create_subscription(
            msg.TruePositions, "true_positions", self._on_true_positions, qos.LATCHED
        )
        if self._world.get_filaments() is None:
            self._display.draw_points(self._sample_signal_points())
        else:
            self.create_wall_timer(_DISPLAY_INTERVAL, self._on_display_timer)

    def _on_true_positions(self, message: msg.TruePositions) -> None:
        step = stamp_to_ns(message.header.stamp) // self.period_ns
        if step <= self._step:
            return
        self._step = step
        readings = [
            reading
            for robot, point in zip(message.robots, message.positions, strict=True)
            for reading in self._world.take_readings(robot, decode_point(point), step)
        ]
        for reading in readings:
            reading_message = encode_reading(reading)
            reading_message.more_follow = reading is not readings[-1]
            self._reading_publisher.publish(reading_message)

    def _on_display_timer(self) -> None:
        if self._displayed_step != self._step:
            self._displayed_step = self._step
            self._display.draw_filaments()

    def _sample_signal_points(self) -> FloatArray:
        """Return random positions whose density is proportional to a steady signal."""
        rng, bounds = create_rng(self.general.seed, "specks"), self.scenario.grid.bounds
        positions = rng.uniform(bounds[:2], bounds[2:], (_CANDIDATE_POINT_COUNT, 2))
        signal = self._world.compute_signal(positions)
        if signal.sum() <= 0:
            return np.empty((0, 2))
        return rng.choice(positions, _MARKER_POINT_COUNT, p=signal / signal.sum())


def main() -> int:
    return run_node(PlumeSimulatorNode)


if __name__ == "__main__":
    sys.exit(main())
