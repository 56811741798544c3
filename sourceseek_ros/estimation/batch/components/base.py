"""One term of the signal in a log.

Every parameter has a standard normal prior, and is transformed to its physical value. A `rows`
argument holds one parameter in each row, as (parameter_count, hypothesis_count, 1), so that it
broadcasts over the bins. The first parameter is the amplitude.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray, compute_norms
from sourceseek_ros.preprocessing.spatial_bins import SpatialBins
from sourceseek_ros.types.reason import Reason

_LOG_AMPLITUDE_STD = 2.0  # a further source may be a hundredth of the strongest
_MIN_LOG_PROFILE = -30.0  # relative to the peak; avoids float32's slow denormals
_POSITION_SCALE = 0.4  # extents; the prior then has 1% of its mass beyond 2.6 extents on an axis
_MIN_HEIGHT_SCALE = 1.0  # m; a source may be this far above or below a short mast
# In `SpatialBins.moves`. The delay is 0 for a sample, 1/2 for a count, and over 3 once in 100 logs.
_MEDIAN_DELAY, _DELAY_SCALE, _DELAY_TAIL = 0.25, 0.25, 1.3
_MIN_START_DISTANCE = 0.003  # extents from a start's source to the bin that it explains


def to_log_normal(normal: FloatArray, median: float, log_std: float) -> FloatArray:
    return median * np.exp(log_std * normal)


def to_interval(normal: FloatArray, low: float, high: float) -> FloatArray:
    """Transform `normal` to an almost uniform distribution on (low, high)."""
    return low + (high - low) * (0.5 + 0.5 * np.tanh(0.85 * normal))


def to_angle(normal: FloatArray) -> FloatArray:
    """Transform `normal` to an angle in rad, which is almost uniform once it is wrapped."""
    return np.pi * normal


class Scales(NamedTuple):
    """The scales of the priors. They come from the readings, so they suit a room or a landscape."""

    centre: FloatArray  # m, relative to the bins' origin
    extent: float  # m
    amplitude: float  # the norm of the signal over the bins


@dataclass(frozen=True, eq=False)
class Component(ABC):
    bins: SpatialBins
    scales: Scales
    prior_odds: float = 1.0  # relative to the other kinds of component

    parameter_count: ClassVar[int]
    rejection: ClassVar[Reason | None] = None  # why it is not a source; None for a source

    @abstractmethod
    def compute_log_profile(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        """Return ln of the signal in `bins`, up to a constant for each hypothesis."""

    @abstractmethod
    def draw_starts(self, anchors: IntArray, rng: np.random.Generator) -> FloatArray:
        """Return (len(anchors), parameter_count) hypotheses, each with a signal in its bin."""

    def compute_excess(self, parameters: FloatArray) -> FloatArray:
        """Return the signal above the background, as (hypotheses, bins)."""
        rows = parameters.T[:, :, None]
        log_profile = self.compute_log_profile(rows, self.bins)
        log_profile -= log_profile.max(axis=1, keepdims=True)
        profile = np.exp(np.maximum(log_profile, _MIN_LOG_PROFILE))
        # The readings constrain the signal's norm better than they do the source's strength.
        amplitudes = to_log_normal(rows[0], self.scales.amplitude, _LOG_AMPLITUDE_STD)
        return profile * (amplitudes / compute_norms(profile)[:, None])

    def compute_log_strength(self, parameters: FloatArray) -> FloatArray:
        """Return ln(signal) - `compute_log_profile` for each hypothesis."""
        log_profile = self.compute_log_profile(parameters.T[:, :, None], self.bins)
        return np.log(self.compute_excess(parameters).max(axis=1)) - log_profile.max(axis=1)

    def scale_amplitudes(self, parameters: FloatArray, factors: FloatArray) -> FloatArray:
        """Return `parameters` with the signal of each row multiplied by its factor."""
        amplitudes = parameters[:, 0] + np.log(factors) / _LOG_AMPLITUDE_STD
        return np.column_stack([amplitudes, parameters[:, 1:]])


@dataclass(frozen=True, eq=False)
class SpatialComponent(Component):
    """A component whose second and third parameters are its position.

    Its last parameter is the delay of the readings, which moves each one back along the route.
    """

    uses_heights: bool = False  # if True, the fourth parameter is its z

    @property
    def spread_factor(self) -> float:
        """Real errors over those of the posterior, which takes the formula as exact.

        It is calibrated on the surveys of benchmarks/locate_flaws and benchmarks/surveys.py.
        """
        return 1.0

    def compute_positions(self, rows: FloatArray) -> FloatArray:
        """Return x and y in m from the bins' origin, on the first axis."""
        centre = self.scales.centre.astype(rows.dtype)[:, None, None]
        return centre + _POSITION_SCALE * self.scales.extent * np.sinh(rows[1:3])

    def compute_heights(self, rows: FloatArray) -> FloatArray:
        """Return z in m. It needs `uses_heights`."""
        assert self.bins.heights is not None
        scale = max(float(np.ptp(self.bins.heights)), _MIN_HEIGHT_SCALE)
        return float(self.bins.heights.min()) + scale * np.sinh(rows[3])

    def compute_strengths(self, parameters: FloatArray) -> FloatArray:
        """Return the strength to report for each hypothesis: by default, the peak over the bins."""
        return self.compute_excess(parameters).max(axis=1)

    def compute_offsets(self, rows: FloatArray, bins: SpatialBins) -> FloatArray:
        """Return sensor - source in m, as (hypotheses, bins, 2)."""
        # Each coordinate is contiguous in memory, which makes the arithmetic several times faster.
        sensors = bins.positions.T.astype(rows.dtype, order="C")[:, None]
        moves = bins.moves.T.astype(rows.dtype, order="C")[:, None]
        delays = _MEDIAN_DELAY + _DELAY_SCALE * np.sinh(_DELAY_TAIL * rows[-1])
        return (sensors - delays * moves - self.compute_positions(rows)).transpose(1, 2, 0)

    def draw_starts(self, anchors: IntArray, rng: np.random.Generator) -> FloatArray:
        starts = rng.normal(size=(len(anchors), self.parameter_count))
        starts[:, -1] = 0
        angles = self._draw_bearings(starts, anchors, rng)
        distances = self.scales.extent * _MIN_START_DISTANCE ** rng.random(len(angles))
        offsets = distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        starts[:, 1:3] = self._encode_positions(self.bins.positions[anchors] - offsets)
        return starts

    def _encode_positions(self, positions: FloatArray) -> FloatArray:
        """Return the parameters of the (n, 2) `positions`: the inverse of `compute_positions`."""
        return np.arcsinh((positions - self.scales.centre) / (_POSITION_SCALE * self.scales.extent))

    def _draw_bearings(
        self, starts: FloatArray, anchors: IntArray, rng: np.random.Generator
    ) -> FloatArray:
        """Return the direction in rad from each start's source to its anchor."""
        return rng.uniform(0, 2 * np.pi, len(anchors))
