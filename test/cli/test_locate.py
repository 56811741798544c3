import errno
import json

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from sourceseek_ros.cli.main import main

POSITIONS = np.random.default_rng(0).uniform(-20, 20, (80, 2)).round(3)
COUNTS = np.random.default_rng(1).poisson(5 + 3000 / (((POSITIONS - [3, -4]) ** 2).sum(axis=1) + 1))


@pytest.fixture
def run_locate(tmp_path, capsys):
    """Runs the command on a radiation log. Returns (status, stdout, stderr)."""

    def run_locate(*options, header="x,y,value", positions=POSITIONS, values=COUNTS):
        log_path = tmp_path / "log.csv"
        np.savetxt(
            log_path, np.column_stack([positions, values]), "%.17g", ",", header=header, comments=""
        )
        status = main(["locate", str(log_path), "--model", "radiation", *map(str, options)])
        return status, *capsys.readouterr()

    return run_locate


def parse_source(stdout):
    return json.loads(stdout)["sources"][0]


def test_source_is_printed_and_plotted(run_locate, tmp_path):
    output_directory = tmp_path / "out"
    status, stdout, _ = run_locate(
        "--out", output_directory, "--columns", "x=east, value=cps", header="East,y,cps"
    )
    assert status == 0 and "Source found at (" in stdout and "Strength" in stdout
    source = parse_source((output_directory / "locate.json").read_text())
    assert np.hypot(source["x"] - 3, source["y"] + 4) < source["radius_95"] < 3
    assert len(Image.open(output_directory / "locate.png").getcolors(10**6)) > 100
    status, _, stderr = run_locate("--out", output_directory)
    assert status == 2 and "never overwritten" in stderr


def test_result_is_invariant_to_utm_sized_offset(run_locate):
    local_source = parse_source(run_locate("--json")[1])
    utm_source = parse_source(
        run_locate("--json", positions=POSITIONS + [612_345.678, 9_876_543.21])[1]
    )
    utm_source["x"] -= 612_345.678
    utm_source["y"] -= 9_876_543.21
    assert utm_source == pytest.approx(local_source, abs=1e-6)


def test_log_in_degrees_gives_source_in_degrees(run_locate):
    metres_per_degree = np.array([78_847, 111_132])  # WGS 84 at latitude 45
    area = "--area", -75.001, 44.999, -74.999, 45.001
    _, stdout, _ = run_locate(
        "--json", *area, header="lon,lat,value", positions=[-75, 45] + POSITIONS / metres_per_degree
    )
    source = parse_source(stdout)
    offset = (np.array([source["lon"], source["lat"]]) - [-75, 45]) * metres_per_degree
    assert np.hypot(*offset - [3, -4]) < 1 and 5 < source["radius_95"] < 8  # a consumer receiver


def test_background_is_not_found_and_skipped_rows_are_reported(run_locate, tmp_path):
    values = np.r_[np.nan, np.nan, np.full(78, 7)]
    status, stdout, stderr = run_locate("--json", "--out", tmp_path / "out", values=values)
    result = json.loads(stdout)
    assert status == 1 and not result["found"] and "background" in result["note"]
    assert "skipped 2 rows" in stderr and (tmp_path / "out" / "locate.png").exists()


@pytest.mark.parametrize(
    "options, expected_message",
    [
        (["--columns", "value"], "pairs such as"),
        (["--columns", "ppm=value"], "no column 'ppm': choose from"),
        (["--columns", "t=time"], "no column 'time'; its columns are x, y, value"),
        (["--columns", "x=y,y=y"], "assigned more than once"),
        (["--area", 5, 0, 1, 1], "each minimum below"),
        (["--wind", "nan", 0], "wind must be finite"),
        (["--seed", -1], "seed must be at least 0"),
        (["--max-sources", 0], "max_sources must be at least 1"),
        (["--position-error", -1], "position_error must be at least 0"),
        (["--window", "nan"], "window must be finite"),
    ],
)
def test_bad_option_gives_one_line_and_status_2(run_locate, options, expected_message):
    status, stdout, stderr = run_locate(*options)
    assert status == 2 and not stdout and expected_message in stderr and stderr.count("\n") == 1


def test_missing_log_is_named(capsys):
    assert main(["locate", "absent.csv", "--model", "gas"]) == 2
    assert "cannot read absent.csv" in capsys.readouterr().err


@pytest.mark.parametrize(
    "error, expected_status",
    [(OSError(errno.ENOSPC, "No space left on device"), 2), (KeyboardInterrupt(), 130)],
)
def test_full_disk_or_interrupt_leaves_no_file(
    run_locate, tmp_path, monkeypatch, error, expected_status
):
    def save_partially(figure, path):
        path.write_bytes(b"\x89PNG")
        raise error

    monkeypatch.setattr(Figure, "savefig", save_partially)
    status, stdout, _ = run_locate("--out", tmp_path / "out")
    assert status == expected_status and "Source found" in stdout
    assert not list((tmp_path / "out").iterdir())


def test_read_only_directory_is_rejected_before_fitting(run_locate, read_only_directory):
    status, stdout, stderr = run_locate("--out", read_only_directory)
    assert status == 2 and not stdout and "cannot write" in stderr
