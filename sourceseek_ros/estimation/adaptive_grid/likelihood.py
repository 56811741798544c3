"""Log Bayes factors of each cell, shape and strength against the hypothesis of no source.

They are computed from sufficient statistics of shape (cells, shapes, columns). These are sums over
measurements, so measurements can be added in any order and removed again. g is the field's profile:
the signal at the sensor per unit of strength.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.models.sensors.intermittent import (
    LIKELIHOOD_EXPONENT,
    compute_censored_log_likelihood,
    compute_log_level,
)
from sourceseek_ros.types.measurement import Measurement

_MIN_TABLE_LOG_PROFILE = -14.0  # ln g; below this, even the strongest source is undetectable
_TABLE_STEP = 0.1  # in ln g; small beside the scale of the likelihood
_TABLE_PROFILES = np.exp(np.arange(_MIN_TABLE_LOG_PROFILE, _TABLE_STEP / 2, _TABLE_STEP))


class GridLikelihood(ABC):
    strengths: FloatArray  # the hypotheses of strength, with a uniform prior
    statistic_count: int  # the number of sufficient statistics per cell and shape

    @abstractmethod
    def compute_statistics(
        self, measurements: Sequence[Measurement], log_profiles: FloatArray
    ) -> FloatArray:
        """Return the sufficient statistics, given ln g as (measurements, cells, shapes)."""

    def update_totals(self, measurements: Sequence[Measurement], sign: int) -> None:  # noqa: B027
        """Add (`sign` = 1) or remove (-1) `measurements` in the totals that all cells share."""

    @abstractmethod
    def compute_log_bayes_factors(self, statistics: FloatArray) -> FloatArray:
        """Return the log Bayes factors, with shape (cells, shapes, strengths)."""

    @abstractmethod
    def compute_strengths_and_backgrounds(
        self, statistics: FloatArray, strength_indices: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the strength and background of hypotheses, each with one row of `statistics`."""


class LevelGridLikelihood(GridLikelihood):
    """For analog measurements. The statistics are the log Bayes factors themselves."""

    strengths = np.geomspace(3, 3000, 7)  # in units of the detection threshold
    statistic_count = len(strengths)
    # (profiles, strengths). Row 0 is exactly 0, which is the hypothesis of no source.
    _expected_levels = compute_log_level(
        np.outer(_TABLE_PROFILES - _TABLE_PROFILES[0], strengths)
    ).astype(np.float32)

    def compute_statistics(
        self, measurements: Sequence[Measurement], log_profiles: FloatArray
    ) -> FloatArray:
        values = np.array([(m.value, m.upper_bound, m.weight) for m in measurements], np.float32)
        lower, upper, weights = values.T[..., None, None]
        # The likelihood depends on the cell only through g, so it is tabulated over g.
        table = compute_censored_log_likelihood(
            compute_log_level(lower), compute_log_level(upper), self._expected_levels
        )
        table = (table - table[:, :1]) * (LIKELIHOOD_EXPONENT * weights)
        steps = (log_profiles - _MIN_TABLE_LOG_PROFILE) / _TABLE_STEP + 0.5
        rows = steps.clip(0, len(_TABLE_PROFILES) - 1).astype(np.intp)
        rows += np.arange(len(measurements))[:, None, None] * len(_TABLE_PROFILES)
        return table.reshape(-1, self.statistic_count).take(rows, axis=0).sum(axis=0)

    def compute_log_bayes_factors(self, statistics: FloatArray) -> FloatArray:
        return statistics

    def compute_strengths_and_backgrounds(
        self, statistics: FloatArray, strength_indices: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        return self.strengths[strength_indices], np.zeros(len(strength_indices))
