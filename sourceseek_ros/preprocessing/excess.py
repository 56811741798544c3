"""The gas that takes a sensor from one value to the next, given its baseline and its lag."""

from sourceseek_ros.preprocessing.lag import compute_deconvolution_gain, deconvolve_lag
from sourceseek_ros.preprocessing.lag_estimation import Lag
from sourceseek_ros.preprocessing.resistive_lag import bound_resistive_input
from sourceseek_ros.types.measurement import CLEAR_SIGNAL_LEVEL

_DECAY_TIME_MARGIN = 1.5  # too long a decay time only hides gas; too short a one invents it
_MAX_MASKED_FRACTION = 0.3  # of a recovering sensor's excess, that may be gas still present
_MAX_COMPRESSION = 4.0  # the factor by which a slow sensor may understate a clear signal


def bound_excess(
    previous: float, current: float, interval: float, baseline: float, threshold: float, lag: Lag
) -> tuple[float, float]:
    """Return the lower and upper bound of the gas over `interval`, in units of `threshold`.

    They differ for a slow sensor, which compresses strong signals, and while it recovers only
    shows that the concentration has fallen.
    """
    is_rising = current > previous
    if lag.is_resistive and min(previous, current) > 0:
        time_constant = lag.rise_time if is_rising else lag.decay_time
        inputs = bound_resistive_input(previous, current, interval, time_constant)
        lower, upper = (max(value - baseline, 0) / threshold for value in inputs)
        return lower, upper

    time_constant = lag.rise_time if is_rising else _DECAY_TIME_MARGIN * lag.decay_time
    gain = compute_deconvolution_gain(interval, time_constant)
    excess = (deconvolve_lag(previous, current, gain) - baseline) / threshold

    if lag.rise_time and excess > CLEAR_SIGNAL_LEVEL:
        return excess, _MAX_COMPRESSION * excess
    if lag.decay_time and not is_rising:
        return excess, max(excess, _MAX_MASKED_FRACTION * (current - baseline) / threshold)
    return excess, excess
