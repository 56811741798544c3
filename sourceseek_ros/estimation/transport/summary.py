"""The position, radius and height that summarize a posterior on a mesh."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.transport.calibration import HEIGHT_EDGES, Calibration
from sourceseek_ros.estimation.transport.fitting import WindowFit
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.window import Window
from sourceseek_ros.inference.credible_region import compute_weighted_quantile
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import DeclarationSettings, Source

MAX_RADIUS = 8.0  # cells, of a declared source; the margin does not widen a radius beyond it

_CENTROID_RADIUS = 3.0  # cells round the most probable block
_MIN_STABLE_PROBABILITY = 0.5  # within that radius, for a candidate to merit a local survey
# The probabilities are calibrated on average over all training worlds. The radius takes a higher
# quantile than 0.95, so that it also holds in the hardest kinds, such as a leak above the sensor.
_RADIUS_LEVEL = 0.98
_GUESS_LEVEL = 0.995  # replaces it beyond MAX_RADIUS, where such a leak is the likely cause
_MAX_RADIUS_MARGIN = 1.25  # over the 95% quantile, so that a thin, distant tail does not set it
_MAX_HEIGHT_RANGE = 0.7  # m; the height is uncertain if its interval is wider
# Gas from another height drifts with the wind near the peak before it reaches the sensor.
_DRIFT_TIME, _DRIFT_RADIUS = 7.0, 1.0  # s, and m round the peak
_MIN_DRIFT, _MAX_DRIFT = 1.5, 3.5  # m
# A uniform wind has no eddies that carry gas to another height in a narrow jet.
_MIN_UNIFORMITY, _MAX_UNIFORM_DRIFT = 0.9, 2.0  # the mean wind's norm over the mean speed, and m
_MIN_HEIGHT_RANGE, _PARTIAL_DRIFT = 0.55, 0.9  # m; a somewhat uncertain height, and its radius
_MAX_RADIUS_RATIO = 0.85  # for a centre other than the mode
_CELL_RADIUS = 0.55  # cells; the 95% quantile of a point's distance from its cell's centre


class HeightEstimate(NamedTuple):
    median: float  # m
    interval: tuple[float, float]  # m; holds the source with probability 0.95
    min_radius: float  # m; allows for a leak at another height that the posterior discounts

    @property
    def is_uncertain(self) -> bool:
        return self.interval[1] - self.interval[0] > _MAX_HEIGHT_RANGE


def create_candidate(
    mesh: Mesh,
    probabilities: FloatArray,
    settings: DeclarationSettings,
    strength: float | None,
    height: HeightEstimate | None,
    has_heights: bool,
) -> Candidate:
    """Return the centroid of the most probable block, or a centre with a much smaller radius.

    `has_heights` is whether the readings have a z, without which the source has none either.
    """
    mode = (mesh.neighbourhoods @ probabilities).argmax(0, keepdims=True)
    is_near = np.isfinite(mesh.compute_distances(mode, _CENTROID_RADIUS * mesh.cell_size))
    weights = probabilities[is_near].astype(float)
    position = weights @ mesh.centres[is_near] / weights.sum()
    distances, radius_95 = _measure_spread(mesh, probabilities, position)
    inner_weights = probabilities * (distances <= radius_95)
    centroid = inner_weights @ mesh.centres / inner_weights.sum(dtype=float)
    centroid_distances, centroid_radius = _measure_spread(mesh, probabilities, centroid)
    if centroid_radius < _MAX_RADIUS_RATIO * radius_95:
        position, distances, radius_95 = centroid, centroid_distances, centroid_radius
    if radius_95 > MAX_RADIUS * mesh.cell_size:
        radius_95 = compute_weighted_quantile(distances, probabilities, _GUESS_LEVEL)
    if height:
        radius_95 = max(radius_95, height.min_radius)
    source = Source(position, radius_95, strength)
    if height and has_heights:
        source = replace(source, z=height.median, z_95=height.interval)
    radius = compute_weighted_quantile(distances, probabilities, settings.confidence)
    return Candidate.from_source(source, radius)._replace(
        rival_probability=float(probabilities[distances > settings.confirmation_radius].sum()),
        is_stable=bool(weights.sum() >= _MIN_STABLE_PROBABILITY),
    )


def _measure_spread(
    mesh: Mesh, probabilities: FloatArray, position: FloatArray
) -> tuple[FloatArray, float]:
    """Return each cell's distance from `position` in m, and radius_95."""
    distances = np.hypot(compute_norms(mesh.centres - position), _CELL_RADIUS * mesh.cell_size)
    nominal = compute_weighted_quantile(distances, probabilities, 0.95)
    widened = compute_weighted_quantile(distances, probabilities, _RADIUS_LEVEL)
    radius_95, limit = min(widened, _MAX_RADIUS_MARGIN * nominal), MAX_RADIUS * mesh.cell_size
    return distances, min(radius_95, limit) if nominal <= limit else radius_95


def summarize_height(
    calibration: Calibration, log_prior: FloatArray, fit: WindowFit
) -> HeightEstimate:
    """Return the quantiles of z, whose density is constant within each bin of the network."""
    probabilities = softmax(calibration.log_likelihoods + log_prior)
    cumulative = np.append(0, (probabilities @ calibration.height_probabilities).cumsum())
    offsets = np.interp([0.025, 0.5, 0.975], cumulative, HEIGHT_EDGES)
    low, median, high = (offsets + probabilities @ fit.profile.heights).tolist()
    # A posterior that favours another height already includes the drift.
    is_offset = probabilities @ calibration.offset_probabilities > 0.5
    min_radius = 0.0 if is_offset else _compute_drift(high - low, fit.window)
    return HeightEstimate(median, (low, high), min_radius)


def _compute_drift(height_range: float, window: Window) -> float:
    """Return the distance in m to allow for, between a leak and where its gas reaches a sensor."""
    if height_range <= _MAX_HEIGHT_RANGE:
        return _PARTIAL_DRIFT if height_range > _MIN_HEIGHT_RANGE else 0.0
    winds = window.wind_map.cell_winds
    speeds, is_sampled = compute_norms(winds), window.counts > 0
    is_uniform = (
        compute_norms(winds[is_sampled].mean(axis=0)) > _MIN_UNIFORMITY * speeds[is_sampled].mean()
    )
    drift = _DRIFT_TIME * speeds[window.peak_distances <= _DRIFT_RADIUS].max()
    return float(np.clip(drift, _MIN_DRIFT, _MAX_UNIFORM_DRIFT if is_uniform else _MAX_DRIFT))
