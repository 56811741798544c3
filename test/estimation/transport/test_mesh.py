import numpy as np
import pytest

from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.geometry.occupancy_map import OCCUPIED, OccupancyMap
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.models.fields.transport import TransportOperator

LEFT_AND_RIGHT = np.array([[1.6, 0.4], [2.6, 0.4]])


def create_two_rooms(wall_column, has_door):
    """Return the mesh of a 4 x 3 m map, divided near x = 2 m by a wall of 0.03 m."""
    cells = np.zeros((100, 133), np.int8)
    cells[: 70 if has_door else 100, wall_column] = OCCUPIED
    return Mesh.from_region(OccupancyMap(cells, 0.03, (0.0, 0.0, 0.0)), 0.25)


@pytest.mark.parametrize("wall_column", range(64, 73))
def test_no_gas_crosses_one_pixel_wall(wall_column):
    mesh = create_two_rooms(wall_column, has_door=False)
    left, right = cells = mesh.find_cells(LEFT_AND_RIGHT)
    velocities = 0.5 * (mesh.face_axes == 0)
    operator = TransportOperator(mesh.faces, velocities, np.full(mesh.size, 0.1), mesh.cell_size)
    for response in np.exp(operator.compute_log_responses(cells)):
        assert response[left, 1] < 1e-8 < 0.01 < response[right, 1]
    assert mesh.compute_distances(cells[:1])[right] == np.inf


def test_path_length_goes_through_door():
    mesh = create_two_rooms(66, has_door=True)
    cells = mesh.find_cells(LEFT_AND_RIGHT)
    expected = 2 * np.hypot(0.5, 1.75)
    assert mesh.compute_distances(cells[:1])[cells[1]] == pytest.approx(expected, rel=0.15)


def test_position_outside_mesh_maps_to_nearest_cell():
    mesh = create_two_rooms(66, has_door=True)
    assert mesh.centres[mesh.find_cells(np.array([9.0, -9.0]))].tolist() == [3.875, 0.125]
    assert not mesh.is_open_boundary.any()


def test_area_without_walls_has_margin_and_open_boundary():
    mesh = Mesh.from_region(Box(0, 0, 2, 1), 0.25)
    assert mesh.grid.shape == (28, 32)
    assert mesh.is_open_boundary.sum() == 2 * (28 + 32) - 4


def test_region_narrower_than_cell_is_rejected():
    with pytest.raises(BadInput, match=r"too narrow for cells of 0\.25 m"):
        Mesh.from_region(OccupancyMap(np.zeros((2, 100), np.int8), 0.05, (0, 0, 0)), 0.25)
