"""The settings groups, and the dataclass that declares each."""

import difflib
from collections.abc import Iterator
from typing import Any

from sourceseek_ros.estimation.prior import PriorSettings
from sourceseek_ros.navigation.nav2_goals import Nav2Settings
from sourceseek_ros.scenario import groups, registry
from sourceseek_ros.sensing.anemometer import AnemometerSettings
from sourceseek_ros.sensing.conditioning import AdapterSettings
from sourceseek_ros.sensing.settings import DriveSettings, MissionSettings, PoseSettings
from sourceseek_ros.settings import get_setting_specs
from sourceseek_ros.simulation.placements.uniform import WorldSettings
from sourceseek_ros.types.estimate import DeclarationSettings
from sourceseek_ros.types.reading import MAX_SENSOR_COUNT

# Groups that every scenario has. "" is the top level.
COMMON_GROUPS: dict[str, type] = {
    "": groups.GeneralSettings,
    "area": groups.AreaSettings,
    "grid": groups.GridSettings,
    "robot": groups.RobotSettings,
    "prior": PriorSettings,
    "declaration": DeclarationSettings,
    "model": groups.ModelSettings,
    "world": WorldSettings,
    "simulation": groups.SimulationSettings,
}

# Groups that only a real robot, or the robot in Gazebo, uses.
HARDWARE_GROUPS: dict[str, type] = {
    "adapter": AdapterSettings,
    "anemometer": AnemometerSettings,
    "pose": PoseSettings,
    "drive": DriveSettings,
    "nav2": Nav2Settings,
    "mission": MissionSettings,
}

# The group of each sensor of a real robot, by `Reading.sensor`. All have AdapterSettings.
SENSOR_GROUPS = ("adapter", *(f"adapter.sensor_{index}" for index in range(1, MAX_SENSOR_COUNT)))

# Settings that select a component. The component's own group is a sibling of its selector.
SELECTORS: dict[str, registry.Registry] = {
    "planner": registry.PLANNERS,
    "estimator": registry.ESTIMATORS,
    "motion": registry.MOTIONS,
    "model.field": registry.FIELDS,
    "model.sensor": registry.SENSORS,
    "world.kind": registry.WORLDS,
    "world.field": registry.FIELDS,
    "world.sensor": registry.SENSORS,
    "world.placement": registry.PLACEMENTS,
}


def join_key(group: str, name: str) -> str:
    return f"{group}.{name}" if group else name


def get_group_name(selector: str, component_name: str) -> str:
    """Return a component's group: its name, or the class name for my_pkg.module:Class."""
    return join_key(selector.rpartition(".")[0], component_name.rpartition(":")[2])


_COMPONENT_GROUPS = {
    get_group_name(selector, name): (components, name)
    for selector, components in SELECTORS.items()
    for name in components.references
}


def find_builtin_group(group: str) -> Any:
    """Return the settings class of a built-in group, or None."""
    if group in _COMPONENT_GROUPS:
        components, name = _COMPONENT_GROUPS[group]
        return components.find_class(name).Settings
    if group in SENSOR_GROUPS:
        return AdapterSettings
    return COMMON_GROUPS.get(group) or HARDWARE_GROUPS.get(group)


def list_builtin_groups() -> Iterator[tuple[str, Any]]:
    for group in (*COMMON_GROUPS, *HARDWARE_GROUPS, SENSOR_GROUPS[1], *_COMPONENT_GROUPS):
        yield group, find_builtin_group(group)


def suggest_key(key: str, active_groups: dict[str, Any]) -> str:
    """Return the valid key that is most similar to `key`. `active_groups` win ties."""
    all_groups = {**active_groups, **dict(list_builtin_groups())}
    valid_keys = [
        join_key(group, name)
        for group, settings_class in all_groups.items()
        for name in get_setting_specs(settings_class)
    ]

    def compute_similarity(valid_key: str) -> float:
        pairs = ((key, valid_key), (key.rpartition(".")[2], valid_key.rpartition(".")[2]))
        return sum(difflib.SequenceMatcher(None, a.lower(), b.lower()).ratio() for a, b in pairs)

    return max(valid_keys, key=compute_similarity)
