"""Point sources of gas."""

from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.estimation.batch.components.base import (
    SpatialComponent,
    to_angle,
    to_interval,
    to_log_normal,
)
from sourceseek_ros.models.fields.gaussian_plume import compute_log_plume
from sourceseek_ros.models.fields.wind_frame import to_wind_frame
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins

_WIND_DIRECTION_STD = 0.17  # rad; a plume's axis is often several degrees off the measured wind
_PLUME_CORE, _RELATIVE_PLUME_CORE = 0.02, 0.001  # m and extents; their sum is the median
_MAX_SKEW = 0.8  # lambda |w| / 2D of a cloud; closer to 1, it resembles a plume
# Each pair is the median and the standard deviation of the logarithm. Lengths are in extents.
_PLUME_SPREAD = 0.08, 1.0  # Briggs's stability classes span 0.04 to 0.22
_MIXING_DISTANCE = 0.06, 1.8  # over which the gas reaches the sensor's height
_VERTICAL_RATIO = 0.6, 0.6  # of a plume's vertical to its horizontal width
_CLOUD_CORE = 0.03, 0.9
_DECAY_LENGTH = 0.2, 1.2


@dataclass(frozen=True, eq=False)
class _GasSource(SpatialComponent):
    """The fifth parameter is the angle from the measured wind, or without one from the x axis."""

    trusts_wind: bool = True  # if False, the measured wind may be rotated by any angle

    def compute_rotations(self, rows: FloatArray) -> FloatArray:
        """Return the counterclockwise angle in rad from the measured wind to the source's axis."""
        if self.trusts_wind and self.bins.wind_directions is not None:
            return _WIND_DIRECTION_STD * rows[4]
        return to_angle(rows[4])

    def _compute_wind_offsets(
        self, rows: FloatArray, bins: SpatialBins
    ) -> tuple[FloatArray, FloatArray]:
        """Return the downwind and the crosswind offset of each bin, in extents."""
        directions = self.compute_rotations(rows)
        if (measured := bins.wind_directions) is not None:
            directions = directions + measured[: None if np.ptp(measured) else 1].astype(rows.dtype)
        return to_wind_frame(self.compute_offsets(rows, bins) / self.scales.extent, directions)


@dataclass(frozen=True, eq=False)
class Plume(_GasSource):
    """A Gaussian plume. Without heights, it is attenuated until it reaches the sensor's height."""

    parameter_count = 11

    @property
    def spread_factor(self) -> float:
        return 2.0 if self.uses_heights else 2.3  # an unseen height also moves a source downwind

    def compute_log_profile(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        downwind, crosswind = self._compute_wind_offsets(rows, bins)
        shape = (
            to_log_normal(rows[5], _PLUME_CORE / self.scales.extent + _RELATIVE_PLUME_CORE, 1.4),
            to_log_normal(rows[6], *_PLUME_SPREAD),
            to_interval(rows[7], 0.6, 1.1),  # the exponent of the width's growth
            to_interval(rows[8], 0.5, 2.5),  # that of the dilution: 1 in a layer, 2 in open air
        )
        if not self.uses_heights or bins.heights is None:
            mixing_distance = to_log_normal(rows[9], *_MIXING_DISTANCE)
            squared_distances = np.maximum(downwind, 0) ** 2 + (0.2 * mixing_distance) ** 2
            attenuation = mixing_distance**2 / squared_distances
            return compute_log_plume(downwind, crosswind, *shape) - attenuation

        unit = self.scales.extent * to_log_normal(rows[9], *_VERTICAL_RATIO)
        heights, source_heights = bins.heights.astype(rows.dtype), self.compute_heights(rows)
        images = [source_heights, -source_heights] if self._has_ground else [source_heights]
        radii = (np.sqrt(crosswind**2 + ((heights - image) / unit) ** 2) for image in images)
        return np.logaddexp.reduce([compute_log_plume(downwind, r, *shape) for r in radii])

    def compute_heights(self, rows: FloatArray) -> FloatArray:
        heights = super().compute_heights(rows)
        return np.abs(heights) if self._has_ground else heights

    @property
    def _has_ground(self) -> bool:
        """Whether z = 0 can be the ground, which reflects the plume."""
        return self.bins.heights is not None and bool(self.bins.heights.min() >= 0)

    def _draw_bearings(
        self, starts: FloatArray, anchors: IntArray, rng: np.random.Generator
    ) -> FloatArray:
        measured = self.bins.wind_directions
        return self.compute_rotations(starts.T) + (0 if measured is None else measured[anchors])


@dataclass(frozen=True, eq=False)
class Cloud(_GasSource):
    """Gas that diffuses and decays in still air or a weak wind: r^-p exp((skew x - r) / lambda).

    The exponent p is 1 in three dimensions, and about 1/2 in two.
    """

    parameter_count = 10

    @property
    def spread_factor(self) -> float:
        return 1.8

    def compute_log_profile(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        downwind, crosswind = self._compute_wind_offsets(rows, bins)
        squared_radii = downwind**2 + crosswind**2 + to_log_normal(rows[5], *_CLOUD_CORE) ** 2
        if self.uses_heights and bins.heights is not None:
            vertical_offsets = bins.heights.astype(rows.dtype) - self.compute_heights(rows)
            squared_radii += (vertical_offsets / self.scales.extent) ** 2
        radii = np.sqrt(squared_radii)
        drift = to_interval(rows[6], 0, _MAX_SKEW) * downwind
        decay = (radii - drift) / to_log_normal(rows[7], *_DECAY_LENGTH)
        return -decay - to_interval(rows[8], 0.2, 1.2) * np.log(radii)
