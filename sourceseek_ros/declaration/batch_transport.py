"""Decides whether a log shows a gas leak on a map, from the posterior of the online pipeline.

The online declarer confirms a candidate by measuring round it, which a log cannot do. These
criteria require instead that the log already covers the candidate's surroundings.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.declaration.batch import BatchDeclaration, declare_batch, screen_batch
from sourceseek_ros.declaration.pipeline import EstimationPipeline
from sourceseek_ros.estimation.batch.replay import convert_to_readings, estimate_lag_distance
from sourceseek_ros.estimation.batch.site import (
    find_signal_positions,
    find_visible_points,
    has_uniform_wind,
    is_open_area,
)
from sourceseek_ros.geometry.grid import Bounds, Grid
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.inference.credible_region import RADIUS_95_IN_STDS, compute_weighted_quantile
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.finding import FindingKind
from sourceseek_ros.types.reading import ReadingBatch
from sourceseek_ros.types.reason import Reason

# Lengths in units of `MapContext.length_unit`.
_MAX_RADIUS = 4.0  # of a declared source; the floor within it must be surveyed
_MAX_GAP = 2.0  # from surveyed floor to a reading; lanes 1.5 m apart pass

_MIN_SURVEYED_FRACTION = 0.85  # of that floor; at the edge of a survey, it is 0.8
_MIN_SUPPORT_COUNT, _MIN_SUPPORT_FRACTION = 4, 0.02  # positions there, and their relative excess
_MAX_INDOOR_LENGTH_UNIT = 1.0  # m; a larger one means an outdoor site, where plumes are long


class MapContext(NamedTuple):
    site: OccupancyMap
    area: Bounds  # where the source may be
    length_unit: float  # m; the confirmation radius, which is 0.5 m unless the site is large
    create_pipeline: Callable[[], EstimationPipeline]


def declare_on_map(
    readings: ReadingBatch, context: MapContext, rng: np.random.Generator, max_sources: int
) -> BatchDeclaration:
    """Fit both the transport between the walls and plumes, which ignore the walls."""
    plume = declare_batch(readings, "gas", context.area, rng, max_sources)
    is_open = is_open_area(context.site, readings)
    is_outdoors = context.length_unit > _MAX_INDOOR_LENGTH_UNIT
    if is_open and is_outdoors:
        return plume
    transport = _declare_transport(readings, context, is_open)
    estimate, plume = transport.estimate, plume._replace(belief=transport.belief)
    if estimate.found and plume.estimate.reason is Reason.TRANSIENT:
        return transport._replace(estimate=replace(plume.estimate, sources=estimate.sources))
    # The transport has one source, and follows the measured wind.
    is_more_general = len(plume.estimate.sources) > 1 or bool(plume.estimate.findings)
    if is_open and plume.estimate.found and is_more_general:
        return plume
    if estimate.found:
        return transport
    if is_open and _rank_estimate(plume.estimate) < _rank_estimate(estimate):
        return plume
    if is_outdoors and estimate.sources:
        # The transport model underrates a source far upwind of all readings.
        return transport._replace(estimate=_enclose_sources(estimate, plume.estimate))
    return transport


def _rank_estimate(estimate: Estimate) -> tuple[bool, float]:
    """Return a key that puts declarations first, and then smaller radii."""
    return not estimate.found, min((s.radius_95 for s in estimate.sources), default=np.inf)


def _enclose_sources(estimate: Estimate, other: Estimate) -> Estimate:
    """Widen the radius of `estimate` so that it holds the circles of `other`."""
    (source,) = estimate.sources
    radius_95 = max(
        float(compute_norms(s.position - source.position)) + s.radius_95
        for s in (source, *other.sources)
    )
    return replace(estimate, sources=(replace(source, radius_95=radius_95),))


def _declare_transport(
    readings: ReadingBatch, context: MapContext, is_open: bool
) -> BatchDeclaration:
    # A leak between two lanes can have too few detections for a plume, but enough for this fit.
    rejection = screen_batch(readings, "gas")
    if rejection and rejection.reason in (Reason.TOO_FEW_POSITIONS, Reason.CONSTANT_READINGS):
        return BatchDeclaration(rejection)
    pipeline = _fit_pipeline(readings, context)
    online_estimate, belief = pipeline.get_estimate(), pipeline.get_belief()
    if online_estimate.reason is Reason.NO_SIGNAL:
        return BatchDeclaration(replace(online_estimate, sources=(), findings=()))

    # Widen the radius for the errors that the pipeline cannot know of.
    source = online_estimate.sources[0]
    radius_95 = source.radius_95
    if not is_open and has_uniform_wind(readings):
        windless_belief = _fit_pipeline(replace(readings, winds=None), context).get_belief()
        radius_95 = max(radius_95, _compute_mixture_radius(source, belief, windless_belief))
    radius_95 += estimate_lag_distance(readings)
    # The criteria concern the survey's coverage, which an error of its positions does not change.
    surveyed = replace(source, radius_95=radius_95)
    if readings.position_errors is not None:
        distances = compute_norms(readings.positions - source.position)
        position_error = readings.position_errors[distances.argmin()]
        radius_95 = math.hypot(radius_95, RADIUS_95_IN_STDS * position_error)
    source = replace(source, radius_95=radius_95)
    findings = tuple(f for f in online_estimate.findings if f.kind is FindingKind.ROTATED_WIND)

    tree = KDTree(np.unique(readings.positions, axis=0))
    if Box(*context.area).compute_clearance(source.position) < 0:
        reason = Reason.OUTSIDE_AREA
    elif rejection and rejection.reason is Reason.BASELINE_DRIFT:
        reason = Reason.BASELINE_DRIFT
    elif _is_localized(surveyed, tree, context) and _is_supported(source, readings, context):
        return BatchDeclaration(Estimate(True, (source,), findings=findings), belief=belief)
    else:
        reason = Reason.INCOMPLETE_SURVEY
    x, y = _select_next_position(belief, tree, context).tolist()
    estimate = Estimate(False, (source,), reason.format_note(x=x, y=y), reason, findings)
    return BatchDeclaration(estimate, belief=belief)


def _fit_pipeline(readings: ReadingBatch, context: MapContext) -> EstimationPipeline:
    pipeline = context.create_pipeline()
    pipeline.add_readings(convert_to_readings(readings))
    return pipeline


def _compute_mixture_radius(source: Source, *beliefs: Belief) -> float:
    """Return the 95% radius round `source` if `beliefs` are equally probable.

    Among walls, one wind for the whole log may hold near the leak, or not at all.
    """
    distances = np.concatenate([compute_norms(b.grid.centres - source.position) for b in beliefs])
    probabilities = np.concatenate([belief.probability.ravel() for belief in beliefs])
    return compute_weighted_quantile(distances, probabilities / len(beliefs), 0.95)


def _is_localized(source: Source, tree: KDTree, context: MapContext) -> bool:
    """Require a small radius, and readings in `tree` on every side from which gas could come."""
    site, unit = context.site, context.length_unit
    if source.radius_95 > _MAX_RADIUS * unit:
        return False
    x, y = source.position.tolist()
    reach = min(_MAX_RADIUS * unit, source.radius_95 + _MAX_GAP * unit)
    points = Grid.from_bounds((x - reach, y - reach, x + reach, y + reach), unit / 2).centres
    points = points[compute_norms(points - source.position) <= reach]
    is_floor = site.compute_clearance(points) > 0
    gaps, _ = tree.query(points[is_floor & find_visible_points(site, source.position, points)])
    return bool((gaps <= _MAX_GAP * unit).sum() > _MIN_SURVEYED_FRACTION * len(gaps))


def _is_supported(source: Source, readings: ReadingBatch, context: MapContext) -> bool:
    """Require gas at several positions near `source`, so that an outlier is not declared."""
    positions = np.unique(find_signal_positions(readings, _MIN_SUPPORT_FRACTION), axis=0)
    is_near = compute_norms(positions - source.position) <= _MAX_RADIUS * context.length_unit
    return bool(is_near.sum() >= _MIN_SUPPORT_COUNT)


def _select_next_position(belief: Belief, tree: KDTree, context: MapContext) -> FloatArray:
    """Return a free position that is both probable and far from the readings in `tree`."""
    centres = belief.grid.centres
    gaps = np.minimum(tree.query(centres)[0], _MAX_GAP * context.length_unit)
    is_free = context.site.compute_clearance(centres) > 0
    return centres[np.where(is_free, belief.probability.ravel() * gaps**2, -1).argmax()]
