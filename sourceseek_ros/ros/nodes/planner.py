"""The planner node: one waypoint for each Belief that holds a new reading of its robot."""

import sys
from collections.abc import Callable, Iterator

from geometry_msgs.msg import PolygonStamped, PoseStamped
from nav_msgs.msg import Odometry

import sourceseek_ros.msg as msg
from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.navigation.mission_navigator import MissionNavigator
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import (
    decode_point,
    decode_points,
    decode_pose,
    encode_stamped_pose,
    seconds_to_ns,
    stamp_to_ns,
)
from sourceseek_ros.ros.conversions.messages import decode_belief
from sourceseek_ros.ros.diagnostics import DiagnosticsPublisher
from sourceseek_ros.ros.inputs.map import FixedMap, MapSource, create_map_source
from sourceseek_ros.ros.inputs.mission import FixedMission, MissionSource, TopicMission
from sourceseek_ros.ros.inputs.pose_jump import PoseJumpDetector
from sourceseek_ros.ros.intent_exchange import IntentExchange
from sourceseek_ros.ros.node import SearchNode, run_node
from sourceseek_ros.ros.outputs.path import PathPublisher
from sourceseek_ros.ros.outputs.status import StatusPublisher
from sourceseek_ros.ros.outputs.waypoint import WaypointHeartbeat, WaypointPublisher
from sourceseek_ros.ros.parameters import is_live
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.reading import Reading


class PlannerLoop:
    """Plans for one robot. Reroutes round obstacles, and when `detect_jump(odometry)` is true."""

    def __init__(
        self,
        node: SearchNode,
        mission: MissionSource,
        map_source: MapSource,
        waypoint_publisher: WaypointPublisher,
        detect_jump: Callable[[Odometry], bool],
    ) -> None:
        self._node, self._mission, self._map_source = node, mission, map_source
        self._waypoint_publisher, self._detect_jump = waypoint_publisher, detect_jump
        self.navigator: MissionNavigator | None = None  # None without an active mission and a map
        self._belief: Belief | None = None
        self._odometry: Odometry | None = None

        node.create_subscription(msg.Belief, "posterior", self._on_belief, qos.LATCHED)
        node.create_subscription(Odometry, "odom", self._on_odometry, qos.ANY_PUBLISHER)
        self._intents = IntentExchange(node)
        self._path_publisher = PathPublisher(node, lambda: self._intents.last_stamp_ns)
        self._status_publisher = StatusPublisher(node)
        mission.add_listener(self._reset_mission)
        map_source.add_listener(self._on_map_change)
        self._reset_mission()

    def on_obstacles(self, message: PolygonStamped) -> None:
        self._avoid_points(decode_points(message.polygon))

    def on_unreachable(self, message: PoseStamped) -> None:
        if self.navigator and len(self.navigator.path):
            self.navigator.penalize_current_goal()
            self._avoid_points(decode_point(message.pose.position)[None])

    def _on_map_change(self) -> None:
        if self.navigator is None:  # a running mission adopts the map at its next decision
            self._reset_mission()

    def _on_belief(self, message: msg.Belief) -> None:
        if self.navigator is None or message.mission != self._mission.id:
            return
        if message.finished:
            self._belief = None
            self._waypoint_publisher.clear_waypoint()
            self._status_publisher.set_status("finished")
        else:
            grid = self._belief.grid if self._belief else self.navigator.planning_grid
            self._belief = decode_belief(message, grid)
            self._plan_if_ready()

    def _on_odometry(self, message: Odometry) -> None:
        self._odometry = message
        if self._detect_jump(message):
            self._reroute()
        self._plan_if_ready()
        stamp_ns = stamp_to_ns(message.header.stamp)
        if self._intents.is_overdue(stamp_ns):  # teammates must avoid an idle robot too
            pose = decode_pose(message.pose.pose)
            self._intents.publish_intent(pose, pose, stamp_ns)

    def _reset_mission(self) -> None:
        self.navigator = self._belief = None
        if self._mission.active and (scenario := self._map_source.scenario):
            seed, robot = self._node.general.seed, self._node.robot_index
            navigator = scenario.create_navigator(seed, robot, fail_fast=not is_live(self._node))
            self.navigator = MissionNavigator(navigator, self._mission.geofence)
        self._waypoint_publisher.reset()
        self._path_publisher.clear_path()
        self._status_publisher.set_status("waiting")

    def _plan_if_ready(self) -> None:
        """Plan once for each new reading of this robot, from a pose that is at least as recent."""
        navigator, belief, odometry = self.navigator, self._belief, self._odometry
        if navigator is None or belief is None or odometry is None:
            return
        reading, previous = (
            belief.latest.get(self._node.robot_index),
            self._waypoint_publisher.reading,
        )
        if reading is None or (previous and reading.time <= previous.time):
            return
        if stamp_to_ns(odometry.header.stamp) < seconds_to_ns(reading.time):
            return
        scenario, now = self._map_source.scenario, self._node.get_robot_time()
        assert scenario is not None
        navigator.set_map(scenario.free_space, scenario.model)
        pose = decode_pose(odometry.pose.pose)
        teammates = self._intents.list_teammates(belief, reading, navigator.motion)
        waypoint = navigator.compute_waypoint(belief, pose, reading, teammates, now)
        self._publish_plan(pose, waypoint, reading)

    def _avoid_points(self, points: FloatArray) -> None:
        if self.navigator and self.navigator.add_obstacles(points, self._node.get_robot_time()):
            self._reroute()

    def _reroute(self) -> None:
        waypoint, reading = self._waypoint_publisher.waypoint, self._waypoint_publisher.reading
        if self.navigator and self._odometry and waypoint and reading:
            pose = decode_pose(self._odometry.pose.pose)
            self._publish_plan(pose, self.navigator.reroute_from(pose), reading)

    def _publish_plan(self, pose: Pose, waypoint: Pose, reading: Reading) -> None:
        assert self.navigator is not None and self._odometry is not None
        stamp_ns = stamp_to_ns(self._odometry.header.stamp)
        self._waypoint_publisher.set_waypoint(encode_stamped_pose(waypoint, stamp_ns), reading)
        self._intents.publish_intent(pose, waypoint, stamp_ns)
        self._path_publisher.set_path(pose.position, self.navigator.path)
        self._status_publisher.set_status("searching")


def create_node() -> SearchNode:
    node = SearchNode("planner")
    if is_live(node):
        _create_live_loop(node)
    else:  # simulated poses are exact, so none is a localization jump
        map_source, publisher = FixedMap(node.scenario), WaypointPublisher(node)
        PlannerLoop(node, FixedMission(), map_source, publisher, detect_jump=lambda _: False)
    return node


def _create_live_loop(node: SearchNode) -> None:
    mission = TopicMission(node)
    map_source, heartbeat = create_map_source(node, mission), WaypointHeartbeat(node)
    detect_jump = PoseJumpDetector(node.config.unicycle).detect_jump
    loop = PlannerLoop(node, mission, map_source, heartbeat, detect_jump)
    node.create_subscription(PolygonStamped, "obstacles", loop.on_obstacles, qos.RELIABLE)
    node.create_subscription(PoseStamped, "unreachable", loop.on_unreachable, qos.RELIABLE)

    def list_errors() -> Iterator[str]:
        yield map_source.problem
        if loop.navigator:
            yield heartbeat.check_reading_age()

    def list_warnings() -> Iterator[str]:
        if loop.navigator:
            yield loop.navigator.last_failure

    DiagnosticsPublisher(node, list_errors, list_warnings)


def main() -> int:
    return run_node(create_node)


if __name__ == "__main__":
    sys.exit(main())
