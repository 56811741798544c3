"""The posterior as planners receive it, in process and in ROS messages."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.types.particles import Particles
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.wind_samples import WindSamples

MAX_BELIEF_CELLS = 100_000  # a larger grid is downsampled, to bound message size and planning time
_DOWNSAMPLED_CELL_COUNT = 20_000
_NEGLIGIBLE_PROBABILITY = 1e-7  # of a row or a column; float32 cannot resolve less beside 1
_CROP_ALIGNMENT = 16  # cells; a crop that rarely changes lets planners reuse their tables


class Belief(NamedTuple):
    grid: Grid  # the estimator's grid, or a cropped and coarser one if that is large
    probability: FloatArray  # of the strongest source; float32, in the grid's shape, summing to 1
    latest: Mapping[int, Reading]  # each robot's newest reading that the posterior includes
    hypotheses: Particles | None = None  # if the grid alone cannot predict readings
    request: FloatArray | None = None  # where the nearest robot must measure next
    wind_map: WindSamples | None = None  # for display; the Belief message omits it
    max_speed: float = math.inf  # m/s; the limit that a slow sensor sets


def downsample_grid(grid: Grid, probability: FloatArray) -> tuple[Grid, FloatArray]:
    """Crop a grid of over MAX_BELIEF_CELLS to the support of `probability`, and coarsen it."""
    if probability.size <= MAX_BELIEF_CELLS:
        return grid, probability
    rows, columns = (_find_support(probability.sum(axis=axis)) for axis in (1, 0))
    cropped = probability[rows, columns]
    factor = math.ceil(math.sqrt(cropped.size / _DOWNSAMPLED_CELL_COUNT))
    for axis in (0, 1):
        cropped = np.add.reduceat(cropped, np.arange(0, cropped.shape[axis], factor), axis=axis)
    origin = (
        grid.origin[0] + columns.start * grid.resolution,
        grid.origin[1] + rows.start * grid.resolution,
    )
    shape = (cropped.shape[0], cropped.shape[1])
    return Grid(origin, grid.resolution * factor, shape), cropped / cropped.sum()


def _find_support(marginal: FloatArray) -> slice:
    blocks = np.flatnonzero(marginal > _NEGLIGIBLE_PROBABILITY) // _CROP_ALIGNMENT
    return slice(int(blocks[0]) * _CROP_ALIGNMENT, (int(blocks[-1]) + 1) * _CROP_ALIGNMENT)


def get_latest_wind(belief: Belief) -> FloatArray | None:
    """Return the newest wind that any robot has measured, or None."""
    readings = [reading for reading in belief.latest.values() if reading.wind is not None]
    return max(readings, key=lambda reading: reading.time).wind if readings else None
