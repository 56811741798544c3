"""The mean hit rate of a steady plume (Vergassola et al. 2007; Mishra et al., section 4)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import k0e

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.errors import BadInput
from sourceseek_ros.models.fields.base import ShiftInvariantField
from sourceseek_ros.settings import setting


def compute_bessel_decay(radius: FloatArray, drift: FloatArray) -> FloatArray:
    """Return K0(radius) exp(drift). A single exponential prevents overflow at a large `drift`."""
    return k0e(radius) * np.exp(drift - radius)


@dataclass(frozen=True)
class PlumeSettings:
    release_rate: float = setting(
        5.0, "Rate at which the source emits particles, s.", unit="1/s", above=0
    )
    diffusivity: float = setting(1.0, "Turbulent diffusivity, D.", unit="m^2/s", above=0)
    decay_length: float = setting(
        0.7, "Distance that a particle travels in its lifetime, lambda.", unit="m", above=0
    )
    wind: tuple[float, ...] = setting(
        (0.5, 0.0), "Velocity of the air in the map frame, w.", unit="m/s", length=2
    )
    sensor_size: float = setting(0.1, "Size of the sensor, a.", unit="m", above=0)
    core_radius: float = setting(
        0.1, "Distance from the source within which the rate stops growing, b.", unit="m", above=0
    )

    def __post_init__(self) -> None:
        if self.decay_length <= self.sensor_size:
            raise BadInput(
                f"decay_length must be above sensor_size ({self.sensor_size:g} m), "
                f"got {self.decay_length:g}"
            )
        # lambda = sqrt(tau D / (1 + tau |w|^2 / 4D)) stays below 2D / |w| for any lifetime tau.
        wind_speed = math.hypot(*self.wind)
        if self.decay_length * wind_speed > 2 * self.diffusivity:
            raise BadInput(
                "decay_length must be at most 2 * diffusivity / wind speed "
                f"({2 * self.diffusivity / wind_speed:g} m) for the signal to decay downwind, "
                f"got {self.decay_length:g}"
            )


class AdvectionDiffusion(ShiftInvariantField):
    """f(z) = s / ln(lambda / a) * exp(<z, w> / 2D) * K0(max(b, |z|) / lambda), in hits/s."""

    Settings = PlumeSettings
    settings: PlumeSettings

    def compute_offset_signal(self, offsets: FloatArray) -> FloatArray:
        settings = self.settings
        radius = np.maximum(compute_norms(offsets), settings.core_radius) / settings.decay_length
        drift = offsets @ settings.wind / (2 * settings.diffusivity)
        scale = settings.release_rate / math.log(settings.decay_length / settings.sensor_size)
        return scale * compute_bessel_decay(radius, drift)
