"""The estimator `peak_map`: each peak of the binned readings is a source. It needs no model."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.base import EstimatorContext
from sourceseek_ros.estimation.batching import BatchedEstimator
from sourceseek_ros.estimation.peak_fitting.binned_readings import BinnedReadings
from sourceseek_ros.estimation.peak_fitting.candidates import PeakAnalysis
from sourceseek_ros.preprocessing.spatial_bins import compute_cell_labels, sum_by_label
from sourceseek_ros.settings import setting
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.measurement import MeasurementUpdate

MIN_BIN_COUNT = 20  # twice the number of one peak's parameters
_BINS_PER_RADIUS = 3  # bins are this many times smaller than declaration.radius
_DISPLAY_SMOOTHING = 2.0  # grid cells; the Gaussian filter of the published map


@dataclass(frozen=True)
class PeakMapSettings:
    readings: str = setting(
        "auto",
        "The type of the values. auto follows model.sensor; with none, integers are counts.",
        choices=("auto", "counts", "analog"),
    )
    most_sources: int = setting(8, "Maximum number of sources to report.", minimum=1, maximum=30)
    coverage: float = setting(
        0.9,
        "The search continues until a source like those found would have been detected in this "
        "fraction of the floor. At 0 it stops at the first source.",
        minimum=0,
        maximum=1,
    )
    survey: bool = setting(
        True,
        "Send a wheeled robot to a peak whose position is uncertain, and periodically to the "
        "largest gap in the readings. If false, the planner is never overridden.",
    )


class PeakMap(BatchedEstimator):
    Settings = PeakMapSettings
    settings: PeakMapSettings

    def __init__(self, context: EstimatorContext, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(context, settings, rng)
        self._bin_size = context.declaration.radius / _BINS_PER_RADIUS
        self._sums: FloatArray = np.empty((0, 5))  # by bin: x, y, value, exposure, reading count
        self._has_only_integers = True
        self._ceiling = math.inf  # the lowest saturated value
        self._analysis: PeakAnalysis | None = None

    @property
    def bin_count(self) -> int:
        return len(self._sums)

    def apply_update(self, update: MeasurementUpdate) -> None:
        for measurement in update.added:
            if measurement.saturated:
                self._ceiling = min(self._ceiling, measurement.value)
        super().apply_update(update)

    def add_batch(self, positions: FloatArray, values: FloatArray, exposures: FloatArray) -> None:
        self._has_only_integers &= bool((values == np.abs(values).round()).all())
        rows = np.column_stack([positions, values, exposures, np.ones(len(values))])
        rows = np.concatenate([self._sums, rows])
        labels = compute_cell_labels(rows[:, :2] / rows[:, 4:], self._bin_size)
        self._sums, self._analysis = sum_by_label(labels, rows), None

    def compute_density(self) -> FloatArray:
        grid = self.context.grid
        if not self.bin_count:
            return np.zeros(grid.shape)
        bins = self._compute_bins()
        cells = grid.get_cell_indices(bins.positions)
        totals, amounts = (
            ndimage.gaussian_filter(
                np.bincount(cells, weights, grid.size).reshape(grid.shape), _DISPLAY_SMOOTHING
            )
            for weights in ((bins.levels - bins.levels.min()) * bins.amounts, bins.amounts)
        )
        # The added term takes the map to 0 where there are no readings.
        return totals / (amounts + bins.amounts.min() / (10 * _DISPLAY_SMOOTHING) ** 2)

    def get_analysis(self) -> PeakAnalysis | None:
        """Return the fit, which is cached until the next batch; None with too few bins."""
        if self._analysis is None and self.bin_count >= MIN_BIN_COUNT:
            self._analysis = PeakAnalysis(
                self._compute_bins(), self._bin_size, self.settings.most_sources, self.context
            )
        return self._analysis

    def get_candidates(self) -> list[Candidate]:
        analysis = self.get_analysis()
        return analysis.candidates if analysis else []

    def _compute_bins(self) -> BinnedReadings:
        model = self.context.model
        is_counter = self.settings.readings == "counts"
        if self.settings.readings == "auto":
            is_counter = model.sensor.is_counter if model else self._has_only_integers
        totals, exposures, reading_counts = self._sums[:, 2:].T
        positions = self._sums[:, :2] / reading_counts[:, None]
        if is_counter:
            rates = np.maximum(totals, 0) / exposures
            bins = BinnedReadings(positions, rates, exposures, has_counts=True)
        else:
            bins = BinnedReadings.from_analog(positions, totals / reading_counts, reading_counts)
        return bins.mark_saturated(totals / reading_counts >= self._ceiling)
