"""Detection of samples that are not measurements: error codes, stuck values and dropouts."""

import math

import numpy as np
from scipy import ndimage

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.preprocessing.baseline import estimate_baseline
from sourceseek_ros.preprocessing.series import (
    MIN_DISPLACEMENT,
    Quantity,
    Series,
    estimate_dispersion,
    find_runs,
)

MIN_STUCK_LENGTH = 5  # samples; a shorter run of equal values may be a held output

_NINES = [float("9" * digits + suffix) for digits in range(3, 10) for suffix in ("", ".9", ".99")]
_INTEGER_LIMITS = [2.0**bits - offset for bits in (15, 16, 31, 32) for offset in (0, 1)]
# The values by which instruments and loggers conventionally mark a missing measurement.
SENTINELS = frozenset(
    [
        -1.0,
        -99.0,
        -99.9,
        -99.99,
        *(sign * value for value in _NINES + _INTEGER_LIMITS for sign in (1, -1)),
    ]
)

_MIN_GAP_RATIO = 3.0  # of a code's distance from the median to that of every real value
_MIN_CODE_RUN_COUNT = 3  # separate runs of a value that is no sentinel; one may be a real puff
_MIN_CODE_STEP_COUNT = 30  # of the resolution, from the median; nearer values recur by chance
_MAX_CODE_NEIGHBOUR = 0.02  # of its excess; a clipped peak has flanks, and an error code has none
_MIN_FLANK = 0.1  # of the excess, beside a run of the highest value, for it to be a clipped peak
_MAX_CHANCE = 1e-6  # probability of a run in a working sensor, below which the run is a fault
_MAX_STARTUP_LENGTH = 10  # samples; as long as the longest transport delay
_CONTEXT_LENGTH = 16  # samples on each side of a run, which give the probability of a repeat
_RATE_LENGTH = 8  # samples on each side of a run of zeros, which give the count rate
_SHIELD_TRANSMISSION = 0.6  # the fraction of that rate which a brief shadow may leave
_BACKGROUND_QUANTILE = 0.2  # of the counts; a search starts far from the source
_MIN_BASELINE_SIGMAS = 4.0  # above 0, for a value of 0 to be impossible
_MIN_RUN_SIGMAS = 2.0  # the same for a run of zeros
_MAX_ZERO_FRACTION = 0.5  # if zeros are more frequent, they are the baseline


def find_error_codes(series: Series) -> BoolArray:
    """Return which samples hold a sentinel, or a repeated value unrelated to all the others."""
    values = series.values
    is_code = np.zeros(len(values), bool)
    for sentinel in SENTINELS.intersection(values.tolist()):
        if is_error_code(sentinel, values):
            is_code |= values == sentinel
    if (~is_code).any():
        for value in values[~is_code].min(), values[~is_code].max():
            if value and _is_unrelated_value(value, values[~is_code]):
                is_code |= values == value
    return is_code & ~series.is_saturated


def is_error_code(sentinel: float, values: FloatArray) -> bool:
    """Return whether `sentinel` cannot be a measurement by the sensor that gave `values`."""
    others = values[[value not in SENTINELS for value in values.tolist()]]
    if not len(others):
        return False
    # Without rounding, a sensor never hits a sentinel by chance.
    is_continuous = (others != others.round(3)).mean() > 0.5 and sentinel == round(sentinel)
    is_outside = not others.min() <= sentinel <= others.max()
    return bool(is_continuous and is_outside) or _is_beyond_gap(sentinel, others)


def find_stuck_values(series: Series, quantity: Quantity) -> BoolArray:
    """Return which samples are in a run of equal values that the sensor's noise cannot explain."""
    values, is_repeat = series.values, np.diff(series.values) == 0
    is_stuck = np.zeros(len(values), bool)
    starts, stops = find_runs(is_repeat)
    is_long = stops - starts >= MIN_STUCK_LENGTH
    if not is_long.any() or is_repeat.all():
        return is_stuck
    # A noiseless sensor repeats its value at rest, so only moves count, if it moves at all.
    is_move = series.compute_step_lengths() > MIN_DISPLACEMENT
    is_move |= not is_move.any()
    # Clipping at the lowest value, or a converter's step above the noise, repeats the baseline.
    lowest = values.min() + 2 * np.abs(np.diff(values))[~is_repeat].min()
    lowest = lowest if quantity is Quantity.LEVEL else 0.0
    for start, stop in zip(starts[is_long].tolist(), stops[is_long].tolist()):
        if values[start] <= lowest and not _is_below_baseline(
            values[start], values, _MIN_BASELINE_SIGMAS
        ):
            continue
        if stop < _MAX_STARTUP_LENGTH and not start:  # a buffer that repeats its first value
            continue
        if series.is_saturated[start] or _is_clipped_peak(values, start, stop):
            continue
        probability = _estimate_repeat_probability(is_repeat, start, stop)
        if quantity is not Quantity.LEVEL:  # the mode of a Poisson distribution
            probability = max(probability, 1 / math.sqrt(1 + math.tau * max(values[start], 0)))
        is_stuck[start:stop] = probability ** is_move[start : stop - 1].sum() < _MAX_CHANCE
    return is_stuck


def find_dropouts(series: Series, quantity: Quantity) -> BoolArray:
    """Return which samples are 0 although the sensor's baseline is clearly higher."""
    values, is_zero = series.values, series.values == 0
    is_dropout = np.zeros(len(values), bool)
    if quantity is Quantity.PARTICLES or not 0 < is_zero.mean() < _MAX_ZERO_FRACTION:
        return is_dropout
    if quantity is Quantity.LEVEL:
        # Noise that is clipped at 0 gives scattered zeros, and not one run of them.
        is_one_run = (
            not is_zero[0]
            and ndimage.label(is_zero)[1] == 1
            and is_zero.sum() >= MIN_STUCK_LENGTH - 1
        )
        sigmas = _MIN_RUN_SIGMAS if is_one_run else _MIN_BASELINE_SIGMAS
        return is_zero & _is_below_baseline(0.0, values, sigmas)
    counts = values / estimate_dispersion(values[~is_zero])
    for (run,) in ndimage.find_objects(ndimage.label(is_zero)[0]):
        sides = counts[: run.start][-_RATE_LENGTH:], counts[run.stop :][:_RATE_LENGTH]
        if len(sides[1]):
            rate = _SHIELD_TRANSMISSION * min(np.median(side) for side in sides if len(side))
        elif run.stop - run.start >= _RATE_LENGTH:
            # The run goes on. The counter may be behind a shield, which leaves the background.
            rate = _SHIELD_TRANSMISSION * np.quantile(counts[: run.start], _BACKGROUND_QUANTILE)
        else:
            break
        is_dropout[run] = math.exp(-rate * (run.stop - run.start - 0.5)) < _MAX_CHANCE
    return is_dropout


def _is_beyond_gap(value: float, others: FloatArray) -> bool:
    median = np.median(others)
    reach = (np.sign(value - median) * (others - median)).max()
    return bool(abs(value - median) > _MIN_GAP_RATIO * max(reach, np.median(abs(others - median))))


def _is_unrelated_value(value: float, values: FloatArray) -> bool:
    """Return whether `value` recurs far from all other `values`, and without flanks."""
    is_equal = values == value
    if ndimage.label(is_equal)[1] < _MIN_CODE_RUN_COUNT or is_equal.mean() > _MAX_ZERO_FRACTION:
        return False
    others, median = values[~is_equal], np.median(values[~is_equal])
    neighbours = values[ndimage.binary_dilation(is_equal) & ~is_equal]
    flank = np.quantile((neighbours - median) / ((value - median) or np.inf), 0.75)
    resolution = np.diff(np.unique(others)).min(initial=np.inf)
    is_far = abs(value - median) > _MIN_CODE_STEP_COUNT * resolution
    return bool(is_far and flank < _MAX_CODE_NEIGHBOUR) and _is_beyond_gap(value, others)


def _is_below_baseline(value: float, values: FloatArray, sigmas: float) -> bool:
    others = values[values != value]
    baseline = estimate_baseline(others)
    margin = sigmas * baseline.noise
    is_rare = len(others) > _MAX_ZERO_FRACTION * len(values)
    return bool(is_rare and margin and value < min(baseline.level - margin, others.min()))


def _is_clipped_peak(values: FloatArray, start: int, stop: int) -> bool:
    """Return whether a run is the highest value, and has a flank or recurs as saturation does."""
    if values[start] < values.max():
        return False
    others = np.delete(values, slice(start, stop))
    excess = (others - others.min()) / (values[start] - others.min())
    flanks = excess[max(start - 1, 0) : start + 1] - np.median(excess)
    return bool(flanks.max() > _MIN_FLANK or excess.max() == 1)


def _estimate_repeat_probability(is_repeat: BoolArray, start: int, stop: int) -> float:
    """Return the frequency of repeats outside a run, near it or overall, whichever is higher."""
    others = np.delete(is_repeat, slice(start, stop - 1))
    nearby = others[max(start - _CONTEXT_LENGTH, 0) : start + _CONTEXT_LENGTH]
    return max((pairs.sum() + 0.5) / (len(pairs) + 1) for pairs in (others, nearby))
