"""An estimated wind map, sampled for display."""

from typing import NamedTuple

from sourceseek_ros.arrays import FloatArray


class WindSamples(NamedTuple):
    positions: FloatArray  # m, (n, 2), with n at least 1
    velocities: FloatArray  # m/s, (n, 2)
