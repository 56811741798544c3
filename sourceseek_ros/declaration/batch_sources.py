"""The radius of each source that was fitted to a log, and the criteria for declaring it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.batch.components.base import SpatialComponent
from sourceseek_ros.estimation.batch.components.radiation import PointSource
from sourceseek_ros.estimation.batch.posterior import BatchPosterior, SourcePosterior
from sourceseek_ros.geometry.grid import Bounds
from sourceseek_ros.inference.credible_region import RADIUS_95_IN_STDS
from sourceseek_ros.preprocessing.spatial_bins import (
    SpatialBins,
    compute_diagonal,
    count_distinct_positions,
)
from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.reason import Reason

MIN_DETECTION_COUNT = 4  # distinct positions with gas; fewer may be outliers

_MIN_LOG_ODDS = 2.0  # for a source over any other cause of its signal
_MIN_DOMINANCE = 1.0  # a source's signal over that of the others, where it counts as its own
_MIN_INSIDE_COUNT = 50  # samples in the area, from which a radius can be computed
_TAIL_PROBABILITY = 0.995  # an area or a guess must allow for this much of the posterior
_DETECTOR_SIZE = 0.05  # m by which a fixed detector's centre may differ from its stated position
_PAIR_OFFSET = 0.6  # of a peak's width; between few detectors, such a pair looks like one source
_MAX_PASS_GAP = 3  # bins between detections of one pass
_MAX_PASS_WIDTH = 0.1  # of its length, for a pass to be straight
_MAX_PLUME_ASPECT = 4.0  # a narrow plume's length over its full width


class Verdict(NamedTuple):
    source: Source  # in the frame of the readings
    reason: Reason | None  # why it is not declared
    component: SpatialComponent
    component_index: int  # in the fit


def evaluate_source(
    posterior: BatchPosterior, fitted: SourcePosterior, area: Bounds | None
) -> Verdict:
    """Summarize the posterior of one source, and test it against the criteria."""
    bins, fit = posterior.bins, posterior.fit
    component, excess = (
        fit.model.components[fitted.component_index],
        fit.excesses[fitted.component_index],
    )
    assert isinstance(component, SpatialComponent)
    samples, is_inside = _restrict_to_area(fitted.positions, area, bins.origin)
    centre = np.median(samples, axis=0)
    distances = compute_norms(samples - centre)
    radius = float(np.quantile(distances, 0.95))
    if len(fitted.rival_positions):
        rivals = fitted.rival_positions
        if area and is_inside:
            rivals = rivals.clip(*np.reshape(area, (2, 2)) - bins.origin)
        radius = math.hypot(radius, compute_norms(rivals - centre).max())

    is_own = excess > _MIN_DOMINANCE * (fit.excesses.sum(axis=0) - excess)
    is_own &= fit.model.likelihood.is_detection
    reason, is_gas = None, not isinstance(component, PointSource)
    if fitted.log_odds < _MIN_LOG_ODDS:
        is_transient = fitted.other_cause is Reason.TRANSIENT
        reason = Reason.TOO_FEW_PASSES if is_transient else fitted.other_cause
    elif is_gas and _is_crossed_briefly(bins, is_own):
        reason = Reason.TOO_FEW_PASSES
    elif not is_inside:
        reason = Reason.OUTSIDE_AREA
    elif not _is_localized(centre, radius, component, is_own):
        reason = Reason.EXTRAPOLATED
    if reason in (
        Reason.TOO_FEW_PASSES,
        Reason.EXTRAPOLATED,
    ):  # only the prior bounds the posterior
        radius = max(radius, float(np.quantile(distances, _TAIL_PROBABILITY)))
    if reason is Reason.TOO_FEW_PASSES and is_gas and is_own.any():
        peak, length = _measure_strongest_pass(bins, is_own)
        if bins.wind_directions is None:  # the source may be on any side
            centre, radius = peak, 0.0
        radius = max(radius, _MAX_PLUME_ASPECT * length)

    # An error of the positions may be common to all readings of a source, so none averages out.
    position_error = float(np.average(bins.position_errors, weights=excess**2))
    if bins.is_fixed_array and isinstance(component, PointSource):
        position_error = max(position_error, _DETECTOR_SIZE)
        parameters = fit.get_block(fitted.component_index)
        radius = math.hypot(radius, _PAIR_OFFSET * component.compute_unexplained_width(parameters))
    radius = math.hypot(radius, RADIUS_95_IN_STDS * position_error)
    source = Source(bins.origin + centre, radius, fitted.strength)
    if fitted.heights is not None:
        low, z, high = np.quantile(fitted.heights, [0.025, 0.5, 0.975]).tolist()
        source = replace(source, z=z, z_95=(low, high))
    return Verdict(source, reason, component, fitted.component_index)


def merge_unresolved(sources: list[Source]) -> list[Source]:
    """Replace sources whose circles overlap by the first, with a radius that holds them all."""
    merged: list[Source] = []
    for source in sources:
        for index, other in enumerate(merged):
            distance = math.dist(source.position, other.position)
            if distance < source.radius_95 + other.radius_95:
                radius = max(other.radius_95, distance + source.radius_95)
                merged[index] = replace(other, radius_95=radius)
                break
        else:
            merged.append(source)
    return merged


def _restrict_to_area(
    samples: FloatArray, area: Bounds | None, origin: FloatArray
) -> tuple[FloatArray, bool]:
    """Return `samples` given that the source is in `area`, or all if they exclude that."""
    if area is None:
        return samples, True
    corners, centre = np.reshape(area, (2, 2)) - origin, np.median(samples, axis=0)
    clipped = samples.clip(*corners)
    is_inside = (clipped == samples).all(axis=1)
    if is_inside.sum() >= _MIN_INSIDE_COUNT:
        return samples[is_inside], True
    reach = np.quantile(compute_norms(samples - centre), _TAIL_PROBABILITY)
    is_plausible = bool(compute_norms(centre.clip(*corners) - centre) <= reach)
    return clipped if is_plausible else samples, is_plausible


def _find_passes(bins: SpatialBins, is_own: BoolArray) -> list[IntArray]:
    """Return the bins of each interval of time in which `is_own` holds."""
    order = np.argsort(bins.normalized_times)
    ranks = np.flatnonzero(is_own[order])
    return np.split(order[ranks], np.flatnonzero(np.diff(ranks) > _MAX_PASS_GAP) + 1)


def _is_crossed_briefly(bins: SpatialBins, is_own: BoolArray) -> bool:
    """Return whether a route met the gas on one straight pass, or without a wind on two.

    Without a wind, one plume through both passes may equally be two plumes.
    """
    passes, max_count = _find_passes(bins, is_own), 2 if bins.wind_directions is None else 1
    if not bins.moves.any() or not is_own.any() or len(passes) > max_count:
        return False
    offsets = (bins.positions[rows] - bins.positions[rows].mean(axis=0) for rows in passes)
    spreads = (np.linalg.eigvalsh(offset.T @ offset) for offset in offsets)
    return all(minor <= _MAX_PASS_WIDTH**2 * major + 1e-12 for minor, major in spreads)


def _measure_strongest_pass(bins: SpatialBins, is_own: BoolArray) -> tuple[FloatArray, float]:
    """Return the position of the highest value, and the length in m of its pass."""
    rows = max(_find_passes(bins, is_own), key=lambda rows: bins.values[rows].max())
    return bins.positions[rows[bins.values[rows].argmax()]], compute_diagonal(bins.positions[rows])


def _is_localized(
    centre: FloatArray, radius: float, component: SpatialComponent, is_own: BoolArray
) -> bool:
    """Require a circle that is near the source's own detections, and small relative to the log."""
    positions = component.bins.positions
    if isinstance(component, PointSource):
        distance = compute_norms(positions - centre).min()
        return bool(distance + radius <= compute_diagonal(positions) / 2)
    if count_distinct_positions(positions[is_own]) < MIN_DETECTION_COUNT:
        return False
    radius /= component.spread_factor  # the question is whether the readings bound the posterior
    distance = compute_norms(positions[is_own] - centre).min()
    is_near = distance + radius <= compute_diagonal(positions[is_own])
    return bool(is_near and radius <= compute_diagonal(positions) / 2)
