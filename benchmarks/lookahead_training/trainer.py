"""Regression of the value network on the remaining moves of recorded episodes."""

from typing import NamedTuple

import numpy as np

from benchmarks.lookahead_training.episodes import Transition
from benchmarks.optimizer import Optimizer
from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.planning.lookahead.features import (
    FEATURE_COUNT,
    build_symmetry_permutations,
    get_mean_distance,
)
from sourceseek_ros.planning.lookahead.value_network import ValueNetwork, apply_correction

_BATCH_SIZE = 256  # transitions per gradient update
_WEIGHT_DECAY = 0.02  # decoupled, as in AdamW
_UNBOUNDED_RANGES = np.array([[[-np.inf], [np.inf]]])


class Experience(NamedTuple):
    """Transitions as arrays. Outcomes are concatenated, because their number varies by case."""

    features: FloatArray
    is_continued: BoolArray
    symmetry_counts: IntArray  # how many of the 8 symmetries hold for each transition
    outcome_probabilities: FloatArray
    successor_features: FloatArray
    transition_indices: IntArray  # of each outcome

    @classmethod
    def from_transitions(
        cls, transitions: list[Transition], symmetry_counts: list[int]
    ) -> "Experience":
        features, probabilities, successor_features, is_continued = zip(*transitions)
        return cls(
            np.array(features),
            np.array(is_continued),
            np.array(symmetry_counts),
            np.concatenate(probabilities),
            np.concatenate(successor_features),
            np.repeat(np.arange(len(transitions)), list(map(len, probabilities))),
        )

    def compute_returns(self, network: ValueNetwork, trace_decay: float) -> FloatArray:
        """Return lambda-returns that bootstrap from `network` for the unsampled outcomes."""
        indices, probabilities = self.transition_indices, self.outcome_probabilities
        values = network.predict_remaining_moves(self.features)
        successor_values = network.predict_remaining_moves(self.successor_features)
        errors = (1 + np.bincount(indices, probabilities * successor_values) - values).tolist()
        discounts = (trace_decay * self.is_continued * np.bincount(indices, probabilities)).tolist()
        for index in range(len(errors) - 2, -1, -1):
            errors[index] += discounts[index] * errors[index + 1]
        return values + np.array(errors, dtype=np.float32)


class Trainer:
    """Adam on the relative error of the remaining moves.

    Inputs are standardized with the statistics of `initial_features`.
    """

    def __init__(
        self, hidden_sizes: tuple[int, ...], initial_features: FloatArray, rng: np.random.Generator
    ) -> None:
        self.rng, self._permutations = rng, build_symmetry_permutations()
        augmented = initial_features[::8][:, self._permutations].reshape(-1, FEATURE_COUNT)
        self._optimizer = Optimizer(
            (FEATURE_COUNT, *hidden_sizes, 1), augmented, _WEIGHT_DECAY, rng
        )

    def export_network(self) -> ValueNetwork:
        return ValueNetwork(self._optimizer.export_network(), _UNBOUNDED_RANGES)

    def fit_network(
        self,
        experiences: list[Experience],
        trace_decay: float,
        update_count: int,
        learning_rate: float,
    ) -> float:
        """Apply `update_count` minibatch updates, and return the RMS relative error."""
        network = self.export_network()
        targets = np.concatenate(
            [experience.compute_returns(network, trace_decay) for experience in experiences]
        )
        features = np.concatenate([experience.features for experience in experiences])
        symmetry_counts = np.concatenate([experience.symmetry_counts for experience in experiences])
        total_loss = 0.0
        for _ in range(update_count):
            rows = self.rng.integers(len(targets), size=_BATCH_SIZE)
            permutations = self._permutations[self.rng.integers(symmetry_counts[rows])]
            batch = features.take(rows[:, None] * FEATURE_COUNT + permutations)
            activations = self._optimizer.compute_activations(batch)
            values = apply_correction(batch, activations[-1][:, 0])
            errors = (values - targets[rows]) / (values + 1)
            total_loss += float(errors @ errors) / _BATCH_SIZE
            output_gradients = errors * (values - get_mean_distance(batch)) / (values + 1)
            output_gradients = output_gradients[:, None] / _BATCH_SIZE
            self._optimizer.apply_update(activations, output_gradients, learning_rate)
        return (total_loss / update_count) ** 0.5
