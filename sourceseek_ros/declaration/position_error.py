"""The part of a source's radius that is due to the robots' localization."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import compute_norms
from sourceseek_ros.inference.credible_region import RADIUS_95_IN_STDS
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.reading import Reading

_HISTORY_LENGTH = 5000  # readings; bounds the cost of an estimate
_NEAREST_COUNT = 20  # readings nearest to a source, which determine its position


class PositionErrors:
    """The standard deviations that readings report, with their positions.

    A localizer's error varies slowly, so it displaces the source and does not average out.
    """

    def __init__(self) -> None:
        self._rows: deque[tuple[float, float, float]] = deque(maxlen=_HISTORY_LENGTH)

    def add_reading(self, reading: Reading) -> None:
        if reading.position_error is not None:
            x, y = reading.position[:2].tolist()
            self._rows.append((x, y, reading.position_error))

    def widen_radii(self, estimate: Estimate) -> Estimate:
        """Include the reported or the inferred position error, whichever is larger."""
        return replace(estimate, sources=tuple(map(self._widen_radius, estimate.sources)))

    def _widen_radius(self, source: Source) -> Source:
        error = source.position_error
        if self._rows:
            rows = np.array(self._rows)
            nearest = compute_norms(rows[:, :2] - source.position).argsort()[:_NEAREST_COUNT]
            error = max(error, math.sqrt(np.mean(rows[nearest, 2] ** 2)))
        radius = math.hypot(source.radius_95, RADIUS_95_IN_STDS * error)
        return replace(source, radius_95=radius, position_error=error)
