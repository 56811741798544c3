"""Estimation of a baseline that drifts smoothly, as a polynomial in time under the values."""

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.preprocessing.series import Series, estimate_noise

_DEGREES = (1, 3, 6)  # the highest follows a warm-up curve to 0.01% of its size
_SAMPLES_PER_DEGREE = 40  # fewer would let the curve follow a plume
_ENVELOPE_QUANTILE = 0.15  # of the residuals, through which the first fit passes
_ENVELOPE_ITERATION_COUNT, _CLIPPING_ITERATION_COUNT = 15, 4  # enough to converge within the noise
_MAX_CLEAN_SIGMAS = 2.5  # of a residual in clean air
_SEGMENT_COUNT, _MIN_CLEAN_FRACTION = 4, 0.15  # each part of the series needs this much clean air
_MIN_IMPROVEMENT = 1.1  # factor in the number of clean samples, to justify a higher degree
_MIN_DRIFT_SIGMAS = 6.0  # of the curve's range; a smaller drift stays near the threshold
_MIN_PEAK_SIGMAS = 10.0  # above the curve, on a path that does not turn back
_MIN_TORTUOSITY = 2.0  # path length over extent, from which a path has turned back
_MAX_VARIATION = 1.15  # total variation over net change, of a monotonic curve
_MIN_CLEAN_FRACTIONS = {True: 0.3, False: 0.7}  # of all samples, by whether the curve is monotonic
_MAX_DIP_SIGMAS = 4.0  # under the curve; a baseline has only noise below it


def estimate_drift(series: Series) -> FloatArray | None:
    """Return the baseline at each sample, or None if there is no significant drift."""
    times, values, noise = series.times, series.values, estimate_noise(series.values)
    if not (noise and np.ptp(times)):
        return None
    scaled_times = 2 * (times - times[0]) / np.ptp(times) - 1
    best_curve, best_count = None, 0.0
    for degree in _DEGREES:
        if len(values) < _SAMPLES_PER_DEGREE * degree or best_count * _MIN_IMPROVEMENT > len(
            values
        ):
            break
        basis = np.polynomial.legendre.legvander(scaled_times, degree)
        curve, is_clean = _fit_envelope(basis, (values - values.min()) / noise)
        is_covered = all(
            part.mean() >= _MIN_CLEAN_FRACTION for part in np.array_split(is_clean, _SEGMENT_COUNT)
        )
        is_covered &= (
            np.quantile(values - values.min() - noise * curve, 0.01) > -_MAX_DIP_SIGMAS * noise
        )
        if is_covered and is_clean.sum() > _MIN_IMPROVEMENT * best_count:
            best_curve, best_count = values.min() + noise * curve, is_clean.sum()
    if best_curve is None or np.ptp(best_curve) < _MIN_DRIFT_SIGMAS * noise:
        return None
    return best_curve if _is_temporal(series, best_curve, noise, best_count / len(values)) else None


def _fit_envelope(basis: FloatArray, values: FloatArray) -> tuple[FloatArray, BoolArray]:
    """Return the curve through the clean `values`, which are in sigmas, and which those are."""

    def fit_curve(weights: FloatArray) -> FloatArray:
        weighted = basis.T * weights
        return basis @ np.linalg.lstsq(weighted @ basis, weighted @ values, rcond=None)[0]

    curve = fit_curve(np.ones(len(values)))
    for _ in range(_ENVELOPE_ITERATION_COUNT):  # quantile regression, by reweighted least squares
        residuals = values - curve
        curve = fit_curve(abs(_ENVELOPE_QUANTILE - (residuals < 0)) / abs(residuals).clip(min=0.5))
    for _ in range(_CLIPPING_ITERATION_COUNT):
        curve = fit_curve(1.0 * (values - curve < _MAX_CLEAN_SIGMAS))
    return curve, abs(values - curve) < _MAX_CLEAN_SIGMAS


def _is_temporal(series: Series, curve: FloatArray, noise: float, clean_fraction: float) -> bool:
    """Return whether `curve` is a change in time, and not a broad plume along the path."""
    is_monotonic = bool(abs(np.diff(curve)).sum() <= _MAX_VARIATION * abs(curve[-1] - curve[0]))
    if clean_fraction < _MIN_CLEAN_FRACTIONS[is_monotonic]:
        return False
    extent = np.linalg.norm(np.ptp(series.positions, axis=0))
    if series.compute_step_lengths().sum() > _MIN_TORTUOSITY * extent:
        return True
    return is_monotonic and bool((series.values - curve).max() > _MIN_PEAK_SIGMAS * noise)
