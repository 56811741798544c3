"""Detection of sudden, lasting changes of an analog sensor's baseline.

Gas fluctuates in time and varies in space. So where a moving sensor shows nothing but its own
noise, it is at its baseline, and a jump between two such plateaus is a step of that baseline.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.preprocessing.baseline import THRESHOLD_SIGMAS
from sourceseek_ros.preprocessing.series import Series, compute_running_median, estimate_noise

_QUIET_WIDTH = 4  # samples; short enough to fit between puffs
_MAX_QUIET_RANGE = 4.0  # sigmas; 98% of windows of Gaussian noise have a smaller range
_MAX_PLATEAU_JUMP = 2.5  # sigmas between the means of consecutive quiet windows of one plateau
_MIN_PLATEAU_LENGTH = 10  # quiet samples; the first plateau needs only one window
_LEVEL_LENGTH = 24  # quiet samples next to a step, which give the level and the slope
_MIN_STEP_SIGMAS = 4.0  # a smaller step stays below the level of a detection
_MIN_BRIEF_STEP_SIGMAS = 10.0  # of a step that ends another; smooth gas is not flat at this level
_MAX_SIDE_LENGTH = 120  # samples for which a smaller step must last, if the series does
_MAX_TREND = 0.4  # the fraction of a step that the slope of a plateau may explain
_RAMP_LENGTH = 3  # consecutive samples between the two levels, which are a gradient of gas
_RECOVERY_LENGTH = 12  # samples before a plateau, in which a slow sensor falls measurably
_MIN_PATH_LENGTH = 1.0  # m over a plateau; at rest, steady gas looks the same


class BaselineStep(NamedTuple):
    time: float  # s, of the first sample at the new level
    size: float  # in the sensor's unit


def find_baseline_steps(series: Series) -> list[BaselineStep]:
    noise = estimate_noise(series.values)
    plateaus = _find_plateaus(series, noise)
    steps = (_measure_step(series, *pair, noise) for pair in zip(plateaus, plateaus[1:]))
    return _select_lasting_steps(series, [step for step in steps if step], noise)


def compute_step_offsets(times: FloatArray, steps: Sequence[BaselineStep]) -> FloatArray:
    """Return the sum of the `steps` up to each of `times`."""
    return sum((size * (times >= time) for time, size in steps), np.zeros(len(times)))


def _select_lasting_steps(
    series: Series, steps: list[BaselineStep], noise: float
) -> list[BaselineStep]:
    """Drop the edges of weak, smooth gas, beyond which the values return to the lower level."""
    medians = compute_running_median(series.values)
    large_times = [time for time, size in steps if abs(size) > _MIN_BRIEF_STEP_SIGMAS * noise]
    lasting = []
    for time, size in steps:
        index = int(series.times.searchsorted(time))
        # The higher side extends to the next large step, or to the end of the series.
        bounds = series.times.searchsorted([t for t in large_times if t != time])
        start = bounds[bounds < index].max(initial=max(index - _MAX_SIDE_LENGTH, 0))
        stop = bounds[bounds > index].min(initial=index + _MAX_SIDE_LENGTH)
        lower, higher = (medians[start:index][::-1], medians[index:stop])[:: 1 if size > 0 else -1]
        if (
            len(lower)
            and len(higher)
            and higher.min() > lower[:_LEVEL_LENGTH].min() + abs(size) / 2
        ):
            lasting.append(BaselineStep(time, size))
    return lasting


def _find_plateaus(series: Series, noise: float) -> list[IntArray]:
    """Return the indices of the quiet samples of each plateau."""
    windows = sliding_window_view(series.values, _QUIET_WIDTH)
    ranges = np.ptp(windows, axis=1)
    starts = np.flatnonzero((ranges > 0) & (ranges < _MAX_QUIET_RANGE * noise))
    levels = windows[starts].mean(axis=1)
    plateaus: list[IntArray] = []
    for group in np.split(
        starts, np.flatnonzero(abs(np.diff(levels)) > _MAX_PLATEAU_JUMP * noise) + 1
    ):
        indices = np.unique(group[:, None] + np.arange(_QUIET_WIDTH))
        is_first = not plateaus and len(indices) > 0 and indices[0] < _QUIET_WIDTH
        path_length = series.select(indices).compute_step_lengths().sum()
        if is_first or (len(indices) >= _MIN_PLATEAU_LENGTH and path_length >= _MIN_PATH_LENGTH):
            plateaus.append(indices)
    return plateaus


def _measure_step(
    series: Series, before: IntArray, after: IntArray, noise: float
) -> BaselineStep | None:
    """Return the step between two consecutive plateaus, or None if their difference is no step."""
    times, values = series.times, series.values
    sides = before[-_LEVEL_LENGTH:], after[:_LEVEL_LENGTH]
    old_level, new_level = (float(np.median(values[side])) for side in sides)
    size = new_level - old_level
    is_sharp = after[0] - before[-1] <= _QUIET_WIDTH and abs(size) > _MIN_BRIEF_STEP_SIGMAS * noise
    duration = times[sides[1]].mean() - times[sides[0]].mean()
    if (
        abs(size) < _MIN_STEP_SIGMAS * noise
        or (len(before) < _MIN_PLATEAU_LENGTH and not is_sharp)  # a search may start in weak gas
        or max(_fit_slope(series, side) for side in sides) * duration > _MAX_TREND * abs(size)
        or _is_recovery(values[: (after if size > 0 else before)[0] + 1], noise)
    ):
        return None
    # Gas only adds, so the samples below the higher level belong to the lower plateau.
    gap = np.arange(before[-1] + 1 - _QUIET_WIDTH, after[0] + _QUIET_WIDTH)
    low, high = sorted((old_level, new_level))
    margin = min(THRESHOLD_SIGMAS * noise, abs(size) / 2)
    if not len(lower := gap[values[gap] < high - margin]):
        return None
    index = int(lower[-1] + 1 if size > 0 else lower[0])
    ramp = (
        values[max(index - _RAMP_LENGTH, 0) : index] if size > 0 else values[index:][:_RAMP_LENGTH]
    )
    if low + margin < ramp.min() and ramp.max() < high:
        return None
    return BaselineStep(times.item(min(index, len(times) - 1)), size)


def _fit_slope(series: Series, indices: IntArray) -> float:
    """Return the absolute slope of a plateau, which drift gives it; 0 if it is too short."""
    offsets = series.times[indices] - series.times[indices].mean()
    if len(indices) < _MIN_PLATEAU_LENGTH or not offsets.any():
        return 0.0
    return float(abs(offsets @ series.values[indices]) / (offsets @ offsets))


def _is_recovery(values: FloatArray, noise: float) -> bool:
    """Return whether `values` end in the gradual fall of a slow sensor."""
    falls = -np.diff(values[-_RECOVERY_LENGTH:])
    return bool(len(falls) and falls.sum() > max(2 * falls.max(), _MIN_STEP_SIGMAS * noise))
