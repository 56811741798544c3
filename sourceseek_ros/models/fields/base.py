"""The interface of a field: the mean signal at a sensor, given a source."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.settings import NoSettings
from sourceseek_ros.types.particles import Particles


class Field(ABC):
    """A field takes sensor and source positions separately, so that it may depend on walls."""

    Settings: ClassVar[type] = NoSettings
    estimator: ClassVar[str] = "grid_posterior"  # selected by `estimator: auto` for this field
    analog_estimator: ClassVar[str | None] = None  # replaces it for an analog sensor indoors

    def __init__(self, settings: Any, region: Region) -> None:
        self.settings, self.region = settings, region

    @abstractmethod
    def compute_signal(
        self, sensor_positions: FloatArray, source_positions: FloatArray
    ) -> FloatArray:
        """Return the mean signal of the strongest source. The two arguments broadcast."""

    def compute_total_signal(
        self, sensor_positions: FloatArray, source_positions: FloatArray
    ) -> FloatArray:
        """Return the summed mean signal of `source_positions`: (n, 2), strongest first."""
        total: FloatArray = np.zeros(sensor_positions.shape[:-1])[()]  # a scalar is faster
        for source_position in source_positions:
            total = total + self.compute_signal(sensor_positions, source_position)
        return total

    def compute_particle_signals(
        self, particles: Particles, sensor_positions: FloatArray, wind: FloatArray | None
    ) -> FloatArray:
        """Return the mean signal under each particle, as (sensor positions, particles).

        Every field accepts particles with only x and y, for which this is `compute_signal`.
        """
        return self.compute_signal(sensor_positions[:, None, :], particles.positions)


class ShiftInvariantField(Field):
    """A field that depends only on the offset from the source, and so can be tabulated."""

    @abstractmethod
    def compute_offset_signal(self, offsets: FloatArray) -> FloatArray:
        """Return the strongest source's mean signal at `offsets` = sensor - source."""

    def compute_signal(
        self, sensor_positions: FloatArray, source_positions: FloatArray
    ) -> FloatArray:
        return self.compute_offset_signal(sensor_positions - source_positions)
