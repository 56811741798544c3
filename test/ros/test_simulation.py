"""The nodes of a simulated search, as separate processes over DDS."""

from dataclasses import replace

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from visualization_msgs.msg import MarkerArray
from waiting import HANG_TIMEOUT

from sourceseek_ros.api import load
from sourceseek_ros.bringup.simulation import RVIZ_CONFIG, create_simulation_graph
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import stamp_to_seconds

NEAR_SOURCE_SETTINGS = {
    "world.start": [6.0, 3.9],
    "world.source": [9.5, 4.5],
    "simulation.speed": 0,
    "simulation.silence_timeout": HANG_TIMEOUT,  # so that load never drops a robot from its team
}
DISPLAY_TYPES = {
    "Map": OccupancyGrid,
    "MarkerArray": MarkerArray,
    "Path": Path,
    "Pose": PoseStamped,
}


def is_discovered(monitor, spec):
    return (spec.executable, spec.namespace) in monitor.node.get_node_names_and_namespaces()


def assert_same_result(result, expected):
    assert (result.found, result.steps) == (expected.found, expected.steps)
    for source, expected_source in zip(result.sources, expected.sources, strict=True):
        assert source.position == pytest.approx(expected_source.position, abs=1e-5)
    assert result.path_length == pytest.approx(expected.path_length, abs=1e-5)


@pytest.mark.parametrize("start_order", [1, -1], ids=["simulator first", "simulator last"])
def test_five_processes_match_single_process_search(
    start_order, tmp_path, processes, monitor, spin_until
):
    scenario = load("plume", NEAR_SOURCE_SETTINGS, seed=3)
    commands = []
    monitor.node.create_subscription(
        TwistStamped, "/robot_0/cmd_vel", commands.append, qos.RELIABLE
    )
    graph = create_simulation_graph(scenario, tmp_path)
    assert len(graph) == 5
    for spec in graph[::start_order]:
        processes.start(spec)
        spin_until(lambda spec=spec: is_discovered(monitor, spec))
    spin_until(lambda: monitor.result)

    assert monitor.result.success and monitor.result.collisions == 0
    assert_same_result(monitor.result, scenario.search().run())
    spin_until(
        lambda: commands and commands[-1].twist.linear.x == commands[-1].twist.angular.z == 0
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("plume", {**NEAR_SOURCE_SETTINGS, "robots": 2}),
        (
            "plume",
            {**NEAR_SOURCE_SETTINGS, "motion": "hop", "ending": "reached", "grid.resolution": 0.25},
        ),
        ("plume", {**NEAR_SOURCE_SETTINGS, "time_limit": 3}),
        ("plume", {**NEAR_SOURCE_SETTINGS, "time_limit": 20, "planner": "mcmc"}),
        ("building_leak", {"seed": 2001}),
    ],
    ids=["team", "hops until reached", "time limit", "no model", "building"],
)
def test_search_variants_match_single_process_search(
    name, settings, tmp_path, processes, monitor, spin_until
):
    scenario = load(name, settings)
    for spec in create_simulation_graph(scenario, tmp_path):
        processes.start(spec)
    spin_until(lambda: monitor.result)
    search = scenario.search()
    assert_same_result(monitor.result, search.run())
    if expected_wind_map := search.agent.get_belief().wind_map:
        spin_until(
            lambda: (
                monitor.belief.wind_map
                and monitor.belief.wind_map.velocities
                == pytest.approx(expected_wind_map.velocities, abs=1e-4)
            )
        )


def test_team_with_masts_matches_single_process_search(tmp_path, processes, monitor, spin_until):
    turbulent = {"world.turbulent.mast": [0.4, 0.8], "world.turbulent.source_above_sensor": 0.5}
    settings = {**NEAR_SOURCE_SETTINGS, **turbulent, "robots": 2, "time_limit": 25}
    scenario = load("turbulent_room", settings, estimator="transport_posterior")
    for spec in create_simulation_graph(scenario, tmp_path):
        processes.start(spec)
    spin_until(lambda: monitor.result and monitor.has_received_step(monitor.result.steps))
    search = scenario.search()
    assert_same_result(monitor.result, search.run())
    actual, expected = (
        np.array([[r.robot, r.sensor, *r.position, r.value] for r in readings])
        for readings in (monitor.readings, search.readings)
    )
    assert actual == pytest.approx(expected, abs=1e-3)


def test_every_rviz_display_receives_message(tmp_path, processes, monitor, spin_until):
    displays = yaml.safe_load(RVIZ_CONFIG.read_text())["Visualization Manager"]["Displays"]
    received = {}
    for display in displays:
        topic = display["Topic"]
        monitor.node.create_subscription(
            DISPLAY_TYPES[display["Class"].removeprefix("rviz_default_plugins/")],
            topic["Value"],
            lambda message, name=display["Name"]: received.update({name: message}),
            QoSProfile(
                depth=topic["Depth"],
                durability=DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")],
                reliability=ReliabilityPolicy[
                    topic["Reliability Policy"].upper().replace(" ", "_")
                ],
            ),
        )
    for spec in create_simulation_graph(load("plume", NEAR_SOURCE_SETTINGS), tmp_path):
        processes.start(spec)

    def get_marker_namespaces():
        arrays = [message for message in received.values() if isinstance(message, MarkerArray)]
        return {marker.ns for array in arrays for marker in array.markers}

    spin_until(lambda: len(received) == len(displays))
    spin_until(
        lambda: get_marker_namespaces() >= {"robot", "trail", "hits", "estimate", "source", "plume"}
    )
    assert max(received["Posterior"].data) == 98 and min(received["Posterior"].data) >= 0


def test_team_finds_source_after_one_robot_is_killed(tmp_path, processes, monitor, spin_until):
    # No walls, since a dead robot in a doorway may block the only path to the source.
    settings = {
        "map": "",
        "area.box": [0, 0, 14, 5],
        "world.start": [1, 2],
        "world.source": [13, 4],
        "simulation.speed": 0,
    }
    scenario = load("plume", settings, robots=3)
    simulator, *graph = create_simulation_graph(scenario, tmp_path)
    kill_step = 4

    # Robot 1's commands pass through the test, so that it stops at the same tick in every run.
    publisher = monitor.node.create_publisher(TwistStamped, "/robot_1/cmd_vel", qos.RELIABLE)

    def relay_command(command):
        if stamp_to_seconds(command.header.stamp) < kill_step * scenario.general.period:
            publisher.publish(command)
        else:
            for spec in graph:
                if spec.robot == 1:
                    processes.process_by_node[spec].kill()

    monitor.node.create_subscription(TwistStamped, "/relay", relay_command, qos.RELIABLE)
    graph = [
        replace(spec, remappings=(*spec.remappings, ("/robot_1/cmd_vel", "/relay")))
        for spec in graph
    ]
    for spec in graph:
        processes.start(spec)
    spin_until(lambda: all(is_discovered(monitor, spec) for spec in graph))
    processes.start(simulator)  # last, so that no robot's start-up counts towards the timeout
    spin_until(lambda: monitor.result and monitor.has_received_step(monitor.result.steps))

    assert monitor.result.success and monitor.result.collisions == 0
    assert monitor.belief.latest[1].sequence == kill_step < monitor.result.steps


def test_robot_that_starts_late_joins_search(tmp_path, processes, monitor, spin_until):
    """Under load the short timeout drops either robot at times, which only delays the end."""
    settings = {
        "world.source_count": 0,
        "world.start": [1.0, 3.9, 11.0, 7.0],
        "time_limit": 1e6,
        "simulation.silence_timeout": 0.3,
    }
    graph = create_simulation_graph(load("plume", settings, robots=2), tmp_path)
    for spec in graph:
        if spec.robot != 1:
            processes.start(spec)
    spin_until(lambda: monitor.step >= 3)
    assert monitor.belief.latest[1].sequence == 0
    for spec in graph:
        if spec.robot == 1:
            processes.start(spec)
    spin_until(lambda: np.linalg.norm(monitor.belief.latest[1].position - [11, 7]) > 1)


def test_only_simulators_receive_world_settings(tmp_path):
    receivers = {
        spec.executable
        for spec in create_simulation_graph(load("plume", NEAR_SOURCE_SETTINGS), tmp_path)
        if "world" in yaml.safe_load(spec.parameter_file.read_text())["/**"]["ros__parameters"]
    }
    assert receivers == {"vehicle_simulator", "plume_simulator"}
