"""Print the tables of docs/real_leaks.md: python -m benchmarks.real_leaks."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.markdown import print_header, print_row
from sourceseek_ros.benchmark.runner import run_study
from sourceseek_ros.benchmark.study import create_study
from sourceseek_ros.benchmark.trial import TrialResult

Overrides = dict[str, object]

FIRST_SEED = 1000  # all tuning used seeds below 300
METAL_OXIDE: Overrides = {
    "world.turbulent.sensor": "metal_oxide",
    "model.intermittent.rise_time": 3,
    "model.intermittent.decay_time": 15,
}
HARSH_WIND: Overrides = {"world.turbulent.wind": "harsh"}
RAISED: Overrides = {"world.turbulent.source_above_sensor": 0.5}
FIELD_POSTERIOR: Overrides = {"estimator": "field_posterior"}
NO_SOURCE: Overrides = {"world.source_count": 0}
NO_ANEMOMETER: Overrides = {"world.turbulent.anemometer": False}
WORLDS_WITH_ANEMOMETER: dict[str, Overrides] = {
    "pid": {},
    "metal_oxide": METAL_OXIDE,
    "harsh_pid": HARSH_WIND,
    "harsh_metal_oxide": HARSH_WIND | METAL_OXIDE,
}
METHODS: dict[str, Overrides] = {
    "default": {},
    "field_posterior": FIELD_POSTERIOR,
    "surge_cast": {"planner": "surge_cast"},
    "papers": {
        "planner": "max_probability",
        "estimator": "benchmarks.papers_estimator:PapersEstimator",
        "grid.resolution": 0.15,
        "model.field": "advection_diffusion",
        "model.advection_diffusion.release_rate": 2.0,
        "model.advection_diffusion.diffusivity": 0.05,
        "model.advection_diffusion.decay_length": 0.195,
        "model.advection_diffusion.sensor_size": 0.02,
    },
}
CASES: dict[str, tuple[str, Overrides]] = {
    f"{method}/{world}": ("turbulent_room", world_overrides | method_overrides)
    for method, method_overrides in METHODS.items()
    for world, world_overrides in WORLDS_WITH_ANEMOMETER.items()
} | {
    "default/no_anemometer": ("turbulent_room", METAL_OXIDE | NO_ANEMOMETER),
    "field_posterior/no_anemometer": (
        "turbulent_room",
        METAL_OXIDE | NO_ANEMOMETER | FIELD_POSTERIOR,
    ),
    "default/radiation": ("radiation_room", {}),
    "default/no_leak": ("turbulent_room", NO_SOURCE),
    "default/no_leak_metal_oxide": ("turbulent_room", NO_SOURCE | METAL_OXIDE),
    "default/no_radiation": ("radiation_room", NO_SOURCE),
}


def format_statistics(trials: Sequence[TrialResult]) -> list[str]:
    """Return a row's cells. Coverage, error and time need a declaration of an existing source."""
    cells = [
        str(len(trials)),
        f"{sum(trial.success for trial in trials):.0f}",
        f"{sum(trial.wrong_place for trial in trials):.0f}",
    ]
    if declared := [trial for trial in trials if np.isfinite(trial.error)]:
        cells += [
            f"{sum(trial.error <= trial.radius_95 for trial in declared) / len(declared):.0%}",
            f"{np.median([trial.error for trial in declared]):.2f}",
            f"{np.median([trial.charged_seconds for trial in trials]):.0f}",
        ]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="the directory to save runs in and resume from")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES, metavar="CASE")
    args = parser.parse_args()
    print_header(
        "case", "runs", "found", "false", "radius holds", "median error, m", "median time, s"
    )
    for case_name in args.only:
        scenario_name, overrides = CASES[case_name]
        study = create_study(scenario_name, overrides | {"seed": FIRST_SEED}, [], args.runs)
        (trials,) = run_study(study, args.out and args.out / case_name, args.jobs).values()
        if failure := next((trial.failure for trial in trials if trial.failure), None):
            raise SystemExit(f"{case_name}: {failure}")
        print_row(case_name, *format_statistics(trials))


if __name__ == "__main__":
    main()
