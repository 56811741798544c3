"""The results that docs/locate.md reports for public measurements, with a margin."""

import json
import math

import pytest

from sourceseek_ros.locate import locate

RED_VAPOR_FILE = "red_vapor/exp7_setupD_pid.csv"
RED_VAPOR_COLUMNS = {"x": "x_m", "y": "y_m", "z": "z_m", "value": "ppm_relative"}
RED_VAPOR_SOURCE, RED_VAPOR_WIND = (0.675, 0.336), (-1.46, 0)
LAYER_COUNT = 17
STRONG_LAYERS = (1, 2, 3, 4)  # their peaks are 3.9 to 26 ppm; the others' are below 3 ppm


def assert_source_found(located, true_position, max_error, max_radius):
    assert located.found, located.note
    (source,) = located.sources
    error = math.dist(source.position, true_position)
    assert error < max_error
    assert error < source.radius_95 < max_radius


def locate_in_layer(data_directory, log_path, layer_index):
    """Run `locate` on one horizontal layer of Red:VAPOR, which is saved at `log_path`."""
    header, *rows = (data_directory / RED_VAPOR_FILE).read_text().splitlines()
    height = f"{0.025 + 0.08 * layer_index:.3f}"
    log_path.write_text("\n".join([header, *(r for r in rows if r.split(",")[2] == height)]))
    return locate(log_path, wind=RED_VAPOR_WIND, columns=RED_VAPOR_COLUMNS)


@pytest.mark.parametrize(
    ("run", "max_error", "max_radius"), [(20, 10, 100), (21, 15, 110), (22, 25, 150)]
)
def test_prairie_grass_source_is_found(data_directory, run, max_error, max_radius):
    located = locate(data_directory / "prairie_grass" / f"run{run}.csv")
    assert_source_found(located, (0, 0), max_error, max_radius)


@pytest.mark.parametrize("z_column", ["z_m", ""])
def test_red_vapor_source_is_found_with_or_without_heights(data_directory, z_column):
    columns = RED_VAPOR_COLUMNS | {"z": z_column}
    located = locate(data_directory / RED_VAPOR_FILE, wind=RED_VAPOR_WIND, columns=columns)
    assert_source_found(located, RED_VAPOR_SOURCE, max_error=0.2, max_radius=0.5)


@pytest.mark.parametrize("layer_index", STRONG_LAYERS)
def test_red_vapor_source_is_found_in_each_strong_layer(data_directory, tmp_path, layer_index):
    located = locate_in_layer(data_directory, tmp_path / "layer.csv", layer_index)
    assert_source_found(located, RED_VAPOR_SOURCE, max_error=0.3, max_radius=1.2)


@pytest.mark.parametrize("layer_index", sorted({*range(LAYER_COUNT)} - {*STRONG_LAYERS}))
def test_weak_red_vapor_layer_gives_a_correct_source_or_a_reason(
    data_directory, tmp_path, layer_index
):
    located = locate_in_layer(data_directory, tmp_path / "layer.csv", layer_index)
    if located.found:
        assert_source_found(located, RED_VAPOR_SOURCE, max_error=0.5, max_radius=1.5)
    else:
        assert located.note


def locate_in_irss(data_directory, run, column):
    """Return the result for one IRSS run, and the positions of its fixed sources."""
    directory = data_directory / "irss"
    truth = json.loads((directory / "truth.json").read_text())[f"{run}.csv"]
    located = locate(directory / f"{run}.csv", "radiation", columns={"value": column})
    return located, [(source["x"], source["y"]) for source in truth if "x" in source]


@pytest.mark.parametrize(
    ("column", "runs"),
    [
        ("cs137", ["a_04_run1", "c_01_run1", "c_02_run1", "c_04_run1", "c_04_run2"]),
        ("value", ["a_04_run1", "c_01_run1", "c_02_run1"]),
    ],
)
def test_fixed_irss_source_is_found(data_directory, column, runs):
    for run in runs:
        located, (true_position,) = locate_in_irss(data_directory, f"lsi_{run}", column)
        assert_source_found(located, true_position, max_error=0.5, max_radius=2.5)


@pytest.mark.parametrize("column", ["cs137", "value"])
@pytest.mark.parametrize("run", ["lsi_a_background_run1", "lsi_d_01_run1", "outdoor_b14_run1"])
def test_irss_background_or_moving_source_is_not_declared(data_directory, run, column):
    assert not locate_in_irss(data_directory, run, column)[0].found


@pytest.mark.parametrize("column", ["cs137", "value"])
def test_two_irss_sources_are_both_within_a_radius(data_directory, column):
    located, true_positions = locate_in_irss(data_directory, "lsi_e_02_run1", column)
    for position in true_positions:
        assert any(math.dist(s.position, position) < s.radius_95 for s in located.sources)
