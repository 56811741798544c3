"""The likelihood of an analog sensor's signals, pooled by cell, for a source of unknown strength.

Each cell's mean has the density of `intermittent`. The errors of a transport model are correlated
between cells, so each density is raised to a weight, and the sum of the weights is limited.
"""

import numpy as np
from scipy import sparse

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.models.sensors.intermittent import (
    compute_censored_log_likelihood,
    compute_log_level,
)

MAX_EFFECTIVE_COUNT = 9  # measurements in one cell; more do not reduce the model's error

_CELL_WEIGHT = 0.07  # of a cell with one measurement
_MAX_TOTAL_WEIGHT = 3.5  # of the cells with gas, and separately of the clean cells
_PEAK_WEIGHT = 10.0  # extra factor where the measured or expected signal reaches the highest one
_DEFICIT_PENALTY = 15.0  # per unit of level by which the highest signals are underpredicted
_DEFICIT_TOLERANCE = 0.7  # level; a factor of 2 is not penalized
# Gas that returns from outside the plane is not modelled, so a cell below the highest level may be
# underpredicted at no cost, by a fraction of its difference from that level.
_SLACK_FRACTION, _MAX_SLACK = 0.7, 1.4
_STRENGTHS = np.geomspace(0.3, 1000, 12)  # detection thresholds times m^2/s
_LOG_RESPONSE_STEP = 0.2
_LOG_RESPONSES = np.arange(-10, 6.1, _LOG_RESPONSE_STEP)  # at which the likelihood is tabulated
_EXPECTED_LEVELS = compute_log_level(np.exp(_LOG_RESPONSES)[:, None] * _STRENGTHS).astype(
    np.float32
)


def compute_cell_weights(
    counts: FloatArray, signals: FloatArray, fractions: float | FloatArray = 1.0
) -> FloatArray:
    """Return the likelihood exponent of `signals` in cells with `counts` measurements.

    Each signal represents `fractions` of its cell's measurements.
    """
    weights = _CELL_WEIGHT * np.sqrt(np.minimum(counts, MAX_EFFECTIVE_COUNT)) * fractions
    has_gas = (signals > 1).astype(int)
    totals = np.bincount(has_gas, weights)[has_gas]
    return weights * np.minimum(1, _MAX_TOTAL_WEIGHT / totals)


class PooledLikelihood:
    """Tabulates the terms of one set of signals once, for any number of responses."""

    def __init__(self, signals: FloatArray, upper_bounds: FloatArray, weights: FloatArray) -> None:
        expected = np.append(_EXPECTED_LEVELS, np.float32(0))
        terms = _compute_terms(signals, upper_bounds, weights, expected)
        self._table = terms[:, :-1].reshape(-1, len(_STRENGTHS))
        self.null_log_likelihood = float(terms[:, -1].sum())  # if there is no source

    def compute_log_likelihoods(self, log_responses: FloatArray) -> FloatArray:
        """Return each source's log likelihood, averaged over the strengths.

        `log_responses` is ln of the signal per unit strength, as (sources, signals).
        """
        sums = _select_table_rows(log_responses) @ self._table
        maxima = sums.max(axis=1)
        return maxima + np.log(np.exp(sums - maxima[:, None], dtype=float).mean(axis=1))


def _compute_terms(
    signals: FloatArray, upper_bounds: FloatArray, weights: FloatArray, expected: FloatArray
) -> FloatArray:
    """Return the weighted log density of each cell for each `expected` level, at most 0."""
    lower, upper = compute_log_level(np.array([signals, upper_bounds], np.float32))[..., None]
    zero = np.zeros(1, np.float32)
    slack = np.minimum(_SLACK_FRACTION * (lower.max() - lower), _MAX_SLACK)
    log_densities = compute_censored_log_likelihood(np.maximum(lower - slack, 0), upper, expected)
    log_densities -= compute_censored_log_likelihood(zero, zero, zero)
    # The highest signals are nearest to the source, where the wind's error has had least effect.
    peak_ratios = np.exp(np.minimum(np.maximum(lower, expected) - lower.max(), 0))
    terms = weights.astype(np.float32)[:, None] * (1 + _PEAK_WEIGHT * peak_ratios) * log_densities
    # The density's heavy tails would let a source ignore the highest signals as outliers.
    peak_fractions = np.exp(2 * (lower - lower.max()))
    peak_fractions /= peak_fractions.sum()
    deficits = np.maximum(lower - expected - _DEFICIT_TOLERANCE, 0)
    return terms - _DEFICIT_PENALTY * peak_fractions * deficits


def _select_table_rows(log_responses: FloatArray) -> sparse.csr_matrix:
    """Return the 0/1 matrix that sums, for each source, one table row per signal."""
    source_count, signal_count = log_responses.shape
    row_count = len(_LOG_RESPONSES)
    steps = log_responses * (1 / _LOG_RESPONSE_STEP)
    steps += 0.5 - float(_LOG_RESPONSES[0]) / _LOG_RESPONSE_STEP
    rows = steps.clip(0, row_count - 1, out=steps).astype(np.int32, order="C")
    rows += row_count * np.arange(signal_count, dtype=np.int32)
    starts = np.arange(source_count + 1, dtype=np.int32) * signal_count
    return sparse.csr_matrix(
        (np.ones(rows.size, np.float32), rows.ravel(), starts),
        (source_count, signal_count * row_count),
    )
