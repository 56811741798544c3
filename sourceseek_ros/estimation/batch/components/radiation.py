"""Point sources of radiation."""

import math
from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.batch.components.base import (
    SpatialComponent,
    to_angle,
    to_interval,
    to_log_normal,
)
from sourceseek_ros.models.fields.inverse_square import compute_log_inverse_square
from sourceseek_ros.models.fields.wind_frame import to_wind_frame
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins

_DETECTOR_SIZE = 0.1  # m; the rate stops growing within it
_LOG_HEIGHT_STD = 1.0  # from a source on the path to one on a roof
# Each pair is the median and the standard deviation of the logarithm.
_ABSORPTION = 0.005, 1.5  # 1/m; air has 0.01 at 662 keV, and scattering offsets part of that
_SHIELD_DEPTH = 2.0, 0.7  # optical depth; 2 is 10 cm of concrete
_SHIELD_DISTANCE = 0.02, 1.5  # extents from the source
_SHADOW_EDGE = 0.05, 0.8  # rad of penumbra


@dataclass(frozen=True, eq=False)
class PointSource(SpatialComponent):
    """An inverse square in an absorbing medium. Its strength is the signal at 1 m."""

    typical_height: float = 0.6  # m between the source and a detector that is carried

    parameter_count = 6

    @property
    def spread_factor(self) -> float:
        return 1.3

    def compute_log_profile(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        offsets = self.compute_offsets(rows, bins)
        if self.uses_heights and bins.heights is not None:
            vertical_offsets = bins.heights.astype(rows.dtype) - self.compute_heights(rows)
            heights = np.sqrt(vertical_offsets**2 + _DETECTOR_SIZE**2)
        else:
            heights = to_log_normal(rows[3], self.typical_height, _LOG_HEIGHT_STD)
        distances = np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2 + 1e-12)
        optical_depths = self._compute_optical_depths(rows, offsets, distances)
        return compute_log_inverse_square(offsets, heights, optical_depths)

    def compute_strengths(self, parameters: FloatArray) -> FloatArray:
        return np.exp(self.compute_log_strength(parameters))

    def compute_unexplained_width(self, parameters: FloatArray) -> float:
        """Return the part in m of the peak's half width that no usual height explains."""
        if self.uses_heights:
            return 0.0
        height = to_log_normal(parameters[:, 3], self.typical_height, _LOG_HEIGHT_STD).item()
        return math.sqrt(max(height**2 - (2 * self.typical_height) ** 2, 0))

    def split_source(
        self, parameters: FloatArray, count: int, rng: np.random.Generator
    ) -> list[FloatArray]:
        """Return two (count, parameter_count) arrays: pairs that resemble one row `parameters`."""
        angles = np.pi * (rng.random() + np.arange(count) / count)
        half = self.scale_amplitudes(parameters, np.array([0.6]))
        return [self.displace_source(half, angles), self.displace_source(half, angles + np.pi)]

    def displace_source(self, parameters: FloatArray, angles: FloatArray) -> FloatArray:
        """Return one row `parameters`, moved by about half its peak's width towards each angle."""
        rows = parameters.T[:, :, None]
        distance = np.exp(-self.compute_log_profile(rows, self.bins).max() / 2)  # to a reading
        offsets = distance / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
        moved = parameters.repeat(len(angles), axis=0)
        moved[:, 1:3] = self._encode_positions(self.compute_positions(rows).ravel() + offsets)
        return moved

    def _compute_optical_depths(
        self, rows: FloatArray, offsets: FloatArray, distances: FloatArray
    ) -> FloatArray:
        return to_log_normal(rows[4], *_ABSORPTION) * distances


@dataclass(frozen=True, eq=False)
class ShieldedSource(PointSource):
    """A point source that casts a shadow.

    The shadow's edge is a hyperbola, whose limits are a long wall and a sector from the source.
    """

    parameter_count = 11

    @staticmethod
    def add_shields(parameters: FloatArray, angles: FloatArray) -> FloatArray:
        """Return rows of a PointSource's `parameters`, each with a typical shield at its angle."""
        shields = np.zeros((len(angles), 5))
        shields[:, 0] = angles / to_angle(np.ones(1))
        return np.hstack([parameters[:, :-1], shields, parameters[:, -1:]])

    def _compute_optical_depths(
        self, rows: FloatArray, offsets: FloatArray, distances: FloatArray
    ) -> FloatArray:
        axial_offsets = to_wind_frame(offsets, to_angle(rows[5]))[0]
        half_angle = to_interval(rows[6], 0.2, np.pi - 0.2)
        gap = self.scales.extent * to_log_normal(rows[7], *_SHIELD_DISTANCE)
        margins = (axial_offsets - gap) / distances - np.cos(half_angle)
        shadow = 0.5 + 0.5 * np.tanh(margins / to_log_normal(rows[8], *_SHADOW_EDGE))
        air_depths = super()._compute_optical_depths(rows, offsets, distances)
        return air_depths + to_log_normal(rows[9], *_SHIELD_DEPTH) * shadow
