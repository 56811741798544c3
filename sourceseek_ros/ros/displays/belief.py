"""RViz display of the posterior, the estimate, the readings and the wind map."""

from collections import deque

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from sourceseek_ros.geometry.grid import Bounds
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import encode_occupancy_grid
from sourceseek_ros.ros.conversions.markers import (
    compute_marker_size,
    create_estimate_markers,
    create_marker_array,
    create_signal_markers,
    create_wind_markers,
)
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.reading import Reading

_MAX_CELL_VALUE = 98  # RViz's costmap scheme is transparent at 0, blue at 1 and red at 98
_MAX_READING_COUNT = 5000  # latest readings; bounds the memory and the time of an update


class BeliefDisplay:
    """Publishes `posterior_map` and `estimate_markers`."""

    def __init__(self, node: Node) -> None:
        self._readings: deque[Reading] = deque(maxlen=_MAX_READING_COUNT)
        self._map_publisher = node.create_publisher(OccupancyGrid, "posterior_map", qos.LATCHED)
        self._marker_publisher = node.create_publisher(MarkerArray, "estimate_markers", qos.LATCHED)

    def set_bounds(self, bounds: Bounds) -> None:
        """Size the markers for a map of `bounds`. This must precede the first update."""
        self._marker_size = size = compute_marker_size(bounds)
        left, bottom, right, _ = bounds
        # The keys are below the map, at a quarter and three quarters of its width.
        self._signal_key_position, self._wind_key_position = np.linspace(
            (left, bottom - size), (right, bottom - size), 5
        )[1::2]

    def clear_readings(self) -> None:
        self._readings.clear()

    def add_reading(self, reading: Reading) -> None:
        self._readings.append(reading)

    def publish_belief(self, belief: Belief, estimate: Estimate, stamp_ns: int) -> None:
        # The square root keeps the tails of a narrow posterior visible.
        intensity = np.sqrt(belief.probability / belief.probability.max())
        cells = np.round(_MAX_CELL_VALUE * intensity).astype(np.int8)
        origin = Pose(np.array(belief.grid.origin))
        self._map_publisher.publish(
            encode_occupancy_grid(cells, belief.grid.resolution, origin, stamp_ns)
        )
        size = self._marker_size
        markers = [
            *create_wind_markers(belief.wind_map, self._wind_key_position, size),
            *create_signal_markers(list(self._readings), self._signal_key_position, size),
            *create_estimate_markers(estimate, size),
        ]
        self._marker_publisher.publish(create_marker_array(markers))
