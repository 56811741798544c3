"""Detection of single samples that no source can have caused.

A narrow plume also gives a fast gas sensor one high value between clean ones, so such a sensor's
spike must be far above everything else. Radiation and slow sensors allow stricter tests.
"""

import numpy as np
from scipy.special import bdtr

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.preprocessing.series import (
    Quantity,
    Series,
    estimate_dispersion,
    estimate_noise,
)

_MIN_SOURCE_DISTANCE = 0.15  # m; a counter's housing keeps it at least this far from a source
_MAX_CHANCE = 1e-5  # probability of the neighbours' low counts beside a real peak
_MIN_SIGNAL_SIGMAS = 10.0  # above the median; a smaller excess does no harm
_MAX_NEIGHBOUR_FRACTION = 0.1  # of a spike's height that the next sample may retain
_MIN_RECOVERY = 0.7  # of the excess, lost in one sample; a slow sensor loses half at most
_MIN_SIGNAL_COUNT = 8  # samples of gas, which show how high real puffs are
_MIN_PEAK_RATIO = 1000.0  # of a spike to the highest of those; a plume spans a ratio of 300


def find_spikes(series: Series, quantity: Quantity, has_lag: bool) -> BoolArray:
    """Return which samples are spikes. The first and the last have one neighbour, and never are."""
    is_spike = np.zeros(len(series.values), bool)
    if quantity is Quantity.RADIATION:
        is_spike[1:-1] = _find_count_spikes(series)
    elif quantity is Quantity.LEVEL:
        is_spike[1:-1] = _find_level_spikes(series.values, has_lag)
    return is_spike & ~series.is_saturated


def _find_count_spikes(series: Series) -> BoolArray:
    """Test each count against the sharpest peak that the inverse-square law allows."""
    counts = series.values.clip(min=0) / estimate_dispersion(series.values)
    fractions = 1 / (1 + (series.compute_step_lengths() / _MIN_SOURCE_DISTANCE) ** 2)
    # The higher neighbour is tested, with a margin of 2 for a shield's edge.
    fraction = np.minimum(fractions[:-1], fractions[1:]) / 2
    neighbours = np.ceil(np.maximum(counts[:-2], counts[2:]))
    totals = (neighbours + counts[1:-1]).clip(max=2**31 - 1).astype(int)
    return bdtr(neighbours, totals, fraction / (1 + fraction)) < _MAX_CHANCE


def _find_level_spikes(values: FloatArray, has_lag: bool) -> BoolArray:
    min_signal = _MIN_SIGNAL_SIGMAS * estimate_noise(values)
    heights = values[1:-1] - np.maximum(values[:-2], values[2:])
    is_isolated = heights > min_signal
    is_isolated &= np.abs(values[2:] - values[:-2]) < _MAX_NEIGHBOUR_FRACTION * heights
    if has_lag:  # a slow sensor cannot recover in one sample
        return is_isolated & (heights > _MIN_RECOVERY * (values[1:-1] - values.min()))
    excess = values[1:-1][~is_isolated] - np.median(values)
    if (excess > min_signal).sum() < _MIN_SIGNAL_COUNT:
        return np.zeros_like(is_isolated)
    return is_isolated & (heights > _MIN_PEAK_RATIO * excess.max())
