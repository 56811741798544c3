"""Gas surveys: Gaussian puffs on a meandering wind, and a noisy analog sensor."""

import math

import numpy as np

from benchmarks.locate_flaws.sites import (
    Rng,
    resample_path,
    sample_correlated_noise,
    sample_direction,
    sample_log_uniform,
    sample_site,
)
from benchmarks.locate_flaws.survey import Survey
from sourceseek_ros.arrays import FloatArray

_PUFF_COUNT = 600  # in the air at one time, from the source to the plume's reach
_MEANDER_TIME_CONSTANT = 20.0  # s
_ANEMOMETER_NOISE = 0.1  # fraction of the mean wind speed, on each component


def sample_wind(rng: Rng, mean_wind: FloatArray, duration: int) -> FloatArray:
    """Return the air velocity in each of `duration` seconds, as (duration, 2)."""
    gusts = sample_correlated_noise(rng, (duration, 2), _MEANDER_TIME_CONSTANT)
    return mean_wind + rng.uniform(0.05, 0.2) * np.linalg.norm(mean_wind) * gusts


def compute_concentration(
    rng: Rng, route: FloatArray, source: FloatArray, winds: FloatArray, reach: float
) -> FloatArray:
    """Return the concentration in an arbitrary unit, at one point of `route` each second.

    Puffs are tracked for `reach` m. The last rows of `winds` are those during the route.
    """
    speed = float(np.linalg.norm(winds.mean(axis=0)))
    interval = reach / speed / _PUFF_COUNT  # s between releases
    times = np.arange(len(winds) - len(route), len(winds))[:, None]
    puffs = (times / interval).astype(int) - np.arange(_PUFF_COUNT)  # indices, (n, _PUFF_COUNT)
    ages = times - puffs * interval

    # A puff moves with the site's wind, plus a constant eddy velocity of its own in x, y and z.
    air_path = np.cumsum(winds[:, 0] + 1j * winds[:, 1])
    advection = air_path[times] - np.interp(times - ages, np.arange(len(winds)), air_path)
    eddies = rng.normal(0, rng.uniform(0.05, 0.12) * speed, (3, puffs.max() + 1))[:, puffs]
    sensor_offsets = ((route - source) @ (1, 1j))[:, None]
    horizontal = abs(advection + (eddies[0] + 1j * eddies[1]) * ages - sensor_offsets)
    vertical = reach * rng.uniform(0, 0.01) + 0.5 * eddies[2] * ages

    growth = rng.uniform(0.04, 0.1) * (speed * ages / reach) ** rng.uniform(0.7, 1)
    radii = reach * (0.006 + growth)
    return (np.exp(-(horizontal**2 + vertical**2) / (2 * radii**2)) / radii**3).sum(axis=1)


def generate_survey(rng: Rng, source_count: int = 1) -> Survey:
    """Return a survey whose tenth highest reading is 10 to 200 times its noise.

    Half of the logs have an anemometer's readings, and half have the mean wind in every row.
    """
    site, direction = sample_site(rng), sample_direction(rng)
    count, reach = len(site.route), 1.3 * site.length
    speed = sample_log_uniform(rng, 0.5, 3)
    source = site.source - 0.1 * site.size * direction  # leaves room for the plume
    winds = sample_wind(rng, speed * direction, count + 2 * math.ceil(reach / speed))
    concentration = compute_concentration(rng, site.route, source, winds, reach)
    excess = sample_log_uniform(rng, 10, 200) * concentration / np.sort(concentration)[-10]
    noise = sample_log_uniform(rng, 0.01, 2)
    values = noise * (rng.uniform(10, 100) + source_count * excess + rng.normal(size=count))
    measured_winds = (
        rng.normal(winds[-count:], _ANEMOMETER_NOISE * speed)
        if rng.integers(2)
        else np.tile(winds.mean(axis=0), (count, 1))
    )
    survey = Survey.from_route(site.route, values, np.tile(source, (source_count, 1)))
    return survey.replace_columns(wind_x=measured_winds[:, 0], wind_y=measured_winds[:, 1])


def generate_street(rng: Rng) -> Survey:
    """Return one drive along two streets, past up to three leaks, with no wind columns."""
    lengths, count = rng.uniform(800, 2500, 2), 900
    route = resample_path(np.array([(0, 0), (lengths[0], 0), lengths]), count)
    leak_count, reach = int(rng.integers(1, 4)), 150.0
    angle = rng.uniform(0.25, 0.75) * math.pi  # the wind crosses the first street
    direction = np.array([math.cos(angle), math.sin(angle)])
    winds = sample_wind(rng, rng.uniform(1, 4) * direction, count + 2 * int(reach))
    crossings = lengths[0] * rng.permutation([0.2, 0.5, 0.8])[:leak_count]
    sources = np.array([(x, 0) - rng.uniform(15, 50) * direction for x in crossings])
    values = rng.normal(2, 0.003, count)  # ppm of methane
    for source in sources:
        concentration = compute_concentration(rng, route, source, winds, reach)
        values += sample_log_uniform(rng, 0.3, 5) * concentration / concentration.max()
    return Survey.from_route(route, values, sources)
