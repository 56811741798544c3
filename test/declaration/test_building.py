from functools import partial

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.types.finding import FindingKind
from sourceseek_ros.types.reason import Reason


def load_room(settings=None):
    return api.load("turbulent_room", {"world.turbulent.strength": [2e3, 2e3], **(settings or {})})


@pytest.mark.parametrize(
    "settings", [{}, {"planner": "max_probability"}, {"planner": "infotaxis"}, {"robots": 2}]
)
def test_leak_is_found_within_radius(settings):
    result = load_room(settings).search(0).run()
    assert result.success
    assert result.error < result.sources[0].radius_95
    assert result.collisions == 0


def test_replay_reproduces_request_and_estimate():
    scenario = load_room()
    search, requests = scenario.search(1), []
    search.run(lambda search: requests.append(search.belief.request))
    pipeline = scenario.create_pipeline(99)
    pipeline.add_reading(search.readings[0])
    for reading, expected in zip(search.readings[1:], requests, strict=True):
        pipeline.add_reading(reading)
        np.testing.assert_equal(pipeline.get_belief().request, expected)
    assert any(request is None for request in requests[10:])  # the planner had control too
    replayed, original = pipeline.get_estimate(), search.agent.get_estimate()
    assert replayed.found
    np.testing.assert_equal(vars(replayed.sources[0]), vars(original.sources[0]))


def test_room_without_leak_is_explored_and_nothing_is_declared():
    scenario = load_room({"world.source_count": 0, "time_limit": 250})
    search = scenario.search(0)
    result = search.run()
    assert not result.found
    assert search.agent.get_estimate().reason is Reason.NO_SIGNAL
    assert result.sources[0].radius_95 > 3
    floor = scenario.grid.centres[scenario.free_space.can_stand(scenario.grid.centres)]
    positions = np.array([reading.position[:2] for reading in search.readings])
    assert np.linalg.norm(floor[:, None] - positions, axis=-1).min(axis=1).max() < 2


def test_blocked_request_is_abandoned():
    scenario, rng = load_room(), np.random.default_rng(0)
    pipeline, requests = scenario.create_pipeline(0), set()
    position = scenario.sample_initial_conditions(0).starts[0].position
    for step in range(60):
        pipeline.add_reading(api.Reading(position, rng.normal(), float(step), sequence=step))
        if (request := pipeline.get_belief().request) is not None:
            requests.add(tuple(request))
    assert len(requests) == 3  # one for each timeout of 20 s


def search_open_area(box, start, wind, compute_value):
    """Return the estimate of a point robot at 0.3 m/s, whose sensor is at z = 0.5 m."""
    agent = load_room({"map": "", "area.box": box}).create_agent(0)
    rng, position = np.random.default_rng(0), np.array(start)
    for step in range(600):
        value = compute_value(position) + rng.normal(0, 0.3)
        reading = api.Reading(np.append(position, 0.5), value, step, sequence=step, wind=wind)
        offset = agent.step([reading], api.Pose(position, 0.0)).position - position
        position = position + offset * 0.3 / max(np.linalg.norm(offset), 0.3)
        if agent.is_finished():
            break
    return agent.get_estimate()


def compute_plume(position, leak):
    """Return the exact solution for a point source in a wind of 0.4 m/s (Roberts 1923)."""
    offset = np.append(position, 0.5) - leak
    distance = np.hypot(np.linalg.norm(offset), 0.05)
    return 300 / distance * np.exp((offset[0] - distance) * 0.4 / (2 * 0.02))


def test_robot_leaves_broad_local_maximum():
    decoy, leak = np.array([2.0, 2.0]), np.array([10.0, 2.0])

    def compute_value(position):
        broad = 60 * np.exp(-((position - decoy) ** 2).sum() / 2)
        return broad + 500 * np.exp(-np.linalg.norm(position - leak) / 0.25)

    estimate = search_open_area((0, 0, 12, 4), (4.5, 0.5), np.zeros(2), compute_value)
    assert estimate.found
    assert np.linalg.norm(estimate.sources[0].position - leak) < 0.5


def test_leak_above_sensor_is_declared_with_wider_radius_and_note():
    leak = np.array([3.0, 3.0, 1.0])
    estimate = search_open_area(
        (0, 0, 10, 6), (8, 0.5), (0.4, 0), partial(compute_plume, leak=leak)
    )
    (source,) = estimate.sources
    assert (estimate.found, estimate.reason) == (True, Reason.UNCERTAIN_HEIGHT)
    assert np.linalg.norm(source.position - leak[:2]) < source.radius_95 <= 2
    assert source.z_95[0] < leak[2] < source.z_95[1]


def test_leak_outside_area_is_not_declared_and_note_gives_heading():
    compute_value = partial(compute_plume, leak=np.array([-1.5, 2.0, 0.5]))
    estimate = search_open_area((0, 0, 4, 4), (3, 0.5), (0.4, 0), compute_value)
    assert (estimate.found, estimate.reason) == (False, Reason.OUTSIDE_AREA)
    assert "heading of 1" in estimate.note


def test_one_outlier_is_not_declared():
    scenario, rng = load_room({"time_limit": 200}), np.random.default_rng(0)
    agent = scenario.create_agent(0)
    (vehicle,) = scenario.create_vehicles(0, scenario.sample_initial_conditions(0))
    for step in range(200):
        value, pose = rng.normal() + 9999 * (step == 40), vehicle.pose
        reading = api.Reading(pose.position, value, step, sequence=step, wind=[0.3, 0])
        vehicle.move_towards(agent.step([reading], pose))
        assert not agent.get_estimate().found


@pytest.mark.parametrize(
    ("wind", "valid_degrees"), [((-0.4, 0), [[180]]), ((0, -0.4), [[90], []]), ((0.4, 0), [[]])]
)
def test_leak_is_found_with_wrong_wind_and_no_wrong_rotation_is_named(wind, valid_degrees):
    leak = np.array([3.0, 3.0, 0.5])
    estimate = search_open_area((0, 0, 10, 6), (8, 0.5), wind, partial(compute_plume, leak=leak))
    assert estimate.found
    assert np.linalg.norm(estimate.sources[0].position - leak[:2]) < 0.3
    findings = [f for f in estimate.findings if f.kind is FindingKind.ROTATED_WIND]
    assert [f.values["degrees"] for f in findings] in valid_degrees


def test_bulk_replay_keeps_peak_time():
    scenario = load_room()
    search = scenario.search(0)
    search.run()
    pipeline = scenario.create_pipeline(0)
    pipeline.add_readings(search.readings)
    peak_time = pipeline.estimator.pool.find_peak_time()
    assert peak_time == search.agent.pipeline.estimator.pool.find_peak_time()
    assert 0 < peak_time <= search.readings[-1].time - 12
