"""Moves a running estimator to a changed map, with its evidence and without pausing it."""

import time

from sourceseek_ros.arrays import compute_norms
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.occupancy_map import MAX_SOURCE_DEPTH
from sourceseek_ros.navigation.obstacle_layer import find_free_positions
from sourceseek_ros.ros.inputs.map import MapSource
from sourceseek_ros.ros.inputs.mission import MissionSource
from sourceseek_ros.ros.mission_estimator import MissionEstimator
from sourceseek_ros.ros.reading_store import ReadingStore
from sourceseek_ros.ros.replay import Replay
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.reason import Reason

_SLICE_DURATION = 0.15  # s of replay for each call; with one fit, this delays a new reading
_BACKOFF_FACTOR = 5  # wait this multiple of a replay's duration before the next replay


class MapFollower:
    """Replays the stored readings on the new map, while the estimator continues on the old one.

    A replay is completed even if the map changes again, so frequent changes cannot starve it.
    """

    def __init__(self, map_source: MapSource, mission: MissionSource, store: ReadingStore) -> None:
        self._map_source, self._mission, self._store = map_source, mission, store
        self.problem = ""  # a diagnostic; empty unless the estimator rejected the latest map
        self._replay: Replay | None = None
        self._rejected_scenario: Scenario | None = None
        self._next_start_time = 0.0
        mission.add_listener(self._reset)

    def update_estimator(self, estimator: MissionEstimator) -> None:
        """Start a replay or run one slice of it, if the map has changed. Call it periodically."""
        if (replay := self._replay) is None:
            scenario = self._map_source.scenario
            is_new = scenario not in (estimator.scenario, self._rejected_scenario)
            if scenario and is_new and time.monotonic() >= self._next_start_time:
                self._start_replay(scenario, estimator)
        elif replay.run_slice(_SLICE_DURATION):
            estimator.adopt_replay(replay)
            self._replay = None
            self._next_start_time = time.monotonic() + _BACKOFF_FACTOR * replay.duration

    def _start_replay(self, scenario: Scenario, estimator: MissionEstimator) -> None:
        self._reset()
        try:
            _validate_guess_is_mapped(estimator.get_estimate(), estimator.scenario, scenario)
            self._replay = Replay(scenario, self._mission.geofence, self._store.readings)
        except BadInput as error:
            self._rejected_scenario = scenario
            self.problem = f"the estimator keeps the previous map: {error}"

    def _reset(self) -> None:
        self._replay, self._rejected_scenario, self.problem = None, None, ""


def _validate_guess_is_mapped(estimate: Estimate, old: Scenario, new: Scenario) -> None:
    """Raise BadInput if the map of `new` has lost the floor round the best guess.

    On that map, the same readings would place the source at the nearest remaining floor.
    """
    if estimate.reason is Reason.NO_SIGNAL or not estimate.sources:
        return
    position = estimate.sources[0].position
    old_distance, new_distance = (
        compute_norms(find_free_positions(scenario.free_space, None) - position).min()
        for scenario in (old, new)
    )
    if new_distance - old_distance > MAX_SOURCE_DEPTH + new.free_space.inflation_radius:
        x, y = position.tolist()
        raise BadInput(f"the new one has no floor near the best guess at ({x:.1f}, {y:.1f})")
