"""Random floor plans: rooms joined by doors, with some furniture."""

import numpy as np

from sourceseek_ros.arrays import BoolArray
from sourceseek_ros.geometry.occupancy_map import FREE, OCCUPIED, OccupancyMap

_RESOLUTION = 0.05  # m
# Lengths in pixels.
_WALL_THICKNESS = 3
_MIN_ROOM_WIDTH = 50
_DOOR_WIDTHS, _OBSTACLE_SIZES = (22, 36), (8, 36)
_AREA_PER_OBSTACLE = 20.0  # m^2, on average


def sample_floor_plan(size: np.ndarray, depth: int, rng: np.random.Generator) -> OccupancyMap:
    """Return a map of `size` = (width, height) in m, with up to 2^`depth` rooms."""
    is_solid = np.zeros((size[::-1] / _RESOLUTION).astype(int), bool)
    _split_room(is_solid, depth, rng)
    for _ in range(rng.poisson(size.prod() / _AREA_PER_OBSTACLE)):
        row, column = rng.integers(is_solid.shape)
        height, width = rng.integers(*_OBSTACLE_SIZES, size=2)
        is_solid[row : row + height, column : column + width] = True
    cells = np.where(np.pad(is_solid, 2, constant_values=True), OCCUPIED, FREE).astype(np.int8)
    return OccupancyMap(cells, _RESOLUTION, (0.0, 0.0, 0.0))


def _split_room(is_solid: BoolArray, depth: int, rng: np.random.Generator) -> None:
    """Draw a wall with a door across the longer axis of `is_solid`, and recurse on each side."""
    room = is_solid if is_solid.shape[0] >= is_solid.shape[1] else is_solid.T
    if not depth or len(room) <= 2 * _MIN_ROOM_WIDTH:
        return
    start = rng.integers(_MIN_ROOM_WIDTH, len(room) - _MIN_ROOM_WIDTH)
    door_width = rng.integers(*_DOOR_WIDTHS)
    door = rng.integers(room.shape[1] - door_width)
    wall = room[start : start + _WALL_THICKNESS]
    wall[:, :door] = wall[:, door + door_width :] = True
    _split_room(room[:start], depth - 1, rng)
    _split_room(room[start + _WALL_THICKNESS :], depth - 1, rng)
