"""How the readings of a log lie on a map: which are on it, and whether walls affect their gas."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from sourceseek_ros.arrays import BoolArray, FloatArray, compute_norms
from sourceseek_ros.geometry.occupancy_map import MAX_SOURCE_DEPTH, OccupancyMap
from sourceseek_ros.preprocessing.baseline import THRESHOLD_SIGMAS, estimate_baseline
from sourceseek_ros.preprocessing.spatial_bins import compute_diagonal
from sourceseek_ros.types.reading import ReadingBatch

_MIN_CROP_MARGIN = 20.0  # m round the readings; no fit reaches further among walls
_STRONG_FRACTION = 0.05  # of the highest excess; weaker readings barely affect a fit
_MAX_SIGHT_LINES = 300  # readings; bounds the cost of a visibility test
_SIGHT_LINE_SAMPLES = 400  # points on each; 0.05 m apart over 20 m
_MIN_VISIBLE_FRACTION = 0.9  # of the readings; position errors put a few behind a wall
_MIN_WIND_UNIFORMITY = 0.8  # |mean wind| / mean speed; a meandering draught has 0.9, an eddy 0
_MAX_EDDY_SIZE = 3.0  # m from a wall, beyond which a varying wind is not caused by that wall


def find_mapped_positions(site: OccupancyMap, positions: FloatArray) -> BoolArray:
    """Return which `positions` are in free space, or at most MAX_SOURCE_DEPTH from it."""
    is_mapped = site.compute_clearance(positions) > 0
    if not is_mapped.all():
        rows, columns = np.nonzero(site.is_free & ~ndimage.binary_erosion(site.is_free))
        edge = KDTree(site.to_world(np.column_stack([columns, rows]) + 0.5))
        max_distance = MAX_SOURCE_DEPTH + site.resolution
        distances, _ = edge.query(positions[~is_mapped], distance_upper_bound=max_distance)
        is_mapped[~is_mapped] = np.isfinite(distances)
    return is_mapped


def crop_map(site: OccupancyMap, positions: FloatArray) -> OccupancyMap:
    """Return the part of `site` round `positions`, so that a large map costs no resolution."""
    margin = max(_MIN_CROP_MARGIN, compute_diagonal(positions)) / site.resolution
    pixels = site.to_pixels(positions)
    lower = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
    right, top = (pixels.max(axis=0) + margin).astype(int) + 1
    x, y = site.to_world(lower).tolist()
    cells = site.cells[lower[1] : top, lower[0] : right]
    return OccupancyMap(cells, site.resolution, (x, y, site.origin[2]))


def find_visible_points(site: OccupancyMap, origin: FloatArray, points: FloatArray) -> BoolArray:
    """Return which of the (n, 2) `points` have no wall between them and `origin`."""
    clearances = site.compute_clearance(np.linspace(origin, points, _SIGHT_LINE_SAMPLES))
    is_past_origin = np.logical_or.accumulate(clearances > 0)  # `origin` may be inside a wall
    return np.asarray(~(is_past_origin & (clearances < 0)).any(axis=0))


def find_signal_positions(readings: ReadingBatch, min_fraction: float) -> FloatArray:
    """Return the positions whose excess is above the noise and `min_fraction` of the highest."""
    baseline = estimate_baseline(readings.values)
    excess = readings.values - baseline.level
    threshold = max(THRESHOLD_SIGMAS * baseline.noise, min_fraction * excess.max())
    return readings.positions[excess > threshold]


def compute_signal_extent(readings: ReadingBatch) -> float:
    """Return the distance in m from the highest reading that holds 95% of the strong ones."""
    peak = readings.positions[readings.values.argmax()]
    distances = compute_norms(find_signal_positions(readings, _STRONG_FRACTION) - peak)
    return float(np.quantile(distances, 0.95)) if len(distances) else 0.0


def has_uniform_wind(readings: ReadingBatch) -> bool:
    """Return whether all readings have the same wind, which was therefore not measured at each."""
    return readings.winds is not None and not np.ptp(readings.winds, axis=0).any()


def is_open_area(site: OccupancyMap, readings: ReadingBatch) -> bool:
    """Return whether a plume can be straight: no wall hides the gas, or turns the wind.

    Near a wall, the measured wind must show that; without one, the whole log must be in sight.
    """
    peak = readings.positions[readings.values.argmax()]
    is_near_wall = site.compute_clearance(peak) < _MAX_EDDY_SIZE
    winds = None if has_uniform_wind(readings) else readings.winds
    reach = compute_signal_extent(readings) + _MAX_EDDY_SIZE
    if is_near_wall and winds is None:
        reach = np.inf
    rows = np.flatnonzero(compute_norms(readings.positions - peak) <= reach)
    rows = rows[:: len(rows) // _MAX_SIGHT_LINES + 1]
    if find_visible_points(site, peak, readings.positions[rows]).mean() < _MIN_VISIBLE_FRACTION:
        return False
    if winds is None or not is_near_wall:
        return True
    winds = np.nan_to_num(winds[rows])
    return bool(compute_norms(winds.sum(0)) >= _MIN_WIND_UNIFORMITY * compute_norms(winds).sum())
