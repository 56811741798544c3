"""Record seeded searches of every built-in scenario and planner, and compare two recordings.

It uses only `sourceseek_ros.api`, so the same file runs against any release:

    PYTHONPATH=old_checkout python benchmarks/recorded_runs.py record old.json
    PYTHONPATH=. python benchmarks/recorded_runs.py record new.json
    python benchmarks/recorded_runs.py compare old.json new.json
"""

import argparse
import hashlib
import itertools
import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SCENARIOS = sorted(path.stem for path in (Path(__file__).parents[1] / "config").glob("*.yaml"))
PLANNERS = (
    "max_probability",
    "expected_rate",
    "infotaxis",
    "space_aware_infotaxis",
    "lookahead",
    "mcmc",
    "surge_cast",
)
METAL_OXIDE = {
    "world.turbulent.sensor": "metal_oxide",
    "model.intermittent.rise_time": 3,
    "model.intermittent.decay_time": 15,
}
# Settings that reach code which the scenarios' defaults do not.
VARIANTS: dict[str, tuple[str, dict[str, object]]] = {
    "team": ("plume", {"robots": 3}),
    "gas_team": ("turbulent_room", {"robots": 2}),
    "target_set": ("plume", {"nu": 2.0, "planner": "max_probability"}),
    "metal_oxide": ("turbulent_room", METAL_OXIDE),
    "no_anemometer": ("turbulent_room", {"world.turbulent.anemometer": False}),
    "no_source": ("turbulent_room", {"world.source_count": 0, "time_limit": 150}),
    "histogram": ("auv_three_peaks", {"estimator": "visit_histogram", "robots": 16}),
    "eight_neighbours": ("plume", {"motion": "hop", "hop.neighbours": 8}),
}
MAX_STEPS = 400  # of one search, which bounds the run time


def list_cases() -> Iterator[tuple[str, str, dict[str, object]]]:
    """Yield the label, scenario name and settings of each case."""
    for name, planner in itertools.product(SCENARIOS, PLANNERS):
        yield f"{name}/{planner}", name, {"planner": planner}
    for label, (name, settings) in VARIANTS.items():
        yield f"{name}/{label}", name, settings


def record_case(name: str, settings: dict[str, object], seed_count: int) -> dict[str, Any]:
    """Return each seed's readings digest and answer, and the CPU time per step."""
    from sourceseek_ros import api

    runs, step_count, cpu_seconds = [], 0, 0.0
    try:
        scenario = api.load(name, settings)
        for seed in range(seed_count):
            search = scenario.search(seed)
            start_time = time.process_time()
            while not search.done and search.steps < MAX_STEPS:
                search.step()
            cpu_seconds += time.process_time() - start_time
            step_count += search.steps
            result = search.result()
            readings = [(*r.position[:2].tolist(), r.value, r.time) for r in search.readings]
            runs.append(
                {
                    "readings": hashlib.sha256(repr(readings).encode()).hexdigest()[:16],
                    "steps": result.steps,
                    "found": result.found,
                    "sources": [[*s.position.tolist(), s.radius_95] for s in result.sources],
                }
            )
    except (api.BadInput, api.PlannerError) as error:
        return {"runs": type(error).__name__}
    return {"runs": runs, "seconds_per_step": cpu_seconds / max(step_count, 1)}


def compare_recordings(old: dict[str, Any], new: dict[str, Any]) -> int:
    """Print each shared case's status and CPU time ratio. Returns the number that differ."""
    labels = [label for label in old if label in new]
    different = [label for label in labels if old[label]["runs"] != new[label]["runs"]]
    for label in labels:
        old_time, new_time = (side[label].get("seconds_per_step") for side in (old, new))
        ratio = f"{new_time / old_time:.2f}" if old_time and new_time else "-"
        print(f"{label:45} {'DIFFERENT' if label in different else 'identical':10} {ratio}")
    print(f"{len(labels) - len(different)} of {len(labels)} cases are identical")
    return len(different)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(dest="command", required=True)
    record = commands.add_parser("record")
    record.add_argument("output", type=Path)
    record.add_argument("--seeds", type=int, default=2)
    record.add_argument("--match", default="", help="a regular expression for the case labels")
    compare = commands.add_parser("compare")
    compare.add_argument("recordings", type=Path, nargs=2)
    args = parser.parse_args()
    if args.command == "compare":
        old, new = (json.loads(path.read_text()) for path in args.recordings)
        return 1 if compare_recordings(old, new) else 0
    recording = {
        label: record_case(name, settings, args.seeds)
        for label, name, settings in list_cases()
        if re.search(args.match, label)
    }
    args.output.write_text(json.dumps(recording, indent=1))
    return 0


if __name__ == "__main__":
    sys.exit(main())
