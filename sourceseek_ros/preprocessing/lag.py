"""Compensation of a first-order sensor lag, such as that of a metal-oxide sensor.

Over an interval dt, the output of a sensor with time constant tau covers 1 - exp(-dt / tau) of the
difference to its input. The reciprocal of that fraction is the deconvolution gain.
"""

import math
from typing import TypeVar

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.lag_estimation import Lag, estimate_logged_lag
from sourceseek_ros.preprocessing.series import MIN_SERIES_LENGTH, estimate_floor
from sourceseek_ros.types.reading import ReadingBatch

_MIN_INTERVAL = 0.1  # s; bounds the gain between almost simultaneous values
_STRIDE_FRACTION = 0.1  # of the decay time; a shorter interval would amplify the noise more

_Values = TypeVar("_Values", float, FloatArray)


def deconvolve_lag(previous: _Values, current: _Values, gain: float) -> _Values:
    """Return the constant input that takes a first-order lag from `previous` to `current`."""
    return previous + (current - previous) * gain


def compute_deconvolution_gain(interval: float, time_constant: float) -> float:
    """Return 1 / (1 - exp(-interval / time_constant)), which is 1 for a `time_constant` of 0."""
    if not time_constant:
        return 1.0
    return -1 / math.expm1(-max(interval, _MIN_INTERVAL) / time_constant)


def compute_noise_gain(interval: float, time_constant: float) -> float:
    """Return the factor by which deconvolution multiplies the deviation of white noise."""
    gain = compute_deconvolution_gain(interval, time_constant)
    return math.hypot(gain, gain - 1)


def compensate_lag(readings: ReadingBatch) -> FloatArray:
    """Return `readings.values`, deconvolved for each robot whose values show a slow recovery."""
    if readings.times is None:
        return readings.values
    values = readings.values.copy()
    order = np.lexsort((readings.times, readings.robots))
    for indices in np.split(order, np.flatnonzero(np.diff(readings.robots[order])) + 1):
        series = readings.times[indices], values[indices]
        if len(indices) >= MIN_SERIES_LENGTH:
            values[indices] = remove_lag(*series, estimate_logged_lag(*series))
    return values


def remove_lag(times: FloatArray, values: FloatArray, lag: Lag) -> FloatArray:
    """Return a time series without the recovery of `lag`. Values only fall, to the baseline."""
    if not lag.decay_time:
        return values
    stride = max(round(_STRIDE_FRACTION * lag.decay_time / float(np.median(np.diff(times)))), 1)
    earlier = (np.arange(len(values)) - stride).clip(min=0)
    gains = -1 / np.expm1(-(times - times[earlier]).clip(min=_MIN_INTERVAL) / lag.decay_time)
    states = np.append(values, estimate_floor(values))
    states = -1 / states if lag.is_resistive else states
    current, floor = states[:-1], states[-1]
    inputs = current[earlier] + (current - current[earlier]) * gains
    inputs = np.clip(inputs, np.minimum(current, floor), current)
    return -1 / inputs if lag.is_resistive else inputs
