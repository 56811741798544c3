"""The search space for a wheeled robot near the source, where the exact position matters."""

import math

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.planning.base import PlannerContext
from sourceseek_ros.planning.lookahead.particle_sampling import ParticleSubset
from sourceseek_ros.planning.lookahead.search_spaces.coarse import select_coarse_graph
from sourceseek_ros.planning.lookahead.search_spaces.sampled import SampledSearchSpace
from sourceseek_ros.types.belief import Belief

_MAX_SOURCE_DISTANCE = 2.0  # lookahead distances; nearer than this, a coarse move is too long
# The last is not 180 degrees, where rounding would decide the direction of the turn.
_TURN_ANGLES = np.radians([0, 30, -30, 60, -60, 100, -100, 170])
_STEPS_PER_LOG_VARIANCE = 20.0  # steps to reduce the belief's variance by a factor of e
_MIN_VARIANCE = 0.2  # strides squared, below which a further reduction has little value


def is_near_source(context: PlannerContext, pose: Pose, subset: ParticleSubset) -> bool:
    """Return whether the robot is wheeled and near enough for LocalSearchSpace."""
    max_distance = _MAX_SOURCE_DISTANCE * context.gait.lookahead_distance
    return context.gait.is_wheeled and subset.compute_mean_distance(pose.position) < max_distance


class LocalSearchSpace(SampledSearchSpace):
    """One step deep. A node is the position after a turn and a drive for the rest of the step."""

    max_depth = 1
    replans_every_step = True

    def __init__(
        self, context: PlannerContext, belief: Belief, pose: Pose, subset: ParticleSubset
    ) -> None:
        free_space, motion = context.terrain, context.gait
        self._half_turn_steps = motion.half_turn_time / motion.period
        angles = np.append(0, _TURN_ANGLES)  # node 0 is the current pose
        headings = pose.heading + angles
        self._directions = np.stack([np.cos(headings), np.sin(headings)], -1)
        drive_fractions = np.maximum(1 - self._half_turn_steps * abs(angles) / math.pi, 0)[:, None]
        drive_fractions[0] = 0
        self.positions = pose.position + drive_fractions * motion.stride * self._directions
        self.spacing, self.start = motion.stride, 0
        super().__init__(context, belief, subset)

        waypoints = pose.position + motion.lookahead_distance * self._directions
        self._waypoints = free_space.clip_to_free_space(waypoints, pose.position)
        ends = pose.position + np.maximum(drive_fractions, 0.5) * motion.stride * self._directions
        is_clear = free_space.clear_lines(pose.position, ends)
        self._collision_free_nodes = [node for node in range(1, len(angles)) if is_clear[node]]

        graph = select_coarse_graph(context, belief, source_distance=0.0)
        cells = [free_space.graph.find_nearest_free_cell(position) for position in self.positions]
        min_path_lengths = graph.compute_min_path_lengths(
            graph.node_by_cell[cells].tolist(), graph.node_by_cell[self.cluster_cells]
        )
        self._min_path_steps = min_path_lengths / motion.stride
        offsets = (subset.cluster_positions - pose.position) / motion.stride
        self._moments = np.column_stack([offsets, compute_norms(offsets) ** 2]).astype(np.float32)

    def list_neighbours(self, node: int) -> list[int]:
        return self._collision_free_nodes

    def get_waypoints(self, nodes: list[int]) -> list[FloatArray]:
        """Return waypoints beyond `nodes`, so that the robot does not brake."""
        return list(self._waypoints[nodes])

    def compute_steps_to_clusters(self, nodes: list[int]) -> FloatArray:
        offsets = (self.subset.cluster_positions - self.positions[nodes, None]) / self.spacing
        direct_steps = compute_norms(offsets)
        cosines = (offsets @ self._directions[nodes, :, None])[..., 0] / (direct_steps + 1e-9)
        turn_steps = self._half_turn_steps * np.arccos(cosines.clip(-1, 1)) / math.pi
        drive_steps = np.maximum(direct_steps, self._min_path_steps[nodes])
        return drive_steps + turn_steps * np.minimum(direct_steps, 1)

    def estimate_localization_steps(
        self, weights: FloatArray, mass: FloatArray, entropy: FloatArray
    ) -> FloatArray:
        """Add a variance term: outlying mass delays a declaration, but adds little entropy."""
        x, y, square = np.moveaxis(weights @ self._moments / mass[..., None], -1, 0)
        log_variance = np.log1p(np.maximum(square - x * x - y * y, 0) / _MIN_VARIANCE)
        entropy_steps = super().estimate_localization_steps(weights, mass, entropy)
        return entropy_steps + _STEPS_PER_LOG_VARIANCE * log_variance
