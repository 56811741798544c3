"""All measurements that are on the mesh, with their statistics by cell."""

import math
from collections.abc import Collection

from sourceseek_ros.estimation.transport.cell_statistics import CellStatistics
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.outliers import limit_outliers
from sourceseek_ros.types.measurement import CLEAR_SIGNAL_LEVEL, Measurement, MeasurementUpdate

_MIN_CLEAR_COUNT, _STRONG_SIGNAL_LEVEL = 3, 5.0  # a signal is 3 clear measurements, or 1 strong one
_MIN_SIGNAL_GROWTH = 1.5  # factor by which the highest signal must grow to count as a new peak


class MeasurementPool:
    """`statistics` follows every update, and `measurements` only every `refresh_measurements`."""

    def __init__(self, mesh: Mesh) -> None:
        self.statistics = CellStatistics(mesh)
        self.measurements: list[Measurement] = []
        self._history: Collection[Measurement] = ()
        self._clear_count, self._has_strong_signal, self._has_outliers = 0, False, False

    @property
    def has_signal(self) -> bool:
        """Whether any gas was measured. This is a weaker test than the Bayes factor."""
        return self._has_strong_signal or self._clear_count >= _MIN_CLEAR_COUNT

    def apply_update(self, update: MeasurementUpdate) -> None:
        if update.is_reset:
            self.statistics = CellStatistics(self.statistics.mesh)
            self._clear_count, self._has_strong_signal = 0, False
        removed = self.statistics.accumulate(update.removed, -1)
        added = self.statistics.accumulate(update.added, 1)
        for measurements, sign in (removed, -1), (added, 1):
            self._clear_count += sign * sum(m.value > CLEAR_SIGNAL_LEVEL for m in measurements)
        self._has_strong_signal |= any(m.value > _STRONG_SIGNAL_LEVEL for m in added)
        self._history = update.history

    def refresh_measurements(self) -> None:
        """Update `measurements`, and limit the outliers in them and in `statistics`."""
        originals = self.statistics.locate_measurements(self._history)[1]
        self.measurements = limit_outliers(originals)
        had_outliers, self._has_outliers = self._has_outliers, self.measurements is not originals
        if had_outliers or self._has_outliers:
            self.statistics = CellStatistics(self.statistics.mesh)
            self.statistics.accumulate(self.measurements, 1)

    def find_peak_time(self) -> float:
        """Return the time at which a signal near the highest was first measured; inf if none was.

        It depends only on `measurements`, so a replay on a changed map gives the same time.
        """
        signals = self.statistics.signals
        min_signal = signals.max() / _MIN_SIGNAL_GROWTH
        cells, measurements = self.statistics.locate_measurements(
            [measurement for measurement in self.measurements if measurement.value >= min_signal]
        )
        times = (m.time for m, cell in zip(measurements, cells) if signals[cell] >= min_signal)
        return min(times, default=math.inf)
