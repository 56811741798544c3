"""Declaration for `transport_posterior`, which needs no clean air upwind of the source."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.declaration.building_requests import BuildingRequests
from sourceseek_ros.declaration.building_survey import BuildingSurvey
from sourceseek_ros.declaration.criteria import check_area
from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.declaration.reach import Reach
from sourceseek_ros.estimation.transport.estimator import TransportPosterior
from sourceseek_ros.estimation.transport.summary import MAX_RADIUS
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.measurement import CLEAR_SIGNAL_LEVEL, MeasurementUpdate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason

_MIN_SIGNAL = 4.0  # detection thresholds in the highest cell; drift can cause less
_MIN_SUPPORT_COUNT, _MIN_SUPPORT_FRACTION = 4, 0.1  # measurements near it, and their part of it
_MAX_RIVAL_FRACTION = 0.4  # of 1 - confidence, that may lie beyond the confirmation radius
_MAX_TAIL_PROBABILITY = 0.2  # beyond the confirmation radius, to accept a wide radius at once
_MIN_PEAK_AGE = 12.0  # s; a single strong puff looks like a source until it is measured again
# The accepted credible radius, in mesh cells, rises linearly between these ages in s of the peak.
_PEAK_AGES, _MAX_RADII = (25.0, 60.0, 170.0), (1.7, 2.8, MAX_RADIUS)


class BuildingDeclarer(Declarer):
    """Tests the candidate after each fit of the posterior."""

    estimator: TransportPosterior

    def __init__(self, estimator: TransportPosterior, free_space: FreeSpace) -> None:
        super().__init__(estimator)
        self._reach, self._survey = Reach(free_space), BuildingSurvey(estimator, free_space)
        self._requests = BuildingRequests(estimator, self._survey)
        self._fit_count = 0
        self._previous_position: FloatArray | None = None  # of the last fit, if it was localized
        self._failure: Reason | None = Reason.NOT_LOCALIZED

    def apply_update(self, update: MeasurementUpdate, latest: Mapping[int, Reading]) -> None:
        self._reach.latest = latest.values()
        positions = np.array([reading.position for reading in latest.values()])
        self._survey.update_reachability(positions)
        time = update.added[-1].time
        if self.estimator.fit_count != self._fit_count:
            self._fit_count = self.estimator.fit_count
            peak_age = max(time - self.estimator.pool.find_peak_time(), 0.0)
            self._failure = self._check_candidate(peak_age)
            if self._failure is None:
                self.estimator.run_wind_test()
                self._failure = self._check_candidate(peak_age)
            is_localized = self._failure in (None, Reason.UNCONFIRMED)
            position = self.estimator.get_candidates()[0].position
            self._previous_position = position if is_localized else None
            self._requests.apply_fit(self._failure, peak_age)
        self.request = self._requests.update_request(positions, time)

    def get_estimate(self) -> Estimate:
        estimate, height = super().get_estimate(), self.estimator.height
        if estimate.found and height and height.is_uncertain:
            reason = Reason.UNCERTAIN_HEIGHT
            return replace(estimate, note=reason.format_note(), reason=reason)
        return estimate

    def find_failure(self, candidate: Candidate) -> Reason | None:
        return self._failure

    def format_note(self, reason: Reason, candidate: Candidate) -> str:
        note = super().format_note(reason, candidate)
        return self._reach.add_heading(note, reason, candidate.position)

    def _check_candidate(self, peak_age: float) -> Reason | None:
        candidate, previous = self.estimator.get_candidates()[0], self._previous_position
        if reason := self._check_signal() or self._check_localization(candidate, peak_age):
            return reason
        if len(self._survey.find_missing_cells(candidate.position)):
            return Reason.UNCONFIRMED
        max_shift = max(self.estimator.mesh.cell_size, candidate.credible_radius / 3)
        if previous is None or compute_distance(previous, candidate.position) > max_shift:
            return Reason.UNCONFIRMED
        return Reason.UNCONFIRMED if peak_age < _MIN_PEAK_AGE else None

    def _check_signal(self) -> Reason | None:
        """Require a clear peak that several measurements support, so that no outlier decides."""
        statistics, max_distance = self.estimator.statistics, 2 * self.settings.confirmation_radius
        cell = statistics.find_highest_cell()
        peak, centre = statistics.signals[cell], statistics.mesh.centres[cell]
        min_value = max(CLEAR_SIGNAL_LEVEL, _MIN_SUPPORT_FRACTION * peak)
        support_count = sum(
            m.value > min_value and compute_distance(m.position, centre) <= max_distance
            for m in self.estimator.pool.measurements
        )
        is_clear = peak >= _MIN_SIGNAL and support_count >= _MIN_SUPPORT_COUNT
        return None if is_clear else Reason.WEAK_PEAK

    def _check_localization(self, candidate: Candidate, peak_age: float) -> Reason | None:
        """Require declaration.radius at first, and accept a wider one as the peak ages.

        A sensor below or above the leak cannot do better, however long it searches. For the same
        reason, a longer search seldom removes the tail of an otherwise narrow posterior.
        """
        settings = self.settings
        if reason := check_area(candidate, settings):
            return reason
        if candidate.is_stable and not self._reach.is_reachable(candidate.position):
            return Reason.UNREACHABLE
        is_unique = candidate.rival_probability <= _MAX_RIVAL_FRACTION * (1 - settings.confidence)
        if candidate.credible_radius <= settings.radius and is_unique:
            return None
        cell_size = self.estimator.mesh.cell_size
        max_radius = cell_size * float(np.interp(peak_age, _PEAK_AGES, _MAX_RADII, 0))
        is_narrow = candidate.rival_probability <= _MAX_TAIL_PROBABILITY
        if is_narrow and candidate.compute_source().radius_95 <= cell_size * MAX_RADIUS:
            max_radius = cell_size * MAX_RADIUS
        return None if candidate.credible_radius <= max_radius else Reason.NOT_LOCALIZED
