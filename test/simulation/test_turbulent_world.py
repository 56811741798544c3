import math

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.simulation.physics.filament_plume import VerticalMotion
from sourceseek_ros.simulation.physics.gas_sensors import MetalOxideSensor
from sourceseek_ros.simulation.physics.potential_flow import PotentialFlow


def create_world(overrides=None, seed=0):
    scenario = api.load("turbulent_room", overrides or {})
    return scenario, scenario.create_world(seed, scenario.sample_initial_conditions(seed))


def test_flow_around_cylinder_matches_analytic_solution():
    x, y = np.meshgrid(*[np.arange(-59.5, 60) / 10] * 2)
    flow = PotentialFlow(OccupancyMap((np.hypot(x, y) < 1).astype(np.int8) * 100, 0.1, (-6, -6, 0)))
    positions = np.array([1.55 + 0.05j, 0.05 + 1.55j, -1.25 + 1.25j, 2.05 - 1.05j])
    for stream in (1 + 0j, 0.6 - 0.8j):
        expected = stream - np.conj(stream / positions**2)
        assert flow.compute_velocities(flow.get_cell_indices(positions), stream) == pytest.approx(
            expected, abs=0.08
        )


def test_filaments_do_not_enter_obstacles():
    scenario, world = create_world({"world.source": [5.6, 3.0], "world.turbulent.wind": "harsh"})
    for step in range(100):
        world.take_reading(0, np.array([1.0, 1.0]), step)
        assert scenario.region.compute_clearance(world.get_filaments()[:, :2]).min() > -0.05


def test_strength_is_mean_concentration_at_outlet():
    _, world = create_world({"world.source": [5.0, 4.5], "world.turbulent.strength": [500, 500]})
    plume, ppm = world.plume, []
    for step in range(200):
        world.take_reading(0, np.array([1.0, 1.0]), step)
        direction = plume.free_stream / abs(plume.free_stream)
        ppm.append(
            world.compute_signal(np.array([5 + 0.2 * direction.real, 4.5 + 0.2 * direction.imag]))
        )
    assert 0.6 < np.mean(ppm) / (500 * 0.5 / plume.speed) < 1.1


def test_plume_is_independent_of_robot_path():
    (_, first), (_, second) = create_world(), create_world()
    for step in range(10):
        first.take_reading(0, np.array([1.0, 1.0 + step / 10]), step)
    second.take_reading(0, np.array([9.0, 5.0]), 9)
    assert np.array_equal(first.get_filaments(), second.get_filaments())


def test_anemometer_measures_wind_unless_disabled():
    _, world = create_world()
    winds = [world.take_reading(0, np.array([1.0, 1.0]), step).wind for step in range(200)]
    mean = complex(*np.mean(winds, axis=0))
    assert abs(mean - world.plume.speed * np.exp(1j * world.plume.direction)) < 0.2
    _, world = create_world({"world.turbulent.anemometer": False})
    assert world.take_reading(0, np.array([1.0, 1.0]), 0).wind is None


def test_metal_oxide_sensor_rises_faster_than_it_decays():
    def measure_ratio():
        return 5 / sensor.sample_output() - 1

    sensor, gas_ratio = MetalOxideSensor(np.random.default_rng(0)), 62.32 * 100**-0.7155
    sensor.apply_concentration(100, 2.96)
    assert measure_ratio() == pytest.approx(gas_ratio + (21 - gas_ratio) / math.e, rel=0.25)
    sensor.apply_concentration(100, 60)
    assert measure_ratio() == pytest.approx(gas_ratio, rel=0.1)
    sensor.apply_concentration(0, 15.71)
    assert measure_ratio() == pytest.approx(21 - (21 - gas_ratio) / math.e, rel=0.2)


def test_vertical_spread_equals_crosswind_spread_of_eddies():
    # Taylor (1921): the variance after t is 2 u^2 T (t - T (1 - exp(-t / T))), here with T = 2 s.
    motion, count = VerticalMotion(1.25, 0.5, np.random.default_rng(0)), 4000
    for _ in range(16):
        heights = motion.advance_time(
            np.full(count, 0.25), 0.08, math.exp(-0.25 / 2), np.ones(count, bool)
        )
    assert heights.var() == pytest.approx(4 * 0.08**2 * (4 - 2 * (1 - math.exp(-2))), rel=0.08)


def test_reflection_mixes_filaments_uniformly_between_floor_and_ceiling():
    motion, count = VerticalMotion(0.1, 0.5, np.random.default_rng(0)), 4000
    for _ in range(100):
        heights = motion.advance_time(np.full(count, 0.25), 1.0, 0.8, np.ones(count, bool))
    counts = np.histogram(heights, 5, (0, 2.5))[0]
    assert counts.sum() == count
    assert counts == pytest.approx([count / 5] * 5, rel=0.12)


@pytest.mark.parametrize("flow", ["potential", "ventilated"])
def test_mast_sensor_at_source_height_reads_most(flow):
    turbulent = {"flow": flow, "source_above_sensor": 0.8, "mast": [0.8, 1.6]}
    settings = {f"world.turbulent.{name}": value for name, value in turbulent.items()}
    settings |= {"world.source": [5.0, 4.5], "world.turbulent.strength": [500, 500]}
    _, world = create_world(settings)
    rounds = [world.take_readings(0, np.array([5.0, 4.5]), step) for step in range(20)]
    low, middle, high = np.mean([[r.value for r in readings] for readings in rounds], axis=0)
    assert middle > 3 * max(low, high)
    assert [r.height for r in rounds[0]] == pytest.approx([0.5, 1.3, 2.1])
    assert [(r.sensor, r.wind is None) for r in rounds[0]] == [(0, False), (1, True), (2, True)]


def test_mast_leaves_first_sensor_unchanged_and_has_independent_noise():
    raised = {"world.turbulent.source_above_sensor": 0.5}
    _, single = create_world(raised)
    _, with_mast = create_world(raised | {"world.turbulent.mast": [0, 0]})
    position = np.array([1.0, 1.0])
    for step in range(5):
        values = [reading.value for reading in with_mast.take_readings(0, position, step)]
        assert values[0] == single.take_reading(0, position, step).value
        assert len(set(values)) == 3


def test_mast_above_ceiling_is_rejected():
    with pytest.raises(api.BadInput, match=r"0 to 2.5 m, but .*sensor_height \+ mast is 3 m"):
        create_world({"world.turbulent.mast": [2.5]})
