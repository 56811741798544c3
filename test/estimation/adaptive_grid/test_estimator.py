import math
import re

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.types.belief import MAX_BELIEF_CELLS
from sourceseek_ros.types.reading import Reading

METAL_OXIDE = {
    "world.turbulent.sensor": "metal_oxide",
    "model.intermittent.rise_time": 3,
    "model.intermittent.decay_time": 15,
}
LEAK = {"world.source": [5.0, 4.4], "world.turbulent.strength": [500, 500]}
STRONG = {"world.radiation.activity": [100, 100]}
OPEN_AREA = {"map": "", "area.box": [0, 0, 6, 5], "world.start_distance": 1}


def run_search(name, settings, seed=0):
    return api.load(name, settings, estimator="field_posterior").search(seed).run()


@pytest.fixture(scope="module")
def scenario():
    return api.load("turbulent_room", LEAK, estimator="field_posterior")


@pytest.fixture(scope="module")
def search(scenario):
    search = scenario.search(0)
    search.run()
    return search


def replay_readings(scenario, readings):
    pipeline = scenario.create_pipeline(0)
    for reading in readings:
        pipeline.add_reading(reading)
    return pipeline


def assert_estimate_near_leak(pipeline):
    assert math.dist(pipeline.get_estimate().sources[0].position, LEAK["world.source"]) < 0.4


def test_leak_position_and_strength_are_found(search):
    result = search.result()
    assert result.success and result.error <= result.sources[0].radius_95
    assert 150 < result.sources[0].strength < 3000


@pytest.mark.parametrize(
    ("scenario", "settings"),
    [
        ("turbulent_room", LEAK | METAL_OXIDE),
        ("turbulent_room", LEAK | {"world.turbulent.anemometer": False}),
        ("turbulent_room", LEAK | {"robots": 3}),
        ("turbulent_room", LEAK | {"planner": "max_probability"}),
        ("turbulent_room", LEAK | {"planner": "space_aware_infotaxis"}),
        ("turbulent_room", LEAK | {"planner": "expected_rate"}),
        ("radiation_room", {}),
        ("radiation_room", {"world.source_on": "edge", "robots": 2}),
        (
            "plume",
            {"model.field": "gaussian_plume", "world.start": [5, 5.5], "world.source": [5.5, 7]},
        ),
    ],
)
def test_source_is_found_with_each_sensor_and_planner(scenario, settings):
    result = run_search(scenario, settings)
    assert result.success and not result.collisions


@pytest.mark.parametrize("scenario", ["turbulent_room", "radiation_room"])
def test_no_source_gives_no_signal(scenario):
    result = run_search(scenario, {"world.source_count": 0, "time_limit": 200})
    assert not result.found and "no sign" in result.note


def test_source_outside_area_is_reported_with_heading():
    result = run_search(
        "radiation_room", STRONG | OPEN_AREA | {"world.source": [7.0, 2.5], "time_limit": 120}
    )
    assert not result.found and "outside the search area" in result.note
    heading = int(re.search(r"(\d+) degrees", result.note)[1])
    assert min(heading, 360 - heading) < 30


def test_unreachable_source_is_reported_with_position():
    cells = np.zeros((120, 120), np.int8)
    cells[40:80, 40:80] = 100
    cells[42:78, 42:78] = 0  # a sealed room, from 2 to 4 m
    settings = STRONG | {"world.source": [3.1, 3.0], "world.start": [1, 1], "time_limit": 120}
    config = api.load("radiation_room", settings).config
    result = Scenario(config, OccupancyMap(cells, 0.05, (0, 0, 0))).search(0).run()
    assert not result.found and "out of the robot's reach" in result.note
    assert result.error < 0.3


def test_declaration_requires_confirmation_visit(scenario, search):
    first_request = next(
        count
        for pipeline in [scenario.create_pipeline(0)]
        for count, reading in enumerate(search.readings)
        if pipeline.add_reading(reading) and pipeline.get_belief().request is not None
    )
    assert not replay_readings(scenario, search.readings[: first_request + 1]).is_finished()
    assert len(search.readings) - first_request > 15


def test_estimate_is_invariant_to_unit_and_epoch(scenario, search):
    readings = [r._replace(value=r.value * 1e-6 - 3, time=r.time + 1.8e9) for r in search.readings]
    estimate, original = (
        replay_readings(scenario, readings).get_estimate(),
        search.result().sources[0],
    )
    assert estimate.found
    assert estimate.sources[0].position == pytest.approx(original.position, abs=1e-3)
    assert estimate.sources[0].strength == pytest.approx(original.strength * 1e-6, rel=1e-3)


def test_out_of_order_readings_give_same_estimate(scenario, search):
    delays = np.random.default_rng(0).exponential(5, len(search.readings))
    order = np.argsort(np.arange(len(delays)) + delays)
    pipeline = replay_readings(scenario, [search.readings[index] for index in order])
    assert pipeline.get_belief().latest[0].sequence == len(order) - 1
    assert (
        math.dist(pipeline.get_estimate().sources[0].position, search.result().sources[0].position)
        < 0.1
    )


def test_higher_reading_rate_adds_no_evidence(scenario, search):
    slow = search.readings[:-25]
    fast = [r._replace(time=r.time + n / 50, exposure=0.02) for r in slow for n in range(50)]
    fast.append(search.readings[-25]._replace(exposure=0.02))
    factors = [
        replay_readings(scenario, readings).estimator.get_log_bayes_factor()
        for readings in (slow, fast)
    ]
    assert factors[1] == pytest.approx(factors[0], rel=0.1)


def test_outliers_do_not_move_estimate(scenario, search):
    readings = list(search.readings)
    for index, value in [(3, 1e9), (20, -1e9), (40, 1e9)]:
        readings[index] = readings[index]._replace(value=value)
    assert_estimate_near_leak(replay_readings(scenario, readings))


def test_saturated_readings_localize_leak(scenario, search):
    clipped = [r._replace(value=min(r.value, 60), saturated=r.value > 60) for r in search.readings]
    (source,) = replay_readings(scenario, clipped).get_estimate().sources
    assert math.dist(source.position, LEAK["world.source"]) < min(source.radius_95, 1)


def test_million_cell_grid_gives_downsampled_belief(search):
    large = api.load(
        "turbulent_room", {"map": "", "area.box": [0, 0, 50, 50], "grid.resolution": 0.05}
    )
    pipeline = replay_readings(large, search.readings)
    assert pipeline.get_belief().grid.size <= MAX_BELIEF_CELLS
    assert_estimate_near_leak(pipeline)


def test_quadtree_is_refined_near_gas_on_large_site(search):
    site = api.load("turbulent_room", {"map": "", "area.box": [0, 0, 100, 100]})
    first_gas = [index for index, reading in enumerate(search.readings) if reading.value > 30][:6]
    pipeline = replay_readings(site, search.readings[: first_gas[-1] + 1])
    quadtree, position = pipeline.estimator.quadtree, search.readings[first_gas[-1]].position
    assert quadtree.sizes[np.linalg.norm(quadtree.centres - position, axis=1).argmin()] < 1
    assert quadtree.sizes.max() > 6


def test_constant_reading_gives_no_signal(scenario):
    pipeline = replay_readings(
        scenario, [Reading(np.array([1 + t / 9, 1]), 7.0, t) for t in range(40)]
    )
    assert "no sign" in pipeline.get_estimate().note
    assert pipeline.get_belief().probability.sum() == pytest.approx(1)


def test_known_strength_field_is_rejected():
    with pytest.raises(BadInput, match="gaussian_plume or inverse_square"):
        api.load("plume", estimator="field_posterior").search()
