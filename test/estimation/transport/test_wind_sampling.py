import numpy as np
import pytest
from scipy.spatial import KDTree

from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.wind_sampling import MAX_SAMPLE_COUNT, sample_winds
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.geometry.region import Box


def compute_vortex(positions):
    return positions[:, ::-1] * [-0.01, 0.01]


def test_large_map_is_covered_by_a_bounded_sample():
    mesh = Mesh.from_region(Box(0, 0, 40, 30), 0.25)
    samples = sample_winds(mesh, compute_vortex(mesh.centres), np.ones(mesh.size))
    assert MAX_SAMPLE_COUNT / 2 < len(samples.positions) <= MAX_SAMPLE_COUNT
    assert samples.velocities == pytest.approx(compute_vortex(samples.positions))
    assert KDTree(samples.positions).query(mesh.centres)[0].max() < 2


def test_no_sample_is_far_from_a_measurement_or_behind_a_wall():
    cells = np.zeros((60, 80), np.int8)
    cells[:, 40] = 100  # a wall at x = 4 m
    mesh = Mesh.from_region(OccupancyMap(cells, 0.1, (0, 0, 0)), 0.25)
    measured_position, counts = np.array([3.6, 3.1]), np.zeros(mesh.size)
    counts[mesh.find_cells(measured_position)] = 1
    positions = sample_winds(mesh, compute_vortex(mesh.centres), counts).positions
    assert len(positions) > 5
    assert positions[:, 0].max() < 4
    assert np.hypot(*(positions - measured_position).T).max() < 1.7


def test_unmapped_wind_has_no_samples():
    mesh = Mesh.from_region(Box(0, 0, 4, 3), 0.25)
    assert sample_winds(mesh, np.zeros((mesh.size, 2)), np.ones(mesh.size)) is None
