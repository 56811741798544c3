import numpy as np
import pytest

from sourceseek_ros.declaration.batch import declare_batch
from sourceseek_ros.preprocessing.lag import compensate_lag
from sourceseek_ros.preprocessing.spatial_bins import bin_readings
from sourceseek_ros.types.reading import ReadingBatch
from sourceseek_ros.types.reason import Reason

SOURCE = np.array([7.0, 22.0])


def create_lawnmower_path(count=12):
    """Return a boustrophedon path over a square of side 40 m."""
    coordinates = np.linspace(0, 40, count)
    return np.array([(x, y) for i, x in enumerate(coordinates) for y in coordinates[:: (-1) ** i]])


def compute_plume(positions, source=SOURCE, direction=0.0):
    """Return a plume whose crosswind profile is not Gaussian, unlike the fitted model."""
    offsets = (positions - source) @ [1, 1j] * np.exp(-1j * direction)
    width = 0.5 + 0.15 * np.maximum(offsets.real, 0)
    return (offsets.real > 0) * 500 * np.exp(-((np.abs(offsets.imag) / width) ** 1.5)) / width**1.5


def create_batch(positions, values, exposures=1.0, **columns):
    exposures = np.broadcast_to(exposures, len(positions))
    return ReadingBatch(
        positions, values.astype(float), exposures, np.zeros(len(positions), int), **columns
    )


def locate_source(positions, values, model="gas", area=None, **columns):
    return declare_batch(
        create_batch(positions, values, **columns), model, area, np.random.default_rng(0)
    ).estimate


def create_east_winds(positions):
    return np.tile([2.0, 0.0], (len(positions), 1))


def sample_noise(count):
    return np.random.default_rng(5).normal(size=count)


def assert_found(estimate, max_radius, truth=SOURCE):
    assert estimate.found, estimate.note
    source = estimate.sources[0]
    assert np.hypot(*source.position - truth) < source.radius_95 < max_radius


@pytest.mark.parametrize("with_wind", [True, False])
def test_plume_in_tiny_unit_with_negative_values_is_found(with_wind):
    positions = create_lawnmower_path()
    values = 1e-9 * (compute_plume(positions) + sample_noise(144) - 3)
    assert_found(
        locate_source(positions, values, winds=create_east_winds(positions) if with_wind else None),
        12,
    )


def test_source_upwind_of_every_reading_is_found():
    positions = create_lawnmower_path() + [15, 0]
    assert_found(
        locate_source(
            positions,
            compute_plume(positions) + 0.3 * sample_noise(144),
            winds=create_east_winds(positions),
        ),
        25,
    )


def test_fixed_sensors_in_rotating_wind_find_source():
    sensor_positions = SOURCE + np.random.default_rng(1).uniform(-15, 15, (10, 2))
    positions, directions = (
        np.tile(sensor_positions, (20, 1)),
        np.arange(20).repeat(10) * np.pi / 10,
    )
    winds = np.column_stack([np.cos(directions), np.sin(directions)])
    values = compute_plume(positions, direction=directions) + 0.3 * sample_noise(200)
    assert_found(locate_source(positions, values, winds=winds), 5)


@pytest.mark.parametrize("value_per_count", [1, 0.0123])
def test_radiation_source_is_found_from_counts_or_dose_rate(value_per_count):
    positions, rng = create_lawnmower_path(), np.random.default_rng(3)
    exposures = rng.uniform(1, 5, 144) if value_per_count == 1 else 1.0
    counts = rng.poisson(exposures * (20 + 4000 / (((positions - SOURCE) ** 2).sum(axis=1) + 1)))
    estimate = locate_source(positions, value_per_count * counts, "radiation", exposures=exposures)
    assert_found(estimate, 2)
    assert estimate.sources[0].strength == pytest.approx(4000 * value_per_count, rel=0.3)


def test_area_constrains_source_unless_readings_exclude_it():
    positions = create_lawnmower_path()
    counts = np.random.default_rng(3).poisson(
        5 + 2000 / ((positions - SOURCE) ** 2 + 1).sum(axis=1)
    )
    assert_found(locate_source(positions, counts, "radiation", (-1e4, -1e4, 1e4, 1e4)), 2)
    assert_found(locate_source(positions, counts, "radiation", (6.9, 21.9, 7.1, 22.1)), 1.2)
    excluded = locate_source(positions, counts, "radiation", (20, 0, 40, 40))
    assert not excluded.found and "outside" in excluded.note
    assert excluded.reason is Reason.OUTSIDE_AREA
    assert excluded.sources[0].position == pytest.approx(SOURCE, abs=1)
    assert "outside" in locate_source(positions, counts, "radiation", (5e5, 5e6, 6e5, 6e6)).note


def test_single_plume_crossing_gives_only_upwind_estimate():
    positions = np.column_stack([np.full(60, 60.0), np.linspace(-20, 60, 60)])
    estimate = locate_source(
        positions,
        compute_plume(positions) + 0.1 * sample_noise(60),
        winds=create_east_winds(positions),
    )
    assert not estimate.found and estimate.reason is Reason.TOO_FEW_PASSES
    assert np.hypot(*estimate.sources[0].position - SOURCE) < estimate.sources[0].radius_95
    assert estimate.sources[0].position[0] < 60


NORMALIZED_TIMES = np.linspace(0, 1, 144)


@pytest.mark.parametrize("model", ["gas", "radiation"])
@pytest.mark.parametrize(
    "values",
    [
        np.zeros(144),
        np.full(144, 0.1),
        sample_noise(144),
        400 + sample_noise(144),
        np.random.default_rng(1).poisson(0.05, 144),
        np.random.default_rng(1).poisson(30, 144),
        50 * NORMALIZED_TIMES + sample_noise(144),
        200 * np.exp(-15 * NORMALIZED_TIMES) + sample_noise(144),
        50 * (NORMALIZED_TIMES > 0.8) + sample_noise(144),
        1000 * (np.arange(144) == 70) + sample_noise(144),
        sample_noise(144).cumsum(),
    ],
)
def test_background_drift_and_outliers_are_not_sources(model, values):
    estimate = locate_source(
        create_lawnmower_path(), values, model, winds=create_east_winds(values)
    )
    assert not estimate.found and estimate.reason and estimate.note


def test_single_position_is_rejected():
    assert "one place" in locate_source(np.ones((50, 2)), sample_noise(50) ** 4).note


def test_binning_preserves_total_and_resolves_narrow_peak():
    positions = np.random.default_rng(0).uniform(0, 100, (50_000, 2))
    values = 100 / (1 + ((positions - SOURCE) ** 2).sum(axis=1))
    bins = bin_readings(create_batch(positions, values), is_gas=True)
    assert len(bins.values) <= 400 and bins.reading_counts.sum() == 50_000
    assert bins.values @ bins.reading_counts == pytest.approx(values.sum())
    assert bins.values.max() > 50


def test_lag_is_removed_only_from_slow_sensor():
    times = np.arange(600.0)
    true_values = 100 * np.exp(-(((times % 100 - 30) / 4) ** 2))
    lagged_values = true_values.copy()
    for i in range(1, 600):
        lagged_values[i] = max(
            true_values[i], true_values[i] + 0.9 * (lagged_values[i - 1] - true_values[i])
        )
    positions = np.zeros((600, 2))
    assert np.array_equal(
        compensate_lag(create_batch(positions, true_values, times=times)), true_values
    )
    assert (
        lagged_values[true_values < 1].max() > 30
        and compensate_lag(create_batch(positions, lagged_values, times=times))[
            true_values < 1
        ].max()
        < 5
    )
