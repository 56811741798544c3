"""Evaluation of a run against the ground truth."""

import itertools
from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, compute_norms
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.simulation.worlds.base import InitialConditions
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.result import Result


@dataclass(frozen=True)
class TerminationConfig:
    """When a run ends, and what counts as success."""

    ending: str  # "declared", "reached" or "time"
    period: float  # s
    step_limit: int
    tolerance: float  # m
    nu: float = 0.0  # above 0, the goal is any position where `field` is at least `nu`
    field: Field | None = None  # the ground truth

    @property
    def goal_radius(self) -> float:
        """`tolerance` plus a rounding margin, so that 0 means the source's own cell."""
        return self.tolerance + 1e-9

    def select_targets(self, sources: FloatArray) -> FloatArray:
        """Return the `sources` that count: a robot must reach the strongest, or declare any."""
        return sources[:1] if self.ending == "reached" else sources

    def is_goal(self, position: FloatArray, sources: FloatArray) -> bool:
        if self.nu and self.field:
            return bool(self.field.compute_total_signal(position, sources) >= self.nu)
        return any(
            compute_distance(position, source) <= self.goal_radius
            for source in self.select_targets(sources)
        )


class Evaluator:
    """Records the true paths of one run, and computes its Result."""

    def __init__(
        self,
        free_space: FreeSpace,
        initial_conditions: InitialConditions,
        termination: TerminationConfig,
    ) -> None:
        if termination.nu and termination.field is None:
            raise BadInput(f"a simulation with nu = {termination.nu:g} needs a world.field")
        self.free_space, self.termination = free_space, termination
        self.initial_conditions = initial_conditions
        self._segments = [[start.position[None]] for start in initial_conditions.starts]
        self._arrival_position: FloatArray | None = None

    def record_path(self, robot: int, segment: FloatArray) -> None:
        """Append the (n, 2) `segment` to `robot`'s path. All robots share their sample times."""
        self._segments[robot].append(segment)
        if (
            self.termination.ending == "reached"
            and self._arrival_position is None
            and len(self.initial_conditions.sources)
        ):
            position = segment[-1]
            if self.termination.is_goal(position, self.initial_conditions.sources):
                self._arrival_position = position

    @property
    def arrival_estimate(self) -> Estimate | None:
        """The estimate once a robot is at the goal, if `ending` is "reached"; otherwise None."""
        if self._arrival_position is None:
            return None
        radius = self.termination.tolerance
        if self.termination.nu:  # the target set may extend far from the source
            radius = compute_distance(self._arrival_position, self.initial_conditions.sources[0])
        return Estimate(True, (Source(self._arrival_position, radius),))

    def get_paths(self) -> list[FloatArray]:
        return [np.concatenate(segments) for segments in self._segments]

    def compute_result(self, estimate: Estimate, steps: int) -> Result:
        tracks, termination = self.get_paths(), self.termination
        truth = self.initial_conditions.sources
        found = (
            self._arrival_position is not None
            if termination.ending == "reached"
            else estimate.found
        )
        declared_sources = estimate.sources[:1] if found and len(truth) else ()
        return Result(
            found=found,
            sources=estimate.sources,
            note=estimate.note,
            truth=truth,
            steps=steps,
            seconds=steps * termination.period,
            collisions=count_collisions(self.free_space, tracks),
            path_length=sum(float(compute_norms(track[1:] - track[:-1]).sum()) for track in tracks),
            success=any(termination.is_goal(source.position, truth) for source in declared_sources),
            nu=termination.nu,
            findings=estimate.findings,
        )


def count_collisions(free_space: FreeSpace, tracks: list[FloatArray]) -> int:
    """Count the contacts that begin between a robot's disc and a wall or another robot."""
    radius = free_space.radius
    contacts = [free_space.region.compute_clearance(track) < radius for track in tracks]
    contacts += [compute_norms(a - b) < 2 * radius for a, b in itertools.combinations(tracks, 2)]
    return sum(map(_count_rising_edges, contacts))


def _count_rising_edges(is_in_contact: BoolArray) -> int:
    return int(is_in_contact[0]) + int(np.count_nonzero(is_in_contact[1:] > is_in_contact[:-1]))
