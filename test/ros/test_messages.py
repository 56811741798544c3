import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from sourceseek_ros.ros.conversions import messages
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.reading import Reading


def transmit_message(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("position", [[1.0, 2.0], [1.0, 2.0, 0.0], [1.0, 2.0, 0.9]])
def test_reading_keeps_its_sensor_and_whether_z_is_known(position):
    message = messages.encode_reading(Reading(np.array(position), 3.0, sensor=2))
    reading = messages.decode_reading(transmit_message(message))
    assert (reading.position.tolist(), reading.sensor) == (position, 2)


@pytest.mark.parametrize("position_error", [None, 0.25])
def test_reading_keeps_its_position_error(position_error):
    message = messages.encode_reading(Reading(np.ones(2), 3.0, position_error=position_error))
    assert messages.decode_reading(transmit_message(message)).position_error == position_error


@pytest.mark.parametrize(("z", "z_95"), [(None, None), (0.0, (0.0, 0.4))])
def test_source_keeps_its_height(z, z_95):
    estimate = Estimate(True, (Source(np.ones(2), 0.3, z=z, z_95=z_95),))
    message = transmit_message(messages.encode_estimate(estimate, True, 0))
    assert np.isnan([message.sources[0].z, *message.sources[0].z_95]).all() == (z is None)
    (source,) = messages.decode_estimate(message).sources
    assert (source.z, source.z_95) == (z, z_95)


def test_estimate_keeps_its_findings():
    finding = Finding(FindingKind.ERROR_CODE, {"count": 3, "value": 9999.0}, "robot 1")
    message = messages.encode_estimate(Estimate(False, findings=(finding,)), True, 0)
    (decoded,) = messages.decode_estimate(transmit_message(message)).findings
    assert decoded == finding and decoded.text == message.findings[0].text
