"""Runs `locate` on one log of a row, and summarizes a row."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.fault_study.outcome import Outcome
from benchmarks.fault_study.table import Cells, summarize_failures, summarize_radii
from benchmarks.locate_flaws.rows import ROWS
from benchmarks.locate_flaws.survey import Survey
from sourceseek_ros import api


def generate_survey(row_name: str, seed: int) -> Survey:
    """Rows with one generator share the survey of a seed, and differ only in the flaw."""
    row, rng = ROWS[row_name], np.random.default_rng(seed)
    return row.flaw(row.generate(rng), rng)


def run_locate(row_name: str, seed: int, row_directory: Path) -> Outcome:
    survey, path = generate_survey(row_name, seed), row_directory / f"{seed}.csv"
    survey.write_csv(path)
    located = api.locate(path, row_name.partition("/")[0])
    plane = located.log.tangent_plane
    truth = plane.to_metres(survey.truth) if plane else survey.truth
    return Outcome.from_estimate(located.declaration.estimate, truth.tolist())


def summarize_row(row_name: str, outcomes: Sequence[Outcome]) -> Cells:
    radii = summarize_radii(outcomes)
    error, radius = radii["median error, m"], radii["median radius, m"]
    return {
        "located": sum(outcome.is_located() for outcome in outcomes),
        **summarize_failures(outcomes, ROWS[row_name].causes),
        **radii,
        "radius over error": radius / error if error else "",
    }
