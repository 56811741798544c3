import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.models.fields.gaussian_plume import compute_log_plume

SOURCE, WIND = np.array([2.1, 2.1]), np.array([0.3, 0.0])


def create_pipeline(estimator):
    settings = {"map": "", "area.box": (0, 0, 6, 4), "estimator": estimator}
    return api.load("turbulent_room", settings).create_pipeline(0)


def create_readings():
    positions = np.mgrid[0.6:5:0.25, 0.6:3.7:0.25].reshape(2, -1).T
    values = 200 * np.exp(compute_log_plume(*(positions - SOURCE).T, 0.12, 0.15))
    values += np.random.default_rng(0).normal(0, 0.1, len(values))
    return [
        api.Reading(position, value, float(time), wind=WIND)
        for time, (position, value) in enumerate(zip(positions, values, strict=True))
    ]


def test_add_readings_fits_once_and_skips_duplicates():
    pipeline, readings = create_pipeline("transport_posterior"), create_readings()
    assert pipeline.add_readings(readings + readings[:5]) == len(readings)
    assert pipeline.estimator.fit_count == 1
    assert pipeline.get_estimate().sources[0].position == pytest.approx(SOURCE, abs=0.3)
    positions, velocities = pipeline.get_belief().wind_map
    assert velocities[np.hypot(*(positions - SOURCE).T).argmin()] == pytest.approx(WIND, abs=0.05)
    pipeline.add_reading(readings[0]._replace(time=1000.0))
    assert pipeline.estimator.fit_count == 2


def test_add_readings_keeps_those_before_an_invalid_one():
    pipeline, readings = create_pipeline("transport_posterior"), create_readings()
    remaining = iter([*readings[:-1], readings[0]._replace(value=np.nan), readings[-1]])
    with pytest.raises(api.BadInput, match="value must be finite"):
        pipeline.add_readings(remaining)
    assert pipeline.get_estimate().sources[0].position == pytest.approx(SOURCE, abs=0.3)
    assert pipeline.add_readings(remaining) == 1


def test_add_readings_equals_add_reading_if_fits_are_never_deferred():
    bulk, sequential = create_pipeline("field_posterior"), create_pipeline("field_posterior")
    readings = create_readings()[70:130]
    bulk.add_readings(readings)
    for reading in readings:
        sequential.add_reading(reading)
    assert np.array_equal(bulk.get_belief().probability, sequential.get_belief().probability)
