import numpy as np
import pytest
from scipy import stats

from sourceseek_ros.models.sensors.intermittent import (
    IntermittentSensor,
    IntermittentSettings,
    compute_censored_log_likelihood,
    compute_level_log_likelihood,
)


def compute_reference_log_likelihood(observed, expected):
    puff_density = stats.t.pdf(observed, 4, expected, 0.3 + 0.25 * expected)
    return np.log(0.8 * puff_density + 0.2 * stats.t.pdf(observed, 4, 0, 0.3))


def test_likelihood_is_mixture_of_student_densities():
    observed, expected = np.random.default_rng(0).uniform(0, 6, (2, 50))
    assert compute_level_log_likelihood(observed, expected) == pytest.approx(
        compute_reference_log_likelihood(observed, expected)
    )


def test_censored_likelihood_is_flat_inside_interval():
    actual = compute_censored_log_likelihood(2.0, 3.0, np.array([1.0, 2.0, 2.5, 3.0, 4.5]))
    expected = compute_reference_log_likelihood(2.0, np.array([1.0, 2.0, 2.0, 2.0, 3.5]))
    assert actual == pytest.approx(expected)


@pytest.mark.parametrize("signal", [0.0, 3.0, 200.0])
def test_outcome_probabilities_match_sampled_frequencies(signal):
    sensor, rng = IntermittentSensor(IntermittentSettings()), np.random.default_rng(1)
    values = [sensor.sample_value(signal, 1.0, rng) for _ in range(4000)]
    frequencies = np.bincount(np.searchsorted([1, 4, 20, 100], values), minlength=5) / len(values)
    probabilities = sensor.compute_outcome_probabilities(np.array([signal]), 1.0)[:, 0]
    assert frequencies == pytest.approx(probabilities, abs=0.025)
