"""The columns and options that describe an instrument, on surveys with known sources."""

import math

import numpy as np
import pytest

from sourceseek_ros import api

SOURCE = np.array([8.3, 11.6])


@pytest.fixture
def locate_columns(tmp_path):
    def locate_columns(positions, values, model="radiation", options=None, **columns):
        columns |= {"x": positions[:, 0], "y": positions[:, 1], "value": values}
        path, table = tmp_path / "log.csv", np.column_stack(list(columns.values()))
        np.savetxt(path, table, "%.10g", ",", header=",".join(columns), comments="")
        return api.locate(path, model, **(options or {}))

    return locate_columns


def create_lanes(lane_count=9, step_count=21):
    """Return a route in lanes over a square of side 20 m."""
    xs, ys = np.linspace(0, 20, lane_count), np.linspace(0, 20, step_count)
    return np.array([(x, y) for index, x in enumerate(xs) for y in ys[:: (-1) ** index]])


def compute_rates(positions, source=SOURCE, strength=800, height=0.7):
    return strength / (((positions - source) ** 2).sum(axis=1) + height**2)


def sample_counts(rates):
    return np.random.default_rng(0).poisson(rates)


def assert_located(located, max_radius, true_position=SOURCE):
    assert located.found, located.note
    (source,) = located.sources
    assert math.dist(source.position, true_position) < source.radius_95 < max_radius
    return source


def test_five_sources_are_reported_with_their_strengths(locate_columns):
    positions = create_lanes(15, 15)
    strengths = {(3, 4): 900, (3, 16): 300, (10, 10): 500, (17, 4): 400, (17, 16): 700}
    rates = 5 + sum(compute_rates(positions, p, strength) for p, strength in strengths.items())
    sources = locate_columns(positions, sample_counts(rates)).sources
    actual = {tuple(source.position.round()): source.strength for source in sources}
    assert actual == pytest.approx(strengths, rel=0.3)


def test_two_leaks_are_reported(locate_columns):
    positions, rng, leaks = create_lanes(9, 41), np.random.default_rng(0), [(1.5, 5), (4, 15)]
    values = rng.normal(5, 0.2, len(positions))
    for leak in leaks:
        downwind, crosswind = (positions - leak).T
        width = 0.2 + 0.1 * np.maximum(downwind, 0)
        values += (downwind > 0) * 30 * np.exp(-((abs(crosswind) / width) ** 1.7)) / width
    located = locate_columns(positions, values, "gas", {"wind": (2, 0)})
    sources = sorted(located.sources, key=lambda source: source.position[1])
    for source, leak in zip(sources, leaks, strict=True):
        assert located.found and math.dist(source.position, leak) < source.radius_95 < 5


def test_saturated_readings_are_lower_bounds(locate_columns):
    positions = create_lanes()
    counts = sample_counts(10 + compute_rates(positions))
    is_saturated = counts > 80
    values = np.where(is_saturated, 80 + np.arange(len(counts)) % 7, counts)
    source = assert_located(locate_columns(positions, values, saturated=is_saturated), 1.5)
    assert source.strength == pytest.approx(800, rel=0.25)


@pytest.mark.parametrize("is_column", [True, False])
def test_stated_position_error_widens_the_radius(locate_columns, is_column):
    positions = create_lanes()
    counts = sample_counts(10 + compute_rates(positions))
    stated = {"accuracy": np.ones(len(counts))} if is_column else {"options": {"position_error": 1}}
    assert_located(locate_columns(positions + [1.2, -1], counts, **stated), 3)


def test_counts_that_trail_their_positions_are_located(locate_columns):
    positions = create_lanes()
    counts = sample_counts(10 + compute_rates(positions))
    assert_located(locate_columns(positions[1:], counts[:-1]), 0.8)


def test_mobile_detectors_may_differ_in_gain(locate_columns):
    positions = create_lanes()
    robots = (positions[:, 0] > 9).astype(int)
    counts = sample_counts((40 + compute_rates(positions)) * np.where(robots, 3, 1))
    assert_located(locate_columns(positions, counts, robot=robots), 0.8)


def test_height_of_a_radiation_source_is_inferred(locate_columns):
    positions = create_lanes(9, 11).repeat(3, axis=0)
    heights = np.tile([0.5, 2.0, 3.5], len(positions) // 3)
    counts = sample_counts(10 + compute_rates(positions, height=heights - 2.6))
    source = assert_located(locate_columns(positions, counts, z=heights), 0.8)
    assert 2 < source.z_95[0] < 2.6 < source.z_95[1] < 3.2


def test_erratic_altitude_gives_no_height(locate_columns):
    positions = create_lanes()
    altitudes = np.random.default_rng(1).normal(300, 4, len(positions))
    counts = sample_counts(10 + compute_rates(positions))
    assert assert_located(locate_columns(positions, counts, z=altitudes), 1).z is None


@pytest.mark.parametrize("is_moving", [True, False])
def test_moving_source_differs_from_one_that_is_switched_on(locate_columns, is_moving):
    positions, times = np.tile(create_lanes(4, 4), (60, 1)), np.arange(60).repeat(16)
    sources = SOURCE + is_moving * 0.15 * (times[:, None] - 30)
    rates = 10 + compute_rates(positions, sources, 3000) * (is_moving | (times > 20))
    located = locate_columns(positions, sample_counts(rates), t=times, robot=np.arange(960) % 16)
    if is_moving:
        assert located.declaration.estimate.reason is api.Reason.MOVING_SOURCE
    else:
        assert_located(located, 4)
