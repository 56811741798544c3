"""Steady advection and diffusion of gas between square cells, by finite volumes.

The concentrations c satisfy A c = q, where q is the emission in each cell. Gas passes only through
the listed faces, so a wall is a missing face. Gas also leaves the sensor's plane at a rate k.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from sourceseek_ros.arrays import FloatArray, IntArray

_FAST_LOSS_RATE = 0.3  # 1/s; imitates the vertical dilution near a source
_SLOW_LOSS_RATE = 0.005  # 1/s; lets gas accumulate in still rooms
_SLOW_FRACTION = 0.15  # of the slow response, added to the fast one
_MOLECULAR_DIFFUSIVITY = 0.008  # m^2/s; the mixing in still air
_EDDY_LENGTH = 0.02  # m; diffusivity per unit of wind speed
_UNCERTAINTY_LENGTH = 0.2  # m; diffusivity per unit of wind error, in place of an ensemble of winds
_MIN_DIFFUSION_FRACTION = 0.25  # that remains after subtracting the numerical diffusion
_DENORMAL_GUARD = 1e-14  # added to every emission, because float32 denormals are slow


def compute_diffusivity(speeds: FloatArray, speed_errors: FloatArray) -> FloatArray:
    """Return the diffusivity in m^2/s, from the wind's speed and its uncertainty in m/s."""
    return _MOLECULAR_DIFFUSIVITY + _EDDY_LENGTH * speeds + _UNCERTAINTY_LENGTH * speed_errors


class TransportOperator:
    """`faces` is (n, 2) cell indices, and `velocities` (m/s) point from the first to the second.

    `diffusivities` has one value for each cell, and `cell_size` is in m.
    """

    def __init__(
        self, faces: IntArray, velocities: FloatArray, diffusivities: FloatArray, cell_size: float
    ) -> None:
        self._cell_count, self._cell_area = len(diffusivities), cell_size**2
        fluxes, face_diffusivities = velocities * cell_size, diffusivities[faces].mean(axis=1)
        # Upwind differences add a diffusivity of |flux| / 2.
        conductances = np.maximum(
            face_diffusivities - np.abs(fluxes) / 2, _MIN_DIFFUSION_FRACTION * face_diffusivities
        )
        self._origins, self._destinations = faces.T.ravel(), faces[:, ::-1].T.ravel()
        self._rates = (conductances + np.maximum([fluxes, -fluxes], 0)).ravel()

    def create_matrix(self, loss_rate: float) -> sparse.csr_matrix:
        """Return A in m^2/s, for k = `loss_rate` in 1/s.

        A cell loses gas at the larger of its inflow and outflow. That vents a net inflow and
        dilutes a net outflow, so that the vents need not be known.
        """
        cells = np.arange(self._cell_count)
        outflows = np.bincount(self._origins, self._rates, self._cell_count)
        inflows = np.bincount(self._destinations, self._rates, self._cell_count)
        diagonal = np.maximum(outflows, inflows) + loss_rate * self._cell_area
        indices = np.append(self._destinations, cells), np.append(self._origins, cells)
        return sparse.csr_matrix((np.append(-self._rates, diagonal), indices))

    def create_adjoint_solver(self, loss_rate: float) -> Callable[[FloatArray], FloatArray]:
        """Return a function of sensor weights, as (cells, sensors), with a result of that shape.

        The result is each sensor's concentration per unit of emission in each cell.
        """
        # A is diagonally dominant, so its factorization needs no pivoting.
        factors = splu(
            self.create_matrix(loss_rate).T.astype(np.float32),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )
        return lambda weights: factors.solve(weights + np.float32(_DENORMAL_GUARD))

    def compute_log_responses(self, sensor_cells: IntArray) -> list[FloatArray]:
        """Return ln of the concentration per unit emission, as (source cells, `sensor_cells`).

        The first two are for a source in the sensor's plane, with strong and with weak vertical
        dilution. The third is for gas from another height, which reaches the plane only after it
        has travelled for some seconds: its weight at age t is about 1 - (1 + k t) exp(-k t), with
        k the fast loss rate.
        """
        solve_fast = self.create_adjoint_solver(_FAST_LOSS_RATE)
        solve_slow = self.create_adjoint_solver(_SLOW_LOSS_RATE)
        sensors = np.zeros((self._cell_count, len(sensor_cells)), np.float32, order="F")
        sensors[sensor_cells, np.arange(len(sensor_cells))] = 1
        fast, slow = solve_fast(sensors), solve_slow(sensors)
        delayed = solve_fast(_FAST_LOSS_RATE * self._cell_area * np.maximum(slow - fast, 0))
        responses = fast + _SLOW_FRACTION * slow, slow, delayed
        return [np.log(np.maximum(response, _DENORMAL_GUARD)) for response in responses]
