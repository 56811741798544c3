from pathlib import Path

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.preprocessing.batch_calibration import calibrate_batch
from sourceseek_ros.types.finding import FindingKind
from sourceseek_ros.types.reading import ReadingBatch

SAMPLES = Path(__file__).with_name("samples")
TIMES = np.arange(400.0)
POSITIONS = np.column_stack([0.5 * (40 - abs(TIMES % 80 - 40)), 0.02 * TIMES])
COUNT_RATES = 5 + 300 / (((POSITIONS - (7, 4)) ** 2).sum(axis=1) + 1)


def create_batch(values, positions=POSITIONS, **columns):
    columns = {"robots": np.zeros(len(values), int), "times": TIMES} | columns
    return ReadingBatch(positions, values, np.ones(len(values)), **columns)


def sample_counts():
    return np.random.default_rng(0).poisson(COUNT_RATES).astype(float)


def assert_located(result, source, kind):
    assert result.found and [finding.kind for finding in result.findings][:1] == [kind]
    assert np.linalg.norm(result.sources[0].position - source) <= result.sources[0].radius_95


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("drift_and_leak", FindingKind.BASELINE_DRIFT),
        ("error_code_9999", FindingKind.ERROR_CODE),
        ("ohms_falling", FindingKind.INVERTED_RESPONSE),
    ],
)
def test_leak_is_located_despite_the_fault(name, kind):
    result = api.locate(SAMPLES / f"{name}.csv", "gas", wind=(0.5, 0))
    assert_located(result, (2, 3.2), kind)
    assert kind is not FindingKind.ERROR_CODE or "8 readings of 9999" in result.format_summary()


def test_stuck_value_is_named_and_not_declared():
    result = api.locate(SAMPLES / "no_leak_stuck_at_9999.csv", "gas", wind=(0.5, 0))
    assert not result.found and "stuck at 9999" in result.note


def test_source_is_located_from_a_rolling_minute():
    result = api.locate(SAMPLES / "cpm_rolling_minute.csv", "radiation", columns={"value": "cpm"})
    assert_located(result, (37, 22), FindingKind.ROLLING_AVERAGE)
    assert result.findings[0].values == {"window": 60}


@pytest.mark.parametrize(("length", "window"), [(10, None), (60, None), (30, 30.0)])
def test_rolling_average_is_inverted(length, window):
    counts = sample_counts()
    averages = np.convolve(np.r_[counts[-length + 1 :], counts], np.ones(length) / length, "valid")
    readings, findings = calibrate_batch(create_batch(averages), "radiation", window)
    assert [finding.values for finding in findings] == [{"window": length}]
    assert abs(readings.values - counts).mean() < 0.2 * abs(averages - counts).mean() + 1


def test_clean_log_is_unchanged():
    batch = create_batch(sample_counts())
    readings, findings = calibrate_batch(batch, "radiation")
    assert not findings and np.array_equal(readings.values, batch.values)
    assert np.array_equal(readings.positions, batch.positions)


def test_delay_moves_the_positions():
    readings, (finding,) = calibrate_batch(create_batch(np.roll(sample_counts(), 4)), "radiation")
    assert finding.values["delay"] == pytest.approx(4, abs=0.4)
    np.testing.assert_allclose(readings.positions[4:], POSITIONS[:-4], atol=0.2)


def test_rejected_rows_leave_every_column_and_name_their_robot():
    values, robots = np.random.default_rng(0).normal(5, 0.1, 400), np.arange(400) % 2
    values[[11, 51]] = -9999
    readings, (finding,) = calibrate_batch(
        create_batch(values, robots=robots, heights=TIMES), "gas"
    )
    assert finding.text == "robot 1: 2 readings of -9999 were dropped as an error code"
    assert (
        readings.heights.tolist() == readings.times.tolist() == np.delete(TIMES, [11, 51]).tolist()
    )


def test_step_is_removed_only_from_a_moving_sensor():
    values = np.random.default_rng(0).normal(5, 0.1, 400) + 3 * (TIMES >= 150)
    assert np.ptp(calibrate_batch(create_batch(values), "gas").readings.values) < 1
    assert not calibrate_batch(create_batch(values, np.zeros((400, 2))), "gas").findings


def test_dead_anemometer_leaves_no_wind():
    values = np.random.default_rng(0).normal(5, 0.1, 400)
    readings, (finding,) = calibrate_batch(create_batch(values, winds=np.zeros((400, 2))), "gas")
    assert readings.winds is None and finding.kind is FindingKind.STUCK_ANEMOMETER


def test_slow_sensor_in_lasting_gas_is_not_inverted():
    """The gas wanders round a high level, and the robot passes through clean air once."""
    gas = 100 + 3 * np.sin(TIMES / 25) - 60 * np.exp(-(((TIMES - 200) / 20) ** 2))
    values = gas + np.random.default_rng(0).normal(0, 0.01, 400)
    kinds = [finding.kind for finding in calibrate_batch(create_batch(values), "gas").findings]
    assert FindingKind.INVERTED_RESPONSE not in kinds


def test_smooth_dips_are_inverted_and_a_lower_baseline_is_not():
    noise = np.random.default_rng(0).normal(100, 1, 400)
    dips = 25 * np.exp(-(((POSITIONS[:, 0] - 18) / 6) ** 4)) * np.sin(TIMES / 130)
    for values, is_falling in (noise - dips, True), (noise - 25 * (abs(TIMES - 200) < 40), False):
        kinds = [finding.kind for finding in calibrate_batch(create_batch(values), "gas").findings]
        assert (FindingKind.INVERTED_RESPONSE in kinds) == is_falling
