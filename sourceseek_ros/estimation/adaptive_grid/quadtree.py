"""Candidate source positions as squares that start large and are split where evidence points."""

import math

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.geometry.grid import Grid

_MARGIN_FRACTION = 0.15  # of the grid's longer side: the border that holds an outside source
_CHILD_OFFSETS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])  # (row, column), in child sides


class Quadtree:
    """Covers `grid` and a margin round it. Arrays are indexed by leaf.

    A leaf of level k is a square of 2^k cells a side, and is never split below `min_size` in m.
    `outside_probability` is spread evenly over the margin and the cells with no prior. It starts
    with at most `max_initial_count` leaves, so that an update's cost does not grow with the grid.
    """

    def __init__(
        self,
        grid: Grid,
        log_prior: FloatArray,
        min_size: float,
        outside_probability: float,
        max_initial_count: int,
    ) -> None:
        self.grid = grid
        self.cell_prior = np.exp(log_prior - log_prior.max()).astype(np.float32)
        self.cell_prior /= self.cell_prior.sum()
        self._min_level = max(math.floor(math.log2(min_size / grid.resolution + 1e-9)), 0)
        level = self._min_level
        while True:
            side = 2**level  # cells
            margin = math.ceil(_MARGIN_FRACTION * max(grid.shape) / side)  # leaves
            shape = [math.ceil(cell_count / side) + 2 * margin for cell_count in grid.shape]
            if shape[0] * shape[1] <= max_initial_count:
                break
            level += 1
        self._margin = margin * side  # cells
        self._prior_pyramid = self._build_prior_pyramid(shape, level, outside_probability)
        self._priors = self._prior_pyramid[level].reshape(2, -1).copy()
        self._corners = np.indices(shape).reshape(2, -1).T * side  # each leaf's first (row, column)
        self._levels = np.full(len(self._corners), level)
        rows, columns = ((np.arange(count) + self._margin) // side for count in grid.shape)
        self.cell_leaves = rows[:, None] * shape[1] + columns  # the leaf of each grid cell
        self._update_leaf_arrays()

    def __len__(self) -> int:
        return len(self._levels)

    @property
    def is_splittable(self) -> BoolArray:
        return self._levels > self._min_level

    def split(self, parents: IntArray) -> IntArray:
        """Split each of `parents` in four and return the children. One keeps the parent's index."""
        new_leaves = len(self) + np.arange(3 * len(parents)).reshape(-1, 3)
        sibling_groups = np.column_stack([parents, new_leaves])
        self._corners = np.pad(self._corners, ((0, new_leaves.size), (0, 0)))
        self._levels = np.pad(self._levels, (0, new_leaves.size))
        self._priors = np.pad(self._priors, ((0, 0), (0, new_leaves.size)))
        for siblings in sibling_groups:
            level = int(self._levels[siblings[0]]) - 1
            side = 2**level
            corners = self._corners[siblings[0]] + side * _CHILD_OFFSETS
            self._corners[siblings], self._levels[siblings] = corners, level
            rows, columns = corners.T // side
            self._priors[:, siblings] = self._prior_pyramid[level][:, rows, columns]
            starts, stops = (np.maximum(corners - self._margin + n, 0).tolist() for n in (0, side))
            for leaf, (top, left), (bottom, right) in zip(siblings, starts, stops, strict=True):
                self.cell_leaves[top:bottom, left:right] = leaf
        self._update_leaf_arrays()
        return sibling_groups.ravel()

    def _build_prior_pyramid(
        self, shape: list[int], top_level: int, outside_probability: float
    ) -> list[FloatArray]:
        """Return each level's inside and outside prior, as (2, rows, columns)."""
        padding = [
            (self._margin, leaf_count * 2**top_level - cell_count - self._margin)
            for leaf_count, cell_count in zip(shape, self.grid.shape, strict=True)
        ]
        inside = np.pad(self.cell_prior, padding)
        outside = (inside == 0) * np.float32(outside_probability / np.count_nonzero(inside == 0))
        pyramid = [np.stack([inside * (1 - outside_probability), outside])]
        for _ in range(top_level):
            row_sums = pyramid[-1][:, ::2] + pyramid[-1][:, 1::2]
            pyramid.append(row_sums[..., ::2] + row_sums[..., 1::2])
        return pyramid

    def _update_leaf_arrays(self) -> None:
        self.sizes = self.grid.resolution * 2.0**self._levels  # m
        offsets = (self._corners[:, ::-1] - self._margin) * self.grid.resolution
        self.centres = self.grid.origin + offsets + self.sizes[:, None] / 2
        self.inside_prior, self.outside_prior = self._priors
        self.prior = self.inside_prior + self.outside_prior
