"""Wind files in each layout, and the errors for those that cannot be used."""

import json

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.cli.main import main
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.io import airflow_file
from sourceseek_ros.io.airflow_file import read_airflow
from sourceseek_ros.io.logs import csv_reader
from sourceseek_ros.simulation.physics.air_volume import AirVolume
from sourceseek_ros.types.airflow import OUTLET

ROOM = Box(0, 0, 4, 2)
BUILDINGS = ["corridor", "four_rooms", "labyrinth_left", "mapirlab", "small_office", "u_left"]


def compute_wind(x, y, z):
    return 1 + z, 0.01 * x, 0.01 * y


def write_archive(path, **overrides):
    z, y, x = (np.indices((10, 20, 40)) + 0.5) * 0.1
    arrays = {
        "wind": np.array(compute_wind(x, y, z)),
        "occupancy": np.zeros(x.shape, np.uint8),
        "origin": np.zeros(3),
        "cell_size": 0.1,
    } | overrides
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def write_vectors(path, header, order, layer_count=10):
    z, y, x = (np.indices((layer_count, 20, 40)).reshape(3, -1) + 0.5) * 0.1
    table = np.column_stack([x, y, z, *compute_wind(x, y, z)])[:, order]
    np.random.default_rng(0).shuffle(table)
    np.savetxt(path, table, "%.5g", ",", header=header, comments="")
    return path


def get_wind(airflow, point):
    volume = AirVolume(airflow)
    return volume.wind[:, volume.get_cell_indices(volume.to_cells(np.array([point])))[0]]


def assert_rejected(path, expected_message):
    with pytest.raises(api.BadInput, match=expected_message) as error:
        read_airflow(path, ROOM)
    assert str(path) in str(error.value)
    assert "\n" not in str(error.value)


def test_archive_is_indexed_by_z_y_x(tmp_path):
    airflow, point = read_airflow(write_archive(tmp_path / "wind.npz"), ROOM), (3.05, 0.55, 0.75)
    assert get_wind(airflow, point) == pytest.approx(compute_wind(*point))


@pytest.mark.parametrize(
    ("header", "order"),
    [
        ('"U:0","U:1","U:2","Points:0","Points:1","Points:2"', [3, 4, 5, 0, 1, 2]),
        ('"Points:0","Points:1","Points:2","p","U:0","U:1","U:2"', [0, 1, 2, 0, 3, 4, 5]),
        ("Points_0,Points_1,Points_2,U_0,U_1,U_2", range(6)),
        ("x,y,z,wind_x,wind_y,wind_z", range(6)),
    ],
)
def test_3d_vectors_are_read_by_column_name(tmp_path, header, order):
    airflow = read_airflow(write_vectors(tmp_path / "wind.csv", header, order), ROOM)
    assert get_wind(airflow, (3.05, 0.55, 0.75)) == pytest.approx(compute_wind(3.05, 0.55, 0.75))
    assert airflow.occupancy.shape == (10, 22, 42)
    assert set(np.nonzero(airflow.occupancy == OUTLET)[2]) == {40}  # the downwind wall


def test_2d_vectors_apply_at_every_height(tmp_path):
    path = write_vectors(tmp_path / "wind.csv", "x,y,wind_x,wind_y", [0, 1, 3, 4], layer_count=1)
    airflow = read_airflow(path, ROOM)
    for height in (0.1, 2.4):
        assert get_wind(airflow, (3.05, 0.55, height)) == pytest.approx((1.05, 0.0305, 0))


def test_flow_through_ceiling_is_outlet(tmp_path):
    z, y, x = (np.indices((10, 20, 40)).reshape(3, -1) + 0.5) * 0.1
    table = np.column_stack([x, y, z, 0 * x, 0 * y, x > 3])
    np.savetxt(tmp_path / "wind.csv", table, delimiter=",", header="x,y,z,wind_x,wind_y,wind_z")
    is_outlet = read_airflow(tmp_path / "wind.csv", ROOM).occupancy == OUTLET
    assert is_outlet.sum() == is_outlet[-1, :, 31:].sum() == 200


def test_wall_that_stops_flow_is_not_outlet(tmp_path):
    y, x = (np.indices((20, 40)).reshape(2, -1) + 0.5) * 0.1
    table = np.column_stack([x, y, 4 - x, y])  # a stagnation flow against the wall at x = 4
    np.savetxt(tmp_path / "wind.csv", table, delimiter=",", header="x,y,wind_x,wind_y")
    occupancy = read_airflow(tmp_path / "wind.csv", ROOM).occupancy
    assert set(np.nonzero(occupancy == OUTLET)[1]) == {20}


@pytest.mark.parametrize(
    ("overrides", "expected_message"),
    [
        ({"origin": [2, 0, 0]}, r"does not cover the map: \(0.1, .* spans x 2.0 to 6.0"),
        ({"cell_size": 0.05}, "does not cover the map"),
        ({"wind": None}, "no array wind"),
        ({"wind": np.full((3, 10, 20, 40), np.nan)}, "no wind vectors"),
        ({"occupancy": np.ones((10, 20, 40))}, "no wind vectors"),
        ({"wind": np.full((3, 10, 20, 40), 50)}, "at most 30 m/s, got 50"),
        ({"wind": np.zeros((10, 20, 40, 3))}, r"shape \(3, z, y, x\)"),
        ({"occupancy": np.full((10, 20, 40), 100)}, "occupancy must be"),
        ({"origin": [0, np.nan, 0]}, "origin must be"),
        ({"cell_size": 0}, "cell_size must be"),
        ({"cell_size": "0.1"}, "real numbers"),
        ({"cell_size": np.array([None])}, "numeric arrays"),
    ],
)
def test_invalid_archive_is_rejected(tmp_path, overrides, expected_message):
    assert_rejected(write_archive(tmp_path / "wind.npz", **overrides), expected_message)


@pytest.mark.parametrize(
    ("name", "text", "expected_message"),
    [
        ("wind.csv", "", "no header row .* x,y,wind_x,wind_y"),
        ("wind.csv", "x,y,wind_x,wind_y\n", "no wind vectors"),
        ("wind.csv", "x,y,wind_x,wind_y\n1,1,nan,\n", "no wind vectors"),
        ("wind.csv", "p,Points:0,Points:1,Points:2\n1,1,1,1\n", "no wind vectors: .* got p, "),
        ("wind.csv", "U:0,U:1,U:2,Points:0,Points:1\n1,1,1,1,1\n", "expected .*Points:2"),
        ("wind.csv", "x,y,wind_x,wind_y\n1,1,0,0\n", "no wind vectors: all are 0"),
        ("wind.csv", "x,y,wind_x,wind_y\n1,1,1,0\n", "does not cover the map"),
        ("wind.csv", "x,y,wind_x,wind_y\n1,1,east,0\n", "line 2 has 'east' for wind_x"),
        ("wind.csv", "x,y,wind_x,wind_y\n1e200,1,1,0\n", "coordinate exceeds"),
        ("wind.npz", "x,y,wind_x,wind_y\n", "not a complete NumPy archive"),
    ],
)
def test_invalid_text_is_rejected(tmp_path, name, text, expected_message):
    (tmp_path / name).write_text(text)
    assert_rejected(tmp_path / name, expected_message)


@pytest.mark.parametrize("name", ["wind.csv", "wind.npz"])
def test_missing_file_is_rejected(tmp_path, name):
    assert_rejected(tmp_path / name, "cannot read .*No such file")


@pytest.mark.parametrize("limit", ["MAX_CELLS", "MAX_ARCHIVE_BYTES"])
def test_archive_past_size_limit_is_rejected(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(airflow_file, limit, 1000)
    assert_rejected(write_archive(tmp_path / "wind.npz"), "exceed the limit")


def test_vectors_past_size_limit_are_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_reader, "MAX_ROWS", 1000)
    path = write_vectors(tmp_path / "wind.csv", "x,y,z,wind_x,wind_y,wind_z", range(6))
    assert_rejected(path, "limit of 1,000 rows")


@pytest.mark.parametrize("building", BUILDINGS)
def test_both_layouts_of_building_agree(data_directory, building):
    directory = data_directory / "airflow" / building
    height = json.loads((directory / "case.json").read_text())["sensor_height"]
    settings = {"map": directory / "map.yaml", "world.turbulent.sensor_height": height}
    archive, vectors = (
        api.load("building_leak", settings | {"world.turbulent.airflow": directory / name})
        for name in ("wind3d.npz", "wind.csv")
    )
    plumes = [scenario.search(0).world.plume for scenario in (archive, vectors)]
    for position in archive.free_space.planning_grid.centres[archive.placement.free_cells[::97]]:
        expected = pytest.approx(
            plumes[0].get_wind(position), rel=0.04, abs=2e-3
        )  # both are rounded
        assert plumes[1].get_wind(position) == expected


def test_vector_units_are_converted(tmp_path):
    path = tmp_path / "wind.csv"
    rows = [f"{x};{y};3,6;0" for x in range(0, 401, 50) for y in range(0, 201, 50)]
    path.write_text("\n".join(["X (cm);Y (cm);Wind x (km/h);Wind y (km/h)", *rows]))
    airflow = read_airflow(path, ROOM)
    assert get_wind(airflow, (2, 1, airflow.origin[2])) == pytest.approx([1, 0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("row", "expected_warning"),
    [
        ("1,1,,9", "skipped 1 row with an empty or NaN value"),
        ("nan,1,9,9", "skipped 1 row with an empty or NaN value"),
        ("1,1,#DIV/0!,9", "skipped 1 row that cannot be read: line 802 has '#DIV/0!' for wind_x"),
        ("Total,800,9,9", "skipped 1 row that cannot be read: line 802 is a statistic"),
    ],
)
def test_row_without_a_number_is_skipped_with_a_warning(tmp_path, row, expected_warning):
    path = write_vectors(tmp_path / "wind.csv", "x,y,wind_x,wind_y", [0, 1, 3, 4], layer_count=1)
    expected = read_airflow(path, ROOM)
    path.write_text(path.read_text() + row)
    with pytest.warns(UserWarning, match=f"wind.csv: {expected_warning}"):
        assert np.array_equal(read_airflow(path, ROOM).wind, expected.wind)


def test_command_prints_skipped_rows_in_one_line(tmp_path, capsys):
    path = write_vectors(tmp_path / "wind.csv", "x,y,wind_x,wind_y", [0, 1, 3, 4], layer_count=1)
    path.write_text(path.read_text() + "1,1,,\n2,1,,\n")
    settings = ["map=", "area.box=[0,0,4,2]", "world.start_distance=0", "time_limit=1"]
    settings.append(f"world.turbulent.airflow={path}")
    main(["search", "turbulent_room", *(f"--set={setting}" for setting in settings)])
    expected = f"sourceseek: {path}: skipped 2 rows with an empty or NaN value"
    assert capsys.readouterr().err.splitlines().count(expected) == 1
