"""The test of a candidate against the counts near it, which also refines it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.model_checks.count_table import CountTable
from sourceseek_ros.estimation.model_checks.local_fit import fit_local_source
from sourceseek_ros.estimation.model_checks.residuals import analyze_residuals
from sourceseek_ros.estimation.model_checks.spikes import is_burst
from sourceseek_ros.models.fields.parametric import ParametricField, SourceHypothesis
from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.measurement import Measurement
from sourceseek_ros.types.reason import Reason

_MIN_ROW_COUNT = 10  # unsaturated measurements; about the number of parameters
_INTERVAL_95_IN_STDS = 1.96  # on each side of a normal distribution's mean


class FitCheck(NamedTuple):
    misfit: Reason | None
    source: Source | None = None  # None if too few measurements support a fit


def check_fit(
    field: ParametricField,
    start: SourceHypothesis,
    position_std: float,
    measurements: Sequence[Measurement],
) -> FitCheck:
    """Refit the source from `start`, and test whether it explains `measurements`."""
    table = CountTable.from_measurements(measurements)
    if np.count_nonzero(~table.is_saturated) < _MIN_ROW_COUNT:
        return FitCheck(Reason.UNCONFIRMED)
    fit = fit_local_source(table, field, start, position_std)
    source_fractions = (1 - fit.source.background * fit.table.exposures / fit.means).clip(min=0)
    if (
        is_burst(fit.table.times, source_fractions * fit.table.counts)
        and not table.is_saturated.any()
    ):
        return FitCheck(Reason.UNCONFIRMED)
    analysis, source = analyze_residuals(fit), fit.source
    sensor_heights = np.array([m.height for m in measurements if m.height is not None])
    z, z_95 = None, None
    if (height := field.get_height(source.shape)) and len(sensor_heights):
        # A position error blurs the peak as a greater height does.
        log_std = math.hypot(analysis.log_shape_std, analysis.position_error / height)
        z, z_95 = _estimate_z(height, log_std, sensor_heights)
    return FitCheck(
        Reason.POOR_FIT if analysis.misfit_probability > 1 / 2 else None,
        Source(
            source.position, analysis.radius_95, source.strength, z, z_95, analysis.position_error
        ),
    )


def _estimate_z(
    height: float, log_height_std: float, sensor_heights: FloatArray
) -> tuple[float, tuple[float, float]]:
    """Return z and z_95 from `height`, the vertical distance between the source and the sensors.

    Counts do not tell above from below, so the interval spans both unless the floor excludes one.
    """
    factor = math.exp(_INTERVAL_95_IN_STDS * log_height_std)
    nearest, farthest = height / factor, height * factor
    lowest, highest = float(sensor_heights.min()), float(sensor_heights.max())
    lower = lowest + nearest if nearest > highest else max(lowest - farthest, 0.0)
    return float(sensor_heights.mean()) + height, (lower, highest + farthest)
