"""The answer of a search, and the accuracy that it must reach."""

import math
from dataclasses import dataclass

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.settings import setting
from sourceseek_ros.types.finding import Finding
from sourceseek_ros.types.reason import Reason

MIN_LOG_BAYES_FACTOR = math.log(100)  # for a source over none: "decisive" on Jeffreys' scale
MIN_CONFIRMATION_RADIUS = 0.5  # m; a robot cannot resolve a smaller area by driving round it


@dataclass(frozen=True)
class DeclarationSettings:
    radius: float = setting(
        0.3, "A source is declared once it is localized to within this distance.", unit="m", above=0
    )
    confidence: float = setting(
        0.95, "The probability that must lie within that distance.", above=0, below=1
    )

    @property
    def confirmation_radius(self) -> float:
        """The radius in m of the area that one confirmation visit tests."""
        return max(MIN_CONFIRMATION_RADIUS, self.radius)


@dataclass(frozen=True)
class Source:
    position: FloatArray  # m, [x, y]
    radius_95: float  # m; the source is within this horizontal distance with probability 0.95
    strength: float | None = None  # in the model's unit; None if it is not inferred
    z: float | None = None  # m; None if the height is not inferred
    z_95: tuple[float, float] | None = None  # m; z is between these bounds with probability 0.95
    position_error: float = 0.0  # m, of the sensors near it; the pipeline adds it to radius_95


@dataclass(frozen=True)
class Estimate:
    found: bool
    sources: tuple[Source, ...] = ()  # strongest first; best guesses if `found` is false
    note: str = ""  # for users: the text of `reason`, with any details
    reason: Reason | None = None  # why nothing was found, or why the search is incomplete
    findings: tuple[Finding, ...] = ()  # about the sensors and the model, also if `found`
