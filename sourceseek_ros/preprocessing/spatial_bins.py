"""Pooling of readings by position, in grid cells or in the leaves of a k-d tree."""

import heapq
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.preprocessing.wind import smooth_batch_winds
from sourceseek_ros.types.reading import ReadingBatch

_MAX_DOUBLINGS = 64  # exclusive; the radix of `doublings` in a cell's key
_MAX_BIN_COUNT = 400  # leaves of the k-d tree; bounds the cost of a fit
_MAX_MOBILE_DETECTOR_COUNT = 8  # each has a gain to fit; this many that stand still are an array
_MAX_UNNAMED_DETECTOR_COUNT = 40  # positions; a log of so few may have a detector at each
_MAX_JITTER = 0.05  # survey diagonals by which a fixed detector's reported position may wander
_MAX_SATURATED_FRACTION = 0.2  # of a bin's readings; fewer barely lower its mean
_MIN_CLIPPED_COUNT = 3  # readings at the maximum; two may be equal by chance
_MAX_STEP = 0.08  # survey diagonals between readings of a route; a longer one joins two stations
_MIN_HEIGHT_RANGE = 0.1  # m; over a smaller one, a source above looks like a source below
_TIME_SCALE = 0.1  # survey diagonals that the log's duration counts as, to keep passes apart
_WIND_SCALE = 0.2  # survey diagonals by which the plume moves when the wind turns by 1 rad
_MIN_RELATIVE_PRIORITY = 0.1  # of the mean excess; background regions are still subdivided


def compute_cell_labels(
    positions: FloatArray, cell_size: float, doublings: IntArray | int = 0
) -> IntArray:
    """Return labels from 0, equal within each square cell of side `cell_size` * 2^`doublings`."""
    column, row = np.floor(positions.T / (cell_size * 2.0**doublings))
    column, row = column - column.min(), row - row.min()
    keys = (column * (row.max() + 1) + row) * _MAX_DOUBLINGS + doublings
    return np.unique(keys, return_inverse=True)[1]


def sum_by_label(labels: IntArray, rows: FloatArray) -> FloatArray:
    """Return the sum of the `rows` that have each label, as (labels, columns)."""
    return np.stack([np.bincount(labels, column) for column in rows.T], axis=-1)


def compute_diagonal(positions: FloatArray) -> float:
    """Return the length of the diagonal of the bounding box of `positions`."""
    return float(compute_norms(np.ptp(positions, axis=0)))


def count_distinct_positions(positions: FloatArray) -> int:
    return len(np.unique(positions.round(6), axis=0))


def find_nearest_neighbours(positions: FloatArray, count: int) -> IntArray:
    """Return the indices of the `count` nearest other positions of each position."""
    count = min(count, len(positions) - 1)
    indices = KDTree(positions).query(positions, list(range(1, count + 2)))[1]
    # Among equal positions, a position is not always its own first neighbour.
    order = np.argsort(indices == np.arange(len(positions))[:, None], axis=1, kind="stable")
    return np.take_along_axis(indices, order[:, :count], axis=1)


@dataclass(frozen=True)
class SpatialBins:
    """The means of the readings of each fixed detector, or in each leaf of a k-d tree."""

    origin: FloatArray  # m, in the frame of the readings
    positions: FloatArray  # m, relative to `origin`
    moves: FloatArray  # m that the sensor moved in the preceding second, or longer interval
    values: FloatArray
    exposures: FloatArray  # s
    reading_counts: IntArray  # the number of readings in each bin
    normalized_times: FloatArray  # 0 at the first reading and 1 at the last
    wind_directions: FloatArray | None  # rad, towards which the air moves
    heights: FloatArray | None  # m
    position_errors: FloatArray  # m, the standard deviation of x and of y
    is_saturated: BoolArray  # whether the value is only a lower bound
    sensors: IntArray  # the index of each bin's mobile detector; 0 if they are not told apart
    is_fixed_array: bool  # whether each bin may be a different detector
    labels: IntArray  # the bin of each reading

    @property
    def has_height_range(self) -> bool:
        return self.heights is not None and bool(np.ptp(self.heights) > _MIN_HEIGHT_RANGE)


def bin_readings(readings: ReadingBatch, is_gas: bool) -> SpatialBins:
    """Pool readings of similar position, time and wind, most finely where values are high."""
    winds = smooth_batch_winds(readings) if is_gas else None
    origin, row_count = readings.positions[0], len(readings.values)
    positions = _quantize_offsets(readings.positions - origin)
    times = np.arange(row_count, dtype=float) if readings.times is None else readings.times
    times = (times - times.min()) / (np.ptp(times) or 1.0)
    sensors = np.zeros_like(readings.robots)
    labels = None if is_gas else _label_fixed_detectors(positions, readings)
    is_fixed_array = labels is not None
    if labels is None:
        if not is_gas and readings.robots.max() < _MAX_MOBILE_DETECTOR_COUNT:
            sensors = np.unique(readings.robots, return_inverse=True)[1]
        diagonal = compute_diagonal(positions)
        coordinates = [positions, _TIME_SCALE * diagonal * times, diagonal * sensors]
        if winds is not None:
            speeds = np.maximum(compute_norms(winds), 1e-9)[:, None]
            coordinates.append(_WIND_SCALE * diagonal * winds / speeds)
        if (
            readings.heights is not None
        ):  # a receiver's erratic altitude may span more than the site
            scale = min(1.0, diagonal / (np.ptp(readings.heights) or 1.0))
            coordinates.append(scale * readings.heights)
        excess = np.maximum(readings.values - np.median(readings.values), 0)
        priorities = excess + _MIN_RELATIVE_PRIORITY * excess.mean() + 1e-30
        points = np.column_stack(
            [column for column in coordinates if np.ptp(column, axis=0).any()] or [positions]
        )
        labels = _compute_leaf_labels(points, priorities)
    sizes = np.bincount(labels)

    def compute_means(column: FloatArray | IntArray | BoolArray | None) -> FloatArray:
        return np.zeros(len(sizes)) if column is None else np.bincount(labels, column) / sizes

    directions = None
    if winds is not None:
        directions = np.arctan2(compute_means(winds[:, 1]), compute_means(winds[:, 0]))
    return SpatialBins(
        origin=origin,
        positions=sum_by_label(labels, positions) / sizes[:, None],
        moves=sum_by_label(labels, _compute_moves(positions, readings)) / sizes[:, None],
        values=compute_means(readings.values),
        exposures=compute_means(readings.exposures),
        reading_counts=sizes,
        normalized_times=compute_means(times),
        wind_directions=directions,
        heights=None if readings.heights is None else compute_means(readings.heights),
        position_errors=compute_means(readings.position_errors),
        is_saturated=compute_means(_find_saturated_rows(readings)) > _MAX_SATURATED_FRACTION,
        sensors=compute_means(sensors).round().astype(int),
        is_fixed_array=is_fixed_array,
        labels=labels,
    )


def _label_fixed_detectors(positions: FloatArray, readings: ReadingBatch) -> IntArray | None:
    """Return each reading's detector if they form a fixed array; otherwise None."""
    labels = np.unique(readings.robots, return_inverse=True)[1]
    if _MAX_MOBILE_DETECTOR_COUNT <= labels.max() + 1 <= _MAX_BIN_COUNT:
        centres = sum_by_label(labels, positions) / np.bincount(labels)[:, None]
        jitter = np.quantile(compute_norms(positions - centres[labels]), 0.9)
        return labels if jitter <= _MAX_JITTER * compute_diagonal(positions) else None
    keys = positions @ [1, 1j]
    if labels.any() or len(np.unique(keys[:_MAX_BIN_COUNT])) > _MAX_UNNAMED_DETECTOR_COUNT:
        return None
    labels = np.unique(keys, return_inverse=True)[1]
    is_level = (
        readings.heights is None
        or count_distinct_positions(np.column_stack([labels, readings.heights])) == labels.max() + 1
    )
    return labels if is_level and labels.max() < _MAX_UNNAMED_DETECTOR_COUNT else None


def _compute_moves(positions: FloatArray, readings: ReadingBatch) -> FloatArray:
    """Return each reading's `SpatialBins.moves`. It is 0 unless the readings follow a route."""
    times = np.arange(len(positions)) if readings.times is None else readings.times
    order = np.lexsort((times, readings.robots))
    steps, intervals = np.diff(positions[order], axis=0), np.diff(times[order])
    lengths, moves = compute_norms(steps), np.zeros_like(positions)
    max_length = _MAX_STEP * compute_diagonal(positions)
    is_move = (np.diff(readings.robots[order]) == 0) & (lengths < max_length)
    if 2 * is_move.sum() > len(positions):
        interval = np.mean(intervals[is_move]) or 1.0
        moves[order[1:][is_move]] = steps[is_move] / min(interval, 1.0)
    return moves


def _find_saturated_rows(readings: ReadingBatch) -> BoolArray:
    """Return the rows that are flagged, or that repeat the maximum as a clipped value does."""
    is_maximum = readings.values == readings.values.max()
    top_values = np.unique(readings.values)[-_MIN_CLIPPED_COUNT - 1 :]
    # Without clipping, the highest value is rarer than the next ones.
    is_clipped = is_maximum.sum() >= max(
        _MIN_CLIPPED_COUNT, np.isin(readings.values, top_values[:-1]).sum()
    )
    is_saturated = is_maximum & is_clipped
    return is_saturated if readings.is_saturated is None else is_saturated | readings.is_saturated


def _quantize_offsets(offsets: FloatArray) -> FloatArray:
    """Round to 1 mm or finer, so that the result does not depend on the frame's origin."""
    step = min(1e-3, 10 ** (np.floor(np.log10(compute_diagonal(offsets) + 1e-9)) - 4))
    return np.floor(offsets / step + 0.499) * step


class _Leaf(NamedTuple):
    """A leaf of the k-d tree. In a min-heap, the one to split next comes first."""

    negative_priority: float  # 0 if the leaf cannot be split
    first_index: int  # unique, so it breaks ties
    split_axis: int
    split_value: float
    indices: IntArray


def _compute_leaf_labels(points: FloatArray, priorities: FloatArray) -> IntArray:
    """Return each point's leaf in a k-d tree that first splits wide leaves of high priority."""
    coordinates = np.ascontiguousarray(points.T)
    resolution = 1e-6 * np.ptp(coordinates, axis=1).max()

    def create_leaf(indices: IntArray) -> _Leaf:
        leaf_coordinates = coordinates.take(indices, axis=1)
        lower, upper = leaf_coordinates.min(axis=1), leaf_coordinates.max(axis=1)
        axis = int((upper - lower).argmax())
        width = upper[axis] - lower[axis]
        priority = width * priorities[indices].mean() ** 0.5 if width > resolution else 0.0
        # Off centre, so that rounding cannot decide the side of a point on a regular grid.
        split_value = lower[axis] + width / 2 + resolution / 3
        return _Leaf(-priority, int(indices[0]), axis, split_value, indices)

    leaves = [create_leaf(np.arange(len(points)))]
    while len(leaves) < _MAX_BIN_COUNT and leaves[0].negative_priority < 0:
        leaf = heapq.heappop(leaves)
        is_below = coordinates[leaf.split_axis, leaf.indices] <= leaf.split_value
        heapq.heappush(leaves, create_leaf(leaf.indices[is_below]))
        heapq.heappush(leaves, create_leaf(leaf.indices[~is_below]))
    labels = np.empty(len(points), dtype=np.intp)
    for label, leaf in enumerate(sorted(leaves, key=lambda leaf: leaf.first_index)):
        labels[leaf.indices] = label
    return labels
