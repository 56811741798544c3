"""Readings pooled in grid cells, and their residuals from a fitted signal."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.models.sensors.poisson import (
    compute_half_deviance,
    compute_pearson_residuals,
    discount_overdispersion,
)
from sourceseek_ros.preprocessing.baseline import estimate_baseline
from sourceseek_ros.preprocessing.spatial_bins import compute_cell_labels, sum_by_label

_MIN_DISTANCE_IN_CELLS = 5  # a coarsened cell's side is 1/10 to 1/5 of its distance from a peak
_MAX_EFFECTIVE_COUNT = 400.0  # per cell; 1 / 0.05^2, since a fitted shape is off by about 5%
_MAX_EFFECTIVE_READINGS = 30.0  # analog readings per cell, which share that model error
_MIN_ANALOG_VARIANCE = 0.05**2  # of ln(level); the same model error
_DYNAMIC_RANGE = 1e3  # analog values this factor below the maximum are treated as background
_BASELINE_QUANTILE = 0.16  # low, since the peaks may cover most of the area
_MIN_UNIT_IN_SPREADS = 5  # keeps the background's noise near 20% of its level
_MIN_ANALOG_LEVEL = 0.2  # keeps ln(level) finite for values far below the baseline
_CENSORING_MARGIN = 1.001  # a clipped level stays censored despite rounding in pooled means


@dataclass(frozen=True)
class BinnedReadings:
    """Counts have Poisson noise, and analog values have noise proportional to their level."""

    positions: FloatArray  # (n, 2), m
    levels: FloatArray  # counts per second, or the normalized mean analog value
    amounts: FloatArray  # exposure in seconds, or the number of analog readings
    has_counts: bool  # whether the readings are counts
    censoring_level: float = 0.0  # at levels up to this, the signal is only known to be lower
    saturation_level: float = math.inf  # from this level, it is only known to be higher

    @classmethod
    def from_analog(
        cls, positions: FloatArray, means: FloatArray, reading_counts: FloatArray
    ) -> "BinnedReadings":
        """Normalize `means` so that the background has level 1 and a small relative noise."""
        baseline = estimate_baseline(means, _BASELINE_QUANTILE)
        if baseline.lower == means.min() < means.max():
            # A sensor with a detection threshold reports one constant value below it.
            excess = means - baseline.lower
            threshold, spread = (excess * reading_counts)[excess > 0].min(), 0.0
        else:
            excess = means - baseline.level
            threshold, spread = 0.0, baseline.level - baseline.lower
        unit = max(excess.max() / _DYNAMIC_RANGE, threshold / 2, _MIN_UNIT_IN_SPREADS * spread)
        unit = unit or 1.0
        min_level = 1 + threshold / unit if threshold else _MIN_ANALOG_LEVEL
        levels = np.maximum(excess / unit + 1, min_level)
        return cls(positions, levels, reading_counts, False, _CENSORING_MARGIN * min_level)

    @property
    def min_residual_variance(self) -> float:
        """The lower bound of the residual variance."""
        return 1.0 if self.has_counts else _MIN_ANALOG_VARIANCE

    def mark_saturated(self, is_saturated: BoolArray) -> "BinnedReadings":
        """Return the bins with the lowest level that `is_saturated` selects as their ceiling."""
        level = self.levels[is_saturated].min(initial=math.inf) / _CENSORING_MARGIN
        return replace(self, saturation_level=level)

    def select_bins(self, mask: BoolArray) -> "BinnedReadings":
        """Return the bins that `mask` selects."""
        positions, levels, amounts = self.positions[mask], self.levels[mask], self.amounts[mask]
        return replace(self, positions=positions, levels=levels, amounts=amounts)

    def merge_bins(self, labels: IntArray) -> "BinnedReadings":
        """Merge the bins that share a label, weighting them by `amounts`."""
        columns = np.column_stack([self.positions, self.levels, np.ones(len(labels))])
        sums = sum_by_label(labels, columns * self.amounts[:, None])
        means = sums[:, :3] / sums[:, 3:]
        return replace(self, positions=means[:, :2], levels=means[:, 2], amounts=sums[:, 3])

    def coarsen_around(self, centres: FloatArray, cell_size: float) -> "BinnedReadings":
        """Merge bins into cells that grow with distance from `centres`, to bound a fit's cost."""
        distances = compute_norms(self.positions - centres[:, None]).min(axis=0)
        scales = np.maximum(distances / (_MIN_DISTANCE_IN_CELLS * cell_size), 1)
        doublings = np.log2(scales).astype(np.intp)
        return self.merge_bins(compute_cell_labels(self.positions, cell_size, doublings))

    def compute_residuals(self, signal: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each bin's deviance from `signal`, its residual, and 1 / its standard deviation.

        All assume a residual variance of 1. The third serves as -d(residual) / d(signal).
        """
        levels, amounts = self.levels, self.amounts
        if self.saturation_level < math.inf:
            amounts = amounts * ((levels < self.saturation_level) | (signal < levels))
        if self.has_counts:
            weights = discount_overdispersion(amounts, amounts * levels, _MAX_EFFECTIVE_COUNT)
            deviances = 2 * weights * compute_half_deviance(levels, signal)
            return deviances, *compute_pearson_residuals(levels, signal, weights)
        root_weights = np.sqrt(discount_overdispersion(amounts, amounts, _MAX_EFFECTIVE_READINGS))
        root_weights = root_weights * (
            (levels > self.censoring_level) | (signal > self.censoring_level)
        )
        residuals = root_weights * np.log(levels / signal)
        return residuals**2, residuals, root_weights / signal
