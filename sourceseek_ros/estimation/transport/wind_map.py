"""The wind on a mesh, from anemometer readings, smoothness and the conservation of mass.

The unknowns are the normal velocities at the open faces, so no air crosses a wall. They are
fitted by sparse weighted least squares.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.models.sensors.pooled_levels import MAX_EFFECTIVE_COUNT

# Standard deviations of the residuals, in m/s.
_READING_STD = 0.1
_SMOOTHNESS_STD = 0.1  # between adjacent parallel faces
_DIVERGENCE_STD = 0.05  # not 0, because air enters and leaves the plane at unknown positions
_VELOCITY_STD = 1.0

_CORRELATION_LENGTH = 1.0  # m from a reading, over which the map's error grows
_UNMEASURED_SPEED = 0.2  # m/s; the error without an anemometer, a typical indoor draught


class WindMap(NamedTuple):
    face_velocities: FloatArray  # m/s, along +x or +y
    cell_winds: FloatArray  # m/s, (cells, 2)
    speed_errors: FloatArray  # m/s, for each cell


class WindMapper:
    """Air may enter or leave `mesh` at the cells in the mask `is_open_boundary`."""

    def __init__(self, mesh: Mesh, is_open_boundary: BoolArray) -> None:
        self.mesh = mesh
        (left, right), (bottom, top) = (map(self._select_faces, side) for side in mesh.cell_faces)
        self._cell_means = sparse.vstack([left + right, bottom + top], format="csr") / 2
        divergence = (right - left + top - bottom)[~is_open_boundary]
        # Parallel faces are adjacent across a cell, or side by side if no wall separates them.
        lateral = mesh.cell_faces[1 - mesh.face_axes[:, None], 1, mesh.faces]
        lateral = lateral[(lateral >= 0).all(axis=1)]
        differences = sparse.vstack(
            [
                (right - left)[~is_open_boundary],
                (top - bottom)[~is_open_boundary],
                self._select_faces(lateral[:, 0]) - self._select_faces(lateral[:, 1]),
            ]
        )
        self._prior_precision = (
            divergence.T @ divergence / _DIVERGENCE_STD**2
            + differences.T @ differences / _SMOOTHNESS_STD**2
            + sparse.identity(len(mesh.faces)) / _VELOCITY_STD**2
        )

    def fit_winds(self, counts: FloatArray, winds: FloatArray) -> WindMap:
        """Return the map for the mean `winds`, (cells, 2), of `counts` readings in each cell."""
        mesh, measured_cells = self.mesh, np.flatnonzero(counts)
        if not (len(measured_cells) and len(mesh.faces)):
            errors = np.full(mesh.size, _UNMEASURED_SPEED)
            return WindMap(np.zeros(len(mesh.faces)), np.zeros((mesh.size, 2)), errors)
        precisions = np.tile(np.minimum(counts, MAX_EFFECTIVE_COUNT), 2) / _READING_STD**2
        weighted_means = self._cell_means.T @ sparse.diags(precisions)
        factors = splu(
            (self._prior_precision + weighted_means @ self._cell_means).tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
        velocities = factors.solve(weighted_means @ winds.T.ravel())
        cell_winds = (self._cell_means @ velocities).reshape(2, -1).T
        speeds = (compute_norms(winds[measured_cells]).mean() + compute_norms(cell_winds)) / 2
        distances = mesh.compute_distances(measured_cells)
        return WindMap(velocities, cell_winds, -speeds * np.expm1(-distances / _CORRELATION_LENGTH))

    def _select_faces(self, faces: IntArray) -> sparse.csr_matrix:
        """Return the matrix whose row i selects the velocity at `faces[i]`, or 0 for a wall."""
        rows = np.flatnonzero(faces >= 0)
        shape = len(faces), len(self.mesh.faces)
        return sparse.csr_matrix((np.ones(len(rows)), (rows, faces[rows])), shape)
