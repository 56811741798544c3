"""Metropolis sampling with an ensemble of walkers, started from a Laplace approximation."""

from collections.abc import Callable

import numpy as np

from sourceseek_ros.arrays import FloatArray

_WALKER_COUNT = 96
_ROUND_COUNT, _BURN_IN_ROUND_COUNT = 10, 5  # the Gaussian proposal is refitted after each round
_MOVES_PER_ROUND = 16  # Metropolis steps, which alternate between the two proposals
_THINNING = 4  # moves between retained samples
_LAPLACE_WEIGHT = 0.1  # in the proposal's covariance; keeps it regular in many dimensions
_INITIAL_SPREAD = 0.3  # of the Laplace approximation, which can be far too wide along a curve


def sample_posterior(
    compute_log_density: Callable[[FloatArray], FloatArray],
    mode: FloatArray,
    covariance: FloatArray,
    rng: np.random.Generator,
) -> FloatArray:
    """Return (count, dimension_count) samples of a density with about this mode and covariance.

    `compute_log_density` maps (count, dimension_count) points to (count,) unnormalized values.
    """
    mean, cholesky = mode, np.linalg.cholesky(covariance)
    points = mode + _INITIAL_SPREAD * rng.normal(size=(_WALKER_COUNT, len(mode))) @ cholesky.T
    log_densities = compute_log_density(points)
    # A walker that starts off the ridge would take long to return to it.
    order = np.argsort(-log_densities)[np.arange(_WALKER_COUNT) // 2]
    points, log_densities = points[order], log_densities[order]
    rounds = []
    for _ in range(_ROUND_COUNT):
        samples, whitening = [], np.linalg.inv(cholesky)
        for index in range(_MOVES_PER_ROUND):
            propose = _propose_differential if index % 2 else _propose_crank_nicolson
            moved, log_ratios = propose((points - mean) @ whitening.T, rng)
            proposals = mean + moved @ cholesky.T
            proposed_log_densities = compute_log_density(proposals)
            log_ratios += proposed_log_densities - log_densities
            is_accepted = log_ratios > -rng.exponential(size=_WALKER_COUNT)
            points = np.where(is_accepted[:, None], proposals, points)
            log_densities = np.where(is_accepted, proposed_log_densities, log_densities)
            samples.append(points)
        rounds.append(np.vstack(samples[_THINNING - 1 :: _THINNING]))
        mean, spread = rounds[-1].mean(axis=0), np.cov(rounds[-1].T)
        cholesky = np.linalg.cholesky(spread + _LAPLACE_WEIGHT * covariance)
    return np.vstack(rounds[_BURN_IN_ROUND_COUNT:])


def _propose_differential(
    points: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Step along the difference of two walkers (ter Braak 2006). The Hastings ratios are 1."""
    first, second = points[rng.integers(len(points), size=(2, len(points)))]
    return points + 10 ** rng.uniform(-1, 0, (len(points), 1)) * (first - second), np.zeros(
        len(points)
    )


def _propose_crank_nicolson(
    points: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Take a step that leaves the standard normal invariant (Cotter et al. 2013).

    Returns the proposals and their log Hastings ratios.
    """
    step_sizes = 10 ** rng.uniform(-1, 0, (len(points), 1))
    moved = np.sqrt(1 - step_sizes**2) * points + step_sizes * rng.normal(size=points.shape)
    return moved, 0.5 * (moved**2 - points**2).sum(axis=1)
