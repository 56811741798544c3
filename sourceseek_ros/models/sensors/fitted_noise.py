"""Robust likelihoods whose noise parameters are fitted along with the signal."""

from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray

_DEGREES_OF_FREEDOM = 4  # of Student's t; an outlier at 10 deviations costs 8 nats, and not 50
_MIN_COUNT = 1 / 6  # added to a count in its variance (Nelder and Pregibon 1987)
_MIN_RATIO = 1e-6  # replaces 0 inside a logarithm; float32 resolves it beside 1


class Terms(NamedTuple):
    """A likelihood's value at each observation, and its Gauss-Newton approximation."""

    log_likelihoods: FloatArray  # up to a constant
    residuals: FloatArray  # in standard deviations
    weights: FloatArray  # of the squared residuals, as in iteratively reweighted least squares


def compute_student_terms(residuals: FloatArray, scales: FloatArray | float) -> Terms:
    """Return the terms of Student's t, for `residuals` that are already divided by `scales`."""
    bases = 1 + residuals**2 / _DEGREES_OF_FREEDOM
    log_likelihoods = -(_DEGREES_OF_FREEDOM + 1) / 2 * np.log(bases) - np.log(scales)
    return Terms(log_likelihoods, residuals, (1 + 1 / _DEGREES_OF_FREEDOM) / bases)


def compute_count_residuals(
    counts: FloatArray, means: FloatArray, dispersions: FloatArray, squared_errors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the deviance residuals of negative binomial counts, and the counts' scales.

    The variance at mean m is `dispersions` * m + `squared_errors` * m^2.
    """
    shapes, differences = dispersions / squared_errors, counts - means
    log_ratios = np.log1p(np.maximum(differences / means, _MIN_RATIO - 1))
    log_shifted_ratios = np.log1p(np.maximum(differences / (means + shapes), _MIN_RATIO - 1))
    half_deviances = np.maximum(counts * log_ratios - (counts + shapes) * log_shifted_ratios, 0)
    residuals = np.copysign(np.sqrt(2 * half_deviances / dispersions), differences)
    return residuals, np.sqrt(dispersions + squared_errors * (counts + _MIN_COUNT))


def mix_terms(first: Terms, second: Terms, second_probability: FloatArray) -> Terms:
    """Return the terms of a mixture. Each residual is that of the more probable part."""
    first_densities = (1 - second_probability) * np.exp(first.log_likelihoods)
    second_densities = second_probability * np.exp(second.log_likelihoods)
    densities = first_densities + second_densities + 1e-35
    is_first = first_densities > second_densities
    weights = np.where(is_first, first.weights, second.weights)
    return Terms(
        np.log(densities),
        np.where(is_first, first.residuals, second.residuals),
        weights * np.maximum(first_densities, second_densities) / densities,
    )
