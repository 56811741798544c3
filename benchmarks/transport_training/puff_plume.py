"""A plume with random dispersion, so that training is not limited to one filament model."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.simulation.physics.random_processes import (
    sample_log_uniform,
    step_ornstein_uhlenbeck,
)

_MAX_AGE = 50.0  # s
_PUFF_MASS_RATE = 0.01  # m^3/s; the default filaments' peak density times volume and rate


class Puffs(NamedTuple):
    positions: FloatArray  # m, (n, 3)
    eddies: FloatArray  # m/s, (n, 3)
    ages: FloatArray  # s


class PuffPlume:
    """3-D Gaussian puffs in a uniform, meandering wind, with the interface of FilamentPlume."""

    def __init__(self, source: FloatArray, rng: np.random.Generator) -> None:
        self._source, self._rng = source, rng
        self._speed = sample_log_uniform((0.15, 2.0), rng)
        self._direction = rng.uniform(-math.pi, math.pi)
        self._meander, self._meander_deviation = 0.0, math.radians(rng.uniform(2, 35))
        self._meander_time = sample_log_uniform((3, 30), rng)
        self.eddy_speed = self._speed * rng.uniform(0.03, 0.3)
        self._eddy_time = sample_log_uniform((0.3, 4), rng)
        self._eddy_scales = self.eddy_speed * np.array([1, 1, rng.uniform(0.6, 1.0)])
        self._rate = sample_log_uniform((2, 30), rng)  # puffs per second
        # A puff's variance is sigma^2 + 2 * diffusivity * age + (growth * distance)^2.
        self._sigma = sample_log_uniform((0.04, 0.2), rng)
        self._diffusivity = sample_log_uniform((3e-4, 0.03), rng)
        self._growth = sample_log_uniform((0.01, 0.25), rng)
        self.filaments = Puffs(np.empty((0, 3)), np.empty((0, 3)), np.empty(0))
        for _ in range(int(_MAX_AGE)):
            self.advance_time(1.0)

    def get_wind(self, position: FloatArray) -> complex:
        return cmath.rect(self._speed, self._direction + self._meander)

    def advance_time(self, duration: float) -> None:
        rng, decay = self._rng, math.exp(-duration / self._eddy_time)
        self._meander = step_ornstein_uhlenbeck(
            self._meander, math.exp(-duration / self._meander_time), self._meander_deviation, rng
        )
        old = Puffs(*(column[self.filaments.ages < _MAX_AGE] for column in self.filaments))
        old_count, new_count = len(old.ages), rng.poisson(self._rate * duration)
        eddies = self._eddy_scales * rng.normal(size=(old_count + new_count, 3))
        eddies[:old_count] = decay * old.eddies + math.sqrt(1 - decay**2) * eddies[:old_count]
        durations = duration * np.append(np.ones(old_count), rng.random(new_count))
        wind = self.get_wind(self._source)
        positions = np.vstack([old.positions, np.tile(self._source, (new_count, 1))])
        positions += durations[:, None] * (eddies + np.array([wind.real, wind.imag, 0]))
        positions[:, 2] = np.abs(positions[:, 2])  # the floor reflects
        ages = np.append(old.ages, np.zeros(new_count)) + durations
        self.filaments = Puffs(positions, eddies, ages)

    def compute_density(self, filaments: Puffs, points: FloatArray) -> FloatArray:
        ages = filaments.ages
        growth = 2 * self._diffusivity * ages + (self._growth * self._speed * ages) ** 2
        variances = self._sigma**2 + growth
        exponents = ((filaments.positions - points[:, None]) ** 2).sum(axis=-1) / (2 * variances)
        return _PUFF_MASS_RATE / self._rate * (np.exp(-exponents.clip(max=50)) @ variances**-1.5)
