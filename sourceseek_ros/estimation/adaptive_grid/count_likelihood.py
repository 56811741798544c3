"""The GridLikelihood of counts, over an unknown background and with unknown detector gains."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.estimation.adaptive_grid.likelihood import GridLikelihood
from sourceseek_ros.estimation.model_checks.count_table import CountTable
from sourceseek_ros.models.fields.parametric import ParametricField
from sourceseek_ros.models.sensors.poisson import (
    GammaBackground,
    compute_half_deviance,
    discount_overdispersion,
    sum_log_gains,
)
from sourceseek_ros.types.measurement import Measurement

_MIN_LOG_PROFILE = -28.0  # ln g; avoids slow float32 denormals
_MIN_SOURCE_RATE = 1.0  # 1/s; soft limit of the prior, since a weaker source cannot be confirmed
_STRENGTH_PRIOR_SCALE = 16.0  # expected strengths; the scale of a Gamma prior of shape 1/2
_GAIN_SHAPE = 6.0  # of each gain's Gamma prior, for a standard deviation of 40%
_MAX_GAIN_COUNT = 8  # further sensors share these gains, which bounds the cost of an update


def create_background_prior(field: ParametricField) -> GammaBackground:
    if field.expected_strength is None:
        return GammaBackground()
    return GammaBackground(exposure=1 / (_STRENGTH_PRIOR_SCALE * field.expected_strength))


class CountGridLikelihood(GridLikelihood):
    """In the notation of `GammaBackground`, for measurements of the sorted `sensor_ids`.

    The statistics are sum n ln(1 + r g) for each strength r, then sum n / g over the saturated
    counts, then sum t g for each sensor.
    """

    def __init__(self, field: ParametricField, sensor_ids: Sequence[int] = (0,)) -> None:
        self.strengths = field.strength_ratios.astype(np.float32)  # r
        self._sensor_ids, self._max_count = sensor_ids, field.max_effective_count
        gain_count = min(len(sensor_ids), _MAX_GAIN_COUNT)
        self.statistic_count = len(self.strengths) + 1 + gain_count
        self._prior = create_background_prior(field)
        # With an expected strength, the Gamma prior is on the strength r B instead of on B.
        self._prior_exposure = self._prior.exposure if field.expected_strength else 0.0
        self._background = replace(self._prior)
        self._totals = np.zeros((2, gain_count + 1))  # n and t of each sensor, then if saturated

    def compute_statistics(
        self, measurements: Sequence[Measurement], log_profiles: FloatArray
    ) -> FloatArray:
        counts, exposures = self._tabulate_measurements(measurements)
        profiles = np.exp(np.maximum(log_profiles, _MIN_LOG_PROFILE), dtype=np.float32)
        statistics = np.empty((*profiles.shape[1:], self.statistic_count), np.float32)
        index = len(self.strengths)
        statistics[..., :index] = sum_log_gains(counts[:, :-1].sum(1), profiles, self.strengths)
        statistics[..., index] = np.tensordot(counts[:, -1], 1 / profiles, 1)
        statistics[..., index + 1 :] = np.tensordot(profiles, exposures[:, :-1], (0, 0))
        return statistics

    def update_totals(self, measurements: Sequence[Measurement], sign: int) -> None:
        totals = sign * self._tabulate_measurements(measurements).sum(axis=1, dtype=float)
        self._totals += totals
        self._background.add_counts(*totals[:, :-1].sum(axis=1).tolist())

    def compute_log_bayes_factors(self, statistics: FloatArray) -> FloatArray:
        background, ratios, index = self._background, self.strengths, len(self.strengths)
        if self._prior_exposure:
            log_prior = self._prior.count * np.log(ratios)
        else:
            source_rates = ratios * (background.count / background.exposure)
            log_prior = -np.log1p((_MIN_SOURCE_RATE / source_rates) ** 4)
            log_prior -= np.log1p(ratios**-2) / 2  # nor can one far below the background
        source_exposures = self._sum_source_exposures(statistics)[..., None]
        log_factors = background.compute_log_bayes_factors(
            statistics[..., :index], source_exposures, ratios, log_prior
        )
        if self._totals.shape[1] > 2 or self._has_saturation():
            rates = background.compute_mean_rate(source_exposures.astype(np.float32), ratios)
            null_rate = np.array([background.count / background.exposure])
            log_factors += self._compute_corrections(statistics, rates, ratios)
            log_factors -= self._compute_corrections(
                np.ones(self.statistic_count), null_rate, np.zeros(1)
            )
        return log_factors

    def compute_null_log_evidence(self) -> float:
        """Return ln p(unsaturated counts | no source), without the terms n ln(t) - ln(n!)."""
        counts, exposures = self._totals[:, :-1].clip(min=0)
        log_evidence = float(self._prior.compute_log_evidence(counts.sum(), exposures.sum()))
        if len(counts) == 1:
            return log_evidence
        means = exposures * self._background.count / self._background.exposure
        gains = GammaBackground(_GAIN_SHAPE, _GAIN_SHAPE)
        return log_evidence + float((gains.compute_log_evidence(counts, means) + means).sum())

    def compute_strengths_and_backgrounds(
        self, statistics: FloatArray, strength_indices: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        ratios = self.strengths[strength_indices]
        rates = self._background.compute_mean_rate(self._sum_source_exposures(statistics), ratios)
        return ratios * rates, rates

    def _has_saturation(self) -> bool:
        return bool(self._totals[0, -1] > 1 / 2)  # removals leave rounding errors

    def _sum_source_exposures(self, statistics: FloatArray) -> FloatArray:
        exposures = statistics[..., len(self.strengths) + 1 :].sum(axis=-1)
        return np.maximum(exposures, 0) + self._prior_exposure  # removals leave rounding errors

    def _compute_corrections(
        self, statistics: FloatArray, rates: FloatArray, ratios: FloatArray
    ) -> FloatArray:
        """Return the terms for the gains and for saturation, at the mean background `rates`."""
        corrections = np.zeros_like(rates)
        columns = np.moveaxis(statistics[..., len(self.strengths) :, None], -2, 0).clip(min=0)
        inverse_profiles, *source_exposures = columns.astype(np.float32)
        *sensor_totals, (saturated_count, saturated_exposure) = self._totals.T.tolist()
        if len(sensor_totals) > 1:  # marginalizing a gain makes a sensor's total negative binomial
            for (count, exposure), source_exposure in zip(sensor_totals, source_exposures):
                means = rates * (exposure + ratios * source_exposure)
                corrections += means - (count + _GAIN_SHAPE) * np.log(_GAIN_SHAPE + means)
        if self._has_saturation():  # the rate at the harmonic mean of g must reach the ceiling
            profiles = saturated_count / np.maximum(inverse_profiles, np.float32(1e-9))
            means = np.minimum(
                saturated_exposure * rates * (1 + ratios * profiles), saturated_count
            )
            corrections -= compute_half_deviance(np.array(saturated_count, np.float32), means)
        return corrections

    def _tabulate_measurements(self, measurements: Sequence[Measurement]) -> FloatArray:
        """Return n and t times their likelihood exponents, as (2, measurements, total columns)."""
        table = CountTable.from_measurements(measurements)
        weights = discount_overdispersion(table.weights, table.counts, self._max_count)
        gain_indices = np.searchsorted(self._sensor_ids, table.sensor_ids) % _MAX_GAIN_COUNT
        values = np.zeros((2, len(table), self._totals.shape[1]), np.float32)
        columns = np.where(table.is_saturated, -1, gain_indices)
        values[:, np.arange(len(table)), columns] = weights * [table.counts, table.exposures]
        return values
