"""TransformLookup, PoseInput and ScanInput on TF, against hand-computed poses.

Each test runs on the test double and, where it is installed, on tf2_ros's buffer.

In the map, odom is at (1, -2) and faces +y. So a base at (x, y) in odom is at (1 - y, x - 2) in the
map, and its heading there is 90 degrees greater.
"""

import math
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from fake_node import FakeNode
from fake_transform_buffer import FakeTransformBuffer, TransformError, create_transform
from scipy.spatial.transform import Rotation
from scripted_robot import HAS_TF
from sensor_msgs.msg import LaserScan

from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.pose import Transform2D
from sourceseek_ros.ros.conversions.geometry import create_header, seconds_to_ns
from sourceseek_ros.ros.inputs import transforms
from sourceseek_ros.ros.inputs.pose import PoseInput
from sourceseek_ros.ros.inputs.scan import ScanInput
from sourceseek_ros.sensing.adapter import SensorAdapter

START_TIME = 100.0  # s
# Its offset must be ignored for a sensor that has a frame.
CONFIGURED_MOUNT = Transform2D(np.array([0.5, 0.0]), np.eye(2))


class TransformTree:
    """Fills a buffer, as a listener would. Angles are in degrees."""

    def __init__(self, buffer):
        self._buffer, self.listener = buffer, Mock(spec=["unregister"])

    def set_link(self, parent, child, position, yaw=0, roll=0, stamp=None):
        """Without a `stamp`, the link is static."""
        rotation = Rotation.from_euler("xz", [roll, yaw], degrees=True)
        stamp_ns = seconds_to_ns(stamp or 0)
        message = create_transform(parent, child, stamp_ns, [*position, 0][:3], rotation)
        setter = self._buffer.set_transform if stamp else self._buffer.set_transform_static
        setter(message, "test")

    def set_base(self, stamp, position, yaw=0):
        """Set the base's pose in odom, and odom's usual pose in the map."""
        self.set_link("map", "odom", (1, -2), yaw=90, stamp=stamp)
        self.set_link("odom", "base_link", position, yaw, stamp=stamp)


@pytest.fixture(params=["double", "tf2_ros"] if HAS_TF else ["double"])
def tree(request, monkeypatch):
    if request.param == "double":
        buffer, error_type = FakeTransformBuffer(), TransformError
    else:
        import tf2_ros

        buffer, error_type = tf2_ros.Buffer(), tf2_ros.TransformException
    tree = TransformTree(buffer)
    monkeypatch.setattr(
        transforms, "create_tf_buffer", lambda node: (buffer, tree.listener, error_type)
    )
    return tree


@pytest.fixture
def node():
    overrides = {"pose.base_frame": "base_link", "drive.laser": [9, 9, 1]}  # TF takes precedence
    return FakeNode(overrides, START_TIME)


@pytest.fixture
def lookup(tree, node):
    return transforms.TransformLookup(node)


@pytest.fixture
def poses():
    """The (stamp, x, y, heading) of each pose that `pose_input` has passed on."""
    return []


@pytest.fixture
def pose_input(tree, node, poses):
    return PoseInput(node, lambda stamp, pose: poses.append((stamp, *pose.position, pose.heading)))


@pytest.fixture
def scan_input(tree, node):
    scan_input = ScanInput(node)
    node.run_timers(START_TIME)  # which subscribes
    return scan_input


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def drive_base(tree, node, *waypoints):
    """Publish and poll each (stamp, position in odom, yaw) in turn."""
    for stamp, position, yaw in waypoints:
        tree.set_base(stamp, position, yaw)
        node.run_timers(stamp)


@pytest.fixture
def adapter(tree, node):
    """A SensorAdapter that is connected to TF as in the node."""
    pose_input = PoseInput(node, lambda stamp, pose: adapter.add_pose(stamp, pose))
    settings = replace(node.config.adapter, offset=tuple(CONFIGURED_MOUNT.position))
    adapter = SensorAdapter(
        settings, node.config.anemometer, node.config.unicycle, 1.0, pose_input.look_up_frame
    )
    return adapter


def create_scan(stamp, frame="laser"):
    """Return a scan with returns 1 m along the laser's x axis, and 2 m along its y axis."""
    header = create_header(seconds_to_ns(stamp), frame)
    return LaserScan(header=header, angle_increment=math.pi / 2, range_max=10.0, ranges=[1.0, 2.0])


def test_lookup_gives_pose_of_frame_in_parent(tree, lookup):
    tree.set_base(100, (3, 0.5))
    stamp, base = lookup.look_up_transform("map", "base_link")
    assert stamp == 100
    assert_close(base.position, [0.5, 1])
    assert_close(base.axes, [[0, -1], [1, 0]])
    assert_close(lookup.look_up_transform("base_link", "map")[1].position, [-1, 0.5])


def test_lookup_interpolates_at_time_and_defaults_to_latest(tree, lookup):
    tree.set_base(100, (3, 0))
    tree.set_base(101, (4, 0), yaw=90)
    stamp, base = lookup.look_up_transform("map", "base_link", 100.5)
    assert stamp == 100.5
    assert_close(base.position, [1, 1.5])
    assert_close(base.axes[:, 0], [-math.sqrt(0.5), math.sqrt(0.5)])
    stamp, base = lookup.look_up_transform("map", "base_link")
    assert stamp == 101
    assert_close(base.position, [1, 2])


@pytest.mark.parametrize(
    ("frame", "time"),
    [("base_link", 99.9), ("base_link", 101.1), ("missing", 0), ("unconnected", 0)],
)
def test_failed_lookup_raises_bad_input_with_both_frames(tree, lookup, frame, time):
    tree.set_base(100, (3, 0))
    tree.set_base(101, (4, 0))
    tree.set_link("other_root", "unconnected", (0, 0))
    with pytest.raises(BadInput, match=f"no TF from map to {frame}: ."):
        lookup.look_up_transform("map", frame, time)


def test_each_new_transform_gives_one_pose(tree, node, pose_input, poses):
    drive_base(tree, node, (100, (3, 0.5), 30))
    node.run_timers(100.04)
    assert pose_input.get_problem() == ""
    drive_base(tree, node, (100.1, (3.02, 0.5), 35))
    assert_close(poses, [(100, 0.5, 1, math.radians(120)), (100.1, 0.5, 1.02, math.radians(125))])


def test_future_dated_localisation_gives_pose_at_odometry_stamp(tree, node, pose_input, poses):
    """AMCL stamps its transform 1 s ahead."""
    tree.set_link("map", "odom", (1, -2), yaw=90, stamp=99.5)
    tree.set_link("map", "odom", (1, -2), yaw=90, stamp=101)
    tree.set_link("odom", "base_link", (3, 0.5), stamp=100)
    node.run_timers(100)
    assert_close(poses, [(100, 0.5, 1, math.pi / 2)])
    assert pose_input.get_problem() == ""


def test_frozen_localisation_times_out_while_odometry_continues(tree, node, pose_input, poses):
    drive_base(tree, node, (100, (3, 0), 0))
    for stamp, is_timed_out in [(100.25, False), (100.35, True)]:  # drive.timeout is 0.3 s
        tree.set_link("odom", "base_link", (3, 0), stamp=stamp)
        node.run_timers(stamp)
        assert ("no new TF from map" in pose_input.get_problem()) == is_timed_out
    assert len(poses) == 1

    drive_base(tree, node, (100.5, (3, 0), 0))
    assert pose_input.get_problem() == "" and len(poses) == 2


@pytest.mark.parametrize(("stamp", "expected_text"), [(98, "2.0 s behind"), (103, "3.0 s ahead")])
def test_transform_with_clock_offset_is_rejected(
    tree, node, pose_input, poses, stamp, expected_text
):
    tree.set_base(stamp, (3, 0))
    node.run_timers(100)
    node.run_timers(100.04)
    assert expected_text in pose_input.get_problem() and not poses


def test_missing_map_frame_is_diagnosed(tree, node, pose_input, poses):
    tree.set_link("odom", "base_link", (3, 0), stamp=100)
    node.run_timers(100)
    assert "no TF from map to base_link" in pose_input.get_problem() and not poses


@pytest.mark.parametrize(
    ("roll", "expected_axes"),
    [(0, [[-1, 0], [0, -1]]), (180, [[-1, 0], [0, 1]])],
    ids=["upright", "upside down"],
)
def test_mounted_sensor_is_located_at_its_stamp(tree, node, adapter, roll, expected_axes):
    tree.set_link("base_link", "sensor", (0.2, 0.1), yaw=90, roll=roll)
    drive_base(tree, node, (100, (3, 0), 0), (100.5, (3.2, 0), 0))
    sensor = adapter.find_transform("sensor", 100.25)  # the base is at (1, 1.1) and faces +y
    assert_close(sensor.position, [0.9, 1.3])
    assert_close(sensor.axes, expected_axes)


def test_sensor_height_is_relative_to_base(tree, node, adapter):
    tree.set_link("base_link", "mast", (0.2, 0.1, 1.5), roll=180)
    tree.set_link("mast", "sensor", (0, 0, 0.4))  # below the inverted mast frame
    drive_base(tree, node, (100, (3, 0, 7), 0), (100.5, (3.2, 0, 9), 0))
    assert_close(adapter.find_transform("sensor", 100.25).height, 1.1)


@pytest.mark.parametrize("frame", ["", "map"])
def test_sensor_without_own_frame_uses_configured_mount(tree, node, adapter, frame):
    drive_base(tree, node, (100, (3, 0), 0), (100.5, (3.2, 0), 0))
    assert_close(adapter.find_transform(frame, 100.25).position, [1, 1.6])


@pytest.mark.parametrize(("frame", "time"), [("sensor", 100.6), ("missing", 100.25)])
def test_sensor_without_transform_has_no_pose(tree, node, pose_input, frame, time):
    tree.set_link("base_link", "sensor", (0.2, 0.1))
    drive_base(tree, node, (100, (3, 0), 0), (100.5, (3.2, 0), 0))
    with pytest.raises(BadInput, match=f"no TF from map to {frame}"):
        pose_input.look_up_frame(frame, time)


def test_sensor_has_no_pose_near_localization_jump(tree, node, adapter):
    tree.set_link("base_link", "sensor", (0.2, 0.1))
    drive_base(tree, node, (100, (3, 0), 0), (100.4, (3, 0), 0))
    for stamp in (100.5, 101):
        tree.set_link("map", "odom", (3, -2), yaw=90, stamp=stamp)  # 2 m along x
        tree.set_link("odom", "base_link", (3, 0), stamp=stamp)
        node.run_timers(stamp)
    assert adapter.jump_time == 100.5
    assert_close(adapter.find_transform("sensor", 100.1).position, [0.9, 1.2])
    assert adapter.find_transform("sensor", 100.45) is None
    assert adapter.find_transform("sensor", 100.7) is None
    assert_close(adapter.find_transform("sensor", 100.9).position, [2.9, 1.2])


@pytest.mark.parametrize("frame", ["laser", "/laser"])
@pytest.mark.parametrize(
    ("yaw", "roll", "expected_points"),
    [
        (0, 0, [[0.9, 2.3], [-1.1, 1.3]]),
        (90, 0, [[-0.1, 1.3], [0.9, -0.7]]),
        (0, 180, [[0.9, 2.3], [2.9, 1.3]]),
    ],
    ids=["forwards", "leftwards", "upside down"],
)
def test_scan_is_transformed_by_mount_and_pose_at_its_stamp(
    tree, node, pose_input, scan_input, frame, yaw, roll, expected_points
):
    tree.set_link("base_link", "laser", (0.2, 0.1), yaw, roll)
    drive_base(tree, node, (100, (3, 0), 0), (100.5, (3.2, 0), 0))
    node.deliver_message("scan", create_scan(100.25, frame))  # the laser is at (0.9, 1.3)
    points, has_pose_at_stamp = scan_input.compute_map_points(pose_input.poses)
    assert_close(points, expected_points)
    assert has_pose_at_stamp


def test_scan_newer_than_all_poses_uses_latest_pose(tree, node, pose_input, scan_input):
    tree.set_link("base_link", "laser", (0.2, 0.1))
    drive_base(tree, node, (100, (3, 0), 0), (100.5, (3.2, 0), 0))
    node.deliver_message("scan", create_scan(100.6))
    points, has_pose_at_stamp = scan_input.compute_map_points(pose_input.poses)
    assert_close(points, [[0.9, 2.4], [-1.1, 1.4]])
    assert not has_pose_at_stamp


def test_scan_is_rejected_until_laser_frame_exists(tree, node, scan_input):
    tree.set_base(100, (3, 0))
    node.deliver_message("scan", create_scan(100))
    assert "no TF from base_link to laser" in scan_input.watchdog.get_problem(100)
    tree.listener.unregister.assert_not_called()

    tree.set_link("base_link", "laser", (0.2, 0.1))
    for stamp in (100.1, 100.2):
        node.deliver_message("scan", create_scan(stamp))
    assert scan_input.watchdog.get_problem(100) == ""
    tree.listener.unregister.assert_called_once()


def test_stale_scan_is_rejected(tree, node, scan_input):
    tree.set_link("base_link", "laser", (0.2, 0.1))
    node.deliver_message("scan", create_scan(98))
    assert "2.0 s behind" in scan_input.watchdog.get_problem(100)
