"""Compensation of a lag that acts on a metal-oxide sensor's resistance.

The reciprocal of a conductance, or of the voltage across a load resistor, is linear in the
resistance, so it is the reciprocal that has a first-order lag. The value itself then falls much
faster than its decay time at first, which identifies such a sensor.
"""

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.lag import compute_deconvolution_gain, deconvolve_lag

_TIME_CONSTANT_FACTORS = (0.8, 1.3)  # the range of a real sensor's, over the data sheet's
_MAX_RISE_FACTOR = 4.0  # of the input over the value; one step cannot resolve a higher input
_FALL_MARGIN = 2.0  # factor by which a fall must exceed a model's limit to contradict it
_MIN_EVIDENCE_COUNT = 2  # falls that only a resistive lag explains


def has_resistive_lag(
    times: FloatArray, values: FloatArray, decay_time: float, threshold: float
) -> bool:
    """Return whether a lag in 1 / `values` explains their falls, and a lag in `values` does not."""
    floor = values.min()
    if floor <= 0 or not decay_time:
        return False
    previous, current = values[:-1], values[1:] + threshold
    fractions = -np.expm1(-_FALL_MARGIN * np.diff(times) / decay_time)
    linear_count = (current < previous + fractions * (floor - previous)).sum()
    resistive_count = (1 / current > 1 / previous + fractions * (1 / floor - 1 / previous)).sum()
    return bool(linear_count >= _MIN_EVIDENCE_COUNT + 2 * resistive_count)


def bound_resistive_input(
    previous: float, current: float, interval: float, time_constant: float
) -> tuple[float, float]:
    """Return the lowest and the highest constant input that leads from `previous` to `current`.

    An input is the value that the sensor would settle at. All are above 0.
    """
    gains = (
        compute_deconvolution_gain(interval, factor * time_constant)
        for factor in _TIME_CONSTANT_FACTORS
    )
    min_reciprocal = 1 / (_MAX_RISE_FACTOR * current)
    lower, upper = sorted(
        1 / max(deconvolve_lag(1 / previous, 1 / current, gain), min_reciprocal) for gain in gains
    )
    return lower, upper
