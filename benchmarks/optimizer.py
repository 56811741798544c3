"""AdamW for a multilayer perceptron, with a moving average of its parameters."""

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.inference.perceptron import Perceptron

_WARMUP_UPDATES = 300  # the learning rate rises linearly over these, in place of bias correction
_AVERAGING_RATE = 0.005  # per update, of the moving average of the parameters


class Optimizer:
    """Starts from a network whose output is 0. `sizes` includes the input and the output.

    Inputs are standardized with the statistics of `typical_inputs`.
    """

    def __init__(
        self,
        sizes: tuple[int, ...],
        typical_inputs: FloatArray,
        weight_decay: float,
        rng: np.random.Generator,
    ) -> None:
        self._input_mean = typical_inputs.mean(axis=0)
        self._input_scale = 1 / (typical_inputs.std(axis=0) + 0.2)
        self._weight_decay = weight_decay
        matrices = [
            rng.normal(0, input_size**-0.5, (input_size, output_size))
            for input_size, output_size in zip(sizes, sizes[1:])
        ]
        matrices[-1] *= 0
        self._network = Perceptron(  # takes standardized inputs
            tuple(matrix.astype(np.float32) for matrix in matrices),
            tuple(np.zeros(size, np.float32) for size in sizes[1:]),
        )
        self._parameters = [*self._network.matrices, *self._network.biases]
        self._first_moments = [0 * parameter for parameter in self._parameters]
        self._second_moments = [0 * parameter for parameter in self._parameters]
        self._averages = [parameter.copy() for parameter in self._parameters]
        self._update_count = 0

    def export_network(self) -> Perceptron:
        """Return the averaged parameters, with the standardization folded into the first layer."""
        arrays = [average.copy() for average in self._averages]
        matrices, biases = arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :]
        matrices[0] *= self._input_scale[:, None]
        biases[0] -= self._input_mean @ matrices[0]
        return Perceptron(tuple(matrices), tuple(biases))

    def compute_activations(self, inputs: FloatArray) -> list[FloatArray]:
        return self._network.compute_activations((inputs - self._input_mean) * self._input_scale)

    def apply_update(
        self, activations: list[FloatArray], output_gradients: FloatArray, learning_rate: float
    ) -> None:
        """Take one step. `output_gradients` is the loss's derivative by `activations[-1]`."""
        gradients = self._compute_gradients(activations, output_gradients)
        self._update_count += 1
        learning_rate *= min(self._update_count / _WARMUP_UPDATES, 1)
        for parameter, gradient, first_moment, second_moment, average in zip(
            self._parameters, gradients, self._first_moments, self._second_moments, self._averages
        ):
            # beta1 = 0.9 and beta2 = 0.99. The 1e-20 terms prevent subnormal numbers.
            first_moment += 0.1 * (gradient - first_moment + 1e-20)
            second_moment += 0.01 * (gradient**2 - second_moment + 1e-20)
            adam_step = first_moment / (np.sqrt(second_moment) + 1e-7)
            parameter -= learning_rate * (adam_step + self._weight_decay * parameter)
            average += _AVERAGING_RATE * (parameter - average)

    def _compute_gradients(
        self, activations: list[FloatArray], delta: FloatArray
    ) -> list[FloatArray]:
        """Backpropagate `delta`. The result is in the order of `_parameters`."""
        matrix_gradients, bias_gradients = [], []
        for layer in reversed(range(len(activations) - 1)):
            matrix_gradients.append(activations[layer].T @ delta)
            bias_gradients.append(delta.sum(axis=0))
            if layer:
                delta = delta @ self._network.matrices[layer].T * (activations[layer] > 0)
        return matrix_gradients[::-1] + bias_gradients[::-1]
