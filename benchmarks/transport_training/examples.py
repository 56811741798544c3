"""Training examples: the features of some cells at one time of a search, and the truth."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.transport.calibration import HEIGHT_EDGES
from sourceseek_ros.estimation.transport.fitting import WindowFit
from sourceseek_ros.inference.resampling import resample_systematic

CELL_COUNT = 128  # in an example: those nearest to the source, and a sample of the others

_TARGET_CELL_COUNT = 9
_TARGET_DEVIATION = 0.3  # cells; a source near an edge belongs to both cells
_MAX_SOURCE_DISTANCE = 0.8  # m from the nearest cell; a source further away is outside the window
_SAMPLING_RADIUS = 3.0  # cells round the peak and the source, within which the sample is dense


class Example(NamedTuple):
    """The first axis is the cell, or the example if they are stacked."""

    features: FloatArray
    log_weights: FloatArray  # ln of the prior probability that the cell represents
    targets: FloatArray  # the true probability
    height_bins: FloatArray  # the true index in HEIGHT_EDGES


def create_example(
    fits: Sequence[WindowFit], log_prior: FloatArray, source: FloatArray, rng: np.random.Generator
) -> Example | None:
    """Return None if `source` is outside the window. `log_prior` is for the window's cells.

    The first of `fits` has the true wind. A second has a wrong one, so none of its cells is true.
    """
    fit, cell_count = fits[0], CELL_COUNT // len(fits)
    mesh = fit.window.mesh
    distances = compute_norms(mesh.centres - source[:2]) / mesh.cell_size
    if distances.min() * mesh.cell_size > _MAX_SOURCE_DISTANCE or mesh.size < CELL_COUNT:
        return None
    nearest = np.argsort(distances)[:_TARGET_CELL_COUNT]
    # Importance sampling of the other cells gives an unbiased normalizing constant.
    proximities = np.minimum(distances, fit.window.peak_distances / mesh.cell_size)
    densities = 1 / (1 + (proximities / _SAMPLING_RADIUS) ** 2) + 0.02
    densities[nearest] = 0
    sample_count = cell_count - _TARGET_CELL_COUNT
    others = resample_systematic(densities, sample_count, rng.uniform(1e-6, 1 - 1e-6))
    cells = np.append(nearest, others)
    log_weights, targets = np.zeros(cell_count), np.zeros(CELL_COUNT)
    log_weights[_TARGET_CELL_COUNT:] = np.log(densities.sum() / sample_count / densities[others])
    targets[:_TARGET_CELL_COUNT] = softmax(-0.5 * (distances[nearest] / _TARGET_DEVIATION) ** 2)
    height_bins = HEIGHT_EDGES[1:-1].searchsorted(source[2] - fit.profile.heights[cells])
    return Example(
        np.concatenate([fit.features[cells] for fit in fits]).astype(np.float16),
        np.tile(log_weights + log_prior[cells], len(fits)).astype(np.float32),
        targets.astype(np.float32),
        np.tile(height_bins, len(fits)).astype(np.int8),
    )
