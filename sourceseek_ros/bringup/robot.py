"""The nodes of a search on a real robot or in Gazebo."""

import re
from collections.abc import Mapping
from pathlib import Path

from sourceseek_ros.bringup.node_spec import NodeSpec, remove_world_settings, write_parameter_file
from sourceseek_ros.bringup.simulation import TEAM_NAMESPACE, get_robot_namespace
from sourceseek_ros.errors import BadInput
from sourceseek_ros.scenario.config import ScenarioConfig
from sourceseek_ros.scenario.loader import CONFIG_DIRECTORY, load_config
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.scenario.schema import HARDWARE_GROUPS, SENSOR_GROUPS
from sourceseek_ros.settings import SettingValue

ROBOTS_DIRECTORY = CONFIG_DIRECTORY / "robots"
# For a search on two computers: keeps each datagram within one packet, to cross a lossy link.
NETWORK_ENVIRONMENT = {
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG_DIRECTORY / "dds" / "lossy_link.xml")
}
SIDES = ("all", "robot", "station")
_NODE_NAMESPACE = "sourceseek"  # relative to the robot's namespace
_OPTIONAL_TOPIC_KEYS = ("anemometer.topic", "drive.scan_topic", "pose.topic")
_ABSOLUTE_NAME_PATTERN = re.compile(r"(/[A-Za-z_]\w*)+", re.ASCII)


def load_robot_config(
    name_or_path: str, overrides: Mapping[str, object], is_robot: bool = True
) -> ScenarioConfig:
    """Like `load_config`, but also accept the name of a built-in robot."""
    builtin_paths = {path.stem: path for path in ROBOTS_DIRECTORY.glob("*.yaml")}
    return load_config(builtin_paths.get(name_or_path, name_or_path), overrides, is_robot=is_robot)


def uses_map_topic(config: ScenarioConfig) -> bool:
    area = config.area
    return not (config.general.map or area.box or area.disc or area.polygon)


def create_robot_graph(
    config: ScenarioConfig,
    output_directory: Path,
    namespace: str = "",
    side: str = "all",
    use_sim_time: bool = False,
) -> list[NodeSpec]:
    """Return the nodes of one of SIDES, and write their parameter files to `output_directory`."""
    _validate_config(config)
    parameters = remove_world_settings(resolve_live_parameters(config, namespace))
    parameters["use_sim_time"] = use_sim_time
    driver = "driver" if config.drive.through == "driver" else "nav2_driver"
    robot, station = ["sensor_adapter", "planner", driver], ["estimator", "mission_control"]
    executables = {"all": robot + station, "robot": robot, "station": station}[side]
    return [
        create_live_spec(executable, parameters, namespace, output_directory)
        for executable in executables
    ]


def create_live_spec(
    executable: str, parameters: Mapping[str, SettingValue], namespace: str, output_directory: Path
) -> NodeSpec:
    """Return a node with `live: true`, in `sourceseek` under the robot's `namespace`."""
    path = output_directory / f"{executable}.yaml"
    write_parameter_file(path, {**parameters, "live": True})
    return NodeSpec(
        executable,
        _resolve_name(_NODE_NAMESPACE, namespace),
        path,
        tuple(_create_tf_remappings(namespace).items()),
        respawn=executable == "estimator",  # it rebuilds its state from the reading log
    )


def resolve_live_parameters(config: ScenarioConfig, namespace: str) -> dict[str, SettingValue]:
    """Return all settings by dotted key, with the robot's topics resolved in `namespace`."""
    hardware_settings = {
        f"{group}.{name}": value
        for group in HARDWARE_GROUPS
        for name, value in vars(getattr(config, group)).items()
    }
    absolute_topics = {
        key: _resolve_name(topic, namespace)
        for key, topic in _get_robot_topics(config).items()
        if topic
    }
    return config.get_resolved_settings() | hardware_settings | absolute_topics


def create_rviz_remappings(config: ScenarioConfig, namespace: str) -> list[tuple[str, str]]:
    """Return remappings from the simulation's topics, which RVIZ_CONFIG names, to a robot's."""
    node_namespace = _resolve_name(_NODE_NAMESPACE, namespace)
    team_topics = ("map", "posterior_map", "robot_markers", "estimate_markers", "truth_markers")
    remappings = {f"{TEAM_NAMESPACE}/{topic}": f"{node_namespace}/{topic}" for topic in team_topics}
    for topic in ("path", "waypoint"):
        remappings[f"{get_robot_namespace(0)}/{topic}"] = f"{node_namespace}/{topic}"
    remappings |= _create_tf_remappings(namespace)
    if uses_map_topic(config):
        remappings[f"{TEAM_NAMESPACE}/map"] = _resolve_name(config.mission.map_topic, namespace)
    return list(remappings.items())


def _resolve_name(name: str, namespace: str) -> str:
    """Return the absolute form of a ROS name, or raise BadInput."""
    if not name.startswith("/"):
        name = "/" + f"{namespace.strip('/')}/{name}".lstrip("/")
    if not _ABSOLUTE_NAME_PATTERN.fullmatch(name):
        raise BadInput(
            f"{name!r} is not a valid ROS name: use letters, digits and _ between slashes"
        )
    return name


def _create_tf_remappings(namespace: str) -> dict[str, str]:
    return {f"/{topic}": _resolve_name(topic, namespace) for topic in ("tf", "tf_static")}


def _get_robot_topics(config: ScenarioConfig) -> dict[str, str]:
    """Return the settings that name a topic or an action of the robot, by dotted key."""
    return {
        **{f"{group}.topic": sensor.topic for group, sensor in zip(SENSOR_GROUPS, config.adapters)},
        "anemometer.topic": config.anemometer.topic,
        "drive.scan_topic": config.drive.scan_topic,
        "drive.topic": config.drive.topic,
        "mission.map_topic": config.mission.map_topic,
        "nav2.action": config.nav2.action,
        "pose.topic": config.pose.topic,
    }


def _validate_config(config: ScenarioConfig) -> None:
    """Raise BadInput for settings that cannot work on a robot, before any node starts."""
    general = config.general
    if general.robots != 1:
        raise BadInput(f"robots must be 1 on hardware and in Gazebo, got {general.robots}")
    if general.motion != "unicycle":
        raise BadInput(f"motion must be unicycle on hardware and in Gazebo, got {general.motion}")
    if general.ending == "reached":
        raise BadInput("ending must be declared or time on hardware and in Gazebo, got reached")
    for key, topic in _get_robot_topics(config).items():
        if not topic and key not in _OPTIONAL_TOPIC_KEYS:
            raise BadInput(f"{key} must not be empty")
    _validate_sensors(config)
    sensor = config.model_sensor
    if sensor and sensor.implementation.is_counter != config.adapter.is_counter:
        quantities = {False: "an analog level", True: "counts"}
        raise BadInput(
            f"the adapter gives {quantities[config.adapter.is_counter]}, but model.sensor "
            f"{sensor.name} takes {quantities[sensor.implementation.is_counter]}: "
            "check adapter.quantity"
        )
    if not uses_map_topic(config):  # the components validate their settings when they are built
        scenario = Scenario(config)
        _ = scenario.free_space.graph, scenario.create_pipeline(0), scenario.create_navigator(0, 0)


def _validate_sensors(config: ScenarioConfig) -> None:
    """Raise BadInput unless each sensor has its own value, and all give the same quantity."""
    groups_by_input: dict[tuple[str, str], str] = {}
    for group, sensor in zip(SENSOR_GROUPS, config.adapters):
        field = sensor.field if sensor.preset == "none" else sensor.preset
        if (other := groups_by_input.setdefault((sensor.topic, field), group)) != group:
            raise BadInput(
                f"{group} reads the same value of {sensor.topic!r} as {other}: "
                "set its topic or its field"
            )
        if sensor.is_counter != config.adapter.is_counter:
            raise BadInput(
                f"{group} and adapter must both give counts or both give an analog level: "
                f"check {group}.quantity"
            )
