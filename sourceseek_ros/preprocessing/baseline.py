"""The baseline (a sensor's value with no signal), its noise, and the detection threshold.

There are two estimators. `estimate_baseline` takes values in any order and assumes a constant
baseline. `estimate_detection_threshold` and `estimate_drifting_baseline` take a time series.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sourceseek_ros.arrays import FloatArray

THRESHOLD_SIGMAS = 3.0  # standard deviations of the noise in one detection threshold
DETECTION_LEVEL = 1.5  # thresholds of excess for a detection; the margin covers baseline error
MAX_DRIFT_RATE = 0.02  # thresholds per second; a slower rise is always treated as drift

_TAIL_RATIO = 8  # between the two quantiles that give the noise: about 1 to 1.3 sigma apart
_PEAK_QUANTILE = 0.99  # the maximum may be an outlier

_DYNAMIC_RANGE = 1000.0  # signal range / threshold; bounds the threshold of a noiseless sensor
_MAX_STEP_RATIO = 10.0  # times the lower quartile; Gaussian noise exceeds it once in 700 steps
_NOISE_WINDOW = 16  # values; short enough to fit between puffs
_MEDIAN_WINDOW = 5  # values; the running median rejects up to two consecutive outliers
_ENVELOPE_BIAS = 0.25  # thresholds by which the lower envelope of noise lies below its mean


class Baseline(NamedTuple):
    """Robust statistics of a set of values, in their unit."""

    lower: float  # the lower end of the noise, ignoring rare dropouts
    level: float  # the baseline
    noise: float  # its standard deviation
    peak: float  # the upper end of the signal, ignoring rare outliers


def estimate_baseline(values: FloatArray, quantile: float = 0.25) -> Baseline:
    """Estimate a constant baseline from unordered `values`, as their `quantile`.

    A source only adds to the values, so the lowest ones are background: `quantile` is the fraction
    that the caller can assume to be free of signal. The noise is that of the normal distribution
    that matches the values at `quantile` and at `quantile` / 8.
    """
    lower_quantile = quantile / _TAIL_RATIO
    lower, level, peak = np.quantile(values, [lower_quantile, quantile, _PEAK_QUANTILE]).tolist()
    noise = (level - lower) / float(ndtri(quantile) - ndtri(lower_quantile))
    return Baseline(lower, level, noise, peak)


def estimate_detection_threshold(values: FloatArray, noise_gain: float = 1.0) -> float:
    """Return the smallest significant excess in the time series `values`, or 0 if it is constant.

    The noise comes from first differences, so drift does not affect it. `noise_gain` is the factor
    by which lag compensation will amplify it.
    """
    steps = np.abs(np.diff(values))
    if not steps.any():
        return 0.0
    ordered = np.sort(values)
    changes = np.sort(steps[steps > 0])  # noise that is clipped or quantized has steps of 0 too
    resolution = changes[0]  # of a converter, whose noise may be below one step
    # Constant high values mean saturation, and say nothing about the noise.
    is_used = (steps > 0) | (values[1:] <= np.median(values))
    steps = steps[is_used].clip(max=_MAX_STEP_RATIO * changes[len(changes) // 4])
    # A minimum that repeats is clipped noise, so a step to or from it counts as half a step.
    is_unclipped = (values > ordered[0]) | (ordered[1] > ordered[0])
    counts = np.convolve(is_unclipped, (0.5, 0.5), "valid")[is_used]
    # The windows with the smallest steps are clean air. Gaussian noise has a mean absolute step
    # of 2 sigma / sqrt(pi).
    width = min(_NOISE_WINDOW, len(steps) // 2 + 1)
    window = np.ones(width)
    mean_steps = np.convolve(steps, window, "valid") / np.convolve(counts, window, "valid").clip(1)
    sigma = mean_steps[mean_steps <= 2 * mean_steps.min()].mean() * math.sqrt(math.pi) / 2
    signal_range = ordered[-min(_MEDIAN_WINDOW, len(values))] - ordered[len(values) // 10]
    noise_limit = max(noise_gain * THRESHOLD_SIGMAS * sigma, noise_gain * resolution)
    return float(max(noise_limit, signal_range / _DYNAMIC_RANGE))


def estimate_drifting_baseline(
    times: FloatArray,
    values: FloatArray,
    time: float,
    threshold: float,
    noise_gain: float = 1.0,
    drift_rate: float = 0.0,
) -> float:
    """Return the baseline of a time series at `time`.

    It is the highest curve under the running median of `values` whose slope is at most 0.02
    `threshold` per second, or `drift_rate` if that is higher, corrected for its bias.
    `noise_gain` is the one in `threshold`.
    """
    width = min(_MEDIAN_WINDOW, len(values))
    windows = np.arange(len(values) - width + 1)[:, None] + np.arange(width)
    medians = np.sort(values[windows], axis=1)[:, width // 2]
    time_offsets = np.abs(times[windows[:, width // 2]] - time)
    max_rate = max(MAX_DRIFT_RATE * threshold, drift_rate)
    envelope = float((medians + max_rate * time_offsets).min())
    return envelope + _ENVELOPE_BIAS * threshold / noise_gain
