"""Raw sensor readings."""

from dataclasses import dataclass
from typing import NamedTuple

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray

MAX_SENSOR_COUNT = 16  # on one robot; bounds the state that readings with an erratic z can create


class Reading(NamedTuple):
    position: FloatArray  # m, [x, y] or [x, y, z] of the sensor in the map frame
    value: float  # a count, or an analog value in any unit
    time: float = 0.0  # s, at the end of the exposure
    exposure: float = 1.0  # s
    robot: int = 0
    sequence: int = 0  # the index among this sensor's readings
    wind: FloatArray | None = None  # m/s, the velocity of the air in the map frame
    mission: str = ""
    saturated: bool = False  # the true value may be higher
    sensor: int = 0  # the index among this robot's sensors
    position_error: float | None = None  # m, the standard deviation of x and of y; None if unknown

    @property
    def height(self) -> float | None:
        """The sensor's z in m; None if `position` is [x, y]."""
        return self.position.item(2) if len(self.position) == 3 else None


@dataclass(frozen=True)
class ReadingBatch:
    """Readings as columns, in the order in which they were taken."""

    positions: FloatArray  # (n, 2), m
    values: FloatArray
    exposures: FloatArray  # s
    robots: IntArray
    times: FloatArray | None = None  # s
    winds: FloatArray | None = None  # (n, 2), m/s; NaN where there was no measurement
    heights: FloatArray | None = None  # m
    is_saturated: BoolArray | None = None  # whether each true value may be higher
    position_errors: FloatArray | None = None  # m, the standard deviation of x and of y
