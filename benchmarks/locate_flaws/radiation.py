"""Radiation surveys: a finite detector, attenuation, build-up, dead time and uneven ground."""

import math

import numpy as np

from benchmarks.locate_flaws.sites import (
    Rng,
    Site,
    sample_direction,
    sample_log_uniform,
    sample_site,
)
from benchmarks.locate_flaws.survey import Survey
from sourceseek_ros.arrays import FloatArray

_DETECTOR_RADIUS = 0.04  # m; a 3 inch scintillator
_AIR_ATTENUATION = 0.0093  # 1/m, at the 662 keV of Cs-137
_DEAD_TIME = 5e-6  # s, non-paralyzable
_GROUND_UNEVENNESS = 0.05  # relative amplitude of the background over a site
_EXPOSURE_FRACTIONS = np.array([1, 3, 5])[:, None, None] / 6  # midpoint rule over the last move


def compute_efficiency(
    points: FloatArray, source: FloatArray, height: float, shield_depth: FloatArray | float = 0.0
) -> FloatArray:
    """Return the counts for each photon: solid angle, attenuation and Berger's build-up."""
    distance = np.hypot(np.linalg.norm(points - source, axis=-1), height)
    solid_angle_fraction = (1 - distance / np.hypot(distance, _DETECTOR_RADIUS)) / 2
    depth = _AIR_ATTENUATION * distance + shield_depth
    return solid_angle_fraction * np.exp(-depth) * (1 + 0.4 * depth * np.exp(0.03 * depth))


def sample_counts(rng: Rng, rates: FloatArray, exposure: float = 1.0) -> FloatArray:
    return rng.poisson(exposure * rates / (1 + _DEAD_TIME * rates)).astype(float)


def _sample_background(rng: Rng, site: Site, mean_rate: float) -> FloatArray:
    phases = math.tau * (site.route @ sample_direction(rng) / site.length + rng.uniform())
    return mean_rate * (1 + _GROUND_UNEVENNESS * np.sin(phases))


def _get_exposure_points(site: Site) -> FloatArray:
    """Return (3, n, 2) points on the move that precedes each reading."""
    moves = np.diff(site.route, axis=0, prepend=site.route[:1])
    return site.route - _EXPOSURE_FRACTIONS * moves


def generate_survey(
    rng: Rng,
    source_count: int = 1,
    background_range: tuple[float, float] = (2, 40),
    height_range: tuple[float, float] = (0.3, 1.0),
    is_shielded: bool = False,
    site: Site | None = None,
) -> Survey:
    """Return counts in 1 s.

    A source adds 5 to 60 standard deviations of the background to its fifth highest reading.
    """
    site = site or sample_site(rng)
    background, height = sample_log_uniform(rng, *background_range), rng.uniform(*height_range)
    rates, points = _sample_background(rng, site, background), _get_exposure_points(site)
    excess_rate = math.sqrt(background) * sample_log_uniform(rng, 5, 30)
    separation = sample_direction(rng) * site.size * rng.uniform(0.15, 0.25)
    sources = np.array([site.source, site.source + separation])[:source_count]
    for source in sources:
        depth = _sample_wall_depth(rng, points - source, site.length) if is_shielded else 0.0
        efficiency = compute_efficiency(points, source, height, depth).mean(axis=0)
        rates = rates + excess_rate * rng.uniform(1, 2) * efficiency / np.sort(efficiency)[-5]
    return Survey.from_route(site.route, sample_counts(rng, rates), sources)


def _sample_wall_depth(rng: Rng, offsets: FloatArray, site_length: float) -> FloatArray:
    """Return the optical depth of a straight wall beside the source, towards each of `offsets`."""
    normal, gap = sample_direction(rng), site_length * rng.uniform(0.005, 0.03)
    across, along = offsets @ normal, offsets @ (-normal[1], normal[0])
    half_length = gap * sample_log_uniform(rng, 1, 10)
    is_shadowed = (across > gap) & (abs(along) * gap < half_length * across)
    obliquity = np.hypot(across, along) / np.maximum(across, gap)
    return is_shadowed * rng.uniform(1.5, 4) * obliquity


def generate_broad_patch(rng: Rng) -> Survey:
    """Return a survey with no point source, over an ellipse of more active ground."""
    site, background = sample_site(rng, min_length=20), sample_log_uniform(rng, 8, 40)
    axis, semi_axes = sample_direction(rng), site.length * rng.uniform(0.15, 0.3, 2)
    offsets = (site.route - site.source) @ np.array([axis, (-axis[1], axis[0])]).T / semi_axes
    profile = np.exp(-(np.linalg.norm(offsets, axis=1) ** rng.uniform(2, 4)))
    rates = _sample_background(rng, site, background) * (1 + rng.uniform(0.7, 3) * profile)
    return Survey.from_route(site.route, sample_counts(rng, rates), np.empty(0))


def generate_fixed_detectors(rng: Rng, has_two_gains: bool = False) -> Survey:
    """Return one long count from each of 14 to 24 detectors, which are denser near the centre."""
    count, length = int(rng.integers(14, 25)), sample_log_uniform(rng, 6, 30)
    radii = length * np.geomspace(0.08, 0.6, count)
    angles = 2.4 * np.arange(count) + rng.normal(0, 0.3, count)  # about the golden angle
    positions = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    source = length * rng.uniform(0, 0.15) * sample_direction(rng)
    efficiency = compute_efficiency(positions, source, length * rng.uniform(0.01, 0.04))
    relative_rates = 1 + sample_log_uniform(rng, 4, 30) * efficiency / efficiency.max()
    gains = rng.normal(1, 0.03, count)
    if has_two_gains:
        gains[rng.choice(count, count // 4, replace=False)] *= rng.uniform(0.3, 0.6)
    exposure = float(rng.choice([60, 120, 300]))
    counts = sample_counts(rng, sample_log_uniform(rng, 2, 10) * gains * relative_rates, exposure)
    return Survey.from_route(positions, counts, source).replace_columns(
        t=None, exposure=np.full(count, exposure), robot=np.arange(count)
    )
