"""Estimation for one mission, and the schedule on which it is published."""

from sourceseek_ros.ros.conversions.geometry import NS_PER_SECOND, seconds_to_ns
from sourceseek_ros.ros.inputs.mission import MissionSource
from sourceseek_ros.ros.outputs.estimate import EstimatePublisher
from sourceseek_ros.ros.replay import Replay
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.finding import Finding
from sourceseek_ros.types.reading import Reading

_MIN_BELIEF_INTERVAL = 0.9  # periods; below 1 because real stamps jitter


class MissionEstimator:
    """Publishes a Belief once per period however fast readings arrive, because it is large.

    It continues the completed `replay`. Call `record_reading` for each reading that it accepted.
    """

    def __init__(
        self, replay: Replay, mission: MissionSource, publisher: EstimatePublisher
    ) -> None:
        self.mission_id, self._publisher = mission.id, publisher
        self.is_finished = False
        self.findings: tuple[Finding, ...] = ()  # of the last published Estimate
        self._time_limit_ns = mission.time_limit_ns
        period_ns = seconds_to_ns(replay.scenario.general.period)
        self._min_belief_interval_ns = _MIN_BELIEF_INTERVAL * period_ns
        self._first_stamp_ns: int | None = None
        self._latest_stamp_ns = 0
        self._belief_stamp_ns: int | None = None
        publisher.display.clear_readings()
        self.adopt_replay(replay)

    def adopt_replay(self, replay: Replay) -> None:
        """Continue with the map and the pipeline of `replay`, which holds all readings so far."""
        self.scenario, self._pipeline = replay.scenario, replay.pipeline
        self._belief: Belief = self._pipeline.get_belief()
        # Pending: the last published Belief lacks a reading, or is for another map.
        self._is_belief_pending, self._is_estimate_pending = bool(self._belief.latest), True
        self._publisher.display.set_bounds(self.scenario.grid.bounds)

    def add_reading(self, reading: Reading, stamp_ns: int) -> bool:
        """Return False for a duplicate. An invalid `reading` raises BadInput and has no effect."""
        if not self._pipeline.add_reading(reading):
            return False
        self.record_reading(reading, stamp_ns)
        return True

    def record_reading(self, reading: Reading, stamp_ns: int) -> None:
        """Display `reading`, which the pipeline holds, and advance the mission's time."""
        self._publisher.display.add_reading(reading)
        self._latest_stamp_ns = max(self._latest_stamp_ns, stamp_ns)
        if self._first_stamp_ns is None:
            self._first_stamp_ns = stamp_ns
        self._is_belief_pending = True

    def get_estimate(self) -> Estimate:
        return self._pipeline.get_estimate()

    def hold_belief(self) -> None:
        """Publish no Belief until the next reading, as the current step has more readings."""
        self._is_belief_pending = False

    def publish_belief_if_due(self) -> None:
        if (
            self._belief_stamp_ns is None
            or self._latest_stamp_ns - self._belief_stamp_ns >= self._min_belief_interval_ns
        ):
            self._publish_belief()

    def publish_pending(self) -> None:
        """Publish the Belief and the Estimate, each if it has changed."""
        if self._is_belief_pending:
            self._publish_belief()
        if self._is_estimate_pending:
            self._publish_estimate()

    def finish(self) -> None:
        """End the search, and publish its final Estimate unless it has already finished."""
        if not self.is_finished:
            self.is_finished, self._is_belief_pending = True, False
            self._publish_estimate()

    def _publish_belief(self) -> None:
        self.is_finished = self._should_finish()
        self._belief = self._pipeline.get_belief()
        self._belief_stamp_ns = stamp_ns = self._latest_stamp_ns
        self._publisher.publish_belief(self._belief, self.mission_id, self.is_finished, stamp_ns)
        self._is_belief_pending, self._is_estimate_pending = False, True
        if self.is_finished:
            self._publish_estimate()

    def _should_finish(self) -> bool:
        if self.scenario.general.ending == "declared" and self._pipeline.is_finished():
            return True
        assert self._first_stamp_ns is not None
        return self._latest_stamp_ns - self._first_stamp_ns >= self._time_limit_ns

    def _publish_estimate(self) -> None:
        self._is_estimate_pending = False
        estimate, stamp_ns = self.get_estimate(), self._latest_stamp_ns
        self.findings = estimate.findings
        self._publisher.publish_estimate(estimate, self.mission_id, self.is_finished, stamp_ns)
        self._publisher.display.publish_belief(self._belief, estimate, stamp_ns)
        if self._first_stamp_ns is not None and not self.is_finished:
            elapsed_seconds = (stamp_ns - self._first_stamp_ns) / NS_PER_SECOND
            self._publisher.log_progress(estimate, elapsed_seconds)
