"""The likelihood and the kinds of component that may explain a log."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sourceseek_ros.estimation.batch.components.background import Patch, Transient
from sourceseek_ros.estimation.batch.components.base import Component, Scales, SpatialComponent
from sourceseek_ros.estimation.batch.components.gas import Cloud, Plume
from sourceseek_ros.estimation.batch.components.radiation import PointSource, ShieldedSource
from sourceseek_ros.estimation.batch.count_likelihood import (
    CountBatchLikelihood,
    is_integer_valued,
    is_sparse_counts,
)
from sourceseek_ros.estimation.batch.likelihood import BatchLikelihood, LevelBatchLikelihood
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins, compute_diagonal
from sourceseek_ros.types.reading import ReadingBatch

# Prior odds, relative to the most plausible kind of source.
_CLOUD_ODDS_WITH_WIND = 1 / 30  # a measured wind suggests a plume
_PLUME_ODDS_WITH_COUNTS = 1 / 100  # a cloud is the papers' model of sparse counts
_WRONG_WIND_ODDS = 1 / 30
_SHIELD_ODDS = 1 / 5
_PATCH_ODDS = 1 / 3
_RADIATION_TRANSIENT_ODDS = 1 / 300  # a background seldom changes within minutes, unlike the air

_FLIGHT_HEIGHTS = 2.0, 150.0  # m; a constant z in this range may be a height above the ground


class Candidates(NamedTuple):
    sources: list[Component]  # tried for each further component
    alternatives: list[Component]  # tried in place of a component that has been found


def create_likelihood(readings: ReadingBatch, bins: SpatialBins, model: str) -> BatchLikelihood:
    """Return the count likelihood for counts or a dose rate, and otherwise the level one."""
    values = readings.values
    if not (is_sparse_counts(values) if model == "gas" else values.min() >= 0):
        return LevelBatchLikelihood(bins)
    if is_integer_valued(values):
        return CountBatchLikelihood(bins, 1.0)
    # A dose rate is a count times an unknown factor, which shows if some counts are 0.
    quantum = 0.0 if values.all() else float(values[values > 0].min())
    return CountBatchLikelihood(replace(bins, exposures=np.ones_like(bins.values)), quantum)


def create_candidates(bins: SpatialBins, likelihood: BatchLikelihood, model: str) -> Candidates:
    """Return the kinds of component for `model`, "gas" or "radiation"."""
    excess = np.maximum(likelihood.observed - np.median(likelihood.observed), 0)
    amplitude = float(np.linalg.norm(excess)) or 1.0
    sources: list[SpatialComponent]
    source_variants: list[SpatialComponent]
    backgrounds: list[Component]
    if model == "gas":
        positions = bins.positions[likelihood.is_detection]
        centre = np.average(positions, axis=0, weights=likelihood.observed[likelihood.is_detection])
        scales = Scales(centre, compute_diagonal(positions), amplitude)
        has_wind = bins.wind_directions is not None
        plume_odds = _PLUME_ODDS_WITH_COUNTS if isinstance(likelihood, CountBatchLikelihood) else 1
        cloud_odds = _CLOUD_ODDS_WITH_WIND if has_wind and plume_odds == 1 else 1
        sources = [Plume(bins, scales, plume_odds), Cloud(bins, scales, cloud_odds)]
        rotated = Plume(bins, scales, plume_odds * _WRONG_WIND_ODDS, trusts_wind=False)
        source_variants = [rotated] if has_wind else []
        backgrounds = [Transient(bins, scales)]
    else:
        centre = (bins.positions.min(axis=0) + bins.positions.max(axis=0)) / 2
        scales = Scales(centre, compute_diagonal(bins.positions), amplitude)
        sources = [PointSource(bins, scales)]
        height = 0.0 if bins.heights is None else float(np.median(bins.heights))
        if _FLIGHT_HEIGHTS[0] < height < _FLIGHT_HEIGHTS[1]:
            sources.append(PointSource(bins, scales, typical_height=height))
        source_variants = [ShieldedSource(bins, scales, _SHIELD_ODDS)]
        backgrounds = []
        if isinstance(likelihood, CountBatchLikelihood):  # a threshold hides a point source's tail
            backgrounds.append(Patch(bins, scales, _PATCH_ODDS))
        if not bins.is_fixed_array:
            backgrounds.append(Transient(bins, scales, _RADIATION_TRANSIENT_ODDS))

    # The kinds that ignore z remain, since it may be terrain or a receiver's erratic altitude.
    if bins.has_height_range:
        sources += [replace(kind, uses_heights=True) for kind in sources]
        source_variants += [replace(kind, uses_heights=True) for kind in source_variants]
    return Candidates([*sources], [*source_variants, *backgrounds])
