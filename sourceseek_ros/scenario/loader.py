"""Scenario files, which have the form of a ROS 2 parameter file."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.yaml_file import read_entries, resolve_entry_path
from sourceseek_ros.scenario.config import ScenarioConfig
from sourceseek_ros.scenario.schema import find_builtin_group
from sourceseek_ros.settings import SettingValue

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# Installs hold config/ inside the package; a checkout has it at the top.
CONFIG_DIRECTORY = (
    _PACKAGE_DIRECTORY / "config"
    if (_PACKAGE_DIRECTORY / "config").is_dir()
    else _PACKAGE_DIRECTORY.parent / "config"
)
_KEY_PREFIX = "/**.ros__parameters."


def list_builtin_scenarios() -> list[str]:
    return sorted(
        path.stem
        for path in CONFIG_DIRECTORY.glob("*.yaml")
        if b"ros__parameters" in path.read_bytes()
    )


def find_builtin_map(name: str) -> Path | None:
    """Return the file of a built-in map, or None if `name` is not one."""
    path = CONFIG_DIRECTORY / "maps" / f"{name}.yaml"
    return path if name.isidentifier() and path.is_file() else None


def load_config(
    scenario: str | os.PathLike[str] = "plume",
    overrides: Mapping[str, object] | None = None,
    other_planners: Iterable[str] = (),
    is_robot: bool = False,
) -> ScenarioConfig:
    """Load a built-in scenario or a file, and apply `overrides` by dotted key.

    A path in the file is relative to the file; one in `overrides`, to the working directory.
    `other_planners` and `is_robot` are those of ScenarioConfig.
    """
    path, overrides = _find_scenario_file(os.fspath(scenario)), overrides or {}
    values: dict[str, object] = {}
    origins = {}
    for full_key, (value, line) in read_entries(path).items():
        key = full_key.removeprefix(_KEY_PREFIX)
        if "ros__parameters" in key or key.startswith("/"):
            raise BadInput(
                f"{path}, line {line}: settings go under '/**:' and then 'ros__parameters:'"
            )
        is_empty_group = value == "" and find_builtin_group(key) is not None
        if key not in overrides and not is_empty_group:
            values[key], origins[key] = value, f"{path}, line {line}"
    for key, override in overrides.items():
        values[key] = os.fspath(override) if isinstance(override, os.PathLike) else override

    config = ScenarioConfig(values, origins, other_planners, is_robot)
    for key, text in config.overrides.items():
        if config.get_spec(key).is_path and text and not find_builtin_map(str(text)):
            if key in origins:
                values[key] = str(resolve_entry_path(path, str(text)).resolve())
            else:
                values[key] = os.path.realpath(os.path.expanduser(str(text)))
    return ScenarioConfig(values, origins, other_planners, is_robot)


def _find_scenario_file(scenario: str) -> Path:
    if scenario in list_builtin_scenarios():
        return CONFIG_DIRECTORY / f"{scenario}.yaml"
    path = Path(os.path.expanduser(scenario))
    if not path.exists():
        raise BadInput(
            f"no scenario {scenario!r}: give a file, or one of "
            f"{', '.join(list_builtin_scenarios())}"
        )
    return path


class _ParameterDumper(yaml.SafeDumper):
    """Writes no aliases, which ROS rejects, and quotes strings, since ROS reads 1e3 as a number."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


class _QuotedString(str):
    pass


_ParameterDumper.add_representer(
    _QuotedString,
    lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"'),
)
_ParameterDumper.add_representer(
    tuple, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
)


def format_parameter_file(values: Mapping[str, SettingValue]) -> str:
    """Return YAML that both `load_config` and ROS read."""
    tree: dict[str, Any] = {}
    for key, value in values.items():
        if value != ():  # ROS cannot type an empty list, and it is the default wherever allowed
            *groups, name = key.split(".")
            subtree = tree
            for group in groups:
                subtree = subtree.setdefault(group, {})
            subtree[name] = _QuotedString(value) if isinstance(value, str) else value
    return yaml.dump(
        {"/**": {"ros__parameters": tree}},
        Dumper=_ParameterDumper,
        sort_keys=False,
        allow_unicode=True,
        width=1_000_000,
    )
