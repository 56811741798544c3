"""The columns that both tables have. Each function formats one cell from a row's outcomes."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from statistics import mean, median

from benchmarks.fault_study.causes import Cause
from benchmarks.fault_study.outcome import Outcome

Cells = dict[str, object]  # by column title


def summarize_failures(outcomes: Sequence[Outcome], true_causes: Collection[Cause]) -> Cells:
    return {
        "false": sum(outcome.is_false() for outcome in outcomes),
        "wrong cause": sum(outcome.has_wrong_cause(true_causes) for outcome in outcomes),
        "raised": sum(bool(outcome.exception) for outcome in outcomes),
    }


def summarize_radii(outcomes: Sequence[Outcome]) -> Cells:
    declared = _collect_errors(outcomes, lambda outcome: outcome.is_declared)
    guessed = _collect_errors(outcomes, lambda outcome: not outcome.is_declared)
    return {
        "declared radii that hold": _format_coverage(declared),
        "guessed radii that hold": _format_coverage(guessed),
        "median error, m": median(error for error, _ in declared) if declared else "",
        "median radius, m": median(radius for _, radius in declared) if declared else "",
    }


def summarize_details(outcomes: Sequence[Outcome]) -> Cells:
    name_counts = Counter(name for outcome in outcomes for name in set(outcome.reason_names))
    return {
        "mean CPU, s": mean(outcome.cpu_time for outcome in outcomes),
        "reasons and findings": ", ".join(f"{n} {c}" for n, c in sorted(name_counts.items())),
    }


def _collect_errors(
    outcomes: Sequence[Outcome], predicate: Callable[[Outcome], bool]
) -> list[tuple[float, float]]:
    """Return (error, radius_95) for the sources of the runs that have a true source."""
    return [
        pair
        for outcome in outcomes
        if outcome.truth and predicate(outcome)
        for pair in outcome.compute_errors()
    ]


def _format_coverage(errors: Sequence[tuple[float, float]]) -> str:
    return f"{sum(error <= radius for error, radius in errors)} of {len(errors)}" if errors else ""
