"""Measurements pooled by mesh cell and by height."""

from collections.abc import Collection
from itertools import compress

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.types.measurement import Measurement

MAX_UPPER_BOUND = 1e6  # detection thresholds; finite, so that a saturated value can be subtracted

_MAX_CELL_OFFSET = 3.0  # cells; an error of the pose or the map. Further away is off the map
_LAYER_THICKNESS = 0.2  # m; about the diameter of a plume at its source


class Layer:
    """The measurements at about one height."""

    def __init__(self, cell_count: int) -> None:
        self.sums = np.zeros((3, cell_count))  # rows: count, signal and upper bound
        self.height = 0.0  # m, of the latest measurement; 0 if it has no z

    def compute_signals(self, cells: IntArray) -> FloatArray:
        """Return the mean excess over the baseline in `cells`, in detection thresholds."""
        return np.maximum(self.sums[1, cells], 0) / np.maximum(self.sums[0, cells], 1)


class CellStatistics:
    """The count and the means of the measurements in each cell. An empty cell has means of 0.

    Where there are several heights, `signals` and `upper_bounds` are those of the strongest layer.
    Gas that rises or sinks within the span of a mast therefore stays in the 2-D picture.
    """

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.layers: dict[int, Layer] = {}
        self.counts, self.signals, self.upper_bounds = np.zeros((3, mesh.size))
        self.strongest_layers = np.zeros(mesh.size, int)  # keys of `layers`
        self.wind_counts, self._wind_sums = np.zeros(mesh.size), np.zeros((mesh.size, 2))

    def accumulate(self, measurements: Collection[Measurement], sign: int) -> list[Measurement]:
        """Add `measurements`, or remove them if `sign` is -1. Returns those on the mesh."""
        cells, measurements = self.locate_measurements(measurements)
        if not measurements:
            return []
        for cell, measurement in zip(cells.tolist(), measurements):
            key, value = get_layer_key(measurement), measurement.value
            if key not in self.layers:
                self.layers[key] = Layer(self.mesh.size)
            upper_bound = min(measurement.upper_bound, max(value, MAX_UPPER_BOUND))
            self.layers[key].sums[:, cell] += sign, sign * value, sign * upper_bound
            self.layers[key].height = measurement.height or 0.0
            if measurement.local_wind is not None:
                self.wind_counts[cell] += sign
                self._wind_sums[cell] += sign * measurement.local_wind
        self._merge_layers(cells)
        return measurements

    def locate_measurements(
        self, measurements: Collection[Measurement]
    ) -> tuple[IntArray, list[Measurement]]:
        """Return the cells of the `measurements` that are on the mesh, and those measurements."""
        if not measurements:
            return np.empty(0, int), []
        positions = np.array([measurement.position for measurement in measurements])
        cells = self.mesh.find_cells(positions)
        offsets = compute_norms(positions - self.mesh.centres[cells]) / self.mesh.cell_size
        is_on_mesh = offsets <= _MAX_CELL_OFFSET
        return cells[is_on_mesh], list(compress(measurements, is_on_mesh))

    def find_highest_cell(self) -> int:
        """Return the index of the sampled cell with the highest signal."""
        return int(np.where(self.counts > 0, self.signals, -1).argmax())

    def compute_winds(self, cells: IntArray) -> FloatArray:
        """Return the mean wind in `cells` in m/s, as (cells, 2)."""
        return self._wind_sums[cells] / np.maximum(self.wind_counts[cells], 1)[:, None]

    def _merge_layers(self, cells: IntArray) -> None:
        sums = np.array([layer.sums[:, cells] for layer in self.layers.values()])
        counts = sums[:, 0]
        means = sums[:, 1:] / np.maximum(counts, 1)[:, None]
        strongest = np.where(counts > 0, means[:, 0], -np.inf).argmax(axis=0)
        signals, upper_bounds = np.maximum(means[strongest, :, np.arange(len(cells))].T, 0)
        self.counts[cells], self.signals[cells] = counts.max(axis=0), signals
        self.upper_bounds[cells] = np.maximum(upper_bounds, signals)
        self.strongest_layers[cells] = np.array(list(self.layers))[strongest]


def get_layer_key(measurement: Measurement) -> int:
    return round((measurement.height or 0.0) / _LAYER_THICKNESS)
