"""The rows of the benchmark. Only `world.*` settings differ from a scenario's defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from benchmarks.fault_study.causes import Cause
from benchmarks.search_faults import faults


@dataclass(frozen=True)
class Row:
    scenario: str
    causes: frozenset[Cause] = frozenset()  # those that are present
    world: Mapping[str, object] = field(default_factory=dict)  # settings, without "world."
    fault: type[faults.Fault] = faults.Fault
    size: float = 0.0  # the fault's

    def inject(self, fault: type[faults.Fault], size: float, *causes: Cause) -> "Row":
        return replace(self, fault=fault, size=size, causes=self.causes.union(causes))

    def configure(self, key: str, value: object, *causes: Cause) -> "Row":
        return replace(self, world={**self.world, key: value}, causes=self.causes.union(causes))

    def remove_source(self) -> "Row":
        return self.configure("source_count", 0)


_PLUME = Row("plume")
_GAS = Row("turbulent_room", frozenset({Cause.INTERMITTENCY, Cause.DRIFT}))  # its sensors drift
_RADIATION = Row("radiation_room", frozenset({Cause.SHIELD}))  # its walls and drums absorb

_PLUME_SPIKE = _PLUME.inject(faults.Spike, 50, Cause.OUTLIER)
_METAL_OXIDE = _GAS.configure("turbulent.sensor", "metal_oxide", Cause.LAG)
_BASELINE_STEP = _GAS.inject(faults.BaselineStep, 30, Cause.BASELINE_CHANGE)
_GAS_DROPOUT = _GAS.inject(faults.Dropout, 5, Cause.OUTLIER)
_HIGH_BACKGROUND = _RADIATION.configure("radiation.background", [200, 200], Cause.WRONG_BACKGROUND)

ROWS = {
    "plume/no_fault": _PLUME,
    "plume/spike": _PLUME_SPIKE,
    "plume/spike/no_source": _PLUME_SPIKE.remove_source(),
    "plume/strong_source": _PLUME.configure(
        "advection_diffusion.release_rate", 20, Cause.WRONG_STRENGTH
    ),
    "plume/weak_source": _PLUME.configure(
        "advection_diffusion.release_rate", 1.25, Cause.WRONG_STRENGTH
    ),
    "plume/background/no_source": _PLUME.remove_source().configure(
        "poisson.background", 0.05, Cause.WRONG_BACKGROUND
    ),
    "gas/no_fault": _GAS,
    "gas/no_fault/no_source": _GAS.remove_source(),
    "gas/spike": _GAS.inject(faults.Spike, 1000, Cause.OUTLIER),
    "gas/metal_oxide": _METAL_OXIDE,
    "gas/delay": _GAS.inject(faults.Delay, 3, Cause.LAG),
    "gas/baseline_step": _BASELINE_STEP,
    "gas/baseline_step/no_source": _BASELINE_STEP.remove_source(),
    "gas/dropout": _GAS_DROPOUT,
    "gas/dropout/no_source": _GAS_DROPOUT.remove_source(),
    "gas/no_anemometer": _GAS.configure("turbulent.anemometer", False),
    "gas/dead_anemometer": _GAS.inject(faults.WindGain, 0, Cause.DEAD_ANEMOMETER),
    "gas/reversed_wind": _GAS.inject(faults.WindGain, -1, Cause.WRONG_WIND),
    "gas/reported_pose_error": _GAS.inject(faults.ReportedPoseError, 0.3, Cause.POSITION_ERROR),
    "gas/unreported_pose_error": _GAS.inject(faults.PoseError, 0.3, Cause.POSITION_ERROR),
    "radiation/no_fault": _RADIATION,
    "radiation/spike": _RADIATION.inject(faults.Spike, 1000, Cause.OUTLIER),
    "radiation/delay": _RADIATION.inject(faults.Delay, 3, Cause.LAG),
    "radiation/dropout": _RADIATION.inject(faults.Dropout, 5, Cause.OUTLIER),
    "radiation/high_background": _HIGH_BACKGROUND,
    "radiation/high_background/no_source": _HIGH_BACKGROUND.remove_source(),
    "radiation/raised_source": _RADIATION.configure(
        "radiation.height", [1.5, 1.5], Cause.RAISED_SOURCE
    ),
    "radiation/three_sources": _RADIATION.configure("source_count", 3, Cause.SEVERAL_SOURCES),
    "radiation/reported_pose_error": _RADIATION.inject(
        faults.ReportedPoseError, 0.3, Cause.POSITION_ERROR
    ),
    "radiation/unreported_pose_error": _RADIATION.inject(
        faults.PoseError, 0.3, Cause.POSITION_ERROR
    ),
}
