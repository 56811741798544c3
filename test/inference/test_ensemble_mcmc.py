import numpy as np
import pytest

from sourceseek_ros.inference.ensemble_mcmc import sample_posterior


@pytest.mark.parametrize("covariance_factor", [0.1, 1, 4])
def test_correlated_gaussian_has_analytic_moments_from_a_wrong_covariance(covariance_factor):
    covariance = 0.03**2 * (0.99 + 0.01 * np.eye(5))
    precision = np.linalg.inv(covariance)

    def compute_log_density(points):
        return -0.5 * np.einsum("ni,ij,nj->n", points - 0.4, precision, points - 0.4)

    rng = np.random.default_rng(0)
    samples = sample_posterior(
        compute_log_density, np.full(5, 0.4), covariance_factor * covariance, rng
    )
    assert samples.mean(axis=0) == pytest.approx(0.4, abs=0.01)
    assert samples.std(axis=0) == pytest.approx(0.03, rel=0.15)


def test_skewed_density_has_analytic_quantiles():
    """The logarithm of a standard exponential variable has the density exp(x - e^x)."""
    rng, probabilities = np.random.default_rng(0), np.array([0.05, 0.5, 0.95])
    samples = sample_posterior(lambda x: (x - np.exp(x)).sum(axis=1), np.zeros(3), np.eye(3), rng)
    expected = np.log(-np.log1p(-probabilities))
    assert np.quantile(samples, probabilities) == pytest.approx(expected, abs=0.35)
