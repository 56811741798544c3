"""The exact posterior of one source of known strength (Mishra et al., appendix C)."""

import math
from typing import Any

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.base import Estimator, EstimatorContext
from sourceseek_ros.inference.credible_region import normalize_log_weights
from sourceseek_ros.types.measurement import MeasurementUpdate


class GridPosterior(Estimator):
    """Sums log likelihoods in float64, so that no cell underflows however long the search runs."""

    trusts_model = True

    def __init__(self, context: EstimatorContext, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(context, settings, rng)
        assert context.model is not None
        self.grid, self.model = context.grid, context.model
        self._log_joint = context.log_prior
        self._max_log_joint = self._log_joint.item(self._log_joint.argmax())
        self._null_log_likelihood = 0.0  # of the measurements, given no source
        self._posterior: tuple[FloatArray, float] | None = None  # and its log evidence

    def apply_update(self, update: MeasurementUpdate) -> None:
        (measurement,) = update.added
        log_joint = self._log_joint + self.model.compute_log_likelihood(measurement, self.grid)
        max_log_joint = log_joint.item(log_joint.argmax())
        if not math.isfinite(max_log_joint):
            raise BadInput(f"no source position explains a reading of {measurement.value:g}")
        self._log_joint, self._max_log_joint, self._posterior = log_joint, max_log_joint, None
        self._null_log_likelihood += self.model.get_null_log_likelihood(
            measurement.value, measurement.exposure
        )

    def get_probability(self) -> FloatArray:
        return (self._posterior or self._normalize_posterior())[0]

    def get_log_bayes_factor(self) -> float:
        return (self._posterior or self._normalize_posterior())[1] - self._null_log_likelihood

    def _normalize_posterior(self) -> tuple[FloatArray, float]:
        self._posterior = normalize_log_weights(self._log_joint, self._max_log_joint)
        return self._posterior
