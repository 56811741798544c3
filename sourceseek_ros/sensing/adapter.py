"""The whole conversion from poses and one sensor's messages to Readings, as one object."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Pose, Transform2D, compute_rotation_matrix
from sourceseek_ros.motion.waypoint_controller import UnicycleSettings
from sourceseek_ros.sensing.anemometer import AnemometerSettings, read_wind
from sourceseek_ros.sensing.conditioning import AdapterSettings, SignalConditioner
from sourceseek_ros.sensing.message_fields import read_frame_id, read_signal
from sourceseek_ros.sensing.pose_buffer import PoseBuffer
from sourceseek_ros.sensing.reading_builder import ReadingBuilder
from sourceseek_ros.types.reading import Reading

_JUMP_MARGIN = 0.3  # s on each side of a pose jump, in which a sensor's position is unreliable
_MAX_AVERAGING_DISTANCE = 1.0  # m driven during one sample; more blurs the source position

# Returns the transform of a TF frame in the map frame at a time, or raises BadInput.
FrameLookup = Callable[[str, float], Transform2D]


class SensorAdapter:
    """Creates one Reading per `period`, fed by subscriptions or by a recording in time order.

    `time` is a message's stamp. `arrival_time` and `now` share a clock of their own, which limits
    how long a sample waits for its pose. `add_signal` and `add_wind` raise BadInput for an invalid
    message.

    `look_up_frame` locates a sensor that has a frame other than `map_frame`. Any other sensor is
    located by the poses of `add_pose`, `settings.offset` and `anemometer.yaw`.
    """

    def __init__(
        self,
        settings: AdapterSettings,
        anemometer: AnemometerSettings,
        limits: UnicycleSettings,
        period: float,
        look_up_frame: FrameLookup | None = None,
        map_frame: str = "map",
    ) -> None:
        self._settings, self._anemometer, self._max_speed = settings, anemometer, limits.speed
        self._look_up_frame, self._map_frame = look_up_frame, map_frame
        x, y, *z = settings.offset
        self._sensor_in_base = Transform2D(
            np.array([x, y]), compute_rotation_matrix(anemometer.yaw), *z
        )
        self._poses = PoseBuffer(limits)
        self._conditioner = SignalConditioner()
        self._builder = ReadingBuilder(period, settings.is_counter, anemometer)
        self._transform_error = ""  # why the latest lookup failed, if it did
        self._averaging_time = 0.0  # s, of the latest sample
        self._is_saturated = False

    @property
    def message_interval(self) -> float:
        """The median time between the sensor's messages, in s; 0 until there are two."""
        return self._conditioner.message_interval

    @property
    def jump_time(self) -> float:
        """The stamp of the latest pose jump, in s."""
        return self._poses.jump_time

    def add_pose(self, time: float, pose: Pose) -> None:
        """Add a pose of the base. A jump discards the samples that are not yet in a reading."""
        if self._poses.add_pose(time, pose) and time == self._poses.jump_time:
            self._builder.discard_samples()

    def add_signal(self, time: float, message: object, arrival_time: float) -> None:
        """Add a message of the gas or radiation sensor."""
        raw_value, settings = read_signal(message, self._settings)
        if sample := self._conditioner.process_value(time, raw_value, settings):
            is_averaged = settings.is_counter or settings.window > 0
            self._averaging_time = sample.exposure if is_averaged else 0.0
            self._is_saturated = sample.saturated
            find_transform = partial(self.find_transform, settings.frame or read_frame_id(message))
            self._builder.add_sample(sample, is_averaged, find_transform, arrival_time)

    def add_wind(self, time: float, message: object, arrival_time: float) -> None:
        """Add a message of the anemometer."""
        measured_wind = read_wind(message, self._anemometer)
        find_transform = partial(self.find_transform, read_frame_id(message))
        self._builder.add_wind(time, measured_wind, find_transform, arrival_time)

    def pop_readings(self, now: float) -> list[Reading]:
        """Return the readings that have been completed since the previous call."""
        return self._builder.pop_readings(now)

    def compute_wind(self, reading: Reading) -> FloatArray | None:
        """Return the wind during the exposure of another sensor's `reading`, or None."""
        return self._builder.compute_mean_wind(reading.time - reading.exposure, reading.time)

    def list_errors(self, has_pose: bool = True) -> Iterator[str]:
        """Yield why messages give no readings. Without `has_pose`, omit what follows from that."""
        if has_pose and self._builder.is_sample_pose_missing:
            yield f"the sensor's readings have no place: {self._transform_error}"
        if remaining := self._conditioner.remaining_warm_up:
            yield f"the sensor is warming up for another {remaining:.0f} s"

    def list_warnings(self) -> Iterator[str]:
        """Yield the conditions that degrade the readings."""
        if self._builder.is_wind_pose_missing:
            yield "the wind is not used, since the anemometer's frame has no pose"
        if self._is_saturated:
            yield "the sensor is saturated"
        distance = self._averaging_time * self._max_speed
        if distance > _MAX_AVERAGING_DISTANCE:
            yield (
                f"one reading may cover {distance:.1f} m: "
                "shorten its window or lower unicycle.speed"
            )

    def find_transform(self, frame: str, time: float) -> Transform2D | None:
        """Return a sensor's transform in the map frame, or None if it is not known."""
        self._transform_error = "there is no pose at its stamp"
        if abs(time - self._poses.jump_time) < _JUMP_MARGIN:
            return None
        if self._look_up_frame and frame not in ("", self._map_frame):
            try:
                return self._look_up_frame(frame, time)
            except BadInput as error:
                self._transform_error = str(error)
                return None
        pose = self._poses.interpolate_pose(time)
        return self._sensor_in_base.attach_to(pose) if pose else None
