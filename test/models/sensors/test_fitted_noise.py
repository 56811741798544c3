import numpy as np
import pytest
from scipy import stats

from sourceseek_ros.models.sensors.fitted_noise import (
    compute_count_residuals,
    compute_student_terms,
    mix_terms,
)


def test_count_residual_is_the_signed_root_of_the_negative_binomial_deviance():
    counts, mean, shape = np.array([0.0, 3, 19, 21, 400]), 20.0, 25.0

    def compute_log_mass(means):
        return stats.nbinom.logpmf(counts, shape, shape / (shape + means))

    deviances = 2 * (compute_log_mass(counts + 1e-9) - compute_log_mass(mean))
    residuals, _ = compute_count_residuals(counts, np.full(5, mean), 1.0, 1 / shape)
    assert residuals == pytest.approx(np.sign(counts - mean) * np.sqrt(deviances))


def test_mixture_is_proportional_to_that_of_student_densities():
    values = np.linspace(-10, 10, 9)
    first, second = compute_student_terms(values / 2, 2.0), compute_student_terms(values - 5, 1.0)
    densities = 0.7 * stats.t.pdf(values, 4, 0, 2) + 0.3 * stats.t.pdf(values, 4, 5, 1)
    assert np.ptp(mix_terms(first, second, 0.3).log_likelihoods - np.log(densities)) < 1e-9
