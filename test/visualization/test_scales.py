import numpy as np
import pytest

from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.wind_samples import WindSamples
from sourceseek_ros.visualization.scales import (
    SIGNAL_COLORS,
    compute_signal_scale,
    compute_wind_scale,
)


def create_readings(values, robot=0):
    return [Reading(np.zeros(2), value, robot=robot) for value in values]


def create_noise(count=300):
    return np.random.default_rng(0).normal(0, 0.1, count)


def test_every_nonzero_sparse_count_is_shown():
    counts = [0, 0, 1, 0, 40.0, 0]
    assert compute_signal_scale(create_readings(counts)).excesses.tolist() == counts


@pytest.mark.parametrize(
    "values",
    [
        [],
        5 + create_noise(4),
        5 + create_noise(),
        create_noise().clip(min=0),
        5 + create_noise().round(1),
        5 + create_noise() + np.linspace(0, 2, 300),
    ],
    ids=["empty", "few", "offset", "clipped", "quantized", "drifting"],
)
def test_analog_noise_is_not_shown(values):
    assert not compute_signal_scale(create_readings(values)).excesses.any()


def test_weak_and_strong_signals_span_the_scale_despite_different_baselines():
    values = 5 + create_noise()
    values[[60, 70]] += [2, 500]
    scale = compute_signal_scale(create_readings(values) + create_readings(90 + create_noise(), 1))
    assert np.flatnonzero(scale.excesses).tolist() == [60, 70]
    assert (scale.minimum, scale.maximum) == pytest.approx((2, 500), abs=0.4)
    assert scale.compute_colors(scale.excesses[[60, 70]]) == pytest.approx(SIGNAL_COLORS[[0, -1]])


def test_reference_arrow_has_a_round_speed_and_the_length_of_the_spacing():
    positions = np.mgrid[0:6:0.75, 0:3:0.75].reshape(2, -1).T
    velocities = np.tile([0.3, 0.28], (len(positions), 1))
    assert compute_wind_scale(WindSamples(positions, velocities)) == (0.4, 0.75)
    assert compute_wind_scale(WindSamples(positions[:1], 0 * velocities[:1])) == (0.1, 1)
