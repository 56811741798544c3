"""Converts a log to the time series of readings that the online pipeline expects."""

import math
from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray, compute_norms
from sourceseek_ros.preprocessing.lag import compensate_lag
from sourceseek_ros.preprocessing.time_bins import BIN_DURATION
from sourceseek_ros.types.reading import Reading, ReadingBatch

_MIN_SERIES_LENGTH = 16  # readings; sensors with fewer cannot be calibrated apart, and are pooled
_MAX_BIN_LENGTH = 0.5  # m of path whose readings may be pooled in one time bin
_MAX_INTERVAL = 5.0  # s; over longer pauses, the baseline's drift limit would absorb a weak signal
_MAX_BIN_COUNT, _MAX_READING_COUNT = 20_000, 200_000  # bound the time of a replay
_RISE_TIME = 3.0  # s, of a typical metal-oxide sensor; only its recovery is compensated
_MAX_HEIGHT_RANGE = 2.0  # m; a larger one is terrain or a receiver's altitude, and not a mast


def convert_to_readings(batch: ReadingBatch) -> list[Reading]:
    """Return the readings in time order, subsampled evenly if the log is very long.

    Each sensor of `batch` becomes a robot. A log without times is taken to be in row order.
    """
    if np.median(np.unique(batch.robots, return_counts=True)[1]) < _MIN_SERIES_LENGTH:
        batch = replace(batch, robots=np.zeros_like(batch.robots))
    batch = replace(batch, values=compensate_lag(batch))
    log_times = np.zeros(len(batch.values)) if batch.times is None else batch.times
    order = np.lexsort((log_times, batch.robots))
    series = np.split(order, np.flatnonzero(np.diff(batch.robots[order])) + 1)
    times = np.empty(len(order))
    for rows in series:
        times[rows] = _compute_replay_times(batch, rows)
    bin_count = sum(len(np.unique(times[rows] // BIN_DURATION)) for rows in series)
    stride = math.ceil(len(order) / _MAX_READING_COUNT)
    if bin_count > _MAX_BIN_COUNT:
        stride = math.ceil(len(order) / _MAX_BIN_COUNT)
    rows = np.concatenate([rows[::stride] for rows in series])

    positions, heights = batch.positions, batch.heights
    if heights is not None and heights.any() and np.ptp(heights) <= _MAX_HEIGHT_RANGE:
        positions = np.column_stack([positions, heights])
    winds = np.full(batch.positions.shape, np.nan) if batch.winds is None else batch.winds
    has_wind = np.isfinite(compute_norms(winds)) & bool(np.nan_to_num(winds).any())
    return [
        Reading(
            positions[row],
            batch.values.item(row),
            times.item(row),
            BIN_DURATION,
            batch.robots.item(row),
            sequence,
            winds[row] if has_wind[row] else None,
            saturated=batch.is_saturated is not None and batch.is_saturated.item(row),
        )
        for sequence, row in enumerate(rows[np.argsort(times[rows], kind="stable")].tolist())
    ]


def estimate_lag_distance(batch: ReadingBatch) -> float:
    """Return the distance in m by which a slow sensor may displace a peak; 0 if it has no lag."""
    if batch.times is None or np.array_equal(compensate_lag(batch), batch.values):
        return 0.0
    order = np.lexsort((batch.times, batch.robots))
    is_step = np.diff(batch.robots[order]) == 0
    path_length = compute_norms(np.diff(batch.positions[order], axis=0))[is_step].sum()
    return float(_RISE_TIME * path_length / (np.diff(batch.times[order])[is_step].sum() or np.inf))


def _compute_replay_times(batch: ReadingBatch, rows: IntArray) -> FloatArray:
    """Return times from 0 for one sensor's `rows`, such that distant readings are not pooled."""
    if batch.times is None:
        return BIN_DURATION * np.arange(len(rows))
    steps = compute_norms(np.diff(batch.positions[rows], axis=0))
    min_intervals = BIN_DURATION * np.minimum(steps / _MAX_BIN_LENGTH, 1)
    return np.append(0, np.diff(batch.times[rows]).clip(min_intervals, _MAX_INTERVAL).cumsum())
