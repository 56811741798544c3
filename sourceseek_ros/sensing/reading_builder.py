"""Association of samples with a position and a wind, and their pooling into Readings."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.pose import Transform2D
from sourceseek_ros.preprocessing.wind import average_winds
from sourceseek_ros.sensing.anemometer import AnemometerSettings, compute_true_wind
from sourceseek_ros.sensing.conditioning import SensorSample
from sourceseek_ros.types.reading import Reading

_POSE_TIMEOUT = 1.5  # s that a sample or a wind waits for the pose at its stamp
_VELOCITY_INTERVAL = 0.2  # s, of the finite difference that gives the anemometer's velocity
_MAX_WIND_AGE = 5.0  # s for which a slow anemometer's last value stays valid
_WIND_HISTORY_LENGTH = 1000  # winds: _MAX_WIND_AGE at 200 Hz

# Returns a sensor's transform in the map frame at a time, or None if that is not known.
TransformAtTime = Callable[[float], Transform2D | None]


class _PendingSample(NamedTuple):
    sample: SensorSample
    pose_time: float
    find_transform: TransformAtTime
    arrival_time: float


class _PendingWind(NamedTuple):
    measured_wind: FloatArray
    time: float
    find_transform: TransformAtTime
    arrival_time: float


class ReadingBuilder:
    """Creates one reading per `period` from a sensor that publishes at any rate.

    `arrival_time` and `now` are on one clock, which may differ from that of the stamps.
    """

    def __init__(self, period: float, is_counter: bool, anemometer: AnemometerSettings) -> None:
        self._period, self._is_counter, self._anemometer = period, is_counter, anemometer
        self._pending_samples: deque[_PendingSample] = deque()
        self._pending_winds: deque[_PendingWind] = deque()
        self._pool: list[tuple[SensorSample, Transform2D]] = []  # of the next reading
        self._winds: deque[tuple[float, FloatArray]] = deque(maxlen=_WIND_HISTORY_LENGTH)
        self._sequence = 0
        self.is_sample_pose_missing = False  # the latest sample was dropped after _POSE_TIMEOUT
        self.is_wind_pose_missing = False  # the latest wind was dropped after _POSE_TIMEOUT

    def add_sample(
        self,
        sample: SensorSample,
        is_averaged: bool,
        find_transform: TransformAtTime,
        arrival_time: float,
    ) -> None:
        """Queue `sample`. One that is averaged takes the position at the middle of its exposure."""
        pose_time = sample.time - (sample.exposure / 2 if is_averaged else 0)
        self._pending_samples.append(
            _PendingSample(sample, pose_time, find_transform, arrival_time)
        )

    def add_wind(
        self,
        time: float,
        measured_wind: FloatArray,
        find_transform: TransformAtTime,
        arrival_time: float,
    ) -> None:
        self._pending_winds.append(_PendingWind(measured_wind, time, find_transform, arrival_time))

    def discard_samples(self) -> None:
        """Drop all samples that are not yet in a reading."""
        self._pending_samples.clear()
        self._pool.clear()

    def pop_readings(self, now: float) -> list[Reading]:
        """Return the new readings that the poses known at `now` complete."""
        self._transform_pending_winds(now)
        readings = []
        while self._pending_samples:
            sample, pose_time, find_transform, arrival_time = self._pending_samples[0]
            transform = find_transform(pose_time)
            if transform is None and now - arrival_time < _POSE_TIMEOUT:
                break
            self._pending_samples.popleft()
            self.is_sample_pose_missing = transform is None
            if transform is None:
                continue
            if self._pool and not 0 <= sample.time - self._pool[-1][0].time <= self._period:
                readings.append(self._flush_pool())  # no reading spans a dropout
            self._pool.append((sample, transform))
            first = self._pool[0][0]
            if sample.time - first.time + first.exposure >= self._period - sample.exposure / 2:
                readings.append(self._flush_pool())
        return readings

    def _transform_pending_winds(self, now: float) -> None:
        while self._pending_winds:
            measured_wind, time, find_transform, arrival_time = self._pending_winds[0]
            transform, previous = find_transform(time), find_transform(time - _VELOCITY_INTERVAL)
            if transform is None and now - arrival_time < _POSE_TIMEOUT:
                break
            self._pending_winds.popleft()
            self.is_wind_pose_missing = transform is None
            if transform is not None and previous is not None:
                velocity = (transform.position - previous.position) / _VELOCITY_INTERVAL
                wind = compute_true_wind(measured_wind, transform.axes, velocity, self._anemometer)
                self._winds.append((time, wind))

    def _flush_pool(self) -> Reading:
        samples, transforms = zip(*self._pool)
        self._pool = []
        exposures = [sample.exposure for sample in samples]
        exposure, integral = sum(exposures), sum(sample.integral for sample in samples)
        start_time, end_time = samples[0].time - samples[0].exposure, samples[-1].time
        positions = [transform.position for transform in transforms]
        if all(transform.height is not None for transform in transforms):
            positions = [(*transform.position, transform.height) for transform in transforms]
        self._sequence += 1
        return Reading(
            position=np.average(positions, axis=0, weights=exposures),
            value=float(round(integral)) if self._is_counter else integral / exposure,
            time=end_time,
            exposure=exposure,
            sequence=self._sequence,
            wind=self.compute_mean_wind(start_time, end_time),
            saturated=any(sample.saturated for sample in samples),
        )

    def compute_mean_wind(self, start_time: float, end_time: float) -> FloatArray | None:
        """Return the mean wind in the interval, or else the latest one within _MAX_WIND_AGE."""
        recent = [
            (time, wind) for time, wind in self._winds if abs(end_time - time) < _MAX_WIND_AGE
        ]
        if not recent:
            return None
        times, winds = map(np.array, zip(*sorted(recent, key=lambda pair: pair[0])))
        (mean,) = average_winds(times, winds, np.array([start_time]), np.array([end_time]))
        return recent[-1][1] if np.isnan(mean).any() else mean
