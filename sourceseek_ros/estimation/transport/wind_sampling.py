"""Selects a bounded number of the wind map's cells, among those that measurements constrain."""

from itertools import count

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.types.wind_samples import WindSamples

MAX_SAMPLE_COUNT = 300  # more arrows overlap in a plot, and each is a marker in RViz
_MAX_DISTANCE = 1.5  # m of path from a measured wind; further away, the map is mostly its prior
_MIN_BLOCK_SIZE = 3  # cells; odd, so that a block has a central cell


def sample_winds(mesh: Mesh, winds: FloatArray, wind_counts: FloatArray) -> WindSamples | None:
    """Return `winds` at evenly spaced cells, or None if no wind is mapped.

    `winds` is 0 where it is not mapped. `wind_counts` is the number of measurements in each cell.
    """
    if not (winds.any() and wind_counts.any()):
        return None
    distances = mesh.compute_distances(np.flatnonzero(wind_counts), _MAX_DISTANCE)
    cells: IntArray = np.flatnonzero(np.isfinite(distances) & winds.any(axis=1))
    selections = (_select_central_cells(mesh, cells, size) for size in count(_MIN_BLOCK_SIZE, 2))
    cells = next(selection for selection in selections if len(selection) <= MAX_SAMPLE_COUNT)
    return WindSamples(mesh.centres[cells], winds[cells]) if len(cells) else None


def _select_central_cells(mesh: Mesh, cells: IntArray, block_size: int) -> IntArray:
    """Return the most central of `cells` in each square block. A mean would mix two rooms."""
    indices = np.column_stack(np.unravel_index(mesh.grid_cells[cells], mesh.grid.shape))
    blocks, offsets = np.divmod(indices, block_size)
    order = np.argsort(compute_norms(offsets - (block_size - 1) / 2), kind="stable")
    return cells[order[np.unique(blocks[order], axis=0, return_index=True)[1]]]
