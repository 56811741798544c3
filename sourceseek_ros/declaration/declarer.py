"""The decision whether an estimator's candidates are declared as sources."""

from collections.abc import Mapping, Sequence

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.declaration.criteria import DEFAULT_CRITERIA, check_evidence, find_failure
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.inference.credible_region import create_grid_source
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.measurement import MeasurementUpdate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason

_IMPRECISE_REASONS = (Reason.NOT_LOCALIZED, Reason.RIVAL_MODE)  # a misfit is their likely cause


class Declarer:
    """Applies the default criteria. Subclasses add criteria, and request the measurements for them.

    Only `apply_update` changes a later answer, so replaying the readings reproduces the state.
    """

    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.settings = estimator, estimator.context.declaration
        self.request: FloatArray | None = None  # where the nearest robot must measure next

    def apply_update(self, update: MeasurementUpdate, latest: Mapping[int, Reading]) -> None:
        """Update `request`. The estimator already includes `update`."""

    def is_finished(self) -> bool:
        """Return whether every source is declared. This is cheaper than `get_estimate`."""
        if check_evidence(self.estimator.get_log_bayes_factor()):
            return False
        candidates = self._list_candidates()
        return bool(candidates) and not any(map(self.find_failure, candidates))

    def get_estimate(self) -> Estimate:
        candidates = self._list_candidates()
        if not candidates:
            return Estimate(False, (), Reason.NO_SIGNAL.format_note(), Reason.NO_SIGNAL)
        reason = check_evidence(self.estimator.get_log_bayes_factor())
        if reason := reason or self.find_failure(candidates[0]):
            if reason in _IMPRECISE_REASONS:
                reason = candidates[0].find_misfit() or reason
            guesses = tuple(self._compute_guess(candidate, reason) for candidate in candidates)
            return Estimate(False, guesses, self.format_note(reason, candidates[0]), reason)
        return self._declare_sources(candidates)

    def find_failure(self, candidate: Candidate) -> Reason | None:
        return find_failure(DEFAULT_CRITERIA, candidate, self.settings)

    def format_note(self, reason: Reason, candidate: Candidate) -> str:
        x, y = candidate.position.tolist()
        return reason.format_note(x=x, y=y, radius=self.settings.radius)

    def is_radius_valid(self, candidate: Candidate) -> bool:
        """Return whether the posterior's radius holds for an undeclared `candidate`."""
        return not candidate.find_misfit()

    def _compute_guess(self, candidate: Candidate, reason: Reason) -> Source:
        """Return a best guess. Unless its model can be trusted, its radius is the prior's."""
        source, context = candidate.compute_source(), self.estimator.context
        if reason is not Reason.NO_SIGNAL and self.is_radius_valid(candidate):
            return source
        prior = create_grid_source(context.grid, np.exp(context.log_prior), source.position)
        return Source(source.position, max(source.radius_95, prior.radius_95))

    def _list_candidates(self) -> list[Candidate]:
        return [
            candidate
            for candidate in self.estimator.get_candidates()
            if not (candidate.is_optional and self.find_failure(candidate))
        ]

    def _declare_sources(self, candidates: Sequence[Candidate]) -> Estimate:
        """Declare the candidates that meet the criteria, and name the others in the note."""
        sources, notes = [], []
        for candidate in candidates:
            source = candidate.compute_source()
            if self.find_failure(candidate):
                x, y = source.position.tolist()
                notes.append(
                    Reason.FURTHER_SOURCE.format_note(x=x, y=y, radius_95=source.radius_95)
                )
            else:
                sources.append(source)
        reason = Reason.FURTHER_SOURCE if notes else None
        return Estimate(True, tuple(sources), "; ".join(notes), reason)
