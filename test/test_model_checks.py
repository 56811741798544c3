"""Searches whose readings do not follow the model, with default settings."""

import math

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.simulation.evaluator import Evaluator
from sourceseek_ros.types.reason import Reason

ROOM = {"map": "", "area.box": [0, 0, 6, 5], "world.start": [1, 1], "time_limit": 400}
SOURCE = np.array([4.0, 3.2])
PLUME = ROOM | {"world.source": SOURCE.tolist()}
RADIATION = PLUME | {"world.radiation.activity": [100, 100], "world.radiation.background": [2, 2]}
NO_SOURCE = ROOM | {"world.source_count": 0, "time_limit": 60}
RELEASE_RATE = "world.advection_diffusion.release_rate"
ANALOG = {f"{side}.sensor": "analog" for side in ("world", "model")} | {
    f"{side}.analog.{name}": 0.1
    for side in ("world", "model")
    for name in ("noise", "relative_noise")
}


class FaultyWorld:
    """Passes each reading through `corrupt`, and measures `compute_offset(step)` from the pose."""

    def __init__(self, world, corrupt, compute_offset):
        self._world, self._corrupt, self._compute_offset = world, corrupt, compute_offset

    def take_readings(self, robot, position, step):
        readings = self._world.take_readings(robot, position + self._compute_offset(step), step)
        return [self._corrupt(reading._replace(position=position)) for reading in readings]


def run_search(name, settings, corrupt=lambda reading: reading, compute_offset=lambda step: 0):
    scenario = api.load(name, settings)
    conditions = scenario.sample_initial_conditions(0)
    search = api.Search(
        scenario.create_agent(0),
        scenario.create_vehicles(0, conditions),
        FaultyWorld(scenario.create_world(0, conditions), corrupt, compute_offset),
        Evaluator(scenario.free_space, conditions, scenario.termination),
    )
    search.run()
    return search.agent.get_estimate()


def add_counts(mean, start_time, end_time=math.inf):
    rng = np.random.default_rng(0)
    return lambda r: r._replace(
        value=r.value + rng.poisson(mean) * (start_time <= r.time < end_time)
    )


def delay_values(reading_count):
    values = [0.0] * reading_count
    return lambda r: values.append(r.value) or r._replace(value=values.pop(0))


def saturate_at(ceiling):
    return lambda r: r._replace(value=min(r.value, ceiling), saturated=r.value >= ceiling)


def list_finding_names(estimate):
    return [finding.kind.name for finding in estimate.findings]


def assert_found(estimate, sources=(SOURCE,)):
    assert estimate.found, estimate.note
    source = estimate.sources[0]
    assert min(math.dist(source.position, truth) for truth in sources) < max(source.radius_95, 0.5)


def test_right_model_gives_no_finding():
    estimate = run_search("plume", PLUME)
    assert_found(estimate)
    assert estimate.sources[0].radius_95 < 0.35 and not estimate.findings


@pytest.mark.parametrize(("count", "duration"), [(50, 1), (20, 3)])
def test_spike_or_burst_never_decides(count, duration):
    assert_found(run_search("plume", PLUME, add_counts(count, 2, 2 + duration)))
    estimate = run_search("plume", NO_SOURCE, add_counts(count, 10, 10 + duration))
    assert not estimate.found and "SPIKE" in list_finding_names(estimate)


@pytest.mark.parametrize("release_rate", [1.25, 20, 200])
def test_source_of_another_strength_is_found(release_rate):
    estimate = run_search("plume", PLUME | {RELEASE_RATE: release_rate})
    assert_found(estimate)
    if release_rate == 200:
        (finding,) = estimate.findings
        assert 15 < finding.values["ratio"] < 100


@pytest.mark.parametrize(
    "settings",
    [
        {"world.advection_diffusion.wind": [-1.0, 0.0]},
        {"world.advection_diffusion.decay_length": 1.5},
        {"world.poisson.background": 0.5},
    ],
    ids=str,
)
def test_source_is_found_in_another_wind_or_background(settings):
    assert_found(run_search("plume", PLUME | settings))


def test_background_is_not_a_source():
    estimate = run_search(
        "plume", NO_SOURCE | {"world.poisson.background": 0.05, "time_limit": 150}
    )
    assert estimate.reason is Reason.NO_SIGNAL


def test_background_step_is_not_a_source():
    assert not run_search("plume", NO_SOURCE, add_counts(3, 20)).found
    estimate = run_search("radiation_room", NO_SOURCE, add_counts(40, 20))
    assert estimate.reason is Reason.NO_SIGNAL and "BASELINE_STEP" in list_finding_names(estimate)


def test_delay_is_corrected():
    estimate = run_search("plume", PLUME | {RELEASE_RATE: 20}, delay_values(3))
    assert_found(estimate)
    assert "DELAY" in list_finding_names(estimate)


def test_joint_posterior_ignores_spike():
    settings = {"ending": "declared", "grid.resolution": 0.1, "time_limit": 30}
    assert not run_search("two_sources", settings, add_counts(50, 5, 6)).found


def test_analog_sensor_declares_only_if_its_model_fits():
    assert_found(run_search("plume", PLUME | ANALOG))
    estimate = run_search("plume", PLUME | ANALOG | {RELEASE_RATE: 20, "time_limit": 40})
    assert not estimate.found
    assert math.dist(estimate.sources[0].position, SOURCE) < estimate.sources[0].radius_95


def test_clean_radiation_radius_has_no_margin():
    (source,) = run_search("radiation_room", RADIATION).sources
    assert math.dist(source.position, SOURCE) < 0.08 and source.radius_95 < 0.08
    assert source.strength == pytest.approx(100, rel=0.25) and source.z is None


def test_high_uneven_background_is_not_a_source():
    background = {"world.radiation.background": [200, 200]}
    assert_found(run_search("radiation_room", RADIATION | background))
    assert run_search("radiation_room", NO_SOURCE | background).reason is Reason.NO_SIGNAL


def test_height_is_reported_if_that_of_the_sensor_is_known():
    settings = RADIATION | {"world.radiation.height": [1.5, 1.5]}
    estimate = run_search(
        "radiation_room", settings, lambda r: r._replace(position=np.append(r.position, 0.2))
    )
    assert_found(estimate)
    lower, upper = estimate.sources[0].z_95
    assert estimate.sources[0].z == pytest.approx(1.7, abs=0.4) and 0.7 < lower < upper < 3


@pytest.mark.parametrize(
    "corrupt", [add_counts(500, 5, 8), saturate_at(100)], ids=["burst", "saturation"]
)
def test_radiation_is_found_with_faulty_counts(corrupt):
    assert_found(run_search("radiation_room", RADIATION, corrupt))


def test_one_of_three_radiation_sources_is_found():
    sources = [SOURCE, np.array([1.2, 4.0]), np.array([5.0, 0.8])]
    settings = RADIATION | {"world.source": np.ravel(sources).tolist(), "world.source_count": 3}
    assert_found(run_search("radiation_room", settings), sources)


def test_detectors_may_differ_in_gain():
    def amplify(reading):
        return reading._replace(value=reading.value * (1 + 3 * reading.robot))

    team = {"robots": 2, "time_limit": 20}
    assert run_search("radiation_room", NO_SOURCE | team, amplify).reason is Reason.NO_SIGNAL
    assert_found(run_search("radiation_room", RADIATION | {"robots": 2}, amplify))


def test_unmapped_shield_gives_no_false_declaration():
    rng = np.random.default_rng(0)

    def shield(reading):
        is_behind = reading.position[0] > SOURCE[0] + 0.1
        return reading._replace(value=float(rng.binomial(reading.value, 0.2 if is_behind else 1)))

    assert_found(run_search("radiation_room", RADIATION, shield))


def test_unreported_pose_error_widens_radius():
    estimate = run_search(
        "radiation_room",
        RADIATION,
        compute_offset=lambda step: 0.4 * np.array([math.cos(step / 12), math.sin(step / 9)]),
    )
    (source,) = estimate.sources
    assert estimate.found and math.dist(source.position, SOURCE) < source.radius_95
    assert 0.12 < source.position_error < 0.7


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("plume", PLUME),
        ("turbulent_room", {"time_limit": 20}),
        ("turbulent_room", {"time_limit": 20, "estimator": "field_posterior"}),
    ],
)
def test_reported_position_error_is_in_radius(name, settings):
    exact, uncertain = (
        run_search(name, settings, lambda r, error=error: r._replace(position_error=error))
        for error in (None, 0.3)
    )
    rayleigh_95 = 0.3 * math.sqrt(-2 * math.log(0.05))
    expected = math.hypot(exact.sources[0].radius_95, rayleigh_95)
    assert uncertain.sources[0].radius_95 == pytest.approx(expected, abs=0.03)


def test_unconfirmed_upwind_hit_has_no_narrow_radius():
    agent, wind = (
        api.load("turbulent_room", planner="surge_cast").create_agent(0),
        np.array([0.5, 0]),
    )
    values = np.random.default_rng(0).normal(0, 1, 40)
    values[30:36] += [20, 45, 60, 50, 30, 15]
    for time, value in enumerate(values):
        agent.add_reading(api.Reading(np.array([8.5, 1 + time / 10]), value, time, wind=wind))
    estimate = agent.get_estimate()
    assert not estimate.found and estimate.sources[0].radius_95 > 3
