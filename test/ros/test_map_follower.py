"""The estimator node with `transport_posterior`, while SLAM changes the map."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from fake_node import FakeNode

import sourceseek_ros.msg as msg
from sourceseek_ros.api import Pose, Reading
from sourceseek_ros.declaration.pipeline import EstimationPipeline
from sourceseek_ros.estimation.transport.measurement_pool import MeasurementPool
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.io.mission_log import MissionLog, get_mission_log_path
from sourceseek_ros.models.fields.gaussian_plume import compute_log_plume
from sourceseek_ros.ros import map_follower, replay
from sourceseek_ros.ros.conversions.geometry import encode_occupancy_grid
from sourceseek_ros.ros.conversions.messages import decode_belief, decode_estimate, encode_reading
from sourceseek_ros.ros.inputs.map import TopicMap
from sourceseek_ros.ros.inputs.mission import TopicMission
from sourceseek_ros.ros.nodes.estimator import EstimatorLoop
from sourceseek_ros.ros.reading_store import FileReadingStore
from sourceseek_ros.scenario.scenario import Scenario

SOURCE, WIND = np.array([2.1, 2.1]), np.array([0.3, 0.0])
POSITIONS = np.mgrid[0.6:5:0.25, 0.6:3.7:0.25].reshape(2, -1).T
SCAN_LENGTH = len(POSITIONS)
RESOLUTION = 0.1  # m
CLOCK_STEP = 0.001  # s of the fake clock for each call, so a slice holds about 150 readings
MAX_TIMER_COUNT = 100


def create_room(width=6.0):
    return np.zeros((40, round(width / RESOLUTION)), np.int8)


def create_divided_room(wall_x):
    cells = create_room()
    cells[:, round(wall_x / RESOLUTION) :][:, :2] = 100
    return cells


def create_readings(count=SCAN_LENGTH):
    """Return repeated scans of a Gaussian plume, at 1 Hz."""
    positions = np.resize(POSITIONS, (count, 2))
    values = 200 * np.exp(compute_log_plume(*(positions - SOURCE).T, 0.12, 0.15))
    values += np.random.default_rng(0).normal(0, 0.1, count)
    return [
        Reading(position, value, index + 1.0, sequence=index, wind=WIND, mission="first")
        for index, (position, value) in enumerate(zip(positions, values, strict=True))
    ]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    def read_clock():
        fake_time.now += CLOCK_STEP
        return fake_time.now

    fake_time = SimpleNamespace(now=0.0, monotonic=read_clock)
    for module in (map_follower, replay):
        monkeypatch.setattr(module, "time", fake_time)
    return fake_time


class EstimatorHarness:
    """Starts an estimator on `cells`, in a mission whose log already holds `readings`."""

    def __init__(self, directory, clock, cells, readings):
        log = MissionLog(get_mission_log_path(str(directory), "first"))
        for reading in readings:
            log.append(reading)
        log.flush(sync=False)
        settings = {"estimator": "transport_posterior", "ending": "time"}
        self.node, self._clock = FakeNode(settings), clock
        mission = TopicMission(self.node)
        store = FileReadingStore(str(directory), True, self.node.get_logger().info)
        self.loop = EstimatorLoop(self.node, mission, TopicMap(self.node, mission), store)
        self.send_map(cells)
        self.node.deliver_message("mission", msg.Mission(id="first", active=True))
        self.run_timer()

    def get_belief(self):
        return decode_belief(self.node.published["posterior"][-1])

    def get_estimate(self):
        return decode_estimate(self.node.published["estimate"][-1])

    def send_map(self, cells, origin=(0.0, 0.0)):
        message = encode_occupancy_grid(cells, RESOLUTION, Pose(np.array(origin)), 0)
        self.node.deliver_message("/map", message)

    def send_reading(self, reading):
        self.node.deliver_message("reading", encode_reading(reading))

    def run_timer(self):
        self._clock.now += 0.5
        self.node.run_timers()

    def change_map(self, cells, origin=(0.0, 0.0)):
        """Send a map, and run the timer until there is a new Belief."""
        beliefs = self.node.published["posterior"]
        previous_count = len(beliefs)
        self.send_map(cells, origin)
        for _ in range(MAX_TIMER_COUNT):
            self.run_timer()
            if len(beliefs) > previous_count:
                return
        raise AssertionError("the estimator did not adopt the map")

    def is_declared(self):
        """Return whether all criteria are met. `found` is set only when the search ends."""
        return self.get_estimate().note == ""

    def assert_belief_equals_search_on(self, cells, readings):
        """Compare with a pipeline that had the map `cells` from the first reading on."""
        region = OccupancyMap(cells, RESOLUTION, (0, 0, 0))
        pipeline = Scenario(self.node.config, region).create_pipeline(0)
        for reading in readings:
            pipeline.add_reading(reading)
        expected = pipeline.get_belief().probability
        np.testing.assert_allclose(self.get_belief().probability, expected, atol=1e-4)

    def assert_source_is_localized(self):
        assert self.get_estimate().sources[0].position == pytest.approx(SOURCE, abs=0.3)
        belief = self.get_belief()
        is_near = np.hypot(*(belief.grid.centres - SOURCE).T) < 0.5
        assert belief.probability.ravel()[is_near].sum() > 0.9


@pytest.fixture
def start_estimator(tmp_path, clock):
    return lambda *arguments: EstimatorHarness(tmp_path, clock, *arguments)


def test_grown_map_with_moved_origin_keeps_evidence(start_estimator):
    harness = start_estimator(create_room(), create_readings())
    harness.assert_source_is_localized()
    harness.change_map(np.pad(create_room(9), ((13, 0), (7, 0))), (-0.7, -1.3))
    assert harness.get_belief().grid.bounds == pytest.approx((-1.2, -1.8, 9.5, 4.5), abs=0.11)
    harness.assert_source_is_localized()


def test_wall_over_sampled_cells_keeps_evidence(start_estimator):
    harness = start_estimator(create_room(), create_readings())
    cells = create_room()
    cells[10:30, 40:46] = 100  # across the plume, from x = 4 to 4.6 m
    harness.change_map(cells)
    harness.assert_belief_equals_search_on(cells, create_readings())
    harness.assert_source_is_localized()


def test_opened_wall_lets_the_gas_come_from_behind_it(start_estimator):
    def get_probability_behind_wall():
        belief = harness.get_belief()
        return belief.probability[:, belief.grid.xs < 2.4].sum()

    readings = [reading for reading in create_readings() if reading.position[0] > 2.7]
    harness = start_estimator(create_divided_room(2.4), readings)
    closed_probability = get_probability_behind_wall()
    harness.change_map(create_room())
    assert get_probability_behind_wall() > 10 * closed_probability
    harness.assert_belief_equals_search_on(create_room(), readings)


def test_shrunken_map_is_used_only_if_it_keeps_the_source(start_estimator):
    harness = start_estimator(create_room(), create_readings())
    harness.send_map(create_room(3), (3.0, 0.0))
    harness.run_timer()
    assert "no floor near the best guess" in harness.loop.map_follower.problem
    harness.change_map(create_room(5))
    assert harness.loop.map_follower.problem == ""
    harness.assert_source_is_localized()


def test_long_mission_is_replayed_in_slices_between_new_readings(start_estimator):
    def count_calls(owner, name):
        return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))

    readings = create_readings(1800 + MAX_TIMER_COUNT)
    harness = start_estimator(create_room(), readings[:1800])
    old_grid = harness.get_belief().grid
    harness.send_map(create_room(7))
    with (
        count_calls(MeasurementPool, "refresh_measurements") as fit,
        count_calls(EstimationPipeline, "add_reading") as add_reading,
    ):
        for reading in readings[1800:]:
            harness.send_reading(reading)
            assert harness.get_belief().latest[0].time == reading.time
            if harness.get_belief().grid != old_grid:
                break
            add_reading.reset_mock()
            harness.run_timer()
            assert add_reading.call_count < 200
    assert harness.get_belief().grid != old_grid
    assert fit.call_count < 25  # one fit every 10 readings would be 180
    harness.assert_source_is_localized()


def test_map_that_changes_at_every_timer_call_is_followed_and_keeps_a_declaration(start_estimator):
    readings = create_readings(2 * SCAN_LENGTH)
    harness = start_estimator(create_room(), readings[:-30])
    grids = set()
    for index, reading in enumerate(readings[-30:]):
        harness.send_map(create_room(6 + index * RESOLUTION))
        harness.send_reading(reading)
        harness.run_timer()
        grids.add(harness.get_belief().grid)
        harness.run_timer()
        assert harness.is_declared()
    assert len(grids) > 2


def test_restart_drops_an_invalid_logged_reading(start_estimator):
    readings = create_readings()
    readings[50] = readings[50]._replace(value=1e30)
    harness = start_estimator(create_room(), readings)
    assert sum("dropped: " in line for line in harness.node.log_lines) == 1
    harness.assert_source_is_localized()
