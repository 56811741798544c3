"""Random training sites, and the leaks in them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.buildings import SCENARIO, get_building_settings
from benchmarks.real_leaks import Overrides
from benchmarks.transport_training.floor_plans import sample_floor_plan
from benchmarks.transport_training.puff_plume import PuffPlume
from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.scenario.loader import load_config
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.simulation.physics.gas_sensors import Anemometer, IndoorAnemometer
from sourceseek_ros.simulation.physics.random_processes import sample_log_uniform

_LEAKS_PER_SITE = 3  # they share the map and the computed flow
_SITE_PROBABILITIES = {"cfd": 0.3, "ventilated": 0.16, "draught": 0.3, "open": 0.24}
_OUTSIDE_PROBABILITY = 0.15  # that the leak is outside an open area
_SOURCE_HEIGHTS = (0.75, 1.15)  # m


class Leak(NamedTuple):
    kind: str  # of the site
    scenario: Scenario  # supplies the region and the robots' starts
    plume: Any  # FilamentPlume, BuildingPlume or PuffPlume, after its warm-up
    source: FloatArray  # x, y and z
    is_planar: bool  # whether all sensors must be at the source's height
    create_anemometer: Callable[[np.random.Generator], Anemometer]


def sample_leaks(buildings: Sequence[Path], rng: np.random.Generator) -> Iterator[Leak]:
    """Yield the leaks of one site. `buildings` are directories with CFD airflow."""
    kind = str(rng.choice(list(_SITE_PROBABILITIES), p=list(_SITE_PROBABILITIES.values())))
    size = rng.uniform((6, 4), (14, 9)) * rng.choice([1, 1.5], p=[0.9, 0.1])
    site: Overrides
    region: Region | None = None
    if kind == "cfd":
        site = get_building_settings(buildings[rng.integers(len(buildings))])
    elif kind == "open":
        site = {"map": "", "area.box": [0, 0, *size.tolist()]}
    elif kind == "draught":
        region = sample_floor_plan(size, rng.choice(2, p=[0.8, 0.2]), rng)
        site = {"world.turbulent.wind": str(rng.choice(["normal", "harsh"]))}
    else:
        region = sample_floor_plan(size, rng.choice(4, p=[0.15, 0.2, 0.4, 0.25]), rng)
        site = _sample_ventilation(size, rng)
    base = Scenario(load_config(SCENARIO, site), region)
    airflow = base.world_context.airflow
    if airflow:
        wind = airflow.wind * np.float32(sample_log_uniform((0.35, 1.6), rng))
        base.world_context = replace(base.world_context, airflow=replace(airflow, wind=wind))
    for _ in range(_LEAKS_PER_SITE):
        yield _create_puff_leak(base, rng) if kind == "open" else _create_leak(kind, base, rng)


def _create_leak(kind: str, base: Scenario, rng: np.random.Generator) -> Leak:
    airflow, height = base.world_context.airflow, rng.uniform(*_SOURCE_HEIGHTS)
    is_planar = len(airflow.occupancy) == 1 if airflow else kind == "draught" and rng.random() < 0.4
    sensor_height = base.config.world_kind.settings.sensor_height
    overrides = base.config.overrides | {
        "world.start_distance": 0.0,
        "world.source_on": "edge" if rng.random() < 0.2 else "floor",
        "world.turbulent.source_above_sensor": 0.0 if is_planar else height - sensor_height,
    }
    scenario = Scenario(load_config(SCENARIO, overrides), base.region)
    scenario.world_context = base.world_context
    seed = int(rng.integers(2**40, 2**41))
    initial_conditions = scenario.sample_initial_conditions(seed)
    world: Any = scenario.create_world(seed, initial_conditions)
    source = np.append(initial_conditions.sources[0], world.settings.source_height)
    create_anemometer: Any = IndoorAnemometer
    if kind == "draught":
        eddy_speed = world.plume.regime.turbulence_intensity * world.plume.speed
        create_anemometer = partial(Anemometer, eddy_speed)
    return Leak(kind, scenario, world.plume, source, is_planar, create_anemometer)


def _create_puff_leak(scenario: Scenario, rng: np.random.Generator) -> Leak:
    size = np.array(scenario.region.bounds[2:])
    source = np.append(size * rng.random(2), rng.uniform(*_SOURCE_HEIGHTS))
    if rng.random() < _OUTSIDE_PROBABILITY:
        axis, distance = rng.integers(2), rng.uniform(0.1, 2.8)
        source[axis] = rng.choice([-distance, size[axis] + distance])
    plume = PuffPlume(source, rng)
    return Leak("open", scenario, plume, source, False, partial(Anemometer, plume.eddy_speed))


def _sample_ventilation(size: np.ndarray, rng: np.random.Generator) -> Overrides:
    """Return a flow from the left wall to any of the other three."""
    inlets = np.column_stack([np.zeros(2), rng.uniform(0.5, size[1] - 0.5, 2)])
    outlets = size * rng.uniform((0.3, 0.1), 0.9, (2, 2))
    for outlet in outlets:
        axis, side = [(0, 1), (1, 0), (1, 1)][rng.integers(3)]
        outlet[axis] = side * size[axis]
    return {
        "world.turbulent.flow": "ventilated",
        "world.turbulent.inlets": inlets[: rng.integers(1, 3)].ravel().tolist(),
        "world.turbulent.outlets": outlets[: rng.integers(1, 3)].ravel().tolist(),
        "world.turbulent.inlet_speed": sample_log_uniform((0.2, 1.5), rng),
    }
