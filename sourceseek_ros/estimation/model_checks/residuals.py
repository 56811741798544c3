"""What the residuals of a LocalFit say about the model, the poses and the source's position.

They are a Gaussian process with three parts: Poisson noise; a relative error of the model; and a
slowly varying position error times the field's gradient. Both errors have unknown sizes.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.model_checks.local_fit import FIRST_SHAPE, POSITION, LocalFit
from sourceseek_ros.inference.credible_region import RADIUS_95_IN_STDS, compute_mixture_radius
from sourceseek_ros.types.reading import MAX_SENSOR_COUNT

# Standard deviations and their prior probabilities.
_POSITION_ERRORS = {0.01: 0.85, 0.04: 0.04, 0.08: 0.04, 0.16: 0.03, 0.3: 0.03, 0.6: 0.01}  # m
_MODEL_ERRORS = {0.05: 0.5, 0.15: 0.3, 0.35: 0.19, 0.8: 0.01}  # of ln(count); the last is a misfit
_CORRELATION_LENGTH = 1.0  # m, of half of the model's error; about the size of a shadow
_CORRELATION_TIME = 150.0  # s, of a localizer's error; too short a time understates that error


class ResidualAnalysis(NamedTuple):
    misfit_probability: float  # that the model is wrong by a factor of about 2 or more
    radius_95: float  # m, round the fitted position, with the least position error
    position_error: float  # m; the standard deviation that widens `radius_95` to the full radius
    log_shape_std: float  # of the field's first shape parameter


def analyze_residuals(fit: LocalFit) -> ResidualAnalysis:
    table, means = fit.table, fit.means
    residuals = np.log1p(table.counts) - np.log1p(means)
    jacobian = fit.jacobian * fit.prior_stds / (1 + means[:, None])
    levels = np.maximum(means, (table.counts + means) / 2) + 1 / 4
    noise_variances = levels / (1 + levels) ** 2
    gradients, robots = (
        jacobian[:, POSITION] / fit.prior_stds[POSITION],
        table.sensor_ids // MAX_SENSOR_COUNT,
    )
    correlations = np.exp(-abs(table.times[:, None] - table.times) / _CORRELATION_TIME)
    pose_covariance = correlations * (robots[:, None] == robots) * (gradients @ gradients.T)
    distances = compute_norms(table.positions[:, None] - table.positions)
    model_correlations = (np.exp(-distances / _CORRELATION_LENGTH) + np.eye(len(table))) / 2
    parameter_covariance = jacobian @ jacobian.T

    errors = np.array([*itertools.product(_POSITION_ERRORS, _MODEL_ERRORS)])
    log_weights = np.log(np.outer([*_POSITION_ERRORS.values()], [*_MODEL_ERRORS.values()])).ravel()
    variances = np.empty((len(errors), len(fit.prior_stds)))
    for index, (position_error, model_error) in enumerate(errors):
        covariance = parameter_covariance + position_error**2 * pose_covariance
        covariance += np.diag(noise_variances) + model_error**2 * model_correlations
        log_evidence, variances[index] = _condition_parameters(covariance, jacobian, residuals)
        log_weights[index] += log_evidence

    weights, variances = softmax(log_weights), variances * fit.prior_stds**2
    stds = np.sqrt(variances[:, POSITION].mean(axis=1))
    full_radius = compute_mixture_radius(stds, weights)
    model_weights = weights.reshape(-1, len(_MODEL_ERRORS)).sum(axis=0)
    radius = min(compute_mixture_radius(stds[: len(_MODEL_ERRORS)], model_weights), full_radius)
    return ResidualAnalysis(
        float(model_weights[-1]),
        radius,
        math.sqrt(full_radius**2 - radius**2) / RADIUS_95_IN_STDS,
        math.sqrt(weights @ variances[:, FIRST_SHAPE]),
    )


def _condition_parameters(
    covariance: FloatArray, jacobian: FloatArray, residuals: FloatArray
) -> tuple[float, FloatArray]:
    """Return the log evidence of `residuals`, and each parameter's mean square error."""
    factor = np.linalg.cholesky(covariance)
    whitened = solve_triangular(
        factor, np.column_stack([residuals, jacobian]), lower=True, check_finite=False
    )
    scores, columns = whitened[:, 0], whitened[:, 1:]
    log_evidence = -scores @ scores / 2 - np.log(factor.diagonal()).sum()
    return float(log_evidence), 1 - (columns**2).sum(axis=0) + (scores @ columns) ** 2
