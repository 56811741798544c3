"""Faults between a simulated world and the Agent."""

import math
from collections import deque

import numpy as np

from sourceseek_ros.api import Reading, World
from sourceseek_ros.arrays import FloatArray

_ONSET_RANGE = (5.0, 50.0)  # s; before most fault-free missions end
_POSE_ERROR_TIME_CONSTANT = 60.0  # s; a localizer's error persists over a room's length


class Fault:
    """Takes the place of `world` in a one-robot Search. This base class changes nothing."""

    def __init__(self, world: World, rng: np.random.Generator, size: float) -> None:
        self.world, self.rng, self.size = world, rng, size
        self.period = world.context.motion.period
        self.onset_step = round(rng.uniform(*_ONSET_RANGE) / self.period)

    def take_readings(self, robot: int, position: FloatArray, step: int) -> list[Reading]:
        return [
            self.corrupt(reading) for reading in self.world.take_readings(robot, position, step)
        ]

    def corrupt(self, reading: Reading) -> Reading:
        return reading


class Spike(Fault):
    """Adds `size` to one reading."""

    def corrupt(self, reading: Reading) -> Reading:
        is_active = reading.sequence == self.onset_step
        return reading._replace(value=reading.value + self.size * is_active)


class BaselineStep(Fault):
    """Adds `size` to every reading from the onset."""

    def corrupt(self, reading: Reading) -> Reading:
        is_active = reading.sequence >= self.onset_step
        return reading._replace(value=reading.value + self.size * is_active)


class Dropout(Fault):
    """Reads 0 for `size` seconds."""

    def corrupt(self, reading: Reading) -> Reading:
        is_active = 0 <= (reading.sequence - self.onset_step) * self.period < self.size
        return reading._replace(value=0.0) if is_active else reading


class Delay(Fault):
    """Reports the value of `size` seconds earlier, with the current position and wind."""

    def __init__(self, world: World, rng: np.random.Generator, size: float) -> None:
        super().__init__(world, rng, size)
        self._values: deque[float] = deque(maxlen=round(size / self.period) + 1)

    def corrupt(self, reading: Reading) -> Reading:
        self._values.append(reading.value)
        return reading._replace(value=self._values[0])


class WindGain(Fault):
    """Multiplies the wind by `size`: 0 is a dead anemometer, and -1 a reversed one."""

    def corrupt(self, reading: Reading) -> Reading:
        return reading._replace(wind=self.size * reading.wind)


class PoseError(Fault):
    """Samples the world away from the robot's pose, by a slowly varying offset.

    The offset is an Ornstein-Uhlenbeck process, with a standard deviation of `size` m on each axis.
    """

    def __init__(self, world: World, rng: np.random.Generator, size: float) -> None:
        super().__init__(world, rng, size)
        self._offset = rng.normal(0, size, 2)

    def take_readings(self, robot: int, position: FloatArray, step: int) -> list[Reading]:
        decay = math.exp(-self.period / _POSE_ERROR_TIME_CONSTANT)
        self._offset = self.rng.normal(decay * self._offset, self.size * math.sqrt(1 - decay**2))
        readings = super().take_readings(robot, position + self._offset, step)
        return [reading._replace(position=position) for reading in readings]


class ReportedPoseError(PoseError):
    """A PoseError whose standard deviation is in each reading."""

    def corrupt(self, reading: Reading) -> Reading:
        return reading._replace(position_error=self.size)
