import numpy as np
import pytest

from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.wind_map import WindMapper
from sourceseek_ros.geometry.occupancy_map import OCCUPIED, OccupancyMap
from sourceseek_ros.geometry.region import Box


def fit_wind_map(mesh, is_open_boundary, is_measured, wind):
    winds = np.outer(is_measured, wind)
    return WindMapper(mesh, is_open_boundary).fit_winds(9.0 * is_measured, winds)


def test_uniform_wind_is_interpolated_between_readings():
    mesh = Mesh.from_region(Box(-0.25, -0.25, 0.25, 0.25), 0.25)
    radii = np.abs(mesh.centres).max(axis=1)
    wind_map = fit_wind_map(mesh, mesh.is_open_boundary, (radii > 0.75) & (radii < 1), (0.3, -0.1))
    assert np.abs(wind_map.cell_winds[radii < 0.75] - (0.3, -0.1)).max() < 0.03
    assert wind_map.speed_errors[radii > 2.5].min() > wind_map.speed_errors[radii < 1].max()


def test_wind_follows_corridor_round_corner():
    cells = np.zeros((40, 40), np.int8)
    cells[10:, :30] = OCCUPIED
    mesh = Mesh.from_region(OccupancyMap(cells, 0.1, (0.0, 0.0, 0.0)), 0.25)
    x, y = mesh.centres.T
    wind_map = fit_wind_map(mesh, (x < 0.25) | (y > 3.75), (x > 1) & (x < 2.5), (0.4, 0.0))
    wind_x, wind_y = wind_map.cell_winds[(y > 1.5) & (y < 2)].mean(axis=0)
    assert wind_y > 0.15
    assert abs(wind_x) < 0.02


def test_no_readings_give_still_air_with_uncertainty():
    mesh = Mesh.from_region(Box(0, 0, 2, 2), 0.25)
    is_none = np.zeros(mesh.size, bool)
    wind_map = fit_wind_map(mesh, is_none, is_none, (0.0, 0.0))
    assert not wind_map.face_velocities.any()
    assert wind_map.speed_errors == pytest.approx(0.2)
