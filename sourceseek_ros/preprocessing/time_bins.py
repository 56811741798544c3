"""One sensor's readings, pooled in time bins. They may arrive in any order."""

import math

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.series import Series
from sourceseek_ros.types.reading import Reading

BIN_DURATION = 1.0  # s; faster readings carry little more information than their mean

_ROUNDING_TOLERANCE = 1e-6  # bins; a time that rounding left just below an edge is on the edge
_INITIAL_CAPACITY = 64  # bins; doubled when full

# Each bin has a row of sums over its readings, with these columns.
_COLUMNS = range(11)
_COUNT, _TIME, _X, _Y, _Z, _VALUE, _EXPOSURE, _SATURATED, _WIND_COUNT, _WIND_X, _WIND_Y = _COLUMNS


def compute_bin_key(time: float) -> float:
    return float(math.floor(time / BIN_DURATION + _ROUNDING_TOLERANCE))


class TimeBins:
    """The non-empty bins, sorted by time.

    A bin's key is floor(time / BIN_DURATION) and never changes. Its index is its rank among the
    bins, which a late reading may increase.
    """

    def __init__(self) -> None:
        self._keys = np.empty(_INITIAL_CAPACITY)
        self._sums = np.empty((_INITIAL_CAPACITY, len(_COLUMNS)))
        self._length = 0
        self.has_wind = False  # whether any reading had a wind measurement

    def __len__(self) -> int:
        return self._length

    @property
    def keys(self) -> FloatArray:
        return self._keys[: self._length]

    def find_index(self, key: float) -> int:
        """Return the index of the bin `key`, or the index at which it would be inserted."""
        return int(self.keys.searchsorted(key))

    def add_reading(self, reading: Reading) -> tuple[float, bool]:
        """Add `reading` to its bin. Return the bin's key, and whether the bin is new."""
        key = compute_bin_key(reading.time)
        index = self.find_index(key)
        is_new = index == self._length or self._keys[index] != key
        if is_new:
            self._insert_bin(index, key)
        self.has_wind |= reading.wind is not None
        wind = (0, 0, 0) if reading.wind is None else (1, *reading.wind.tolist())
        signal = (reading.value, reading.exposure, reading.saturated)
        position = (*reading.position.tolist(), math.nan)[:3]
        self._sums[index] += (1, reading.time, *position, *signal, *wind)
        return key, is_new

    def remove_bin(self, key: float) -> None:
        index, end = self.find_index(key), self._length
        self._keys[index : end - 1] = self._keys[index + 1 : end]
        self._sums[index : end - 1] = self._sums[index + 1 : end]
        self._length -= 1

    def get_time(self, index: int) -> float:
        """Return the mean time of the readings in bin `index`."""
        return self._sums.item(index, _TIME) / self._sums.item(index, _COUNT)

    def get_position(self, index: int) -> FloatArray:
        """Return the mean [x, y] of the readings in bin `index`."""
        return self._sums[index, _X : _Y + 1] / self._sums[index, _COUNT]

    def get_height(self, index: int) -> float | None:
        """Return the mean z of the readings in bin `index`; None unless each has one."""
        height = self._sums.item(index, _Z) / self._sums.item(index, _COUNT)
        return None if math.isnan(height) else height

    def get_totals(self, index: int) -> tuple[float, float, bool]:
        """Return a bin's total value, its total exposure, and whether any reading was saturated."""
        value, exposure, saturated_count = self._sums[index, _VALUE : _SATURATED + 1].tolist()
        return value, exposure, saturated_count > 0

    def get_times(self, start: int, stop: int) -> FloatArray:
        """Return the mean times of the existing bins with `start` <= index < `stop`."""
        return self._compute_means(_TIME, start, stop)

    def get_values(self, start: int, stop: int) -> FloatArray:
        """Return the mean values of the existing bins with `start` <= index < `stop`."""
        return self._compute_means(_VALUE, start, stop)

    def get_counts(self, start: int, stop: int) -> FloatArray:
        """Return the number of readings in each existing bin with `start` <= index < `stop`."""
        return self._get_sums(start, stop)[:, _COUNT]

    def get_series(self, start: int, stop: int) -> Series:
        """Return the means of the existing bins with `start` <= index < `stop`."""
        sums = self._get_sums(start, stop)
        means, wind_counts = sums / sums[:, _COUNT, None], sums[:, _WIND_COUNT, None]
        winds = sums[:, _WIND_X:] / np.where(wind_counts, wind_counts, np.nan)
        positions, is_saturated = means[:, _X : _Y + 1], means[:, _SATURATED] > 0
        return Series(means[:, _TIME], positions, means[:, _VALUE], winds, is_saturated)

    def get_wind_sums(self) -> tuple[FloatArray, FloatArray]:
        """Return each bin's sum of wind measurements, as (bins, 2), and their number."""
        return self._sums[: self._length, _WIND_X:], self._sums[: self._length, _WIND_COUNT]

    def _insert_bin(self, index: int, key: float) -> None:
        end = self._length
        if end == len(self._keys):
            self._keys, self._sums = np.tile(self._keys, 2), np.tile(self._sums, (2, 1))
        self._keys[index + 1 : end + 1] = self._keys[index:end]
        self._sums[index + 1 : end + 1] = self._sums[index:end]
        self._keys[index], self._sums[index], self._length = key, 0, end + 1

    def _compute_means(self, column: int, start: int, stop: int) -> FloatArray:
        sums = self._get_sums(start, stop)
        return sums[:, column] / sums[:, _COUNT]

    def _get_sums(self, start: int, stop: int) -> FloatArray:
        return self._sums[max(start, 0) : min(stop, self._length)]
