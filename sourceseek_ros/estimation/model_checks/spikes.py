"""Detection of counts that are too high for any source, given the counts near them."""

import math

import numpy as np
from scipy.special import betainc

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.model_checks.count_table import CountTable

MIN_SPIKE_COUNT = 4  # a lower count can never be significant
REVISIT_DELAY = 8.0  # s; a burst of interference has ended by then

_MAX_REPEAT_RATIO = 2.5  # of two real rates at one position, through pose error or detector gain
_MAX_DISTANCE = 8.0  # peak widths; a measurement farther away bounds nothing
_BURST_DURATION = 5.0  # s; interference or a knock on the detector is shorter
_MAX_BURST_FRACTION = 0.7  # of a source's counts, that may lie within that duration
_SPIKE_PROBABILITY, _SPIKE_LOG_RANGE = 0.01, 7.0  # of one count; a range of three decades
_SIGNIFICANCE = 1e-3  # a false alarm costs one measurement, and only until the next test


def find_spikes(table: CountTable, rows: IntArray, peak_width: float) -> BoolArray:
    """Return whether each of `rows` is a spike. `peak_width` in m is that of the sharpest source.

    A count is a spike if its neighbours contradict it, or if those of a later visit do, since the
    counts of one burst support each other.
    """
    distances = compute_norms(table.positions[rows, None] - table.positions) / peak_width
    is_neighbour = distances < _MAX_DISTANCE
    is_neighbour[np.arange(len(rows)), rows] = False
    is_later = table.times - table.times[rows, None] > REVISIT_DELAY
    max_ratios = _MAX_REPEAT_RATIO + distances**2  # an inverse square, with its peak at the row
    is_reference = np.stack([is_neighbour, is_neighbour & is_later])
    return _compute_p_values(table, rows, max_ratios, is_reference).min(axis=0) < _SIGNIFICANCE


def compute_spike_log_evidence(count: float, exposure: float) -> float:
    """Return ln p(`count` as a spike) without n ln(t) - ln(n!). Its size is log-uniform."""
    log_probability = math.log(_SPIKE_PROBABILITY / (count * _SPIKE_LOG_RANGE))
    return log_probability + math.lgamma(count + 1) - count * math.log(exposure)


def is_burst(times: FloatArray, counts: FloatArray) -> bool:
    """Return whether most of `counts` lie in one short interval, so that they prove no source."""
    delays = times - times[:, None]
    burst_counts = ((delays >= 0) & (delays < _BURST_DURATION)) @ counts
    return bool(burst_counts.max() >= _MAX_BURST_FRACTION * counts.sum())


def _compute_p_values(
    table: CountTable, rows: IntArray, max_ratios: FloatArray, is_reference: BoolArray
) -> FloatArray:
    """Return the binomial probability of each count or more, given its sum with the references."""
    weights = is_reference / max_ratios**2  # the nearest references give the tightest bound
    weights /= weights.max(axis=-1, keepdims=True).clip(min=np.finfo(float).tiny)
    exposures = table.exposures[rows]
    fractions = exposures / (exposures + (weights / max_ratios) @ table.exposures)
    return betainc(table.counts[rows], weights @ table.counts + 1, fractions)
