"""The alternative to the nominal model in which counts arrive some seconds late.

A weak plume gives too few counts for the model-free estimate in `preprocessing`.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.model_checks.count_table import CountTable
from sourceseek_ros.estimation.model_checks.spikes import is_burst
from sourceseek_ros.models.fields.parametric import ParametricField, SourceHypothesis
from sourceseek_ros.models.sensors.poisson import FIELD_MODEL_MAX_COUNT, discount_overdispersion
from sourceseek_ros.types.measurement import Measurement, MeasurementUpdate

_WINDOW_LENGTH = 120  # latest measurements that are tested; bounds the cost
_MIN_CERTAIN_PROBABILITY, _MAX_REFUTED_PROBABILITY = 0.9, 0.002  # of the current delay
_DELAY_TOLERANCE = 0.5  # s; half of the spacing of _DELAYS
_DELAYS = np.array([0.0, 2.0, 3.0, 4.0, 6.0])  # s
_DELAY_PRIOR = np.array([0.92, 0.02, 0.02, 0.02, 0.02])
_STEPS = np.arange(-6.0, 7.0)  # far enough for the error that a delay causes
_OFFSETS = np.stack(np.meshgrid(_STEPS, _STEPS), axis=-1).reshape(-1, 2)
_BACKGROUND_RATIOS = (0.002, 0.03, 0.3)  # to the strength


class DelayCorrection:
    """Moves measurements to where their sensor was `delay` seconds earlier."""

    def __init__(self) -> None:
        self.delay = 0.0
        self.is_uncertain = False  # whether another delay is too probable for a declaration
        self._measurements: list[Measurement] = []  # as they arrived
        self._tested_count = 0

    @property
    def untested_count(self) -> int:
        return len(self._measurements) - self._tested_count

    def correct_measurements(self, measurements: list[Measurement]) -> MeasurementUpdate:
        self._measurements += measurements
        return MeasurementUpdate(self._shift_latest(len(measurements)))

    def estimate_delay(
        self,
        field: ParametricField,
        source: SourceHypothesis,
        spacing: float,
        used_times: FloatArray,
    ) -> MeasurementUpdate | None:
        """Return an update that replaces all measurements, if another delay is decisive.

        Only the counts at `used_times` are evidence, so that spikes are not.
        """
        self._tested_count = len(self._measurements)
        table = CountTable.from_measurements(self._measurements[-_WINDOW_LENGTH:])
        table = replace(table, weights=table.weights * np.isin(table.times, used_times))
        if is_burst(table.times, table.weights * table.counts):
            return None
        probabilities = _compute_delay_probabilities(table, field, source, spacing)
        probability = probabilities[abs(_DELAYS - self.delay) <= _DELAY_TOLERANCE].sum()
        self.is_uncertain = probability < _MIN_CERTAIN_PROBABILITY
        if probability > _MAX_REFUTED_PROBABILITY:
            return None
        self.delay = _DELAYS.item(probabilities.argmax())
        return MeasurementUpdate(self._shift_latest(self._tested_count), is_reset=True)

    def _shift_latest(self, count: int) -> list[Measurement]:
        measurements = self._measurements[-count:]
        if not self.delay:
            return measurements
        path = CountTable.from_measurements(self._measurements[-count - _WINDOW_LENGTH :])
        positions = _interpolate_positions(path, self.delay)[-count:]
        return [m._replace(position=position) for m, position in zip(measurements, positions)]


def _compute_delay_probabilities(
    table: CountTable, field: ParametricField, source: SourceHypothesis, spacing: float
) -> FloatArray:
    """Return the probability of each of _DELAYS, for a source near `source` of any strength.

    `spacing` in m is that of the source positions over which it marginalizes.
    """
    weights = discount_overdispersion(table.weights, table.counts, FIELD_MODEL_MAX_COUNT)
    counts, exposures = weights * ~table.is_saturated * [table.counts, table.exposures]
    sources = source.position + spacing * _OFFSETS[:, None]
    log_evidences = []
    for delay in _DELAYS:
        positions = _interpolate_positions(table, delay)
        profiles = np.exp(
            field.compute_log_profile(positions, sources, source.shape, None, spacing / 2)
        )
        rates = profiles + np.reshape(_BACKGROUND_RATIOS, (-1, 1, 1))
        # Marginalizing the strength leaves the multinomial distribution of the counts.
        logs = np.log(rates) @ counts - counts.sum() * np.log(
            rates @ exposures + np.finfo(float).tiny
        )
        log_evidences.append(np.logaddexp.reduce(logs.ravel()))
    return softmax(np.log(_DELAY_PRIOR) + log_evidences)


def _interpolate_positions(table: CountTable, delay: float) -> FloatArray:
    """Return where each row's sensor was `delay` seconds earlier."""
    positions, order = np.empty_like(table.positions), table.times.argsort()
    for sensor_id in np.unique(table.sensor_ids):
        rows = order[table.sensor_ids[order] == sensor_id]
        times = table.times[rows]
        for axis in (0, 1):
            positions[rows, axis] = np.interp(times - delay, times, table.positions[rows, axis])
    return positions
