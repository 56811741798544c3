import math

import numpy as np
import pytest

from sourceseek_ros.models.sensors.intermittent import IntermittentSensor, IntermittentSettings
from sourceseek_ros.models.sensors.poisson import PoissonSensor, PoissonSettings
from sourceseek_ros.preprocessing.preprocessor import Preprocessor
from sourceseek_ros.types.reading import Reading

START_TIME = 1.8e9
METAL_OXIDE = {"rise_time": 3.0, "decay_time": 15.0}


def preprocess_analog(values, **settings):
    """Return the measured excess for one value per second, with a detection threshold of 1."""
    preprocessor = Preprocessor(IntermittentSensor(IntermittentSettings(floor=1.0, **settings)))
    for step, value in enumerate(values):
        preprocessor.add_reading(Reading(np.zeros(2), value, START_TIME + step))
    return np.array([measurement.value for measurement in preprocessor.measurements.values()])


def add_wind_reading(preprocessor, step, wind, robot=0):
    """Return the `winds` of the reading's measurement."""
    wind = None if wind is None else np.array(wind, float)
    reading = Reading(np.zeros(2), 0.0, START_TIME + step, robot=robot, wind=wind)
    return preprocessor.add_reading(reading).added[-1].winds


def test_first_order_rise_is_deconvolved():
    values = [10.0] * 20 + [10 + 100 * (1 - math.exp(-step / 3)) for step in range(1, 8)]
    assert preprocess_analog(values, **METAL_OXIDE)[20:] == pytest.approx([100] * 7, abs=0.5)


def test_recovering_sensor_measures_no_gas():
    values = [10.0] * 20 + [10 + 100 * math.exp(-step / 15) for step in range(60)]
    assert preprocess_analog(values, **METAL_OXIDE)[21:].max() < 0.5


def test_drift_and_dropout_are_not_detections():
    values = 50 + 0.01 * np.arange(600) + np.random.default_rng(0).normal(0, 1 / 3, 600)
    values[200], values[400] = 0, values[400] + 20
    excess = preprocess_analog(values)
    assert len(excess) == 599 and excess[399] == pytest.approx(20, abs=1)
    assert np.delete(excess, 399).max() < 1.5


def test_wind_is_averaged_over_each_span():
    preprocessor = Preprocessor(PoissonSensor(PoissonSettings()))
    for step in range(30):
        winds = add_wind_reading(preprocessor, step, (step, 1))
    assert winds[:, 0] == pytest.approx([28, 26.5, 23.5, 17.5])
    assert not add_wind_reading(preprocessor, 100, None).any()


def test_missing_wind_uses_longest_span_or_teammate():
    preprocessor = Preprocessor(PoissonSensor(PoissonSettings()))
    add_wind_reading(preprocessor, 0, (2, 1))
    assert add_wind_reading(preprocessor, 10, None).tolist() == [[2, 1]] * 4
    assert add_wind_reading(preprocessor, 11, None, robot=1).tolist() == [[2, 1]] * 4
