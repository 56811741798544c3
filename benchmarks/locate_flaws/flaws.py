"""Instrument flaws. Each function returns a copy of a survey, with a flaw of random size."""

import math
from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.locate_flaws.sites import Rng, sample_correlated_noise, sample_log_uniform
from benchmarks.locate_flaws.survey import Survey
from sourceseek_ros.arrays import BoolArray, FloatArray

_EQUATORIAL_RADIUS, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_38e-3  # m and 1; WGS 84
_ERROR_CODES = (9999, -9999, 65535, -999)


def _sample_amplitude(survey: Survey, rng: Rng, low: float, high: float) -> float:
    """Return `low` to `high` times the peak, or times 40 noise deviations if that is more."""
    noise = stats.median_abs_deviation(np.diff(survey.values), scale="normal") / math.sqrt(2)
    peak = survey.values.max() - np.median(survey.values)
    return sample_log_uniform(rng, low, high) * max(peak, 40 * noise)


def _sample_interval(survey: Survey, rng: Rng, row_count: int) -> BoolArray:
    """Return a mask of up to `row_count` consecutive rows, which starts in the middle 60%."""
    indices = np.arange(len(survey.values)) - int(rng.uniform(0.2, 0.8) * len(survey.values))
    return (indices >= 0) & (indices < row_count)


def _overwrite_values(survey: Survey, mask: BoolArray, value: float) -> Survey:
    return survey.replace_columns(value=np.where(mask, value, survey.values))


def add_spike(survey: Survey, rng: Rng) -> Survey:
    spike = math.ceil(_sample_amplitude(survey, rng, 1, 10)) * _sample_interval(survey, rng, 1)
    return survey.replace_columns(value=survey.values + spike)


def add_dropout(survey: Survey, rng: Rng) -> Survey:
    return _overwrite_values(survey, _sample_interval(survey, rng, rng.integers(5, 20)), 0)


def add_error_codes(survey: Survey, rng: Rng) -> Survey:
    mask = rng.permutation(len(survey.values)) < rng.integers(3, 15)
    return _overwrite_values(survey, mask, rng.choice(_ERROR_CODES))


def add_stuck_value(survey: Survey, rng: Rng) -> Survey:
    mask = _sample_interval(survey, rng, rng.integers(8, 40))
    return _overwrite_values(survey, mask, rng.choice([9999, 4095, 1023]))


def add_drift(survey: Survey, rng: Rng) -> Survey:
    """Add a monotonic drift of either sign, between a line and a warm-up curve."""
    curve = -np.expm1(-np.linspace(0, rng.uniform(0.1, 4), len(survey.values)))
    drift = rng.choice([-1, 1]) * _sample_amplitude(survey, rng, 0.15, 0.6) * curve / curve[-1]
    return survey.replace_columns(value=survey.values + drift - drift.min())


def add_baseline_step(survey: Survey, rng: Rng) -> Survey:
    mask = _sample_interval(survey, rng, len(survey.values))
    step = _sample_amplitude(survey, rng, 0.1, 0.6) * mask
    return survey.replace_columns(value=survey.values + step)


def add_transient(survey: Survey, rng: Rng) -> Survey:
    """Add a rise and fall in time over the whole site, such as a passing vehicle's exhaust."""
    ages = np.cumsum(_sample_interval(survey, rng, len(survey.values))) / rng.uniform(3, 15)
    pulse = _sample_amplitude(survey, rng, 0.5, 3) * (ages * np.exp(1 - ages)) ** 2
    return survey.replace_columns(value=survey.values + pulse)


def add_delay(survey: Survey, rng: Rng) -> Survey:
    times = survey.columns["t"]
    indices = np.searchsorted(times, times - rng.integers(2, 6))
    return survey.replace_columns(value=survey.values[indices])


def add_lag(survey: Survey, rng: Rng) -> Survey:
    """Apply a metal-oxide sensor's first-order rise and slower decay, then output noise."""
    rise_time, decay_time = rng.uniform(1.5, 4), rng.uniform(7, 20)
    outputs = [float(np.median(survey.values))]
    for value in survey.values:
        time_constant = rise_time if value > outputs[-1] else decay_time
        outputs.append(value + (outputs[-1] - value) * math.exp(-1 / time_constant))
    noise = _sample_amplitude(survey, rng, 0.001, 0.003)
    return survey.replace_columns(value=rng.normal(outputs[1:], noise))


def convert_to_resistance(survey: Survey, rng: Rng) -> Survey:
    """Apply a metal-oxide sensor's power law, which falls as the concentration rises."""
    ratios = survey.values / np.median(survey.values)
    clean_air_resistance = sample_log_uniform(rng, 1e4, 1e6)
    return survey.replace_columns(value=clean_air_resistance * ratios ** -rng.uniform(0.4, 0.8))


def convert_to_rolling_cpm(survey: Survey, rng: Rng) -> Survey:
    """Log the counts a minute over the last 20 to 60 s, every 1 to 5 s."""
    window, period = int(rng.choice([20, 30, 60])), int(rng.choice([1, 2, 5]))
    sums = np.convolve(survey.values, np.ones(window))[: len(survey.values)]
    columns = survey.replace_columns(value=np.round(sums * 60 / window)).columns
    return replace(survey, columns={k: v[window - 1 :: period] for k, v in columns.items()})


def add_saturation(survey: Survey, rng: Rng) -> Survey:
    """Clip the highest 2 to 6% of the values, and flag them in the column `saturated`."""
    limit = math.ceil(np.quantile(survey.values, rng.uniform(0.94, 0.98)))
    mask = survey.values >= limit
    return _overwrite_values(survey, mask, limit).replace_columns(saturated=mask.astype(float))


def multiply_wind(survey: Survey, rng: Rng, gains: tuple[complex, ...]) -> Survey:
    """Multiply the wind, as x + iy, by one of `gains`."""
    winds = rng.choice(gains) * (survey.columns["wind_x"] + 1j * survey.columns["wind_y"])
    return survey.replace_columns(wind_x=winds.real, wind_y=winds.imag)


def _sample_positions(survey: Survey, rng: Rng, deviation: float) -> FloatArray:
    """Return the positions, plus a slowly varying error of `deviation` m on each axis."""
    errors = sample_correlated_noise(rng, survey.positions.shape, rng.uniform(30, 200))
    return survey.positions + deviation * errors


def add_pose_error(survey: Survey, rng: Rng, is_reported: bool = False) -> Survey:
    deviation = rng.uniform(0.2, 0.4)
    x, y = _sample_positions(survey, rng, deviation).T
    reported = np.full(len(x), deviation) if is_reported else None
    return survey.replace_columns(x=x, y=y, position_error=reported)


def convert_to_gps(survey: Survey, rng: Rng) -> Survey:
    """Replace x and y by the drifting fixes of a consumer receiver, with no accuracy column."""
    origin = np.array([rng.uniform(-170, 170), rng.uniform(-60, 60)])
    latitude = math.radians(origin[1])
    factor = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    radii = np.array([math.cos(latitude), (1 - _ECCENTRICITY_SQUARED) / factor])
    metres_per_degree = np.radians(_EQUATORIAL_RADIUS / math.sqrt(factor) * radii)
    lon, lat = (origin + _sample_positions(survey, rng, rng.uniform(1, 2.5)) / metres_per_degree).T
    survey = survey.replace_columns(x=None, y=None, lat=lat, lon=lon)
    return replace(survey, truth=origin + survey.truth / metres_per_degree)
