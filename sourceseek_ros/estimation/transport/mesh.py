"""The free cells of a region, and the faces through which air can pass between them."""

import math
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.geometry.region import Region

_FACE_SAMPLE_COUNT = 13  # points between two centres; 0.02 m apart, to detect a one-pixel wall
_OPEN_MARGIN = 12  # cells round an area without walls, in which a source outside it can be inferred


class Mesh:
    """A subset of the cells of `grid`, numbered from 0 in the order of `grid_cells`.

    `faces` is (n, 2): a cell, and its neighbour towards +x (`face_axes` is 0) or +y (1).
    If `is_open`, air can cross the border of `grid`.
    """

    def __init__(
        self,
        grid: Grid,
        grid_cells: IntArray,
        faces: IntArray,
        face_axes: IntArray,
        is_open: bool = False,
    ) -> None:
        self.is_open = is_open
        self.grid, self.grid_cells, self.faces, self.face_axes = grid, grid_cells, faces, face_axes
        self.cell_size, self.size = grid.resolution, len(grid_cells)
        self.centres: FloatArray = grid.centres[grid_cells]

    @classmethod
    def from_region(cls, region: Region, cell_size: float) -> "Mesh":
        """Keep the cells with a free centre, and the faces with a free line between the centres.

        Only a map has walls. The mesh of any other region extends beyond it.
        """
        if not isinstance(region, OccupancyMap):
            left, bottom, right, top = region.bounds
            margin = _OPEN_MARGIN * cell_size
            bounds = left - margin, bottom - margin, right + margin, top + margin
            grid = Grid.from_bounds(bounds, cell_size, "declaration.radius")
            return cls(grid, np.arange(grid.size), *_list_faces(grid), is_open=True)
        grid = Grid.from_bounds(region.bounds, cell_size, "declaration.radius")
        clearances, (faces, axes) = region.compute_clearance(grid.centres), _list_faces(grid)
        if not (clearances > 0).any():
            raise BadInput(f"the search area is too narrow for cells of {cell_size:g} m")

        is_open = clearances[faces].min(axis=1) > 0
        is_near_wall = is_open & (clearances[faces].sum(axis=1) < 2 * cell_size)
        starts, ends = grid.centres[faces[is_near_wall].T]
        points = np.linspace(starts, ends, _FACE_SAMPLE_COUNT)
        is_open[is_near_wall] = (region.compute_clearance(points) > 0).all(axis=0)
        return cls(grid, np.arange(grid.size), faces[is_open], axes[is_open]).select(clearances > 0)

    def select(self, is_selected: BoolArray) -> "Mesh":
        """Return the mesh of the cells in the mask `is_selected`, in the same order."""
        is_kept, new_indices = is_selected[self.faces].all(axis=1), is_selected.cumsum() - 1
        faces = new_indices[self.faces[is_kept]]
        return Mesh(self.grid, self.grid_cells[is_selected], faces, self.face_axes[is_kept])

    def find_cells(self, positions: FloatArray) -> IntArray:
        """Return the index of the cell nearest to each of `positions`."""
        return self._nearest_cells[self.grid.get_cell_indices(positions)]

    def compute_distances(self, cells: IntArray, limit: float = math.inf) -> FloatArray:
        """Return each cell's path length in m to the nearest of `cells`; inf beyond `limit`."""
        return dijkstra(self._edge_lengths, indices=cells, min_only=True, limit=limit)

    def compute_path_tree(self, cells: IntArray) -> tuple[FloatArray, IntArray]:
        """Return `compute_distances`, and each cell's predecessor: itself, if it has none."""
        distances, predecessors, _ = dijkstra(
            self._edge_lengths, indices=cells, min_only=True, return_predecessors=True
        )
        return distances, np.where(predecessors < 0, np.arange(self.size), predecessors)

    def find_nearest(self, is_target: BoolArray) -> IntArray:
        """Return each cell's nearest target by path length; the cell itself if there is no path."""
        targets = dijkstra(
            self._edge_lengths,
            indices=np.flatnonzero(is_target),
            min_only=True,
            return_predecessors=True,
        )[2]
        return np.where(targets < 0, np.arange(self.size), targets)

    @cached_property
    def neighbourhoods(self) -> sparse.csr_matrix:
        """The 0/1 matrix whose rows mark the connected 3 x 3 block round each cell."""
        return (self._edge_lengths + sparse.identity(self.size, format="csr")).sign()

    @cached_property
    def averaging(self) -> sparse.csr_matrix:
        """The matrix that replaces each cell's value with the mean over its neighbourhood."""
        blocks = self.neighbourhoods
        return sparse.diags(1 / np.diff(blocks.indptr)) @ blocks

    @cached_property
    def is_open_boundary(self) -> BoolArray:
        return np.logical_and(self.is_open, (self.cell_faces < 0).any(axis=(0, 1)))

    @cached_property
    def cell_faces(self) -> IntArray:
        """The index of each cell's faces, as [axis, lower or upper side, cell]; -1 at a wall."""
        indices = np.full((2, 2, self.size), -1)
        for side in (0, 1):
            indices[self.face_axes, side, self.faces[:, 1 - side]] = np.arange(len(self.faces))
        return indices

    @cached_property
    def _edge_lengths(self) -> sparse.csr_matrix:
        """The adjacency matrix in m. A diagonal edge needs a path through two open faces."""
        x_edges, y_edges = (
            sparse.csr_matrix(
                (np.ones(faces.size), (faces.ravel(), faces[:, ::-1].ravel())), (self.size,) * 2
            )
            for faces in (self.faces[self.face_axes == axis] for axis in (0, 1))
        )
        diagonals = (x_edges @ y_edges + y_edges @ x_edges).sign()
        return self.cell_size * (x_edges + y_edges + math.sqrt(2) * diagonals)

    @cached_property
    def _nearest_cells(self) -> IntArray:
        """The nearest cell of the mesh to each cell of `grid`."""
        indices = np.full(self.grid.shape, -1)
        indices.ravel()[self.grid_cells] = np.arange(self.size)
        nearest = ndimage.distance_transform_edt(
            indices < 0, return_distances=False, return_indices=True
        )
        return indices[tuple(nearest)].ravel()


def _list_faces(grid: Grid) -> tuple[IntArray, IntArray]:
    """Return all pairs of adjacent cells, and the axis of each pair."""
    indices = np.arange(grid.size).reshape(grid.shape)
    x_faces = np.column_stack([indices[:, :-1].ravel(), indices[:, 1:].ravel()])
    y_faces = np.column_stack([indices[:-1].ravel(), indices[1:].ravel()])
    return np.vstack([x_faces, y_faces]), np.repeat([0, 1], [len(x_faces), len(y_faces)])
