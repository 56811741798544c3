"""The outcome of a simulated search."""

from dataclasses import dataclass

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.finding import Finding


@dataclass(frozen=True)
class Result:
    found: bool
    sources: tuple[Source, ...]  # strongest first; the best guess if nothing was found
    note: str
    truth: FloatArray  # (n, 2), strongest first
    steps: int
    seconds: float  # of mission time
    collisions: int
    path_length: float  # m, of all robots together
    success: bool  # found within the tolerance of a source or, with nu, in the target set
    nu: float  # if above 0, the goal was any position with at least this signal
    findings: tuple[Finding, ...] = ()

    @property
    def error(self) -> float | None:
        """The distance from the first reported source to the nearest true one."""
        if not self.sources or not len(self.truth):
            return None
        return min(compute_distance(self.sources[0].position, true) for true in self.truth)
