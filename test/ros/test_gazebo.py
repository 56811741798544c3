import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROBOT_CONFIG

GAZEBO_TOOLS = Path(__file__).parents[2] / "tools" / "gazebo"
CHANNEL_UNREACHABLE_STATUS = 3


def test_scripted_robot_config_finds_source_in_gazebo():
    installation = subprocess.run([GAZEBO_TOOLS / "install"])
    if installation.returncode == CHANNEL_UNREACHABLE_STATUS:
        pytest.skip("conda-forge is unreachable")
    installation.check_returncode()
    search = [sys.executable, GAZEBO_TOOLS / "search.py", ROBOT_CONFIG, "--json"]
    options = ["--map", "plant_room", "--seed", "2"]
    # Gazebo waits for no node. At real time, a loaded machine still meets `drive.timeout`.
    options += ["--set", "simulation.speed=1", "--set", "time_limit=800"]
    result = json.loads(subprocess.check_output([*search, *options], timeout=900))
    assert result["found"] and result["error"] < 0.5
    assert result["path_length"] > 2 and result["collisions"] == 0
