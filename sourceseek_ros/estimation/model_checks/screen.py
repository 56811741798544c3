"""Withholds the counts that no source explains: spikes, and those before a background step."""

import itertools
from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import compute_norms
from sourceseek_ros.estimation.model_checks.count_table import CountTable, get_sensor_id
from sourceseek_ros.estimation.model_checks.rate_change import RateChange
from sourceseek_ros.estimation.model_checks.spikes import (
    MIN_SPIKE_COUNT,
    compute_spike_log_evidence,
    find_spikes,
)
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate

_WINDOW_LENGTH = 400  # latest measurements that are tested; bounds the cost of an update
_MAX_TEST_COUNT = 12  # measurements nearest to a new one, which it causes to be tested again
_MIN_REPORTED_RATIO = 4.0  # of a spike to the rate at its position; less may be a shadow's edge


class CountScreen:
    """`used` holds the measurements that pass, by id, and `recent` the latest of them."""

    def __init__(self, peak_width: float) -> None:
        self._peak_width = peak_width  # m, of the sharpest possible source
        self.used: dict[int, Measurement] = {}
        self.recent = CountTable.from_measurements([])
        self._current: dict[int, Measurement] = {}  # those in `used`, and the spikes
        self._spikes: dict[int, Measurement] = {}
        self._changes: dict[int, RateChange] = {}  # the latest, by sensor id

    def compute_withheld_log_evidence(self) -> float | None:
        """Return ln p(spikes) without n ln(t) - ln(n!); None if a step has discarded counts."""
        if self._changes:
            return None
        return sum(compute_spike_log_evidence(m.value, m.exposure) for m in self._spikes.values())

    def filter_update(self, update: MeasurementUpdate) -> MeasurementUpdate:
        """Return the change to `used` that `update` causes."""
        if update.is_reset:
            self.used, self._current, self._spikes = {}, {}, {}
        new = {id(m): m for m in update.added if not self._is_outdated(m)}
        self._current |= new
        window = self._remove_measurements(update.removed)
        table = CountTable.from_measurements(window)
        rows = self._select_test_rows(table, len(new))
        tested = {id(window[row]): window[row] for row in rows}
        is_spike = find_spikes(table, np.array(rows), self._peak_width) if rows else ()
        for key, is_rejected in zip(tested, is_spike, strict=True):
            self._spikes.pop(key, None)
            if is_rejected:
                self._spikes[key] = tested[key]
        self.recent = table.select_rows(np.array([id(m) not in self._spikes for m in window], bool))

        rejected = [*map(id, update.removed), *self._spikes]
        removed = [self.used.pop(key) for key in rejected if key in self.used]
        added = {
            key: measurement
            for key, measurement in (new | tested).items()
            if key not in self.used and key not in self._spikes
        }
        self.used |= added
        return replace(update, added=[*added.values()], removed=removed, history=self.used.values())

    def discard_before(self, change: RateChange) -> list[Measurement]:
        """Withhold a sensor's measurements before `change`, and return those that were used."""
        self._changes[change.sensor_id] = change
        outdated = [m for m in self._current.values() if self._is_outdated(m)]
        removed = [self.used.pop(id(m)) for m in outdated if id(m) in self.used]
        self.recent = CountTable.from_measurements(self._remove_measurements(outdated))
        return removed

    def list_latest(self, count: int) -> list[Measurement]:
        """Return at most `count` of the latest used measurements."""
        return [*itertools.islice(reversed(self.used.values()), count)]

    def list_findings(self) -> list[Finding]:
        findings = [
            Finding(FindingKind.BASELINE_STEP, {"size": change.size, "time": change.elapsed_time})
            for change in self._changes.values()
        ]
        if values := [m.value for m in self._spikes.values() if self._is_isolated(m)]:
            findings.append(
                Finding(FindingKind.SPIKE, {"count": len(values), "value": max(values)})
            )
        return findings

    def _is_outdated(self, measurement: Measurement) -> bool:
        change = self._changes.get(get_sensor_id(measurement))
        return change is not None and measurement.time < change.time

    def _remove_measurements(self, measurements: list[Measurement]) -> list[Measurement]:
        """Forget `measurements`, and return the latest of the others, oldest first."""
        for measurement in measurements:
            self._current.pop(id(measurement), None)
            self._spikes.pop(id(measurement), None)
        return [*itertools.islice(reversed(self._current.values()), _WINDOW_LENGTH)][::-1]

    def _select_test_rows(self, table: CountTable, new_count: int) -> list[int]:
        """Return the high counts among the last `new_count` rows and the neighbours of the last."""
        if not new_count:
            return []
        is_selected = np.arange(len(table)) >= len(table) - new_count
        distances = compute_norms(table.positions - table.positions[-1])
        is_high = table.counts >= MIN_SPIKE_COUNT
        is_selected[np.where(is_high, distances, np.inf).argsort()[:_MAX_TEST_COUNT]] = True
        return np.flatnonzero(is_selected & is_high).tolist()

    def _is_isolated(self, spike: Measurement) -> bool:
        """Return whether `spike` far exceeds each of the used measurements nearest to it."""
        table = self.recent
        rows = compute_norms(table.positions - spike.position).argsort()[:_MAX_TEST_COUNT]
        max_rate = (table.counts[rows] / table.exposures[rows]).max(initial=0)
        return bool(spike.value / spike.exposure > _MIN_REPORTED_RATIO * max_rate)
