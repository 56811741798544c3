"""The interface of an estimator: measurements in, a posterior and candidate sources out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.inference.credible_region import create_grid_candidate
from sourceseek_ros.models.measurement_model import MeasurementModel
from sourceseek_ros.settings import NoSettings
from sourceseek_ros.types.belief import Belief, downsample_grid
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import DeclarationSettings
from sourceseek_ros.types.finding import Finding
from sourceseek_ros.types.measurement import MeasurementUpdate
from sourceseek_ros.types.particles import Particles


@dataclass(frozen=True)
class EstimatorContext:
    """All that an estimator may know. The runs of a scenario share it, so do not modify it."""

    grid: Grid
    log_prior: FloatArray  # in the grid's shape, normalized; -inf where no source can be
    region: Region
    min_sensor_clearance: float  # m; the robot's centre stays this far from every wall
    model: MeasurementModel | None
    declaration: DeclarationSettings


class Estimator(ABC):
    """Does inference only. The pipeline validates readings and decides when to declare."""

    Settings: ClassVar[type] = NoSettings
    needs_model: ClassVar[bool] = True
    # If true, readings are binned in time, and an analog sensor's baseline and lag are removed.
    needs_preprocessing: ClassVar[bool] = False
    # If true, a robot must visit a candidate before it is declared. Implies preprocessing.
    needs_confirmation: ClassVar[bool] = False
    # If true, it takes the model's settings as exact, so a search that declares must check them.
    trusts_model: ClassVar[bool] = False
    is_advected = True  # whether the wind carries the signal, so that upwind of a source is clean
    is_fit_deferred = False  # if true, `apply_update` may leave its fit to `run_deferred_fit`

    def __init__(self, context: EstimatorContext, settings: Any, rng: np.random.Generator) -> None:
        self.context, self.settings, self.rng = context, settings, rng

    @abstractmethod
    def apply_update(self, update: MeasurementUpdate) -> None:
        """Update the posterior. Raising BadInput rejects the reading, and must change nothing."""

    @abstractmethod
    def get_probability(self) -> FloatArray:
        """Return the strongest source's posterior, in the shape of `context.grid`, summing to 1.

        The caller may keep the array, so later updates must not modify it.
        """

    @abstractmethod
    def get_log_bayes_factor(self) -> float:
        """Return ln p(measurements | a source) - ln p(measurements | no source).

        An estimator without a likelihood returns inf, and offers only significant candidates.
        """

    def run_deferred_fit(self) -> bool:
        """Fit all measurements, and return True; or return False if fits are never deferred."""
        return False

    def get_belief(self) -> Belief:
        """Return the posterior for planners. The pipeline fills in `latest` and `request`."""
        probability = self.get_probability().astype(np.float32, copy=False)
        grid, probability = downsample_grid(self.context.grid, probability)
        return Belief(grid, probability, {}, self.get_particles())

    def get_particles(self) -> Particles | None:
        """Return weighted hypotheses, if the grid alone cannot predict readings."""
        return None

    def list_findings(self) -> list[Finding]:
        """Return what the fit has shown about the sensors or the model."""
        return []

    def get_candidates(self) -> Sequence[Candidate]:
        """Return the possible sources, strongest first. The default is the posterior's mode."""
        context = self.context
        return [create_grid_candidate(context.grid, self.get_probability(), context.declaration)]

    def reject_candidate(self, position: FloatArray) -> None:  # noqa: B027
        """Take into account that a confirmation visit found no source at `position`."""
