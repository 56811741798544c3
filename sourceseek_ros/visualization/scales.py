"""The colour scale of readings and the arrow scale of wind, which plots and RViz share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.preprocessing.baseline import (
    DETECTION_LEVEL,
    THRESHOLD_SIGMAS,
    estimate_baseline,
    estimate_detection_threshold,
)
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.wind_samples import WindSamples

SIGNAL_COLORS = np.array([(0.89, 0.74, 0.93), (0.67, 0.28, 0.74), (0.19, 0.0, 0.36)])  # RGB ramp
_MIN_ANALOG_COUNT = 8  # readings; fewer give no usable estimate of a sensor's noise
_MIN_ISOLATED_FRACTION = 0.04  # of the readings; clipped noise gives 1/8, and a plume fewer
_MIN_SIGNAL_RANGE = 10.0  # top of the scale over its bottom, so that a marginal signal is pale
_SPEED_QUANTILE = 0.97  # of the wind map; a faster jet may overlap the next arrow
_MIN_REFERENCE_SPEED = 0.1  # m/s, about an anemometer's noise, so that still air has short arrows
_SINGLE_ARROW_LENGTH = 1.0  # m for the reference speed, if one sample gives no spacing


class SignalScale(NamedTuple):
    """The readings that stand out from the noise, on a logarithmic scale in the sensor's unit."""

    excesses: FloatArray  # of each reading over its sensor's baseline; 0 if within the noise
    minimum: float
    maximum: float

    def compute_colors(self, excesses: FloatArray) -> FloatArray:
        """Return the RGB colour of each of the positive `excesses`, as (n, 3)."""
        stops = np.linspace(math.log(self.minimum), math.log(self.maximum), len(SIGNAL_COLORS))
        return np.column_stack([np.interp(np.log(excesses), stops, c) for c in SIGNAL_COLORS.T])


class WindScale(NamedTuple):
    speed: float  # m/s, a round number
    length: float  # m, of the arrow for `speed`


def compute_signal_scale(readings: Sequence[Reading]) -> SignalScale:
    """Estimate the baseline and the noise of each sensor from its `readings`, in time order."""
    indices_by_sensor = defaultdict(list)
    for index, reading in enumerate(readings):
        indices_by_sensor[reading.robot, reading.sensor].append(index)
    excesses = np.array([reading.value for reading in readings], float)
    for indices in indices_by_sensor.values():
        excesses[indices] = _compute_excesses(excesses[indices])
    minimum = float(excesses[excesses > 0].min()) if excesses.any() else 1.0
    return SignalScale(excesses, minimum, float(excesses.max(initial=_MIN_SIGNAL_RANGE * minimum)))


def compute_wind_scale(wind_map: WindSamples) -> WindScale:
    """Return a scale at which most arrows are shorter than the spacing of the samples."""
    positions, velocities = wind_map
    speed = max(np.quantile(compute_norms(velocities), _SPEED_QUANTILE), _MIN_REFERENCE_SPEED)
    distances = KDTree(positions).query(positions, k=2)[0][:, 1]
    spacing = float(np.median(distances)) if len(positions) > 1 else _SINGLE_ARROW_LENGTH
    return WindScale(float(f"{speed:.1g}"), spacing)


def _compute_excesses(values: FloatArray) -> FloatArray:
    baseline = estimate_baseline(values)
    if baseline.level == 0 and (values == values.round()).all():
        return values.clip(min=0)  # sparse counts, of which each is a detection
    if len(values) < _MIN_ANALOG_COUNT:
        return np.zeros(len(values))
    excesses = values - baseline.level
    # `baseline.noise` includes drift, but is 0 for clipped or coarsely quantized values.
    noise = max(baseline.noise, _estimate_clipped_noise(excesses))
    threshold = max(THRESHOLD_SIGMAS * noise, estimate_detection_threshold(values))
    return np.where(excesses > DETECTION_LEVEL * threshold, excesses, 0.0)


def _estimate_clipped_noise(excesses: FloatArray) -> float:
    """Return the sigma of noise that is clipped at 0, from single values between two zeros."""
    isolated = excesses[1:-1][(excesses[:-2] == 0) & (excesses[1:-1] > 0) & (excesses[2:] == 0)]
    if len(isolated) < _MIN_ISOLATED_FRACTION * len(excesses):
        return 0.0
    return float(np.median(isolated) / ndtri(0.75))
