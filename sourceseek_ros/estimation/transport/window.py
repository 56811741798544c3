"""The cells round the highest signal. Fitting only these bounds the cost on a large map."""

from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.estimation.transport.cell_statistics import CellStatistics
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.wind_map import WindMap, WindMapper
from sourceseek_ros.models.fields.wind_frame import to_wind_frame

MAX_WINDOW_CELLS = 1600  # 100 m^2 at the default cell size


class Window(NamedTuple):
    """All arrays have one entry for each cell of `mesh`."""

    mesh: Mesh
    cells: IntArray  # indices in the whole mesh
    peak_distances: FloatArray  # m of path to the highest signal
    counts: FloatArray
    signals: FloatArray
    upper_bounds: FloatArray
    wind_map: WindMap
    wind_angle: float  # rad; the measured wind is rotated by it, counterclockwise


class WindowSelector:
    """Keeps the wind mapper's matrices for as long as the window's cells stay the same."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self._is_selected: BoolArray = np.zeros(mesh.size, bool)
        self._wind_mapper: WindMapper | None = None

    def create_window(
        self, statistics: CellStatistics, peak_distances: FloatArray, wind_angle: float
    ) -> Window:
        """Select the cells with the lowest `peak_distances`, and map the wind in them."""
        mesh, is_selected = self._mesh, np.zeros(self._mesh.size, bool)
        is_selected[np.argsort(peak_distances, kind="stable")[:MAX_WINDOW_CELLS]] = True
        is_selected &= np.isfinite(peak_distances)
        if self._wind_mapper is None or (is_selected != self._is_selected).any():
            is_boundary = (mesh.neighbourhoods @ ~is_selected > 0) | mesh.is_open_boundary
            self._is_selected = is_selected
            self._wind_mapper = WindMapper(mesh.select(is_selected), is_boundary[is_selected])
        cells = np.flatnonzero(is_selected)
        winds = np.column_stack(to_wind_frame(statistics.compute_winds(cells), -wind_angle))
        return Window(
            self._wind_mapper.mesh,
            cells,
            peak_distances[cells],
            statistics.counts[cells],
            statistics.signals[cells],
            statistics.upper_bounds[cells],
            self._wind_mapper.fit_winds(statistics.wind_counts[cells], winds),
            wind_angle,
        )
