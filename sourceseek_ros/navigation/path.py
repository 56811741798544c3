"""Shortest paths to a goal, shortened so that the first point is in line of sight."""

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import compute_bearing, compute_distance
from sourceseek_ros.motion.base import MotionProperties
from sourceseek_ros.motion.constant_speed import to_unit_vectors
from sourceseek_ros.navigation.team import Teammate, TeammateObstacles

_MAX_SHORTCUT_CELLS = 30  # path cells tested for line of sight, which limits the time per call
_OBSTACLE_HORIZON = 3.0  # m; a more distant active teammate moves before the robot arrives
# rad from the bearing of a goal, in order of preference
_STRIDE_DEVIATIONS = np.radians([0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180])


def find_reachable_goal(
    free_space: FreeSpace, position: FloatArray, target: FloatArray
) -> FloatArray:
    """Return `target` if it is reachable from `position`, or the nearest reachable cell centre."""
    grid = free_space.planning_grid
    nearest_cell = free_space.find_nearest_reachable_cells(target, position)
    if nearest_cell == grid.get_cell_index(target) and free_space.can_stand(target):
        return target
    return grid.centres[nearest_cell]


def find_next_cell_centre(
    free_space: FreeSpace, position: FloatArray, target: FloatArray
) -> FloatArray:
    """Return the centre of the next cell on a shortest path from `position` to `target`."""
    graph, grid = free_space.graph, free_space.planning_grid
    start, cell = grid.get_cell_index(position), grid.get_cell_index(target)
    if cell not in graph.neighbour_cells[start].tolist():
        # A scalar look-up: FreeSpace's array form would add microseconds to every grid step.
        cell = graph.get_next_cell(start, graph.get_nearest_reachable_cells(start).item(cell))
    return grid.centres[cell]


def find_stride_target(
    free_space: FreeSpace, motion: MotionProperties, position: FloatArray, target: FloatArray
) -> FloatArray:
    """Return `target`, unless a full stride towards it could leave the region.

    Then return the end of the safe stride that is nearest to `target`, or else of the safest.
    """
    headings = compute_bearing(position, target) + _STRIDE_DEVIATIONS
    ends = position + motion.stride * to_unit_vectors(headings)
    min_clearance = free_space.inflation_radius + motion.position_tolerance
    index = np.minimum(free_space.region.compute_clearance(ends), min_clearance).argmax()
    return ends[index] if index else target


def plan_path(
    free_space: FreeSpace,
    position: FloatArray,
    goal: FloatArray,
    team: list[Teammate],
    lookahead_distance: float,
) -> FloatArray:
    """Return the (n, 2) points of a path to the reachable `goal`. The first is the waypoint.

    The line to the waypoint has an extra clearance of `free_space.margin`, unless that would make
    it shorter than `lookahead_distance`.
    """
    blocking_teammates = [
        teammate
        for teammate in team
        if not teammate.is_active
        or compute_distance(teammate.position, position) < _OBSTACLE_HORIZON
    ]
    obstacles = TeammateObstacles(blocking_teammates, free_space) if blocking_teammates else None

    def are_lines_clear(ends: FloatArray, extra_clearance: float) -> BoolArray:
        is_clear = free_space.clear_lines(position, ends, extra_clearance)
        return is_clear & obstacles.are_lines_clear(position, ends) if obstacles else is_clear

    if are_lines_clear(goal[None], 0.0)[0]:
        return goal[None]
    points = _find_grid_path(free_space, position, goal, obstacles)

    # Skip to the farthest point that is in line of sight.
    waypoint_index = 0
    for extra_clearance in (free_space.margin, 0.0):
        is_visible = are_lines_clear(points[:_MAX_SHORTCUT_CELLS], extra_clearance)
        waypoint_index = max(waypoint_index, np.flatnonzero(is_visible).max(initial=0))
        if compute_distance(position, points[waypoint_index]) >= lookahead_distance:
            break
    resolution = free_space.planning_grid.resolution
    if waypoint_index == 0 and compute_distance(position, points[0]) < resolution:
        waypoint_index = min(1, len(points) - 1)  # a graph edge is traversable, even at a corner
    return points[waypoint_index:]


def _find_grid_path(
    free_space: FreeSpace,
    position: FloatArray,
    goal: FloatArray,
    obstacles: TeammateObstacles | None,
) -> FloatArray:
    """Return the cell centres of a shortest path that avoids `obstacles` where possible."""
    graph, grid = free_space.graph, free_space.planning_grid
    start_cell = graph.find_nearest_free_cell(position)
    goal_cell = int(free_space.find_nearest_reachable_cells(goal, position))
    cells = graph.find_path(start_cell, goal_cell)
    if obstacles and (is_occupied := obstacles.compute_occupancy(grid))[cells].any():
        cells = graph.find_path(start_cell, goal_cell, is_occupied)
    return grid.centres[cells]
