"""The hypotheses that the measured wind is right, reversed, or rotated by a quarter turn.

A wrong mounting or sign convention gives such a wind, and a search that trusts it ends downwind of
the leak. Each hypothesis costs a fit, so an improbable one is dropped until the next full test.
"""

import math

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.types.finding import Finding, FindingKind

WIND_ANGLES = math.pi / 2 * np.array([0, 2, 1, -1])  # rad, counterclockwise from the measured wind

_PRIORS = np.array([0.92, 0.05, 0.015, 0.015])
_MIN_PROBABILITY = 0.02  # to be fitted again before the next full test
_MIN_FINDING_PROBABILITY = 0.9  # that the measured wind is wrong


class WindHypotheses:
    """`angles` and `priors` are those of the hypotheses to fit next."""

    def __init__(self) -> None:
        self._indices = np.array([0])
        self.best_angle = 0.0  # rad
        self.finding: Finding | None = None

    @property
    def angles(self) -> list[float]:
        return WIND_ANGLES[self._indices].tolist()

    @property
    def priors(self) -> FloatArray:
        return _PRIORS[self._indices]

    def select_all(self) -> None:
        self._indices = np.arange(len(WIND_ANGLES))

    def apply_fit(self, probabilities: FloatArray) -> None:
        """Record the posterior `probabilities` of `angles`, and drop the improbable ones."""
        self.best_angle, self.finding = self.angles[probabilities.argmax()], None
        if probabilities[self._indices > 0].sum() >= _MIN_FINDING_PROBABILITY:
            degrees = math.degrees(self.best_angle)
            self.finding = Finding(FindingKind.ROTATED_WIND, {"degrees": degrees})
        self._indices = self._indices[probabilities >= _MIN_PROBABILITY]
