"""Decides which sources a batch of readings shows. Each failure has a Reason."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sourceseek_ros.declaration.batch_sources import (
    MIN_DETECTION_COUNT,
    Verdict,
    evaluate_source,
    merge_unresolved,
)
from sourceseek_ros.estimation.batch.candidates import create_candidates, create_likelihood
from sourceseek_ros.estimation.batch.components.gas import Plume
from sourceseek_ros.estimation.batch.count_likelihood import is_sparse_counts
from sourceseek_ros.estimation.batch.likelihood import LevelBatchLikelihood
from sourceseek_ros.estimation.batch.posterior import BatchPosterior, sample_sources
from sourceseek_ros.estimation.batch.selection import Selection, select_components
from sourceseek_ros.estimation.batch.signal_model import Fit
from sourceseek_ros.estimation.batch.stationarity import compute_drift_fraction, is_source_moving
from sourceseek_ros.geometry.grid import Bounds
from sourceseek_ros.preprocessing.lag import compensate_lag
from sourceseek_ros.preprocessing.spatial_bins import (
    SpatialBins,
    bin_readings,
    count_distinct_positions,
)
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.reading import ReadingBatch
from sourceseek_ros.types.reason import Reason

DEFAULT_MAX_SOURCES = 8

_MIN_POSITION_COUNT = 8  # distinct positions; a source has five to ten parameters
_MAX_DRIFT_FRACTION = 0.85  # of the variance; readings that drift explains better are drift
_MIN_CONTRAST = 0.3  # of the background; ordinary ground varies by less
_MIN_WIND_ROTATION = 30.0  # degrees; a plume can be this far off a correct wind


class BatchDeclaration(NamedTuple):
    estimate: Estimate
    posterior: BatchPosterior | None = None  # of the field that gave `estimate`, if any
    belief: Belief | None = None  # of the transport on a map, if that was fitted


def declare_batch(
    readings: ReadingBatch,
    model: str,
    area: Bounds | None,
    rng: np.random.Generator,
    max_sources: int = DEFAULT_MAX_SOURCES,
) -> BatchDeclaration:
    """Fit sources of `model`, "gas" or "radiation", and decide which of them to declare."""
    readings, bins = _preprocess_batch(readings, model)
    if rejection := _screen_bins(readings, bins, model):
        return BatchDeclaration(rejection)
    likelihood = create_likelihood(readings, bins, model)
    candidates = create_candidates(bins, likelihood, model)
    # A source that is not reported must still be fitted, or it would displace the others.
    selection = select_components(
        likelihood, candidates, max(max_sources, DEFAULT_MAX_SOURCES), rng
    )
    if all(component.rejection for component in selection.fit.model.components):
        return BatchDeclaration(_reject_batch(_find_other_cause(selection)))
    posterior = sample_sources(selection, bins, rng)
    verdicts = [evaluate_source(posterior, source, area) for source in posterior.sources]
    return BatchDeclaration(_combine_verdicts(verdicts, posterior.fit, max_sources), posterior)


def screen_batch(readings: ReadingBatch, model: str) -> Estimate | None:
    """Return the answer for readings that cannot constrain a source; otherwise None."""
    return _screen_bins(*_preprocess_batch(readings, model), model)


def _preprocess_batch(readings: ReadingBatch, model: str) -> tuple[ReadingBatch, SpatialBins]:
    """Return `readings` with any lag of an analog gas sensor removed, and their spatial bins."""
    if model == "gas" and not is_sparse_counts(readings.values):
        readings = replace(readings, values=compensate_lag(readings))
    return readings, bin_readings(readings, is_gas=model == "gas")


def _screen_bins(readings: ReadingBatch, bins: SpatialBins, model: str) -> Estimate | None:
    position_count = count_distinct_positions(bins.positions)
    if position_count < _MIN_POSITION_COUNT:
        coverage = "one place" if position_count == 1 else f"only {position_count} places"
        return _reject_batch(
            Reason.TOO_FEW_POSITIONS, coverage=coverage, required_count=_MIN_POSITION_COUNT
        )
    if np.ptp(bins.values) <= 1e-12 * np.abs(bins.values).max():
        return _reject_batch(Reason.CONSTANT_READINGS)
    if is_source_moving(readings, bins):
        return _reject_batch(Reason.MOVING_SOURCE)
    likelihood = create_likelihood(readings, bins, model)
    detection_count = count_distinct_positions(bins.positions[likelihood.is_detection])
    if model == "gas" and detection_count < MIN_DETECTION_COUNT:
        return _reject_batch(Reason.TOO_FEW_DETECTIONS, required_count=MIN_DETECTION_COUNT)
    is_analog = isinstance(likelihood, LevelBatchLikelihood)
    if is_analog and compute_drift_fraction(bins) > _MAX_DRIFT_FRACTION:
        return _reject_batch(Reason.BASELINE_DRIFT)
    return None


def _find_other_cause(selection: Selection) -> Reason:
    """Return the cause of the strongest component, for a selection that has no source."""
    fit = selection.fit if selection.fit.model.components else selection.initial_fit
    peaks = fit.excesses.max(axis=1)
    if peaks.max(initial=0) < _MIN_CONTRAST * fit.background:
        return Reason.NO_SIGNAL
    rejection = fit.model.components[peaks.argmax()].rejection
    return rejection if rejection and fit is selection.fit else Reason.UNEXPLAINED_SIGNAL


def _combine_verdicts(verdicts: list[Verdict], fit: Fit, max_sources: int) -> Estimate:
    """Return the declared sources, or if there is none, the best guesses."""
    declared = [verdict for verdict in verdicts if not verdict.reason]
    findings = _check_wind((declared or verdicts)[0], fit)
    if not declared:
        reason = verdicts[0].reason or Reason.NO_SIGNAL
        guesses = [verdict.source for verdict in verdicts if verdict.reason is reason]
        return Estimate(False, tuple(guesses[:max_sources]), reason.format_note(), reason, findings)

    sources = merge_unresolved([verdict.source for verdict in declared])
    further = sources[max_sources:]
    is_distinct = fit.excesses.max(axis=1) > _MIN_CONTRAST * fit.background
    further += [
        v.source
        for v in verdicts
        if v.reason is Reason.EXTRAPOLATED and is_distinct[v.component_index]
    ]
    if not further:
        return Estimate(True, tuple(sources), findings=findings)
    x, y = further[0].position.tolist()
    note = Reason.FURTHER_SOURCE.format_note(x=x, y=y, radius_95=further[0].radius_95)
    return Estimate(True, tuple(sources[:max_sources]), note, Reason.FURTHER_SOURCE, findings)


def _check_wind(verdict: Verdict, fit: Fit) -> tuple[Finding, ...]:
    """Return a finding if the plume of `verdict` does not follow the measured wind."""
    plume = verdict.component
    if not isinstance(plume, Plume) or plume.trusts_wind:
        return ()
    rotation = plume.compute_rotations(fit.get_block(verdict.component_index).T).item()
    degrees = math.remainder(math.degrees(rotation), 360)
    finding = Finding(FindingKind.ROTATED_WIND, {"degrees": degrees})
    return (finding,) if abs(degrees) > _MIN_WIND_ROTATION else ()


def _reject_batch(reason: Reason, **note_values: object) -> Estimate:
    return Estimate(False, note=reason.format_note(**note_values), reason=reason)
