"""The estimator `transport_posterior`: one gas leak of unknown strength and height."""

from typing import Any

import numpy as np
from scipy.special import logsumexp

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.base import Estimator, EstimatorContext
from sourceseek_ros.estimation.transport.calibration import apply_calibration
from sourceseek_ros.estimation.transport.cell_statistics import CellStatistics
from sourceseek_ros.estimation.transport.clean_air import compute_clean_log_likelihoods
from sourceseek_ros.estimation.transport.fitting import (
    WindowFit,
    WindowFitter,
    extend_beyond_window,
)
from sourceseek_ros.estimation.transport.measurement_pool import MeasurementPool
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.particles import sample_plume_particles
from sourceseek_ros.estimation.transport.prior import pool_prior
from sourceseek_ros.estimation.transport.summary import (
    HeightEstimate,
    create_candidate,
    summarize_height,
)
from sourceseek_ros.estimation.transport.wind_hypotheses import WindHypotheses
from sourceseek_ros.estimation.transport.wind_sampling import sample_winds
from sourceseek_ros.estimation.transport.window import WindowSelector
from sourceseek_ros.inference.credible_region import normalize_log_weights
from sourceseek_ros.models.fields.gaussian_plume import GaussianPlume
from sourceseek_ros.progress import ProgressChecker
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.finding import Finding
from sourceseek_ros.types.measurement import MeasurementUpdate


class TransportPosterior(Estimator):
    """Refits all measurements every few seconds. `fit_count` shows when the posterior changed."""

    needs_preprocessing = True
    fit_intervals = (3.5, 10.0)  # s; the minimum and the maximum
    fit_interval_fraction = 0.03  # of the measurement count; later ones change the posterior less
    wind_test_interval = 10  # fits

    def __init__(self, context: EstimatorContext, settings: Any, rng: np.random.Generator) -> None:
        super().__init__(context, settings, rng)
        model = context.model
        if model is None or not isinstance(model.field, GaussianPlume) or model.sensor.is_counter:
            raise BadInput(
                "transport_posterior needs model.field: gaussian_plume and an analog model.sensor"
            )
        self._field = model.field
        self.mesh = Mesh.from_region(context.region, context.declaration.confirmation_radius / 2)
        self.prior, self.pool = pool_prior(context, self.mesh), MeasurementPool(self.mesh)
        clearances = context.region.compute_clearance(self.mesh.centres)
        self._selector, self._wind_hypotheses = WindowSelector(self.mesh), WindHypotheses()
        self._fitter = WindowFitter(self._selector, clearances)
        # Fits since all wind hypotheses were tested. A log has one fit, so the first tests them.
        self._untested_fit_count = self.wind_test_interval
        self._fits: dict[float, WindowFit] = {}  # of the present measurements, by wind angle
        self._fit_deadline, self.fit_count = ProgressChecker(), 0
        self._latest_position: FloatArray = self.mesh.centres[0]
        self._has_wind, self._has_heights, self._unit = False, False, 1.0
        self._log_bayes_factor = 0.0
        self._belief: Belief | None = None
        self.winds: FloatArray = np.zeros((self.mesh.size, 2))  # m/s; the wind map
        self.height: HeightEstimate | None = None  # None until there is a signal
        # For each cell: that a source in it is level with a sensor, so that a visit would show it.
        self.level_probabilities = np.ones(self.mesh.size)
        self._set_posterior(np.zeros(self.mesh.size))

    @property
    def has_signal(self) -> bool:
        return self.pool.has_signal

    @property
    def statistics(self) -> CellStatistics:
        return self.pool.statistics

    def apply_update(self, update: MeasurementUpdate) -> None:
        had_signal, latest = self.has_signal, update.added[-1]
        self.pool.apply_update(update)
        if not update.has_wind and self._has_wind:
            self._wind_hypotheses = WindHypotheses()
        self._latest_position, self._unit = latest.position, update.unit
        self._has_wind, self._fitter.has_lag = update.has_wind, update.has_lag
        self._has_heights |= latest.height is not None
        min_interval, max_interval = self.fit_intervals
        layer_count = max(len(self.statistics.layers), 1)
        interval = self.fit_interval_fraction * len(update.history) / layer_count
        self._fit_deadline.timeout = min(max(interval, min_interval), max_interval)
        is_due = self._fit_deadline.is_stalled(0.0, latest.time)  # the first call starts it
        if is_due or self.has_signal != had_signal:
            self._fit_deadline.restart(latest.time)
            if not self.is_fit_deferred:
                self._fit_posterior()

    def run_deferred_fit(self) -> bool:
        self._fit_posterior()
        return True

    def run_wind_test(self) -> None:
        """Fit again with all wind hypotheses, unless the last fit had them all."""
        if self._has_wind and self._untested_fit_count:
            self._untested_fit_count = self.wind_test_interval
            self._fit_gas()

    def fit_window(self, wind_angle: float) -> WindowFit:
        """Fit the physical models to the measurements of the last fit, with a rotated wind."""
        if wind_angle not in self._fits:
            self._fits[wind_angle] = self._fitter.fit_measurements(
                self.statistics, self.pool.measurements, wind_angle
            )
        return self._fits[wind_angle]

    def get_log_bayes_factor(self) -> float:
        return self._log_bayes_factor

    def get_probability(self) -> FloatArray:
        probability = self.cell_probabilities[self.prior.mesh_cells] * self.prior.grid_ratios
        return (probability / probability.sum()).reshape(self.context.grid.shape)

    def get_belief(self) -> Belief:
        if self._belief is None:
            belief = super().get_belief()
            peak_signal = float(self.statistics.signals.max())
            particles = sample_plume_particles(belief, self._field, self._has_wind, peak_signal)
            wind_map = sample_winds(self.mesh, self.winds, self.statistics.wind_counts)
            self._belief = belief._replace(hypotheses=particles, wind_map=wind_map)
        return self._belief

    def list_findings(self) -> list[Finding]:
        finding = self._wind_hypotheses.finding
        return [finding] if finding else []

    def get_candidates(self) -> list[Candidate]:
        return [self._candidate]

    def _fit_posterior(self) -> None:
        self.fit_count += 1
        if self.has_signal:
            self.pool.refresh_measurements()
            self._fits.clear()
            self._untested_fit_count += 1
            self._fit_gas()
        else:
            self._fit_clean_air()

    def _fit_gas(self) -> None:
        hypotheses = self._wind_hypotheses
        if self._has_wind and self._untested_fit_count >= self.wind_test_interval:
            hypotheses.select_all()
            self._untested_fit_count = 0
        fits = list(map(self.fit_window, hypotheses.angles))
        cells = fits[0].window.cells
        log_prior = self.prior.log_probabilities[cells]
        features = np.array([fit.features for fit in fits])
        calibration = apply_calibration(features, log_prior, hypotheses.priors)
        hypotheses.apply_fit(calibration.wind_probabilities)
        fit = fits[calibration.wind_probabilities.argmax()]
        self._log_bayes_factor = float(logsumexp(fit.log_ratios + log_prior))
        self.winds[cells] = fit.window.wind_map.cell_winds
        self.height = summarize_height(calibration, log_prior, fit)
        self._set_posterior(extend_beyond_window(calibration.log_likelihoods, fit, self.mesh))
        self.level_probabilities = np.full(self.mesh.size, calibration.level_probabilities.mean())
        self.level_probabilities[cells] = calibration.level_probabilities

    def _fit_clean_air(self) -> None:
        mesh, statistics = self.mesh, self.statistics
        if statistics.wind_counts.any():
            distances = mesh.compute_distances(mesh.find_cells(self._latest_position[None]))
            window = self._selector.create_window(
                statistics, distances, self._wind_hypotheses.best_angle
            )
            self.winds[window.cells] = window.wind_map.cell_winds
        self._log_bayes_factor, self.height = 0.0, None
        self._set_posterior(compute_clean_log_likelihoods(mesh, statistics.counts, self.winds))

    def _set_posterior(self, log_likelihoods: FloatArray) -> None:
        log_weights = log_likelihoods + self.prior.log_probabilities
        self.cell_probabilities = normalize_log_weights(log_weights, log_weights.max())[0]
        self._belief = None
        self._candidate = create_candidate(
            self.mesh,
            self.cell_probabilities,
            self.context.declaration,
            strength=float(self.statistics.signals.max()) * self._unit if self.height else None,
            height=self.height,
            has_heights=self._has_heights,
        )._replace(outside_probability=float(self.cell_probabilities @ self.prior.is_outside))
