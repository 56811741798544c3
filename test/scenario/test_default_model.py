import pytest

from sourceseek_ros import api
from sourceseek_ros.bringup.gazebo import load_gazebo_scenario
from sourceseek_ros.bringup.robot import create_robot_graph, load_robot_config
from sourceseek_ros.scenario.loader import format_parameter_file

GAS = ("gaussian_plume", "intermittent", "transport_posterior")
RADIATION = ("inverse_square", "poisson", "field_posterior")
COUNTS = {"adapter.quantity": "counts"}
ANEMOMETER = {"anemometer.topic": "wind", "anemometer.sense": "from", "anemometer.frame": "map"}


def write_scenario(directory, settings):
    path = directory / "robot.yaml"
    path.write_text(format_parameter_file({"map": "lab", **settings}))
    return str(path)


def get_component_names(config):
    return config.model_field.name, config.model_sensor.name, config.estimator.name


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"adapter.topic": "pid"}, GAS),
        ({"drive.through": "nav2"}, GAS),
        ({"adapter.topic": "pid", "model.intermittent.rise_time": 3.0}, GAS),
        ({"adapter.topic": "pid", "model.sensor": "analog"}, (GAS[0], "analog", GAS[2])),
        (COUNTS, RADIATION),
        ({"adapter.preset": "dose_rate"}, RADIATION),
        (COUNTS | ANEMOMETER, ("gaussian_plume", "poisson", "field_posterior")),
    ],
)
def test_robot_file_without_field_assumes_unknown_strength(settings, expected, tmp_path):
    path = write_scenario(tmp_path, settings)
    assert get_component_names(api.load(path).config) == expected
    nodes = create_robot_graph(load_robot_config(path, {}), tmp_path)
    parameters = nodes[-2].parameter_file.read_text()
    assert nodes[-2].executable == "estimator" and f'field: "{expected[0]}"' in parameters


@pytest.mark.parametrize(
    "settings",
    [{"model.field": "advection_diffusion"}, {"model.advection_diffusion.release_rate": 8.0}],
)
def test_robot_file_keeps_explicit_known_strength(settings, tmp_path):
    config = load_robot_config(write_scenario(tmp_path, COUNTS | settings), {})
    assert get_component_names(config)[:2] == ("advection_diffusion", "poisson")


def test_file_without_hardware_groups_is_a_robot_file_only_on_a_robot(tmp_path):
    path = write_scenario(tmp_path, {"robot.radius": 0.2})
    assert get_component_names(load_robot_config(path, {})) == GAS
    for scenario in (api.load(path), load_gazebo_scenario(path, {})):
        assert get_component_names(scenario.config)[:2] == ("advection_diffusion", "poisson")
