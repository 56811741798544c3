from types import SimpleNamespace

import numpy as np
import pytest

from sourceseek_ros.geometry.pose import Pose, Transform2D
from sourceseek_ros.motion.waypoint_controller import UnicycleSettings
from sourceseek_ros.sensing.anemometer import AnemometerSettings
from sourceseek_ros.sensing.conditioning import AdapterSettings
from sourceseek_ros.sensing.sensor_array import SensorArray

ANEMOMETER = AnemometerSettings(topic="wind", vector="vector", sense="to", frame="map")
WIND_MESSAGE = SimpleNamespace(vector=SimpleNamespace(x=1.0, y=0.0))
SIGNAL_MESSAGE = SimpleNamespace(header=SimpleNamespace(frame_id="probe"), data=[2.0, 5.0])
LOWER = {"topic": "lower", "field": "data[0]", "offset": (0.1, 0.0, 0.3)}
UPPER = {"topic": "upper", "field": "data[1]", "offset": (0.0, 0.2, 1.1)}


def create_array(*sensors, look_up_frame=None):
    settings = [AdapterSettings(**sensor) for sensor in sensors]
    return SensorArray(settings, ANEMOMETER, UnicycleSettings(), 1.0, look_up_frame)


def replay_messages(array, start_time, end_time, sensors=(0, 1)):
    """Feed messages at 8 Hz for a robot at (3, 4) that faces +y; return the readings."""
    readings = []
    for time in np.arange(start_time, end_time, 1 / 8):
        array.add_pose(time, Pose(np.array([3.0, 4.0]), np.pi / 2))
        array.adapters[0].add_wind(time, WIND_MESSAGE, time)
        for sensor in sensors:
            array.adapters[sensor].add_signal(time, SIGNAL_MESSAGE, time)
        readings += array.pop_readings(time)
    return readings


def test_each_sensor_has_its_own_position_calibration_and_sequence():
    array = create_array(LOWER, UPPER | {"clean_air": 1.0})
    lower, upper = replay_messages(array, 0, 4)[-2:]
    assert (lower.sensor, lower.sequence, lower.value) == (0, 3, 2)
    assert (upper.sensor, upper.sequence, upper.value) == (1, 3, 4)
    assert lower.position == pytest.approx([3, 4.1, 0.3])
    assert upper.position == pytest.approx([2.8, 4, 1.1])
    assert [*array.list_errors(["", ""], True), *array.list_warnings(["", ""], True)] == []


def test_wind_passes_to_next_sensor_while_first_is_silent():
    array = create_array(LOWER, UPPER)
    for start_time, sensors in ((0, (0, 1)), (5, (1,)), (10, (0, 1))):
        readings = replay_messages(array, start_time, start_time + 5, sensors)[-2:]
        winds = {r.sensor: r.wind.tolist() for r in readings if r.wind is not None}
        assert winds == {sensors[0]: [1, 0]}


def test_failure_is_a_warning_until_every_sensor_has_failed():
    array = create_array(LOWER, UPPER | {"warm_up": 30})
    replay_messages(array, 0, 4)
    warm_up = "sensor 1: the sensor is warming up for another 26 s"
    assert array.list_errors(["", ""], True) == []
    assert list(array.list_warnings(["", ""], True)) == [warm_up]
    assert array.list_errors(["silent", ""], True) == ["sensor 0: silent", warm_up]
    assert list(array.list_warnings(["silent", ""], True)) == []


def test_single_sensor_has_no_prefix():
    assert create_array(LOWER).list_errors(["silent"], True) == ["silent"]


def test_sensor_without_z_among_sensors_with_z_is_reported():
    array = create_array(LOWER, UPPER | {"offset": (0.0, 0.0)})
    replay_messages(array, 0, 4)
    (warning,) = array.list_warnings(["", ""], True)
    assert warning.startswith("sensor 1: its z is unknown")


@pytest.mark.parametrize(
    ("upper_topic", "expected_heights"), [("upper", [0.7, 0.7]), ("lower", [0.3, 1.1])]
)
def test_frame_id_locates_sensor_unless_its_topic_is_shared(upper_topic, expected_heights):
    transform = Transform2D(np.zeros(2), np.eye(2), 0.7)
    array = create_array(LOWER, UPPER | {"topic": upper_topic}, look_up_frame=lambda *_: transform)
    heights = [reading.height for reading in replay_messages(array, 0, 4)[-2:]]
    assert heights == pytest.approx(expected_heights)
