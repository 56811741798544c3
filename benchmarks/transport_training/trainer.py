"""Minimization of the cross-entropy of the source's cell and height."""

import numpy as np
from scipy.special import softmax

from benchmarks.optimizer import Optimizer
from benchmarks.transport_training.examples import Example
from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.transport.calibration import HEIGHT_EDGES
from sourceseek_ros.inference.perceptron import Perceptron

_HIDDEN_SIZES = (48, 24)
_BATCH_SIZE = 16  # examples per update
_LEARNING_RATE, _WEIGHT_DECAY = 0.004, 0.12
_FEATURE_NOISE = 0.1  # standard deviations, shared by an example's cells; prevents memorization
_HEIGHT_LOSS_WEIGHT = 0.5


def train_ensemble(examples: Example, member_count: int, epoch_count: float) -> Perceptron:
    """Train on stacked `examples`, with seeds from 0. The result has a leading member axis."""
    members = [
        train_network(examples, epoch_count, np.random.default_rng(seed))
        for seed in range(member_count)
    ]
    return Perceptron(
        tuple(map(np.stack, zip(*(member.matrices for member in members)))),
        tuple(np.stack(biases)[:, None] for biases in zip(*(member.biases for member in members))),
    )


def train_network(examples: Example, epoch_count: float, rng: np.random.Generator) -> Perceptron:
    example_count, cell_count, feature_count = examples.features.shape
    typical_inputs = examples.features[:, ::20].reshape(-1, feature_count).astype(np.float32)
    sizes = feature_count, *_HIDDEN_SIZES, len(HEIGHT_EDGES)
    optimizer = Optimizer(sizes, typical_inputs, _WEIGHT_DECAY, rng)
    noise_scales = _FEATURE_NOISE * typical_inputs.std(axis=0)
    for progress in np.linspace(0, 1, int(epoch_count * example_count / _BATCH_SIZE)).tolist():
        rows = rng.integers(example_count, size=_BATCH_SIZE)
        batch = Example(*(column[rows] for column in examples))
        noise = noise_scales * rng.standard_normal((_BATCH_SIZE, 1, feature_count), np.float32)
        inputs = (batch.features + noise).reshape(-1, feature_count)
        activations = optimizer.compute_activations(inputs)
        outputs = activations[-1].reshape(_BATCH_SIZE, cell_count, -1)
        gradients = _compute_output_gradients(outputs, batch).reshape(len(inputs), -1)
        optimizer.apply_update(activations, gradients, _LEARNING_RATE * (1.05 - progress))
    return optimizer.export_network()


def _compute_output_gradients(outputs: FloatArray, batch: Example) -> FloatArray:
    """Return the loss's derivative by `outputs`: a cell's log likelihood, then the height bins."""
    gradients = np.zeros_like(outputs)
    gradients[..., 0] = softmax(outputs[..., 0] + batch.log_weights, axis=1) - batch.targets
    is_target = batch.targets > 0
    errors = softmax(outputs[is_target, 1:], axis=1)
    errors[np.arange(len(errors)), batch.height_bins[is_target]] -= 1
    gradients[is_target, 1:] = _HEIGHT_LOSS_WEIGHT * batch.targets[is_target, None] * errors
    gradients[np.abs(gradients) < 1e-10] = 0  # subnormal numbers are slow
    return gradients / _BATCH_SIZE
