"""A sensor's time bins online, with and without the rejected ones."""

import math

import numpy as np

from sourceseek_ros.preprocessing.faulty_values import MIN_STUCK_LENGTH, SENTINELS, is_error_code
from sourceseek_ros.preprocessing.rejection import RejectionCounter, find_faults
from sourceseek_ros.preprocessing.series import Quantity
from sourceseek_ros.preprocessing.time_bins import TimeBins, compute_bin_key
from sourceseek_ros.types.finding import FindingKind
from sourceseek_ros.types.reading import Reading

_HISTORY = 200  # bins in which faults are sought; bounds the cost


class ScreenedBins:
    """`raw` has the path and the wind in every bin, and `valid` only the bins with usable values.

    A rejection is final, because the evidence for it leaves the history.
    """

    def __init__(self, quantity: Quantity) -> None:
        self.raw, self.valid, self.rejections = TimeBins(), TimeBins(), RejectionCounter()
        self._quantity = quantity
        self._rejected: dict[float, FindingKind] = {}  # by key

    def add_reading(self, reading: Reading) -> tuple[float, bool] | None:
        """Return the key of the reading's bin and whether that is new; None if it is rejected."""
        key, value = compute_bin_key(reading.time), reading.value
        if self._is_error_code(reading):  # it must not enter a bin, whose mean would hide it
            self.rejections.add_values(FindingKind.ERROR_CODE, np.array([value]), 1)
            return None
        if kind := self._get_ongoing_fault(key, value):
            self._rejected[key] = kind
        self.raw.add_reading(reading)
        if kind := self._rejected.get(key):
            self.rejections.add_values(kind, np.array([value]), 1)
            return None
        return self.valid.add_reading(reading)

    def is_latest_suspect(self) -> bool:
        """Return whether the latest value is one that a fault gives: 0, or repeated."""
        values = self.raw.get_values(len(self.raw) - _HISTORY, len(self.raw))
        if self._quantity is Quantity.LEVEL:
            return bool(values[-1] == 0 or (values[:-1] == values[-1]).any())
        return bool((values[-MIN_STUCK_LENGTH:] == values[-1]).all())

    def reject_faults(self, has_lag: bool) -> list[float]:
        """Remove the faulty bins from `valid`, and return their keys."""
        window = len(self.raw) - _HISTORY, len(self.raw)
        series, keys = self.raw.get_series(*window), self.raw.keys[-_HISTORY:]
        removed_keys = []
        for kind, mask in find_faults(series, self._quantity, has_lag).items():
            for index in np.flatnonzero(mask).tolist():
                if (key := keys.item(index)) not in self._rejected:
                    self._rejected[key] = kind
                    self.valid.remove_bin(key)
                    reading_count = int(self.raw.get_counts(*window)[index])
                    self.rejections.add_values(kind, series.values[index, None], reading_count)
                    removed_keys.append(key)
        return removed_keys

    def _is_error_code(self, reading: Reading) -> bool:
        if reading.value not in SENTINELS or reading.saturated:
            return False
        values = self.valid.get_values(len(self.valid) - _HISTORY, len(self.valid))
        return is_error_code(reading.value, values)

    def _get_ongoing_fault(self, key: float, value: float) -> FindingKind | None:
        """Return the latest bin's fault if `value` repeats it, however long that has lasted."""
        count = len(self.raw)
        if not self._rejected or key < (latest_key := self.raw.keys.item(-1)):
            return None
        is_repeat = math.isclose(value, self.raw.get_values(count - 1, count).item())
        return self._rejected.get(latest_key) if is_repeat else None
