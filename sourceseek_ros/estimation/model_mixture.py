"""An estimator that trusts its model, averaged with one that infers the model's settings."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.adaptive_grid.estimator import FieldPosterior
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.estimation.model_checks.delay import DelayCorrection
from sourceseek_ros.estimation.model_checks.spikes import MIN_SPIKE_COUNT
from sourceseek_ros.inference.credible_region import RIVAL_DISTANCE
from sourceseek_ros.models.fields.perturbed import PerturbedField
from sourceseek_ros.models.measurement_model import MeasurementModel
from sourceseek_ros.models.sensors.poisson import PoissonSensor
from sourceseek_ros.settings import NoSettings
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import MIN_LOG_BAYES_FACTOR
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate
from sourceseek_ros.types.reason import Reason

_NOMINAL_PROBABILITY = 0.7  # prior probability that the model's settings are right
_MIN_LEADING_PROBABILITY = 0.1  # of the nominal model, for planners to keep using its belief
_CERTAIN_PROBABILITY = 1 - 1e-6  # of the nominal model; more than its parsimony alone can give
_MAX_PENDING_COUNT = 16  # measurements that `alternative` takes in one batch, which saves time
_MAX_SEARCH_PENDING_COUNT = 4  # the same while it leads with no signal, since planners follow it
_MIN_UPDATE_INTERVAL = 0.9  # s between smaller batches, so that fast readings cost no more
_MAX_STABLE_COUNT = 200  # updates with a stable candidate, after which full batches suffice
_EVIDENCE_MARGIN = 2.0  # of the log Bayes factor, since a search tests it after every reading
_DELAY_TEST_INTERVAL = 3  # measurements; a test costs as much as three updates
_RIVAL_WEIGHT = 0.35  # of the mixture's rivals: their limit allowed for the errors that it includes
_TEST_PARTICLE_COUNT = 64
_MIN_REPORTED_RATIO = 2.5  # of a strength to the model's; a fit's own error is about 1.5


class ModelMixture(Estimator):
    """Weights `nominal` and `alternative` by their evidence, for a Poisson counter.

    `alternative` infers the strength, the background, the width and the skew of the same field,
    and screens out spikes and background steps. It has little weight if the model is right.
    All results but the nominal belief omit the measurements that `alternative` has yet to take.
    """

    def __init__(self, nominal: Estimator) -> None:
        context = nominal.context
        super().__init__(context, nominal.settings, nominal.rng)
        assert context.model is not None
        self.nominal, self._model = nominal, context.model
        centre = context.grid.centres[context.log_prior.argmax()]
        self.field = PerturbedField(self._model.field, centre, context.declaration.radius)
        model = MeasurementModel(self.field, self._model.sensor, self._model.nu)
        self.alternative = FieldPosterior(replace(context, model=model), NoSettings(), self.rng)
        self.nominal_probability = _NOMINAL_PROBABILITY  # given that there is a source
        self._pending: list[Measurement] = []
        self._null_log_likelihood = 0.0  # of the nominal model, without the terms n ln(t)
        self._has_saturation, self._delay = False, DelayCorrection()
        self._update_time, self._stable_count = -math.inf, 0
        self._log_bayes_factor, self._probability = 0.0, nominal.get_probability()
        self._candidates: list[Candidate] = []
        self.leading_candidate = nominal.get_candidates()[0]  # that of `leader` alone

    @property
    def leader(self) -> Estimator:
        """The estimator that planners follow."""
        is_refuted = self.nominal_probability < _MIN_LEADING_PROBABILITY
        return self.alternative if is_refuted else self.nominal

    def apply_update(self, update: MeasurementUpdate) -> None:
        (measurement,) = update.added
        count, exposure = measurement.value, measurement.exposure
        self._has_saturation |= measurement.saturated
        if not self._has_saturation:
            self.nominal.apply_update(update)
            self._null_log_likelihood += self._model.get_null_log_likelihood(count, exposure)
            self._null_log_likelihood -= count * math.log(exposure)
        self._pending.append(measurement)
        if len(self._pending) >= _MAX_PENDING_COUNT or self._is_update_due(measurement):
            self.alternative.apply_update(self._delay.correct_measurements(self._pending))
            self._pending, self._update_time = [], measurement.time
            self._test_delay()
            self._compare_models()
            weight = np.float32(self.nominal_probability)
            self._probability = weight * self.nominal.get_probability()
            self._probability += (1 - weight) * self.alternative.get_probability()
            self.leading_candidate, self._candidates = self.leader.get_candidates()[0], []
            self._stable_count = self._stable_count + 1 if self.leading_candidate.is_stable else 0

    def get_probability(self) -> FloatArray:
        return self._probability

    def get_log_bayes_factor(self) -> float:
        return self._log_bayes_factor

    def get_belief(self) -> Belief:
        """Return the leader's, without particles that the planners' field cannot interpret."""
        is_nominal = self.leader is self.nominal
        return self.nominal.get_belief() if is_nominal else super().get_belief()

    def get_candidates(self) -> list[Candidate]:
        if not self._candidates:
            self._candidates = [self._create_candidate()]
        return [*self._candidates, *self.leader.get_candidates()[1:]]

    def list_findings(self) -> list[Finding]:
        findings = self.alternative.list_findings()
        if self._delay.delay:
            findings.append(Finding(FindingKind.DELAY, {"delay": self._delay.delay}))
        candidate = self.alternative.get_candidates()[0]
        if (
            self.leader is self.alternative
            and self._log_bayes_factor > MIN_LOG_BAYES_FACTOR
            and candidate.is_stable
            and not self._has_saturation
        ):
            ratio = (candidate.compute_source().strength or math.nan) / self.field.expected_strength
            if abs(math.log(ratio)) > math.log(_MIN_REPORTED_RATIO):
                findings.append(Finding(FindingKind.WRONG_STRENGTH, {"ratio": ratio}))
        return findings

    def compute_test_powers(
        self, centre: FloatArray, positions: FloatArray, exposure: float
    ) -> FloatArray:
        """Return how well a count at each of `positions` tells a source at `centre` from rivals.

        This is the mean squared Hellinger distance between the two Poisson distributions.
        """
        posterior, radius = self.alternative.posterior, self.context.declaration.radius
        distances = compute_norms(self.alternative.quadtree.centres - centre)
        near, far = (
            self.field.compute_particle_signals(
                posterior.sample_particles(
                    mask * posterior.probability.clip(min=1e-30), _TEST_PARTICLE_COUNT
                ),
                positions,
                None,
            )
            for mask in (
                distances <= max(radius, distances.min()),
                distances > RIVAL_DISTANCE * radius,
            )
        )
        if self._log_bayes_factor <= MIN_LOG_BAYES_FACTOR:  # the rival is a raised background
            far = np.median(near.max(axis=0, keepdims=True), axis=1, keepdims=True)
        separations = np.sqrt(far) - np.sqrt(np.median(near, axis=1, keepdims=True))
        return -np.expm1(-exposure * separations**2 / 2).mean(axis=1)

    def _is_update_due(self, measurement: Measurement) -> bool:
        """Return whether `alternative` may decide something now, and so must not wait."""
        is_recent = abs(measurement.time - self._update_time) < _MIN_UPDATE_INTERVAL
        if is_recent or self._stable_count > _MAX_STABLE_COUNT:
            return False
        if self._model.nu or measurement.value >= MIN_SPIKE_COUNT:
            return True
        if self.leader is self.alternative:
            return self._log_bayes_factor > 0 or len(self._pending) >= _MAX_SEARCH_PENDING_COUNT
        return self._stable_count > 0 or self.nominal.get_candidates()[0].is_stable

    def _create_candidate(self) -> Candidate:
        (candidate,), (refitted,) = super().get_candidates(), self.alternative.get_candidates()
        outside_probability = (1 - self.nominal_probability) * refitted.outside_probability
        is_outside = outside_probability > 1 - self.context.declaration.confidence
        return candidate._replace(
            credible_radius=math.inf
            if is_outside or self._delay.is_uncertain
            else candidate.credible_radius,
            compute_source=lambda: replace(
                candidate.compute_source(), position_error=refitted.compute_source().position_error
            ),
            outside_probability=outside_probability,
            rival_probability=_RIVAL_WEIGHT * candidate.rival_probability,
            find_misfit=partial(_find_misfit, refitted, self.nominal_probability),
        )

    def _test_delay(self) -> None:
        """Estimate the delay often while a declaration is near, and otherwise rarely."""
        radius, posterior = self.context.declaration.radius, self.alternative.posterior
        is_localized = self.leading_candidate.credible_radius <= radius
        interval = _DELAY_TEST_INTERVAL if is_localized else 2 * _MAX_PENDING_COUNT
        if (
            self._delay.untested_count >= interval
            and posterior.log_bayes_factor > MIN_LOG_BAYES_FACTOR
        ):
            source = posterior.get_best_hypothesis(posterior.find_densest_leaf())
            assert self.alternative.checks is not None
            times = self.alternative.checks.screen.recent.times
            if update := self._delay.estimate_delay(self.field, source, radius, times):
                self.alternative.apply_update(update)

    def _compare_models(self) -> None:
        """Update the weight of the nominal model, and the Bayes factor for a source."""
        alternative = self.alternative
        alternative_null = alternative.compute_null_log_evidence()
        if (
            self._has_saturation or self._delay.delay or alternative_null is None
        ):  # the two have different data
            self.nominal_probability = 0.0
            self._log_bayes_factor = alternative.get_log_bayes_factor()
            return
        log_priors = np.log([_NOMINAL_PROBABILITY, 1 - _NOMINAL_PROBABILITY])
        log_nulls = log_priors + np.array([self._null_log_likelihood, alternative_null])
        log_sources = log_nulls + [e.get_log_bayes_factor() for e in (self.nominal, alternative)]
        log_source = np.logaddexp(*log_sources)
        self.nominal_probability = math.exp(log_sources[0] - log_source)
        self._log_bayes_factor = float(log_source - np.logaddexp(*log_nulls)) - _EVIDENCE_MARGIN


def _find_misfit(refitted: Candidate, nominal_probability: float) -> Reason | None:
    """A poor refit does not count against a nominal model that fits far better."""
    misfit = refitted.find_misfit()
    is_excused = misfit is Reason.POOR_FIT and nominal_probability > _CERTAIN_PROBABILITY
    return None if is_excused else misfit


def add_model_checks(estimator: Estimator) -> Estimator:
    """Return `estimator` in a ModelMixture, if it needs one and has a Poisson counter."""
    model = estimator.context.model
    if estimator.trusts_model and model and isinstance(model.sensor, PoissonSensor):
        return ModelMixture(estimator)
    return estimator
