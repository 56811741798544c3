"""All sensors of one robot, which share its poses and its anemometer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.motion.waypoint_controller import UnicycleSettings
from sourceseek_ros.sensing.adapter import FrameLookup, SensorAdapter
from sourceseek_ros.sensing.anemometer import AnemometerSettings
from sourceseek_ros.sensing.conditioning import AdapterSettings
from sourceseek_ros.types.reading import Reading

_WIND_HANDOVER_TIME = 1.5  # periods without a reading, after which the next sensor has the wind


class SensorArray:
    """One SensorAdapter for each of `sensors`, whose index is `Reading.sensor`.

    Add a sensor's messages to its entry in `adapters`, and the anemometer's to the first entry.
    The other parameters are those of SensorAdapter.
    """

    def __init__(
        self,
        sensors: Sequence[AdapterSettings],
        anemometer: AnemometerSettings,
        limits: UnicycleSettings,
        period: float,
        look_up_frame: FrameLookup | None = None,
        map_frame: str = "map",
    ) -> None:
        self._period, self.adapters = period, []
        topics = [settings.topic for settings in sensors]
        for settings in sensors:
            if topics.count(settings.topic) > 1 and len(settings.offset) == 3:
                # One frame_id cannot locate several sensors. `map_frame` selects the offset.
                settings = replace(settings, frame=settings.frame or map_frame)
            self.adapters.append(
                SensorAdapter(settings, anemometer, limits, period, look_up_frame, map_frame)
            )
        self._latest: dict[int, Reading] = {}  # by sensor

    def add_pose(self, time: float, pose: Pose) -> None:
        for adapter in self.adapters:
            adapter.add_pose(time, pose)

    def pop_readings(self, now: float) -> list[Reading]:
        """Return the readings of all sensors that have been completed since the previous call.

        Only the first sensor that is not silent has the wind, so that each wind counts once.
        """
        readings = []
        for sensor, adapter in enumerate(self.adapters):
            for reading in adapter.pop_readings(now):
                if sensor and self._are_silent(range(sensor), reading.time):
                    reading = reading._replace(wind=self.adapters[0].compute_wind(reading))
                self._latest[sensor] = reading._replace(sensor=sensor)
                readings.append(self._latest[sensor])
        return readings

    def list_errors(self, input_problems: Sequence[str], has_pose: bool) -> list[str]:
        """Return why each sensor gives no readings; nothing if any sensor does give them.

        `input_problems` has the diagnostic of each sensor's topic, which is "" without a problem.
        """
        errors = self._list_sensor_errors(input_problems, has_pose)
        return [error for group in errors for error in group] if all(errors) else []

    def list_warnings(self, input_problems: Sequence[str], has_pose: bool) -> Iterator[str]:
        """Yield the conditions that degrade the readings, such as one failed sensor of several."""
        errors = self._list_sensor_errors(input_problems, has_pose)
        has_height = any(reading.height is not None for reading in self._latest.values())
        for sensor, adapter in enumerate(self.adapters):
            if not all(errors):
                yield from errors[sensor]
            for warning in adapter.list_warnings():
                yield self._add_prefix(sensor, warning)
            if has_height and sensor in self._latest and self._latest[sensor].height is None:
                yield self._add_prefix(
                    sensor, "its z is unknown: set its frame or [x, y, z] offset"
                )

    def _are_silent(self, sensors: range, time: float) -> bool:
        return all(
            time - latest.time > _WIND_HANDOVER_TIME * max(self._period, latest.exposure)
            for sensor, latest in self._latest.items()
            if sensor in sensors
        )

    def _list_sensor_errors(self, input_problems: Sequence[str], has_pose: bool) -> list[list[str]]:
        return [
            [
                self._add_prefix(sensor, error)
                for error in (input_problems[sensor], *adapter.list_errors(has_pose))
                if error
            ]
            for sensor, adapter in enumerate(self.adapters)
        ]

    def _add_prefix(self, sensor: int, problem: str) -> str:
        return f"sensor {sensor}: {problem}" if len(self.adapters) > 1 else problem
