import numpy as np
import pytest

from sourceseek_ros.api import load
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.planning.lookahead.particle_sampling import sample_particle_subset
from sourceseek_ros.planning.lookahead.search_spaces.coarse import CoarseSearchSpace
from sourceseek_ros.planning.lookahead.search_spaces.exact import create_exact_search_space
from sourceseek_ros.planning.lookahead.value_network import load_builtin_network
from sourceseek_ros.scenario.scenario import Scenario

NEGLIGIBLE_RATE = 1e-12
GRID_MOTION = {"motion": "hop", "grid.resolution": 1.0, "robot.radius": 0.0, "tolerance": 0.0}
# The true release rate, the model's release rate, and the background of both.
SENSOR_CASES = {
    "informative": (5.0, 5.0, 0.0),
    "no_signal": (NEGLIGIBLE_RATE, NEGLIGIBLE_RATE, 0.0),
    "undetected_failure": (NEGLIGIBLE_RATE, 5.0, 0.0),
    "background_only": (NEGLIGIBLE_RATE, NEGLIGIBLE_RATE, 2.0),
}


def run_search_on_random_map(seed, sensor, settings, cell_size):
    rng = np.random.default_rng(seed)
    cells = 100 * (rng.random(rng.integers(4, 9, 2)) < 0.2).astype(np.int8)
    cells[:2, :2] = 0
    true_rate, model_rate, background = SENSOR_CASES[sensor]
    settings = settings | {
        "world.advection_diffusion.release_rate": true_rate,
        "model.advection_diffusion.release_rate": model_rate,
        "world.poisson.background": background,
        "model.poisson.background": background,
        "lookahead.depth": 4,
    }
    scenario = load("plume", settings, planner="lookahead", ending="reached", time_limit=2e4)
    region = OccupancyMap(cells.repeat(4, 0).repeat(4, 1), cell_size / 4, (0.0, 0.0, 0.0))
    return Scenario(scenario.config, region).search(seed).run()


@pytest.mark.parametrize("sensor", SENSOR_CASES)
@pytest.mark.parametrize("seed", range(8))
def test_grid_search_terminates_with_any_sensor(seed, sensor):
    settings = GRID_MOTION | {"hop.neighbours": 8 if seed % 2 else 4}
    assert run_search_on_random_map(seed, sensor, settings, cell_size=1.0).success


@pytest.mark.parametrize("sensor", SENSOR_CASES)
def test_wheeled_search_terminates_with_any_sensor(sensor):
    result = run_search_on_random_map(1, sensor, {"grid.resolution": 0.4}, cell_size=0.8)
    assert result.success and result.collisions == 0


@pytest.mark.parametrize("seed", range(3))
def test_exact_search_terminates_without_further_detections(seed):
    settings = {
        "area.box": [3.5, 3.5, 14.5, 14.5],
        "world.isotropic_hits.intensity": NEGLIGIBLE_RATE,
    }
    assert load("isotropic_19", settings, planner="lookahead").search(seed).run().success


@pytest.mark.parametrize(
    ("scenario", "robots"),
    [("plume", 1), ("plume", 3), ("turbulent_room", 1), ("radiation_room", 2), ("windy_medium", 2)],
)
def test_search_finds_source_without_collisions(scenario, robots):
    # With transport_posterior, measurement requests would replace most of the planner's decisions.
    settings = {"estimator": "field_posterior"} if scenario == "turbulent_room" else {}
    result = load(scenario, settings, planner="lookahead", robots=robots).search(seed=1).run()
    assert result.success and result.collisions == 0


def test_same_seed_gives_same_path():
    scenario = load("plume", planner="lookahead", time_limit=30.0)
    first, second = scenario.search(2), scenario.search(2)
    first.run(), second.run()
    assert np.array_equal(first.evaluator.get_paths(), second.evaluator.get_paths())


def create_search_spaces(scenario, settings=None):
    search = load(scenario, settings, planner="lookahead").search(0)
    context, pose = search.agent.navigators[0].context, search.poses[0]
    exact = create_exact_search_space(context, search.belief, pose.position, load_builtin_network())
    subset = sample_particle_subset(search.belief, np.random.default_rng(0))
    return exact, CoarseSearchSpace(context, search.belief, pose, subset)


@pytest.mark.parametrize("scenario", ["isotropic_19", "isotropic_53", "windy_medium", "windy_low"])
def test_network_is_used_on_public_benchmark_cases(scenario):
    assert create_search_spaces(scenario)[0].network is not None


@pytest.mark.parametrize(
    "settings",
    [
        {"model.windy_hits.intensity": 50.0},
        {"model.windy_hits.drift": -1.0},
        {"model.windy_hits.drift": 0.2},
        {"area.box": [-0.5, -0.5, 120.5, 40.5]},
    ],
)
def test_network_is_not_used_outside_training_range(settings):
    assert create_search_spaces("windy_medium", settings)[0].network is None


def test_search_space_size_is_bounded_on_fine_grid():
    exact, coarse = create_search_spaces("single_source", {"grid.resolution": 0.01})
    assert exact is None and len(coarse.weights) <= 400 and len(coarse.positions) < 1000
