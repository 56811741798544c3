import numpy as np
import pytest

from sourceseek_ros.preprocessing.resistive_lag import bound_resistive_input, has_resistive_lag

TIMES = np.arange(60.0)
INPUTS = np.where((TIMES > 10) & (TIMES < 30), 3.0, 0.25)


def apply_lag(inputs, rise_time, decay_time, is_resistive):
    exponent, values = -1 if is_resistive else 1, [inputs[0]]
    for value in inputs[1:]:
        decay = np.exp(-1 / (rise_time if value > values[-1] else decay_time))
        state = value**exponent + (values[-1] ** exponent - value**exponent) * decay
        values.append(state**exponent)
    return np.array(values)


def test_only_a_lag_in_the_reciprocal_is_resistive():
    resistive, linear = (apply_lag(INPUTS, 3, 15, kind) for kind in (True, False))
    assert has_resistive_lag(TIMES, resistive, 15, 0.02)
    assert not has_resistive_lag(TIMES, linear, 15, 0.02)
    assert not has_resistive_lag(TIMES, INPUTS, 15, 0.02)
    assert not has_resistive_lag(TIMES, resistive - 1, 15, 0.02)


@pytest.mark.parametrize("seed", range(5))
def test_bounds_hold_the_input_despite_an_error_in_the_time_constant(seed):
    rng = np.random.default_rng(seed)
    inputs, factor = rng.uniform(1, 3, 50), rng.uniform(0.8, 1.3)
    values = apply_lag(inputs, 3 * factor, 15 * factor, True)
    for previous, current, expected in zip(values, values[1:], inputs[1:]):
        lower, upper = bound_resistive_input(previous, current, 1, 3 if current > previous else 15)
        assert lower <= expected <= upper < 3.5 * lower
