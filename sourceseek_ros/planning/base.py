"""The planner interface: a belief, a pose and the latest reading give the next goal."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.models.measurement_model import MeasurementModel
from sourceseek_ros.motion.base import MotionProperties
from sourceseek_ros.settings import NoSettings
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.reading import Reading

_MOVE_HEADINGS = np.arange(8) * np.pi / 4  # rad; the candidate moves of continuous motion
_MOVE_DIRECTIONS = np.stack([np.cos(_MOVE_HEADINGS), np.sin(_MOVE_HEADINGS)], axis=-1)


@dataclass
class PlannerContext:
    """The inputs of a planner. `terrain` and `model` are replaced when the map changes."""

    terrain: FreeSpace
    model: MeasurementModel | None
    gait: MotionProperties

    def moves(self, position: FloatArray) -> FloatArray:
        """Return the candidate positions one decision from `position`, as (n, 2).

        For grid motion they are the neighbouring cells, in the order -x, +x, -y, +y. Otherwise they
        are the collision-free ones of eight points at `gait.lookahead_distance`. If there is none,
        the only candidate is `position`, or the nearest free one if that is in collision.
        """
        if self.gait.is_discrete:
            moves = self.terrain.graph.get_neighbour_centres(
                self.terrain.planning_grid.get_cell_index(position)
            )
        else:
            ring = position + self.gait.lookahead_distance * _MOVE_DIRECTIONS
            moves = ring[self.terrain.clear_lines(position, ring)]
        return moves if len(moves) else self.terrain.clip_to_free_space(position[None], position)


class Planner(ABC):
    """One robot's strategy for one search. A Navigator routes the robot to its goals."""

    Settings: ClassVar[type] = NoSettings
    needs_model: ClassVar[bool] = True  # if True, the Navigator also weights the belief
    estimator: ClassVar[str | None] = None  # for `estimator: auto`; None uses the Field's default

    def __init__(self, context: PlannerContext, settings: Any, rng: np.random.Generator) -> None:
        self.context, self.settings, self.rng = context, settings, rng

    @abstractmethod
    def decide(self, belief: Belief, pose: Pose, reading: Reading) -> FloatArray:
        """Return the next goal: a neighbouring position, or any other in the search area.

        The robot follows a shortest path to it, or to the nearest reachable position. This is
        called after every reading, except during a measurement request or a recovery move.
        """
