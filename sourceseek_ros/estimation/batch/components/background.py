"""Rises of the background, in space or in time, that can be mistaken for a point source."""

from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.estimation.batch.components.base import (
    Component,
    SpatialComponent,
    to_angle,
    to_interval,
    to_log_normal,
)
from sourceseek_ros.models.fields.wind_frame import to_wind_frame
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins
from sourceseek_ros.types.reason import Reason

_MIN_PATCH_RADIUS = 1.0  # m; a smaller patch is a point source to a detector that is carried
# Each pair is the median and the standard deviation of the logarithm.
_PATCH_RADIUS = 0.12, 0.8  # extents
_TRANSIENT_DURATION = 0.02, 1.5  # of the log's duration
_TIME_STD = 0.35  # of the log's duration, about its middle


@dataclass(frozen=True, eq=False)
class Patch(SpatialComponent):
    """An elliptical rise (1 + q^a)^(-b / a), where q is the squared distance in its semi-axes.

    A large a gives a plateau. The tail is an inverse square at b = 1, and steeper above.
    """

    parameter_count = 9
    rejection = Reason.BROAD_RISE

    def compute_log_profile(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        along, across = to_wind_frame(self.compute_offsets(rows, bins), to_angle(rows[3]))
        semi_axes = _MIN_PATCH_RADIUS + self.scales.extent * to_log_normal(
            rows[4:6], *_PATCH_RADIUS
        )
        log_q = np.log((along / semi_axes[0]) ** 2 + (across / semi_axes[1]) ** 2 + 1e-6)
        flatness, steepness = to_interval(rows[6], 1, 3), 1 + to_log_normal(rows[7], 2, 1)
        return -steepness / flatness * np.log1p(np.exp(np.minimum(flatness * log_q, 60)))


@dataclass(frozen=True, eq=False)
class Transient(Component):
    """A rise and fall in time, at every position. Its limits are a step, a ramp and a warm-up."""

    parameter_count = 5
    rejection = Reason.TRANSIENT

    def compute_log_profile(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        delays = bins.normalized_times.astype(rows.dtype) - (0.5 + _TIME_STD * rows[1])
        rise, fall = to_log_normal(rows[2:4], *_TRANSIENT_DURATION)
        distances = np.maximum(-delays / rise, delays / fall) + 1e-6
        return -np.exp(to_interval(rows[4], 0.8, 3) * np.log(distances))

    def draw_starts(self, anchors: IntArray, rng: np.random.Generator) -> FloatArray:
        starts = rng.normal(size=(len(anchors), self.parameter_count))
        starts[:, 1] = (self.bins.normalized_times[anchors] - 0.5) / _TIME_STD
        return starts
