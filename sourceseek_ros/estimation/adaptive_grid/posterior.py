"""The joint posterior of a source's position, field shape and strength, on a quadtree."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.adaptive_grid.likelihood import GridLikelihood
from sourceseek_ros.estimation.adaptive_grid.quadtree import Quadtree
from sourceseek_ros.inference.resampling import resample_systematic
from sourceseek_ros.models.fields.parametric import (
    COMMON_COLUMNS,
    ParametricField,
    SourceHypothesis,
)
from sourceseek_ros.preprocessing.wind import select_transport_winds
from sourceseek_ros.types.measurement import CLEAR_SIGNAL_LEVEL, Measurement
from sourceseek_ros.types.particles import Particles

_MIN_LOG_WEIGHT = -40.0  # lower weights are clipped, because float32 denormals are slow
_MAX_CHUNK_SIZE = 1_000_000  # array elements evaluated at once, which bounds memory
_MIN_SPLIT_PROBABILITY = 0.01  # of a leaf; ten times this once there are _MAX_LEAF_COUNT leaves
_MAX_SPLIT_COUNT, _MAX_LEAF_COUNT = 12, 4000  # these bound the time of one update
_MAX_LEAF_SIZE_IN_GAS = 1.0  # m; a wider leaf cannot represent a leak that is close by
_POSITION_STD = 0.3  # of a uniform coordinate within a leaf, in side lengths
_PARTICLE_COUNT = 512
_GOLDEN_RATIO_FRACTION = (math.sqrt(5) - 1) / 2  # its multiples are evenly spread modulo 1


class QuadtreePosterior:
    """After `update_log_factors` and `normalize`, `probability` holds each leaf's."""

    def __init__(
        self, field: ParametricField, likelihood: GridLikelihood, tree: Quadtree, has_wind: bool
    ) -> None:
        self._field, self._likelihood, self._tree = field, likelihood, tree
        self._shapes, shape_prior = field.discretize_prior(has_wind)
        strength_count = len(likelihood.strengths)
        parameter_prior = np.repeat(shape_prior / strength_count, strength_count)
        self._parameter_prior = parameter_prior.astype(np.float32)  # by shape, then by strength
        self._statistics = np.zeros((len(tree), len(self._shapes), likelihood.statistic_count))
        self.update_log_factors()
        self.normalize()

    def accumulate(self, measurements: Sequence[Measurement], sign: int) -> None:
        """Add `measurements` to the sufficient statistics (sign 1), or remove them (sign -1)."""
        if measurements:
            self._likelihood.update_totals(measurements, sign)
            statistics = self._compute_statistics(measurements, slice(None))
            self._statistics += statistics * np.float32(sign)

    def update_log_factors(self) -> None:
        """Recompute the log Bayes factor of each hypothesis from the statistics."""
        logs = self._likelihood.compute_log_bayes_factors(self._statistics)
        self._log_factors = logs = logs.reshape(len(self._tree), -1)
        self._best_columns = logs.argmax(axis=1)
        self.max_log_factors = logs[np.arange(len(logs)), self._best_columns]  # of each leaf

    def get_best_hypothesis(self, leaf: int) -> SourceHypothesis:
        """Return the hypothesis of highest likelihood in `leaf`."""
        shapes, strengths = np.divmod(self._best_columns[[leaf]], len(self._likelihood.strengths))
        strength, background = self._likelihood.compute_strengths_and_backgrounds(
            self._statistics[leaf, shapes], strengths
        )
        shape = self._shapes[shapes.item()]
        return SourceHypothesis(self._tree.centres[leaf], strength.item(), background.item(), shape)

    def normalize(self, log_penalties: float | FloatArray = 0.0, exponent: float = 1.0) -> None:
        """Recompute the posterior from likelihood^`exponent` and each leaf's log penalty."""
        logs, leaf_maxima = self._log_factors, self.max_log_factors
        weights = np.subtract(logs, leaf_maxima[:, None], out=np.empty(logs.shape, np.float32))
        weights *= exponent
        self._parameter_weights = np.exp(weights.clip(_MIN_LOG_WEIGHT, 0, out=weights), out=weights)
        self._leaf_log_factors = (
            exponent * leaf_maxima + np.log(weights @ self._parameter_prior) - log_penalties
        )
        max_log_factor = self._leaf_log_factors.max()
        self.probability = self._tree.prior * np.exp(self._leaf_log_factors - max_log_factor)
        self.log_bayes_factor = float(max_log_factor + np.log(self.probability.sum()))
        self.probability /= self.probability.sum()

    def find_densest_leaf(self) -> int:
        return int((self.probability / self._tree.sizes**2).argmax())

    def split_leaves(self, added: Sequence[Measurement], history: Iterable[Measurement]) -> bool:
        """Split the leaves that are too wide for the evidence. If True, update the rest."""
        parents = np.union1d(self._select_probable_leaves(), self._select_leaves_in_gas(added))
        if not len(parents):
            return False
        children = self._tree.split(parents[np.argsort(-self.probability[parents])])
        new_leaf_count = len(self._tree) - len(self._statistics)
        self._statistics = np.pad(self._statistics, ((0, new_leaf_count), (0, 0), (0, 0)))
        self._statistics[children] = self._compute_statistics([*history], children)
        return True

    def compute_relative_likelihoods(self, is_reference: BoolArray) -> FloatArray:
        """Return each leaf's likelihood over the highest where `is_reference`, capped at 1."""
        logs = self._leaf_log_factors - self._leaf_log_factors[is_reference].max()
        return np.exp(logs.clip(_MIN_LOG_WEIGHT, 0)).astype(np.float32)

    def sample_particles(self, leaf_weights: FloatArray, count: int = _PARTICLE_COUNT) -> Particles:
        """Return a low-discrepancy sample: leaves by `leaf_weights`, parameters by posterior."""
        leaves = resample_systematic(leaf_weights, count)
        unique_leaves, rows = np.unique(leaves, return_inverse=True)
        conditionals = self._parameter_weights[unique_leaves] * self._parameter_prior
        conditionals /= conditionals.sum(axis=1, keepdims=True)
        # One cumulative sum runs through all rows, so that one search samples from each.
        uniforms = (np.arange(count) + 0.5) * _GOLDEN_RATIO_FRACTION % 1
        flat_indices = conditionals.cumsum(dtype=float).searchsorted(rows + uniforms)
        column_count = conditionals.shape[1]
        columns = (flat_indices - rows * column_count).clip(0, column_count - 1)
        shapes, strengths = np.divmod(columns, len(self._likelihood.strengths))
        signals = self._likelihood.compute_strengths_and_backgrounds(
            self._statistics[leaves, shapes], strengths
        )
        values = np.column_stack([self._tree.centres[leaves], *signals, self._shapes[shapes]])
        weights = np.full(count, 1 / count, np.float32)
        names = COMMON_COLUMNS + self._field.shape_names
        return Particles(names, values.astype(np.float32), weights)

    def _compute_statistics(
        self, measurements: Sequence[Measurement], leaves: IntArray | slice
    ) -> FloatArray:
        centres = self._tree.centres[leaves]
        position_std = (_POSITION_STD * self._tree.sizes[leaves]).astype(np.float32)
        chunk_length = max(_MAX_CHUNK_SIZE // (len(centres) * self._statistics[0].size), 1)
        total: FloatArray = np.zeros(1, np.float32)
        for start in range(0, len(measurements), chunk_length):
            chunk = measurements[start : start + chunk_length]
            positions = np.array([measurement.position for measurement in chunk])[:, None]
            winds = select_transport_winds(chunk, centres) if self._field.is_advected else None
            # The leaves are the longest axis, so they go last, where NumPy is fastest.
            log_profiles = self._field.compute_log_profile(
                positions, centres, self._shapes[:, None, None], winds, position_std
            )
            statistics = self._likelihood.compute_statistics(chunk, log_profiles.transpose(1, 2, 0))
            total = total + statistics if start else statistics
        return total

    def _select_probable_leaves(self) -> IntArray:
        """Return the most probable splittable leaves, including the densest one's neighbours."""
        if self.log_bayes_factor <= 0:
            return np.empty(0, int)
        tree, probability, densest = self._tree, self.probability, self.find_densest_leaf()
        distances = compute_norms(tree.centres - tree.centres[densest])
        is_neighbour = distances < tree.sizes + tree.sizes[densest]
        is_relevant = (probability > _MIN_SPLIT_PROBABILITY) | is_neighbour
        leaves = np.flatnonzero(is_relevant & tree.is_splittable)
        if len(tree) > _MAX_LEAF_COUNT:
            leaves = leaves[probability[leaves] > 10 * _MIN_SPLIT_PROBABILITY]
        return leaves[np.argsort(-probability[leaves])[:_MAX_SPLIT_COUNT]]

    def _select_leaves_in_gas(self, added: Sequence[Measurement]) -> IntArray:
        """Return the wide leaves near a clear signal.

        A plume starts narrow, so a wide leaf round its source fits badly and seems improbable.
        """
        tree, strongest = self._tree, max(added, key=lambda m: m.value, default=None)
        is_enabled = self._field.is_advected and len(tree) < _MAX_LEAF_COUNT / 2
        if not is_enabled or strongest is None or strongest.value <= CLEAR_SIGNAL_LEVEL:
            return np.empty(0, int)
        is_near = compute_norms(tree.centres - strongest.position) < 1.5 * tree.sizes
        return np.flatnonzero(is_near & tree.is_splittable & (tree.sizes > _MAX_LEAF_SIZE_IN_GAS))
