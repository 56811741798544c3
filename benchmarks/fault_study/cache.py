"""One JSON file for each finished run, so that a study resumes and processes share its runs."""

import fcntl
import json
import time
import traceback
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.fault_study.outcome import Outcome
from sourceseek_ros.io.files import write_text_atomically


def load_or_run(path: Path, run: Callable[[], Outcome], blocking: bool) -> Outcome | None:
    """Return the outcome at `path`, after calling `run` if there is none.

    Returns None if another process has the run's lock and `blocking` is false.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if blocking else fcntl.LOCK_NB))
        except BlockingIOError:
            return None
        if not path.exists():
            write_text_atomically(path, json.dumps(asdict(_time_run(run))) + "\n")
    return Outcome(**json.loads(path.read_bytes()))


def _time_run(run: Callable[[], Outcome]) -> Outcome:
    start_time = time.process_time()
    try:
        outcome = run()
    except Exception:  # the table counts it, and the remaining runs continue
        outcome = Outcome(exception=traceback.format_exc())
    return replace(outcome, cpu_time=time.process_time() - start_time)
