"""The count rate near a point source of radiation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.raycasting import Raycaster
from sourceseek_ros.models.fields.parametric import ParametricField
from sourceseek_ros.settings import setting

_ABSORPTIONS = (0.3, 1.5, 6.0)  # 1/m in the map's occupied cells: from shelves to concrete
# Multiples of settings.height, with their prior probabilities. The last two are a raised source.
_HEIGHT_FACTORS = {0.7: 0.45, 1.4: 0.45, 2.8: 0.06, 5.6: 0.04}
_RAY_SAMPLE_COUNT = 24  # points at which each ray samples the map


def compute_log_inverse_square(
    offsets: FloatArray, height: float | FloatArray, optical_depth: float | FloatArray = 0.0
) -> FloatArray:
    """Return ln g, where g = exp(-optical_depth) / (|offsets|^2 + height^2).

    A source of strength A, in counts/s at 1 m, adds A g to the background. Arguments broadcast.
    """
    return -np.log(offsets[..., 0] ** 2 + offsets[..., 1] ** 2 + height**2) - optical_depth


@dataclass(frozen=True)
class InverseSquareSettings:
    height: float = setting(
        0.3, "Approximate vertical distance between the source and the detector.", unit="m", above=0
    )


class InverseSquare(ParametricField):
    """A point source behind absorbing walls.

    The strength is the unobstructed signal at 1 m. Walls do not attenuate the nominal source.
    """

    Settings = InverseSquareSettings
    settings: InverseSquareSettings
    shape_names = ("height", "absorption")

    @cached_property
    def _raycaster(self) -> Raycaster:
        return Raycaster(self.region)

    def discretize_prior(self, has_wind: bool) -> tuple[FloatArray, FloatArray]:
        absorptions = _ABSORPTIONS if self._raycaster.is_solid.any() else (0.0,)
        shapes = [
            (self.settings.height * factor, absorption)
            for factor in _HEIGHT_FACTORS
            for absorption in absorptions
        ]
        probabilities = np.repeat([*_HEIGHT_FACTORS.values()], len(absorptions)) / len(absorptions)
        return np.array(shapes, np.float32), probabilities

    def compute_log_profile(
        self,
        sensor_positions: FloatArray,
        source_positions: FloatArray,
        shapes: FloatArray,
        wind: FloatArray | None,
        blur_radius: float | FloatArray = 0.0,
    ) -> FloatArray:
        height, absorption = shapes[..., 0], shapes[..., 1]
        optical_depth = absorption * self._raycaster.integrate_along_rays(
            sensor_positions, source_positions, _RAY_SAMPLE_COUNT
        )
        offsets = (sensor_positions - source_positions).astype(np.float32)
        return compute_log_inverse_square(offsets, np.hypot(height, blur_radius), optical_depth)

    def get_height(self, shape: FloatArray) -> float:
        return shape.item(0)

    def compute_signal(
        self, sensor_positions: FloatArray, source_positions: FloatArray
    ) -> FloatArray:
        offsets = sensor_positions - source_positions
        return np.exp(compute_log_inverse_square(offsets, self.settings.height))
