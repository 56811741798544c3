"""The conditions for declaring a source. Each returns the reason why it fails, or None."""

from collections.abc import Callable, Iterable

from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import MIN_LOG_BAYES_FACTOR, DeclarationSettings
from sourceseek_ros.types.reason import Reason

Criterion = Callable[[Candidate, DeclarationSettings], Reason | None]

_MAX_RIVAL_FRACTION = 0.02  # of 1 - confidence; a Gaussian that just passes at 95% has 0.01
_FLOAT32_TOLERANCE = 1e-6


def check_evidence(log_bayes_factor: float) -> Reason | None:
    """Require evidence of a source: zero readings alone also concentrate a posterior."""
    return None if log_bayes_factor > MIN_LOG_BAYES_FACTOR else Reason.NO_SIGNAL


def check_model_fit(candidate: Candidate, settings: DeclarationSettings) -> Reason | None:
    return candidate.find_misfit()


def check_area(candidate: Candidate, settings: DeclarationSettings) -> Reason | None:
    return Reason.OUTSIDE_AREA if candidate.outside_probability > 0.5 else None


def check_radius(candidate: Candidate, settings: DeclarationSettings) -> Reason | None:
    return None if candidate.credible_radius <= settings.radius else Reason.NOT_LOCALIZED


def check_rival_mode(candidate: Candidate, settings: DeclarationSettings) -> Reason | None:
    """Require that the probability outside the radius is a tail, and not a second mode."""
    max_probability = _MAX_RIVAL_FRACTION * (1 - settings.confidence) + _FLOAT32_TOLERANCE
    return None if candidate.rival_probability <= max_probability else Reason.RIVAL_MODE


DEFAULT_CRITERIA: tuple[Criterion, ...] = (
    check_area,
    check_radius,
    check_rival_mode,
    check_model_fit,  # last, since it may refit the source
)


def find_failure(
    criteria: Iterable[Criterion], candidate: Candidate, settings: DeclarationSettings
) -> Reason | None:
    """Return the reason of the first criterion that `candidate` fails, or None."""
    for criterion in criteria:
        if reason := criterion(candidate, settings):
            return reason
    return None
