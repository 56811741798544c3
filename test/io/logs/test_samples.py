"""Runs the commands on synthetic files in samples/, each with a quirk of real instruments."""

import json
from pathlib import Path

import numpy as np
import pytest

from sourceseek_ros.cli.main import main

SAMPLE_DIRECTORY = Path(__file__).parent / "samples"
METRES_PER_DEGREE = 111e3


@pytest.fixture
def run_locate(capsys):
    """Returns (status, the JSON result or None, stderr)."""

    def run_locate(file_name, *options, model="radiation"):
        log_path = SAMPLE_DIRECTORY / file_name
        status = main(["locate", str(log_path), "--model", model, "--json", *options])
        stdout, stderr = capsys.readouterr()
        return status, json.loads(stdout or "null"), stderr

    return run_locate


def assert_located(result, expected_position, metres_per_unit=1.0):
    source = result["sources"][0]
    error = np.hypot(*np.subtract([source["x"], source["y"]], expected_position)) * metres_per_unit
    assert result["found"] and error < source["radius_95"]


@pytest.mark.parametrize(
    "file_name, options, expected_warning",
    [
        ("plain.csv", [], ""),
        ("T_is_temperature.csv", [], "ignored the column"),
        ("units_header.csv", [], ""),
        ("units_row.csv", [], ""),
        ("below_limit.csv", [], "read 4 values with <"),
        ("date_time.csv", ["--columns", "t=Time"], "day and month of '04/03/2026 10:00:00'"),
        ("cp1252.csv", ["--columns", "value=Dosis µSv/h", "--encoding", "cp1252"], ""),
    ],
)
def test_survey_is_read_completely(run_locate, file_name, options, expected_warning):
    _, result, stderr = run_locate(file_name, *options)
    assert_located(result, (4.4, 6.2))
    assert result["readings"] == 64 and result["sources"][0]["radius_95"] < 2
    assert expected_warning in stderr and bool(stderr) == bool(expected_warning)


@pytest.mark.parametrize(
    "file_name, options, expected_message",
    [
        ("degrees_as_xy.csv", [], "look like degrees"),
        ("degrees_as_xy.csv", [], "--columns lon=x,lat=y"),
        ("thousands_dot.csv", [], "line 20 has '1.061' for value, which is ambiguous"),
        ("cp1252.csv", ["--columns", "value=Dosis µSv/h"], "--encoding"),
        ("speed_direction.csv", [], "--wind-convention"),
    ],
)
def test_ambiguous_file_gives_one_line(run_locate, file_name, options, expected_message):
    status, _, stderr = run_locate(file_name, *options, model="gas")
    assert status == 2 and expected_message in stderr and stderr.count("\n") == 1


@pytest.mark.parametrize(
    "file_name, options, expected_position, expected_skipped_count",
    [
        ("degrees_as_xy.csv", ["--columns", "lon=x,lat=y"], (8.500058, 47.300056), 0),
        ("hemisphere.csv", [], (-105.499948, 40.300056), 0),
        ("gps_one_bad_date.csv", [], (20.000337, 10.000199), 1),
        ("geiger_sentences.log", [], (20.000337, 10.000199), 0),
    ],
)
def test_source_is_located_in_degrees(
    run_locate, file_name, options, expected_position, expected_skipped_count
):
    _, result, _ = run_locate(file_name, *options)
    assert_located(result, expected_position, METRES_PER_DEGREE)
    assert result["skipped_rows"] == expected_skipped_count


def test_wind_direction_is_read_with_a_convention(run_locate):
    _, result, _ = run_locate("speed_direction.csv", "--wind-convention", "from", model="gas")
    assert_located(result, (13.0, 8.2))


def test_scenario_with_exponential_aliases_is_rejected(capsys):
    assert main(["search", str(SAMPLE_DIRECTORY / "aliases.yaml")]) == 2
    assert "too many" in capsys.readouterr().err


def test_scenario_with_many_aliases_of_a_long_list_is_rejected(tmp_path, capsys):
    lines = [f"a: &a {[0] * 1000}", *(f"b{index}: *a" for index in range(100))]
    (tmp_path / "scenario.yaml").write_text("\n".join(lines))
    assert main(["search", str(tmp_path / "scenario.yaml")]) == 2
    assert "too many" in capsys.readouterr().err
