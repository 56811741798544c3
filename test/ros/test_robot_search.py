"""Complete searches on the scripted robot."""

import numpy as np
import pytest
from clocks import TICK
from harness import NAV2_SETTINGS, NO_SOURCE_SETTINGS, create_harness
from nav_msgs.msg import OccupancyGrid
from scripted_navigator import GOAL_TOLERANCE
from scripted_robot import HAS_TF, NAMESPACE, SENSOR_MOUNT, compose_poses

from sourceseek_ros.geometry.pose import Pose, compute_distance
from sourceseek_ros.io.mission_log import MissionLog
from sourceseek_ros.navigation.obstacle_layer import RestrictedRegion
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import encode_occupancy_grid

POSE_SOURCES = [
    pytest.param({}, id="topic"),
    pytest.param(
        {"pose.topic": "", "adapter.offset": [0, 0], "drive.laser": [0, 0, 0]},
        marks=pytest.mark.skipif(not HAS_TF, reason="needs tf2_ros"),
        id="tf",
    ),
]
FAR_SOURCE_SETTINGS = {"world.start": [0.7, 1.75], "world.source": [4.0, 1.75]}


class RegionWithObstacle(RestrictedRegion):
    def compute_clearance(self, points):
        return super().compute_clearance(points) - 0.02  # closes the gaps between obstacle points


def assert_search_finds_source(harness):
    goal = harness.send_goal()
    result = harness.wait_for_result(goal)
    assert result.found, result.estimate.note
    assert harness.compute_position_error(result) < 0.5
    harness.wait_until(lambda: not any(harness.robot.velocity))
    return goal


def test_search_without_first_sensor_finds_source_and_logs_heights(tmp_path):
    settings = {"adapter.topic": "unplugged", "adapter.sensor_1.topic": "pid"}
    settings |= {"adapter.sensor_1.offset": [*SENSOR_MOUNT.position, 0.9]}
    settings |= {"world.start": [2.5, 1.75], "world.source": [1.5, 1.75]}
    with create_harness(tmp_path, settings) as harness:
        harness.start_nodes()
        harness.wait_for_diagnostic("sensor_adapter", "sensor 0: no reading on /rover/unplugged")
        assert_search_finds_source(harness)
    (log_path,) = tmp_path.glob("*.csv")
    readings = list(MissionLog(log_path).replay())
    assert {(reading.sensor, round(reading.height, 6)) for reading in readings} == {(1, 0.9)}


def test_search_on_wall_clock_finds_source(tmp_path):
    """Load trips the timeouts and pauses the robot, so this test asserts no time and no path."""
    settings = {"world.start": [2.5, 1.75], "world.source": [1.5, 1.75]}
    with create_harness(tmp_path, settings, use_sim_time=False) as harness:
        harness.start_nodes()
        assert_search_finds_source(harness)


@pytest.mark.parametrize("pose_settings", POSE_SOURCES)
def test_robot_waits_for_goal_then_avoids_unmapped_obstacle(pose_settings, tmp_path):
    with create_harness(tmp_path, pose_settings | FAR_SOURCE_SETTINGS) as harness:
        robot = harness.robot
        obstacle_points = np.mgrid[2:2.3:0.02, 1.1:2.4:0.02].reshape(2, -1).T
        robot.region = RegionWithObstacle(robot.region, None, obstacle_points)
        harness.start_nodes()
        harness.wait_until_healthy()
        harness.wait_until(lambda: harness.monitor.readings)
        assert not robot.commands
        sensor_position = compose_poses(robot.pose, SENSOR_MOUNT).position
        assert harness.monitor.readings[-1].position[:2] == pytest.approx(sensor_position)

        goal = assert_search_finds_source(harness)
        assert robot.region.compute_clearance(np.array(robot.track)).min() > 0.13
        assert harness.get_feedback(goal).estimate.sources


@pytest.mark.parametrize("pose_settings", POSE_SOURCES)
def test_search_through_nav2_survives_aborted_goal(pose_settings, tmp_path):
    with create_harness(tmp_path, pose_settings | NAV2_SETTINGS | FAR_SOURCE_SETTINGS) as harness:
        navigator, goals = harness.navigator, harness.navigator.goals
        navigator.is_unreachable = lambda pose: (
            compute_distance(pose.position, goals[0].pose.position) < 0.2
        )
        harness.start_nodes()
        harness.wait_until_healthy()
        assert_search_finds_source(harness)
    assert navigator.preemption_count
    assert not navigator.is_unreachable(goals[1].pose)
    # nav2.interval is 1 s, and a goal may arrive one tick after it was sent.
    assert np.diff([goal.time for goal in goals]).min() > 1 - 1.5 * TICK
    distances = [compute_distance(goal.robot_position, goal.pose.position) for goal in goals]
    assert np.median(distances) > GOAL_TOLERANCE


def create_slam_map(column_count, margin):
    """Return `column_count` columns of the room, with `margin` unknown cells below and left."""
    free_cells = np.zeros((70, column_count), np.int8)
    cells = np.pad(free_cells, ((margin, 1), (margin, 1)), constant_values=-1)
    return encode_occupancy_grid(cells, 0.05, Pose(np.full(2, -0.05 * margin)), 0)


def test_posterior_keeps_evidence_when_slam_map_grows_and_shifts(tmp_path):
    settings = NO_SOURCE_SETTINGS | {"area.box": [], "world.start": [1, 1]}
    with create_harness(tmp_path, settings) as harness:
        monitor = harness.monitor
        publisher = monitor.node.create_publisher(OccupancyGrid, f"{NAMESPACE}/map", qos.LATCHED)
        harness.start_nodes()
        harness.wait_for_diagnostic("planner", "no map on /rover/map")
        harness.send_goal()
        publisher.publish(create_slam_map(50, margin=1))
        harness.wait_until_driving()
        harness.wait_until(lambda: monitor.belief)
        first_grid, visited_position = monitor.belief.grid, monitor.belief.latest[0].position
        harness.robot.muted_streams.add("sensor")  # so the new posterior has only old evidence
        harness.wait_for_diagnostic("sensor_adapter", "no reading")

        publisher.publish(create_slam_map(100, margin=7))
        harness.wait_until(lambda: monitor.belief.grid != first_grid)
        grid, probability = monitor.belief.grid, monitor.belief.probability
        assert grid.bounds[2] > 5
        visited_probability = probability.flat[grid.get_cell_index(visited_position)]
        unvisited_probability = probability.flat[grid.get_cell_index(np.array([4.8, 3.3]))]
        assert visited_probability < unvisited_probability / 100


def test_baseline_step_is_diagnosed(tmp_path):
    settings = {"model.field": "gaussian_plume", "model.sensor": "intermittent"}
    with create_harness(
        tmp_path, settings | NO_SOURCE_SETTINGS | {"adapter.quantity": "level"}
    ) as harness:
        readings = harness.monitor.readings
        harness.robot.world.compute_signal = lambda _: 1e4
        harness.start_nodes()
        harness.send_goal()
        harness.wait_until_driving()
        step_index = len(readings) + 25
        harness.robot.world.compute_signal = lambda _: 1e4 * (1 + (len(readings) > step_index))
        harness.wait_until(
            lambda: (
                "stepped" in harness.diagnostics["estimator"] or len(readings) > step_index + 120
            )
        )
        assert "the baseline stepped by +" in harness.diagnostics["estimator"]
