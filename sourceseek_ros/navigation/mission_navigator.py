"""Navigation under a mission's geofence, a changing map and unmapped obstacles."""

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.models.measurement_model import MeasurementModel
from sourceseek_ros.navigation.navigator import Navigator
from sourceseek_ros.navigation.obstacle_layer import ObstacleLayer
from sourceseek_ros.navigation.team import Teammate
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.reading import Reading


class MissionNavigator:
    """Keeps a Navigator's free space up to date. `now` is in seconds, and expires obstacles.

    On a fixed map with no geofence and no obstacles, it returns the Navigator's own waypoints.
    """

    def __init__(self, navigator: Navigator, geofence: Region | None) -> None:
        self._navigator = navigator
        context = navigator.context
        self.motion, self._model = context.gait, context.model
        self._obstacle_layer = ObstacleLayer(context.terrain, geofence)

    @property
    def path(self) -> FloatArray:
        """The points from the waypoint to the goal; empty before the first waypoint."""
        return self._navigator.path

    @property
    def planning_grid(self) -> Grid:
        return self._navigator.context.terrain.planning_grid

    @property
    def last_failure(self) -> str:
        return self._navigator.last_failure

    def set_map(self, free_space: FreeSpace, model: MeasurementModel | None) -> None:
        """Use the map's `free_space` and `model` from the next waypoint on."""
        self._obstacle_layer.set_map(free_space)
        self._model = model

    def add_obstacles(self, points: FloatArray, now: float) -> bool:
        """Return whether `points` changed the free space, so that the path may be blocked."""
        if has_changed := self._obstacle_layer.add_obstacles(points, now):
            self._update_environment(now)
        return has_changed

    def compute_waypoint(
        self, belief: Belief, pose: Pose, reading: Reading, team: list[Teammate], now: float
    ) -> Pose:
        """Return the next waypoint, which leads into the geofence until the robot has entered."""
        entry_goal = self._obstacle_layer.update_entry_goal(pose.position)
        if entry_goal is not None:
            belief = belief._replace(request=entry_goal)
        self._update_environment(now)
        return self._navigator.compute_waypoint(belief, pose, reading, team)

    def reroute_from(self, pose: Pose) -> Pose:
        """Return the first waypoint of a new path from `pose` to the current goal."""
        return self._navigator.route_to(self.path[-1], pose, [])

    def penalize_current_goal(self) -> None:
        self._navigator.weighting.penalize_goal(self.path[-1])

    def _update_environment(self, now: float) -> None:
        free_space = self._obstacle_layer.get_free_space(now)
        if free_space is not self._navigator.context.terrain:
            self._navigator.set_environment(free_space, self._model)
