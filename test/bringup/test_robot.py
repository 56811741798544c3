import pytest

from sourceseek_ros.bringup.robot import ROBOTS_DIRECTORY, create_robot_graph, load_robot_config
from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.yaml_file import read_entries
from sourceseek_ros.scenario.config import ScenarioConfig


def read_parameters(node):
    return {
        key.split(".", 2)[2]: entry[0] for key, entry in read_entries(node.parameter_file).items()
    }


@pytest.mark.parametrize("name", sorted(path.stem for path in ROBOTS_DIRECTORY.glob("*.yaml")))
def test_builtin_robot_has_no_autostart_and_no_world_settings(name, tmp_path):
    for node in create_robot_graph(load_robot_config(name, {}), tmp_path):
        parameters = read_parameters(node)
        assert str(parameters["mission.autostart"]).lower() == "false"
        assert not [key for key in parameters if key.startswith("world.")]


def test_namespace_applies_to_tf_map_and_nav2_but_not_to_absolute_topic(tmp_path):
    config = load_robot_config("jackal", {"adapter.topic": "/pid"})
    node = create_robot_graph(config, tmp_path, "j100_0001")[0]
    parameters = read_parameters(node)
    assert node.namespace == "/j100_0001/sourceseek"
    assert dict(node.remappings)["/tf_static"] == "/j100_0001/tf_static"
    assert parameters["mission.map_topic"] == "/j100_0001/map"
    assert parameters["nav2.action"] == "/j100_0001/navigate_to_pose"
    assert parameters["adapter.topic"] == "/pid"


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"adapter.quantity": "counts"}, "the adapter gives counts"),
        ({"adapter.topic": "gas sensor"}, "not a valid ROS name"),
        ({"adapter.offset": [1, 2, 3, 4]}, "offset must be .* got"),
        ({"adapter.sensor_2.topic": "upper"}, "sensor_2 requires adapter.sensor_1"),
        ({"adapter.sensor_1.frame": "upper"}, "sensor_1 reads the same value of 'gas' as adapter"),
        ({"adapter.sensor_1.topic": ""}, "sensor_1.topic must not be empty"),
        ({"adapter.sensor_1.preset": "dose_rate"}, "must both give counts"),
        ({"anemometer.topic": "wind"}, "anemometer.sense"),
        ({"drive.topic": ""}, "drive.topic must not be empty"),
        ({"motion": "hop"}, "motion must be unicycle"),
        ({"ending": "reached"}, "ending must be declared or time"),
        ({"robots": 2}, "robots must be 1"),
        ({"map": "missing.yaml"}, "missing.yaml"),
    ],
)
def test_invalid_config_is_rejected_before_nodes_start(overrides, expected_message, tmp_path):
    with pytest.raises(BadInput, match=expected_message):
        create_robot_graph(load_robot_config("turtlebot3", overrides), tmp_path)


def test_further_sensor_inherits_all_but_its_mount_and_gets_the_namespace(tmp_path):
    first = {"response": "falling", "clean_air": 5e4, "frame": "lower", "offset": [0.1, 0, 0.3]}
    overrides = {f"adapter.{name}": value for name, value in first.items()}
    overrides |= {"adapter.sensor_1.topic": "upper", "adapter.sensor_1.clean_air": 4e4}
    node = create_robot_graph(load_robot_config("jackal", overrides), tmp_path, "rover")[0]
    parameters = read_parameters(node)
    del parameters["live"], parameters["use_sim_time"]
    lower, upper = ScenarioConfig(parameters).adapters
    assert (lower.topic, lower.clean_air, lower.offset) == ("/rover/gas", 5e4, (0.1, 0, 0.3))
    assert (upper.topic, upper.clean_air, upper.response) == ("/rover/upper", 4e4, "falling")
    assert (upper.frame, upper.offset) == ("", (0, 0))
