"""Identification of a robot's sensors by `Reading.sensor` and by height."""

from dataclasses import dataclass

from sourceseek_ros.errors import BadInput
from sourceseek_ros.types.reading import MAX_SENSOR_COUNT, Reading

_MAX_HEIGHT_OFFSET = 0.15  # m from a sensor's height; above TF noise, below a mast's spacing
_HEIGHT_GAIN = 0.25  # per reading; averages the noise in z, and still follows a ramp


@dataclass(slots=True)
class _KnownSensor:
    reported_index: int  # `Reading.sensor` as the caller gave it
    height: float | None  # m, the moving average of z; None for [x, y] positions


class SensorRegistry:
    """Gives each sensor of a robot a unique index, also if its readings differ only in z.

    A sensor keeps its reported index if that is unused, and otherwise gets the lowest unused one.
    """

    def __init__(self) -> None:
        self._sensors: dict[int, dict[int, _KnownSensor]] = {}  # by robot and unique index

    def find_index(self, reading: Reading) -> int:
        """Return the unique index of the sensor that took `reading`, without registering it."""
        sensors, height = self._sensors.get(reading.robot, {}), reading.height
        nearest_index, min_offset = None, _MAX_HEIGHT_OFFSET
        for index, sensor in sensors.items():
            if sensor.reported_index != reading.sensor:
                continue
            if height is None or sensor.height is None:
                if height is sensor.height:
                    return index
            elif (offset := abs(height - sensor.height)) <= min_offset:
                nearest_index, min_offset = index, offset
        if nearest_index is not None:
            return nearest_index
        for index in (reading.sensor, *range(MAX_SENSOR_COUNT)):
            if index not in sensors:
                return index
        raise BadInput(
            f"robot {reading.robot} exceeds the limit of {MAX_SENSOR_COUNT} sensors with a reading "
            f"at {reading.position.tolist()}: a z that is over {_MAX_HEIGHT_OFFSET:g} m from that "
            "of each known sensor counts as a further sensor"
        )

    def register_reading(self, reading: Reading, index: int) -> None:
        """Record that the sensor `index`, from `find_index`, took `reading`."""
        sensors, height = self._sensors.setdefault(reading.robot, {}), reading.height
        if (sensor := sensors.get(index)) is None:
            sensors[index] = _KnownSensor(reading.sensor, height)
        elif height is not None and sensor.height is not None:
            sensor.height += _HEIGHT_GAIN * (height - sensor.height)
