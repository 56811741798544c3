"""A gas leak of random strength in turbulent wind. No estimator uses this physics."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.random_streams import create_rng
from sourceseek_ros.settings import setting
from sourceseek_ros.simulation.physics import building_plume
from sourceseek_ros.simulation.physics.air_volume import get_air_volume
from sourceseek_ros.simulation.physics.building_plume import BuildingPlume
from sourceseek_ros.simulation.physics.filament_plume import (
    CEILING_HEIGHT,
    INITIAL_RADIUS,
    WIND_REGIMES,
    FilamentPlume,
    VerticalMotion,
)
from sourceseek_ros.simulation.physics.floor_plan import get_floor_plan
from sourceseek_ros.simulation.physics.gas_sensors import (
    Anemometer,
    IndoorAnemometer,
    MetalOxideSensor,
    PhotoionizationDetector,
)
from sourceseek_ros.simulation.physics.potential_flow import get_potential_flow
from sourceseek_ros.simulation.physics.random_processes import sample_log_uniform
from sourceseek_ros.simulation.physics.ventilation import get_ventilation
from sourceseek_ros.simulation.physics.vents import Vents, sample_missing_vents
from sourceseek_ros.simulation.worlds.base import InitialConditions, World, WorldContext
from sourceseek_ros.types.airflow import AIR, Airflow
from sourceseek_ros.types.reading import MAX_SENSOR_COUNT, Reading

_MAX_TIME_STEP = 0.25  # s; well below the eddy time constant
_WARMUP_TIME = 30.0  # s, so that the plume is developed when the search starts
_BUILDING_MAX_TIME_STEP = 0.5  # s between a lagging sensor's samples; well below its rise time
_BUILDING_WARMUP_TIME = 120.0  # s, so that slow air has carried the gas into other rooms
_REFERENCE_SPEED = 0.5  # m/s; the wind speed at which the setting `strength` is defined
_CHUNK_SIZE = 2000  # points per density evaluation, which bounds the memory


@dataclass(frozen=True)
class TurbulentSettings:
    sensor: str = setting("pid", "The gas sensor.", choices=("pid", "metal_oxide"))
    wind: str = setting(
        "normal",
        "The potential flow's regime: harsh is slower and more turbulent, with fewer filaments.",
        choices=tuple(WIND_REGIMES),
    )
    anemometer: bool = setting(True, "Whether readings include a wind measurement.")
    strength: tuple[float, ...] = setting(
        (50.0, 5000.0),
        "The mean concentration just downwind of the source, in a wind of 0.5 m/s. "
        "Each run samples it log-uniformly between these bounds.",
        unit="ppm",
        length=2,
        above=0,
    )
    airflow: str = setting(
        "",
        "A file with a wind field, .npz or CSV, in which the gas is 3-D filaments. "
        "Empty to compute the flow that `flow` selects.",
        is_path=True,
    )
    flow: str = setting(
        "potential",
        "The flow without a wind file: potential is a meandering draught through the outer walls, "
        "whose filaments are 2-D unless `source_above_sensor` or `mast` is set; ventilated has "
        "jets and eddies between vents, with 3-D filaments.",
        choices=("potential", "ventilated"),
    )
    inlets: tuple[float, ...] = setting(
        (),
        "Where a ventilated flow enters, [x, y, ...], each at the nearest wall. "
        "Empty to sample them for each run.",
        unit="m",
        multiple=2,
    )
    outlets: tuple[float, ...] = setting(
        (), "Where a ventilated flow leaves, as for `inlets`.", unit="m", multiple=2
    )
    vent_width: float = setting(
        0.8, "The width of each inlet and outlet.", unit="m", minimum=0.1, maximum=10
    )
    inlet_speed: float = setting(
        0.6, "The wind speed in each inlet; 0 is still air.", unit="m/s", minimum=0, maximum=10
    )
    sensor_height: float = setting(
        0.5, "The z of the gas sensor and the anemometer, for 3-D filaments.", unit="m"
    )
    source_above_sensor: float = setting(0.0, "The source's z minus `sensor_height`.", unit="m")
    mast: tuple[float, ...] = setting(
        (),
        "The z minus `sensor_height` of each further gas sensor on a robot: [0.4, 0.8] gives three "
        "sensors in all. Only the first has the anemometer.",
        unit="m",
    )

    def __post_init__(self) -> None:
        if len(self.mast) >= MAX_SENSOR_COUNT:
            raise BadInput(
                f"world.turbulent.mast must have at most {MAX_SENSOR_COUNT - 1} heights, "
                f"got {len(self.mast)}"
            )

    @property
    def source_height(self) -> float:
        return self.sensor_height + self.source_above_sensor

    def validate_heights(self, bottom: float, top: float, flow_name: str) -> None:
        """Raise BadInput unless `bottom` <= z < `top` for each sensor and the source."""
        for name, height in (
            ("sensor_height", self.sensor_height),
            ("sensor_height + source_above_sensor", self.source_height),
            *(("sensor_height + mast", self.sensor_height + offset) for offset in self.mast),
        ):
            if not bottom <= height < top:
                raise BadInput(
                    f"{flow_name}: the wind field spans z {bottom:g} to {top:g} m, "
                    f"but world.turbulent.{name} is {height:g} m"
                )


class TurbulentWorld(World):
    Settings = TurbulentSettings

    def __init__(
        self,
        context: WorldContext,
        settings: TurbulentSettings,
        initial_conditions: InitialConditions,
        seed: int,
    ) -> None:
        super().__init__(context, settings, initial_conditions, seed)
        rng = create_rng(seed, "plume")
        self.strength = sample_log_uniform(settings.strength, rng)
        anemometer_rngs = [create_rng(seed, "anemometer", robot) for robot in range(context.robots)]
        self.plume: FilamentPlume | BuildingPlume
        self._anemometers: list[Anemometer]
        is_building = context.airflow is not None or settings.flow == "ventilated"
        self._is_3d = is_building or bool(settings.source_above_sensor or settings.mast)
        if is_building:
            self.plume = self._create_building_plume(context.airflow or self._get_airflow(), rng)
            self._anemometers = [IndoorAnemometer(rng) for rng in anemometer_rngs]
            filament_rate = 1 / building_plume.TIME_STEP
            max_time_step, warmup_time = _BUILDING_MAX_TIME_STEP, _BUILDING_WARMUP_TIME
        else:
            regime = WIND_REGIMES[settings.wind]
            flow = get_potential_flow(context.free_space.region)
            vertical = self._create_vertical_motion() if self._is_3d else None
            self.plume = FilamentPlume(flow, regime, initial_conditions.sources, rng, vertical)
            eddy_speed = regime.turbulence_intensity * self.plume.speed
            self._anemometers = [Anemometer(eddy_speed, rng) for rng in anemometer_rngs]
            filament_rate = regime.filament_rate
            max_time_step, warmup_time = _MAX_TIME_STEP, _WARMUP_TIME
        # The mean number of filaments that overlap at the source.
        overlap_count = filament_rate * math.sqrt(math.tau) * INITIAL_RADIUS / _REFERENCE_SPEED
        self._filament_ppm = self.strength / overlap_count

        substep_count = math.ceil(context.motion.period / max_time_step)
        self._time_step, self._time = context.motion.period / substep_count, -warmup_time
        # The plume's filaments after each substep of one period.
        self._filament_history: deque[Any] = deque([self.plume.filaments], maxlen=substep_count)
        self._advance_to(0.0)

        sensor_class = PhotoionizationDetector if settings.sensor == "pid" else MetalOxideSensor
        # By robot and sensor.
        self._sensors = {
            (robot, sensor): sensor_class(
                create_rng(seed, f"sensor_{sensor}", robot) if sensor else first_rng
            )
            for robot, first_rng in enumerate(self.sensor_rngs)
            for sensor in range(1 + len(settings.mast))
        }
        self._previous_samples: dict[tuple[int, int], tuple[FloatArray, float]] = {}

    def _create_vertical_motion(self) -> VerticalMotion:
        settings, rng = self.settings, create_rng(self.seed, "vertical_eddies")
        settings.validate_heights(0.0, CEILING_HEIGHT, "the potential flow")
        return VerticalMotion(settings.source_height, settings.sensor_height, rng)

    def _get_airflow(self) -> Airflow:
        """Return the ventilated flow, with this run's vents."""
        settings, plan = self.settings, get_floor_plan(self.context.free_space.region)
        vents = Vents(settings.inlets, settings.outlets, settings.vent_width, settings.inlet_speed)
        vents = sample_missing_vents(plan, vents, create_rng(self.seed, "vents"))
        return get_ventilation(plan, vents)

    def _create_building_plume(self, airflow: Airflow, rng: np.random.Generator) -> BuildingPlume:
        settings, sources = self.settings, self.initial_conditions.sources
        bottom = airflow.origin[2]
        top = bottom + len(airflow.occupancy) * airflow.cell_size[2]
        settings.validate_heights(bottom, top, settings.airflow or "the ventilated flow")
        if not (airflow.occupancy == AIR).any():
            raise BadInput(f"the map has no free cell of {airflow.cell_size[0]:g} m for the gas")
        heights = np.full(len(sources), settings.source_height)
        return BuildingPlume(
            get_air_volume(airflow),
            np.column_stack([sources, heights]),
            settings.sensor_height,
            rng,
        )

    def _advance_to(self, time: float) -> None:
        while self._time < time - self._time_step / 2:
            self.plume.advance_time(self._time_step)
            self._filament_history.append(self.plume.filaments)
            self._time += self._time_step

    def take_readings(self, robot: int, position: FloatArray, step: int) -> list[Reading]:
        readings = [first := self.take_reading(robot, position, step)]
        for sensor, offset in enumerate(self.settings.mast, start=1):
            point = np.append(position, self.settings.sensor_height + offset)
            value, _ = self._sample_gas(robot, sensor, point, first.time)
            readings.append(first._replace(position=point, value=value, wind=None, sensor=sensor))
        return readings

    def take_reading(self, robot: int, position: FloatArray, step: int) -> Reading:
        reading = super().take_reading(robot, position, step)
        if self._is_3d:
            return reading._replace(position=np.append(position, self.settings.sensor_height))
        return reading

    def measure(
        self, robot: int, position: FloatArray, time: float
    ) -> tuple[float, FloatArray | None]:
        self._advance_to(time)
        value, elapsed_time = self._sample_gas(robot, 0, position, time)
        if not self.settings.anemometer:
            return value, None
        velocity = self.plume.get_wind(position)
        return value, self._anemometers[robot].measure_wind(velocity, elapsed_time)

    def _sample_gas(
        self, robot: int, sensor_index: int, position: FloatArray, time: float
    ) -> tuple[float, float]:
        """Return a sensor's output at `position`, and the time in s since its previous one."""
        previous_position, previous_time = self._previous_samples.get(
            (robot, sensor_index), (position, time - self.context.motion.period)
        )
        self._previous_samples[robot, sensor_index] = (position, time)
        sensor = self._sensors[robot, sensor_index]
        # A sensor with lag integrates the concentration along the last move.
        history: Sequence[Any] = (
            self._filament_history
            if isinstance(sensor, MetalOxideSensor)
            else [self.plume.filaments]
        )
        for index, filaments in enumerate(history, start=1):
            sample_position = previous_position + (position - previous_position) * (
                index / len(history)
            )
            density = self.plume.compute_density(filaments, sample_position[None]).item()
            ppm = self._filament_ppm * density
            sensor.apply_concentration(ppm, (time - previous_time) / len(history))
        return sensor.sample_output(), time - previous_time

    def compute_signal(self, points: FloatArray) -> FloatArray:
        flat_points = points.reshape(-1, 2)
        chunks = np.array_split(flat_points, len(flat_points) // _CHUNK_SIZE + 1)
        density = np.concatenate(
            [self.plume.compute_density(self._filament_history[-1], chunk) for chunk in chunks]
        )
        return self._filament_ppm * density.reshape(points.shape[:-1])

    def get_filaments(self) -> FloatArray:
        return self.plume.get_discs()
