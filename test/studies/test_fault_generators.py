"""The faults and the logs that the fault benchmarks generate."""

import numpy as np
import pytest

from benchmarks.locate_flaws import gas, radiation
from benchmarks.locate_flaws.rows import ROWS as LOG_ROWS
from benchmarks.locate_flaws.study import generate_survey
from benchmarks.search_faults import faults
from benchmarks.search_faults.rows import ROWS as SEARCH_ROWS
from sourceseek_ros import api
from sourceseek_ros.geometry.geodesy import TangentPlane
from sourceseek_ros.io.logs.reader import read_log


class RampWorld:
    """Reads 100 plus the step plus x."""

    context = api.load("plume").world_context

    def take_readings(self, robot, position, step):
        value = 100 + step + position[0]
        return [api.Reading(position, value, step, sequence=step, wind=np.array([1.0, 2.0]))]


def collect_readings(fault_class, size, step_count=60):
    fault = fault_class(RampWorld(), np.random.default_rng(0), size)
    return [fault.take_readings(0, np.zeros(2), step)[0] for step in range(step_count)]


def compute_deviations(readings):
    return np.array([reading.value - 100 - reading.time for reading in readings])


def test_value_faults_have_the_stated_size_and_duration():
    spike, step, dropout, delay = (
        compute_deviations(collect_readings(fault_class, 5))
        for fault_class in (faults.Spike, faults.BaselineStep, faults.Dropout, faults.Delay)
    )
    (onset,) = np.flatnonzero(spike)
    assert spike[onset] == 5
    assert step.tolist() == [0] * onset + [5] * (60 - onset)
    assert np.flatnonzero(dropout == -100 - np.arange(60)).tolist() == [*range(onset, onset + 5)]
    assert delay[5:].tolist() == [-5] * 55


def test_pose_error_is_slow_and_absent_from_the_reported_position():
    readings = collect_readings(faults.ReportedPoseError, 0.3, step_count=20_000)
    errors = compute_deviations(readings)
    assert errors.std() == pytest.approx(0.3, rel=0.2) and np.diff(errors).std() < 0.1
    assert not readings[-1].position.any() and readings[-1].position_error == 0.3


@pytest.mark.parametrize("row_name", SEARCH_ROWS)
def test_search_row_has_valid_settings(row_name):
    row = SEARCH_ROWS[row_name]
    config = api.load(row.scenario, {f"world.{k}": v for k, v in row.world.items()}).config
    assert (config.world.source_count == 0) == row_name.endswith("no_source")


@pytest.mark.parametrize("row_name", LOG_ROWS)
def test_log_row_is_readable_and_has_the_stated_sources(row_name, tmp_path):
    survey = generate_survey(row_name, 0)
    survey.write_csv(tmp_path / "log.csv")
    assert read_log(tmp_path / "log.csv", {}).skipped_row_count == 0
    assert (len(survey.truth) == 0) == row_name.endswith("no_source")


def test_efficiency_tends_to_the_detector_area_over_the_sphere_area():
    efficiency = radiation.compute_efficiency(np.array([3.0, 0]), np.zeros(2), height=4.0)
    assert efficiency == pytest.approx(0.04**2 / (4 * 5**2), rel=0.04)


def test_puffs_travel_downwind():
    rng, points = np.random.default_rng(0), np.array([[7.0, 1], [-3, 1], [2, 6]] * 50)
    winds = np.tile([1.0, 0], (200, 1))
    concentration = gas.compute_concentration(rng, points, np.array([2.0, 1]), winds, reach=20)
    downwind, upwind, crosswind = concentration.reshape(-1, 3).mean(axis=0)
    assert downwind > 1000 * max(upwind, crosswind)


def test_gps_log_keeps_distances_in_metres():
    row, rng = LOG_ROWS["radiation/gps_drift"], np.random.default_rng(0)
    in_metres = row.generate(rng)
    in_degrees = row.flaw(in_metres, rng)
    fixes = np.column_stack([in_degrees.columns["lon"], in_degrees.columns["lat"]])
    offsets = TangentPlane(*in_degrees.truth[0]).to_metres(fixes)
    errors = offsets - (in_metres.positions - in_metres.truth[0])
    assert 0.3 < np.sqrt(np.mean(errors**2)) < 5
