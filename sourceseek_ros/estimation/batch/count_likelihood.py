"""The likelihood of counts or dose rates, from detectors that may differ in gain."""

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.batch.components.base import to_interval, to_log_normal
from sourceseek_ros.estimation.batch.likelihood import BatchLikelihood
from sourceseek_ros.models.sensors.fitted_noise import (
    Terms,
    compute_count_residuals,
    compute_student_terms,
    mix_terms,
)
from sourceseek_ros.preprocessing.baseline import THRESHOLD_SIGMAS, estimate_baseline
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins, find_nearest_neighbours

_SMOOTHING_NEIGHBOUR_COUNT = 4  # bins pooled with each bin, so that sparse counts give a rate
_MAX_SPARSE_MEDIAN = 10  # counts; larger integers are taken as a quantized analog value
_CHI_SQUARED_MEDIAN = 0.455  # with one degree of freedom
_MIN_RELATIVE_DISPERSION = 1e-4  # of the mean dose rate; keeps a noiseless log's counts finite
_MIN_BACKGROUND = 0.01  # of the mean rate; the prior's median if most counts are 0
_MIN_FIELD_ERROR = 0.02  # relative; no formula predicts a real source's signal better
_MIN_ARRAY_ERROR = 0.1  # the same for fixed detectors, whose mounts and orientations differ
_MINORITY_FRACTIONS = 0.01, 0.4  # of fixed detectors that are of a second size
_LOG_GAIN_STD = 1.0  # between detectors of different sizes
# Each pair is the median and the standard deviation of the logarithm.
_FIELD_ERROR = 0.07, 1.0  # relative to the sources' signal, beyond _MIN_FIELD_ERROR
_GAIN_ERROR = 0.04, 0.8  # relative to the whole signal: uneven ground, or detectors of one size
_EXCESS_DISPERSION = 0.3, 1.5  # relative to the estimate from neighbouring bins


class CountBatchLikelihood(BatchLikelihood):
    """Overdispersed counts. `unit` is the mean rate of the log.

    `quantum` is the least that one event can add to a value: 1 for counts, and 0 if it is unknown.
    The parameters are the background, three sizes of noise, and then the gains: one for each mobile
    detector but the first, or the gain and the fraction of a second size of fixed detector.
    """

    def __init__(self, bins: SpatialBins, quantum: float) -> None:
        self._counts = bins.values * bins.reading_counts
        exposures = bins.exposures * bins.reading_counts
        self.unit = float(self._counts.sum() / exposures.sum())
        self._exposures = exposures * self.unit
        self.observed = self._counts / self._exposures
        self._max_means = np.where(bins.is_saturated, self._counts, np.inf).clip(min=1e-9)
        self._is_fixed_array, self._sensors = bins.is_fixed_array, bins.sensors
        self._min_field_error = _MIN_ARRAY_ERROR if bins.is_fixed_array else _MIN_FIELD_ERROR
        self.parameter_count = 4 + (2 if bins.is_fixed_array else int(bins.sensors.max()))

        # In units of one event, so that float32 suffices for a dose rate in any unit.
        dispersion = max(_estimate_dispersion(bins), _MIN_RELATIVE_DISPERSION * bins.values.mean())
        if bins.is_fixed_array and quantum:  # neighbours differ by their gains and by the signal
            dispersion = quantum
        dispersion = max(dispersion, quantum)
        self._min_dispersion = float(quantum / dispersion)
        for column in (self._counts, self._exposures, self._max_means):
            column /= dispersion

        neighbours = find_nearest_neighbours(bins.positions, _SMOOTHING_NEIGHBOUR_COUNT)
        pooled_exposures = self._exposures + self._exposures[neighbours].sum(axis=1)
        pooled_rates = (self._counts + self._counts[neighbours].sum(axis=1)) / pooled_exposures
        baseline = estimate_baseline(pooled_rates).level
        thresholds = baseline + THRESHOLD_SIGMAS * np.sqrt(baseline / pooled_exposures)
        self.is_detection = (self.observed > baseline) & (pooled_rates > thresholds)
        self._background = max(baseline, _MIN_BACKGROUND)

    def compute_terms(self, excess: FloatArray, parameters: FloatArray) -> Terms:
        rows = parameters.T[:, :, None]
        signal = excess + self.compute_backgrounds(parameters)
        field_errors = (
            (self._min_field_error + to_log_normal(rows[1], *_FIELD_ERROR)) * excess / signal
        )
        squared_errors = field_errors**2 + to_log_normal(rows[2], *_GAIN_ERROR) ** 2
        dispersions = self._min_dispersion + to_log_normal(rows[3], *_EXCESS_DISPERSION)
        counts, max_means = self._counts.astype(excess.dtype), self._max_means.astype(excess.dtype)
        means = signal * self._exposures.astype(excess.dtype)

        def score_means(means: FloatArray) -> Terms:
            means = np.minimum(means, max_means)
            residuals = compute_count_residuals(counts, means, dispersions, squared_errors)
            return compute_student_terms(*residuals)

        if self._is_fixed_array:
            minority = score_means(means * np.exp(_LOG_GAIN_STD * rows[4]))
            fractions = to_interval(rows[5], *_MINORITY_FRACTIONS)
            return mix_terms(score_means(means), minority, fractions)
        if self._sensors.any():
            log_gains = _LOG_GAIN_STD * np.insert(parameters[:, 4:], 0, 0, axis=1)
            means *= np.exp(log_gains)[:, self._sensors]
        return score_means(means)

    def compute_backgrounds(self, parameters: FloatArray) -> FloatArray:
        return to_log_normal(parameters[:, :1], self._background, 1.0)

    def draw_starts(self, centre: FloatArray, count: int, rng: np.random.Generator) -> FloatArray:
        starts = super().draw_starts(centre, count, rng)
        if self._is_fixed_array:  # each assignment of detectors to sizes is a local optimum
            starts[::2] = 0
            starts[::2, [0, 4]] = rng.normal(0, (0.3, 0.8), (len(starts[::2]), 2))
        return starts


def is_sparse_counts(values: FloatArray) -> bool:
    """Return whether gas readings are sparse counts, and not a quantized analog value."""
    nonzero = values[values != 0]
    if not len(nonzero) or not is_integer_valued(nonzero):
        return False
    return bool(nonzero.min() > 0 and np.median(nonzero) <= _MAX_SPARSE_MEDIAN)


def is_integer_valued(values: FloatArray) -> bool:
    return bool((values == np.round(values)).all())


def _estimate_dispersion(bins: SpatialBins) -> float:
    """Return variance / mean, from differences between nearest bins. It is 1 for Poisson counts."""
    rates, exposures = bins.values / bins.exposures, bins.exposures * bins.reading_counts
    nearest = find_nearest_neighbours(bins.positions, 1)[:, 0]
    variances = (rates + rates[nearest]) / 2 * (1 / exposures + 1 / exposures[nearest])
    chi_squared = (rates - rates[nearest])[variances > 0] ** 2 / variances[variances > 0]
    # The median is robust to steep gradients near a source, but is too high for sparse counts.
    return float(min(np.median(chi_squared) / _CHI_SQUARED_MEDIAN, chi_squared.mean()))
