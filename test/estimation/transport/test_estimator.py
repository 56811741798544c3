import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.estimation.transport.cell_statistics import CellStatistics
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.window import MAX_WINDOW_CELLS
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.types.estimate import MIN_LOG_BAYES_FACTOR
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate

SOURCE, WIND = np.array([2.1, 2.1]), np.array([0.3, 0.0])
POSITIONS = np.mgrid[0.6:5:0.25, 0.6:3.7:0.25].reshape(2, -1).T


def create_estimator(box=(0, 0, 6, 4), **settings):
    settings = {"map": "", "area.box": box, "estimator": "transport_posterior", **settings}
    return api.load("turbulent_room", settings).create_pipeline(0).estimator


def create_measurements(values, wind=WIND):
    return [
        Measurement(position, time, value, 1.0, 1.0, np.tile(wind, (4, 1)), value, local_wind=wind)
        for time, (position, value) in enumerate(zip(POSITIONS, values, strict=True))
    ]


def create_plume_measurements(height_offset=0.0):
    """Return the exact solution for a point source in uniform wind (Roberts 1923)."""
    offsets, diffusivity = POSITIONS - SOURCE, 0.01
    distances = np.sqrt((offsets**2).sum(axis=1) + height_offset**2 + 0.05**2)
    exponents = (offsets[:, 0] - distances) * WIND[0] / (2 * diffusivity)
    return create_measurements(100 / distances * np.exp(exponents))


def apply_measurements(estimator, measurements):
    estimator.apply_update(MeasurementUpdate(measurements, [], True, measurements, True))
    estimator.run_deferred_fit()


@pytest.mark.parametrize("box", [(0, 0, 6, 4), (-20, -20, 20, 20)])
def test_plume_from_another_model_is_localized(box):
    estimator = create_estimator(box)
    apply_measurements(estimator, create_plume_measurements())
    (candidate,) = estimator.get_candidates()
    assert np.hypot(*(candidate.position - SOURCE)) < 0.25
    assert candidate.credible_radius < 0.45
    assert estimator.get_log_bayes_factor() > MIN_LOG_BAYES_FACTOR
    assert estimator.winds[estimator.mesh.find_cells(SOURCE)] == pytest.approx(WIND, abs=0.03)
    assert estimator.winds.any(axis=1).sum() <= MAX_WINDOW_CELLS

    belief = estimator.get_belief()
    assert belief.probability.sum() == pytest.approx(1, abs=1e-4)
    assert belief.hypotheses.weights @ belief.hypotheses.positions == pytest.approx(SOURCE, abs=0.3)


def test_reset_discards_gas_and_clean_air_lowers_probability():
    estimator = create_estimator((0, 0, 12, 4))
    apply_measurements(estimator, create_plume_measurements())
    apply_measurements(estimator, create_measurements(np.zeros(len(POSITIONS))))
    assert not estimator.has_signal
    assert estimator.get_log_bayes_factor() < MIN_LOG_BAYES_FACTOR
    probability = estimator.get_probability()
    assert probability[:, :50].sum() < 0.05 < 0.5 < probability[:, 70:].sum()


def test_counter_is_rejected():
    with pytest.raises(api.BadInput, match=r"an analog model\.sensor"):
        create_estimator(**{"model.sensor": "poisson"})


def test_removing_saturated_measurement_restores_statistics():
    statistics = CellStatistics(Mesh.from_region(Box(0, 0, 6, 4), 0.25))
    measurement = create_measurements(np.full(len(POSITIONS), 3.0))[0]
    saturated = measurement._replace(value=50.0, upper_bound=np.inf, local_wind=None)
    statistics.accumulate([measurement, saturated], 1)
    statistics.accumulate([saturated], -1)
    assert statistics.signals.max() == statistics.upper_bounds.max() == pytest.approx(3)
    assert statistics.compute_winds(np.flatnonzero(statistics.counts))[0] == pytest.approx(WIND)


def test_strongest_layer_gives_the_signal_of_a_cell():
    statistics = CellStatistics(Mesh.from_region(Box(0, 0, 6, 4), 0.25))
    measurement = create_measurements(np.zeros(len(POSITIONS)))[0]
    for height, values in (0.3, (1, 3)), (0.7, (10, 30)), (1.1, (5, 7)):
        statistics.accumulate([measurement._replace(value=v, height=height) for v in values], 1)
    assert (statistics.signals.max(), statistics.counts.max()) == (20, 2)


@pytest.mark.parametrize("value", [1e3, 1e9])
def test_outlier_among_clean_measurements_does_not_move_estimate(value):
    estimator, measurements = create_estimator(), create_plume_measurements()
    outlier = measurements[27]._replace(value=value, upper_bound=value)
    assert measurements[27].value < 1
    apply_measurements(estimator, [*measurements, outlier])
    assert np.hypot(*(estimator.get_candidates()[0].position - SOURCE)) < 0.25


def test_measurements_off_the_map_are_ignored():
    estimator = create_estimator()
    measurements = create_plume_measurements()
    apply_measurements(estimator, [m._replace(position=m.position + 20) for m in measurements])
    assert not estimator.has_signal


@pytest.mark.parametrize("source_height", [0.45, 0.8, 1.05])
def test_mast_gives_the_height(source_height):
    estimator = create_estimator()
    measurements = [
        measurement._replace(height=height)
        for height in (0.4, 0.8, 1.2)
        for measurement in create_plume_measurements(height - source_height)
    ]
    apply_measurements(estimator, measurements)
    source = estimator.get_candidates()[0].compute_source()
    assert np.hypot(*(source.position - SOURCE)) < 0.4
    assert source.z == pytest.approx(source_height, abs=0.2)
    assert source.z_95[0] < source_height < source.z_95[1] < source.z_95[0] + 1


def test_leak_above_sensor_widens_radius_and_height_interval():
    sources = []
    for offset in (0.0, 0.5):
        estimator = create_estimator()
        measurements = [m._replace(height=0.5) for m in create_plume_measurements(offset)]
        apply_measurements(estimator, measurements)
        sources.append(estimator.get_candidates()[0].compute_source())
    level, raised = sources
    assert np.hypot(*(raised.position - SOURCE)) < raised.radius_95 > 1.5 * level.radius_95
    assert level.z_95[1] < 1.0 < raised.z_95[1]


def test_spike_cancelled_by_dropout_is_no_evidence():
    estimator = create_estimator((-20, -20, 20, 20))
    measurement = create_measurements(np.zeros(len(POSITIONS)))[0]
    values = (10.0, -10.0)
    apply_measurements(estimator, [measurement._replace(value=v, upper_bound=v) for v in values])
    assert estimator.get_log_bayes_factor() < MIN_LOG_BAYES_FACTOR


@pytest.mark.parametrize(
    ("settings", "is_outside"),
    [({"grid.resolution": 0.4}, False), ({"grid.extent": [22, 0, 24, 4]}, True)],
)
def test_source_grid_that_differs_from_mesh_gives_valid_posterior(settings, is_outside):
    estimator = create_estimator((0, 0, 24, 4), **settings)
    apply_measurements(estimator, create_plume_measurements())
    (candidate,) = estimator.get_candidates()
    assert np.hypot(*(candidate.position - SOURCE)) < 0.25
    assert (candidate.outside_probability > 0.5) == is_outside
    assert estimator.get_probability().sum() == pytest.approx(1)
