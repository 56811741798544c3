"""Where to measure in a building: in unexplored floor, or round a candidate."""

import math

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray, compute_norms
from sourceseek_ros.estimation.transport.estimator import TransportPosterior
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.models.fields.gaussian_plume import CALM_WIND_SPEED
from sourceseek_ros.models.fields.wind_frame import to_wind_frame

# Distances in mesh cells, which are 0.25 m unless declaration.radius is over 0.5 m.
_EXPLORED_GAP = 4.0  # from a measurement, within which the floor is explored
_MIN_GOAL_GAP, _MAX_GAP = 2.0, 10.0  # of an exploration goal; a larger gap scores no higher
_TRAVEL_OFFSET = 7.0  # the fixed cost of a goal
_MAX_GOAL_OFFSET = 0.4  # on each axis, from a reachable cell's centre to its goal
_CORE_RADIUS = 2.4  # round a candidate
_RING_INNER_RADIUS, _RING_RADIUS = 1.8, 4.0
_UPWIND_LENGTH, _UPWIND_HALF_WIDTH = 3.2, 0.7  # of the strip upwind of a candidate

_MIN_CORE_FRACTION = 0.5  # of the reachable cells in that radius, that a survey must sample
_MIN_UPWIND_COUNT = 2  # measurements in each cell of the strip; one may fall between puffs
_MIN_PEAK_COUNT = 4  # measurements; fewer do not tell a leak from a passing puff
_SECTOR_COUNT = 4  # of the ring round a candidate; a survey must sample each reachable one
_MIN_SECTOR_CELL_COUNT = 2  # reachable cells; a smaller sector is ignored
# The exponent of the probability, and the extra weight per cell of gap. Gas is detected away from
# its source too, so exploring flattens the posterior.
_SURVEYING_WEIGHTS, _EXPLORING_WEIGHTS = (1.15, 0.3), (0.7, 1.5)
_BLUR_PASSES = 3  # sigma is about 1.4 cells


class BuildingSurvey:
    """Selects mesh cells to measure. `goals` holds a position in each cell that is reachable.

    The `positions` of the methods are those of the robots, as (n, 2).
    """

    def __init__(self, estimator: TransportPosterior, free_space: FreeSpace) -> None:
        self._estimator, self._free_space, self._mesh = estimator, free_space, estimator.mesh
        self._components: set[int] = set()  # of the free space, that a robot has been in
        self.goals: FloatArray = self._mesh.centres.copy()
        self._is_reachable: BoolArray = np.zeros(self._mesh.size, bool)
        self._nearest_reachable_cells: IntArray = np.arange(self._mesh.size)
        self._request_counts = np.zeros(self._mesh.size)  # of requests that have ended

    def update_reachability(self, positions: FloatArray) -> None:
        """Add the floor that the robots can reach."""
        graph, mesh = self._free_space.graph, self._mesh
        for position in positions:
            component = int(graph.component_labels[graph.find_nearest_free_cell(position)])
            if component in self._components:
                continue
            self._components.add(component)
            goals = self._free_space.find_nearest_reachable(mesh.centres, position)
            offsets = np.abs(goals - mesh.centres).max(axis=1)
            resolution = self._free_space.planning_grid.resolution
            is_reachable = offsets <= max(_MAX_GOAL_OFFSET * mesh.cell_size, resolution / 2)
            is_reachable[mesh.find_cells(position)] = True
            self.goals[is_reachable] = goals[is_reachable]
            self._is_reachable |= is_reachable
            self._nearest_reachable_cells = mesh.find_nearest(self._is_reachable)

    def record_request(self, cell: int) -> None:
        """Count `cell` as measured, so that a blocked goal is not requested indefinitely."""
        self._request_counts[cell] += 1

    def compute_unexplored_probability(self) -> float:
        """Return the probability of a source near reachable floor that is far from measurements."""
        is_unexplored = (self._compute_gaps() > _EXPLORED_GAP)[self._nearest_reachable_cells]
        return float(self._estimator.cell_probabilities @ is_unexplored)

    def find_missing_cells(self, centre: FloatArray) -> IntArray:
        """Return the unsampled cells that would advance the survey of `centre`; none if complete.

        The ring shows that the signal falls in every direction, as it does round a source. A
        narrow plume can pass between the ring's samples, so the upwind axis is sampled too.
        """
        cells = self._find_reachable_cells(centre)
        offsets = (self._mesh.centres[cells] - centre) / self._mesh.cell_size
        distances, is_sampled = compute_norms(offsets), self._counts[cells] > 0
        is_core = distances <= _CORE_RADIUS
        if is_sampled[is_core].sum() < _MIN_CORE_FRACTION * is_core.sum():
            return cells[is_core & ~is_sampled]
        wind = self._estimator.winds[self._mesh.find_cells(centre)]
        downwind, crosswind = to_wind_frame(offsets, np.arctan2(wind[1], wind[0]))
        is_upwind = (downwind < 0) & (distances <= _UPWIND_LENGTH)
        is_upwind &= (abs(crosswind) <= _UPWIND_HALF_WIDTH) & (math.hypot(*wind) > CALM_WIND_SPEED)
        is_ring = (distances > _RING_INNER_RADIUS) & (distances <= _RING_RADIUS)
        turns = np.arctan2(offsets[:, 1], offsets[:, 0]) / math.tau
        sectors = np.floor(turns * _SECTOR_COUNT).astype(int) % _SECTOR_COUNT
        is_missing = (np.bincount(sectors, is_ring) >= _MIN_SECTOR_CELL_COUNT) & (
            np.bincount(sectors, is_ring & is_sampled) == 0
        )
        is_upwind &= self._counts[cells] < _MIN_UPWIND_COUNT
        return cells[(is_ring & is_missing[sectors]) | is_upwind]

    def select_sweep_cell(self, positions: FloatArray) -> int | None:
        """Return a goal that is far from all measurements, to search for the first gas."""
        gaps = np.minimum(self._compute_gaps(), _MIN_GOAL_GAP)
        gains = self._blur(self._pool_on_reachable(self._estimator.cell_probabilities)) * gaps
        return self._select_path_end(gains, gaps >= gaps[self._is_reachable].max(), positions)

    def select_probable_cell(self, positions: FloatArray, is_exploring: bool) -> int | None:
        """Return a goal by way of cells with few measurements, where a leak is detectable."""
        estimator, gaps = self._estimator, np.minimum(self._compute_gaps(), _MAX_GAP)
        exponent, gap_weight = _EXPLORING_WEIGHTS if is_exploring else _SURVEYING_WEIGHTS
        probabilities = estimator.cell_probabilities * estimator.level_probabilities
        weights = probabilities**exponent * (1 + gap_weight * gaps)
        # A leak at another height is detected only downwind, so the signal is its weight.
        signals, level_probability = estimator.statistics.signals**2, probabilities.sum()
        weights *= level_probability / weights.sum()
        if not is_exploring:
            weights += (1 - level_probability) * signals / max(signals.sum(), 1)
        novelties = 1 / (1 + self._counts)
        weights = self._pool_on_reachable(weights) * novelties
        return self._select_path_end(self._blur(weights) * novelties, self._is_reachable, positions)

    def select_peak_cell(self, positions: FloatArray) -> int | None:
        """Return the cell of the highest signal, if it is near and has few measurements."""
        cell = self._estimator.statistics.find_highest_cell()
        is_due = self._is_reachable[cell] and self._counts[cell] < _MIN_PEAK_COUNT
        return cell if is_due and self._compute_travel(positions)[cell] <= _RING_RADIUS else None

    def select_missing_cell(self, centre: FloatArray, positions: FloatArray) -> int | None:
        """Return the nearest of `find_missing_cells(centre)`, or None."""
        cells = self.find_missing_cells(centre)
        return int(cells[self._compute_travel(positions)[cells].argmin()]) if len(cells) else None

    @property
    def _counts(self) -> FloatArray:
        return np.maximum(self._estimator.statistics.counts, self._request_counts)

    def _select_path_end(
        self, gains: FloatArray, is_goal: BoolArray, positions: FloatArray
    ) -> int | None:
        """Return the goal whose shortest path has the highest sum of `gains` for its length."""
        mesh = self._mesh
        distances, predecessors = mesh.compute_path_tree(mesh.find_cells(positions))
        travel, sums = distances / mesh.cell_size, gains * (distances > 0)
        while (predecessors[predecessors] != predecessors).any():  # each pass doubles the length
            sums, predecessors = sums + sums[predecessors], predecessors[predecessors]
        scores = sums * (is_goal & self._is_reachable & (travel > 1)) / (travel + _TRAVEL_OFFSET)
        return int(scores.argmax()) if scores.any() else None

    def _pool_on_reachable(self, weights: FloatArray) -> FloatArray:
        """Move each cell's weight to the nearest reachable cell."""
        return np.bincount(self._nearest_reachable_cells, weights, self._mesh.size).astype(float)

    def _find_reachable_cells(self, centre: FloatArray) -> IntArray:
        """Return the reachable cells round the one nearest to `centre`, and not behind a wall."""
        mesh = self._mesh
        start = self._nearest_reachable_cells[mesh.find_cells(centre[None])]
        is_near = np.isfinite(mesh.compute_distances(start, (_RING_RADIUS + 0.5) * mesh.cell_size))
        return np.flatnonzero(self._is_reachable & is_near)

    def _compute_gaps(self) -> FloatArray:
        """Return each cell's path length in cells to a measurement; inf beyond _MAX_GAP."""
        cell_size, cells = self._mesh.cell_size, np.flatnonzero(self._counts)
        return self._mesh.compute_distances(cells, _MAX_GAP * cell_size) / cell_size

    def _compute_travel(self, positions: FloatArray) -> FloatArray:
        """Return each cell's path length in cells from the nearest robot."""
        mesh = self._mesh
        return mesh.compute_distances(mesh.find_cells(positions)) / mesh.cell_size

    def _blur(self, values: FloatArray) -> FloatArray:
        """Spread `values` over 3 x 3 blocks repeatedly. Nothing passes through a wall."""
        blocks = self._mesh.neighbourhoods
        for _ in range(_BLUR_PASSES):
            values = blocks @ (values / np.diff(blocks.indptr))
        return values
