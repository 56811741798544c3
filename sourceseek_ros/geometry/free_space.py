"""Collision checks and reachability for a disc-shaped robot in a region."""

import math
from functools import cached_property

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.grid_graph import GridGraph
from sourceseek_ros.geometry.region import Region

_CLEARANCE_TOLERANCE = 1e-6  # m; rounding error must not block a line parallel to a wall


class FreeSpace:
    """A region whose obstacles are inflated by `inflation_radius` = `radius` + `margin`, in m."""

    def __init__(
        self,
        region: Region,
        planning_grid: Grid,
        radius: float = 0.0,
        margin: float = 0.0,
        connectivity: int = 8,
    ) -> None:
        self.region, self.planning_grid, self.connectivity = region, planning_grid, connectivity
        self.radius, self.margin, self.inflation_radius = radius, margin, radius + margin

    @cached_property
    def graph(self) -> GridGraph:
        """The graph of the collision-free cells of `planning_grid`."""
        grid = self.planning_grid
        min_clearance = self.inflation_radius
        if self.margin and not self.region.is_convex:
            # On a coarse grid, the line between two free cells could still intersect a wall.
            half_diagonal = grid.resolution / math.sqrt(2)
            min_clearance = max(min_clearance, math.hypot(self.radius, half_diagonal))
        excess_clearance = (
            self.region.compute_clearance(grid.centres).reshape(grid.shape) - min_clearance
        )
        if excess_clearance.max() < 0:
            raise BadInput(
                f"there is no room for a robot that needs a clearance of {min_clearance:.3g} m: "
                "lower robot.radius, its speed or robot.path_resolution"
            )
        # Cells within two margins of an inflated wall cost up to double, so paths avoid corners.
        wall_penalties = (
            np.clip(1 - excess_clearance / (2 * self.margin), 0, 1)
            if self.margin
            else np.zeros_like(excess_clearance)
        )
        return GridGraph(grid, excess_clearance >= 0, 1 + wall_penalties, self.connectivity)

    def find_nearest_reachable_cells(
        self, points: FloatArray, robot_position: FloatArray
    ) -> IntArray:
        """Return the index of the reachable planning cell nearest to each of `points`."""
        graph = self.graph
        nearest_cells = graph.get_nearest_reachable_cells(
            graph.find_nearest_free_cell(robot_position)
        )
        return nearest_cells[self.planning_grid.get_cell_indices(points)]

    def find_nearest_reachable(self, points: FloatArray, robot_position: FloatArray) -> FloatArray:
        """Return the centre of the reachable planning cell nearest to each of `points`."""
        return self.planning_grid.centres[self.find_nearest_reachable_cells(points, robot_position)]

    def clip_to_free_space(self, points: FloatArray, robot_position: FloatArray) -> FloatArray:
        """Replace each of `points` that is in collision by the nearest reachable cell centre."""
        nearest = self.find_nearest_reachable(points, robot_position)
        return np.where(self.can_stand(points)[..., None], points, nearest)

    def can_stand(self, points: FloatArray) -> BoolArray:
        """Return whether each of `points` has a clearance of at least `inflation_radius`."""
        return self.region.compute_clearance(points) >= self.inflation_radius

    def clear_lines(
        self, start: FloatArray, ends: FloatArray, extra_clearance: float = 0.0
    ) -> BoolArray:
        """Return whether the line from `start` to each of the (n, 2) `ends` is collision-free.

        A line needs a clearance of `inflation_radius` + `extra_clearance`. If `start` has less,
        any line that does not reduce the clearance and that ends in free space is accepted.
        """
        segment_count = 1
        if not self.region.is_convex:
            spacing = min(self.planning_grid.resolution / 2, self.inflation_radius or math.inf)
            max_length = float(compute_norms(ends - start).max(initial=spacing))
            segment_count = math.ceil(max_length / spacing)
        fractions = np.arange(segment_count + 1)[:, None, None] / segment_count
        clearances = self.region.compute_clearance(start + fractions * (ends - start))
        min_clearance = np.clip(
            clearances[0] - _CLEARANCE_TOLERANCE, 0, self.inflation_radius + extra_clearance
        )
        return (clearances.min(axis=0) >= min_clearance) & (clearances[-1] >= self.inflation_radius)
