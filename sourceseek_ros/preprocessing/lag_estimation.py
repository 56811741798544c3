"""Estimation of a slow sensor's time constants from its own recovery.

In clean air such a sensor decays exponentially, and it never falls faster than that. A fast sensor
falls at any rate. So a decay time is supported by the falls that match it, and refuted by faster
ones.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.series import (
    compute_running_median,
    estimate_floor,
    estimate_noise,
)

_DECAY_TIMES = np.geomspace(2.5, 120, 29)  # s, 15% apart; a faster sensor needs no compensation
_STRIDE_FRACTION = 0.2  # of the decay time, over which a fall is measured so that it exceeds noise
_RATE_TOLERANCE = 0.12  # of a predicted fall; half the spacing of the candidates, and some drift
_MIN_FALL_SIGMAS = 4.0  # of a predicted fall; a smaller one would match any decay time
_REFUTATION_WEIGHT = 3  # matches that one faster fall cancels; not infinite, as it may be a glitch
_MIN_SCORE = 7  # net exact matches; a plume's flank can match a few by chance
_MIN_MATCHED_FRACTION = 0.65  # of all falls
_EXPECTED_RANGE, _EXPECTED_WEIGHT = 0.3, 2.0  # relative spread of real sensors, and their prior
_MIN_SKEWNESS = 0.2  # of the steps, from -1 to 1; a slow sensor rises faster than it falls
_MIN_RESISTIVE_RATIO = 1.05  # of its score to the linear one's; for weak signals they are equal
_MIN_PEAK_SIGMAS = 10.0  # of a rise that is a separate encounter with gas
_DECAY_PER_RISE = 5.0  # the ratio of the time constants of common metal-oxide sensors
_MAX_RISE_TIME = 10.0  # s; bounds the noise gain and the speed limit that a guess can cause
_FAST_FALL_FRACTION = 0.8  # of the excess, lost in one sample by a sensor without lag
_MIN_FAST_FALL_SIGMAS, _MIN_FAST_FALL_COUNT = 20.0, 3  # of such a fall, and how many prove it


class Lag(NamedTuple):
    rise_time: float = 0.0  # s
    decay_time: float = 0.0  # s
    is_resistive: bool = False  # whether the lag acts on the reciprocal of the values


def estimate_lag(times: FloatArray, values: FloatArray, expected: float = 0.0) -> Lag | None:
    """Return the lag that `values` show, `Lag()` if they show none, or None if they do not tell.

    A decay time near the `expected` one, in s, needs less support than others.
    """
    noise, period = estimate_noise(values), float(np.median(np.diff(times)))
    if not (noise and period):
        return None
    baseline = estimate_floor(values)
    excess = (values - baseline) / noise
    if excess.max() < _MIN_FALL_SIGMAS / _STRIDE_FRACTION:
        return None
    if _has_fast_falls(excess) and period < _DECAY_TIMES[0]:
        return Lag()
    # Spikes would refute any decay time.
    is_kept = (1 - _FAST_FALL_FRACTION) * excess < compute_running_median(excess).clip(
        min=0
    ) + _MIN_FALL_SIGMAS
    times, values, excess = times[is_kept], values[is_kept], excess[is_kept]
    score, decay_time = _fit_decay_time(times, excess, np.ones(len(values)), period, expected)
    is_resistive = False
    if values.min() > baseline / 2 > 0:  # a conductance is well above its noise
        ratios = baseline / values
        resistive = _fit_decay_time(times, excess * ratios, ratios**2, period, expected)
        if resistive[0] > _MIN_RESISTIVE_RATIO * score:
            (score, decay_time), is_resistive = resistive, True
    if score < _MIN_SCORE:
        return None
    rise_time = min(decay_time / _DECAY_PER_RISE, _MAX_RISE_TIME)
    if is_resistive:  # a resistance cannot tend to less than 0, which bounds its time constant
        growth_rate = (np.diff(np.log(values)) / np.diff(times).clip(min=period)).max()
        rise_time = 1 / max(1 / rise_time, float(growth_rate))
    return Lag(rise_time, decay_time, is_resistive)


def estimate_logged_lag(times: FloatArray, values: FloatArray) -> Lag:
    """Return the lag of a whole log. A single peak may be an event in time, and gives none."""
    levels = values / (estimate_noise(values) or np.inf)
    # Away from the highest peak, in either direction, only a second encounter makes them rise.
    sides = levels[levels.argmax() :], levels[levels.argmax() :: -1]
    has_peaks = max((side - np.minimum.accumulate(side)).max() for side in sides) > _MIN_PEAK_SIGMAS
    return (estimate_lag(times, values) if has_peaks else None) or Lag()


def _fit_decay_time(
    times: FloatArray, excess: FloatArray, noises: FloatArray, period: float, expected: float
) -> tuple[float, float]:
    """Return the best score and its decay time. `noises` are the deviations of `excess`."""
    steps = np.diff(ndimage.median_filter(excess, 3))  # without single spikes
    if (steps**3).sum() < _MIN_SKEWNESS * (abs(steps) ** 3).sum():
        return 0.0, 0.0
    strides = np.ceil(_STRIDE_FRACTION * _DECAY_TIMES / period).astype(int)[:, None]
    later = np.arange(len(times)) + strides  # (decay times, samples)
    is_pair, later = later < len(times), later.clip(max=len(times) - 1)
    intervals, falls = times[later] - times, excess - excess[later]
    predictions = -excess * np.expm1(-intervals / _DECAY_TIMES[:, None])
    deviations = np.hypot(noises, noises[later])
    tolerances = _RATE_TOLERANCE * abs(predictions) + 1.5 * deviations

    is_testable = is_pair & (predictions > _MIN_FALL_SIGMAS * noises)
    qualities = is_testable * (1 - ((falls - predictions) / tolerances) ** 2).clip(min=0)
    is_match = qualities > 0
    fast_counts = (is_pair & (falls - predictions > 3 * tolerances)).sum(axis=1)
    fall_counts = (is_testable & (falls > deviations)).sum(axis=1)
    scores = qualities.sum(axis=1) - _REFUTATION_WEIGHT * fast_counts
    is_expected = abs(_DECAY_TIMES - expected) < _EXPECTED_RANGE * expected
    weights = np.where(is_expected, _EXPECTED_WEIGHT, 1.0)
    scores *= weights * (weights * is_match.sum(axis=1) >= _MIN_MATCHED_FRACTION * fall_counts)
    best = scores.argmax()
    if scores[best] <= 0:
        return 0.0, 0.0
    mask = is_match[best]
    remaining = 1 - falls[best, mask].sum() / excess[mask].sum()
    decay_time = -float(intervals[best, mask].mean()) / math.log(max(remaining, 1e-3))
    # Pairs overlap, so a score at a high sampling rate counts as it would at one sample a second.
    return scores[best] * min(period, 1.0), decay_time


def _has_fast_falls(excess: FloatArray) -> bool:
    """Return whether puffs of several samples end at once. Single samples may be spikes."""
    heights = np.minimum(excess[:-2], excess[1:-1])
    is_fast = excess[2:] < (1 - _FAST_FALL_FRACTION) * heights
    return bool((is_fast & (heights > _MIN_FAST_FALL_SIGMAS)).sum() >= _MIN_FAST_FALL_COUNT)
