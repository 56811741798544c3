"""The scoring, the cache and the command line that the fault benchmarks share."""

import fcntl
import sys

import pytest

from benchmarks.fault_study.cache import load_or_run
from benchmarks.fault_study.causes import CAUSES_BY_NAME, NEUTRAL_NAMES, Cause
from benchmarks.fault_study.command import run_command
from benchmarks.fault_study.outcome import Outcome
from sourceseek_ros.api import FindingKind, Reason

TWO_SOURCES = [[0, 0], [10, 0]]


@pytest.mark.parametrize(
    ("truth", "sources", "is_false", "is_located"),
    [
        ([[0, 0]], [[0.9, 0, 1.0]], False, True),
        ([[0, 0]], [[0.4, 0, 0.1]], False, False),
        ([[0, 0]], [[0.6, 0, 0.1]], True, False),
        ([], [[0, 0, 100]], True, False),
        (TWO_SOURCES, [[10, 0, 1]], False, False),
        (TWO_SOURCES, [[5, 0, 6]], False, False),
        (TWO_SOURCES, [[10, 0, 1], [0, 0, 1]], False, True),
        (TWO_SOURCES, [[10, 0, 1], [5, 0, 1]], True, False),
    ],
)
def test_every_declared_source_is_scored_against_every_true_one(
    truth, sources, is_false, is_located
):
    declared, guessed = Outcome(truth, sources, True), Outcome(truth, sources, False)
    assert (declared.is_false(), declared.is_located()) == (is_false, is_located)
    assert not (guessed.is_false() or guessed.is_found() or guessed.is_located())


def test_cause_is_wrong_only_if_it_is_absent():
    outcome = Outcome(reason_names=["NOT_LOCALIZED", "DELAY"])
    assert not outcome.has_wrong_cause({Cause.LAG})
    assert outcome.has_wrong_cause({Cause.OUTLIER})


def test_every_reason_and_finding_is_classified_once():
    expected_names = {member.name for member in (*Reason, *FindingKind)}
    assert sorted([*CAUSES_BY_NAME, *NEUTRAL_NAMES]) == sorted(expected_names)


def test_run_that_another_process_has_locked_is_skipped(tmp_path):
    with (tmp_path / "0.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert load_or_run(tmp_path / "0.json", Outcome, blocking=False) is None
    assert load_or_run(tmp_path / "0.json", Outcome, blocking=False) is not None


def test_command_filters_rows_resumes_and_counts_exceptions(tmp_path, monkeypatch, capsys):
    calls = []

    def run(row_name, seed, _row_directory):
        calls.append((row_name, seed))
        return Outcome(mission_time=1 / (seed - 6))

    def summarize(_row_name, outcomes):
        return {"raised": sum(bool(outcome.exception) for outcome in outcomes)}

    for run_count in (2, 3):
        options = ["--rows", "gas/a", "--seed", "5", "--runs", str(run_count)]
        monkeypatch.setattr(sys, "argv", ["benchmark", *options, "--out", str(tmp_path)])
        run_command("", ["gas/a", "gas/a/no_source"], run, summarize)
    assert calls == [("gas/a", 5), ("gas/a", 6), ("gas/a", 7)]
    assert capsys.readouterr().out.splitlines()[-1] == "| `gas/a` | 3 | 1 |"
