"""The estimator node: fuses all robots' readings into one Belief, and ends the search."""

import sys
from collections import deque

import sourceseek_ros.msg as msg
from sourceseek_ros.errors import BadInput
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import MAP_FRAME, seconds_to_ns, stamp_to_ns
from sourceseek_ros.ros.conversions.messages import decode_reading
from sourceseek_ros.ros.diagnostics import DiagnosticsPublisher
from sourceseek_ros.ros.inputs.map import FixedMap, MapSource, create_map_source
from sourceseek_ros.ros.inputs.mission import FixedMission, MissionSource, TopicMission
from sourceseek_ros.ros.map_follower import MapFollower
from sourceseek_ros.ros.mission_estimator import MissionEstimator
from sourceseek_ros.ros.node import SearchNode, run_node
from sourceseek_ros.ros.outputs.estimate import EstimatePublisher
from sourceseek_ros.ros.parameters import is_live
from sourceseek_ros.ros.reading_store import FileReadingStore, MemoryReadingStore, ReadingStore
from sourceseek_ros.ros.replay import Replay
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.types.reading import Reading

_TIMER_PERIOD = 0.5  # s of real time; limits the rate of estimates, displays and disk syncs


class EstimatorLoop:
    """Feeds readings to the current mission's MissionEstimator, on the latest map."""

    def __init__(
        self, node: SearchNode, mission: MissionSource, map_source: MapSource, store: ReadingStore
    ) -> None:
        self._node, self._mission, self._map_source, self._store = node, mission, map_source, store
        self._publisher = EstimatePublisher(node)
        self._estimator: MissionEstimator | None = None
        # Readings can arrive before their mission or the map does.
        self._early_messages: deque[msg.Reading] = deque(maxlen=qos.READINGS.depth)
        self.map_follower = MapFollower(map_source, mission, store)

        node.create_subscription(msg.Reading, "reading", self._on_reading, qos.READINGS)
        node.create_wall_timer(_TIMER_PERIOD, self._on_timer)
        node.add_stop_callback(store.flush)
        mission.add_listener(self._on_mission_change)
        self._start_mission_if_ready()

    def list_findings(self) -> list[str]:
        """Return what the current or the last mission concluded about the sensors and the model."""
        return [finding.text for finding in self._estimator.findings] if self._estimator else []

    def _on_reading(self, message: msg.Reading) -> None:
        estimator = self._estimator
        if estimator is None or estimator.is_finished or message.mission != estimator.mission_id:
            if message.mission:
                self._early_messages.append(message)
            return
        reading, frame = decode_reading(message), message.header.frame_id
        try:
            if frame != MAP_FRAME:
                raise BadInput(f"a reading's frame_id must be {MAP_FRAME!r}, got {frame!r}")
            if not estimator.add_reading(reading, stamp_to_ns(message.header.stamp)):
                return
        except BadInput as error:
            if self._is_simulator_sole_publisher():
                raise  # lockstep would deadlock, waiting for a Belief that holds this reading
            self._warn_dropped(error)
            return
        self._store.add_reading(reading)
        if message.more_follow:
            estimator.hold_belief()
        else:
            estimator.publish_belief_if_due()

    def _on_mission_change(self) -> None:
        if self._estimator:
            self._estimator.finish()
        self._store.flush()
        self._start_mission_if_ready()

    def _on_timer(self) -> None:
        if self._estimator:
            self._estimator.publish_pending()
        self._start_mission_if_ready()
        if not (estimator := self._estimator):
            return
        is_running = self._mission.active and estimator.mission_id == self._mission.id
        if is_running and not estimator.is_finished:
            self.map_follower.update_estimator(estimator)
        if is_running or self._store.has_failed():
            self._store.flush()

    def _start_mission_if_ready(self) -> None:
        mission = self._mission
        is_new = self._estimator is None or self._estimator.mission_id != mission.id
        if not (mission.has_started and is_new and (scenario := self._map_source.scenario)):
            return
        readings = self._store.open_mission(mission.id)
        self._estimator = estimator = self._restore_estimator(scenario, readings)
        early_messages = list(self._early_messages)
        self._early_messages.clear()
        for message in early_messages:
            self._on_reading(message)
        if not mission.active:  # it ended while this node was down or had no map
            estimator.finish()

    def _restore_estimator(self, scenario: Scenario, readings: list[Reading]) -> MissionEstimator:
        """Start from the mission's stored `readings`, which exist only after a restart."""
        replay = Replay(scenario, self._mission.geofence, readings)
        replay.run_slice()
        estimator = MissionEstimator(replay, self._mission, self._publisher)
        for index, reading in enumerate(readings):
            if index in replay.errors:
                self._warn_dropped(replay.errors[index])
            else:
                estimator.record_reading(reading, seconds_to_ns(reading.time))
        return estimator

    def _warn_dropped(self, error: BadInput) -> None:
        self._node.get_logger().warning(f"dropped: {error}", throttle_duration_sec=5.0)

    def _is_simulator_sole_publisher(self) -> bool:
        topic = self._node.resolve_topic_name("reading")
        publishers = self._node.get_publishers_info_by_topic(topic)
        return {publisher.node_name for publisher in publishers} == {"plume_simulator"}


def create_node() -> SearchNode:
    node = SearchNode("estimator")
    if is_live(node):
        live_mission, log_directory = TopicMission(node), node.config.mission.log_folder
        map_source = create_map_source(node, live_mission)
        store = FileReadingStore(log_directory, map_source.can_change, node.get_logger().info)
        loop = EstimatorLoop(node, live_mission, map_source, store)
        DiagnosticsPublisher(
            node,
            lambda: [map_source.problem, loop.map_follower.problem],
            lambda: [*store.list_warnings(), *loop.list_findings()],
        )
    else:
        mission = FixedMission(node.scenario.termination.step_limit * node.period_ns)
        EstimatorLoop(node, mission, FixedMap(node.scenario), MemoryReadingStore())
    return node


def main() -> int:
    return run_node(create_node)


if __name__ == "__main__":
    sys.exit(main())
