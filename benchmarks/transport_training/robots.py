"""A robot with random instruments, which searches on its own and records its fits."""

from typing import Any

import numpy as np

from benchmarks.buildings import SCENARIO
from benchmarks.real_leaks import Overrides
from benchmarks.transport_training.examples import Example, create_example
from benchmarks.transport_training.sites import Leak
from sourceseek_ros.arrays import FloatArray, compute_norms
from sourceseek_ros.estimation.transport.estimator import TransportPosterior
from sourceseek_ros.estimation.transport.wind_hypotheses import WIND_ANGLES
from sourceseek_ros.models.fields.wind_frame import to_wind_frame
from sourceseek_ros.scenario.loader import load_config
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.simulation.physics.gas_sensors import MetalOxideSensor, PhotoionizationDetector
from sourceseek_ros.simulation.physics.random_processes import sample_log_uniform
from sourceseek_ros.types.reading import Reading

_PPM_RANGE = (8.0, 1600.0)  # at the centre of a new filament
_STRONG_PPM_RANGE = (1e3, 3e4)  # so that a strong signal does not imply a leak at sensor height
_METAL_OXIDE_PROBABILITY, _ANEMOMETER_PROBABILITY = 0.4, 0.65
_WRONG_WIND_PROBABILITY = 0.15  # that an anemometer is reversed or rotated
_PAIR_PROBABILITY = 0.5  # that an example also has the cells of a wrong wind hypothesis
_LANE_PROBABILITY = 0.08  # that a robot follows lanes, as an inspector does
_LANE_SPACINGS = (0.5, 1.5)  # m
_ARRIVAL_DISTANCE = 0.3  # m


class TrainingEstimator(TransportPosterior):
    """Fits less often, because a fit is the main cost and consecutive ones are much alike."""

    fit_intervals = (11.5, 45.0)
    fit_interval_fraction = 0.16


class Robot:
    def __init__(self, leak: Leak, rng: np.random.Generator) -> None:
        self._leak, self.is_metal_oxide = leak, rng.random() < _METAL_OXIDE_PROBABILITY
        self.heights = leak.source[2] + (np.zeros(1) if leak.is_planar else _sample_heights(rng))
        sensor_class = MetalOxideSensor if self.is_metal_oxide else PhotoionizationDetector
        self._sensors = [sensor_class(rng) for _ in self.heights]
        has_anemometer = rng.random() < _ANEMOMETER_PROBABILITY
        self.anemometer = leak.create_anemometer(rng) if has_anemometer else None
        is_wind_wrong = has_anemometer and rng.random() < _WRONG_WIND_PROBABILITY
        self._wind_angle = float(rng.choice(WIND_ANGLES[1:])) if is_wind_wrong else 0.0
        is_strong = not self.is_metal_oxide and rng.random() < 0.3
        self._filament_ppm = sample_log_uniform(_STRONG_PPM_RANGE if is_strong else _PPM_RANGE, rng)

        overrides: Overrides = {"unicycle.speed": rng.uniform(0.22, 0.42)}
        overrides["estimator"] = f"{__name__}:{TrainingEstimator.__name__}"
        if self.is_metal_oxide:
            overrides["model.intermittent.rise_time"] = 3 * sample_log_uniform((0.8, 1.25), rng)
            overrides["model.intermittent.decay_time"] = 15 * sample_log_uniform((0.8, 1.25), rng)
        scenario = Scenario(load_config(SCENARIO, overrides), leak.scenario.region)
        scenario.free_space = leak.scenario.free_space
        seed = int(rng.integers(2**40))
        self.agent = scenario.create_agent(seed)
        (self._vehicle,) = scenario.create_vehicles(
            seed, leak.scenario.sample_initial_conditions(seed)
        )
        self._previous_position, self._fit_count = self._vehicle.pose.position, 0
        self._lane_goals = self._list_lane_goals(rng) if rng.random() < _LANE_PROBABILITY else []

    def expose_sensors(self, fraction: float, duration: float) -> None:
        """Apply the gas for `duration` seconds, at `fraction` of the last move."""
        if fraction < 1 and not self.is_metal_oxide:
            return
        start, plume = self._previous_position, self._leak.plume
        position = start + fraction * (self._vehicle.pose.position - start)
        points = np.column_stack([np.tile(position, (len(self.heights), 1)), self.heights])
        densities = plume.compute_density(plume.filaments, points[:, : 3 - self._leak.is_planar])
        for sensor, density in zip(self._sensors, densities.tolist()):
            sensor.apply_concentration(
                self._filament_ppm * density, duration if self.is_metal_oxide else 1.0
            )

    def take_step(self, step: int) -> None:
        """Read the instruments, and move for one second."""
        pose = self._vehicle.pose
        for index, (sensor, height) in enumerate(zip(self._sensors, self.heights)):
            position, wind = np.append(pose.position, height), None
            if self.anemometer and not index:
                point = position if self._leak.kind == "cfd" else pose.position
                wind = self.anemometer.measure_wind(self._leak.plume.get_wind(point), 1.0)
                wind = np.array(to_wind_frame(wind, self._wind_angle))
            value = sensor.sample_output()
            self.agent.add_reading(Reading(position, value, step, 1.0, 0, step, wind, sensor=index))
        goals = self._lane_goals
        while goals and compute_norms(goals[-1] - pose.position) < _ARRIVAL_DISTANCE:
            goals.pop()
        agent, self._previous_position = self.agent, pose.position
        self._vehicle.move_towards(
            agent.route_to(goals[-1], pose) if goals else agent.compute_waypoint(pose)
        )

    def collect_example(self, rng: np.random.Generator) -> Example | None:
        """Return an example if the estimator has made a fit of gas since the last call."""
        estimator: Any = self.agent.pipeline.estimator
        if estimator.fit_count == self._fit_count or not estimator.has_signal:
            return None
        self._fit_count, angles = estimator.fit_count, [self._wind_angle]
        if self.anemometer and rng.random() < _PAIR_PROBABILITY:
            angles.append(self._wind_angle + float(rng.choice(WIND_ANGLES[1:])))
        fits = list(map(estimator.fit_window, angles))
        log_prior = estimator.prior.log_probabilities[fits[0].window.cells]
        return create_example(fits, log_prior, self._leak.source, rng)

    def _list_lane_goals(self, rng: np.random.Generator) -> list[FloatArray]:
        scenario, spacing = self._leak.scenario, rng.uniform(*_LANE_SPACINGS)
        left, bottom, right, top = scenario.region.bounds
        xs, ys = np.arange(left + 0.4, right, 1.0), np.arange(bottom + spacing / 2, top, spacing)
        points = np.array([(x, y) for row, y in enumerate(ys) for x in xs[:: (-1) ** row]])
        return list(scenario.free_space.find_nearest_reachable(points, self._previous_position))


def _sample_heights(rng: np.random.Generator) -> FloatArray:
    """Return the sensors' z minus the source's: a mast, one offset sensor, or one level with it."""
    if rng.random() < 0.18:
        mast = rng.uniform(0.25, 0.55) * np.arange(rng.choice([2, 3], p=[0.2, 0.8]))
        return mast - rng.uniform(-0.35, min(mast[-1] + 0.35, 0.7))
    return np.array([rng.uniform(-0.7, 0.55) if rng.random() < 0.45 else 0.0])
