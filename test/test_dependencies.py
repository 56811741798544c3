"""package.xml and setup.cfg name all that is imported, and nothing else."""

import ast
import configparser
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
PIP_NAME = {"PIL": "pillow", "yaml": "pyyaml", "distributed": "dask", "dateutil": "python-dateutil"}
ROSDEP_KEY = {"PIL": "python3-pil", "tf2_ros": "tf2_ros_py"}
# Started as programs, loaded by name, or needed by the generated messages.
NOT_IMPORTED = {"nav2_msgs", "ros2launch", "ros_gz_bridge", "ros_gz_sim", "rviz2"}
NOT_IMPORTED |= {"rosidl_default_runtime"}


def list_imported_packages(paths):
    names = set()
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_text()))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add(node.module)
    return {name.split(".")[0] for name in names} - {*sys.stdlib_module_names, "sourceseek_ros"}


def parse_requirements(text):
    return set(re.findall(r"^[\w-]+", text, re.MULTILINE))


SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")
EXTRAS = parse_requirements("\n".join(SETUP["options.extras_require"].values()))
MODULES = list((ROOT / "sourceseek_ros").rglob("*.py"))
WITHOUT_ROS = list_imported_packages(
    path for path in MODULES if ROOT / "sourceseek_ros" / "ros" not in path.parents
)


def test_setup_cfg_names_what_the_package_imports_without_ros():
    declared = parse_requirements(SETUP["options"]["install_requires"]) | EXTRAS
    assert declared == {PIP_NAME.get(name, name) for name in WITHOUT_ROS}


def test_package_xml_names_what_the_nodes_and_launch_files_import():
    package = ElementTree.parse(ROOT / "package.xml").getroot()
    declared = {entry.text for entry in package if entry.tag in ("depend", "exec_depend")}
    used = {
        ROSDEP_KEY.get(name, f"python3-{name}" if name in WITHOUT_ROS else name)
        for name in list_imported_packages([*MODULES, *(ROOT / "launch").glob("*.py")])
        if PIP_NAME.get(name, name) not in EXTRAS
    }
    assert declared == used | NOT_IMPORTED
