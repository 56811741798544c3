"""One sensor's time series, which is the input of every calibration step, online and in a log."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.preprocessing.baseline import THRESHOLD_SIGMAS, estimate_detection_threshold

MIN_SERIES_LENGTH = 8  # samples; fewer give no usable estimate of the noise
MIN_DISPLACEMENT = 0.02  # m between samples, below which the sensor is at rest

_MEDIAN_WIDTH = 5  # samples; a running median rejects up to two consecutive outliers
_DISPERSION_QUANTILE = 0.9  # larger squared differences are gradients or outliers, and are clipped
_CLIPPED_MEAN, _MEDIAN = 0.83, 0.455  # of chi-squared with one degree of freedom


class Quantity(Enum):
    LEVEL = auto()  # an analog value, which may be intermittent
    RADIATION = auto()  # counts or a dose rate, whose mean is smooth in space
    PARTICLES = auto()  # counts, which may be intermittent


class Series(NamedTuple):
    """Samples in time order."""

    times: FloatArray  # s
    positions: FloatArray  # (n, 2), m
    values: FloatArray
    winds: FloatArray  # (n, 2), m/s; NaN where there was no measurement
    is_saturated: BoolArray

    def select(self, indices: BoolArray | IntArray | slice) -> "Series":
        return Series._make(column[indices] for column in self)

    def compute_step_lengths(self) -> FloatArray:
        """Return the distance in m between each pair of consecutive samples."""
        return compute_norms(np.diff(self.positions, axis=0))

    def interpolate_positions(self, times: FloatArray) -> FloatArray:
        return np.column_stack([np.interp(times, self.times, axis) for axis in self.positions.T])


def estimate_noise(values: FloatArray) -> float:
    """Return the standard deviation of an analog sensor's noise; 0 if `values` are constant."""
    return estimate_detection_threshold(values) / THRESHOLD_SIGMAS


def estimate_dispersion(values: FloatArray) -> float:
    """Return variance / mean of a counter's `values`, which is the value of one count."""
    sums = values[1:] + values[:-1]
    ratios = np.diff(values)[sums > 0] ** 2 / sums[sums > 0]
    if not ratios.any():
        return 1.0
    dispersion = ratios.clip(max=np.quantile(ratios, _DISPERSION_QUANTILE)).mean() / _CLIPPED_MEAN
    # The median ignores more of the gradients, but is 0 or too high for sparse counts.
    dispersion = min(dispersion or ratios.mean(), np.median(ratios) / _MEDIAN or np.inf)
    return max(float(dispersion), float((values == values.round()).all()))  # integers: 1 or more


def estimate_floor(values: FloatArray) -> float:
    """Return the baseline of a slow sensor, which may reach it only briefly."""
    # The minimum of a running median is about one sigma below the mean.
    return float(compute_running_median(values).min()) + estimate_noise(values)


def compute_running_median(values: FloatArray) -> FloatArray:
    return ndimage.median_filter(values, _MEDIAN_WIDTH, mode="mirror")


def find_runs(is_repeat: BoolArray) -> tuple[IntArray, IntArray]:
    """Return the start and stop index of each run. `is_repeat[i]` joins samples i and i + 1."""
    edges = np.concatenate([[0], np.flatnonzero(~is_repeat) + 1, [len(is_repeat) + 1]])
    return edges[:-1], edges[1:]
