"""What the calibration network sees of each cell. No feature depends on the map's orientation.

Distances are in mesh cells. Signals are relative to the highest one, as a level (logarithmic,
which shows the extent of the gas) and as a ratio (linear, which shows the shape of its peak).
"""

from collections.abc import Iterator

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.transport.likelihood import Likelihoods
from sourceseek_ros.estimation.transport.streamlines import SPEED_SCALE, create_transition_matrix
from sourceseek_ros.estimation.transport.vertical_profile import VerticalProfile
from sourceseek_ros.estimation.transport.window import Window
from sourceseek_ros.models.sensors.intermittent import compute_log_level
from sourceseek_ros.types.measurement import CLEAR_SIGNAL_LEVEL

_BLUR_PASSES = (0, 1, 3, 10, 30)  # after which the local means are features
_DILATION_PASSES = (1, 2, 4)  # after which the local extremes are features
_ADVECTION_PASSES = (1, 3, 8)  # each feature is the mean over the passes since the previous one
_MIN_DENSITY = 0.02  # of sampled cells; a mean over fewer shrinks towards 0
_MAX_COUNT = 4  # measurements in a cell; more count no higher
_MAX_GAP, _MAX_CLEARANCE = 12.0, 4.0  # cells
_SLOW_SENSOR_EXPONENT = 2.5  # restores the shape of a peak, which metal oxide compresses
_MAX_LEVEL = 7.5  # of the highest signal; a threshold is at least 1/1000 of the sensor's range


def compute_features(
    window: Window,
    likelihoods: Likelihoods,
    profile: VerticalProfile,
    clearances: FloatArray,
    has_lag: bool,
) -> FloatArray:
    """Return (cells, features) in float32. `clearances` is in m for each cell of the window."""
    peak = max(float(window.signals.max()), CLEAR_SIGNAL_LEVEL)
    weights = np.sqrt(np.minimum(window.counts, _MAX_COUNT) / _MAX_COUNT)
    levels = compute_log_level(window.signals) / np.log1p(peak)
    ratios = (window.signals / peak) ** (_SLOW_SENSOR_EXPONENT if has_lag else 1)
    weighted = np.column_stack([weights, weights * levels, weights * ratios])
    has_gas = window.signals > CLEAR_SIGNAL_LEVEL
    columns = [
        *_describe_fits(likelihoods),
        *_describe_surroundings(window, weighted),
        *_describe_extremes(window, levels, ratios),
        *_describe_streamlines(window, weighted),
        *_describe_wind(window),
        *_describe_geometry(window, clearances),
        profile.span,
        profile.bottom_ratios,
        profile.top_ratios,
        np.minimum(window.upper_bounds / peak, 2),
        min(np.log1p(peak), _MAX_LEVEL),
        np.log1p(has_gas.sum()),
        has_gas.sum() / np.count_nonzero(window.counts),
        np.log1p((ratios > 0.5).sum()),
        has_lag,
    ]
    features = np.empty((len(columns), window.mesh.size), np.float32)
    for row, column in zip(features, columns):
        row[:] = column
    return features.T


def _describe_fits(likelihoods: Likelihoods) -> Iterator[FloatArray]:
    """Yield how far each cell is below each model's best, and how well the models fit."""
    for family in likelihoods.transport, likelihoods.plume:
        maxima = family.max(axis=1)
        yield from np.log1p(maxima[:, None] - family)
        yield from np.log1p(maxima.max() - maxima)
        yield np.log1p(abs(maxima.max()))


def _describe_surroundings(window: Window, weighted: FloatArray) -> Iterator[FloatArray]:
    """Yield the density of measurements and their means, at several scales."""
    for pass_count in range(_BLUR_PASSES[-1] + 1):
        if pass_count in _BLUR_PASSES:
            yield from _normalize_means(weighted)
        weighted = window.mesh.averaging @ weighted


def _describe_extremes(
    window: Window, levels: FloatArray, ratios: FloatArray
) -> Iterator[FloatArray]:
    """Yield the highest and lowest signals nearby. A steady concentration peaks at its source."""
    blocks = window.mesh.neighbourhoods
    extremes = np.array([levels, ratios, np.where(window.counts > 0, 1 - levels, 0)])
    for pass_count in range(1, _DILATION_PASSES[-1] + 1):
        extremes = np.maximum.reduceat(extremes[:, blocks.indices], blocks.indptr[:-1], axis=1)
        if pass_count in _DILATION_PASSES:
            yield from extremes


def _describe_streamlines(window: Window, weighted: FloatArray) -> Iterator[FloatArray]:
    """Yield the measurements upwind and downwind. A source has more gas downwind than upwind."""
    for sign in (-1, 1):
        operator = create_transition_matrix(window.mesh, sign * window.wind_map.cell_winds)
        passes = [weighted]
        for _ in range(_ADVECTION_PASSES[-1]):
            passes.append(operator @ passes[-1])
        for start, stop in zip((0, *_ADVECTION_PASSES), _ADVECTION_PASSES):
            yield from _normalize_means(np.mean(passes[start + 1 : stop + 1], axis=0))


def _describe_wind(window: Window) -> Iterator[FloatArray]:
    """Yield the speed, its error, and its divergence, which shows air that enters the plane."""
    mesh, wind_map = window.mesh, window.wind_map
    yield np.log1p(compute_norms(wind_map.cell_winds) / SPEED_SCALE)
    yield np.log1p(wind_map.speed_errors / SPEED_SCALE)
    (left, right), (bottom, top) = np.append(wind_map.face_velocities, 0)[mesh.cell_faces]
    yield np.arcsinh(mesh.averaging @ (right - left + top - bottom) / SPEED_SCALE * 10)
    peak_wind = wind_map.cell_winds[window.peak_distances.argmin()]
    yield np.log1p(compute_norms(peak_wind) / SPEED_SCALE)
    yield np.array(wind_map.face_velocities.any(), float)


def _describe_geometry(window: Window, clearances: FloatArray) -> Iterator[FloatArray]:
    mesh = window.mesh
    gaps = mesh.compute_distances(np.flatnonzero(window.counts)) / mesh.cell_size
    yield np.log1p(np.minimum(gaps, _MAX_GAP))
    yield np.log1p(window.peak_distances / mesh.cell_size)
    yield np.clip(clearances / mesh.cell_size, -_MAX_CLEARANCE, _MAX_CLEARANCE)


def _normalize_means(weighted: FloatArray) -> Iterator[FloatArray]:
    """Yield the root of the density in column 0, and the other columns divided by the density."""
    yield np.sqrt(weighted[:, 0])
    yield from weighted[:, 1:].T / (weighted[:, 0] + _MIN_DENSITY)
