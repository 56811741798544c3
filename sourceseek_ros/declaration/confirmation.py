"""Declaration only after a robot has visited the candidate and tested the signal's contrast."""

import heapq
import math
from collections.abc import Collection, Mapping

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.declaration.contrast import has_count_contrast, has_level_contrast
from sourceseek_ros.declaration.criteria import check_area, check_evidence
from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.declaration.reach import Reach
from sourceseek_ros.declaration.stations import StationTour, plan_stations
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.models.fields.gaussian_plume import CALM_WIND_SPEED
from sourceseek_ros.models.sensors.intermittent import IntermittentSettings
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import MIN_CONFIRMATION_RADIUS
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason

_CONFIRMATION_LIFETIME = 20.0  # s; a confirmation that leads to no declaration by then is repeated
_MAX_PEAK_WIDTH = 0.5  # m; a wider peak, such as a raised source's, needs a larger tour
_MAX_REJECTION_COUNT = 1  # failed visits that a right model may cause by chance
_MAX_OUTLIER_COUNT = 4  # measurements that may exceed the highest real signal
_MAX_CANDIDATE_SHIFT = 0.6  # confirmation radii; a visit does not cover a candidate that moved more


class ConfirmingDeclarer(Declarer):
    """`analog` holds an analog sensor's time constants, and is None for a counter."""

    def __init__(
        self, estimator: Estimator, free_space: FreeSpace, analog: IntermittentSettings | None
    ) -> None:
        super().__init__(estimator)
        self._free_space, self._analog, self._reach = free_space, analog, Reach(free_space)
        self._max_shift = _MAX_CANDIDATE_SHIFT * self.settings.confirmation_radius
        self._latest: Mapping[int, Reading] = {}
        self._tour: StationTour | None = None
        self._confirmed_position: FloatArray | None = None
        self._expiry_time = math.inf
        self._rejection_count = 0

    def apply_update(self, update: MeasurementUpdate, latest: Mapping[int, Reading]) -> None:
        self._latest, self._reach.latest = latest, latest.values()
        has_signal = not check_evidence(self.estimator.get_log_bayes_factor())
        if has_signal and (candidates := self.estimator.get_candidates()):
            if update.added[-1].time > self._expiry_time and not self.is_finished():
                self._confirmed_position = None
            if self._tour:
                self._continue_tour(self._tour, candidates[0], update)
            elif self._needs_visit(candidates[0]):
                self._tour = self._plan_tour(candidates[0], update)
        else:
            self._tour = None
        self.request = self._tour.request if self._tour else None

    def is_finished(self) -> bool:
        return self._confirmed_position is not None and super().is_finished()

    def find_failure(self, candidate: Candidate) -> Reason | None:
        if self._is_confirmed(candidate.position):
            return super().find_failure(candidate)
        if reason := check_area(candidate, self.settings):
            return reason
        is_reachable = self._reach.is_reachable(candidate.position)
        return Reason.UNCONFIRMED if is_reachable else Reason.UNREACHABLE

    def is_radius_valid(self, candidate: Candidate) -> bool:
        """An estimator without a model has no radius, and failed visits refute a model's."""
        has_model = self.estimator.needs_model and self._rejection_count <= _MAX_REJECTION_COUNT
        return has_model and super().is_radius_valid(candidate)

    def format_note(self, reason: Reason, candidate: Candidate) -> str:
        note = super().format_note(reason, candidate)
        return self._reach.add_heading(note, reason, candidate.position)

    def _needs_visit(self, candidate: Candidate) -> bool:
        return candidate.is_stable and self.find_failure(candidate) is Reason.UNCONFIRMED

    def _plan_tour(self, candidate: Candidate, update: MeasurementUpdate) -> StationTour:
        position, wind = candidate.position, update.added[-1].winds[-1]
        has_wind = self.estimator.is_advected and compute_norms(wind) > CALM_WIND_SPEED
        scale = self.settings.confirmation_radius / MIN_CONFIRMATION_RADIUS
        scale = max(scale, candidate.peak_width / _MAX_PEAK_WIDTH)
        layout = plan_stations(
            position,
            wind if has_wind else None,
            self._compute_signal_offset(position, update.history),
            self._free_space,
            self._reach.find_nearest(position)[1],
            scale,
        )
        return StationTour(layout, round(self._analog.rise_time) if self._analog else 0)

    def _continue_tour(
        self, tour: StationTour, candidate: Candidate, update: MeasurementUpdate
    ) -> None:
        """Record the new measurements, and confirm or reject the position once the tour ends."""
        # The dwell counts and the test for a robot at rest assume one sensor on each robot.
        measurements = [m for m in update.added if m.sensor == self._latest[m.robot].sensor]
        if update.is_reset:
            measurements = [m for m in measurements if m is update.added[-1]]
        for measurement in measurements:
            tour.add_measurement(measurement)
        position = tour.layout.centre
        shift = compute_distance(candidate.position, position) / self._max_shift
        if tour.request is not None and shift <= 2 and not tour.is_first_station_empty():
            return
        self._tour = None
        if shift >= 1:
            return  # the candidate has moved, so the tour says nothing about it
        if self._has_contrast(tour, update.history):
            self._confirmed_position = position
            self._expiry_time = update.added[-1].time + _CONFIRMATION_LIFETIME
        else:
            self._rejection_count += 1
            self.estimator.reject_candidate(position)

    def _has_contrast(self, tour: StationTour, history: Collection[Measurement]) -> bool:
        if self._analog is None:
            return has_count_contrast(tour)
        values = (measurement.value for measurement in history)
        return has_level_contrast(tour, heapq.nlargest(_MAX_OUTLIER_COUNT + 1, values)[-1])

    def _compute_signal_offset(
        self, position: FloatArray, history: Collection[Measurement]
    ) -> FloatArray:
        """Return the mean offset from `position` of the detections near it, weighted by value."""
        detections = [measurement for measurement in history if measurement.is_detection]
        if not (detections and self.estimator.is_advected):
            return np.zeros(2)
        offsets = np.array([detection.position for detection in detections]) - position
        is_near = compute_norms(offsets) < 2 * self.settings.confirmation_radius
        weights = is_near * [detection.value for detection in detections]
        return weights @ offsets / max(weights.sum(), 1)

    def _is_confirmed(self, position: FloatArray) -> bool:
        confirmed = self._confirmed_position
        return confirmed is not None and compute_distance(position, confirmed) < self._max_shift
