"""Estimation of a transport delay, such as that of a sampling tube or of a counter's buffer.

A delay displaces each value along the path, so passes in different directions disagree. The
estimate is the delay under which the signal is most probable as a Gaussian process in space. Its
covariance has a term in time too, so that the smoothness of a single pass is no evidence.
"""

import math

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.series import MIN_DISPLACEMENT, Quantity, Series

MIN_DELAY = 1.5  # s; a shorter one cannot be told from the averaging within a reading

_DELAYS = np.arange(10.0)  # s; the candidates, between which the best is interpolated
_MAX_COMMON_DELAY, _PRIOR_DECAY = 3.0, 0.7  # s, and per s beyond it; long delays are rare
_PROBE_INDICES = (0, 3)  # of the delays at which the length scale is selected
_MAX_SAMPLE_COUNT = 150  # bounds the cost, which is cubic
_MAX_ANCHOR_COUNT = 30  # highest samples, round which those are selected
_MIN_SIGNAL_COUNT = 4  # samples; two passes of two
_MIN_PASS_GAP = 3  # samples between the signals of two passes
_LENGTH_SCALES = (0.7, 2.0, 6.0)  # in steps between samples
_PLUME_ELONGATION = 3.0  # of the length scale along the wind
_MIN_LEVEL = 0.6  # ln of a ratio to the background or the threshold, for a sample to be signal
_MAX_GAS_LEVEL = 2.0  # higher levels vary more between puffs than between positions
_COUNT_OFFSET = 3.0  # counts; bounds the noise of the logarithm of a low count
_SAMPLES_PER_SIGNAL = 3  # the sample size in the likelihood; further clean air adds no evidence
_CORRELATION_TIME = 1.5  # sampling periods, of a puff
_MEAN_VARIANCE = 0.3  # like the next, relative to the variance of the spatial term
_NOISE_VARIANCES = {Quantity.LEVEL: 0.3, Quantity.RADIATION: 0.04}  # both white and correlated
_MIN_LOG_ODDS = 4.0  # for a delay over none; 1 in 50 searches without a delay exceeds it
_MIN_RETENTION_LOG_ODDS = 1.0  # for keeping a delay that was found before


def compute_gas_levels(excess: FloatArray) -> FloatArray:
    """Return the levels of an `excess` in detection thresholds, for `estimate_delay`."""
    return np.log(excess.clip(min=1)).clip(max=_MAX_GAS_LEVEL)


def compute_count_levels(counts: FloatArray) -> FloatArray:
    """Return the levels of radiation `counts`, for `estimate_delay`."""
    levels = np.log(counts.clip(min=0) + _COUNT_OFFSET)
    return levels - np.quantile(levels, 0.25)


def estimate_delay(series: Series, quantity: Quantity, previous: float = 0.0) -> float:
    """Return the delay in s of `series`, whose values are levels; 0 if there is none.

    The result is `previous` if the series has too little signal or motion to tell.
    """
    steps = series.compute_step_lengths()
    anchors = np.argsort(-series.values, kind="stable")[:_MAX_ANCHOR_COUNT]
    anchors = np.sort(anchors[series.values[anchors] > _MIN_LEVEL])
    if quantity is Quantity.LEVEL and not (np.diff(anchors) > _MIN_PASS_GAP).any():
        return previous
    if len(anchors) < _MIN_SIGNAL_COUNT or (steps > MIN_DISPLACEMENT).sum() < len(_DELAYS):
        return previous
    distances = cdist(series.positions, series.positions[anchors]).min(axis=1)
    samples = series.select(np.sort(np.argsort(distances, kind="stable")[:_MAX_SAMPLE_COUNT]))
    model = _SpatialModel(series, samples, quantity)

    step = float(np.quantile(steps[steps > MIN_DISPLACEMENT], 0.75))  # at the cruising speed
    probes = {
        (index, scale): model.compute_log_likelihood(_DELAYS[index], scale * step)
        for index in _PROBE_INDICES
        for scale in _LENGTH_SCALES
    }
    scale = max(probes, key=probes.__getitem__)[1]
    scores = np.array(
        [
            probes.get((index, scale)) or model.compute_log_likelihood(delay, scale * step)
            for index, delay in enumerate(_DELAYS)
        ]
    )
    posterior = scores - _PRIOR_DECAY * (_DELAYS - _MAX_COMMON_DELAY).clip(min=0)
    best, is_short = posterior.argmax(), _DELAYS < MIN_DELAY
    null_score = max(*scores[is_short], *(probes[0, scale] for scale in _LENGTH_SCALES))
    if posterior[best] - null_score < (_MIN_RETENTION_LOG_ODDS if previous else _MIN_LOG_ODDS):
        return 0.0
    if best == len(_DELAYS) - 1:  # no maximum, so something else displaces the signal
        return 0.0
    before, peak, after = posterior[best - 1 : best + 2]
    return float(_DELAYS[best] + (after - before) / (2 * (2 * peak - before - after)))


class _SpatialModel:
    """A Gaussian process for the levels of `samples`, which were taken along `path`."""

    def __init__(self, path: Series, samples: Series, quantity: Quantity) -> None:
        self._path, self._samples = path, samples
        times, levels = samples.times, samples.values
        lags = abs(times[:, None] - times) / (_CORRELATION_TIME * (np.median(np.diff(times)) or 1))
        noise = _NOISE_VARIANCES[quantity] * (np.exp(-lags) + np.eye(len(times)))
        self._fixed_covariance = noise + _MEAN_VARIANCE
        self._weight = min(1.0, _SAMPLES_PER_SIGNAL * float((levels > _MIN_LEVEL).mean()))
        self._axes = np.eye(2)
        x, y = levels @ np.nan_to_num(samples.winds)
        if quantity is Quantity.LEVEL and (speed := math.hypot(x, y)):
            self._axes = np.array([[x, -y], [y, x]]) / (speed * _PLUME_ELONGATION, speed)

    def compute_log_likelihood(self, delay: float, length_scale: float) -> float:
        """Return the marginal likelihood, with the variance of the levels at its optimum."""
        positions = self._path.interpolate_positions(self._samples.times - delay)
        points = positions @ self._axes / length_scale
        distances = cdist(points, points)
        covariance = (1 + distances) * np.exp(-distances) + self._fixed_covariance  # Matern 3/2
        factor = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
        white = solve_triangular(factor, self._samples.values, lower=True, check_finite=False)
        log_likelihood = -len(white) / 2 * np.log(white @ white) - np.log(factor.diagonal()).sum()
        return self._weight * float(log_likelihood)
