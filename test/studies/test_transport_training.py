import numpy as np
import pytest
from scipy.special import softmax

from benchmarks.transport_training.episodes import simulate_searches
from benchmarks.transport_training.examples import CELL_COUNT, Example
from benchmarks.transport_training.sites import sample_leaks
from benchmarks.transport_training.trainer import train_ensemble
from sourceseek_ros.estimation.transport.calibration import load_ensemble


def test_trainer_recovers_known_probabilities():
    """The source is in a cell with probability exp(2 * feature), and its height bin is always 3."""
    rng, shape = np.random.default_rng(0), (2000, 10)
    features = rng.normal(size=(*shape, 1)).astype(np.float32)
    expected = softmax(2 * features[..., 0], axis=1)
    cells = (expected.cumsum(axis=1) > rng.random((shape[0], 1))).argmax(axis=1)
    targets = np.eye(shape[1], dtype=np.float32)[cells]
    examples = Example(features, 0 * targets, targets, np.full(shape, 3))
    outputs = train_ensemble(examples, 1, 10).compute_activations(features.reshape(-1, 1))[-1][0]
    assert np.abs(softmax(outputs[:, 0].reshape(shape), axis=1) - expected).mean() < 0.01
    assert softmax(outputs[:, 1:], axis=1)[:, 3].mean() > 0.9


def test_search_gives_examples_that_fit_the_builtin_network():
    rng = np.random.default_rng(4)
    _, example = next(simulate_searches(next(sample_leaks([], rng)), rng))
    assert example.features.shape == (CELL_COUNT, load_ensemble().matrices[0].shape[1])
    assert np.isfinite(example.features).all()
    assert example.targets.sum() == pytest.approx(1)
    assert np.count_nonzero(example.targets[CELL_COUNT // 2 :]) == 0  # cells of a wrong wind
