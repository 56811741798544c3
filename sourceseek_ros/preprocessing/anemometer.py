"""Detection of an anemometer that is dead or stuck."""

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, compute_norms
from sourceseek_ros.preprocessing.series import MIN_SERIES_LENGTH, find_runs

_MIN_STUCK_LENGTH = 20  # samples of one speed; real air changes by 1 cm/s much sooner
_SPEED_TOLERANCE = 1e-6  # m/s; the rounding error of a rotation into the map frame
_MAX_REPEAT_FRACTION = 0.3  # of the other samples; a coarse anemometer repeats its speed anyway


def find_stuck_winds(winds: FloatArray) -> BoolArray:
    """Return which of the measured `winds`, in time order, come from a stuck anemometer.

    It compares speeds, since a stuck direction still turns with the robot. A wind that has always
    been constant and is not 0 is an assumed one, and valid.
    """
    speeds = compute_norms(winds)
    is_stuck = np.full(len(speeds), len(speeds) >= MIN_SERIES_LENGTH and not speeds.any())
    is_repeat = abs(np.diff(speeds)) < _SPEED_TOLERANCE
    starts, stops = find_runs(is_repeat)
    is_long = stops - starts >= _MIN_STUCK_LENGTH
    for start, stop in zip(starts[is_long], stops[is_long]):
        others = np.delete(is_repeat, slice(start, stop - 1))
        if len(others) >= MIN_SERIES_LENGTH // 2 and others.mean() < _MAX_REPEAT_FRACTION:
            is_stuck[start:stop] = True
    return is_stuck
