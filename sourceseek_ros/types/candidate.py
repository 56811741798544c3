"""A possible source, as an estimator presents it to the declaration criteria."""

from collections.abc import Callable
from typing import NamedTuple

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.reason import Reason

MIN_STABLE_PROBABILITY = 0.8  # within the confirmation radius, for a candidate to merit a visit


class Candidate(NamedTuple):
    position: FloatArray  # m
    credible_radius: float  # m; holds the source with probability declaration.confidence
    compute_source: Callable[[], Source]  # deferred, because the criteria run after every step
    outside_probability: float = 0.0  # that the source is outside the search area
    rival_probability: float = 0.0  # that it is well beyond declaration.radius from `position`
    # Returns why the model does not explain the readings, if it does not. Deferred too.
    find_misfit: Callable[[], Reason | None] = lambda: None
    peak_width: float = 0.0  # m from `position` at which the signal has halved; 0 if unknown
    is_stable: bool = False  # converged enough to justify a confirmation visit
    is_optional: bool = False  # reported if it meets the criteria, and otherwise ignored

    @classmethod
    def from_source(cls, source: Source, credible_radius: float) -> "Candidate":
        return cls(source.position, credible_radius, lambda: source)
