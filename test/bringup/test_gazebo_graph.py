from xml.etree import ElementTree

from sourceseek_ros.bringup.gazebo import create_gazebo_graph, load_gazebo_scenario, write_world
from sourceseek_ros.scenario.loader import format_parameter_file, load_config


def test_gazebo_interface_overrides_scenario_but_not_user_overrides():
    config = load_gazebo_scenario("turbulent_room", {"adapter.scale": 2.0}).config
    assert (config.pose.topic, config.anemometer.topic) == ("true_pose", "wind")
    assert config.mission.autostart
    assert config.adapter.scale == 2.0


def test_only_sensor_simulator_receives_world_settings(tmp_path):
    graph = create_gazebo_graph(load_gazebo_scenario("turbulent_room", {}), tmp_path)
    receivers = [
        node.executable for node in graph if "turbulent" in node.parameter_file.read_text()
    ]
    assert receivers == ["sensor_simulator"]
    assert {node.namespace for node in graph} == {"/robot_0/sourceseek"}


def test_real_time_factor_is_limited(tmp_path):
    path = write_world(load_gazebo_scenario("turbulent_room", {"simulation.speed": 50}), tmp_path)
    assert float(ElementTree.parse(path).findtext(".//real_time_factor")) == 3


def test_gazebo_robot_has_the_worlds_sensors(tmp_path):
    path = tmp_path / "robot.yaml"
    sensors = {f"adapter.sensor_{index}.topic": f"pid_{index}" for index in (1, 2)}
    path.write_text(format_parameter_file(load_config("turbulent_room", sensors).overrides))
    assert len(load_gazebo_scenario(str(path), {}).config.adapters) == 1

    overrides = {"world.turbulent.mast": [0.5], "adapter.offset": [0.1, 0.2]}
    adapters = load_gazebo_scenario(str(path), overrides).config.adapters
    assert [(adapter.topic, adapter.offset) for adapter in adapters] == [
        ("signal", (0.1, 0.2, 0.5)),
        ("signal_1", (0.1, 0.2, 1.0)),
    ]
