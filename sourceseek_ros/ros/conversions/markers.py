"""RViz markers for robots, estimates and ground truth. Each `size` is in metres."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from geometry_msgs.msg import Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.geometry.grid import Bounds
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.ros.conversions.geometry import create_header, encode_point, encode_pose
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.wind_samples import WindSamples
from sourceseek_ros.visualization.scales import compute_signal_scale, compute_wind_scale

_ROBOT_COLOR = ColorRGBA(r=0.08, g=0.40, b=0.75, a=1.0)
_WIND_COLOR = ColorRGBA(r=0.38, g=0.49, b=0.55, a=1.0)
_TEXT_COLOR = ColorRGBA(r=0.9, g=0.9, b=0.9, a=1.0)
_ESTIMATE_COLOR = ColorRGBA(r=0.0, g=0.54, b=0.48, a=1.0)
_SOURCE_COLOR = ColorRGBA(r=1.0, g=0.84, b=0.0, a=1.0)
_GAS_COLOR = ColorRGBA(r=0.4, g=0.73, b=0.42, a=0.35)
_MARKER_HEIGHT = 0.02  # m; above the maps
_MAX_POINT_COUNT = 1000  # per marker, because each point is a Python object
_POINT_LIST_TYPES = (Marker.SPHERE_LIST, Marker.LINE_STRIP)
_UNIT_CIRCLE = np.array(
    [(math.cos(angle), math.sin(angle)) for angle in np.linspace(0, math.tau, 49)]
)
# The ends of three line segments: a shaft along x, and the two sides of its head.
_UNIT_ARROW = np.array([(-0.5, 0), (0.5, 0), (0.25, 0.12), (0.5, 0), (0.25, -0.12), (0.5, 0)])
_KEY_COLOR_COUNT = 5  # spheres, which just touch
_ORIGIN = Pose(np.zeros(2))

_Rows = TypeVar("_Rows", FloatArray, IntArray)


def create_robot_markers(poses: list[Pose], tracks: list[FloatArray], size: float) -> MarkerArray:
    """Return each robot as a disc of diameter `size`, with its heading and its track."""
    body_scale, arrow_scale = (size, size, size / 3), (size, size / 4, size / 4)
    markers = []
    for robot, (pose, track) in enumerate(zip(poses, tracks, strict=True)):
        markers += [
            _create_marker("robot", robot, Marker.CYLINDER, _ROBOT_COLOR, body_scale, pose),
            _create_marker("heading", robot, Marker.ARROW, _ROBOT_COLOR, arrow_scale, pose),
            _create_line_strip("trail", robot, _ROBOT_COLOR, size / 10, track),
        ]
    return create_marker_array(markers)


def create_estimate_markers(estimate: Estimate, size: float) -> list[Marker]:
    """Return a circle of `radius_95` around each estimated source."""
    line_width = size / (4 if estimate.found else 12)
    circles = [source.position + source.radius_95 * _UNIT_CIRCLE for source in estimate.sources]
    return [
        _create_line_strip("estimate", index, _ESTIMATE_COLOR, line_width, circle)
        for index, circle in enumerate(circles)
    ]


def create_signal_markers(
    readings: Sequence[Reading], key_position: FloatArray, size: float
) -> list[Marker]:
    """Return the readings that stand out from the noise, coloured by value, and a colour key."""
    scale = compute_signal_scale(readings)
    indices = _subsample(np.flatnonzero(scale.excesses))
    if not len(indices):
        return []
    positions = np.array([readings[index].position[:2] for index in indices])
    key_excesses = np.geomspace(scale.minimum, scale.maximum, _KEY_COLOR_COUNT)
    key_positions = np.linspace(key_position, key_position + (2 * size, 0), _KEY_COLOR_COUNT)
    markers = []
    for marker_id, (points, excesses) in enumerate(
        [(positions, scale.excesses[indices]), (key_positions, key_excesses)]
    ):
        marker = _create_sphere_list("hits", _TEXT_COLOR, size / 2, points)
        colors = scale.compute_colors(excesses).tolist()
        marker.id, marker.colors = (
            marker_id,
            [ColorRGBA(r=r, g=g, b=b, a=1.0) for r, g, b in colors],
        )
        markers.append(marker)
    label = f"signal\n{scale.minimum:.3g}..{scale.maximum:.3g}"
    return [*markers, _create_key_label("hits", len(markers), label, key_position, size)]


def create_wind_markers(
    wind_map: WindSamples | None, key_position: FloatArray, size: float
) -> list[Marker]:
    """Return an arrow for each sample and one as the key, in one marker, and the key's label."""
    if wind_map is None:
        return []
    scale = compute_wind_scale(wind_map)
    centres = np.vstack([wind_map.positions, key_position + (size, 0)])
    vectors = np.vstack([wind_map.velocities, (scale.speed, 0)]) * scale.length / scale.speed
    normals = vectors[:, ::-1] * (-1, 1)
    points = centres[:, None] + _UNIT_ARROW @ np.stack([vectors, normals], axis=1)
    arrows = _create_marker("wind", 0, Marker.LINE_LIST, _WIND_COLOR, (size / 10,) * 3)
    arrows.points = [encode_point(point) for point in points.reshape(-1, 2)]
    label = f"wind\n{scale.speed:g}m/s"
    return [arrows, _create_key_label("wind", 1, label, key_position, size)]


def create_truth_markers(
    source_positions: FloatArray, gas_positions: FloatArray, size: float
) -> MarkerArray:
    return create_marker_array(
        [
            _create_sphere_list("source", _SOURCE_COLOR, size, source_positions),
            _create_sphere_list("plume", _GAS_COLOR, size / 3, gas_positions),
        ]
    )


def compute_marker_size(bounds: Bounds) -> float:
    """Return a size that is visible when RViz shows all of `bounds`."""
    left, bottom, right, top = bounds
    return max(right - left, top - bottom) / 50


def _create_marker(
    namespace: str,
    marker_id: int,
    marker_type: int,
    color: ColorRGBA,
    scale: tuple[float, float, float],
    pose: Pose = _ORIGIN,
) -> Marker:
    marker = Marker(
        header=create_header(0),  # RViz uses the latest transform for a stamp of 0
        ns=namespace,
        id=marker_id,
        type=marker_type,
        pose=encode_pose(pose),
        scale=Vector3(x=scale[0], y=scale[1], z=scale[2]),
        color=color,
    )
    marker.pose.position.z = _MARKER_HEIGHT
    return marker


def _create_line_strip(
    namespace: str, marker_id: int, color: ColorRGBA, width: float, points: FloatArray
) -> Marker:
    marker = _create_marker(namespace, marker_id, Marker.LINE_STRIP, color, (width,) * 3)
    marker.points = [encode_point(point) for point in _subsample(points)]
    return marker


def _create_sphere_list(
    namespace: str, color: ColorRGBA, diameter: float, points: FloatArray
) -> Marker:
    marker = _create_marker(namespace, 0, Marker.SPHERE_LIST, color, (diameter,) * 3)
    marker.points = [encode_point(point) for point in _subsample(points)]
    return marker


def _create_key_label(
    namespace: str, marker_id: int, text: str, key_position: FloatArray, size: float
) -> Marker:
    """Return `text`, centred below the key that starts at `key_position`."""
    pose = Pose(key_position + (size, -1.5 * size))
    marker = _create_marker(
        namespace, marker_id, Marker.TEXT_VIEW_FACING, _TEXT_COLOR, (size,) * 3, pose
    )
    marker.text = text
    return marker


def _subsample(rows: _Rows) -> _Rows:
    """Return at most _MAX_POINT_COUNT of `rows`, at evenly spaced indices."""
    indices = np.linspace(0, len(rows) - 1, min(len(rows), _MAX_POINT_COUNT))
    return rows[indices.round().astype(int)]


def create_marker_array(markers: list[Marker]) -> MarkerArray:
    """Return an array that replaces all earlier markers. Empty point lists are omitted."""
    delete_all = Marker(header=create_header(0), action=Marker.DELETEALL)
    visible = [
        marker for marker in markers if marker.points or marker.type not in _POINT_LIST_TYPES
    ]
    return MarkerArray(markers=[delete_all, *visible])
