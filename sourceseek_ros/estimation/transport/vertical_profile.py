"""How the signal near each cell is distributed over the heights of the sensors."""

from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.transport.cell_statistics import CellStatistics
from sourceseek_ros.estimation.transport.window import Window

_BLUR_PASSES = 4  # the profile is pooled over about 1.6 cells
_MIN_SIGNAL = 1e-3  # detection thresholds; makes the profile of clean air uniform


class VerticalProfile(NamedTuple):
    span: float  # m from the lowest sensor to the highest
    heights: FloatArray  # m; each cell's mean height, weighted by the signal
    bottom_ratios: FloatArray  # the lowest sensor's signal over the strongest one's
    top_ratios: FloatArray


def compute_vertical_profile(window: Window, statistics: CellStatistics) -> VerticalProfile:
    layers = sorted(statistics.layers.values(), key=lambda layer: layer.height)
    heights = np.array([layer.height for layer in layers])
    # Squares favour the peak of the plume over its diffuse surroundings.
    squares = np.column_stack([layer.compute_signals(window.cells) for layer in layers]) ** 2
    for _ in range(_BLUR_PASSES):
        squares = window.mesh.averaging @ squares
    signals = np.sqrt(squares) + _MIN_SIGNAL
    ratios = signals / signals.max(axis=1, keepdims=True)
    return VerticalProfile(
        float(np.ptp(heights)), ratios @ heights / ratios.sum(axis=1), ratios[:, 0], ratios[:, -1]
    )
