"""A multilayer perceptron that corrects the heuristic's estimate of the remaining moves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.inference.perceptron import Perceptron, load_weights
from sourceseek_ros.planning.lookahead.features import compute_heuristic_moves, get_mean_distance

_MAX_LOG_CORRECTION = 5.0  # bounds the exponential of the network's output


@dataclass(frozen=True)
class ValueNetwork:
    """A network, and the range of cases that it was trained on."""

    perceptron: Perceptron
    training_ranges: FloatArray  # (case families, 2, case parameters): minima and maxima

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, FloatArray]) -> "ValueNetwork":
        return cls(Perceptron.from_arrays(arrays), arrays["limits"])

    def to_arrays(self) -> dict[str, FloatArray]:
        return {"limits": self.training_ranges} | self.perceptron.to_arrays()

    def is_in_training_range(self, case_parameters: FloatArray) -> bool:
        minima, maxima = self.training_ranges[:, 0], self.training_ranges[:, 1]
        return bool(((minima <= case_parameters) & (case_parameters <= maxima)).all(axis=1).any())

    def predict_remaining_moves(self, features: FloatArray) -> FloatArray:
        outputs = self.perceptron.compute_activations(features)[-1]
        return apply_correction(features, outputs[..., 0])


def apply_correction(features: FloatArray, log_correction: FloatArray) -> FloatArray:
    """Return the heuristic's moves with the search term scaled by exp(`log_correction`).

    The mean distance is a lower bound on the remaining moves, so it is not scaled.
    """
    mean_distance = get_mean_distance(features)
    scale = np.exp(np.minimum(log_correction, _MAX_LOG_CORRECTION))
    return mean_distance + (compute_heuristic_moves(features) - mean_distance) * scale


@cache
def load_builtin_network() -> ValueNetwork:
    return ValueNetwork.from_arrays(load_weights("sourceseek_ros.planning.lookahead"))
