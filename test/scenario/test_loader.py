import shutil

import numpy as np
import pytest

from sourceseek_ros.api import BadInput, load
from sourceseek_ros.scenario.loader import (
    CONFIG_DIRECTORY,
    format_parameter_file,
    list_builtin_scenarios,
    load_config,
)


def write_scenario(directory, body, encoding="utf-8", newline="\n"):
    lines = ["/**:", "  ros__parameters:", *(f"    {line}" for line in body.splitlines())]
    path = directory / "scenario.yaml"
    path.write_bytes((newline.join(lines) + newline).encode(encoding))
    return path


@pytest.mark.parametrize("name", list_builtin_scenarios())
def test_resolved_settings_round_trip(name, tmp_path):
    resolved = load_config(name).get_resolved_settings()
    (tmp_path / "resolved.yaml").write_text(format_parameter_file(resolved), "utf-8")
    assert load_config(tmp_path / "resolved.yaml").get_resolved_settings() == resolved
    lists = [value for value in resolved.values() if isinstance(value, tuple)]
    assert all(type(number) is float for numbers in lists for number in numbers)  # as ROS needs


@pytest.mark.parametrize("seed", range(20))
def test_equivalent_spellings_give_same_settings(seed, tmp_path):
    choose = np.random.default_rng(seed).choice
    body = [
        "period: " + choose(["1", "1.0", "1e0", "'1.'", "+1  # second"]),
        "robots: " + choose(["2", "2.0", "02"]),
        "ending: " + choose(["time", "Time", '" TIME"']),
        choose(["grid.resolution: 1e-1", "grid:\n  resolution: .1", "grid: {resolution: 0.10}"]),
        choose(["area:\n  box: [0, 0, 4, 2.5]", "area:\n  box:\n  - 0\n  - 0.0\n  - 4e0\n  - 2.5"]),
    ]
    path = write_scenario(
        tmp_path, "\n\n".join(body), choose(["utf-8", "utf-8-sig"]), choose(["\n", "\r\n"])
    )
    assert load_config(path).overrides == {
        "period": 1.0,
        "robots": 2,
        "ending": "time",
        "grid.resolution": 0.1,
        "area.box": (0, 0, 4, 2.5),
    }


def test_map_path_is_relative_to_scenario_file(tmp_path):
    directory = tmp_path / "étage 2"
    shutil.copytree(CONFIG_DIRECTORY / "maps", directory / "plans")
    scenario = load(write_scenario(directory, "map: plans/lab.yaml"))
    assert scenario.general.map == str(directory / "plans/lab.yaml")
    assert scenario.region.bounds == pytest.approx((0, 0, 13, 8))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("time_limt: 5", "line 3: unknown setting 'time_limt': did you mean 'time_limit'"),
        ("alpha: 0.2", "did you mean 'max_probability.alpha'"),
        (
            "max_probability:\n  alpha: 1",
            "line 4: max_probability.alpha must be above 0 and below 1",
        ),
        ("robots: 1.5", "an integer"),
        ("period: .nan", "period must be a number"),
        ("period: inf", "period must be finite"),
        ("seed: 1\nseed: 2", "line 4: seed is already given on line 3"),
        ("planner: greedy", "unknown planner 'greedy': choose from max_probability"),
        ("planner: nowhere:Nothing", "cannot load the planner"),
        ("planner: os:getcwd", "not a subclass of Planner"),
        ("model:\n  field: none", "lookahead needs a model"),
        ("area:\n  polygon: [[0, 0], [1, 1]]", "flat list"),
        ("area:\n  box: [0, 0, 1, 1]\n  disc: [0, 0, 1]", "only one of"),
        ("prior: &loop\n  hint: *loop", "too deeply nested"),
        ("seed: [", "not valid YAML"),
    ],
)
def test_invalid_scenario_error_names_cause(body, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        load_config(write_scenario(tmp_path, body))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "body",
    [
        "robot:\n  radius:\N{NO-BREAK SPACE}0.2",
        "robot:\n\N{NO-BREAK SPACE}\N{NO-BREAK SPACE}radius: 0.2",
        "robot:\t\n\t\n  radius:\t0.2 \t# m",
        "mission:\nworld:\n  turbulent:\nrobot.radius: 0.2",
    ],
)
def test_unusual_spaces_and_empty_groups_are_accepted(body, encoding, tmp_path):
    assert load_config(write_scenario(tmp_path, body, encoding)).overrides == {"robot.radius": 0.2}


def test_paths_may_have_windows_separators(tmp_path):
    directory = shutil.copytree(CONFIG_DIRECTORY / "maps", tmp_path / "maps")
    text = (directory / "lab.yaml").read_text()
    (directory / "site.yaml").write_text(text.replace("lab.png", "..\\maps\\lab.png"))
    region = load(write_scenario(tmp_path, "map: .\\maps\\site.yaml")).region
    assert np.array_equal(region.cells, load("plume").region.cells)
