"""The network that turns the physical models' fits and the local signal into probabilities.

Each model is wrong in some rooms, and its likelihood is overconfident where it is. The network was
trained on the cross-entropy of the true position and height in random simulated searches
(benchmarks/transport_training), so that its probabilities are calibrated over such worlds.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.inference.perceptron import Perceptron, load_weights

# m; the edges of the bins of the source's z minus `VerticalProfile.heights`.
HEIGHT_EDGES = np.array([-1.0, -0.6, -0.35, -0.12, 0.12, 0.35, 0.6, 1.0])
_CENTRAL_BIN = len(HEIGHT_EDGES) // 2 - 1


class Calibration(NamedTuple):
    log_likelihoods: FloatArray  # (cells,), up to a constant
    height_probabilities: FloatArray  # (cells, bins), given a source in the cell
    wind_probabilities: FloatArray  # (hypotheses,)

    @property
    def level_probabilities(self) -> FloatArray:
        """For each cell: that its source is in the central bin, and so level with the gas."""
        return self.height_probabilities[:, _CENTRAL_BIN]

    @property
    def offset_probabilities(self) -> FloatArray:
        """For each cell: that its source is beyond the three central bins."""
        return 1 - self.height_probabilities[:, _CENTRAL_BIN - 1 : _CENTRAL_BIN + 2].sum(axis=1)


def apply_calibration(
    features: FloatArray, log_prior: FloatArray, wind_priors: FloatArray
) -> Calibration:
    """Average the posteriors of the ensemble's members, and sum over the wind hypotheses.

    `features` is (hypotheses, cells, features), and `wind_priors` each hypothesis's probability.
    """
    outputs = load_ensemble().compute_activations(np.concatenate(list(features)))[-1].astype(float)
    outputs = outputs.reshape(len(outputs), *features.shape[:2], -1)
    log_likelihoods = outputs[..., 0] - outputs[..., 0].max(axis=(1, 2), keepdims=True)
    likelihoods = wind_priors[:, None] * np.exp(np.maximum(log_likelihoods, -50))
    prior = np.exp(log_prior - log_prior.max())
    likelihoods /= (likelihoods @ prior).sum(axis=1)[:, None, None]
    likelihoods = likelihoods.mean(axis=0)
    heights = softmax(outputs[..., 1:], axis=-1).mean(axis=0)
    cell_likelihoods = likelihoods.sum(axis=0)
    return Calibration(
        np.log(cell_likelihoods),
        np.einsum("wc,wch->ch", likelihoods / cell_likelihoods, heights),
        likelihoods @ prior,
    )


@cache
def load_ensemble() -> Perceptron:
    return Perceptron.from_arrays(load_weights("sourceseek_ros.estimation.transport"))
