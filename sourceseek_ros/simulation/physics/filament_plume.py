"""A filament plume (Farrell et al. 2002): Gaussian puffs in a meandering, turbulent wind."""

import cmath
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.simulation.physics.potential_flow import ComplexArray, PotentialFlow
from sourceseek_ros.simulation.physics.random_processes import step_ornstein_uhlenbeck

EDDY_TIME_CONSTANT = 2.0  # s; correlation time of the turbulent velocity
INITIAL_RADIUS = 0.1  # m; a filament's sigma at its release
CEILING_HEIGHT = 2.5  # m, of a typical room; the floor is at z = 0
_MEANDER_TIME_CONSTANT = 10.0  # s; correlation time of the wind direction
GROWTH_RATE = 0.001  # m^2/s, of sigma^2
_MAX_AGE = 120.0  # s; a filament's peak density has fallen to 2% by then
_CUTOFF_SIGMAS = 3.0  # a filament's density is taken as zero beyond this distance
_RAY_SAMPLE_COUNT = 8  # for the line of sight to a filament, which is at most about 1 m long


@dataclass(frozen=True)
class WindRegime:
    speed_bounds: tuple[float, float]  # m/s; each run samples its mean speed uniformly
    direction_deviation: float  # rad; the standard deviation of the meander
    turbulence_intensity: float  # standard deviation of each velocity component over the speed
    filament_rate: float  # 1/s


WIND_REGIMES = {
    "normal": WindRegime((0.3, 0.8), math.radians(20), 0.15, 10.0),
    "harsh": WindRegime((0.2, 0.5), math.radians(35), 0.35, 2.0),
}


@dataclass(frozen=True)
class Filaments:
    """All filaments at one instant."""

    positions: ComplexArray
    ages: FloatArray  # s
    heights: FloatArray | None = None  # m; None in a 2-D plume

    @property
    def radii(self) -> FloatArray:
        return np.sqrt(INITIAL_RADIUS**2 + GROWTH_RATE * self.ages)

    def compute_density(self, points: FloatArray, flow: PotentialFlow) -> FloatArray:
        """Return the density at `points`, relative to the peak of a new filament.

        `points` is (n, 3) with `heights`, and otherwise (n, 2). A filament contributes only where
        it has a line of sight.
        """
        radii = self.radii
        sigmas = np.abs((points[:, :1] + 1j * points[:, 1:2]) - self.positions) / radii
        if self.heights is not None:
            sigmas = np.hypot(sigmas, (points[:, 2:] - self.heights) / radii)
        point_indices, filament_indices = np.nonzero(sigmas < _CUTOFF_SIGMAS)
        if not len(filament_indices):
            return np.zeros(len(points))
        centres = self.positions[filament_indices].view(float).reshape(-1, 2)
        wall_depths = flow.raycaster.integrate_along_rays(
            points[point_indices, :2], centres, _RAY_SAMPLE_COUNT
        )
        peaks = (INITIAL_RADIUS / radii[filament_indices]) ** 3
        densities = peaks * np.exp(-(sigmas[point_indices, filament_indices] ** 2) / 2)
        return np.bincount(point_indices, densities * (wall_depths == 0), len(points)).astype(float)


class VerticalMotion:
    """The z of each filament, moved by eddies and reflected at the floor and the ceiling.

    It has its own `rng`, so that a seed gives the same horizontal motion with and without it.
    """

    def __init__(
        self, source_height: float, sensor_height: float, rng: np.random.Generator
    ) -> None:
        self.sensor_height, self._source_height, self._rng = sensor_height, source_height, rng
        self.heights, self._eddy_velocities = np.empty(0), np.empty(0)

    def advance_time(
        self, durations: FloatArray, eddy_speed: float, decay: float, is_retained: BoolArray
    ) -> FloatArray:
        """Return the new heights. `durations` covers the old filaments, then the released ones."""
        released = np.full(len(durations) - len(self.heights), self._source_height)
        eddies = eddy_speed * self._rng.normal(size=len(durations))
        _correlate_eddies(eddies, self._eddy_velocities, decay)
        heights = np.concatenate([self.heights, released]) + durations * eddies
        heights %= 2 * CEILING_HEIGHT
        is_reflected = heights > CEILING_HEIGHT
        heights[is_reflected] = 2 * CEILING_HEIGHT - heights[is_reflected]
        eddies[is_reflected] *= -1
        self.heights, self._eddy_velocities = heights[is_retained], eddies[is_retained]
        return self.heights


def _correlate_eddies(eddies: NDArray[Any], previous: NDArray[Any], decay: float) -> None:
    """Turn the first independent `eddies` into an Ornstein-Uhlenbeck step from `previous`."""
    count = len(previous)
    eddies[:count] = decay * previous + math.sqrt(1 - decay**2) * eddies[:count]


class FilamentPlume:
    """Filaments are 3-D with `vertical`; points given as x and y then lie at its sensor height."""

    def __init__(
        self,
        flow: PotentialFlow,
        regime: WindRegime,
        sources: FloatArray,
        rng: np.random.Generator,
        vertical: VerticalMotion | None = None,
    ) -> None:
        self._vertical = vertical
        self.flow, self.regime, self.rng = flow, regime, rng
        self.speed, self.direction = rng.uniform(*regime.speed_bounds), rng.uniform(-np.pi, np.pi)
        self._meander_angle = regime.direction_deviation * rng.normal()
        # A source inside an obstacle releases its gas at the nearest air cell.
        cells = flow.grid.get_cell_indices(sources)
        air_cells = flow.nearest_air_cells[cells]
        outlets = np.where((air_cells == cells)[:, None], sources, flow.grid.centres[air_cells])
        self._outlets = outlets[:, 0] + 1j * outlets[:, 1]
        self.filaments = Filaments(np.empty(0, complex), np.empty(0))
        self._eddy_velocities = np.empty(0, complex)

    @property
    def free_stream(self) -> complex:
        return cmath.rect(self.speed, self.direction + self._meander_angle)

    def compute_density(self, filaments: Filaments, points: FloatArray) -> FloatArray:
        """Return the density at (n, 2) or (n, 3) `points`, over a new filament's peak."""
        if self._vertical and points.shape[1] == 2:
            points = np.column_stack([points, np.full(len(points), self._vertical.sensor_height)])
        return filaments.compute_density(points, self.flow)

    def get_wind(self, position: FloatArray) -> complex:
        """Return the wind at `position` without its eddies, as x + iy in m/s."""
        cells = np.array([self.flow.grid.get_cell_index(position)])
        return complex(self.flow.compute_velocities(cells, self.free_stream).item())

    def get_discs(self) -> FloatArray:
        """Return the x, y and radius of each filament that reaches the sensor's height."""
        positions, radii = self.filaments.positions, self.filaments.radii
        discs = np.column_stack([positions.real, positions.imag, radii])
        if vertical := self._vertical:
            return discs[np.abs(vertical.heights - vertical.sensor_height) < _CUTOFF_SIGMAS * radii]
        return discs

    def advance_time(self, time_step: float) -> None:
        """Release, advect and remove filaments over `time_step` seconds."""
        regime, flow, rng = self.regime, self.flow, self.rng
        meander_decay = math.exp(-time_step / _MEANDER_TIME_CONSTANT)
        self._meander_angle = step_ornstein_uhlenbeck(
            self._meander_angle, meander_decay, regime.direction_deviation, rng
        )
        release_counts = rng.poisson(regime.filament_rate * time_step, len(self._outlets))
        released, old_count = self._outlets.repeat(release_counts), len(self._eddy_velocities)
        positions = np.concatenate([self.filaments.positions, released])
        durations = np.concatenate(
            [np.full(old_count, time_step), time_step * rng.random(len(released))]
        )

        eddy_speed = regime.turbulence_intensity * self.speed
        eddies = eddy_speed * rng.normal(size=2 * len(positions)).view(complex)
        decay = math.exp(-time_step / EDDY_TIME_CONSTANT)
        _correlate_eddies(eddies, self._eddy_velocities, decay)
        velocities = flow.compute_velocities(flow.get_cell_indices(positions), self.free_stream)
        advected = positions + durations * (velocities + eddies)

        # A filament that would enter a solid cell keeps its position, and its eddy is reversed.
        cells = flow.get_cell_indices(advected)
        midpoint_cells = flow.get_cell_indices((positions + advected) / 2)
        is_blocked = flow.is_solid[cells] | flow.is_solid[midpoint_cells]
        advected[is_blocked], eddies[is_blocked] = positions[is_blocked], -eddies[is_blocked]
        ages = np.concatenate([self.filaments.ages + time_step, durations[old_count:]])
        is_retained = ~flow.is_open_boundary[cells] & (ages < _MAX_AGE)
        heights = None
        if self._vertical:
            heights = self._vertical.advance_time(durations, eddy_speed, decay, is_retained)
        self.filaments = Filaments(advected[is_retained], ages[is_retained], heights)
        self._eddy_velocities = eddies[is_retained]
