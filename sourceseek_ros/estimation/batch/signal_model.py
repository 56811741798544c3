"""A background plus a sum of components, its most probable parameters, and its evidence."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.batch.components.base import Component
from sourceseek_ros.estimation.batch.likelihood import BatchLikelihood
from sourceseek_ros.inference.levenberg_marquardt import QuadraticModel, minimize_cost
from sourceseek_ros.models.sensors.fitted_noise import Terms

_STEP = 1e-6  # of a finite difference
_TOLERANCE = 0.05  # of the cost, which is -2 ln(posterior)
_MAX_PARAMETER = 8.0  # prior standard deviations; beyond it, the transforms could overflow


@dataclass(frozen=True)
class SignalModel:
    """A row of parameters holds those of the likelihood, and then those of each component."""

    likelihood: BatchLikelihood
    components: tuple[Component, ...] = ()
    fixed_excess: FloatArray | float = 0.0  # in each bin, of components that are not being fitted

    def split_parameters(self, parameters: FloatArray) -> list[FloatArray]:
        """Return views of the likelihood's parameters, and of each component's."""
        counts = [component.parameter_count for component in self.components]
        ends = np.cumsum([self.likelihood.parameter_count, *counts])
        return [parameters[..., start:end] for start, end in zip([0, *ends], ends)]

    def compute_excesses(self, parameters: FloatArray) -> FloatArray:
        """Return each component's signal, as (components, hypotheses, bins)."""
        shape = len(self.components), len(parameters), len(self.likelihood.observed)
        excesses, blocks = np.empty(shape, parameters.dtype), self.split_parameters(parameters)
        for index, component in enumerate(self.components):
            excesses[index] = component.compute_excess(blocks[index + 1])
        return excesses

    def compute_terms(self, parameters: FloatArray) -> Terms:
        parameters = parameters.clip(-_MAX_PARAMETER, _MAX_PARAMETER)
        excess = self.compute_excesses(parameters).sum(axis=0) + self.fixed_excess
        return self.likelihood.compute_terms(excess, self.split_parameters(parameters)[0])

    def compute_log_posterior(self, parameters: FloatArray, beta: float) -> FloatArray:
        """Return ln(prior * likelihood^beta) for each row. float32 makes it much faster."""
        terms = self.compute_terms(parameters.astype(np.float32)).log_likelihoods
        return beta * terms.sum(axis=1, dtype=float) - 0.5 * (parameters**2).sum(axis=1)

    def fit_starts(self, starts: FloatArray, max_iterations: int) -> list["Fit"]:
        """Return the local optimum from each row of `starts`, the most probable first."""
        is_free = np.ones(starts.shape[1], bool)
        optima, costs = minimize_cost(
            self.approximate_cost,
            starts,
            is_free=is_free,
            is_unit_scale=is_free,
            tolerance=_TOLERANCE,
            max_iterations=max_iterations,
        )
        return [Fit(self, optima[index]) for index in np.argsort(costs)]

    def approximate_cost(self, parameters: FloatArray) -> QuadraticModel:
        """Return -2 ln(posterior) with its gradient and its Gauss-Newton curvature."""
        noise, *blocks = self.split_parameters(parameters.clip(-_MAX_PARAMETER, _MAX_PARAMETER))
        count, noise_count = noise.shape
        excess, excess_slopes = np.zeros((count, len(self.likelihood.observed))), []
        excess += self.fixed_excess
        for component, block in zip(self.components, blocks):
            varied = component.compute_excess(_vary_columns(block).reshape(-1, block.shape[1]))
            varied = varied.reshape(-1, *excess.shape)
            excess += varied[0]
            excess_slopes.append((varied[1:] - varied[0]) / _STEP)

        # Vary each noise parameter, and then the excess, to which the chain rule applies.
        excess_steps = _STEP * (excess + self.likelihood.compute_backgrounds(noise))
        terms = self.likelihood.compute_terms(
            np.vstack([excess] * (noise_count + 1) + [excess + excess_steps]),
            np.vstack([*_vary_columns(noise), noise]),
        )
        log_likelihoods, residuals, weights = (t.reshape(-1, *excess.shape) for t in terms)

        def differentiate(varied: FloatArray) -> FloatArray:
            slopes = (varied[-1] - varied[0]) / excess_steps
            parts = [(varied[1:-1] - varied[0]) / _STEP, *(slopes * s for s in excess_slopes)]
            return np.concatenate(parts).swapaxes(0, 1)

        scores, jacobians = differentiate(log_likelihoods), differentiate(residuals)
        curvatures = (jacobians * weights[0][:, None]) @ jacobians.swapaxes(1, 2)
        diagonals = np.einsum("sii->si", curvatures)  # a writable view
        # A mixture's probability moves no residual, so its curvature comes from the scores.
        noise_curvatures = (scores[:, :noise_count] ** 2).sum(axis=2)
        diagonals[:, :noise_count] = np.maximum(diagonals[:, :noise_count], noise_curvatures)
        diagonals += 1
        costs = (parameters**2).sum(axis=1) - 2 * log_likelihoods[0].sum(axis=1)
        return QuadraticModel(costs, scores.sum(axis=2) - parameters, curvatures)


@dataclass(frozen=True, eq=False)
class Fit:
    """A local optimum of a model. `beta`, in its methods, is the exponent of the likelihood."""

    model: SignalModel
    parameters: FloatArray

    @cached_property
    def terms(self) -> Terms:
        return Terms(*(term[0] for term in self.model.compute_terms(self.parameters[None])))

    @cached_property
    def excesses(self) -> FloatArray:
        """Each component's signal, as (components, bins)."""
        return self.model.compute_excesses(self.parameters[None])[:, 0]

    @property
    def background(self) -> float:
        return self.model.likelihood.compute_backgrounds(self.parameters[None]).item()

    def get_block(self, index: int) -> FloatArray:
        """Return the parameters of the component at `index`, as (1, parameter_count)."""
        return self.model.split_parameters(self.parameters[None])[index + 1]

    def compute_covariance(self, beta: float) -> FloatArray:
        information, axes = self._information
        return (axes / (1 + beta * information)) @ axes.T

    def compute_log_evidence(self, beta: float) -> float:
        """Return Laplace's approximation, including the prior odds of the components."""
        log_prior = sum(math.log(component.prior_odds) for component in self.model.components)
        log_prior -= 0.5 * float(self.parameters @ self.parameters)
        log_volume = -0.5 * np.log1p(beta * self._information[0]).sum()
        return float(beta * self.terms.log_likelihoods.sum() + log_prior + log_volume)

    @cached_property
    def _information(self) -> tuple[FloatArray, FloatArray]:
        """The eigenvalues and eigenvectors of the likelihood's curvature."""
        curvature = self.model.approximate_cost(self.parameters[None]).curvatures[0]
        eigenvalues, axes = np.linalg.eigh(curvature)
        return (eigenvalues - 1).clip(0, 1e12), axes


def _vary_columns(parameters: FloatArray) -> FloatArray:
    """Return `parameters`, and a copy for each column with a step in it, on a new first axis."""
    column_count = parameters.shape[1]
    return parameters + _STEP * np.eye(column_count + 1, column_count, -1)[:, None]
