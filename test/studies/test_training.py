import numpy as np
import pytest

from benchmarks.lookahead_training.cases import sample_case
from benchmarks.lookahead_training.episodes import Transition
from benchmarks.lookahead_training.policy_iteration import train_network
from benchmarks.lookahead_training.trainer import Experience, Trainer
from sourceseek_ros.planning.lookahead.features import FEATURE_COUNT
from sourceseek_ros.planning.lookahead.value_network import ValueNetwork


def test_trainer_learns_mean_of_geometric_search_length():
    """Each step terminates with probability 1/8 in a constant state, so the mean is 8 steps."""
    features = np.ones(FEATURE_COUNT, np.float32)
    transitions = [
        Transition(features, np.array([7 / 8]), features[None], index < 29) for index in range(30)
    ]
    experience = Experience.from_transitions(transitions, [8] * 30)
    trainer = Trainer((8,), experience.features, np.random.default_rng(0))
    assert trainer.export_network().predict_remaining_moves(features[None]) < 3
    for _ in range(6):
        trainer.fit_network([experience], trace_decay=0.95, update_count=300, learning_rate=1e-2)
    assert trainer.export_network().predict_remaining_moves(features[None]) == pytest.approx(
        8, rel=0.05
    )


def test_training_is_deterministic_and_network_round_trips_through_file(tmp_path):
    (_, first), (_, second) = (
        [network for network, _ in train_network(seed=3, round_count=2, steps_per_round=40)]
        for _ in range(2)
    )
    np.savez(tmp_path / "weights.npz", **first.to_arrays())
    loaded = ValueNetwork.from_arrays(dict(np.load(tmp_path / "weights.npz", allow_pickle=False)))
    assert second.perceptron.matrices[-1].any()
    np.testing.assert_equal(loaded.to_arrays(), second.to_arrays())


def test_case_likelihoods_match_model_without_lower_bound():
    case = sample_case(np.random.default_rng(0), is_calm=True)
    model, centres = case.context.model, case.grid.centres
    expected = model.sensor.compute_outcome_probabilities(
        model.field.compute_offset_signal(centres[3] - centres), 1.0
    )
    assert expected[1][expected[1] > 0].min() < 1e-7
    np.testing.assert_allclose(
        case.get_likelihoods(3).reshape(expected.shape), expected, 1e-4, 1e-25
    )
