"""Tests of whether readings change with time rather than with position."""

import numpy as np

from sourceseek_ros.preprocessing.spatial_bins import SpatialBins, compute_diagonal
from sourceseek_ros.types.reading import ReadingBatch

_PERIOD_COUNT = 8  # into which a log is divided; a source that crosses an array changes in each
_MIN_READINGS_PER_PERIOD = 2  # of each detector, on average
_MOTION_SIGMAS = 6.0  # standard deviations of the chi-squared statistic; real counts have tails
_GAIN_STABILITY = 0.01  # relative change of a detector's gain within a log
_MAX_DEVIATION = 25.0  # variances that one detector and period can add; it may be an outlier


def is_source_moving(readings: ReadingBatch, bins: SpatialBins) -> bool:
    """Return whether the pattern over an array of fixed detectors changes with time.

    A source that is switched on, or a background that rises, scales one pattern, and is no motion.
    """
    detector_count, labels = len(bins.values), bins.labels
    period_count = min(_PERIOD_COUNT, len(labels) // detector_count // _MIN_READINGS_PER_PERIOD)
    if not bins.is_fixed_array or readings.times is None or period_count < 3:
        return False
    order = np.lexsort((readings.times, labels))
    labels, rates = labels[order], (readings.values / readings.exposures)[order]
    fractions = (readings.times[order] - readings.times.min()) / (np.ptp(readings.times) or 1.0)
    cells = labels * period_count + (fractions * period_count).astype(int).clip(
        max=period_count - 1
    )
    sizes = np.bincount(cells, minlength=detector_count * period_count).reshape(-1, period_count)
    means = np.bincount(cells, rates, sizes.size).reshape(sizes.shape) / sizes.clip(min=1)

    # Successive differences give each detector's noise, whatever the source does.
    squared_steps = np.diff(rates) ** 2 * (np.diff(labels) == 0)
    variances = np.bincount(labels[1:], squared_steps, detector_count) / (2 * bins.reading_counts)
    levels = np.bincount(labels, rates) / bins.reading_counts
    variances = variances / sizes.mean(axis=1) + (_GAIN_STABILITY * levels) ** 2 + 1e-300
    deviations = (sizes > 0) * (means - levels[:, None]) / np.sqrt(variances)[:, None]

    pattern = np.linalg.svd(deviations, full_matrices=False)[0][:, 0]
    pattern = np.maximum(pattern * np.sign(pattern.sum()), 0)
    deviations -= np.outer(pattern, pattern @ deviations) / (pattern @ pattern + 1e-12)
    freedom = (detector_count - 1) * (period_count - 1)
    chi_squared = np.minimum(deviations**2, _MAX_DEVIATION).sum()
    return bool(chi_squared > freedom + _MOTION_SIGMAS * np.sqrt(2 * freedom))


def compute_drift_fraction(bins: SpatialBins) -> float:
    """Return the fraction of variance explained by a linear trend plus one warm-up or one step."""
    times, values = bins.normalized_times[:, None], bins.values - bins.values.mean()
    values /= np.ptp(values)
    positions = bins.positions / compute_diagonal(bins.positions)
    trend_basis = np.linalg.qr(np.hstack([np.ones_like(times), times, positions]))[0]
    warm_ups, steps = np.exp(-times / np.geomspace(0.005, 1, 20)), times > times.T
    detrended = np.column_stack([values, warm_ups, steps])
    detrended -= trend_basis @ (trend_basis.T @ detrended)
    residuals, regressors = detrended[:, 0], detrended[:, 1:]
    explained = (residuals @ regressors) ** 2 / ((regressors**2).sum(axis=0) + 1e-9)
    return float(1 - (residuals @ residuals - explained.max()) / (values @ values))
