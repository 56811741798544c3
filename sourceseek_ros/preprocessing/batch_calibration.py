"""Calibration of the sensors of a whole log, with the steps that a search applies online."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import IntArray, compute_norms
from sourceseek_ros.preprocessing.anemometer import find_stuck_winds
from sourceseek_ros.preprocessing.baseline import estimate_baseline, estimate_detection_threshold
from sourceseek_ros.preprocessing.baseline_steps import compute_step_offsets, find_baseline_steps
from sourceseek_ros.preprocessing.delay import (
    compute_count_levels,
    compute_gas_levels,
    estimate_delay,
)
from sourceseek_ros.preprocessing.drift import estimate_drift
from sourceseek_ros.preprocessing.faulty_values import find_error_codes
from sourceseek_ros.preprocessing.lag import remove_lag
from sourceseek_ros.preprocessing.lag_estimation import estimate_logged_lag
from sourceseek_ros.preprocessing.polarity import estimate_inversion
from sourceseek_ros.preprocessing.rejection import RejectionCounter, find_faults
from sourceseek_ros.preprocessing.rolling_average import infer_window, invert_rolling_average
from sourceseek_ros.preprocessing.series import (
    MIN_DISPLACEMENT,
    MIN_SERIES_LENGTH,
    Quantity,
    Series,
    estimate_dispersion,
)
from sourceseek_ros.preprocessing.time_bins import BIN_DURATION
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.reading import ReadingBatch


class CalibratedBatch(NamedTuple):
    readings: ReadingBatch  # without the rejected rows
    findings: tuple[Finding, ...]


def calibrate_batch(
    readings: ReadingBatch, model: str, window: float | None = None
) -> CalibratedBatch:
    """Reject or correct the faulty `readings` of `model`, "gas" or "radiation".

    `window` is the duration in s of the rolling average in the values; None infers it.
    """
    quantity = Quantity.LEVEL if model == "gas" else Quantity.RADIATION
    whole, findings = _copy_to_series(readings), []
    is_kept = np.zeros(len(whole.values), bool)
    groups = _group_rows(readings.robots, whole)
    for robot, rows in groups.items():
        sensor = _LoggedSensor(whole.select(rows), rows, quantity)
        if robot is None:
            sensor.reject_error_codes()
        else:
            sensor.calibrate(readings.times is not None, window)
        is_kept[sensor.rows] = True
        for column, corrected in zip(whole, sensor.series):
            column[sensor.rows] = corrected
        name = f"robot {robot}" if robot is not None and len(groups) > 1 else ""
        findings += [replace(finding, sensor=name) for finding in sensor.findings]

    winds = None if np.isnan(whole.winds).all() else whole.winds
    readings = replace(readings, positions=whole.positions, values=whole.values, winds=winds)
    columns = {k: v[is_kept] for k, v in vars(readings).items() if isinstance(v, np.ndarray)}
    return CalibratedBatch(replace(readings, **columns), tuple(findings))


class _LoggedSensor:
    """`series` holds the corrected samples, and `rows` their indices in the log."""

    def __init__(self, series: Series, rows: IntArray, quantity: Quantity) -> None:
        self.series, self.rows, self._quantity = series, rows, quantity
        self.findings: list[Finding] = []

    def calibrate(self, has_times: bool, window: float | None) -> None:
        is_gas = self._quantity is Quantity.LEVEL
        self._reject_faults()
        if len(self.rows) < MIN_SERIES_LENGTH:
            return
        if is_gas:
            self._reject_stuck_winds()
            self._invert_values()
        # To a fixed detector, a source that appears or moves looks like a fault in time.
        if has_times and self.series.compute_step_lengths().max() > MIN_DISPLACEMENT:
            has_window = self._invert_rolling_average(window)
            if is_gas and len(self.rows) >= MIN_SERIES_LENGTH:
                self._remove_baseline_changes()
            if not has_window:
                self._remove_delay()

    def reject_error_codes(self) -> None:
        self._reject_samples({FindingKind.ERROR_CODE: find_error_codes(self.series)})

    def _reject_faults(self) -> None:
        self._reject_samples(find_faults(self.series, self._quantity, has_lag=False))

    def _reject_samples(self, faults: dict[FindingKind, np.ndarray]) -> None:
        counter, is_valid = RejectionCounter(), np.ones(len(self.rows), bool)
        for kind, mask in faults.items():
            if mask.any():
                counter.add_values(kind, self.series.values[mask], int(mask.sum()))
                is_valid &= ~mask
        self.series, self.rows = self.series.select(is_valid), self.rows[is_valid]
        self.findings += counter.findings.values()

    def _reject_stuck_winds(self) -> None:
        winds = self.series.winds
        measured = np.flatnonzero(np.isfinite(compute_norms(winds)))
        if len(stuck := measured[find_stuck_winds(winds[measured])]):
            self._add_finding(FindingKind.STUCK_ANEMOMETER, speed=math.hypot(*winds[stuck[-1]]))
            winds[stuck] = np.nan

    def _invert_values(self) -> None:
        if inversion := estimate_inversion(self.series.values):
            self.series = self.series._replace(values=inversion.invert_values(self.series.values))
            self._add_finding(FindingKind.INVERTED_RESPONSE)

    def _invert_rolling_average(self, window: float | None) -> bool:
        if window is None:
            window = infer_window(self.series.times, self.series.values)
        if window:
            indices, self.series = invert_rolling_average(self.series, window)
            self.rows = self.rows[indices]
            self._add_finding(FindingKind.ROLLING_AVERAGE, window=window)
        return bool(window)

    def _remove_baseline_changes(self) -> None:
        times, values = self.series.times, self.series.values
        steps = find_baseline_steps(self.series)
        values -= compute_step_offsets(times, steps)
        for time, size in steps:
            self._add_finding(FindingKind.BASELINE_STEP, size=size, time=time - times[0])
        if (curve := estimate_drift(self.series)) is not None:
            values -= curve - curve.min()
            size = np.copysign(np.ptp(curve), curve[-1] - curve[0])
            self._add_finding(FindingKind.BASELINE_DRIFT, size=size)

    def _remove_delay(self) -> None:
        series = self.series
        if self._quantity is Quantity.RADIATION:
            series = _pool_samples(series)
            levels = compute_count_levels(series.values / estimate_dispersion(series.values))
        else:
            lag = estimate_logged_lag(series.times, series.values)
            if lag.decay_time:
                self._add_finding(
                    FindingKind.LAG, rise_time=lag.rise_time, decay_time=lag.decay_time
                )
            series = _pool_samples(
                series._replace(values=remove_lag(series.times, series.values, lag))
            )
            excess = series.values - estimate_baseline(series.values).level
            levels = compute_gas_levels(excess / (estimate_detection_threshold(series.values) or 1))
        if delay := estimate_delay(series._replace(values=levels), self._quantity):
            positions = self.series.interpolate_positions(self.series.times - delay)
            self.series = self.series._replace(positions=positions)
            self._add_finding(FindingKind.DELAY, delay=delay)

    def _add_finding(self, kind: FindingKind, **values: float) -> None:
        self.findings.append(Finding(kind, {name: float(v) for name, v in values.items()}))


def _copy_to_series(readings: ReadingBatch) -> Series:
    count = len(readings.values)
    return Series(
        np.arange(count, dtype=float) if readings.times is None else readings.times.astype(float),
        readings.positions.astype(float),
        readings.values.astype(float),
        np.full((count, 2), np.nan) if readings.winds is None else readings.winds.astype(float),
        np.zeros(count, bool) if readings.is_saturated is None else readings.is_saturated.copy(),
    )


def _group_rows(robots: IntArray, series: Series) -> dict[int | None, IntArray]:
    """Return each robot's rows in time order. None has the rows of very short series."""
    order = np.lexsort((series.times, robots))
    parts = np.split(order, np.flatnonzero(np.diff(robots[order])) + 1)
    groups: dict[int | None, IntArray] = {
        robots.item(rows[0]): rows for rows in parts if len(rows) >= MIN_SERIES_LENGTH
    }
    if short_parts := [rows for rows in parts if len(rows) < MIN_SERIES_LENGTH]:
        groups[None] = np.concatenate(short_parts)
    return groups


def _pool_samples(series: Series) -> Series:
    """Return the means over groups of samples that last about BIN_DURATION."""
    period = np.ptp(series.times) / len(series.times)
    size = int(np.clip(BIN_DURATION / (period or 1), 1, len(series.times) // 2))
    count = len(series.times) // size
    return Series._make(
        column[: count * size].reshape(count, size, *column.shape[1:]).mean(axis=1)
        for column in series
    )
