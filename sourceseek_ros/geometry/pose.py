"""Planar poses, angles and rigid transforms."""

import math
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray


class Pose(NamedTuple):
    """A position and a heading in the map frame."""

    position: FloatArray  # m
    heading: float = 0.0  # rad, anticlockwise from +x


def compute_bearing(start: FloatArray, end: FloatArray) -> float:
    """Return the heading from `start` to `end`, in rad."""
    (x, y), (end_x, end_y) = start.tolist(), end.tolist()
    return math.atan2(end_y - y, end_x - x)


def compute_distance(start: FloatArray, end: FloatArray) -> float:
    return math.dist(start.tolist(), end.tolist())


def wrap_angle(angle: float) -> float:
    """Return the equivalent angle in [-pi, pi]."""
    return math.remainder(angle, math.tau)


def compute_rotation_matrix(heading: float) -> FloatArray:
    """Return the matrix whose columns are the x and y axes of a body with this `heading`."""
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([[cos, -sin], [sin, cos]])


class Transform2D(NamedTuple):
    """The position and orientation of a sensor in a parent frame."""

    position: FloatArray
    axes: FloatArray  # columns: its x and y axes; a reflection if it is mounted upside down
    height: float | None = None  # m, the sensor's z; None if it is not known

    def attach_to(self, robot: Pose) -> "Transform2D":
        """Convert this transform from the body frame of `robot` to the map frame."""
        rotation = compute_rotation_matrix(robot.heading)
        position = robot.position + rotation @ self.position
        return Transform2D(position, rotation @ self.axes, self.height)
