"""What is known online about an analog sensor, and the conversion of its values to gas levels."""

import math

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.baseline import (
    MAX_DRIFT_RATE,
    estimate_detection_threshold,
    estimate_drifting_baseline,
)
from sourceseek_ros.preprocessing.baseline_steps import (
    BaselineStep,
    compute_step_offsets,
    find_baseline_steps,
)
from sourceseek_ros.preprocessing.drift import estimate_drift
from sourceseek_ros.preprocessing.excess import bound_excess
from sourceseek_ros.preprocessing.lag import compute_noise_gain
from sourceseek_ros.preprocessing.lag_estimation import Lag, estimate_lag
from sourceseek_ros.preprocessing.polarity import Inversion, estimate_inversion
from sourceseek_ros.preprocessing.resistive_lag import has_resistive_lag
from sourceseek_ros.preprocessing.series import MIN_SERIES_LENGTH, Series
from sourceseek_ros.preprocessing.time_bins import BIN_DURATION, TimeBins
from sourceseek_ros.types.finding import Finding, FindingKind

_MAX_SCHEDULED_RESET_BINS = 256  # up to here, each doubling of the bin count causes a reset
_THRESHOLD_CHECK_INTERVAL = 8  # bins between estimates of the threshold, which are costly
_MAX_THRESHOLD_RATIO = 2.0  # a larger change of the threshold causes a reset
_NOISE_HISTORY = 2000  # bins; bounds the cost of estimating the threshold
_HISTORY = 300  # bins; bounds the cost of the other estimates
_PERIOD_HISTORY = 5  # bins; their median spacing is the current reading period
_MAX_PRIOR_RATIO = 1.5  # of decay times; the deconvolution tolerates this error in a given one
_MAX_ESTIMATE_RATIO = 1.25  # a smaller change of an estimate is not worth a reset
_DRIFT_CHECK_INTERVAL = 16  # bins between estimates of the drift, which is slow
_DRIFT_RATE_MARGIN = 1.5  # factor over the fitted rate, which may still be growing


class LevelCalibration:
    """`prior` is the lag in the settings. `floor` replaces the estimated detection threshold if it
    is above 0, and `min_threshold` bounds it.
    """

    def __init__(self, bins: TimeBins, prior: Lag, floor: float, min_threshold: float) -> None:
        self._bins, self._prior, self._floor = bins, prior, floor
        self._min_threshold = min_threshold
        self.lag = prior
        self.has_shown_lag = False  # by its readings, and not only by its settings
        self.threshold: float | None = None  # None until there are enough bins
        self._inversion: Inversion | None = None
        self._steps: list[BaselineStep] = []
        self._drift_rate = self._drift_size = 0.0  # per second, and over the history
        self._drift_check_count = 0  # bins at the last estimate

    def update_response(self) -> bool:
        """Estimate the polarity, the baseline's changes and the lag. Return whether any changed."""
        series = self._bins.get_series(len(self._bins) - _HISTORY, len(self._bins))
        has_changed = self._update_inversion(series)
        has_changed |= self._update_steps(series)
        series = series._replace(values=self._correct_values(series.times, series.values))
        has_changed |= self._update_lag(series)
        if len(self._bins) >= self._drift_check_count + _DRIFT_CHECK_INTERVAL:
            self._drift_check_count = len(self._bins)
            has_changed |= self._update_drift(series)
        return has_changed

    def update_threshold(self, is_forced: bool) -> bool:
        """Estimate the threshold when due. Return whether to remake all measurements."""
        bin_count = len(self._bins)
        if bin_count < MIN_SERIES_LENGTH:
            return False
        is_forced |= bin_count <= _MAX_SCHEDULED_RESET_BINS and bin_count.bit_count() == 1
        if not is_forced and self.threshold and bin_count % _THRESHOLD_CHECK_INTERVAL:
            return False
        threshold = self._floor or max(self._estimate_threshold(), self._min_threshold)
        ratio = (self.threshold or 0.0) / threshold if threshold else 1.0
        if is_forced or self.threshold is None or not _is_near_one(ratio, _MAX_THRESHOLD_RATIO):
            self.threshold = threshold
            return True
        return False

    def bound_excess(self, index: int) -> tuple[float, float]:
        """Return the lower and upper bound of the gas in bin `index`, in detection thresholds."""
        if not self.threshold:  # all values so far are equal
            return 0.0, 0.0
        times, values = self._get_values(index - _HISTORY, index + _HISTORY)
        current = min(index, _HISTORY)
        previous, noise_gain = (
            max(current - 1, 0),
            compute_noise_gain(BIN_DURATION, self.lag.rise_time),
        )
        baseline = estimate_drifting_baseline(
            times, values, times.item(current), self.threshold, noise_gain, self._drift_rate
        )
        interval = times.item(current) - times.item(previous)
        lower, upper = bound_excess(
            values.item(previous),
            values.item(current),
            interval,
            baseline,
            self.threshold,
            self.lag,
        )
        return lower, upper

    def list_findings(self) -> list[Finding]:
        findings = [Finding(FindingKind.INVERTED_RESPONSE)] if self._inversion else []
        for time, size in self._steps:
            values = {"size": size, "time": time - self._bins.get_time(0)}
            findings.append(Finding(FindingKind.BASELINE_STEP, values))
        if self._drift_rate:
            findings.append(Finding(FindingKind.BASELINE_DRIFT, {"size": self._drift_size}))
        rise_time, decay_time, _ = self.lag
        if (rise_time, decay_time) != self._prior[:2]:
            kind = FindingKind.LAG if decay_time else FindingKind.NO_LAG
            findings.append(Finding(kind, {"rise_time": rise_time, "decay_time": decay_time}))
        return findings

    def _get_values(self, start: int, stop: int) -> tuple[FloatArray, FloatArray]:
        times = self._bins.get_times(start, stop)
        return times, self._correct_values(times, self._bins.get_values(start, stop))

    def _correct_values(self, times: FloatArray, values: FloatArray) -> FloatArray:
        values = self._inversion.invert_values(values) if self._inversion else values
        return values - compute_step_offsets(times, self._steps) if self._steps else values

    def _estimate_threshold(self) -> float:
        period = float(np.median(np.diff(self._bins.keys[-_PERIOD_HISTORY:]))) * BIN_DURATION
        values = self._get_values(len(self._bins) - _NOISE_HISTORY, len(self._bins))[1]
        return estimate_detection_threshold(values, compute_noise_gain(period, self.lag.rise_time))

    def _update_inversion(self, series: Series) -> bool:
        if self._inversion is None:
            self._inversion = estimate_inversion(self._correct_values(series.times, series.values))
            return self._inversion is not None
        if self._inversion.is_refuted(series.values):
            self._inversion = None
        return self._inversion is None

    def _update_steps(self, series: Series) -> bool:
        """Estimate the steps in the later half of the history. Earlier ones are final."""
        start_time = series.times[-_HISTORY // 2] if len(series.times) == _HISTORY else -math.inf
        previous = [step for step in self._steps if step.time >= start_time]
        self._steps = [step for step in self._steps if step.time < start_time]
        series = series._replace(values=self._correct_values(series.times, series.values))
        steps = [step for step in find_baseline_steps(series) if step.time >= start_time]
        is_same = len(steps) == len(previous) and all(
            new.time == old.time and abs(new.size - old.size) < (self.threshold or 0.0) / 4
            for new, old in zip(steps, previous)
        )
        self._steps += previous if is_same else steps
        return not is_same

    def _update_lag(self, series: Series) -> bool:
        old, prior = self.lag, self._prior
        # A short linear decay also fits a resistive one in part, so it must not confirm itself.
        expected = old.decay_time if old.is_resistive else prior.decay_time
        if (estimate := estimate_lag(series.times, series.values, expected)) is not None:
            self.has_shown_lag = estimate.decay_time > 0
            if _is_near_one(prior.decay_time / (estimate.decay_time or math.inf), _MAX_PRIOR_RATIO):
                self.lag = old if old[:2] == prior[:2] else prior
            elif old.is_resistive != estimate.is_resistive or not _is_near_one(
                old.decay_time / (estimate.decay_time or math.inf), _MAX_ESTIMATE_RATIO
            ):
                self.lag = estimate
        is_prior = self.threshold and self.lag == prior
        if is_prior and has_resistive_lag(
            series.times, series.values, prior.decay_time, self.threshold or 0.0
        ):
            self.lag = prior._replace(is_resistive=True)
        return self.lag != old

    def _update_drift(self, series: Series) -> bool:
        """Let the baseline follow a drift that is faster than its default limit."""
        if not self.threshold or (curve := estimate_drift(series)) is None:
            return False
        rates = np.abs(np.diff(curve) / np.diff(series.times).clip(min=BIN_DURATION))
        rate = float(np.quantile(rates, 0.9))  # a polynomial is unreliable at its ends
        self._drift_size = max(self._drift_size, float(curve[-1] - curve[0]), key=abs)
        if rate <= max(self._drift_rate, MAX_DRIFT_RATE * self.threshold):
            return False
        self._drift_rate = _DRIFT_RATE_MARGIN * rate
        return True


def _is_near_one(ratio: float, max_ratio: float) -> bool:
    return 1 / max_ratio < ratio < max_ratio
