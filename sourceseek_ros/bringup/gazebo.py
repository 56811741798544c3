"""The nodes of a real robot, connected to a robot in Gazebo."""

from collections.abc import Mapping
from pathlib import Path

from sourceseek_ros.bringup.gazebo_world import create_world_sdf
from sourceseek_ros.bringup.node_spec import NodeSpec
from sourceseek_ros.bringup.robot import (
    create_live_spec,
    create_robot_graph,
    load_robot_config,
    resolve_live_parameters,
)
from sourceseek_ros.bringup.simulation import get_robot_namespace
from sourceseek_ros.scenario.config import ScenarioConfig
from sourceseek_ros.scenario.loader import CONFIG_DIRECTORY
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.scenario.schema import SENSOR_GROUPS
from sourceseek_ros.types.reading import Reading

ROBOT_NAMESPACE = get_robot_namespace(0)
BRIDGE_CONFIG = CONFIG_DIRECTORY / "gazebo" / "bridge.yaml"
_WORLD_TEMPLATE = CONFIG_DIRECTORY / "gazebo" / "world.sdf"
_MAX_REAL_TIME_FACTOR = 3.0  # Gazebo does not wait for the nodes, so they must keep up

# The interface of the Gazebo robot. It overrides the scenario, so a real robot's file also works.
_INTERFACE_SETTINGS = {
    "pose.topic": "true_pose",
    "pose.map_frame": "map",
    "drive.through": "driver",
    "drive.topic": "cmd_vel",
    "drive.stamped": True,
    "drive.scan_topic": "scan",
    "drive.laser": (0.0, 0.0, 0.0),
    "adapter.field": "value",
    "adapter.preset": "none",
    "adapter.response": "rising",
    "adapter.scale": 1.0,
    "adapter.clean_air": 0.0,
    "adapter.saturation": 0.0,
    "anemometer.vector": "vector",
    "anemometer.sense": "to",
    "anemometer.frame": "map",
    "anemometer.apparent": False,
    "anemometer.scale": 1.0,
    "mission.autostart": True,
}


def get_signal_topic(sensor: int) -> str:
    """Return the topic of a simulated sensor, relative to ROBOT_NAMESPACE."""
    return f"signal_{sensor}" if sensor else "signal"


def load_gazebo_scenario(name_or_path: str, overrides: Mapping[str, object]) -> Scenario:
    """Load a scenario with the Gazebo robot's interface. `overrides` take precedence over that.

    The robot has the world's sensors, at the world's heights above the x and y of adapter.offset.
    """
    scenario = Scenario(config := load_robot_config(name_or_path, overrides, is_robot=False))
    sensor, readings = config.model_sensor, _take_first_readings(scenario)
    values: dict[str, object] = {
        **{
            key: value
            for key, value in config.overrides.items()
            if key.rpartition(".")[0] not in SENSOR_GROUPS[1:]
        },
        **_INTERFACE_SETTINGS,
        "model.field": config.model.field,  # with the interface, the default would be a robot's
        "adapter.quantity": "counts" if sensor and sensor.implementation.is_counter else "level",
        "adapter.window": scenario.general.period,
        "anemometer.topic": "" if readings[0].wind is None else "wind",
        **{f"{SENSOR_GROUPS[r.sensor]}.topic": get_signal_topic(r.sensor) for r in readings},
        **{key: config.overrides[key] for key in overrides},
    }
    for reading in readings:
        offset = (*config.adapter.offset[:2], *reading.position[2:].tolist())
        values[f"{SENSOR_GROUPS[reading.sensor]}.offset"] = offset
    return Scenario(ScenarioConfig(values))


def write_world(scenario: Scenario, output_directory: Path) -> Path:
    """Write the scenario's Gazebo world to `output_directory`, and return the file's path."""
    initial_conditions = scenario.sample_initial_conditions(scenario.general.seed)
    requested_factor = scenario.config.simulation.speed or _MAX_REAL_TIME_FACTOR
    sdf = create_world_sdf(
        _WORLD_TEMPLATE.read_text(encoding="utf-8"),
        scenario.region,
        initial_conditions.starts[0],
        initial_conditions.sources,
        robot_radius=scenario.free_space.radius,
        acceleration=scenario.config.unicycle.acceleration,
        real_time_factor=min(requested_factor, _MAX_REAL_TIME_FACTOR),
    )
    path = output_directory / "world.sdf"
    path.write_text(sdf, encoding="utf-8")
    return path


def create_gazebo_graph(scenario: Scenario, output_directory: Path) -> list[NodeSpec]:
    """Return the nodes, and write their parameter files to `output_directory`."""
    parameters = resolve_live_parameters(scenario.config, ROBOT_NAMESPACE)
    return [
        create_live_spec("sensor_simulator", parameters, ROBOT_NAMESPACE, output_directory),
        *create_robot_graph(scenario.config, output_directory, ROBOT_NAMESPACE, use_sim_time=True),
    ]


def _take_first_readings(scenario: Scenario) -> list[Reading]:
    """Return a reading from each sensor of the scenario's world, which shows its instruments."""
    seed = scenario.general.seed
    initial_conditions = scenario.sample_initial_conditions(seed)
    world = scenario.create_world(seed, initial_conditions)
    return world.take_readings(0, initial_conditions.starts[0].position, 0)
