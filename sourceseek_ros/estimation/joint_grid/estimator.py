"""The joint posterior of a strong and a weak source (Mishra et al., appendix E)."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.base import Estimator, EstimatorContext
from sourceseek_ros.estimation.joint_grid.factorization import FactorizedPosterior
from sourceseek_ros.inference.credible_region import GridMode, create_grid_source
from sourceseek_ros.inference.resampling import resample_systematic
from sourceseek_ros.models.fields.two_plumes import PARTICLE_COLUMNS, TwoPlumes
from sourceseek_ros.models.sensors.poisson import PoissonSensor
from sourceseek_ros.models.signal_table import SignalTable
from sourceseek_ros.settings import setting
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate
from sourceseek_ros.types.particles import Particles

_PARTICLE_COUNT = 1024
_ADJACENT_FRACTION = 0.1  # of the proposal, reserved for the cells beside a robot
_MIN_WEIGHT = 1e-30  # keeps logarithms and ratios finite
# Pairs the two sources' samples as a golden-ratio lattice, which covers the unit square evenly.
_PAIRING = np.argsort(np.argsort(np.arange(_PARTICLE_COUNT) * 0.6180339887498949 % 1))
_get_shared_table = lru_cache(maxsize=2)(SignalTable)


@dataclass(frozen=True)
class JointSettings:
    block: int = setting(
        8,
        "Side of the blocks of the weak source's cells that share their dependence on the strong "
        "source. 1 is exact; time and memory fall with the square of this side.",
        unit="cells",
        minimum=1,
        maximum=2000,
    )


class JointPosterior(Estimator):
    """Its probability grid is the strong source's marginal; its particles hold both sources."""

    Settings = JointSettings
    trusts_model = True

    def __init__(
        self, context: EstimatorContext, settings: JointSettings, rng: np.random.Generator
    ) -> None:
        super().__init__(context, settings, rng)
        assert context.model is not None
        self._grid, self._model = context.grid, context.model
        field, sensor = self._model.field, self._model.sensor
        if not (isinstance(field, TwoPlumes) and isinstance(sensor, PoissonSensor)):
            raise BadInput("joint_posterior needs model.field two_plumes and model.sensor poisson")
        self.pairs = FactorizedPosterior(context.log_prior, settings.block)
        self._background = sensor.settings.background
        self._tables = (
            self._model.get_signal_table(self._grid),
            _get_shared_table(field.weak, self._grid),
        )
        self._null_log_likelihood = 0.0  # of the measurements, given no source
        self._latest: dict[int, Measurement] = {}  # by robot

    def apply_update(self, update: MeasurementUpdate) -> None:
        (measurement,) = update.added
        if measurement.saturated:
            raise BadInput("joint_posterior cannot use a saturated reading")
        # The callback holds no reference to self, so a finished run frees its memory at once.
        compute_means = partial(_compute_mean_counts, self._tables, self._background, measurement)
        self.pairs.add_count(measurement.value, compute_means)
        self._null_log_likelihood += self._model.get_null_log_likelihood(
            measurement.value, measurement.exposure
        )
        if measurement.time >= self._latest.get(measurement.robot, measurement).time:
            self._latest[measurement.robot] = measurement

    def get_probability(self) -> FloatArray:
        return self.pairs.strong.reshape(self._grid.shape)

    def get_log_bayes_factor(self) -> float:
        return self.pairs.log_evidence - self._null_log_likelihood

    def get_candidates(self) -> list[Candidate]:
        grid, marginal = self._grid, self.pairs.weak.reshape(self._grid.shape)
        mode = GridMode(grid, marginal, self.context.declaration.radius)
        source = create_grid_source(grid, marginal, mode.centroid)
        weak = Candidate.from_source(
            source, mode.compute_radius(self.context.declaration.confidence)
        )
        return [*super().get_candidates(), weak._replace(is_optional=True)]

    def get_particles(self) -> Particles:
        """Return an importance sample of source pairs.

        A source in an adjacent cell dominates a planner's comparison of moves, so each cell
        beside a robot is a stratum with extra samples, reweighted to its exact probability.
        """
        grid, pairs = self._grid, self.pairs
        is_adjacent = np.zeros(grid.shape, dtype=bool)
        for measurement in self._latest.values():
            is_adjacent[grid.get_window(measurement.position, 1.5 * grid.resolution)] = True
        adjacent_cells = np.flatnonzero(is_adjacent)
        cell_strata = np.zeros(grid.size, dtype=np.intp)
        cell_strata[adjacent_cells] = 1 + np.arange(len(adjacent_cells))

        strong_cells, strong_density = _sample_proposal(pairs.strong, adjacent_cells)
        weak_cells, weak_density = _sample_proposal(pairs.weak, adjacent_cells)
        weak_cells, weak_density = weak_cells[_PAIRING], weak_density[_PAIRING]
        weights = pairs.compute_pair_probabilities(strong_cells, weak_cells) / (
            strong_density * weak_density
        )
        weights += _MIN_WEIGHT
        for cells, marginal in ((weak_cells, pairs.weak), (strong_cells, pairs.strong)):
            strata, adjacent_probability = cell_strata[cells], marginal[adjacent_cells]
            exact = np.append(max(1 - adjacent_probability.sum(), 0), adjacent_probability)
            weights *= exact[strata] / np.bincount(strata, weights)[strata]
            weights += _MIN_WEIGHT
        weights /= weights.sum()
        cell_pairs = np.stack([strong_cells, weak_cells], axis=-1)
        values = grid.centres.take(cell_pairs, axis=0).reshape(-1, 4)
        return Particles(PARTICLE_COLUMNS, values.astype(np.float32), weights.astype(np.float32))


def _sample_proposal(marginal: FloatArray, adjacent_cells: IntArray) -> tuple[IntArray, FloatArray]:
    """Return sampled cells, and the proposal's unnormalized density at each."""
    proposal = marginal.astype(float)
    proposal[adjacent_cells] += _ADJACENT_FRACTION / max(len(adjacent_cells), 1)
    cells = resample_systematic(proposal, _PARTICLE_COUNT)
    return cells, proposal[cells]


def _compute_mean_counts(
    tables: tuple[SignalTable, SignalTable], background: float, measurement: Measurement
) -> tuple[FloatArray, FloatArray]:
    """Return the mean count from the strong source, with the background, and from the weak one."""
    strong, weak = (
        table.interpolate_signal(measurement.position).astype(np.float32).ravel()
        for table in tables
    )
    return (strong + (background + _MIN_WEIGHT)) * measurement.exposure, weak * measurement.exposure
