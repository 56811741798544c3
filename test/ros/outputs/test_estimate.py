import struct

import numpy as np
import pytest
from fake_node import FakeNode
from visualization_msgs.msg import Marker

from sourceseek_ros.api import Belief, Estimate, Reading
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.ros.conversions.geometry import decode_point
from sourceseek_ros.ros.conversions.wind_cloud import decode_wind_map
from sourceseek_ros.ros.outputs.estimate import EstimatePublisher
from sourceseek_ros.types.wind_samples import WindSamples

WIND_MAP = WindSamples(np.array([[1.0, 2.0], [2.0, 2.0]]), np.array([[0.0, 0.5], [-0.25, 0.0]]))
BELIEF = Belief(Grid((0, 0), 1.0, (4, 4)), np.full((4, 4), 1 / 16), {}, wind_map=WIND_MAP)


def get_markers(namespace, values=()):
    node = FakeNode()
    display = EstimatePublisher(node).display
    display.set_bounds(BELIEF.grid.bounds)
    for index, value in enumerate(values):
        display.add_reading(Reading(np.array([index / 100, 1.0]), value))
    display.publish_belief(BELIEF, Estimate(False), 0)
    (message,) = node.published["estimate_markers"]
    return [marker for marker in message.markers if marker.ns == namespace]


def test_wind_map_is_published_when_it_changes():
    node = FakeNode()
    publisher = EstimatePublisher(node)
    for belief in (BELIEF, BELIEF, BELIEF._replace(wind_map=None)):
        publisher.publish_belief(belief, "", False, 0)
    cloud, empty_cloud = node.published["wind_map"]
    second_point = {
        field.name: struct.unpack_from("<f", cloud.data, cloud.point_step + field.offset)[0]
        for field in cloud.fields
    }
    assert second_point == {"x": 2, "y": 2, "z": 0, "wind_x": -0.25, "wind_y": 0}
    assert np.array_equal(decode_wind_map(cloud), WIND_MAP)
    assert decode_wind_map(empty_cloud) is None


def test_wind_arrows_point_downwind_at_the_scale_of_the_key():
    arrows, label = get_markers("wind")
    assert arrows.type == Marker.LINE_LIST and label.text == "wind\n0.5m/s"
    points = np.array([decode_point(point) for point in arrows.points]).reshape(3, 6, 2)
    shafts = points[:, 1] - points[:, 0]
    assert shafts[:2] * 0.5 / shafts[2, 0] == pytest.approx(WIND_MAP.velocities)
    assert points[:2, :2].mean(axis=1) == pytest.approx(WIND_MAP.positions)


def test_only_readings_above_the_noise_are_drawn_and_higher_ones_are_darker():
    values = np.random.default_rng(0).normal(5, 0.1, 100)
    assert not get_markers("hits", values)
    values[[20, 30]] += [3, 300]
    spheres, _, label = get_markers("hits", values)
    assert [point.x for point in spheres.points] == [0.2, 0.3]
    assert spheres.colors[0].g > spheres.colors[1].g
    assert label.text.endswith("..300")
