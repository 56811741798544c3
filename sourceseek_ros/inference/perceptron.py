"""A multilayer perceptron with ReLU activations."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources

import numpy as np

from sourceseek_ros.arrays import FloatArray


@dataclass(frozen=True)
class Perceptron:
    """Arrays with a further leading axis are an ensemble; its biases are then (members, 1, n)."""

    matrices: tuple[FloatArray, ...]
    biases: tuple[FloatArray, ...]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, FloatArray]) -> "Perceptron":
        layers = range(len(arrays) // 2)
        matrices = tuple(arrays[f"matrix_{layer}"] for layer in layers)
        return cls(matrices, tuple(arrays[f"bias_{layer}"] for layer in layers))

    def to_arrays(self) -> dict[str, FloatArray]:
        arrays: dict[str, FloatArray] = {}
        for layer, (matrix, bias) in enumerate(zip(self.matrices, self.biases)):
            arrays |= {f"matrix_{layer}": matrix, f"bias_{layer}": bias}
        return arrays

    def compute_activations(self, inputs: FloatArray) -> list[FloatArray]:
        """Return the input of each layer, followed by the network's output."""
        activations = [inputs]
        for matrix, bias in zip(self.matrices, self.biases):
            output = activations[-1] @ matrix
            output += bias
            if matrix is not self.matrices[-1]:
                np.maximum(output, 0, out=output)
            activations.append(output)
        return activations


def load_weights(package: str) -> dict[str, FloatArray]:
    """Return the arrays of the file weights.npz in `package`."""
    with (resources.files(package) / "weights.npz").open("rb") as file:
        return dict(np.load(file, allow_pickle=False))
