"""Faults injected into a synthetic time series, whose clean version is the truth."""

import numpy as np
import pytest

from sourceseek_ros.models.sensors.analog import AnalogSensor, AnalogSettings
from sourceseek_ros.models.sensors.intermittent import IntermittentSensor, IntermittentSettings
from sourceseek_ros.models.sensors.poisson import PoissonSensor, PoissonSettings
from sourceseek_ros.preprocessing.preprocessor import Preprocessor
from sourceseek_ros.types.finding import FindingKind
from sourceseek_ros.types.reading import Reading

TIMES = np.arange(160.0)
# A robot sweeps 6 m back and forth at 0.3 m/s, and crosses a plume or a source at x = 2 m.
POSITIONS = np.column_stack([0.3 * (20 - abs(TIMES % 40 - 20)), 0.005 * TIMES])
GAS = 200 * np.exp(-(((POSITIONS[:, 0] - 2) / 0.3) ** 2)) * (TIMES > 40)
COUNT_RATES = 10 + 40 / ((POSITIONS[:, 0] - 2) ** 2 + 0.2)
INTERVAL = (TIMES >= 16) & (TIMES < 24)


def add_noise(gas, seed=0):
    return gas + np.random.default_rng(seed).normal(20, 1, len(gas))


def sample_counts(seed=0):
    return np.random.default_rng(seed).poisson(COUNT_RATES).astype(float)


def apply_lag(inputs, rise_time, decay_time, exponent=1):
    """With an `exponent` of -1, the lag acts on the reciprocal."""
    values = [inputs[0]]
    for value in inputs[1:]:
        decay = np.exp(-1 / (rise_time if value > values[-1] else decay_time))
        values.append((value**exponent * (1 - decay) + values[-1] ** exponent * decay) ** exponent)
    return np.array(values) + np.random.default_rng(0).normal(0, 0.1, len(values))


def preprocess(values, sensor=None, winds=None):
    preprocessor = Preprocessor(sensor, is_radiation=isinstance(sensor, PoissonSensor))
    for index, value in enumerate(values):
        wind = None if winds is None else winds[index]
        preprocessor.add_reading(Reading(POSITIONS[index], value, TIMES[index], wind=wind))
    return preprocessor


def preprocess_counts(values):
    return preprocess(values, PoissonSensor(PoissonSettings()))


def get_findings(preprocessor):
    return {finding.kind: finding.values for finding in preprocessor.list_findings()}


def assert_detections_match_gas(preprocessor, max_false_count=0):
    measurements = preprocessor.measurements.values()
    detections = {round(m.time) for m in measurements if m.value > 2}
    assert set(np.flatnonzero(GAS > 100)) <= detections
    assert len(detections - set(np.flatnonzero(GAS > 1))) <= max_false_count


@pytest.mark.parametrize("seed", range(3))
def test_working_sensors_give_no_findings(seed):
    for values in add_noise(GAS, seed), add_noise(GAS, seed).round(), GAS.round(3):
        assert not get_findings(preprocess(values))
    assert not get_findings(preprocess_counts(sample_counts(seed)))


def test_clipped_values_and_single_puff_are_kept():
    saturated = add_noise(30 * np.convolve(GAS, np.ones(5), "same")).clip(max=1000)
    puff = add_noise(3000.0 * (TIMES == 30))
    for values in saturated, puff, (add_noise(GAS) - 20).clip(min=0):
        assert len(preprocess(values).measurements) == len(TIMES)


@pytest.mark.parametrize(
    ("mask", "value", "kind"),
    [
        (np.isin(TIMES, [12, 30, 60, 100]), 9999, FindingKind.ERROR_CODE),
        (np.isin(TIMES, [12, 30, 60, 100]), -1, FindingKind.ERROR_CODE),
        (np.isin(TIMES, [12, 20, 30, 100]), 4321, FindingKind.ERROR_CODE),
        (INTERVAL, 0, FindingKind.DROPOUT),
        (INTERVAL, 4095, FindingKind.STUCK_VALUE),
        (INTERVAL, 20.5, FindingKind.STUCK_VALUE),
    ],
)
def test_faulty_values_are_dropped_and_counted(mask, value, kind):
    preprocessor = preprocess(np.where(mask, value, add_noise(GAS)))
    assert get_findings(preprocessor) == {kind: {"count": mask.sum(), "value": value}}
    assert [m.time for m in preprocessor.measurements.values()] == TIMES[~mask].tolist()
    assert_detections_match_gas(preprocessor)


def test_stuck_value_stays_rejected_for_longer_than_the_history():
    preprocessor = Preprocessor(None)
    for time, value in enumerate([*add_noise(np.zeros(30)), *[500.0] * 400]):
        preprocessor.add_reading(Reading(np.array([0.3 * time, 0]), value, time))
    assert len(preprocessor.measurements) == 30


def test_error_code_is_not_averaged_into_a_bin_of_fast_readings():
    values, preprocessor = add_noise(np.zeros(300)), Preprocessor(None)
    values[205] = 9999
    for index, value in enumerate(values):
        preprocessor.add_reading(Reading(np.array([0.03 * index, 0]), value, index / 10, 0.1))
    assert not any(m.is_detection for m in preprocessor.measurements.values())


@pytest.mark.parametrize(
    ("mask", "value", "kind"),
    [
        (INTERVAL, 0, FindingKind.DROPOUT),
        (INTERVAL, 70, FindingKind.STUCK_VALUE),
        (TIMES == 20, 1000, FindingKind.SPIKE),
        (TIMES == 20, 65535, FindingKind.ERROR_CODE),
    ],
)
def test_faulty_counts_are_dropped(mask, value, kind):
    preprocessor = preprocess_counts(np.where(mask, value, sample_counts()))
    assert get_findings(preprocessor) == {kind: {"count": mask.sum(), "value": value}}
    assert [m.time for m in preprocessor.measurements.values()] == TIMES[~mask].tolist()


@pytest.mark.parametrize(("size", "time"), [(30, 20), (-15, 20), (30, 87)])
def test_baseline_step_is_measured_and_removed(size, time):
    preprocessor = preprocess(add_noise(GAS) + size * (time <= TIMES))
    step = get_findings(preprocessor)[FindingKind.BASELINE_STEP]
    assert step["size"] == pytest.approx(size, abs=2) and abs(step["time"] - time) <= 3
    assert_detections_match_gas(preprocessor)


@pytest.mark.parametrize("rate", [0.3, -0.3])
def test_fast_drift_is_not_gas(rate):
    preprocessor = preprocess(add_noise(GAS) + rate * TIMES)
    assert get_findings(preprocessor)[FindingKind.BASELINE_DRIFT]["size"] * rate > 0
    assert_detections_match_gas(preprocessor)


def test_falling_resistance_is_inverted():
    preprocessor = preprocess(1e6 / add_noise(GAS + 80))
    assert list(get_findings(preprocessor)) == [FindingKind.INVERTED_RESPONSE]
    assert_detections_match_gas(preprocessor)


@pytest.mark.parametrize("exponent", [1, -1])
@pytest.mark.parametrize("prior", [(0.0, 0.0), (1.0, 3.0), (9.0, 60.0)])
def test_decay_time_is_estimated_despite_a_wrong_prior(exponent, prior):
    sensor = IntermittentSensor(IntermittentSettings(*prior))
    preprocessor = preprocess(apply_lag(20 + GAS, 2, 10, exponent), sensor)
    lag = get_findings(preprocessor)[FindingKind.LAG]
    assert lag["decay_time"] == pytest.approx(10, rel=0.25)
    assert preprocessor.max_speed == pytest.approx(1 / 2, rel=0.35)
    assert_detections_match_gas(preprocessor, max_false_count=2)  # noise in a decay can rise


def test_right_prior_is_kept_and_is_dropped_for_a_fast_sensor():
    sensor = IntermittentSensor(IntermittentSettings(2.5, 11.0))
    slow, fast = preprocess(apply_lag(20 + GAS, 2, 10), sensor), preprocess(add_noise(GAS), sensor)
    assert not get_findings(slow) and slow.max_speed == 1 / 2.5
    assert list(get_findings(fast)) == [FindingKind.NO_LAG] and fast.max_speed == np.inf


@pytest.mark.parametrize("delay", [2, 5])
def test_delay_is_estimated_and_moves_the_measurements(delay):
    indices = (TIMES.astype(int) - delay).clip(min=0)
    counts = np.random.default_rng(0).poisson(COUNT_RATES[indices]).astype(float)
    for preprocessor in preprocess(add_noise(GAS[indices])), preprocess_counts(counts):
        findings = get_findings(preprocessor)
        assert findings[FindingKind.DELAY]["delay"] == pytest.approx(delay, abs=0.4)
        positions = [m.position for m in preprocessor.measurements.values()]
        np.testing.assert_allclose(positions, POSITIONS[indices], atol=0.13)


@pytest.mark.parametrize(("onset", "wind"), [(0, (0, 0)), (50, (0, 0)), (50, (0.4, 0.1))])
def test_stuck_anemometer_is_as_no_anemometer(onset, wind):
    winds = np.random.default_rng(0).normal((0.5, 0), 0.1, (len(TIMES), 2))
    winds[onset:] = wind
    preprocessor = preprocess(add_noise(GAS), winds=winds)
    assert list(get_findings(preprocessor)) == [FindingKind.STUCK_ANEMOMETER]
    assert not preprocessor.has_wind
    measurements = preprocessor.measurements.values()
    assert all(m.local_wind is None and not m.winds.any() for m in measurements)


def test_calm_air_and_assumed_wind_are_valid():
    calm = np.random.default_rng(0).normal(0, 0.02, (len(TIMES), 2)).round(2)
    for winds in calm, np.full(calm.shape, 0.3):
        assert preprocess(add_noise(GAS), winds=winds).has_wind


def test_analog_noise_setting_bounds_the_threshold():
    preprocessor = preprocess(add_noise(GAS), AnalogSensor(AnalogSettings(noise=1e6)))
    assert not any(m.is_detection for m in preprocessor.measurements.values())
    assert_detections_match_gas(preprocess(add_noise(GAS), AnalogSensor(AnalogSettings(noise=1))))
