"""Declaration for an estimator that trusts its model, where no alternative model is available."""

from collections import deque
from collections.abc import Mapping

import numpy as np
from scipy.special import chdtri

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.inference.credible_region import RIVAL_DISTANCE
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import MIN_LOG_BAYES_FACTOR
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason

_HISTORY_LENGTH = 60  # latest measurements that are tested; bounds the cost
_MIN_MEASUREMENT_COUNT = 8  # fewer can be fitted with the wrong strength
_STRENGTH_FACTORS = np.geomspace(1 / 16, 16, 25)
# In declaration radii. The nearest ring is where a second mode begins.
_RIVAL_OFFSETS = (
    np.outer(np.geomspace(RIVAL_DISTANCE, 8, 10), np.exp(2j * np.pi * np.arange(32) / 32))
    .view(float)
    .reshape(-1, 2)
)
_SIGNIFICANCE = 1e-3
_SIGNAL_FACTORS = np.geomspace(1e-3, 1e3, 121)  # of the value; include the most likely signal
_DISCRETIZATION_FACTORS = np.array([0.9, 1.0, 1.1])  # of a signal, for a source off a cell's centre


class DevianceDeclarer(Declarer):
    """Requires a deviance within the sensor's noise, and no rival of another strength."""

    def __init__(self, estimator: Estimator) -> None:
        super().__init__(estimator)
        assert estimator.context.model is not None
        self._model = estimator.context.model
        self._measurements: deque[Measurement] = deque(maxlen=_HISTORY_LENGTH)

    def apply_update(self, update: MeasurementUpdate, latest: Mapping[int, Reading]) -> None:
        self._measurements.extend(update.added)

    def find_failure(self, candidate: Candidate) -> Reason | None:
        return super().find_failure(candidate) or self._find_misfit(candidate.position)

    def is_radius_valid(self, candidate: Candidate) -> bool:
        return not self._find_misfit(candidate.position)

    def _find_misfit(self, position: FloatArray) -> Reason | None:
        measurements = [m for m in self._measurements if not m.saturated]
        if len(measurements) < _MIN_MEASUREMENT_COUNT:
            return Reason.UNCONFIRMED
        grid = self.estimator.context.grid
        centre = grid.centres[grid.get_cell_index(position)]
        deviance = sum(self._compute_deviance(m, centre) for m in measurements)
        if not deviance <= chdtri(len(measurements), _SIGNIFICANCE):
            return Reason.POOR_FIT
        lead = self._compare_with_rivals(measurements, centre)
        if lead < -MIN_LOG_BAYES_FACTOR:
            return Reason.POOR_FIT
        return None if lead > MIN_LOG_BAYES_FACTOR else Reason.RIVAL_MODE

    def _compare_with_rivals(self, measurements: list[Measurement], centre: FloatArray) -> float:
        """Return the log likelihood ratio of a source at `centre` to the best rival."""
        field, sensor = self._model.field, self._model.sensor
        rivals = centre + self.settings.radius * _RIVAL_OFFSETS
        logs = np.zeros(1)
        for m in measurements:
            rival_signals = _STRENGTH_FACTORS[:, None] * field.compute_signal(m.position, rivals)
            signals = np.append(field.compute_signal(m.position, centre), rival_signals)
            logs = logs + sensor.compute_log_likelihood(m.value, signals, m.exposure)
        return float(logs[0] - logs[1:].max())

    def _compute_deviance(self, measurement: Measurement, source: FloatArray) -> float:
        """Return twice the log likelihood that `source` loses against the best of any signal."""
        sensor, value, exposure = self._model.sensor, measurement.value, measurement.exposure
        signal = self._model.field.compute_signal(measurement.position, source)
        signals = np.concatenate([signal * _DISCRETIZATION_FACTORS, abs(value) * _SIGNAL_FACTORS])
        logs = sensor.compute_log_likelihood(value, signals, exposure)
        return 2 * float(logs.max() - logs[: len(_DISCRETIZATION_FACTORS)].max())
