"""The checks that `field_posterior` applies to the counts of a steady field."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.adaptive_grid.count_likelihood import create_background_prior
from sourceseek_ros.estimation.adaptive_grid.posterior import QuadtreePosterior
from sourceseek_ros.estimation.model_checks.fit_check import FitCheck, check_fit
from sourceseek_ros.estimation.model_checks.rate_change import RateChange, find_rate_changes
from sourceseek_ros.estimation.model_checks.screen import CountScreen
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.models.fields.parametric import ParametricField, SourceHypothesis
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import DeclarationSettings, Source
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate

_BACKGROUND_VARIATION = 0.25  # typical relative excess of a background's maximum over its minimum
_GUIDING_LOG_FACTOR = (
    10.0  # of a signal too faint to count as evidence, which planners still follow
)
_PATH_SAMPLE_COUNT = 200  # measurements that represent the path; bounds the cost
_NEWEST_SAMPLE_COUNT = 16  # further ones, so that a new peak is never skipped
_FIT_HISTORY = 2000  # latest measurements, of which a fit takes the nearest; bounds the cost
_SATURATED_QUANTILE = 0.8  # of their distances from the source; the rest may be another source's


class CountChecks:
    """Compares the source with spikes, a background that steps, and one that is uneven."""

    def __init__(self, field: ParametricField, declaration: DeclarationSettings) -> None:
        self._field, self._declaration = field, declaration
        self.screen = CountScreen(peak_width=declaration.radius / 2)
        self._path: list[FloatArray] = []
        self._path_stride, self._measurement_count = 1, 0
        self._changes: list[RateChange] = []
        self._max_log_factor = math.inf  # that the best hypothesis's contrast can justify
        self.log_step_factor = 0.0  # of a background that may step, over a constant one

    def filter_update(self, update: MeasurementUpdate) -> MeasurementUpdate:
        self._sample_path(update)
        update = self.screen.filter_update(update)
        self._find_changes()
        return update

    def limit_exponent(self, posterior: QuadtreePosterior, exponent: float) -> float:
        """Lower the likelihood's `exponent` if an uneven background could imitate the source."""
        leaf = int(posterior.max_log_factors.argmax())
        contrast = self._compute_contrast(posterior.get_best_hypothesis(leaf))
        self._max_log_factor = (contrast / _BACKGROUND_VARIATION) ** 2 / 2
        limit = self._max_log_factor + _GUIDING_LOG_FACTOR
        exponent = min(exponent, limit / max(posterior.max_log_factors.item(leaf), limit))
        self.log_step_factor = exponent * sum(change.log_bayes_factor for change in self._changes)
        return exponent

    def correct_log_bayes_factor(self, log_bayes_factor: float) -> float:
        """Convert a factor over a constant background to one over any plausible background."""
        return min(log_bayes_factor - self.log_step_factor, self._max_log_factor)

    def discard_outdated(self, posterior: QuadtreePosterior) -> list[Measurement]:
        """Return the measurements before a step that explains more than any source does."""
        for change in self._changes:
            if change.is_clear and change.log_bayes_factor > posterior.max_log_factors.max():
                outdated = self.screen.discard_before(change)
                self._find_changes()
                return outdated
        return []

    def refine_candidate(self, candidate: Candidate, start: SourceHypothesis) -> Candidate:
        """Return `candidate` with the source and the misfit of a local fit from `start`."""
        field, screen, position_std = (
            self._field,
            self.screen,
            self._declaration.confirmation_radius,
        )
        get_check = cache(
            lambda: check_fit(field, start, position_std, screen.list_latest(_FIT_HISTORY))
        )
        is_localized = candidate.credible_radius <= self._declaration.radius
        table = self.screen.recent
        distances = compute_norms(table.positions[table.is_saturated] - candidate.position)
        plateau_radius = np.quantile(distances, _SATURATED_QUANTILE) if len(distances) else 0.0
        return candidate._replace(
            compute_source=partial(_compute_source, candidate, get_check, is_localized),
            find_misfit=lambda: get_check().misfit,
            peak_width=math.hypot(self._field.get_height(start.shape), plateau_radius),
        )

    def _sample_path(self, update: MeasurementUpdate) -> None:
        """Keep evenly spaced positions, and double their spacing whenever there are too many."""
        if update.is_reset:
            self._path, self._path_stride = [], 1
        for measurement in update.added:
            self._measurement_count += 1
            if self._measurement_count % self._path_stride == 0:
                self._path.append(measurement.position)
            if len(self._path) > _PATH_SAMPLE_COUNT:
                self._path, self._path_stride = self._path[::2], 2 * self._path_stride

    def _find_changes(self) -> None:
        prior, max_count = create_background_prior(self._field), self._field.max_effective_count
        self._changes = find_rate_changes(self.screen.recent, prior, max_count)

    def _compute_contrast(self, source: SourceHypothesis) -> float:
        """Return the relative excess of the highest rate along the path over the lowest."""
        positions = np.vstack([*self._path, self.screen.recent.positions[-_NEWEST_SAMPLE_COUNT:]])
        if not len(positions):
            return 0.0
        logs = self._field.compute_log_profile(positions, source.position, source.shape, None)
        rates = source.background + source.strength * np.exp(logs, dtype=float)
        return float(np.ptp(rates) / rates.min())


def _compute_source(
    candidate: Candidate, get_check: Callable[[], FitCheck], is_localized: bool
) -> Source:
    """Return the fitted source. Its radius covers the posterior's too, unless that is localized."""
    source, fitted = candidate.compute_source(), get_check().source
    if fitted is None or is_localized:
        return fitted or source
    radius = source.radius_95 + compute_distance(source.position, fitted.position)
    return replace(fitted, radius_95=math.hypot(fitted.radius_95, radius))
