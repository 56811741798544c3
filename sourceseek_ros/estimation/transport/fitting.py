"""One fit of all measurements: from the wind map to the features of each cell."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.transport.cell_statistics import CellStatistics
from sourceseek_ros.estimation.transport.features import compute_features
from sourceseek_ros.estimation.transport.likelihood import compute_likelihoods
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.vertical_profile import (
    VerticalProfile,
    compute_vertical_profile,
)
from sourceseek_ros.estimation.transport.window import Window, WindowSelector
from sourceseek_ros.types.measurement import Measurement

_DECAY_LENGTH = 10.0  # cells beyond the window, over which the likelihood falls by a factor of e
_MAX_DECAY = 6.0  # in the logarithm; the gas may have been an error, so no cell is excluded


class WindowFit(NamedTuple):
    window: Window
    peak_distances: FloatArray  # m of path to the highest signal, for each cell of the whole mesh
    log_ratios: FloatArray  # ln p(measurements | source in the cell) / p(measurements | none)
    profile: VerticalProfile
    features: FloatArray


class WindowFitter:
    """`clearances` is in m for each cell."""

    def __init__(self, selector: WindowSelector, clearances: FloatArray) -> None:
        self._selector, self._clearances = selector, clearances
        self._peak_cell = -1
        self._peak_distances: FloatArray = np.empty(0)  # m of path from `_peak_cell`
        self.has_lag = False  # whether the sensor responds slowly

    def fit_measurements(
        self, statistics: CellStatistics, measurements: Collection[Measurement], wind_angle: float
    ) -> WindowFit:
        if (cell := statistics.find_highest_cell()) != self._peak_cell:
            self._peak_cell = cell
            self._peak_distances = statistics.mesh.compute_distances(np.array([cell]))
        distances = self._peak_distances
        window = self._selector.create_window(statistics, distances, wind_angle)
        likelihoods = compute_likelihoods(window, statistics, measurements)
        log_likelihoods = logsumexp(likelihoods.transport, axis=0, b=1 / len(likelihoods.transport))
        profile = compute_vertical_profile(window, statistics)
        features = compute_features(
            window, likelihoods, profile, self._clearances[window.cells], self.has_lag
        )
        return WindowFit(
            window, distances, log_likelihoods - likelihoods.no_source, profile, features
        )


def extend_beyond_window(log_likelihoods: FloatArray, fit: WindowFit, mesh: Mesh) -> FloatArray:
    """Return values for the whole `mesh`, which decay from that of the window's nearest cell."""
    extended, is_inside = np.full(mesh.size, log_likelihoods.min()), np.zeros(mesh.size, bool)
    extended[fit.window.cells], is_inside[fit.window.cells] = log_likelihoods, True
    distances = (fit.peak_distances - fit.window.peak_distances.max()) / mesh.cell_size
    return extended[mesh.find_nearest(is_inside)] - (distances / _DECAY_LENGTH).clip(0, _MAX_DECAY)
