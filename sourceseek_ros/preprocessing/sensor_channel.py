"""One sensor online: its bins, its calibration, and the schedule on which that is estimated."""

from collections.abc import Callable

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.models.sensors.analog import AnalogSensor
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.models.sensors.intermittent import IntermittentSensor
from sourceseek_ros.preprocessing.anemometer import find_stuck_winds
from sourceseek_ros.preprocessing.baseline import THRESHOLD_SIGMAS
from sourceseek_ros.preprocessing.delay import (
    compute_count_levels,
    compute_gas_levels,
    estimate_delay,
)
from sourceseek_ros.preprocessing.lag_estimation import Lag
from sourceseek_ros.preprocessing.level_calibration import LevelCalibration
from sourceseek_ros.preprocessing.screened_bins import ScreenedBins
from sourceseek_ros.preprocessing.series import MIN_SERIES_LENGTH, Quantity, estimate_dispersion
from sourceseek_ros.preprocessing.time_bins import BIN_DURATION, TimeBins
from sourceseek_ros.types.finding import Finding, FindingKind

_CHECK_INTERVAL = 4  # bins between estimates, so that a fault misleads the robot only briefly
_DELAY_CHECK_INTERVAL = 8  # bins between estimates of the delay, which are costly
_HISTORY = 400  # bins from which the delay and the anemometer's state are estimated
_MIN_DELAY_CHANGE = 0.25  # s; a smaller change moves a position by under 0.1 m
_MAX_LAG_GAP = 2  # bins; after a longer gap, the previous position is not averaged in
_MAX_DELAY_BINS = 12  # more than the longest delay that can be estimated


class SensorChannel:
    def __init__(self, sensor: Sensor | None, quantity: Quantity) -> None:
        self.bins, self._quantity = ScreenedBins(quantity), quantity
        self.level = (
            _create_calibration(self.bins.valid, sensor) if quantity is Quantity.LEVEL else None
        )
        self.delay = 0.0  # s
        self._stuck_wind_speed: float | None = None  # m/s; None while the anemometer works
        self._check_count = self._delay_check_count = 0  # raw bins at the last checks

    @property
    def lag(self) -> Lag:
        return self.level.lag if self.level else Lag()

    @property
    def has_wind(self) -> bool:
        return self.bins.raw.has_wind and self._stuck_wind_speed is None

    @property
    def is_calibrated(self) -> bool:
        return self.level is None or self.level.threshold is not None

    def reject_faults(self) -> list[float]:
        """Test for faults when due, after a new bin. Return the keys of the bins it removed."""
        if self._is_check_due() or self.bins.is_latest_suspect():
            return self.bins.reject_faults(bool(self.level and self.level.has_shown_lag))
        return []

    def update_calibration(self, get_levels: Callable[[FloatArray], FloatArray]) -> bool:
        """Make the estimates that are due. Return whether earlier measurements are outdated.

        `get_levels` returns the current measurement's value for each of an array of keys.
        """
        is_new_response, is_outdated, bin_count = False, False, len(self.bins.raw)
        if self._is_check_due() and len(self.bins.valid) >= MIN_SERIES_LENGTH:
            self._check_count = bin_count
            is_new_response = bool(self.level and self.level.update_response())
            if not is_new_response and bin_count >= self._delay_check_count + _DELAY_CHECK_INTERVAL:
                self._delay_check_count = bin_count
                is_outdated = self._update_delay(get_levels) | self._update_anemometer()
        is_rescaled = bool(self.level and self.level.update_threshold(is_forced=is_new_response))
        return is_rescaled or is_outdated

    def locate_bin(self, index: int) -> tuple[FloatArray, int]:
        """Return where the value of valid bin `index` was sampled, and the raw bin of that time."""
        valid, raw = self.bins.valid, self.bins.raw
        key = valid.keys.item(index)
        # A deconvolved value is the mean along the path from the previous position.
        is_mean = any(self.lag[:2]) and index > 0 and key - valid.keys[index - 1] <= _MAX_LAG_GAP
        indices, raw_index = range(index - is_mean, index + 1), raw.find_index(key)
        if not self.delay:
            return sum(map(valid.get_position, indices), np.zeros(2)) / len(indices), raw_index
        path = raw.get_series(raw_index - _MAX_DELAY_BINS, raw_index + 1)
        times = np.array([valid.get_time(index) for index in indices]) - self.delay
        position = path.interpolate_positions(times).mean(axis=0)
        return position, raw.find_index(key - round(self.delay / BIN_DURATION))

    def list_findings(self) -> list[Finding]:
        findings = list(self.bins.rejections.findings.values())
        findings += self.level.list_findings() if self.level else []
        if self.delay:
            findings.append(Finding(FindingKind.DELAY, {"delay": self.delay}))
        if (speed := self._stuck_wind_speed) is not None:
            findings.append(Finding(FindingKind.STUCK_ANEMOMETER, {"speed": speed}))
        return findings

    def _is_check_due(self) -> bool:
        return len(self.bins.raw) >= max(self._check_count + _CHECK_INTERVAL, MIN_SERIES_LENGTH)

    def _update_delay(self, get_levels: Callable[[FloatArray], FloatArray]) -> bool:
        if self._quantity is Quantity.PARTICLES:
            return False
        valid = self.bins.valid
        series = valid.get_series(len(valid) - _HISTORY, len(valid) - 1)  # the last may be open
        if self.level:
            levels = compute_gas_levels(get_levels(valid.keys[-_HISTORY:-1]))
        else:
            levels = compute_count_levels(series.values / estimate_dispersion(series.values))
        delay = estimate_delay(series._replace(values=levels), self._quantity, self.delay)
        has_changed = abs(delay - self.delay) > _MIN_DELAY_CHANGE
        self.delay = delay if has_changed else self.delay
        return has_changed

    def _update_anemometer(self) -> bool:
        raw, was_stuck = self.bins.raw, self._stuck_wind_speed is not None
        if not raw.has_wind or self._quantity is Quantity.RADIATION:
            return False
        winds = raw.get_series(len(raw) - _HISTORY, len(raw)).winds
        if len(winds := winds[np.isfinite(compute_norms(winds))]):
            speed = float(compute_norms(winds[-1]))
            is_unchanged = was_stuck and np.isclose(speed, self._stuck_wind_speed or 0.0)
            self._stuck_wind_speed = speed if is_unchanged or find_stuck_winds(winds)[-1] else None
        return was_stuck != (self._stuck_wind_speed is not None)


def _create_calibration(bins: TimeBins, sensor: Sensor | None) -> LevelCalibration:
    if isinstance(sensor, IntermittentSensor):
        settings = sensor.settings
        return LevelCalibration(
            bins, Lag(settings.rise_time, settings.decay_time), settings.floor, 0.0
        )
    if isinstance(sensor, AnalogSensor):
        min_threshold = max(THRESHOLD_SIGMAS * sensor.settings.noise, sensor.settings.floor)
        return LevelCalibration(bins, Lag(), 0.0, min_threshold)
    return LevelCalibration(bins, Lag(), 0.0, 0.0)
