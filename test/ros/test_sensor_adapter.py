import itertools
import time

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped, Vector3
from nav_msgs.msg import Odometry
from std_msgs.msg import Float32, Float32MultiArray

import sourceseek_ros.msg as msg
from sourceseek_ros.bringup.gazebo import create_gazebo_graph, load_gazebo_scenario
from sourceseek_ros.bringup.robot import create_robot_graph, load_robot_config
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import create_header

SETTINGS = {
    "period": 0.2,
    "pose.topic": "pose",
    "adapter.field": "data[1]",
    "adapter.clean_air": 0.5,
    "adapter.offset": [0.0, 0.25],
    "anemometer.topic": "wind",
    "anemometer.speed": "x",
    "anemometer.direction": "y",
    "anemometer.angle": "degrees",
    "anemometer.sense": "from",
    "anemometer.frame": "sensor",
}


@pytest.mark.parametrize("pose_type", [Odometry, PoseStamped])
def test_messages_without_header_become_readings(
    pose_type, tmp_path, processes, monitor, spin_until
):
    """The robot faces +y, and the wind comes from its left, so it blows towards +x."""
    node, readings, reports, pose_frame = monitor.node, [], [], "odom"
    pose_publisher = node.create_publisher(pose_type, "/pose", qos.RELIABLE)
    gas_publisher = node.create_publisher(Float32MultiArray, "/gas", qos.RELIABLE)
    wind_publisher = node.create_publisher(Vector3, "/wind", qos.RELIABLE)

    def publish_inputs():
        message = pose_type(header=create_header(time.time_ns(), pose_frame))
        pose = message.pose.pose if pose_type is Odometry else message.pose
        pose.position.x, pose.orientation.z, pose.orientation.w = 3.0, 0.5**0.5, 0.5**0.5
        if pose_type is Odometry:
            message.pose.covariance[[0, 7]] = 0.01, 0.07
        pose_publisher.publish(message)
        gas_publisher.publish(Float32MultiArray(data=[9.0, 2.5]))
        wind_publisher.publish(Vector3(x=1.5, y=90.0))

    node.create_timer(0.05, publish_inputs)
    node.create_subscription(msg.Reading, "reading", readings.append, qos.READINGS)
    node.create_subscription(DiagnosticArray, "/diagnostics", reports.append, qos.RELIABLE)
    processes.start(create_robot_graph(load_robot_config("turtlebot3", SETTINGS), tmp_path)[0])
    spin_until(lambda: reports and "its poses are in 'odom'" in reports[-1].status[0].message)
    assert not readings

    pose_frame = "map"
    spin_until(lambda: readings and readings[-1].has_wind)
    reading = readings[-1]
    assert (reading.value, reading.position.x, reading.position.y) == pytest.approx(
        (2, 2.75, 0), abs=1e-6
    )
    assert (reading.wind.x, reading.wind.y) == pytest.approx((1.5, 0), abs=1e-6)
    assert reading.position_error == pytest.approx(0.2 if pose_type is Odometry else 0)


def test_silent_sensor_is_a_warning_while_another_gives_readings(
    tmp_path, processes, monitor, spin_until
):
    settings = {"period": 0.2, "pose.topic": "pose", "adapter.offset": [0, 0, 0.3]}
    settings |= {"adapter.sensor_1.topic": "upper", "adapter.sensor_1.offset": [0, 0, 1.1]}
    node, statuses, live_topics = monitor.node, [], ["/upper"]
    pose_publisher = node.create_publisher(PoseStamped, "/pose", qos.RELIABLE)
    publishers = {
        topic: node.create_publisher(Float32, topic, qos.RELIABLE) for topic in ("/gas", "/upper")
    }

    def publish_inputs():
        pose_publisher.publish(PoseStamped(header=create_header(time.time_ns())))
        for topic in live_topics:
            publishers[topic].publish(Float32(data=1.0))

    def wait_for_status(level, text):
        spin_until(lambda: any(s.level == level and text in s.message for s in statuses))
        statuses.clear()

    node.create_timer(0.05, publish_inputs)
    node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda report: statuses.extend(report.status), qos.RELIABLE
    )
    processes.start(create_robot_graph(load_robot_config("turtlebot3", settings), tmp_path)[0])
    wait_for_status(DiagnosticStatus.WARN, "sensor 0: no reading on /gas")
    live_topics.append("/gas")
    wait_for_status(DiagnosticStatus.OK, "OK")
    expected_heights = {(0, 0.3), (1, 1.1)}
    spin_until(
        lambda: {(r.sensor, round(r.height, 6)) for r in monitor.readings} == expected_heights
    )
    live_topics.clear()
    wait_for_status(DiagnosticStatus.ERROR, "sensor 1: no reading on /upper")


def test_simulated_mast_reaches_the_adapter(tmp_path, processes, monitor, spin_until):
    """The test replaces Gazebo. The robot stands under a leak at its upper sensor's height."""
    turbulent = {"mast": [1.0], "source_above_sensor": 1.0, "strength": [5000, 5000]}
    settings = {f"world.turbulent.{name}": value for name, value in turbulent.items()}
    scenario = load_gazebo_scenario("turbulent_room", settings | {"world.source": [5.0, 4.5]})
    node, readings, stamps = monitor.node, [], itertools.count(0, 100_000_000)
    publisher = node.create_publisher(Odometry, "/robot_0/true_pose", qos.RELIABLE)

    def publish_pose():
        message = Odometry(header=create_header(next(stamps)))
        message.pose.pose.position.x, message.pose.pose.position.y = 5.0, 4.5
        publisher.publish(message)

    def list_readings(sensor):
        return [reading for reading in readings if reading.sensor == sensor]

    node.create_timer(0.02, publish_pose)
    node.create_subscription(
        msg.Reading, "/robot_0/sourceseek/reading", readings.append, qos.READINGS
    )
    for spec in create_gazebo_graph(scenario, tmp_path)[:2]:
        processes.start(spec)
    spin_until(lambda: min(len(list_readings(0)), len(list_readings(1))) >= 5)
    lower, upper = list_readings(0), list_readings(1)
    assert (lower[-1].position.z, upper[-1].position.z) == pytest.approx((0.5, 1.5))
    assert max(r.value for r in lower) < 50 < 500 < max(r.value for r in upper)
