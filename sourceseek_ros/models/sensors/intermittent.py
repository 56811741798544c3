"""The analog sensor in an intermittent plume, and the likelihood that all estimators share.

A signal is the excess over the baseline, in units of the detection threshold (the setting `floor`).
Its level is ln(1 + signal). An observed level y has the density

    (1 - p) T(y | m) + p T(y | 0)

where m is the expected level, p is the probability of a gap between puffs, and T(. | c) is
Student's t density with 4 degrees of freedom, centre c and a scale that is linear in c.
"""

import math
from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.settings import setting

LIKELIHOOD_EXPONENT = 0.25  # beta; consecutive readings are correlated, so four count as one

_GAP_PROBABILITY = 0.2  # p, of reading clean air inside the plume
_NOISE_SCALE = 0.3  # of T in clean air, where the threshold is about three standard deviations
_SCALE_SLOPE = 0.25  # per unit of level; stronger gas fluctuates more
_MAX_LAG_DISTANCE = 1.0  # m that a robot may travel in one rise time
_OUTCOME_BIN_EDGES = np.log1p([1.0, 4.0, 20.0, 100.0])  # levels; the last bin is unbounded


def compute_max_speed(rise_time: float) -> float:
    """Return the speed in m/s above which a sensor with `rise_time` blurs the plume."""
    return _MAX_LAG_DISTANCE / rise_time if rise_time else math.inf


def compute_log_level(signal: float | FloatArray) -> FloatArray:
    """Return ln(1 + max(signal, 0)), which roughly stabilizes the variance of a plume."""
    return np.log1p(np.maximum(signal, 0))


def compute_level_log_likelihood(observed: float | FloatArray, expected: FloatArray) -> FloatArray:
    """Return ln p(observed | expected) for levels, without LIKELIHOOD_EXPONENT. They broadcast."""
    puff_density = _compute_student_pdf(observed - expected, _compute_scale(expected))
    gap_density = _compute_student_pdf(observed, _NOISE_SCALE)
    return np.log((1 - _GAP_PROBABILITY) * puff_density + _GAP_PROBABILITY * gap_density)


def compute_censored_log_likelihood(
    lower: FloatArray, upper: FloatArray, expected: FloatArray
) -> FloatArray:
    """Return the log likelihood of a level that is only known to lie in [`lower`, `upper`].

    Every `expected` level in the interval scores as `lower` does, and a higher one is reduced by
    the interval's width. With `lower` == `upper` this is `compute_level_log_likelihood`.
    """
    return compute_level_log_likelihood(lower, expected - (np.clip(expected, lower, upper) - lower))


def _compute_scale(level: FloatArray) -> FloatArray:
    return _NOISE_SCALE + _SCALE_SLOPE * level


def _compute_student_pdf(deviation: float | FloatArray, scale: float | FloatArray) -> FloatArray:
    """Return Student's t density with 4 degrees of freedom, which is robust to outliers."""
    base = 1 + (deviation / scale) ** 2 / 4
    return 0.375 / (scale * base * base * np.sqrt(base))


def _compute_student_cdf(deviation: FloatArray, scale: float | FloatArray) -> FloatArray:
    """Return the distribution function of `_compute_student_pdf`."""
    t = deviation / scale
    sine = t / np.sqrt(4 + t * t)
    return 0.5 + sine * (0.75 - 0.25 * sine * sine)


@dataclass(frozen=True)
class IntermittentSettings:
    rise_time: float = setting(
        0.0,
        "Time constant of the response to a rising concentration: 0 for a PID, about 3 for "
        "metal oxide. The readings correct it.",
        unit="s",
        minimum=0,
        maximum=120,
    )
    decay_time: float = setting(
        0.0,
        "Time constant of the recovery: 0 for a PID, about 15 for metal oxide. "
        "The readings correct it.",
        unit="s",
        minimum=0,
        maximum=600,
    )
    floor: float = setting(
        0.0,
        "Detection threshold: the minimum excess over clean air that indicates gas, in the "
        "sensor's unit. 0 uses three times the noise estimated from the readings.",
        minimum=0,
    )


class IntermittentSensor(Sensor):
    """A gas sensor whose value increases with the concentration, in any unit."""

    Settings = IntermittentSettings
    settings: IntermittentSettings

    @property
    def max_speed(self) -> float:
        return compute_max_speed(self.settings.rise_time)

    def sample_value(self, signal: float, exposure: float, rng: np.random.Generator) -> float:
        level = compute_log_level(float(signal) if rng.random() >= _GAP_PROBABILITY else 0.0)
        return float(np.expm1(level + _compute_scale(level) * rng.standard_t(4)))

    def compute_log_likelihood(
        self, value: float, signal: FloatArray, exposure: float
    ) -> FloatArray:
        return LIKELIHOOD_EXPONENT * compute_level_log_likelihood(
            compute_log_level(value), compute_log_level(signal)
        )

    def compute_outcome_probabilities(self, signal: FloatArray, exposure: float) -> FloatArray:
        level = compute_log_level(signal)
        edges = _OUTCOME_BIN_EDGES.astype(level.dtype).reshape(-1, *(1,) * level.ndim)
        puff_cdf = _compute_student_cdf(edges - level, _compute_scale(level))
        gap_cdf = _compute_student_cdf(edges, _NOISE_SCALE)
        cdf = (1 - _GAP_PROBABILITY) * puff_cdf + _GAP_PROBABILITY * gap_cdf
        return np.diff(cdf, axis=0, prepend=0, append=1).clip(min=0)
