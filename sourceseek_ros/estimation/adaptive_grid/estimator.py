"""The estimator `field_posterior`: one source of unknown strength, measured by a real sensor."""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.adaptive_grid.count_checks import CountChecks
from sourceseek_ros.estimation.adaptive_grid.count_likelihood import CountGridLikelihood
from sourceseek_ros.estimation.adaptive_grid.likelihood import LevelGridLikelihood
from sourceseek_ros.estimation.adaptive_grid.posterior import QuadtreePosterior
from sourceseek_ros.estimation.adaptive_grid.quadtree import Quadtree
from sourceseek_ros.estimation.base import Estimator, EstimatorContext
from sourceseek_ros.estimation.model_checks.count_table import get_sensor_id
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.inference.credible_region import compute_weighted_quantile
from sourceseek_ros.models.fields.parametric import ParametricField
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.candidate import MIN_STABLE_PROBABILITY, Candidate
from sourceseek_ros.types.estimate import MIN_LOG_BAYES_FACTOR, Source
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.measurement import MeasurementUpdate

REJECTION_PENALTY = 1.5  # subtracted from the log probability near a candidate per failed visit
# A failed visit also shows model error, so each one tempers the likelihood further.
_EXPONENT_DECAY, _MIN_EXPONENT = 0.8, 0.5
_INACCESSIBLE_WEIGHT = np.float32(0.02)  # of cells that no robot can enter, until there is a signal
_OUTSIDE_MAP_PROBABILITY, _OUTSIDE_AREA_PROBABILITY = 0.02, 0.3  # walls exclude more than a border
_OCCUPIED_WEIGHT = 0.05  # prior weight inside obstacles, whose gas emerges at their surface
_PLUME_ORIGIN_ERROR = 0.15  # m, at 95%; a plume's fitted origin is this far from a real leak
_MIN_REPORTED_ERROR = 0.2  # m of position error; a clean search infers less
_MEAN_CENTRE_DISTANCE = 0.4  # of a uniform point from the centre of a square, in side lengths


class FieldPosterior(Estimator):
    needs_confirmation = True

    def __init__(self, context: EstimatorContext, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(context, settings, rng)
        if context.model is None or not isinstance(context.model.field, ParametricField):
            raise BadInput("field_posterior needs model.field: gaussian_plume or inverse_square")
        self._field, self._is_counter = context.model.field, context.model.sensor.is_counter
        self.is_advected = self._field.is_advected
        self.quadtree = self._create_quadtree()
        self._sensor_ids = [0]
        self.checks = None  # puffs of gas are not spikes, so an advected field has only its visit
        if self._is_counter and not self.is_advected:
            self.checks = CountChecks(self._field, context.declaration)
        self.posterior = self._create_posterior(has_wind=False)
        self._unit = 1.0
        self._rejected_positions: list[FloatArray] = []
        self._accessible_leaf_prior: FloatArray = np.empty(0)
        self._belief: Belief | None = None
        self._candidates: list[Candidate] = []

    def apply_update(self, update: MeasurementUpdate) -> None:
        if self.checks:
            update = self.checks.filter_update(update)
        if self._is_counter and not {*map(get_sensor_id, update.added)} <= {*self._sensor_ids}:
            self._sensor_ids = sorted({*map(get_sensor_id, update.history)})  # each has its gain
            update = replace(update, added=[*update.history], removed=[], is_reset=True)
        if update.is_reset:
            self.posterior = self._create_posterior(update.has_wind)
        self._unit = update.unit
        self.posterior.accumulate(update.removed, sign=-1)
        self.posterior.accumulate(update.added, sign=1)
        self._normalize_posterior()
        if self.posterior.split_leaves(update.added, update.history):
            self._normalize_posterior()
        if self.checks and (outdated := self.checks.discard_outdated(self.posterior)):
            self.posterior.accumulate(outdated, sign=-1)
            self._rejected_positions = []
            self._normalize_posterior()

    def reject_candidate(self, position: FloatArray) -> None:
        self._rejected_positions.append(position)
        self._normalize_posterior()

    def get_log_bayes_factor(self) -> float:
        log_factor = self.posterior.log_bayes_factor
        return self.checks.correct_log_bayes_factor(log_factor) if self.checks else log_factor

    def compute_null_log_evidence(self) -> float | None:
        """Return ln p(counts | no source), without n ln(t) - ln(n!); None after a step."""
        assert self.checks is not None and isinstance(self._likelihood, CountGridLikelihood)
        if (withheld := self.checks.screen.compute_withheld_log_evidence()) is None:
            return None
        return self._likelihood.compute_null_log_evidence() + self.checks.log_step_factor + withheld

    def list_findings(self) -> list[Finding]:
        if not self.checks:
            return []
        findings, (candidate,) = self.checks.screen.list_findings(), self.get_candidates()
        if (
            candidate.is_stable
            and (error := candidate.compute_source().position_error) > _MIN_REPORTED_ERROR
        ):
            findings.append(Finding(FindingKind.DISPLACED_READINGS, {"error": error}))
        return findings

    def get_probability(self) -> FloatArray:
        cell_prior, leaf_prior = self._get_planning_priors()
        likelihoods = self.posterior.compute_relative_likelihoods(leaf_prior > 0)
        probability = likelihoods.take(self.quadtree.cell_leaves) * cell_prior
        probability /= probability.sum()
        return probability

    def get_belief(self) -> Belief:
        if self._belief is None:
            leaf_prior = self._get_planning_priors()[1]
            weights = self.posterior.compute_relative_likelihoods(leaf_prior > 0) * leaf_prior
            particles = self.posterior.sample_particles(weights)
            self._belief = super().get_belief()._replace(hypotheses=particles)
        return self._belief

    def get_candidates(self) -> list[Candidate]:
        if not self._candidates:
            self._candidates = [self._create_candidate()]
        return self._candidates

    def _create_quadtree(self) -> Quadtree:
        grid, region, log_prior = self.context.grid, self.context.region, self.context.log_prior
        if self.is_advected:
            is_occupied = region.compute_clearance(grid.centres).reshape(grid.shape) < 0
            log_prior = log_prior + math.log(_OCCUPIED_WEIGHT) * is_occupied
        is_map = isinstance(region, OccupancyMap)
        outside_probability = _OUTSIDE_MAP_PROBABILITY if is_map else _OUTSIDE_AREA_PROBABILITY
        min_size, leaf_count = self.context.declaration.radius / 3, self._field.initial_leaf_count
        return Quadtree(grid, log_prior, min_size, outside_probability, leaf_count)

    def _create_posterior(self, has_wind: bool) -> QuadtreePosterior:
        self._likelihood = likelihood = (
            CountGridLikelihood(self._field, self._sensor_ids)
            if self._is_counter
            else LevelGridLikelihood()
        )
        return QuadtreePosterior(self._field, likelihood, self.quadtree, has_wind)

    def _normalize_posterior(self) -> None:
        radius = self.context.declaration.confirmation_radius
        rejection_counts = sum(
            compute_norms(self.quadtree.centres - position) < radius
            for position in self._rejected_positions
        )
        exponent = max(_EXPONENT_DECAY ** len(self._rejected_positions), _MIN_EXPONENT)
        self.posterior.update_log_factors()
        if self.checks:
            exponent = self.checks.limit_exponent(self.posterior, exponent)
        self.posterior.normalize(REJECTION_PENALTY * rejection_counts, exponent)
        self._belief, self._candidates = None, []

    def _create_candidate(self) -> Candidate:
        """Return the centroid of the probability near the leaf of highest density."""
        tree, probability = self.quadtree, self.posterior.probability
        radius = self.context.declaration.confirmation_radius
        leaf = self.posterior.find_densest_leaf()
        mode = tree.centres[leaf]
        weights = probability * (compute_norms(tree.centres - mode) <= 2 * radius)
        position = weights @ tree.centres / weights.sum()
        distances = np.hypot(
            compute_norms(tree.centres - position), _MEAN_CENTRE_DISTANCE * tree.sizes
        )
        candidate = Candidate(
            position,
            compute_weighted_quantile(distances, probability, self.context.declaration.confidence),
            partial(_compute_source, self.posterior, position, distances, self._unit),
            outside_probability=float(probability @ (tree.outside_prior / tree.prior)),
            is_stable=bool(probability[distances <= radius].sum() >= MIN_STABLE_PROBABILITY),
        )
        if not self.checks or self.get_log_bayes_factor() <= MIN_LOG_BAYES_FACTOR:
            return candidate
        return self.checks.refine_candidate(candidate, self.posterior.get_best_hypothesis(leaf))

    def _get_planning_priors(self) -> tuple[FloatArray, FloatArray]:
        """Return the prior of each cell and of each leaf that planners see.

        Zero readings never exclude the downwind wall, and a planner would stay beside it. So
        until there is a signal the prior favours accessible cells; searching those passes every
        wall too.
        """
        tree = self.quadtree
        if self.get_log_bayes_factor() > MIN_LOG_BAYES_FACTOR:
            return tree.cell_prior, tree.inside_prior
        cell_prior = self._accessible_cell_prior
        if len(self._accessible_leaf_prior) != len(tree):
            sums = np.bincount(tree.cell_leaves.ravel(), cell_prior.ravel(), len(tree))
            self._accessible_leaf_prior = sums.astype(float)
        return cell_prior, self._accessible_leaf_prior

    @cached_property
    def _accessible_cell_prior(self) -> FloatArray:
        context, prior = self.context, self.quadtree.cell_prior
        clearances = context.region.compute_clearance(context.grid.centres).reshape(prior.shape)
        is_accessible = clearances >= context.min_sensor_clearance
        return np.where(is_accessible, prior, _INACCESSIBLE_WEIGHT * prior)


def _compute_source(
    posterior: QuadtreePosterior, position: FloatArray, distances: FloatArray, unit: float
) -> Source:
    radius_95 = compute_weighted_quantile(distances, posterior.probability, 0.95)
    if posterior.log_bayes_factor <= MIN_LOG_BAYES_FACTOR:
        return Source(position, radius_95)
    strengths = posterior.sample_particles(posterior.probability).get_column("strength")
    return Source(
        position, math.hypot(radius_95, _PLUME_ORIGIN_ERROR), float(np.median(strengths)) * unit
    )
