"""Whether the robots can get near a candidate, and where they get nearest."""

import math
from collections.abc import Iterable

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.occupancy_map import MAX_SOURCE_DEPTH
from sourceseek_ros.geometry.pose import compute_bearing, compute_distance
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason


class Reach:
    """`latest` holds each robot's newest reading; the caller keeps it current."""

    def __init__(self, free_space: FreeSpace) -> None:
        self._free_space = free_space
        self.latest: Iterable[Reading] = ()

    def is_reachable(self, position: FloatArray) -> bool:
        """Return whether a robot can get as near as to a source inside the face of a wall."""
        space = self._free_space
        max_distance = space.inflation_radius + MAX_SOURCE_DEPTH + space.planning_grid.resolution
        return compute_distance(self.find_nearest(position)[0], position) <= max_distance

    def find_nearest(self, position: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the nearest point that any robot can reach, and that robot's position."""
        pairs = [
            (self._free_space.find_nearest_reachable(position, reading.position), reading.position)
            for reading in self.latest
        ]
        return min(pairs, key=lambda pair: compute_distance(pair[0], position))

    def add_heading(self, note: str, reason: Reason, position: FloatArray) -> str:
        """Add the direction of `position` to `note`, if `reason` is that no robot can get there."""
        if reason not in (Reason.OUTSIDE_AREA, Reason.UNREACHABLE):
            return note
        x, y = origin = self.find_nearest(position)[0]
        heading = round(math.degrees(compute_bearing(origin, position))) % 360
        return f"{note}, on a heading of {heading} degrees from ({x:.2f}, {y:.2f})"
