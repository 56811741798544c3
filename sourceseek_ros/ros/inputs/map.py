"""Sources of the map: the settings, or an OccupancyGrid topic."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
from nav_msgs.msg import OccupancyGrid

from sourceseek_ros.bringup.robot import uses_map_topic
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.navigation.obstacle_layer import find_free_positions
from sourceseek_ros.ros import qos
from sourceseek_ros.ros.conversions.geometry import decode_pose
from sourceseek_ros.ros.inputs.mission import MissionSource
from sourceseek_ros.ros.node import SearchNode
from sourceseek_ros.scenario.scenario import Scenario


class MapSource(Protocol):
    scenario: Scenario | None  # None until there is a map; a new object for each new map
    can_change: bool

    @property
    def problem(self) -> str:
        """A diagnostic; empty if the latest map is in use."""
        return ""

    def add_listener(self, listener: Callable[[], None]) -> None:
        """Call `listener` after each new map that is used."""


class FixedMap(MapSource):
    """The map or area that the settings give."""

    can_change = False

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario

    def add_listener(self, listener: Callable[[], None]) -> None:
        pass


class TopicMap(MapSource):
    """The latest valid map on `mission.map_topic` that has room in the active `mission`'s area.

    Create it before adding other listeners to `mission`, so that they see the map for its area.
    """

    can_change = True

    def __init__(self, node: SearchNode, mission: MissionSource | None = None) -> None:
        self._config, self._mission = node.config, mission
        self._topic = node.resolve_topic_name(node.config.mission.map_topic)
        self.scenario: Scenario | None = None
        self._latest_scenario: Scenario | None = None  # valid, but maybe not for the mission
        self._message_error = self._area_error = ""
        self._last_content: object = None
        self._listeners: list[Callable[[], None]] = []
        node.create_subscription(OccupancyGrid, self._topic, self._on_map, qos.LATCHED)
        if mission:
            mission.add_listener(self._on_mission_change)

    @property
    def problem(self) -> str:
        if error := self._message_error or self._area_error:
            return f"the map on {self._topic} is not used: {error}"
        return "" if self.scenario else f"no map on {self._topic} yet"

    def add_listener(self, listener: Callable[[], None]) -> None:
        self._listeners.append(listener)

    def _on_map(self, message: OccupancyGrid) -> None:
        content = (message.info.resolution, message.info.width, message.info.origin, message.data)
        if content == self._last_content:
            return
        self._last_content = content
        try:
            scenario = Scenario(self._config, self._decode_map(message))
            # These properties raise for a map that is too large, or too narrow for the robot.
            _ = scenario.grid, scenario.free_space.graph
        except ValueError as error:  # the last valid map stays in use
            self._message_error = str(error)
            return
        self._latest_scenario, self._message_error = scenario, ""
        self._area_error = self._check_area(scenario)
        if not self._area_error:
            self.scenario = scenario
            for listener in self._listeners:
                listener()

    def _on_mission_change(self) -> None:
        if latest := self._latest_scenario:
            self._area_error = self._check_area(latest)
            self.scenario = None if self._area_error else latest

    def _check_area(self, scenario: Scenario) -> str:
        """Return why the active mission cannot run on the map of `scenario`; empty if it can."""
        if self._mission and self._mission.active and self._mission.geofence:
            try:
                find_free_positions(scenario.free_space, self._mission.geofence)
            except BadInput as error:
                return str(error)
        return ""

    def _decode_map(self, message: OccupancyGrid) -> OccupancyMap:
        info, frame, map_frame = message.info, message.header.frame_id, self._config.pose.map_frame
        if frame != map_frame:
            raise BadInput(f"it is in {frame!r}, and pose.map_frame is {map_frame!r}")
        if not 0 < info.resolution < math.inf:
            raise BadInput(f"its resolution must be finite and above 0, got {info.resolution}")
        cells = np.array(message.data, dtype=np.int8).reshape(info.height, info.width)
        origin = decode_pose(info.origin)
        x, y = origin.position.tolist()
        if not math.isfinite(x + y + origin.heading):
            raise BadInput(f"its origin must be finite, got {[x, y, origin.heading]}")
        return OccupancyMap(cells, info.resolution, (x, y, origin.heading))


def create_map_source(node: SearchNode, mission: MissionSource | None = None) -> MapSource:
    """Return a live robot's map source: the topic, unless `map` or `area` is set."""
    return TopicMap(node, mission) if uses_map_topic(node.config) else FixedMap(node.scenario)
