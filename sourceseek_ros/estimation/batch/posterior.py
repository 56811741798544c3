"""The posterior of each source in a selected model."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.batch.components.base import SpatialComponent
from sourceseek_ros.estimation.batch.selection import Selection
from sourceseek_ros.estimation.batch.signal_model import Fit
from sourceseek_ros.inference.ensemble_mcmc import sample_posterior
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins
from sourceseek_ros.types.reason import Reason

_RIVAL_MARGIN = 4.6  # nats of evidence; an optimum further below the best has under 1% of its mass
_SPLIT_MARGIN = 6.0  # the same with a further source, whose prior ignores that sources cluster
_MIN_OVERLAP = 0.5  # cosine between two components' signals, if they explain the same readings
_MIN_SHARE = 0.25  # of a source's signal; a weaker match is only a correction to its shape
_STRENGTH_SAMPLE_COUNT = 200  # enough for a median


class SourcePosterior(NamedTuple):
    """Positions are in m from the bins' origin."""

    component_index: int  # in the fit
    positions: FloatArray  # (count, 2) samples
    heights: FloatArray | None  # samples of z in m; None if it is not inferred
    strength: float  # in the log's unit
    rival_positions: FloatArray  # (count, 2), of this source in other plausible fits
    other_cause: Reason | None  # the best explanation of its signal that is not a source
    log_odds: float  # for a source over `other_cause`


@dataclass(frozen=True)
class BatchPosterior:
    fit: Fit
    bins: SpatialBins
    sources: tuple[SourcePosterior, ...]  # strongest first

    def predict_values(self, positions: FloatArray) -> FloatArray:
        """Return the fitted values in the log's unit, in the mean wind and at the peak's height."""
        directions, heights = self.bins.wind_directions, self.bins.heights
        if directions is not None:
            directions = np.angle(np.exp(1j * directions).sum(keepdims=True))
        if heights is not None:
            heights = heights[[self.bins.values.argmax()]]
        points = replace(
            self.bins,
            positions=positions,
            moves=np.zeros_like(positions),
            wind_directions=directions,
            heights=heights,
        )
        signal, likelihood = np.full(len(positions), self.fit.background), self.fit.model.likelihood
        for index, component in enumerate(self.fit.model.components):
            if isinstance(component, SpatialComponent):
                block = self.fit.get_block(index)
                log_profile = component.compute_log_profile(block.T[:, :, None], points)[0]
                signal += np.exp(
                    np.minimum(log_profile + component.compute_log_strength(block), 99)
                )
        return likelihood.offset + likelihood.unit * signal


def sample_sources(
    selection: Selection, bins: SpatialBins, rng: np.random.Generator
) -> BatchPosterior:
    """Sample all parameters of the selected model jointly, and summarize each of its sources."""
    fit, beta = selection.fit, selection.beta
    compute_log_density = partial(fit.model.compute_log_posterior, beta=beta)
    samples = sample_posterior(
        compute_log_density, fit.parameters, fit.compute_covariance(beta), rng
    )
    min_evidence = fit.compute_log_evidence(beta) - _SPLIT_MARGIN
    extensions = [f for f in selection.extensions if f.compute_log_evidence(beta) > min_evidence]
    sources = []
    for index, block in enumerate(fit.model.split_parameters(samples)[1:]):
        component = fit.model.components[index]
        if component.rejection or not isinstance(component, SpatialComponent):
            continue
        rivals, other_cause, log_odds = _compare_alternatives(selection.alternatives[index], beta)
        rows = block.T[:, :, None]
        heights = None
        if component.uses_heights:
            heights = _calibrate_samples(component.compute_heights(rows).ravel(), component)
        strengths = component.compute_strengths(block[-_STRENGTH_SAMPLE_COUNT:])
        sources.append(
            SourcePosterior(
                index,
                _calibrate_samples(component.compute_positions(rows)[..., 0].T, component),
                heights,
                fit.model.likelihood.unit * float(np.median(strengths)),
                _find_matching_positions(fit.excesses[index], [*rivals, *extensions]),
                other_cause,
                log_odds,
            )
        )
    sources.sort(key=lambda source: -source.strength)
    return BatchPosterior(fit, bins, tuple(sources))


def _calibrate_samples(samples: FloatArray, component: SpatialComponent) -> FloatArray:
    median = np.median(samples, axis=0)
    return median + component.spread_factor * (samples - median)


def _compare_alternatives(fits: list[Fit], beta: float) -> tuple[list[Fit], Reason | None, float]:
    """Return the plausible fits with a source, the best other cause, and the log odds over that."""
    scored = [(f.compute_log_evidence(beta), f.model.components[-1].rejection, f) for f in fits]
    best = max(evidence for evidence, cause, _ in scored if not cause)
    rivals = [f for evidence, cause, f in scored if not cause and evidence > best - _RIVAL_MARGIN]
    others = [(evidence, cause) for evidence, cause, _ in scored if cause]
    other_evidence, other_cause = max(others, key=lambda pair: pair[0], default=(-math.inf, None))
    return rivals, other_cause, best - other_evidence


def _find_matching_positions(excess: FloatArray, fits: list[Fit]) -> FloatArray:
    """Return the positions of the sources in `fits` whose signal resembles `excess`."""
    positions = []
    for fit in fits:
        overlaps = fit.excesses @ excess / compute_norms(excess)
        is_similar = overlaps > _MIN_OVERLAP * compute_norms(fit.excesses)
        is_similar &= overlaps > _MIN_SHARE * compute_norms(excess)
        for index, component in enumerate(fit.model.components):
            is_match = is_similar[index] and not component.rejection
            if is_match and isinstance(component, SpatialComponent):
                rows = fit.get_block(index).T[:, :, None]
                positions.append(component.compute_positions(rows).ravel())
    return np.reshape(positions, (-1, 2))
