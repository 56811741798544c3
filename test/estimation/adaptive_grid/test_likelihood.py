import math

import numpy as np
import pytest
from scipy import integrate, stats

from sourceseek_ros.estimation.adaptive_grid.count_likelihood import CountGridLikelihood
from sourceseek_ros.estimation.adaptive_grid.likelihood import (
    LevelGridLikelihood,
)
from sourceseek_ros.models.fields.inverse_square import InverseSquare
from sourceseek_ros.models.sensors.intermittent import IntermittentSensor, IntermittentSettings
from sourceseek_ros.types.measurement import Measurement


def create_measurement(value, upper_bound=None, weight=1.0):
    return Measurement(np.zeros(2), 0.0, value, 1.0, weight, np.zeros((4, 2)), upper_bound or value)


def test_level_table_matches_sensor_likelihood():
    rng, likelihood = np.random.default_rng(0), LevelGridLikelihood()
    values, log_profiles = rng.exponential(20, 10), rng.uniform(-9, 0, (10, 30, 1))
    statistics = likelihood.compute_statistics(
        [create_measurement(value) for value in values], log_profiles
    )
    sensor = IntermittentSensor(IntermittentSettings())
    expected = sum(
        sensor.compute_log_likelihood(value, profiles[..., None] * likelihood.strengths, 1)
        - sensor.compute_log_likelihood(value, np.zeros(1), 1)
        for value, profiles in zip(values, np.exp(log_profiles))
    )
    assert likelihood.compute_log_bayes_factors(statistics) == pytest.approx(expected, abs=0.15)


def test_saturated_measurement_scores_all_stronger_sources_equally():
    saturated = create_measurement(20.0, upper_bound=math.inf)
    log_factors = LevelGridLikelihood().compute_statistics([saturated], np.zeros((1, 1, 1))).ravel()
    assert log_factors[2:] == pytest.approx(log_factors[-1])
    assert log_factors[0] < log_factors[-1]


def test_count_bayes_factors_match_numerical_integration():
    counts, profiles = np.array([2, 9, 30, 4]), np.array([0.01, 0.2, 0.9, 0.05])
    # These weights cancel the discount for overdispersion.
    measurements = [create_measurement(float(count), weight=1 + 0.04 * count) for count in counts]
    likelihood = CountGridLikelihood(InverseSquare(None, None))
    likelihood.update_totals(measurements, 1)
    statistics = likelihood.compute_statistics(measurements, np.log(profiles)[:, None, None])
    log_factors = likelihood.compute_log_bayes_factors(statistics)

    def integrate_evidence(ratio):
        backgrounds = np.linspace(1e-3, 30, 20_000)
        probabilities = stats.poisson.pmf(counts, backgrounds[:, None] * (1 + ratio * profiles))
        prior = stats.gamma.pdf(backgrounds, 0.5, scale=100)
        return integrate.trapezoid(probabilities.prod(axis=1) * prior)

    for index in (8, 10, 12):
        expected = math.log(integrate_evidence(likelihood.strengths[index]) / integrate_evidence(0))
        assert log_factors[0, 0, index] == pytest.approx(expected, abs=0.01)
