import numpy as np
import pytest
from fake_node import FakeNode

import sourceseek_ros.msg as msg
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.ros.conversions.geometry import encode_occupancy_grid, encode_points
from sourceseek_ros.ros.inputs.map import TopicMap
from sourceseek_ros.ros.inputs.mission import TopicMission

FAR_AREA = encode_points(np.array([[4, 0], [6, 0], [6, 3], [4, 3.0]])).polygon


def create_map_message(column_count=60, resolution=0.05, frame="map", origin=(0.0, 0.0)):
    cells = np.zeros((60, column_count), np.int8)
    message = encode_occupancy_grid(cells, resolution, Pose(np.array(origin)), 0)
    message.header.frame_id = frame
    return message


def test_only_a_changed_map_creates_a_scenario():
    node, scenarios = FakeNode(), []
    source = TopicMap(node)
    source.add_listener(lambda: scenarios.append(source.scenario))
    assert (source.scenario, source.problem) == (None, "no map on /map yet")
    for column_count in (60, 60, 80):
        node.deliver_message("/map", create_map_message(column_count))
    assert [scenario.region.cells.shape[1] for scenario in scenarios] == [60, 80]
    assert source.problem == ""


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"frame": "odom"}, "pose.map_frame"),
        ({"resolution": 0.0}, "resolution"),
        ({"resolution": np.inf}, "resolution"),
        ({"origin": (np.nan, 0.0)}, "origin must be finite"),
    ],
)
def test_invalid_map_leaves_last_valid_map_in_use(overrides, expected_message):
    node = FakeNode()
    source = TopicMap(node)
    node.deliver_message("/map", create_map_message())
    scenario = source.scenario
    node.deliver_message("/map", create_map_message(80, **overrides))
    assert source.scenario is scenario is not None
    assert expected_message in source.problem


def test_map_without_the_mission_area_is_used_only_after_the_mission():
    node = FakeNode()
    source = TopicMap(node, TopicMission(node))
    node.deliver_message("/map", create_map_message(120))
    node.deliver_message("mission", msg.Mission(id="first", active=True, area=FAR_AREA))
    node.deliver_message("/map", create_map_message(60))
    assert source.scenario.region.bounds[2] == pytest.approx(6)
    assert "the mission's area has no room" in source.problem
    node.deliver_message("mission", msg.Mission(id="first", active=False, area=FAR_AREA))
    assert source.scenario.region.bounds[2] == pytest.approx(3)
    assert source.problem == ""


def test_mission_outside_the_map_waits_for_a_larger_map():
    node = FakeNode()
    source = TopicMap(node, TopicMission(node))
    node.deliver_message("/map", create_map_message(60))
    node.deliver_message("mission", msg.Mission(id="first", active=True, area=FAR_AREA))
    assert source.scenario is None
    assert "the mission's area has no room" in source.problem
    node.deliver_message("/map", create_map_message(120))
    assert source.scenario and source.problem == ""
