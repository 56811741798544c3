import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.io.mission_log import MissionLog
from sourceseek_ros.io.reading_log import write_log

HEIGHTS = (0.5, 0.9, 1.3)
WIND = [0.4, 0.1]


class RecordingEstimator(api.Estimator):
    needs_model = False

    def __init__(self, context, settings, rng):
        super().__init__(context, settings, rng)
        self.measurements = []

    def apply_update(self, update):
        self.measurements = list(update.history) or self.measurements + update.added

    def get_probability(self):
        return np.exp(self.context.log_prior)

    def get_log_bayes_factor(self):
        return 0.0


class PreprocessedEstimator(RecordingEstimator):
    needs_preprocessing = True


def create_agent(estimator=PreprocessedEstimator):
    return api.load("turbulent_room", estimator=estimator).create_agent(0)


@pytest.mark.parametrize("identity", ["sensor", "same sequence", "increasing sequence"])
def test_each_sensor_has_its_own_baseline_and_threshold(identity):
    agent, rng = create_agent(), np.random.default_rng(0)
    for step in range(200):
        for index, height in enumerate(HEIGHTS):
            value = 10**index * (50 + rng.normal() + 30 * (step == 150 + index))
            reading = api.Reading(
                [1 + step / 100, 1, rng.normal(height, 0.02)],
                value,
                step,
                sequence=3 * step + index if identity == "increasing sequence" else step,
                wind=None if index else WIND,
                sensor=index if identity == "sensor" else 0,
            )
            assert agent.add_reading(reading)
            assert not agent.add_reading(reading)
    for index, height in enumerate(HEIGHTS):
        measurements = [m for m in agent.pipeline.estimator.measurements if m.sensor == index]
        assert [m.height for m in measurements] == pytest.approx([height] * 200, abs=0.1)
        assert [m.time for m in measurements if m.value > 3] == [150 + index]
        assert measurements[-1].position.tolist() == [2.99, 1]
        assert measurements[-1].winds == pytest.approx(np.array([WIND] * 4))
        assert (measurements[-1].local_wind is None) == (index > 0)


def test_unprocessed_measurements_have_heights_and_the_robots_wind():
    agent = create_agent(RecordingEstimator)
    agent.add_reading(api.Reading([1, 2, 0.5], 3, wind=WIND))
    agent.add_reading(api.Reading([1, 2, 0.9], 4))
    _, upper = agent.pipeline.estimator.measurements
    assert (upper.position.tolist(), upper.height, upper.sensor) == ([1, 2], 0.9, 1)
    assert upper.winds.tolist() == [WIND] * 4


def test_sensor_on_a_ramp_is_not_split():
    agent = create_agent(RecordingEstimator)
    for step in range(200):
        agent.add_reading(api.Reading([1, 1, 0.02 * step], 0, step))
    assert {m.sensor for m in agent.pipeline.estimator.measurements} == {0}


def test_sensor_count_is_bounded():
    agent = create_agent()
    for index in range(16):
        agent.add_reading(api.Reading([1, 1, index], 0))
    with pytest.raises(api.BadInput, match="limit of 16 sensors"):
        agent.add_reading(api.Reading([1, 1, 16], 0))
    with pytest.raises(api.BadInput, match="sensor must be an integer from 0 to 15, got -1"):
        agent.add_reading(api.Reading([1, 1, 0], 0, sensor=-1))
    assert agent.add_reading(api.Reading([1, 1, 0], 0, time=1))


def test_latest_reading_is_planar_and_of_the_first_live_sensor():
    agent, latest_sensors = create_agent(), []
    for step in range(8):
        for sensor in (1, 0) if step < 2 or step > 5 else (1,):
            agent.add_reading(api.Reading([1, 1, HEIGHTS[sensor]], 0, step, sensor=sensor))
        (latest,) = agent.get_belief().latest.values()
        assert latest.position.tolist() == [1, 1]
        latest_sensors.append((latest.sensor, latest.time))
    assert latest_sensors == [(0, 0), (0, 1), (0, 1), (0, 1), (1, 4), (1, 5), (0, 6), (0, 7)]


@pytest.mark.parametrize("estimator", ["field_posterior", "transport_posterior", "upwind_hit"])
def test_gas_estimators_accept_a_mast(estimator):
    settings = {"world.turbulent.mast": [0.4, 0.8], "time_limit": 25, "estimator": estimator}
    search = api.load("turbulent_room", settings, planner="surge_cast").search(0)
    result = search.run()
    assert [reading.height for reading in search.readings[-3:]] == pytest.approx(HEIGHTS)
    assert len(search.readings) == 3 * (result.steps + 1)
    assert result.path_length > 1


def test_log_of_a_mast_replays_exactly_and_opens_in_locate(tmp_path):
    settings = {"world.turbulent.mast": [0.4, 0.8], "time_limit": 15}
    scenario, path = api.load("turbulent_room", settings), tmp_path / "readings.csv"
    search = scenario.search(0)
    search.run()
    write_log(path, search.readings)

    agent = scenario.create_agent(0)
    assert all(agent.add_reading(reading) for reading in MissionLog(path).replay())
    assert np.array_equal(agent.get_belief().probability, search.belief.probability)
    heights = api.locate(path).log.readings.heights
    assert heights == pytest.approx(HEIGHTS * 16)
