"""A random walk along the wind map: a cheap approximation of transport over a few metres."""

import numpy as np
from scipy import sparse

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.transport.mesh import Mesh

SPEED_SCALE = 0.05  # m/s; the noise of an anemometer, below which a wind has no direction

_CONCENTRATION = 5.0  # of the von Mises distribution of a step; it falls to a quarter at 45 degrees


def compute_wind_directions(winds: FloatArray) -> FloatArray:
    """Return unit vectors along `winds`, which shrink to 0 in calm air."""
    return winds / np.hypot(compute_norms(winds), SPEED_SCALE)[:, None]


def create_transition_matrix(mesh: Mesh, winds: FloatArray) -> sparse.csr_matrix:
    """Return the probability of a step from each cell (row) to each neighbour, along `winds`.

    In calm air, every neighbour is equally probable.
    """
    blocks = mesh.neighbourhoods
    rows = np.repeat(np.arange(mesh.size), np.diff(blocks.indptr))
    offsets = (mesh.centres[blocks.indices] - mesh.centres[rows]) / mesh.cell_size
    cosines = (offsets * compute_wind_directions(winds)[rows]).sum(axis=1)
    weights = np.exp(_CONCENTRATION * cosines / np.maximum(compute_norms(offsets), 1))
    weights /= np.bincount(rows, weights)[rows]
    return sparse.csr_matrix((weights, blocks.indices, blocks.indptr), blocks.shape)
