import json

import numpy as np
import pytest
from PIL import Image

from benchmarks.building_logs import plan_lanes
from sourceseek_ros import api
from sourceseek_ros.cli.main import main
from sourceseek_ros.estimation.batch.site import is_open_area
from sourceseek_ros.io.logs.reader import read_log
from sourceseek_ros.io.map_file import read_map
from sourceseek_ros.io.reading_log import write_log
from sourceseek_ros.types.reason import Reason

LEAK = np.array([3.1, 2.2])  # m, in the left room, 0.9 m from the dividing wall


def write_map(directory, has_wall=True, resolution=0.1, origin=(0, 0)):
    """Write 80 x 60 pixels, divided at column 40 by a wall with a door at its top."""
    pixels = np.pad(np.full((58, 78), 254, np.uint8), 1)
    pixels[10:, 40] = 0 if has_wall else pixels[10:, 40]
    Image.fromarray(pixels).save(directory / "map.png")
    metadata = {"image": "map.png", "resolution": resolution, "origin": [*origin, 0], "negate": 0}
    metadata |= {"occupied_thresh": 0.65, "free_thresh": 0.2}
    (directory / "map.yaml").write_text(json.dumps(metadata))
    return directory / "map.yaml"


def create_survey():
    """Return the columns of lanes 0.5 m apart, round a leak in still air that the wall confines."""
    rng, ys = np.random.default_rng(0), np.arange(0.3, 5.8, 0.3)
    lanes = enumerate(np.arange(0.25, 8, 0.5))
    x, y = np.array([(x, y) for index, x in lanes for y in ys[:: (-1) ** index]]).T
    gas = 300 * np.exp(-np.hypot(x - LEAK[0], y - LEAK[1]) / 0.35) * (x < 4)
    values = 2 + gas * rng.lognormal(0, 0.2, len(x)) + rng.normal(0, 0.1, len(x))
    return {"x": x, "y": y, "value": values}


def write_columns(directory, columns, is_kept=slice(None)):
    table = np.column_stack(list(columns.values()))[is_kept]
    np.savetxt(directory / "log.csv", table, "%.10g", ",", header=",".join(columns), comments="")
    return directory / "log.csv"


@pytest.fixture
def locate_columns(tmp_path):
    def locate_columns(columns, is_kept=slice(None), **options):
        options.setdefault("map", None)
        options["map"] = options["map"] or write_map(tmp_path)
        return api.locate(write_columns(tmp_path, columns, is_kept), **options)

    return locate_columns


def assert_holds(located, position, max_radius=np.inf):
    (source,) = located.sources
    assert np.hypot(*source.position - position) <= source.radius_95 <= max_radius


def test_survey_without_time_or_wind_is_located_and_plotted(tmp_path, capsys):
    log_path, output_directory = write_columns(tmp_path, create_survey()), tmp_path / "out"
    options = "--model", "gas", "--map", write_map(tmp_path), "--out", output_directory
    assert main(["locate", str(log_path), *map(str, options)]) == 0
    source = json.loads((output_directory / "locate.json").read_text())["sources"][0]
    assert np.hypot(*LEAK - [source["x"], source["y"]]) <= source["radius_95"] <= 2
    assert len(Image.open(output_directory / "locate.png").getcolors(10**6)) > 100


@pytest.mark.parametrize("period, resolution", [(0.05, 1e-3), (40, 1), (1, 60)])
def test_fast_slow_or_rounded_times_are_usable(locate_columns, period, resolution):
    columns = create_survey()
    columns["t"] = 1.7e9 + np.arange(len(columns["x"])) * period // resolution * resolution
    located = locate_columns(columns)
    assert located.found
    assert_holds(located, LEAK, 2)


def test_interleaved_sensors_keep_their_own_baselines(locate_columns):
    columns = {name: np.repeat(column, 2) for name, column in create_survey().items()}
    sensors = np.arange(len(columns["x"])) % 2
    columns |= {"sensor": sensors, "z": 0.5 + 0.4 * sensors}
    columns["value"] += 400 * sensors
    assert_holds(locate_columns(columns), LEAK, 4)


def test_erratic_altitude_is_ignored(locate_columns):
    columns = create_survey()
    columns["z"] = np.random.default_rng(1).normal(120, 5, len(columns["x"]))
    assert_holds(locate_columns(columns), LEAK, 2)


def test_result_is_in_the_frame_of_a_distant_map(locate_columns, tmp_path):
    columns, origin = create_survey(), (612_345.0, 5_876_543.0)
    columns["x"] += origin[0]
    columns["y"] += origin[1]
    assert_holds(locate_columns(columns, map=write_map(tmp_path, origin=origin)), LEAK + origin, 2)


def test_survey_that_stops_short_gives_a_guess_and_a_position_to_measure(locate_columns):
    columns = create_survey()
    located = locate_columns(columns, columns["y"] > LEAK[1] + 0.6)
    assert not located.found and located.declaration.estimate.reason is Reason.INCOMPLETE_SURVEY
    assert_holds(located, LEAK)
    x, y = json.loads(f"[{located.note.partition('(')[2].rstrip(')')}]")
    assert x < 4 and y < LEAK[1] + 0.6


@pytest.mark.parametrize("outlier", [0, 9999])
def test_noise_or_an_outlier_is_not_declared(locate_columns, outlier):
    columns = create_survey()
    columns["value"] = np.random.default_rng(2).normal(2, 0.1, len(columns["x"]))
    columns["value"][100] += outlier
    assert not locate_columns(columns).found


def test_leak_outside_the_area_is_not_declared(locate_columns):
    located = locate_columns(create_survey(), area=(5, 0, 8, 6))
    assert not located.found
    assert_holds(located, LEAK)


def test_given_wind_is_mapped(locate_columns):
    located = locate_columns(create_survey(), wind=(0, 0.05))
    assert_holds(located, LEAK)
    assert np.median(located.declaration.belief.wind_map.velocities[:, 1]) > 0.02


def test_readings_in_walls_are_kept_and_those_off_the_map_are_skipped(locate_columns):
    columns = create_survey()
    columns["x"][:5], columns["x"][5:7] = -0.2, -3
    located = locate_columns(columns)
    assert located.found and located.log.warnings == ["skipped 2 rows off the map"]


def test_log_that_does_not_match_the_map_is_rejected(locate_columns):
    columns = create_survey()
    with pytest.raises(api.BadInput, match=r"log spans x 6.2 to 13.8.*the map x 0.1 to 7.9"):
        locate_columns(columns | {"x": columns["x"] + 6})
    with pytest.raises(api.BadInput, match="the highest reading, at .-9.0"):
        is_peak = columns["value"] == columns["value"].max()
        locate_columns(columns | {"x": np.where(is_peak, -9, columns["x"])})
    with pytest.raises(api.BadInput, match="the log is in degrees"):
        degrees = {"lon": 8 + columns["x"] / 1e5, "lat": 47 + columns["y"] / 1e5}
        locate_columns(degrees | {"value": columns["value"]})
    with pytest.raises(api.BadInput, match="is outside the map"):
        locate_columns(columns, area=(20, 0, 30, 5))


@pytest.mark.parametrize(
    "has_wall, is_eddy, expected",
    [(False, False, True), (True, False, False), (False, True, False)],
)
def test_area_is_open_without_walls_or_eddies(tmp_path, has_wall, is_eddy, expected):
    columns = create_survey()
    angles = np.arctan2(columns["x"] - 4, 3 - columns["y"]) * is_eddy
    columns |= {"wind_x": np.cos(angles), "wind_y": np.sin(angles)}
    readings = read_log(write_columns(tmp_path, columns), {}).readings
    assert is_open_area(read_map(write_map(tmp_path, has_wall)), readings) == expected


def test_open_site_is_as_accurate_as_without_a_map(locate_columns, tmp_path):
    rng = np.random.default_rng(3)
    x, y = rng.uniform((120, 80), (380, 220), (300, 2)).T
    spread = 0.15 * (x - 80)  # of a plume from (80, 150) along +x
    values = 1e5 / spread**2 * np.exp(-0.5 * ((y - 150) / spread) ** 2) + rng.normal(5, 0.3, 300)
    columns, map_path = {"x": x, "y": y, "value": values}, write_map(tmp_path, False, 5.0)
    located = locate_columns(columns, map=map_path, wind=(3, 0))
    (unmapped_source,) = api.locate(tmp_path / "log.csv", wind=(3, 0)).sources
    assert located.found
    assert_holds(located, (80, 150), 1.2 * unmapped_source.radius_95)


def test_map_bounds_a_radiation_source(locate_columns):
    x, y = np.random.default_rng(4).uniform((0.3, 0.3), (7.7, 5.7), (80, 2)).T

    def locate_source(position):
        rates = 5 + 3000 / ((x - position[0]) ** 2 + (y - position[1]) ** 2 + 0.1)
        counts = np.random.default_rng(5).poisson(rates)
        return locate_columns({"x": x, "y": y, "value": counts}, model="radiation")

    assert_holds(locate_source(LEAK), LEAK, 1)
    assert locate_source((10.5, 3)).declaration.estimate.reason is Reason.OUTSIDE_AREA


def test_log_of_a_search_gives_its_leak(tmp_path):
    search = api.load("building_leak").search(0)
    result = search.run()
    write_log(tmp_path / "readings.csv", search.readings)
    located = api.locate(tmp_path / "readings.csv", map="workshops")
    assert located.found
    assert_holds(located, result.truth[0], 2)


def test_benchmark_lanes_cover_the_floor_and_avoid_walls(tmp_path):
    scenario = api.load("turbulent_room", {"map": write_map(tmp_path)})
    route = plan_lanes(scenario.free_space, LEAK, np.random.default_rng(0))
    assert (scenario.region.compute_clearance(np.linspace(route[:-1], route[1:], 9)) > 0).all()
    assert len(np.unique(route // 2, axis=0)) == 12


def test_fixed_sensors_with_one_reading_each_are_pooled(locate_columns):
    columns = create_survey()
    columns["sensor"] = np.arange(len(columns["x"]))
    assert_holds(locate_columns(columns), LEAK, 2)


def test_transient_is_not_declared(locate_columns):
    columns = create_survey()
    rows = np.arange(len(columns["x"]))
    columns["value"] = np.random.default_rng(2).normal(2, 0.1, len(rows))
    columns["value"] += 200 * np.exp(-abs(rows - 114) / 3)  # at the turn between two lanes
    assert not locate_columns(columns).found


def test_position_error_widens_the_radius(locate_columns):
    columns = create_survey()
    located = locate_columns(columns, position_error=1)
    assert located.found and located.sources[0].radius_95 > 2.4
