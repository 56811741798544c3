"""Runs one search of a row, and summarizes a row."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from statistics import median

from benchmarks.fault_study.outcome import Outcome
from benchmarks.fault_study.table import Cells, summarize_failures, summarize_radii
from benchmarks.search_faults.rows import ROWS
from sourceseek_ros import api
from sourceseek_ros.random_streams import create_rng
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.simulation.evaluator import Evaluator


@lru_cache(maxsize=1)  # the seeds of a row share its tables and its flow
def _load_scenario(row_name: str) -> Scenario:
    row = ROWS[row_name]
    return api.load(row.scenario, {f"world.{key}": value for key, value in row.world.items()})


def create_search(row_name: str, seed: int) -> api.Search:
    """Return the scenario's search for `seed`, with the row's fault in its readings."""
    row, scenario = ROWS[row_name], _load_scenario(row_name)
    conditions = scenario.sample_initial_conditions(seed)
    return api.Search(
        scenario.create_agent(seed, fail_fast=True),
        scenario.create_vehicles(seed, conditions),
        row.fault(scenario.create_world(seed, conditions), create_rng(seed, "fault"), row.size),
        Evaluator(scenario.free_space, conditions, scenario.termination),
    )


def run_search(row_name: str, seed: int, _row_directory: Path) -> Outcome:
    search = create_search(row_name, seed)
    result = search.run()
    return Outcome.from_estimate(search.agent.get_estimate(), result.truth.tolist(), result.seconds)


def summarize_row(row_name: str, outcomes: Sequence[Outcome]) -> Cells:
    mission_times = [outcome.mission_time for outcome in outcomes if not outcome.exception]
    return {
        "found": sum(outcome.is_found() for outcome in outcomes),
        **summarize_failures(outcomes, ROWS[row_name].causes),
        **summarize_radii(outcomes),
        "median mission, s": round(median(mission_times)) if mission_times else "",
    }
