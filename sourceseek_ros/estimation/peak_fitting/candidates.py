"""The candidate sources in a set of binned readings."""

import math
from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.base import EstimatorContext
from sourceseek_ros.estimation.peak_fitting.binned_readings import BinnedReadings
from sourceseek_ros.estimation.peak_fitting.least_squares import LeastSquaresProblem
from sourceseek_ros.estimation.peak_fitting.model_selection import MIN_COST_REDUCTION, select_peaks
from sourceseek_ros.estimation.peak_fitting.peak_model import CENTRE
from sourceseek_ros.estimation.peak_fitting.profile_likelihood import PeakEstimate, evaluate_peak
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.reason import Reason

_EXTRA_PEAK_COUNT = 2  # some fitted peaks only correct the flank of another
_MIN_UNEXPLAINED_COUNT = 3  # bins; fewer may be sensor spikes
_MIN_UNEXPLAINED_DEVIANCE = 16.0  # four standard deviations
_MAX_EXCUSING_VARIANCE = 0.2**2  # a larger residual variance does not excuse a high analog bin
_MIN_DETECTING_READINGS = 6  # however high they are, a peak needs this many to be detected
_DYNAMIC_RANGE = 200  # the background is never known to be lower than a peak over this
_PROBE_AMOUNT = 1e-6  # of a hypothetical bin; small enough that its weight is not capped


class PeakAnalysis:
    """Fits at most `max_count` peaks to `bins`, whose side is `bin_size` in m."""

    def __init__(
        self, bins: BinnedReadings, bin_size: float, max_count: int, context: EstimatorContext
    ) -> None:
        self.bins, self._radius = bins, context.declaration.radius
        self._diagonal = math.dist(context.grid.bounds[:2], context.grid.bounds[2:])
        fit, variance = select_peaks(bins, bin_size, max_count + _EXTRA_PEAK_COUNT)
        self._problem = LeastSquaresProblem(bins, variance, bin_size / 2)
        self._background = fit.background
        confidences = 0.95, context.declaration.confidence
        peaks = [
            peak
            for index in range(len(fit.peaks))
            if (peak := evaluate_peak(self._problem, fit, index, bin_size, confidences))
            and context.grid.contains(peak.position)
        ]
        self.peaks = _merge_close_peaks(peaks, 2 * self._radius)[:max_count]
        self.candidates = self._create_candidates()  # one for each peak, unless there is a misfit

    def compute_detection_weights(self, peak: PeakEstimate, distances: FloatArray) -> FloatArray:
        """Return the fraction of the evidence for `peak` that a unit bin gives at `distances`."""
        problem, background = self._problem, self._background
        profile = np.minimum(peak.levels, problem.compute_signals(peak.parameters).max())
        null_level = max(background, profile[0] / _DYNAMIC_RANGE, self.bins.censoring_level)
        null_levels = np.full(len(profile), null_level)
        probes = replace(
            self.bins,
            levels=np.maximum(background + profile, null_levels),
            amounts=np.full(len(profile), _PROBE_AMOUNT),
        )
        required_deviance = _PROBE_AMOUNT * problem.residual_variance * MIN_COST_REDUCTION
        weights = probes.compute_residuals(null_levels)[0] / required_deviance
        return np.interp(
            distances, peak.distances, np.minimum(weights, 1 / _MIN_DETECTING_READINGS)
        )

    def _create_candidates(self) -> list[Candidate]:
        candidates = []
        for rank, peak in enumerate(self.peaks):
            radius_95, credible_radius = peak.radii
            candidate = Candidate.from_source(Source(peak.position, radius_95), credible_radius)
            is_unbounded = rank > 0 and credible_radius >= self._diagonal / 2
            candidates.append(candidate._replace(is_optional=is_unbounded))

        unexplained = self._find_unexplained_positions()
        is_significant = len(unexplained) >= _MIN_UNEXPLAINED_COUNT
        if is_significant or (len(unexplained) and not candidates):
            guess = self._create_misfit_candidate(unexplained[0], Reason.UNEXPLAINED_READINGS)
            return [guess._replace(is_optional=not is_significant), *candidates]
        if (
            candidates
            and self.peaks[0].is_intermittent
            and candidates[0].credible_radius > self._radius
        ):
            highest = self.bins.positions[self.bins.levels.argmax()]
            return [self._create_misfit_candidate(highest, Reason.INTERMITTENT_READINGS)]
        return candidates

    def _create_misfit_candidate(self, position: FloatArray, misfit: Reason) -> Candidate:
        """High readings that no peak explains give a direction, but no distance."""
        source = Source(position, self._diagonal)
        return Candidate.from_source(source, self._diagonal)._replace(find_misfit=lambda: misfit)

    def _find_unexplained_positions(self) -> FloatArray:
        """Return the bins, highest first, that exceed every peak and are far from all of them."""
        bins, problem = self.bins, self._problem
        variance = (
            1.0 if bins.has_counts else min(problem.residual_variance, _MAX_EXCUSING_VARIANCE)
        )
        max_signal = max(
            (problem.compute_signals(peak.parameters).max() for peak in self.peaks), default=0.0
        )
        ceiling = np.full(
            len(bins.levels), max(max_signal + self._background, bins.censoring_level)
        )
        is_unexplained = bins.levels > ceiling
        is_unexplained &= bins.compute_residuals(ceiling)[0] > _MIN_UNEXPLAINED_DEVIANCE * variance
        for peak in self.peaks:
            is_unexplained &= compute_norms(bins.positions - peak.position) > 3 * self._radius
        return bins.positions[is_unexplained][np.argsort(-bins.levels[is_unexplained])]


def _merge_close_peaks(peaks: list[PeakEstimate], min_distance: float) -> list[PeakEstimate]:
    """Sort by height and merge peaks within `min_distance`, since a shadow can split a peak."""
    merged: list[PeakEstimate] = []
    for peak in sorted(peaks, key=lambda peak: -peak.height):
        for index, higher in enumerate(merged):
            if (distance := compute_distance(peak.position, higher.position)) < min_distance:
                weight, parameters = (
                    peak.height / (peak.height + higher.height),
                    higher.parameters.copy(),
                )
                parameters[CENTRE] += weight * (peak.position - higher.position)
                radii = [radius + weight * distance for radius in higher.radii]
                merged[index] = higher._replace(parameters=parameters, radii=radii)
                break
        else:
            merged.append(peak)
    return merged
