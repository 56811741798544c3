"""Random sites and the routes that survey them."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import signal

from sourceseek_ros.arrays import FloatArray

Rng = np.random.Generator


@dataclass(frozen=True)
class Site:
    size: FloatArray  # m, [width, depth] from the origin
    route: FloatArray  # (n, 2), m; one position each second
    source: FloatArray  # m, [x, y]

    @property
    def length(self) -> float:
        return float(self.size.max())


def sample_log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def sample_direction(rng: Rng) -> FloatArray:
    angle = rng.uniform(0, math.tau)
    return np.array([math.cos(angle), math.sin(angle)])


def sample_correlated_noise(rng: Rng, shape: tuple[int, ...], time_constant: float) -> FloatArray:
    """Return a stationary AR(1) process of unit variance along axis 0, in samples of 1 s."""
    decay = math.exp(-1 / time_constant)
    innovations = rng.normal(size=shape)
    innovations[1:] *= math.sqrt(1 - decay**2)
    return signal.lfilter([1], [1, -decay], innovations, axis=0)


def sample_site(rng: Rng, min_length: float = 8.0, max_length: float = 60.0) -> Site:
    """Return a rectangle with a route of lanes, a spiral or a random walk."""
    length = sample_log_uniform(rng, min_length, max_length)
    size = rng.permutation([length, length * rng.uniform(0.6, 1)])
    corners = (_plan_lanes, _plan_lanes, _plan_spiral, _plan_walk)[rng.integers(4)](rng)
    route = resample_path(corners * size, int(rng.integers(350, 650)))
    sway = 0.003 * length * sample_correlated_noise(rng, route.shape, 5)
    return Site(size, route + sway, size * rng.uniform(0.25, 0.75, 2))


def resample_path(corners: FloatArray, point_count: int) -> FloatArray:
    """Return `point_count` evenly spaced points on the polyline `corners`."""
    distances = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1)))
    samples = np.linspace(0, distances[-1], point_count)
    return np.column_stack([np.interp(samples, distances, axis) for axis in corners.T])


# Each planner returns corners in the unit square.


def _plan_lanes(rng: Rng) -> FloatArray:
    offsets = np.linspace(0, 1, rng.integers(8, 14))
    corners = [(end ^ lane % 2, y) for lane, y in enumerate(offsets) for end in (0, 1)]
    return np.array(corners)[:, rng.permutation(2)]


def _plan_spiral(rng: Rng) -> FloatArray:
    fractions = np.linspace(1, 0, 400)
    angles = math.tau * (rng.uniform(5, 8) * fractions + rng.uniform())
    return 0.5 + 0.6 * fractions[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def _plan_walk(rng: Rng) -> FloatArray:
    """Visit a random point in each cell of a 5 x 5 grid, in random order."""
    cells = rng.permutation(np.indices((5, 5)).reshape(2, -1).T)
    return (cells + rng.uniform(size=cells.shape)) / 5
