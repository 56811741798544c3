"""Modes and credible radii of a posterior over positions."""

import math
from functools import partial

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.types.candidate import MIN_STABLE_PROBABILITY, Candidate
from sourceseek_ros.types.estimate import DeclarationSettings, Source

RADIUS_95_IN_STDS = math.sqrt(-2 * math.log(0.05))  # of a circular normal distribution

_MODE_WINDOW = 3  # radii on each side of the most probable cell, over which the centroid is taken
RIVAL_DISTANCE = 1.6  # radii; probability beyond this belongs to another mode
_RADIUS_SAMPLE_COUNT = 64  # between which a radius is interpolated
_MIN_LOG_WEIGHT = -60.0  # lower weights become 0, because float32 denormals are slow


def normalize_log_weights(
    log_weights: FloatArray, max_log_weight: float
) -> tuple[FloatArray, float]:
    """Return exp(log_weights) normalized in float32, and the log of the normalizing constant."""
    weights = np.subtract(log_weights, max_log_weight, np.empty(log_weights.shape, np.float32))
    weights[weights < _MIN_LOG_WEIGHT] = -np.inf
    np.exp(weights, weights)
    total = float(np.add.reduce(weights, None))
    weights *= 1 / total
    return weights, max_log_weight + math.log(total)


def compute_weighted_quantile(distances: FloatArray, weights: FloatArray, level: float) -> float:
    """Return the smallest distance within which `weights` sum to `level`; inf if they never do."""
    if weights.sum(dtype=float) < level:
        return math.inf
    order = distances.argsort()
    index = int(weights[order].cumsum(dtype=float).searchsorted(level))
    return distances.item(order[min(index, len(order) - 1)])


def compute_mixture_radius(stds: FloatArray, weights: FloatArray) -> float:
    """Return the radius that holds 95% of a mixture of concentric circular normal distributions."""
    radii = RADIUS_95_IN_STDS * np.geomspace(stds.min(), stds.max(), _RADIUS_SAMPLE_COUNT)
    probabilities = -np.expm1(-((radii[:, None] / stds) ** 2) / 2) @ weights
    return float(np.interp(0.95, probabilities, radii))


class GridMode:
    """The probability near the most probable cell of a grid, at the scale of `radius`."""

    def __init__(self, grid: Grid, probability: FloatArray, radius: float) -> None:
        window = grid.get_window(grid.centres[probability.argmax()], _MODE_WINDOW * radius)
        centres = grid.get_window_centres(window).reshape(-1, 2)
        self._weights = probability[window].ravel()
        self.centroid: FloatArray = self._weights @ centres / self._weights.sum(dtype=float)
        self._distances = compute_norms(centres - self.centroid)

    def compute_probability_within(self, distance: float) -> float:
        return float(self._weights[self._distances <= distance].sum(dtype=float))

    def compute_radius(self, confidence: float) -> float:
        """Return the radius that holds `confidence`, or inf if the mode holds less."""
        return compute_weighted_quantile(self._distances, self._weights, confidence)


def compute_credible_radius(
    grid: Grid, probability: FloatArray, centre: FloatArray, confidence: float
) -> float:
    """Return the radius round `centre` that holds `confidence` of the grid.

    A source is uniform within its cell, which widens the radius in quadrature.
    """
    distances = np.hypot((grid.xs - centre[0])[None, :], (grid.ys - centre[1])[:, None])
    ring_width = grid.resolution / 10
    rings = (distances / ring_width).astype(np.intp).ravel()
    cumulative = np.bincount(rings, probability.ravel()).cumsum()
    ring_count = np.searchsorted(cumulative, confidence * cumulative[-1]) + 1
    return math.hypot(ring_count * ring_width, RADIUS_95_IN_STDS * grid.resolution / math.sqrt(12))


def create_grid_source(grid: Grid, probability: FloatArray, position: FloatArray) -> Source:
    """Return a source at `position`, with the radius that holds 95% of the whole grid."""
    return Source(position, compute_credible_radius(grid, probability, position, 0.95))


def create_grid_candidate(
    grid: Grid, probability: FloatArray, settings: DeclarationSettings
) -> Candidate:
    """Return the candidate at the mode of a probability grid."""
    mode = GridMode(grid, probability, settings.radius)
    stable_probability = mode.compute_probability_within(settings.confirmation_radius)
    return Candidate(
        mode.centroid,
        mode.compute_radius(settings.confidence),
        partial(create_grid_source, grid, probability, mode.centroid),
        rival_probability=1 - mode.compute_probability_within(RIVAL_DISTANCE * settings.radius),
        is_stable=stable_probability >= MIN_STABLE_PROBABILITY,
    )
