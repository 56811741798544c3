"""Measurement requests for `transport_posterior`: exploration, and the survey of a candidate."""

from enum import Enum, auto

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.declaration.building_survey import BuildingSurvey
from sourceseek_ros.estimation.transport.estimator import TransportPosterior
from sourceseek_ros.progress import ProgressChecker
from sourceseek_ros.types.reason import Reason

_PLANNING_TIME = 30.0  # s after a new peak, for which the planner follows the plume
_PHASE_DURATION = 60.0  # s; after a new peak, phases of surveying and exploring alternate
_MIN_UNEXPLORED_PROBABILITY = 0.05  # for the first exploring phase; later ones need less
_BLOCKED_TIMEOUT = 20.0  # s without motion, after which a request is abandoned


class _Mode(Enum):
    EXPLORE = auto()
    SURVEY = auto()
    CONFIRM = auto()
    PLAN = auto()  # no request: the planner is in control


_ARRIVAL_DISTANCES = {_Mode.EXPLORE: 1.0, _Mode.SURVEY: 0.5, _Mode.CONFIRM: 0.5}  # mesh cells


class BuildingRequests:
    """Selects a mode after each fit, and requests one cell at a time."""

    def __init__(self, estimator: TransportPosterior, survey: BuildingSurvey) -> None:
        self._estimator, self._survey = estimator, survey
        self._motion_progress = ProgressChecker(estimator.mesh.cell_size, _BLOCKED_TIMEOUT)
        self._mode = _Mode.EXPLORE
        self._cell: int | None = None  # the requested one
        self._is_outdated = False  # whether the posterior changed since `_cell` was selected

    def apply_fit(self, failure: Reason | None, peak_age: float) -> None:
        """`failure` is why the candidate is not declared, and `peak_age` is in s."""
        self._mode = self._select_mode(failure, peak_age)
        self._is_outdated = self._estimator.has_signal
        if self._mode is _Mode.PLAN:
            self._motion_progress.reset()
            self._cell = None

    def update_request(self, positions: FloatArray, time: float) -> FloatArray | None:
        """Return where to measure next, for robots at `positions`."""
        if self._cell is not None and self._has_request_ended(self._cell, positions, time):
            self._survey.record_request(self._cell)
            self._motion_progress.reset()
            self._cell = None
        if self._mode is not _Mode.PLAN and (self._cell is None or self._is_outdated):
            self._cell, self._is_outdated = self._select_cell(positions), False
        return None if self._cell is None else self._survey.goals[self._cell].copy()

    def _select_mode(self, failure: Reason | None, peak_age: float) -> _Mode:
        if not self._estimator.has_signal:
            return _Mode.EXPLORE
        if failure is Reason.UNCONFIRMED:
            return _Mode.CONFIRM
        if peak_age < _PLANNING_TIME and not self._estimator.get_candidates()[0].is_stable:
            return _Mode.PLAN
        phase = int(peak_age // _PHASE_DURATION)
        is_exploring = phase % 2 and (
            self._survey.compute_unexplored_probability() > _MIN_UNEXPLORED_PROBABILITY / phase**2
        )
        return _Mode.EXPLORE if is_exploring else _Mode.SURVEY

    def _select_cell(self, positions: FloatArray) -> int | None:
        if not self._estimator.has_signal:
            return self._survey.select_sweep_cell(positions)
        is_exploring = self._mode is _Mode.EXPLORE
        if not is_exploring and (cell := self._survey.select_peak_cell(positions)) is not None:
            return cell
        if self._mode is _Mode.CONFIRM:
            centre = self._estimator.get_candidates()[0].position
            if (cell := self._survey.select_missing_cell(centre, positions)) is not None:
                return cell
        return self._survey.select_probable_cell(positions, is_exploring)

    def _has_request_ended(self, cell: int, positions: FloatArray, time: float) -> bool:
        """Return whether the nearest robot has arrived at `cell`, or is blocked."""
        distances = compute_norms(positions - self._survey.goals[cell])
        if distances.min() <= _ARRIVAL_DISTANCES[self._mode] * self._estimator.mesh.cell_size:
            return True
        return self._motion_progress.is_stationary(positions[distances.argmin()], time)
