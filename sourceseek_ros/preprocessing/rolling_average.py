"""Detection and inversion of a rolling average, such as a Geiger counter's counts per minute.

Each fluctuation enters such an average once, and leaves it exactly one window later.
"""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.preprocessing.series import Series

_MAX_WINDOW = 120.0  # s; instruments average over up to a minute or two
_MAX_WINDOW_LENGTH = 120  # samples; a denser series is thinned, which bounds the cost
_MIN_WINDOW_COUNT = 3  # windows in a series, for the window to be inferred
_BLOCK_WINDOW_COUNT = 8  # windows over which rounding errors may accumulate in that inference
_MAX_INFERENCE_LENGTH = 2000  # samples; more add cost, and no certainty
_MIN_LOG_ODDS = 8.0  # for a window over none; independent values stay below 3
_RELATIVE_ERROR = 0.1  # of an average, such as its rounding, relative to the typical change
_ITERATION_COUNT = 6  # of reweighted least squares; enough to converge


def infer_window(times: FloatArray, values: FloatArray) -> float:
    """Return the duration in s of the rolling average in `values`; 0 if they show none."""
    if not (period := float(np.median(np.diff(times)))):
        return 0.0
    period *= math.ceil(min(_MAX_WINDOW, _MAX_WINDOW_LENGTH) / period / _MAX_WINDOW_LENGTH - 0.01)
    length = min(round(np.ptp(times) / period) + 1, _MAX_INFERENCE_LENGTH)
    indices = times.searchsorted(times[0] + period * (np.arange(length) - 0.5))
    curvatures = np.diff(values[indices.clip(max=len(values) - 1)], 2)
    max_length = min(round(_MAX_WINDOW / period), len(curvatures) // _MIN_WINDOW_COUNT)
    if max_length < 2 or not curvatures.any():
        return 0.0
    scores = [_score_window(curvatures, length) for length in range(2, max_length + 1)]
    return period * (2 + int(np.argmax(scores))) if max(scores) > _MIN_LOG_ODDS else 0.0


def invert_rolling_average(series: Series, window: float) -> tuple[IntArray, Series]:
    """Return the indices of the samples to keep, and their own values in the same unit.

    Each value is then the mean since the previous sample, at the position half-way from it.
    """
    period = float(np.median(np.diff(series.times)))
    stride = math.ceil(min(window / (period or window), len(series.times)) / _MAX_WINDOW_LENGTH)
    indices = np.unique(series.times, return_index=True)[1][::stride]
    kept, period = series.select(indices), period * stride
    # Nothing can be deconvolved if no two windows overlap, or if all of them do.
    if not (0 < period < window < np.ptp(kept.times) and np.ptp(kept.values)):
        return indices, kept._replace(
            positions=series.interpolate_positions(kept.times - window / 2)
        )
    # The first window reaches back before the series, where the values are unknowns too.
    lead_times = kept.times[0] - period * np.arange(math.ceil(window / period), 0, -1)
    edges = np.concatenate([lead_times, kept.times])
    values = _solve_values(_create_averaging_matrix(edges, kept.times, window), kept.values)
    midpoints = kept.times - np.diff(edges)[-len(indices) :].clip(max=window) / 2
    return indices, kept._replace(
        values=values[-len(indices) :].clip(min=min(kept.values.min(), 0)),
        positions=series.interpolate_positions(midpoints),
    )


def _score_window(curvatures: FloatArray, length: int) -> float:
    """Return the log odds of a window of `length` samples, for Laplace-distributed differences."""
    score = 0.0
    block_count = math.ceil(len(curvatures) / max(_BLOCK_WINDOW_COUNT * length, _MAX_WINDOW_LENGTH))
    for block in np.array_split(curvatures, block_count):
        # Summing every `length`-th term undoes the average, up to one constant for each phase.
        rows = block[: len(block) // length * length].reshape(-1, length)
        sums = np.vstack([np.zeros(length), rows.cumsum(axis=0)])
        deviation = abs(sums - np.median(sums, axis=0)).sum()
        if deviation:
            score += rows.size * math.log(abs(rows).sum() / deviation)
            score -= length / 2 * math.log(len(sums))
    return score


def _create_averaging_matrix(
    edges: FloatArray, times: FloatArray, window: float
) -> sparse.spmatrix:
    """Return the weight of each interval between `edges` in the average up to each of `times`."""
    stops = edges.searchsorted(times)
    starts = (edges.searchsorted(times - window, "right") - 1).clip(min=0)
    rows = np.arange(len(times)).repeat(stops - starts)
    columns = np.concatenate([np.arange(start, stop) for start, stop in zip(starts, stops)])
    overlaps = edges[columns + 1] - np.maximum(edges[columns], times[rows] - window)
    return sparse.csr_matrix((overlaps / window, (rows, columns)))


def _solve_values(matrix: sparse.spmatrix, averages: FloatArray) -> FloatArray:
    """Return the values with the least total variation that give `averages`."""
    changes = abs(np.diff(averages))
    change = np.median(changes[changes > 0])
    length = matrix.shape[1] - matrix.shape[0] + 1  # of a window, in samples
    normal_matrix = matrix.T @ matrix / (_RELATIVE_ERROR * change) ** 2
    right_side = matrix.T @ averages / (_RELATIVE_ERROR * change) ** 2
    differences = sparse.diags([-1.0, 1.0], [0, 1], (matrix.shape[1] - 1, matrix.shape[1]))
    typical_step = length * change
    steps = np.full(matrix.shape[1] - 1, typical_step)
    for _ in range(_ITERATION_COUNT):
        penalty = differences.T @ sparse.diags(1 / (typical_step * steps)) @ differences
        values = spsolve((normal_matrix + penalty).tocsc(), right_side, permc_spec="NATURAL")
        steps = abs(np.diff(values)).clip(min=typical_step)
    return values
