"""The prior of the source's position on a mesh."""

from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.estimation.base import EstimatorContext
from sourceseek_ros.estimation.transport.mesh import Mesh

_OCCUPIED_WEIGHT = 0.05  # of grid cells inside obstacles, whose gas emerges at their surface
_OUTSIDE_WEIGHT = 0.15  # of a cell outside the search area, relative to the mean inside


class MeshPrior(NamedTuple):
    log_probabilities: FloatArray  # for each mesh cell
    is_outside: BoolArray  # for each mesh cell: whether it is outside the search area
    mesh_cells: IntArray  # for each cell of the source grid: the nearest mesh cell
    grid_ratios: FloatArray  # for each cell of the source grid: its prior over that cell's mean


def pool_prior(context: EstimatorContext, mesh: Mesh) -> MeshPrior:
    mesh_cells = mesh.find_cells(context.grid.centres)
    is_occupied = context.region.compute_clearance(context.grid.centres) < 0
    weights = np.exp(context.log_prior).ravel() * np.where(is_occupied, _OCCUPIED_WEIGHT, 1)
    sums = np.bincount(mesh_cells, weights, mesh.size)
    # The mean is used, because the number of grid cells in a mesh cell varies.
    prior = sums / np.maximum(np.bincount(mesh_cells, ~is_occupied, mesh.size), 1)
    ratios = weights / np.maximum(prior[mesh_cells], np.finfo(float).tiny)
    # A coarse grid leaves mesh cells without a grid cell, and `grid.extent` may exclude some.
    nearest_cells = context.grid.get_cell_indices(mesh.centres)
    offsets = np.abs(context.grid.centres[nearest_cells] - mesh.centres).max(axis=1)
    is_outside = context.region.compute_clearance(mesh.centres) < 0
    is_outside |= offsets > context.grid.resolution
    prior = np.where(is_outside | (prior > 0), prior, weights[nearest_cells])
    prior[prior == 0] = _OUTSIDE_WEIGHT * prior[~is_outside].sum() / max((~is_outside).sum(), 1)
    log_probabilities = np.log(prior / prior.sum())
    return MeshPrior(log_probabilities, is_outside, mesh_cells, ratios.astype(np.float32))
