"""The likelihood of a source in each cell of a window, under several physical models.

Transport through the wind map knows the walls, and that still rooms fill with gas. A Gaussian
plume knows neither, but it follows a wind that meanders, and needs no anemometer.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from sourceseek_ros.arrays import FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.transport.cell_statistics import (
    MAX_UPPER_BOUND,
    CellStatistics,
    get_layer_key,
)
from sourceseek_ros.estimation.transport.window import Window
from sourceseek_ros.inference.resampling import resample_systematic
from sourceseek_ros.models.fields.gaussian_plume import CALM_WIND_SPEED, compute_log_plume
from sourceseek_ros.models.fields.transport import TransportOperator, compute_diffusivity
from sourceseek_ros.models.fields.wind_frame import to_wind_frame
from sourceseek_ros.models.sensors.pooled_levels import PooledLikelihood, compute_cell_weights
from sourceseek_ros.types.measurement import Measurement

_SAMPLE_COUNT = 48  # of the most informative values, and again of the others; bounds the cost

# Lengths of the plume models, in mesh cells.
_PLUME_CORE = 0.55
_PLUME_SHAPES = ((0.12, 0.0), (0.3, 0.0), (0.2, 2.0))  # spread, and the source's vertical offset
_PLUME_WIND_SPANS = (0, 1, 1)  # indices in WIND_SPANS; a wide plume averages over a longer time
_PLUME_LOG_RESPONSE = 2.3  # ln of the transport model's typical response at a source, in s/m^2
_UNMEASURED_DIRECTIONS = np.arange(8, dtype=np.float32) * np.pi / 4  # rad


class Likelihoods(NamedTuple):
    """Logarithms, as (models, cells). They are 0 for a perfect fit, and otherwise negative."""

    transport: FloatArray
    plume: FloatArray
    no_source: float  # for the data of `transport`


def compute_likelihoods(
    window: Window, statistics: CellStatistics, measurements: Collection[Measurement]
) -> Likelihoods:
    mesh, wind_map, cells = window.mesh, window.wind_map, np.flatnonzero(window.counts)
    signals = window.signals[cells]
    indices, weights = _select_samples(
        signals,
        compute_cell_weights(window.counts[cells], signals),
        window.peak_distances[cells] / mesh.cell_size,
    )
    cells = cells[indices]
    pooled = PooledLikelihood(window.signals[cells], window.upper_bounds[cells], weights)

    diffusivities = compute_diffusivity(compute_norms(wind_map.cell_winds), wind_map.speed_errors)
    operator = TransportOperator(
        mesh.faces, wind_map.face_velocities, diffusivities, mesh.cell_size
    )
    transport = [pooled.compute_log_likelihoods(r) for r in operator.compute_log_responses(cells)]

    if wind_map.face_velocities.any():
        plume = _fit_measured_plumes(window, statistics, measurements)
    else:
        plume = _fit_unmeasured_plumes(window, cells, pooled)
    return Likelihoods(np.array(transport), np.array(plume), pooled.null_log_likelihood)


def _fit_measured_plumes(
    window: Window, statistics: CellStatistics, measurements: Collection[Measurement]
) -> list[FloatArray]:
    """Fit single measurements, each with the wind at its own time."""
    mesh, (cells, measurements) = window.mesh, statistics.locate_measurements(measurements)
    local_cells = window.cells.searchsorted(cells).clip(max=mesh.size - 1)
    layer_keys = np.array(list(map(get_layer_key, measurements)))
    used = np.flatnonzero(
        (window.cells[local_cells] == cells) & (layer_keys == statistics.strongest_layers[cells])
    )
    counts = window.counts[local_cells[used]]
    signals = np.maximum([measurements[index].value for index in used], 0)
    indices, weights = _select_samples(
        signals,
        compute_cell_weights(counts, signals, 1 / counts),
        window.peak_distances[local_cells[used]] / mesh.cell_size,
    )
    samples = [measurements[index] for index in used[indices]]
    signals, upper_bounds = signals[indices], np.array([sample.upper_bound for sample in samples])
    upper_bounds = np.maximum(upper_bounds.clip(max=MAX_UPPER_BOUND), signals)
    pooled = PooledLikelihood(signals, upper_bounds, weights)

    offsets = _compute_offsets(window, np.array([sample.position for sample in samples]))
    log_likelihoods = []
    for (spread, height), span in zip(_PLUME_SHAPES, _PLUME_WIND_SPANS):
        winds = np.array([sample.winds[span] for sample in samples], np.float32)
        directions = np.arctan2(winds[:, 1], winds[:, 0]) + window.wind_angle
        downwind, crosswind = to_wind_frame(offsets, directions)
        is_calm = compute_norms(winds) < CALM_WIND_SPEED  # then every direction is downwind
        downwind[:, is_calm], crosswind[:, is_calm] = compute_norms(offsets[:, is_calm]), 0
        log_responses = _compute_log_responses(downwind, crosswind, spread, height)
        log_likelihoods.append(pooled.compute_log_likelihoods(log_responses))
    return log_likelihoods


def _fit_unmeasured_plumes(
    window: Window, cells: IntArray, pooled: PooledLikelihood
) -> list[FloatArray]:
    """Fit the pooled `cells`, and average over the wind's direction.

    The directions are too far apart for a narrow plume, so the wide one replaces it.
    """
    offsets = _compute_offsets(window, window.mesh.centres[cells])
    by_direction = []
    for direction in _UNMEASURED_DIRECTIONS:
        frame = to_wind_frame(offsets, direction)
        by_direction.append(
            [
                pooled.compute_log_likelihoods(_compute_log_responses(*frame, *shape))
                for shape in _PLUME_SHAPES[1:]
            ]
        )
    wide, raised = logsumexp(by_direction, axis=0, b=1 / len(by_direction))
    return [wide, wide, raised]


def _compute_offsets(window: Window, positions: FloatArray) -> FloatArray:
    """Return `positions` relative to each source cell, in cells, as (sources, positions, 2)."""
    mesh = window.mesh
    coordinates = [
        ((points - mesh.centres[0]) / mesh.cell_size).T.astype(np.float32)
        for points in (positions, mesh.centres)
    ]
    return np.moveaxis(coordinates[0][:, None] - coordinates[1][..., None], 0, -1)


def _compute_log_responses(
    downwind: FloatArray, crosswind: FloatArray, spread: float, height: float
) -> FloatArray:
    distances = np.sqrt(crosswind**2 + height**2) if height else crosswind
    dilution = 2.0 if height else 1.0  # a plume that must spread vertically is diluted in 3-D
    log_plume = compute_log_plume(downwind, distances, _PLUME_CORE, spread, dilution=dilution)
    return log_plume + _PLUME_LOG_RESPONSE * dilution


def _select_samples(
    signals: FloatArray, weights: FloatArray, peak_distances: FloatArray
) -> tuple[IntArray, FloatArray]:
    """Return a bounded number of indices, with weights that represent all `signals`.

    Those with a high signal, or with a low distance in cells to the highest, are all kept.
    """
    if len(signals) <= 2 * _SAMPLE_COUNT:
        return np.arange(len(signals)), weights
    priorities = signals / max(signals.max(), 1) + 1 / (1 + peak_distances)
    order = np.argsort(-priorities, kind="stable")
    near, far = order[:_SAMPLE_COUNT], np.sort(order[_SAMPLE_COUNT:])
    samples, sample_counts = np.unique(
        resample_systematic(weights[far], _SAMPLE_COUNT), return_counts=True
    )
    far_weights = sample_counts * weights[far].sum() / _SAMPLE_COUNT
    return np.append(near, far[samples]), np.append(weights[near], far_weights)
