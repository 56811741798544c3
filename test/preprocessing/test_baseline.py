import numpy as np
import pytest
from scipy import stats

from sourceseek_ros.preprocessing.baseline import (
    estimate_baseline,
    estimate_detection_threshold,
    estimate_drifting_baseline,
)


@pytest.mark.parametrize("quantile", [0.1, 0.16, 0.25, 0.35])
def test_baseline_noise_is_standard_deviation_of_normal_values(quantile):
    values = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000, 400, 2)
    baseline = estimate_baseline(values, quantile)
    assert baseline.noise == pytest.approx(2, rel=1e-3)
    assert np.mean(values < baseline.level) == pytest.approx(quantile, abs=1e-4)


def test_baseline_is_robust_to_signal_dropouts_and_outliers():
    rng = np.random.default_rng(0)
    values = rng.normal(400, 2, 2000)
    values[1000:] += rng.uniform(0, 200, 1000)
    values[:10], values[10:20] = 0, 1e6
    baseline = estimate_baseline(values)
    assert baseline.level == pytest.approx(400, abs=1)
    assert baseline.noise == pytest.approx(2, rel=0.5)
    assert baseline.peak == pytest.approx(600, abs=5)


@pytest.mark.parametrize("seed", range(5))
def test_threshold_is_three_sigmas_when_most_values_contain_signal(seed):
    rng = np.random.default_rng(seed)
    values = 400 + 2 * rng.normal(size=300)
    values[60:] += rng.exponential(200, 240)
    assert estimate_detection_threshold(values) == pytest.approx(6, rel=0.35)


@pytest.mark.parametrize("seed", range(5))
def test_threshold_of_noise_clipped_at_zero_is_of_the_order_of_sigma(seed):
    values = np.maximum(np.random.default_rng(seed).normal(0, 0.1, 300), 0)
    assert 0.1 < estimate_detection_threshold(values) < 0.3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param([7] * 30, 0, id="constant"),
        pytest.param([512] * 30 + [513, 512] * 2, 1, id="resolution"),
        pytest.param([0] * 30 + [1e-20] + [5, 6] * 5, pytest.approx(0.006), id="dynamic_range"),
    ],
)
def test_threshold_of_noiseless_sensor(values, expected):
    assert estimate_detection_threshold(np.array(values, float)) == expected


def test_drifting_baseline_follows_drift_but_not_puff():
    times = np.arange(600.0)
    drift = 50 + 0.01 * times
    values = drift + np.random.default_rng(0).normal(0, 1 / 3, 600)
    values[300:320] += 20
    baselines = [estimate_drifting_baseline(times, values, time, threshold=1.0) for time in times]
    assert baselines == pytest.approx(drift, abs=0.6)
