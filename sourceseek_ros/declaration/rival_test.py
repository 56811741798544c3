"""Measurement requests that tell a candidate from its rivals under another strength or shape.

A planner assumes the nominal model, so it stays on the candidate. There a stronger source farther
away gives the same counts, and so does a background that has risen.
"""

from collections import deque
from collections.abc import Mapping

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.declaration.criteria import (
    check_evidence,
    check_radius,
    check_rival_mode,
    find_failure,
)
from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.declaration.reach import Reach
from sourceseek_ros.estimation.model_checks.spikes import REVISIT_DELAY
from sourceseek_ros.estimation.model_mixture import ModelMixture
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason

# Distances are in units of declaration.radius.
_RING = np.exp(2j * np.pi * np.arange(12) / 12).view(float).reshape(-1, 2)
_OFFSETS = np.vstack([1.5 * _RING, 3 * _RING])  # of the positions that may be requested
_TRAVEL_SCALE = 3.0  # distance to a position that halves its value
_MAX_REQUEST_AGE = 4  # measurements of each robot, after which a position is selected again
_MIN_REVISIT_COUNT = 3  # measurements, which suffice to expose a burst
_HISTORY_LENGTH = 400  # measurements; bounds the cost


class RivalTestDeclarer(Declarer):
    """If the nominal model is refuted, a robot must also measure at the candidate twice."""

    estimator: ModelMixture

    def __init__(self, estimator: ModelMixture, free_space: FreeSpace) -> None:
        super().__init__(estimator)
        self._free_space, self._reach = free_space, Reach(free_space)
        self._visits: deque[tuple[float, ...]] = deque(maxlen=_HISTORY_LENGTH)  # x, y, time
        self._request_age = 0

    def apply_update(self, update: MeasurementUpdate, latest: Mapping[int, Reading]) -> None:
        self._reach.latest, measurement = latest.values(), update.added[-1]
        self._visits.append((*measurement.position.tolist(), measurement.time))
        self._request_age += 1
        candidate, radius = self.estimator.leading_candidate, self.settings.radius
        if not candidate.credible_radius <= radius:
            self.request = None
        elif self._needs_revisit(candidate.position):
            self.request = self._reach.find_nearest(candidate.position)[0]
        elif not self._has_rivals():
            self.request = None
        elif (
            self.request is None
            or self._request_age > _MAX_REQUEST_AGE * len(latest)
            or compute_distance(measurement.position, self.request) < radius / 2
        ):
            self.request, self._request_age = self._select_request(candidate, measurement), 0

    def is_finished(self) -> bool:
        return self.estimator.leading_candidate.is_stable and super().is_finished()

    def find_failure(self, candidate: Candidate) -> Reason | None:
        if reason := super().find_failure(candidate):
            return reason
        return Reason.UNCONFIRMED if self._needs_revisit(candidate.position) else None

    def format_note(self, reason: Reason, candidate: Candidate) -> str:
        note = super().format_note(reason, candidate)
        return self._reach.add_heading(note, reason, candidate.position)

    def _has_rivals(self) -> bool:
        candidate = self.estimator.get_candidates()[0]
        reason = find_failure((check_radius, check_rival_mode), candidate, self.settings)
        return bool(reason or check_evidence(self.estimator.get_log_bayes_factor()))

    def _needs_revisit(self, position: FloatArray) -> bool:
        if self.estimator.leader is self.estimator.nominal:
            return False
        visits, target = np.array(self._visits), self._reach.find_nearest(position)[0]
        times = visits[compute_norms(visits[:, :2] - target) <= self.settings.radius, 2]
        is_later = times > times.min(initial=np.inf) + REVISIT_DELAY
        return bool(is_later.sum() < _MIN_REVISIT_COUNT)

    def _select_request(self, candidate: Candidate, measurement: Measurement) -> FloatArray:
        centre, radius = candidate.position, self.settings.radius
        start = self._reach.find_nearest(centre)[1]
        targets = self._free_space.find_nearest_reachable(centre + radius * _OFFSETS, start)
        powers = self.estimator.compute_test_powers(centre, targets, measurement.exposure)
        return targets[
            (powers / (_TRAVEL_SCALE * radius + compute_norms(targets - start))).argmax()
        ]
