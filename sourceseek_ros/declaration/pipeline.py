"""The estimation side of a search: readings in, a belief and an estimate out."""

import math
from collections.abc import Iterable
from dataclasses import replace

from sourceseek_ros.declaration.building import BuildingDeclarer
from sourceseek_ros.declaration.confirmation import ConfirmingDeclarer
from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.declaration.deviance import DevianceDeclarer
from sourceseek_ros.declaration.peaks import PeakDeclarer
from sourceseek_ros.declaration.position_error import PositionErrors
from sourceseek_ros.declaration.rival_test import RivalTestDeclarer
from sourceseek_ros.declaration.target_set import TargetSetDeclarer
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.estimation.model_mixture import ModelMixture
from sourceseek_ros.estimation.peak_fitting.estimator import PeakMap
from sourceseek_ros.estimation.transport.estimator import TransportPosterior
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.models.fields.inverse_square import InverseSquare
from sourceseek_ros.models.sensors.poisson import PoissonSensor
from sourceseek_ros.preprocessing.passthrough import convert_reading
from sourceseek_ros.preprocessing.preprocessor import Preprocessor
from sourceseek_ros.preprocessing.sensor_registry import SensorRegistry
from sourceseek_ros.preprocessing.validation import ReadingHistory, validate_reading
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.measurement import MeasurementUpdate
from sourceseek_ros.types.reading import Reading


class EstimationPipeline:
    """Its state depends only on the readings and their order, so that a replay is exact.

    `nu` is the signal level to find; 0 finds the source itself.
    """

    def __init__(self, estimator: Estimator, free_space: FreeSpace, nu: float = 0.0) -> None:
        self.estimator, self.history = estimator, ReadingHistory()
        self._sensors, self._position_errors = SensorRegistry(), PositionErrors()
        model = estimator.context.model
        sensor = model.sensor if model else None
        self._is_counter = sensor is not None and sensor.is_counter
        self._preprocessor: Preprocessor | None = None
        if estimator.needs_preprocessing or estimator.needs_confirmation:
            is_radiation = bool(model and isinstance(model.field, InverseSquare))
            self._preprocessor = preprocessor = Preprocessor(sensor, is_radiation)

        self._last_update: MeasurementUpdate | None = None

        self.declarer: Declarer
        if nu:
            self.declarer = TargetSetDeclarer(estimator)
        elif estimator.needs_confirmation:
            self.declarer = ConfirmingDeclarer(estimator, free_space, preprocessor.analog_settings)
        elif isinstance(estimator, TransportPosterior):
            self.declarer = BuildingDeclarer(estimator, free_space)
        elif isinstance(estimator, ModelMixture):
            self.declarer = RivalTestDeclarer(estimator, free_space)
        elif estimator.trusts_model and not isinstance(sensor, PoissonSensor):
            self.declarer = DevianceDeclarer(estimator)
        elif isinstance(estimator, PeakMap):
            self.declarer = PeakDeclarer(estimator, free_space)
        else:
            self.declarer = Declarer(estimator)

    def add_reading(self, reading: Reading) -> bool:
        """Add a reading, in any order. Returns False for a duplicate.

        Raises BadInput for an invalid reading, which leaves the state unchanged.
        """
        validate_reading(reading, self._is_counter)
        index = self._sensors.find_index(reading)
        identified = reading if index == reading.sensor else reading._replace(sensor=index)
        if self.history.is_duplicate(identified):
            return False
        if self._preprocessor:
            update = self._preprocessor.add_reading(identified)
            identified = self._preprocessor.drop_stuck_wind(identified)
        else:
            update = convert_reading(identified, self.history.latest)
        # Nothing is added while the reading's time bin is open, or its sensor is uncalibrated.
        if update and update.added:
            self.estimator.apply_update(update)
        self._sensors.register_reading(reading, index)
        self.history.add(identified)
        self._position_errors.add_reading(identified)
        if update and update.added:
            self.declarer.apply_update(update, self.history.latest)
            self._last_update = update
        return True

    def add_readings(self, readings: Iterable[Reading]) -> int:
        """Add `readings` with one fit at the end, if the estimator can defer its fits.

        Returns the number that were not duplicates. The first invalid reading raises BadInput;
        those before it are added, and an iterator can be passed again to add the rest.
        """
        self._last_update, self.estimator.is_fit_deferred = None, True
        try:
            return sum(map(self.add_reading, readings))
        finally:
            self.estimator.is_fit_deferred = False
            if self._last_update and self.estimator.run_deferred_fit():
                self.declarer.apply_update(self._last_update, self.history.latest)

    @property
    def max_speed(self) -> float:
        """The speed limit in m/s that the sensors' lag sets, as far as it is known."""
        return self._preprocessor.max_speed if self._preprocessor else math.inf

    def get_belief(self) -> Belief:
        grid, probability, _, particles, _, wind_map, *_ = self.estimator.get_belief()
        latest, request = self.history.latest, self.declarer.request
        return Belief(grid, probability, latest, particles, request, wind_map, self.max_speed)

    def get_estimate(self) -> Estimate:
        estimate = self._position_errors.widen_radii(self.declarer.get_estimate())
        findings = self._preprocessor.list_findings() if self._preprocessor else []
        findings = [*findings, *self.estimator.list_findings(), *estimate.findings]
        return replace(estimate, findings=tuple(findings))

    def is_finished(self) -> bool:
        """Return whether every source is declared."""
        return self.declarer.is_finished()
