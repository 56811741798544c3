"""Construction of a search's components from its configuration."""

import math
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from sourceseek_ros.agent import Agent
from sourceseek_ros.declaration.pipeline import EstimationPipeline
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.base import EstimatorContext
from sourceseek_ros.estimation.model_mixture import add_model_checks
from sourceseek_ros.estimation.prior import apply_geofence, compute_log_prior
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.grid import Bounds, Grid
from sourceseek_ros.geometry.occupancy_map import MAX_SOURCE_DEPTH, OccupancyMap
from sourceseek_ros.geometry.region import Box, Disc, Polygon, Region
from sourceseek_ros.io.airflow_file import read_airflow
from sourceseek_ros.io.map_file import read_map
from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.models.measurement_model import MeasurementModel
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.motion.base import MotionModel, MotionProperties
from sourceseek_ros.navigation.navigator import Navigator
from sourceseek_ros.planning.base import PlannerContext
from sourceseek_ros.random_streams import create_rng
from sourceseek_ros.scenario.config import Component, ScenarioConfig
from sourceseek_ros.scenario.loader import find_builtin_map
from sourceseek_ros.simulation.evaluator import Evaluator, TerminationConfig
from sourceseek_ros.simulation.placements.uniform import Placement
from sourceseek_ros.simulation.search import Search
from sourceseek_ros.simulation.worlds.base import InitialConditions, World, WorldContext

_TIME_TOLERANCE = 1e-9  # s; reading times are rounded to nanoseconds
MAX_READINGS = 2_000_000  # that one simulated search may store


class Scenario:
    """Properties are cached and shared by all runs; `create_*` builds one run's components.

    `region` replaces the configured map, for a map that arrives on a topic.
    """

    def __init__(self, config: ScenarioConfig, region: Region | None = None) -> None:
        self.config, self.general = config, config.general
        self.region = region or _create_region(config)

    @cached_property
    def motion(self) -> MotionProperties:
        motion = self.config.motion
        return motion.implementation.get_properties(
            motion.settings, self.general.period, self.grid.resolution
        )

    @cached_property
    def grid(self) -> Grid:
        """The grid of possible source positions."""
        settings = self.config.grid
        bounds = Box(*settings.extent).bounds if settings.extent else self._bounds
        return Grid.from_bounds(bounds, settings.resolution)

    @cached_property
    def free_space(self) -> FreeSpace:
        robot, motion = self.config.robot, self.motion
        if isinstance(self.region, OccupancyMap) and not motion.is_discrete:
            grid = Grid.from_bounds(self._bounds, robot.path_resolution, "robot.path_resolution")
        else:
            grid = Grid.from_bounds(self._bounds, self.grid.resolution)
        if grid == self.grid:
            grid = self.grid  # shares its cached arrays
        margin = robot.margin + motion.position_tolerance if motion.is_wheeled else 0.0
        connectivity = self.config.motion.settings.neighbours if motion.is_discrete else 8
        return FreeSpace(self.region, grid, robot.radius, margin, connectivity)

    @cached_property
    def model(self) -> MeasurementModel | None:
        field = self._create_field(self.config.model_field)
        sensor = _create_sensor(self.config.model_sensor)
        return MeasurementModel(field, sensor, self.general.nu) if field and sensor else None

    @cached_property
    def estimator_context(self) -> EstimatorContext:
        log_prior = compute_log_prior(self.grid, self.region, self.config.prior)
        declaration, resolution = self.config.declaration, self.grid.resolution
        needs_resolution = (
            self.general.ending == "declared" and self.config.estimator.implementation.needs_model
        )
        if needs_resolution and resolution > declaration.radius:
            raise BadInput(
                f"grid.resolution ({resolution:g} m) is too coarse to localize a source within "
                f"declaration.radius ({declaration.radius:g} m)"
            )
        clearance = self.free_space.inflation_radius
        return EstimatorContext(
            self.grid, log_prior, self.region, clearance, self.model, declaration
        )

    @cached_property
    def world_context(self) -> WorldContext:
        field = self._create_field(self.config.world_field)
        sensor = _create_sensor(self.config.world_sensor)
        airflow_path = getattr(self.config.world_kind.settings, "airflow", "")
        airflow = read_airflow(Path(airflow_path), self.region) if airflow_path else None
        return WorldContext(
            self.free_space, self.grid, self.motion, self.general.robots, field, sensor, airflow
        )

    @cached_property
    def placement(self) -> Placement:
        placement = self.config.world_placement
        return placement.implementation(self.world_context, self.config.world, placement.settings)

    @cached_property
    def termination(self) -> TerminationConfig:
        general = self.general
        step_limit = math.ceil(general.time_limit / general.period - 1e-9)
        field = self.world_context.field if general.nu else None
        return TerminationConfig(
            general.ending, general.period, step_limit, general.tolerance, general.nu, field
        )

    def create_agent(self, seed: int | None = None, *, fail_fast: bool = False) -> Agent:
        """Create the search without a simulator. `seed` defaults to the setting `seed`.

        With `fail_fast`, a planner's first failed decision raises PlannerError.
        """
        general = self.general
        seed = general.seed if seed is None else seed
        navigators = [
            self.create_navigator(seed, robot, fail_fast) for robot in range(general.robots)
        ]
        time_limit = general.time_limit - _TIME_TOLERANCE
        is_declared = general.ending == "declared"
        return Agent(self.create_pipeline(seed), navigators, time_limit, is_declared)

    def create_pipeline(self, seed: int, geofence: Region | None = None) -> EstimationPipeline:
        """Create the estimation side. A `geofence` lowers the prior outside it."""
        context, component = self.estimator_context, self.config.estimator
        if geofence:
            log_prior = apply_geofence(context.log_prior, context.grid, geofence)
            context = replace(context, log_prior=log_prior)
        rng = create_rng(seed, "estimator")
        estimator = component.implementation(context, component.settings, rng)
        if self.general.ending != "reached":  # the papers' searches keep their exact likelihoods
            estimator = add_model_checks(estimator)
        return EstimationPipeline(estimator, self.free_space, self.general.nu)

    def create_navigator(self, seed: int, robot: int, fail_fast: bool = False) -> Navigator:
        planner, rng = self.config.planner, create_rng(seed, "planner", robot)
        context = PlannerContext(self.free_space, self.model, self.motion)
        return Navigator(planner.implementation(context, planner.settings, rng), fail_fast)

    def sample_initial_conditions(self, seed: int) -> InitialConditions:
        return self.placement.sample(create_rng(seed, "placement"))

    def create_world(self, seed: int, initial_conditions: InitialConditions) -> World:
        world = self.config.world_kind
        return world.implementation(self.world_context, world.settings, initial_conditions, seed)

    def create_vehicles(
        self, seed: int, initial_conditions: InitialConditions
    ) -> list[MotionModel]:
        model, settings = self.config.motion.implementation, self.config.motion.settings
        return [
            model(settings, self.motion, start, create_rng(seed, "vehicle", robot))
            for robot, start in enumerate(initial_conditions.starts)
        ]

    def search(self, seed: int | None = None) -> Search:
        """Create a simulated search. `seed` defaults to the setting `seed`."""
        seed = self.general.seed if seed is None else seed
        if self.termination.step_limit * self.general.robots > MAX_READINGS:
            raise BadInput(
                f"time_limit / period * robots is past the limit of {MAX_READINGS:,} readings"
            )
        initial_conditions = self.sample_initial_conditions(seed)
        return Search(
            self.create_agent(seed, fail_fast=True),
            self.create_vehicles(seed, initial_conditions),
            self.create_world(seed, initial_conditions),
            Evaluator(self.free_space, initial_conditions, self.termination),
        )

    @cached_property
    def _bounds(self) -> Bounds:
        """The region's bounds, which on a map include the walls that may hold a source."""
        left, bottom, right, top = self.region.bounds
        padding = MAX_SOURCE_DEPTH if isinstance(self.region, OccupancyMap) else 0.0
        return left - padding, bottom - padding, right + padding, top + padding

    def _create_field(self, field: Component[Field] | None) -> Field | None:
        return field.implementation(field.settings, self.region) if field else None


def _create_sensor(sensor: Component[Sensor] | None) -> Sensor | None:
    return sensor.implementation(sensor.settings) if sensor else None


def _create_region(config: ScenarioConfig) -> Region:
    if name := config.general.map:
        return read_map(find_builtin_map(name) or Path(name))
    area = config.area
    try:
        if area.box:
            return Box(*area.box)
        if area.disc:
            return Disc(*area.disc)
        if area.polygon:
            return Polygon(np.reshape(area.polygon, (-1, 2)))
    except BadInput as error:
        raise BadInput(f"area: {error}") from None
    raise BadInput("the scenario needs a map, or one of area.box, area.disc and area.polygon")
