"""The public Python names. Everything else in the package may change between releases."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sourceseek_ros.agent import Agent
from sourceseek_ros.benchmark.statistics import summarize_results
from sourceseek_ros.benchmark.study import create_study
from sourceseek_ros.errors import BadInput, PlannerError
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.locate import Located, locate
from sourceseek_ros.planning.base import Planner
from sourceseek_ros.planning.forecast import Forecast
from sourceseek_ros.planning.greedy import GreedyPlanner
from sourceseek_ros.scenario.loader import load_config
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.settings import setting
from sourceseek_ros.simulation.search import Search
from sourceseek_ros.simulation.worlds.base import World
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason
from sourceseek_ros.types.result import Result

__all__ = [
    "Agent",
    "BadInput",
    "Belief",
    "Estimate",
    "Estimator",
    "Finding",
    "FindingKind",
    "Forecast",
    "GreedyPlanner",
    "Located",
    "Planner",
    "PlannerError",
    "Pose",
    "Reading",
    "Reason",
    "Result",
    "Search",
    "World",
    "bench",
    "load",
    "locate",
    "setting",
]


def load(
    scenario: str | os.PathLike[str] = "plume",
    settings: Mapping[str, object] | None = None,
    **top_level: object,
) -> Scenario:
    """Load a built-in scenario or a file: `load("plume", robots=2).search(seed=1).run()`.

    `settings` takes dotted keys, such as {"max_probability.alpha": 0.3}. A class may be given in
    place of its name, as in `planner=MyPlanner`.
    """
    return Scenario(load_config(scenario, _convert_classes({**(settings or {}), **top_level})))


def bench(
    scenario: str | os.PathLike[str],
    planners: Sequence[str | type[Planner]],
    runs: int = 100,
    settings: Mapping[str, object] | None = None,
    *,
    jobs: int = 1,
    out: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Return the summary that `sourceseek bench --json` prints. `out` is its --out."""
    from sourceseek_ros.benchmark.runner import run_study  # a single search does not need it

    planner_names = [_convert_class(planner) for planner in planners]
    study = create_study(scenario, _convert_classes(settings or {}), planner_names, runs)
    return summarize_results(run_study(study, None if out is None else Path(out), jobs))


def _convert_classes(settings: Mapping[str, object]) -> dict[str, object]:
    return {key: _convert_class(value) for key, value in settings.items()}


def _convert_class(value: Any) -> Any:
    """Return "module:Class" for a class, and any other value unchanged."""
    return f"{value.__module__}:{value.__name__}" if isinstance(value, type) else value
