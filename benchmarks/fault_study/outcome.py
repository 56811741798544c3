"""The outcome of one run, and its comparison with the ground truth."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from benchmarks.fault_study.causes import CAUSES_BY_NAME, Cause
from sourceseek_ros.api import Estimate

MIN_TOLERANCE = 0.5  # m; a declaration this near a true source is never false


@dataclass(frozen=True)
class Outcome:
    """Unscored, so that a cached run stays valid when the scoring changes."""

    truth: list[list[float]] = field(default_factory=list)  # [x, y] in m
    sources: list[list[float]] = field(default_factory=list)  # [x, y, radius_95] in m
    is_declared: bool = False  # otherwise `sources` are best guesses
    note: str = ""
    reason_names: list[str] = field(default_factory=list)  # of the reason and the findings
    mission_time: float = 0.0  # s
    cpu_time: float = 0.0  # s
    exception: str = ""  # the traceback, if the run raised

    @classmethod
    def from_estimate(
        cls, estimate: Estimate, truth: list[list[float]], mission_time: float = 0.0
    ) -> "Outcome":
        sources = [[*map(float, s.position), float(s.radius_95)] for s in estimate.sources]
        reasons = [estimate.reason, *(finding.kind for finding in estimate.findings)]
        names = [reason.name for reason in reasons if reason]
        return cls(truth, sources, bool(estimate.found), estimate.note, names, mission_time)

    def compute_errors(self) -> list[tuple[float, float]]:
        """Return each source's distance to the nearest true source, and its radius_95."""
        return [
            (min((math.dist((x, y), true) for true in self.truth), default=math.inf), radius)
            for x, y, radius in self.sources
        ]

    def is_false(self) -> bool:
        """Whether a declared source has no true one within its radius_95 or MIN_TOLERANCE."""
        return self.is_declared and any(
            error > max(radius, MIN_TOLERANCE) for error, radius in self.compute_errors()
        )

    def is_found(self) -> bool:
        return self.is_declared and not self.is_false()

    def is_located(self) -> bool:
        """Whether it is found, with as many sources as are true and each inside a radius_95."""
        return (
            self.is_found()
            and len(self.sources) >= len(self.truth)
            and all(
                any(math.dist((x, y), true) <= radius for x, y, radius in self.sources)
                for true in self.truth
            )
        )

    def has_wrong_cause(self, true_causes: Collection[Cause]) -> bool:
        return any(
            CAUSES_BY_NAME[name].isdisjoint(true_causes)
            for name in self.reason_names
            if name in CAUSES_BY_NAME
        )
