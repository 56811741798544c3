"""The interface of a simulated world: the ground truth, which no estimator or planner sees."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.motion.base import MotionProperties
from sourceseek_ros.random_streams import create_rng
from sourceseek_ros.settings import NoSettings
from sourceseek_ros.types.airflow import Airflow
from sourceseek_ros.types.reading import Reading


@dataclass(frozen=True)
class WorldContext:
    """What all simulated runs of a scenario share."""

    free_space: FreeSpace
    grid: Grid
    motion: MotionProperties
    robots: int
    field: Field | None  # the true field, which may differ from the model's
    sensor: Sensor | None
    airflow: Airflow | None = None  # from the file that the world's setting `airflow` names


@dataclass(frozen=True)
class InitialConditions:
    """The positions of the sources and the robots at the start of a run."""

    sources: FloatArray  # (n, 2), strongest first; n may be 0
    starts: tuple[Pose, ...]
    first_value: float | None = None  # robot 0's first reading, if the scenario fixes it


class World(ABC):
    """One run's signal and instruments. Use `sensor_rngs[robot]`, so that a seed repeats."""

    Settings: ClassVar[type] = NoSettings

    def __init__(
        self, context: WorldContext, settings: Any, initial_conditions: InitialConditions, seed: int
    ) -> None:
        self.context, self.settings, self.seed = context, settings, seed
        self.initial_conditions = initial_conditions
        self.sensor_rngs = [create_rng(seed, "sensor", robot) for robot in range(context.robots)]

    def take_readings(self, robot: int, position: FloatArray, step: int) -> list[Reading]:
        """Return a reading from each sensor of `robot`, starting with `take_reading`'s."""
        return [self.take_reading(robot, position, step)]

    def take_reading(self, robot: int, position: FloatArray, step: int) -> Reading:
        """Return the first sensor's reading at `step` * period. `step` never decreases."""
        period = self.context.motion.period
        time = round(step * period, 9)  # the precision of a ROS stamp
        value, wind = self.measure(robot, position, time)
        if step == 0 and robot == 0 and self.initial_conditions.first_value is not None:
            value = self.initial_conditions.first_value
        return Reading(position, value, time, period, robot, step, wind)

    @abstractmethod
    def measure(
        self, robot: int, position: FloatArray, time: float
    ) -> tuple[float, FloatArray | None]:
        """Return the sensor's value, and the anemometer's wind or None."""

    @abstractmethod
    def compute_signal(self, points: FloatArray) -> FloatArray:
        """Return the true signal at `points`, given as (..., 2), for visualization."""

    def get_filaments(self) -> FloatArray | None:
        """Return each gas filament's x, y and radius, for visualization; None if there are none."""
        return None
