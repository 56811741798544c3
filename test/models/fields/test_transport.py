import numpy as np
import pytest
from scipy.sparse.linalg import spsolve
from scipy.special import k0

from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.models.fields.transport import TransportOperator


def create_mesh(width, height, cell_size):
    cells = np.zeros((round(height / cell_size), round(width / cell_size)), np.int8)
    origin = -width / 2, -height / 2, 0.0
    return Mesh.from_region(OccupancyMap(cells, cell_size, origin), cell_size)


def solve_adjoint(operator, mesh, sensors, loss_rate):
    """Return the responses as (sensors, sources)."""
    weights = (np.arange(mesh.size)[:, None] == sensors).astype(np.float32)
    return operator.create_adjoint_solver(loss_rate)(weights).T


def create_operator(mesh, wind, diffusivity):
    velocities = np.array(wind)[mesh.face_axes]
    return TransportOperator(
        mesh.faces, velocities, np.full(mesh.size, diffusivity), mesh.cell_size
    )


@pytest.mark.parametrize("wind", [(0.0, 0.0), (0.3, 0.0), (-0.2, 0.2)])
def test_uniform_wind_matches_bessel_solution(wind):
    mesh, diffusivity, loss_rate = create_mesh(12, 12, 0.1), 0.1, 0.1
    source = mesh.find_cells(np.zeros(2))
    sensors = mesh.find_cells(np.array([[1.0, 0.0], [-1.0, 0.5], [0.0, -1.0], [1.5, 1.0]]))
    responses = solve_adjoint(create_operator(mesh, wind, diffusivity), mesh, sensors, loss_rate)

    offsets, drift = mesh.centres[sensors] - mesh.centres[source], np.array(wind) / diffusivity / 2
    decay = np.sqrt(loss_rate / diffusivity + drift @ drift)
    expected = (
        np.exp(offsets @ drift) * k0(decay * np.hypot(*offsets.T)) / (2 * np.pi * diffusivity)
    )
    assert responses[:, source] == pytest.approx(expected, rel=0.04)


def test_adjoint_matches_forward_solve():
    mesh, rng = create_mesh(3, 2, 0.25), np.random.default_rng(0)
    velocities, diffusivities = (
        rng.normal(0, 0.3, len(mesh.faces)),
        rng.uniform(0.01, 0.1, mesh.size),
    )
    operator = TransportOperator(mesh.faces, velocities, diffusivities, mesh.cell_size)
    emissions, sensors = rng.random(mesh.size), np.array([0, 17, 95])
    expected = spsolve(operator.create_matrix(0.05), emissions)[sensors]
    responses = solve_adjoint(operator, mesh, sensors, 0.05)
    assert responses @ emissions == pytest.approx(expected, rel=1e-4)


def test_loss_balances_emission_in_still_air():
    mesh, loss_rate = create_mesh(3, 2, 0.25), 0.05
    operator = create_operator(mesh, (0, 0), 0.02)
    responses = solve_adjoint(operator, mesh, np.arange(mesh.size), loss_rate)
    assert responses.sum(axis=0) * loss_rate * mesh.cell_size**2 == pytest.approx(1, rel=1e-4)


def test_gas_from_another_height_peaks_downwind_of_its_source():
    mesh = create_mesh(12, 3, 0.25)
    sensors = mesh.find_cells(np.column_stack([np.arange(-4, 4, 0.25), np.zeros(32)]))
    operator = create_operator(mesh, (0.4, 0), 0.02)
    *in_plane, delayed = (r[sensors[4]].argmax() for r in operator.compute_log_responses(sensors))
    assert in_plane == [4, 4]
    assert 1.5 < 0.25 * (delayed - 4) < 6
