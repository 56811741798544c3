import numpy as np
import pytest

from sourceseek_ros.models.sensors.pooled_levels import PooledLikelihood, compute_cell_weights

# Three sensor cells (rows), and three sources whose gas peaks at one each.
RESPONSES = np.array([[5.0, 0.01, 0.01], [1.0, 5.0, 0.01], [0.2, 1.0, 5.0]], np.float32)
WEIGHTS = np.full(3, 0.1)


@pytest.mark.parametrize("strength", [3, 30, 300])
@pytest.mark.parametrize("source", range(3))
def test_true_source_is_most_likely_at_any_strength(source, strength):
    signals = strength * RESPONSES[:, source]
    likelihood = PooledLikelihood(signals, signals, WEIGHTS)
    log_likelihoods = likelihood.compute_log_likelihoods(np.log(RESPONSES.T))
    assert log_likelihoods.argmax() == source
    assert log_likelihoods.max() > likelihood.null_log_likelihood


def test_clean_air_favours_no_source():
    signals = np.zeros(3)
    likelihood = PooledLikelihood(signals, signals, WEIGHTS)
    log_likelihoods = likelihood.compute_log_likelihoods(np.log(RESPONSES.T))
    assert log_likelihoods.max() < likelihood.null_log_likelihood == 0


def test_clean_cells_do_not_lower_weight_of_gas_cells():
    signals = np.append(10.0, np.zeros(10_000))
    weights = compute_cell_weights(np.ones(len(signals)), signals)
    assert weights[0] == compute_cell_weights(np.ones(1), signals[:1])[0]
    assert weights[1:].sum() < 5
