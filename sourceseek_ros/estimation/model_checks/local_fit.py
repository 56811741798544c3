"""A robust fit of one source to the counts near it, with every parameter continuous."""

from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.model_checks.count_table import CountTable
from sourceseek_ros.inference.levenberg_marquardt import QuadraticModel, minimize_cost
from sourceseek_ros.models.fields.parametric import ParametricField, SourceHypothesis
from sourceseek_ros.models.sensors.poisson import compute_half_deviance, discount_overdispersion

# Parameters are changes from the start: x, y, a time shift, then logarithms of the strength, the
# background, each shape parameter and each sensor's gain.
POSITION, FIRST_SHAPE = slice(0, 2), 5
_TIME_SHIFT, _STRENGTH, _BACKGROUND = 2, 3, 4
_TIME_SHIFT_STD = 0.5  # exposures; a count is averaged along the path that ends at its position
_SCALE_STD, _SHAPE_STD, _GAIN_STD = 1.5, 0.7, 0.3  # of the logarithms
_DIFFERENCE_STEP = 0.03  # prior standard deviations; large, since ray casting is not smooth
_MAX_ROW_COUNT = 100  # measurements nearest to the source; bounds the cost
_MAX_EFFECTIVE_COUNT = 100.0  # 1 / 0.1^2: the fitted shape is right to about 10%
_DEGREES_OF_FREEDOM = 4.0  # of the Student loss, with which a shadow or a spike has little effect


class LocalFit(NamedTuple):
    table: CountTable  # the rows that were fitted
    source: SourceHypothesis
    means: FloatArray  # the fitted count of each row
    jacobian: FloatArray  # of `means`, as (rows, parameters)
    prior_stds: FloatArray  # of the parameters


def fit_local_source(
    table: CountTable, field: ParametricField, start: SourceHypothesis, position_std: float
) -> LocalFit:
    """Fit from `start`, whose position has a standard deviation of `position_std` in m."""
    moves = _compute_moves(table)
    distances = np.where(
        table.is_saturated, np.inf, compute_norms(table.positions - start.position)
    )
    rows = distances.argsort()[: min(_MAX_ROW_COUNT, np.isfinite(distances).sum())]
    problem = _LocalProblem(table.select_rows(rows), moves[rows], field, start, position_std)
    is_free = np.ones(len(problem.prior_stds), bool)
    (scores,), _ = minimize_cost(
        problem.approximate_cost,
        np.zeros((1, len(is_free))),
        is_free=is_free,
        is_unit_scale=is_free,
        tolerance=0.05,
        max_iterations=12,
    )
    means, jacobian = problem.linearize_means(scores)
    changes = scores * problem.prior_stds
    source = SourceHypothesis(
        start.position + changes[POSITION],
        start.strength * float(np.exp(changes[_STRENGTH])),
        start.background * float(np.exp(changes[_BACKGROUND])),
        start.shape * np.exp(changes[FIRST_SHAPE : FIRST_SHAPE + len(start.shape)]),
    )
    return LocalFit(problem.table, source, means, jacobian / problem.prior_stds, problem.prior_stds)


def _compute_moves(table: CountTable) -> FloatArray:
    """Return each sensor's displacement during the exposure; 0 for its first measurement."""
    order = np.lexsort((table.times, table.sensor_ids))
    intervals = np.maximum(np.diff(table.times[order]), table.exposures[order[1:]])
    factors = (np.diff(table.sensor_ids[order]) == 0) * table.exposures[order[1:]] / intervals
    moves = np.zeros_like(table.positions)
    moves[order[1:]] = np.diff(table.positions[order], axis=0) * factors[:, None]
    return moves


class _LocalProblem:
    """Its `scores` are the parameters in units of `prior_stds`."""

    def __init__(
        self,
        table: CountTable,
        moves: FloatArray,
        field: ParametricField,
        start: SourceHypothesis,
        position_std: float,
    ) -> None:
        self.table, self._moves, self._field, self._start = table, moves, field, start
        sensor_ids, self._sensor_indices = np.unique(table.sensor_ids, return_inverse=True)
        self.prior_stds = np.array(
            [position_std, position_std, _TIME_SHIFT_STD, _SCALE_STD, _SCALE_STD]
            + [_SHAPE_STD] * len(start.shape)
            + [_GAIN_STD] * len(sensor_ids)
        )

    def linearize_means(self, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the mean counts, and their derivatives by the scores as (rows, parameters)."""
        steps = _DIFFERENCE_STEP * np.eye(len(scores))
        means = self._compute_means(np.vstack([scores, scores + steps, scores - steps]))
        upper, lower = np.split(means[1:], 2)
        return means[0], (upper - lower).T / (2 * _DIFFERENCE_STEP)

    def approximate_cost(self, starts: FloatArray) -> QuadraticModel:
        (scores,), counts = starts, self.table.counts
        means, jacobian = self.linearize_means(scores)
        weights = discount_overdispersion(1.0, counts, _MAX_EFFECTIVE_COUNT)
        ratios = 1 + 2 * weights * compute_half_deviance(counts, means) / _DEGREES_OF_FREEDOM
        cost = _DEGREES_OF_FREEDOM * np.log(ratios).sum() + scores @ scores
        weighted = jacobian.T * (weights / (ratios * means))
        descent = weighted @ (counts - means) - scores
        curvature = weighted @ jacobian + np.eye(len(scores))
        return QuadraticModel(np.array([cost]), descent[None], curvature[None])

    def _compute_means(self, scores: FloatArray) -> FloatArray:
        """Return the mean counts for each row of `scores`, as (len(scores), rows)."""
        start, changes = self._start, (scores * self.prior_stds)[:, None]
        shape_factors, gains = np.split(np.exp(changes[..., FIRST_SHAPE:]), [len(start.shape)], -1)
        log_profiles = self._field.compute_log_profile(
            self.table.positions - changes[..., _TIME_SHIFT, None] * self._moves,
            start.position + changes[..., POSITION],
            start.shape * shape_factors,
            None,
        )
        rates = start.strength * np.exp(changes[..., _STRENGTH] + log_profiles)
        rates += start.background * np.exp(changes[..., _BACKGROUND])
        return rates * gains[:, 0, self._sensor_indices] * self.table.exposures
