"""A field whose strength and shape are unknown, and are inferred with the source position."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.models.sensors.poisson import FIELD_MODEL_MAX_COUNT
from sourceseek_ros.types.particles import Particles

COMMON_COLUMNS = ("x", "y", "strength", "background")  # of Particles; `shape_names` follow


class SourceHypothesis(NamedTuple):
    """One value of every parameter of a ParametricField."""

    position: FloatArray  # m
    strength: float
    background: float
    shape: FloatArray


class ParametricField(Field):
    """signal = background + strength * g, where the profile g has one of a few shapes.

    `compute_signal` is for a nominal source: strength 1, a default shape and no background.
    """

    estimator = "field_posterior"
    shape_names: ClassVar[tuple[str, ...]]  # the parameters of a shape
    is_advected: ClassVar[bool] = False  # whether g depends on the wind
    # For counts: the hypotheses of strength / background. A less accurate model needs fewer.
    strength_ratios: ClassVar[FloatArray] = np.geomspace(0.08, 30_000, 22)
    max_effective_count: ClassVar[float] = FIELD_MODEL_MAX_COUNT  # see discount_overdispersion
    expected_strength: float | None = None  # None if it may be of any magnitude
    initial_leaf_count: ClassVar[int] = 1200  # at most, in the quadtree of source positions

    @abstractmethod
    def discretize_prior(self, has_wind: bool) -> tuple[FloatArray, FloatArray]:
        """Return the discrete prior: shapes as (count, len(shape_names)), and probabilities."""

    @abstractmethod
    def compute_log_profile(
        self,
        sensor_positions: FloatArray,
        source_positions: FloatArray,
        shapes: FloatArray,
        wind: FloatArray | None,
        blur_radius: float | FloatArray = 0.0,
    ) -> FloatArray:
        """Return ln g for a source anywhere within about `blur_radius` of `source_positions`.

        The other arguments have their components on the last axis, and broadcast over the rest.
        """

    def get_height(self, shape: FloatArray) -> float:
        """Return the vertical distance in m from the sensor to the source; 0 if it is not modelled.

        It must be the first shape parameter.
        """
        return 0.0

    def compute_particle_signals(
        self, particles: Particles, sensor_positions: FloatArray, wind: FloatArray | None
    ) -> FloatArray:
        if "strength" not in particles.names:
            return super().compute_particle_signals(particles, sensor_positions, wind)
        shapes = particles.values[:, len(COMMON_COLUMNS) :]
        profile = np.exp(
            self.compute_log_profile(sensor_positions[:, None], particles.positions, shapes, wind)
        )
        return particles.get_column("background") + particles.get_column("strength") * profile
