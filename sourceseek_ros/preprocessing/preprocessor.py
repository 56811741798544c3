"""Converts a team's readings to measurements, and revises them as sensor calibration improves."""

import itertools
import math
import statistics
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.models.sensors.intermittent import (
    IntermittentSensor,
    IntermittentSettings,
    compute_max_speed,
)
from sourceseek_ros.preprocessing.baseline import DETECTION_LEVEL
from sourceseek_ros.preprocessing.sensor_channel import SensorChannel
from sourceseek_ros.preprocessing.series import Quantity
from sourceseek_ros.preprocessing.time_bins import BIN_DURATION
from sourceseek_ros.preprocessing.wind import average_winds
from sourceseek_ros.types.finding import Finding
from sourceseek_ros.types.measurement import WIND_SPANS, Measurement, MeasurementUpdate
from sourceseek_ros.types.reading import Reading

_WIND_BINS = WIND_SPANS / BIN_DURATION  # in increasing order
_MAX_RESET_RATIO = 100  # measurements remade for each new bin; keeps the mean cost constant
_REPEAT_CELL_SIZE = 0.25  # m; measurements in one such cell share their model error
_HALF_WEIGHT_COUNT = 8  # after n measurements in a cell, the next has weight 1 / (1 + n / 8)

_SensorId = tuple[int, int]  # a robot, and the index of one of its sensors
_BinId = tuple[_SensorId, float]  # a sensor, and a key of its TimeBins


class Preprocessor:
    """Makes one measurement per sensor and time bin, except for the bins of a faulty sensor.

    Counts are summed. An analog value becomes its excess over the baseline, in units of the
    detection threshold and with the sensor's lag compensated.
    """

    def __init__(self, sensor: Sensor | None, is_radiation: bool = False) -> None:
        self._sensor, self._quantity = sensor, Quantity.LEVEL
        self.analog_settings: IntermittentSettings | None = IntermittentSettings()
        if isinstance(sensor, IntermittentSensor):
            self.analog_settings = sensor.settings
        elif sensor and sensor.is_counter:
            self.analog_settings = None
            self._quantity = Quantity.RADIATION if is_radiation else Quantity.PARTICLES
        self.measurements: dict[_BinId, Measurement] = {}
        # These change only with a reset.
        self.has_wind = False
        self.max_speed = math.inf  # m/s; the limit that the slowest sensor sets
        self._unit = 1.0  # the median threshold, which converts a strength to the sensors' unit

        self._channels: dict[_SensorId, SensorChannel] = {}
        self._pending: set[_BinId] = set()  # bins with readings that are in no measurement yet
        self._cell_counts: Counter[tuple[int, int, int]] = Counter()
        self._is_outdated, self._new_bin_count = False, 0  # since the last reset

    def add_reading(self, reading: Reading) -> MeasurementUpdate | None:
        """Return the change in the measurements, or None unless `reading` starts a valid bin."""
        sensor_id = reading.robot, reading.sensor
        if (channel := self._channels.get(sensor_id)) is None:
            channel = self._channels[sensor_id] = SensorChannel(self._sensor, self._quantity)
        if (result := channel.bins.add_reading(reading)) is None:
            return None
        key, is_new_bin = result
        self._pending.add((sensor_id, key))
        if not is_new_bin:
            return None

        self._calibrate_sensor(sensor_id)
        is_reset = self._reset_if_due()
        update = MeasurementUpdate(
            is_reset=is_reset,
            history=self.measurements.values(),
            has_wind=self.has_wind,
            unit=self._unit,
            has_lag=self.max_speed < math.inf,
        )
        self._flush_pending_bins(update)
        return update

    def drop_stuck_wind(self, reading: Reading) -> Reading:
        """Return `reading`, which was added, without its wind if its anemometer is stuck."""
        if reading.wind is None or self._channels[reading.robot, reading.sensor].has_wind:
            return reading
        return reading._replace(wind=None)

    def list_findings(self) -> list[Finding]:
        return [
            replace(finding, sensor=self._format_sensor_name(*sensor_id))
            for sensor_id, channel in sorted(self._channels.items())
            for finding in channel.list_findings()
        ]

    def _format_sensor_name(self, robot: int, sensor: int) -> str:
        """Name the robot and the sensor, each only if there are several."""
        robots, sensors = map(set, zip(*self._channels))
        names = [f"robot {robot}"] * (len(robots) > 1) + [f"sensor {sensor}"] * (len(sensors) > 1)
        return ", ".join(names)

    def _calibrate_sensor(self, sensor_id: _SensorId) -> None:
        channel = self._channels[sensor_id]
        rejected = {(sensor_id, key) for key in channel.reject_faults()}
        self._pending -= rejected
        self._is_outdated |= any(bin_id in self.measurements for bin_id in rejected)
        self._is_outdated |= channel.update_calibration(partial(self._get_values, sensor_id))

    def _get_values(self, sensor_id: _SensorId, keys: FloatArray) -> FloatArray:
        measurements = (self.measurements.get((sensor_id, key)) for key in keys.tolist())
        return np.array([measurement.value if measurement else 0.0 for measurement in measurements])

    def _reset_if_due(self) -> bool:
        """Discard outdated measurements, unless that was done recently. Return whether it did."""
        channels = self._channels.values()
        has_wind = any(channel.has_wind for channel in channels)
        self._new_bin_count += 1
        is_affordable = len(self.measurements) <= _MAX_RESET_RATIO * self._new_bin_count
        if not (has_wind != self.has_wind or (self._is_outdated and is_affordable)):
            return False
        self._is_outdated, self._new_bin_count = False, 0
        self.has_wind = has_wind
        self.max_speed = compute_max_speed(max(channel.lag.rise_time for channel in channels))
        thresholds = [c.level.threshold for c in channels if c.level and c.is_calibrated]
        self._unit = statistics.median([threshold or 0.0 for threshold in thresholds] or [1.0])
        self.measurements.clear()
        self._cell_counts.clear()
        self._pending = {
            (sensor_id, key)
            for sensor_id, channel in self._channels.items()
            for key in channel.bins.valid.keys.tolist()
        }
        return True

    def _flush_pending_bins(self, update: MeasurementUpdate) -> None:
        """Make the measurements of the complete pending bins in time order, and add to `update`."""
        # The bins of an uncalibrated sensor are dropped here, since its calibration causes a reset.
        calibrated = {bin_id for bin_id in self._pending if self._channels[bin_id[0]].is_calibrated}
        self._pending = {bin_id for bin_id in calibrated if self._is_incomplete(*bin_id)}
        for bin_id in sorted(calibrated - self._pending, key=lambda bin_id: bin_id[::-1]):
            if previous := self.measurements.get(bin_id):
                update.removed.append(previous)
            self.measurements[bin_id] = self._create_measurement(*bin_id, previous)
            update.added.append(self.measurements[bin_id])

    def _is_incomplete(self, sensor_id: _SensorId, key: float) -> bool:
        """Return whether bin `key` is its sensor's latest, and has under half of its exposure."""
        bins = self._channels[sensor_id].bins.valid
        return key == bins.keys[-1] and bins.get_totals(len(bins) - 1)[1] < BIN_DURATION / 2

    def _create_measurement(
        self, sensor_id: _SensorId, key: float, previous: Measurement | None
    ) -> Measurement:
        """Return the measurement of a bin. It keeps the weight of the `previous` one, if any."""
        (robot, sensor), channel = sensor_id, self._channels[sensor_id]
        bins, raw = channel.bins.valid, channel.bins.raw
        index = bins.find_index(key)
        total, exposure, is_saturated = bins.get_totals(index)
        value, upper_bound = channel.level.bound_excess(index) if channel.level else (total, total)
        position, raw_index = channel.locate_bin(index)
        local_wind = None
        wind_sums, wind_counts = raw.get_wind_sums()
        if self.has_wind and channel.has_wind and wind_counts[raw_index]:
            local_wind = wind_sums[raw_index] / wind_counts[raw_index]
        return Measurement(
            position,
            bins.get_time(index),
            value,
            exposure,
            previous.weight if previous else self._assign_weight(position, sensor),
            self._average_winds(sensor_id, raw.keys.item(raw_index)),
            math.inf if is_saturated else upper_bound,
            robot,
            value > (DETECTION_LEVEL if channel.level else 0),
            local_wind,
            raw.get_height(raw_index),
            sensor,
        )

    def _assign_weight(self, position: FloatArray, sensor: int) -> float:
        """Count a new measurement of `sensor` at `position`, and return its likelihood exponent."""
        x, y = position.tolist()
        cell = math.floor(x / _REPEAT_CELL_SIZE), math.floor(y / _REPEAT_CELL_SIZE), sensor
        weight = 1 / (1 + self._cell_counts[cell] / _HALF_WEIGHT_COUNT)
        self._cell_counts[cell] += 1
        return weight

    def _average_winds(self, sensor_id: _SensorId, key: float) -> FloatArray:
        """Return the mean wind over each of WIND_SPANS up to bin `key`; 0 if none was measured."""
        # A sensor with no anemometer uses another sensor's on its robot, or else a teammate's.
        channels = self._channels
        same_robot = (channel for (robot, _), channel in channels.items() if robot == sensor_id[0])
        for channel in itertools.chain([channels[sensor_id]], same_robot, channels.values()):
            if self.has_wind and channel.has_wind:
                bins = channel.bins.raw
                sums, counts = bins.get_wind_sums()
                winds = average_winds(bins.keys, sums, key - _WIND_BINS, np.array([key]), counts)
                if not math.isnan(winds.item(0)):
                    return winds
                if not math.isnan(winds.item(-1)):  # the longest span replaces the empty ones
                    return np.where(np.isnan(winds), winds[-1], winds)
        return np.zeros((len(WIND_SPANS), 2))
