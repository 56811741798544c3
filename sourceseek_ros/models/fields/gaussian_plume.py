"""The Gaussian plume: an approximation of a real plume from a source of unknown strength."""

from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.models.fields.parametric import ParametricField
from sourceseek_ros.models.fields.wind_frame import to_wind_frame
from sourceseek_ros.settings import setting

CALM_WIND_SPEED = 0.08  # m/s; the direction of a slower wind is anemometer noise

# A shape is (airflow, spread, direction in rad). In still air, `spread` is a half width.
_MEASURED_WIND, _UNMEASURED_WIND, _STILL_AIR = 0.0, 1.0, 2.0  # the values of airflow
_MEASURED_SPREADS = (0.1, 0.2, 0.4)  # m of width per m downwind
_UNMEASURED_SPREADS = (0.25, 0.5)  # wider, because they include the meander
_UNMEASURED_DIRECTIONS = np.arange(12) * np.pi / 6  # rad
_STILL_HALF_WIDTHS = (3.0, 8.0)  # multiples of settings.core
_NOMINAL_SHAPE = np.array([_STILL_AIR, _STILL_HALF_WIDTHS[0], 0.0])


def compute_log_plume(
    downwind: FloatArray,
    crosswind: FloatArray,
    core: float | FloatArray,
    spread: float | FloatArray,
    growth: float | FloatArray = 1.0,
    dilution: float | FloatArray = 1.0,
) -> FloatArray:
    """Return ln g, the concentration relative to that at the source. All arguments broadcast.

    sigma = core + spread * max(downwind, 0)^growth
    g = (core / sigma)^dilution * exp(-(crosswind^2 + min(downwind, 0)^2) / (2 sigma^2))
    """
    sigma = core + spread * np.maximum(downwind, 0) ** growth
    squared_axis_distance = crosswind**2 + np.minimum(downwind, 0) ** 2
    return dilution * np.log(core / sigma) - squared_axis_distance / (2 * sigma**2)


@dataclass(frozen=True)
class GaussianPlumeSettings:
    core: float = setting(0.1, "Half width of the plume at its source.", unit="m", above=0)


class GaussianPlume(ParametricField):
    """A plume along a measured or an unknown wind, or an isotropic profile in still air.

    The strength is the signal at the source. The nominal source is in still air.
    """

    Settings = GaussianPlumeSettings
    settings: GaussianPlumeSettings
    shape_names = ("air", "spread", "draught")
    analog_estimator = "transport_posterior"
    is_advected = True
    strength_ratios = np.geomspace(1, 30_000, 10)

    def discretize_prior(self, has_wind: bool) -> tuple[FloatArray, FloatArray]:
        if has_wind:
            plume_shapes = [(_MEASURED_WIND, spread, 0.0) for spread in _MEASURED_SPREADS]
        else:
            plume_shapes = [
                (_UNMEASURED_WIND, spread, direction)
                for spread in _UNMEASURED_SPREADS
                for direction in _UNMEASURED_DIRECTIONS
            ]
        still_shapes = [(_STILL_AIR, half_width, 0.0) for half_width in _STILL_HALF_WIDTHS]
        still_probability = 0.05 if has_wind else 0.3
        counts = np.array([len(plume_shapes), len(still_shapes)])
        probabilities = np.repeat([1 - still_probability, still_probability] / counts, counts)
        return np.array(plume_shapes + still_shapes, np.float32), probabilities

    def compute_log_profile(
        self,
        sensor_positions: FloatArray,
        source_positions: FloatArray,
        shapes: FloatArray,
        wind: FloatArray | None,
        blur_radius: float | FloatArray = 0.0,
    ) -> FloatArray:
        offsets, core = (sensor_positions - source_positions).astype(np.float32), self.settings.core
        airflow, spread, direction = np.moveaxis(shapes.astype(np.float32), -1, 0)
        wind = np.zeros(2, np.float32) if wind is None else wind.astype(np.float32)
        is_measured, is_still = airflow == _MEASURED_WIND, airflow == _STILL_AIR

        direction = np.where(is_measured, np.arctan2(wind[..., 1], wind[..., 0]), direction)
        blurred_core = np.hypot(core, blur_radius, dtype=np.float32)
        log_plume = compute_log_plume(*to_wind_frame(offsets, direction), blurred_core, spread)
        log_plume = log_plume + np.log(core / blurred_core)  # blurring conserves the flux

        half_width = core * np.where(is_still, spread, _STILL_HALF_WIDTHS[0])
        log_isotropic = -np.log1p((compute_norms(offsets) ** 2 + blur_radius**2) / half_width**2)
        is_isotropic = is_still | (is_measured & (compute_norms(wind) < CALM_WIND_SPEED))
        return np.where(is_isotropic, log_isotropic, log_plume)

    def compute_signal(
        self, sensor_positions: FloatArray, source_positions: FloatArray
    ) -> FloatArray:
        return np.exp(
            self.compute_log_profile(sensor_positions, source_positions, _NOMINAL_SHAPE, None)
        )
