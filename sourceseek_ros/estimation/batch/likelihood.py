"""The likelihood of spatially binned readings, and its form for an analog sensor."""

from abc import ABC, abstractmethod

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.estimation.batch.components.base import to_interval, to_log_normal
from sourceseek_ros.models.sensors.fitted_noise import Terms, compute_student_terms, mix_terms
from sourceseek_ros.models.sensors.intermittent import compute_log_level
from sourceseek_ros.preprocessing.baseline import (
    DETECTION_LEVEL,
    THRESHOLD_SIGMAS,
    estimate_baseline,
)
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins

_BASELINE_QUANTILE = 0.35  # of analog readings; a log has enough clean air to estimate the noise
_DRIFT_QUANTILE = 0.65  # the range of the readings below it bounds the baseline's drift
_VOLUME_DRIFT_QUANTILE = 0.9  # the same at several heights, since a plume fills less of a volume
_MAX_RELATIVE_DRIFT = 0.1  # of the peak; a wider range is signal
_DYNAMIC_RANGE = 300  # peak / threshold; the fainter edges of a plume follow no simple formula
_MAX_EFFECTIVE_DETECTIONS = 50  # bins; more do not determine a real plume's shape any better
_CLEAN_AIR_SCALE = 0.3  # of a level, since the threshold is about three standard deviations
_GAP_PROBABILITIES = 0.01, 0.4  # of reading clean air inside a plume
# Each pair is the median and the standard deviation of the logarithm.
_BACKGROUND = 0.1, 1.0  # thresholds above the estimated baseline
_PLUME_SCALE = 0.5, 0.6  # of a level well inside a plume, beyond _MIN_PLUME_SCALE
_MIN_PLUME_SCALE = 0.3  # no formula predicts a real plume better


class BatchLikelihood(ABC):
    """Signals are normalized: a value in the log is `offset` + `unit` * signal.

    Its parameters, such as the background and the noise, have standard normal priors.
    """

    parameter_count: int
    observed: FloatArray  # the signal of each bin
    unit: float
    offset: float = 0.0
    is_detection: BoolArray  # whether each bin is significantly above the background
    max_beta: float = 1.0  # the highest exponent that the likelihood may be given
    model_error_evidence: float = 0.0  # nats that a further component gains from the field's errors

    @abstractmethod
    def compute_terms(self, excess: FloatArray, parameters: FloatArray) -> Terms:
        """Score (hypotheses, bins) signals above the background, in their floating-point type."""

    @abstractmethod
    def compute_backgrounds(self, parameters: FloatArray) -> FloatArray:
        """Return the signal with no source, as (hypotheses, 1)."""

    def draw_starts(self, centre: FloatArray, count: int, rng: np.random.Generator) -> FloatArray:
        """Return `count` rows of parameters from which to start a fit, near `centre`."""
        return np.tile(centre, (count, 1))


class LevelBatchLikelihood(BatchLikelihood):
    """Analog values in an intermittent plume. `unit` is the detection threshold."""

    parameter_count = 3
    model_error_evidence = 10.0  # two plumes fit one real one about this much better

    def __init__(self, bins: SpatialBins) -> None:
        self.offset, self.unit = _estimate_offset_and_threshold(bins)
        self.observed = np.maximum(bins.values - self.offset, 0) / self.unit
        self.is_detection = self.observed > DETECTION_LEVEL
        self.max_beta = min(1.0, _MAX_EFFECTIVE_DETECTIONS / max(self.is_detection.sum(), 1))
        self._levels = compute_log_level(self.observed)
        self._max_levels = np.where(bins.is_saturated, self._levels, np.inf)

    def compute_terms(self, excess: FloatArray, parameters: FloatArray) -> Terms:
        observed = self._levels.astype(excess.dtype)
        expected = np.log(1 + excess + self.compute_backgrounds(parameters))
        expected = np.minimum(expected, self._max_levels.astype(excess.dtype))
        plume_scales = _MIN_PLUME_SCALE + to_log_normal(parameters[:, 1:2], *_PLUME_SCALE)
        scales = (_CLEAN_AIR_SCALE + plume_scales * expected) / (1 + expected)
        puff = compute_student_terms((observed - expected) / scales, scales)
        gap = compute_student_terms(
            observed / _CLEAN_AIR_SCALE, np.full_like(observed, _CLEAN_AIR_SCALE)
        )
        return mix_terms(puff, gap, to_interval(parameters[:, 2:3], *_GAP_PROBABILITIES))

    def compute_backgrounds(self, parameters: FloatArray) -> FloatArray:
        return to_log_normal(parameters[:, :1], *_BACKGROUND)


def _estimate_offset_and_threshold(bins: SpatialBins) -> tuple[float, float]:
    """Return the analog value at zero signal, and the detection threshold above it."""
    values = bins.values.repeat(bins.reading_counts)  # bins are densest at the peak
    baseline = estimate_baseline(values, _BASELINE_QUANTILE)
    drift_quantile = _VOLUME_DRIFT_QUANTILE if bins.has_height_range else _DRIFT_QUANTILE
    median, drift_limit = np.quantile(values, [0.5, drift_quantile]).tolist()
    peak = np.sort(bins.values)[-3] - baseline.level  # the highest two bins may be outliers
    drift = min(drift_limit - baseline.lower, _MAX_RELATIVE_DRIFT * peak)
    threshold = max(THRESHOLD_SIGMAS * baseline.noise, drift, peak / _DYNAMIC_RANGE)
    threshold = float(threshold or np.ptp(values))
    # The median is too high if most of the readings are inside the plume.
    return min(median, baseline.lower + threshold), threshold
