"""Stepwise selection of the components that explain a log, by their evidence."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sourceseek_ros.estimation.batch.candidates import Candidates
from sourceseek_ros.estimation.batch.components.base import Component
from sourceseek_ros.estimation.batch.components.radiation import ShieldedSource
from sourceseek_ros.estimation.batch.fitting import (
    add_component,
    add_shield,
    fit_background,
    refine_fit,
    remove_component,
    split_sources,
)
from sourceseek_ros.estimation.batch.likelihood import BatchLikelihood
from sourceseek_ros.estimation.batch.signal_model import Fit
from sourceseek_ros.preprocessing.spatial_bins import find_nearest_neighbours
from sourceseek_ros.types.estimate import MIN_LOG_BAYES_FACTOR

_NEIGHBOUR_COUNT = 12  # bins over which residuals may be correlated
_MAX_NEIGHBOUR_FRACTION = 0.1  # of the bins; a fit forces the residuals of more to cancel
_MAX_RESIDUAL = 3.0  # standard deviations; the likelihood is robust beyond it
_SOURCE_RETENTION = 10.0  # nats by which another cause must beat a source to remove it as a guess
_NEW_PEAK_RATIO, _MIN_NEW_PEAK_COUNT = 2.0, 3  # beyond uneven ground, and beyond outliers
_MAX_BACKGROUND_COUNT = 2  # components beyond the limit on sources


class Selection(NamedTuple):
    fit: Fit
    beta: float  # the exponent of the likelihood
    # For each component of `fit`, the optima in which any kind replaces it, as the last component.
    alternatives: list[list[Fit]]
    extensions: list[Fit]  # optima with one more component, which lack decisive evidence
    initial_fit: Fit  # before the components that correlated residuals discredit were removed


def select_components(
    likelihood: BatchLikelihood, candidates: Candidates, max_sources: int, rng: np.random.Generator
) -> Selection:
    """Add components while each has decisive evidence, and give each the kind that fits best."""
    fit, extensions = fit_background(likelihood, rng), []
    accepted_trials: list[Fit] = []
    # The signal of a missing component correlates the residuals, so beta is not estimated yet.
    for _ in range(max_sources + _MAX_BACKGROUND_COUNT):
        trials = _add_each_kind(fit, candidates.sources, rng)
        if len(fit.model.components) == 1 or not _explains_new_peak(fit, _choose_fit(trials)):
            trials += split_sources(fit, rng)
        if (
            not fit.model.components
            or _compute_gain(fit, _choose_fit(trials)) > -_SOURCE_RETENTION / 2
        ):
            trials += _add_alternatives(fit, _choose_fit(trials), candidates, rng)
        trial = _simplify_kinds(_choose_fit(trials), candidates, rng)
        if _compute_gain(fit, trial) < 0:
            # Among many missing sources, the fitted noise absorbs the evidence for each one.
            trial = max(trials, key=lambda other: other.terms.log_likelihoods.sum())
        if _compute_gain(fit, trial) < 0 and not _explains_new_peak(fit, trial):
            extensions = trials
            break
        fit, accepted_trials = trial, trials

    # Revisit each component, since its kind was chosen before the later ones existed.
    initial_fit, component_count, alternatives = fit, len(fit.model.components), []
    for _ in range(component_count):
        base = remove_component(fit, 0)
        if component_count > 1:
            accepted_trials = [_rotate_components(fit)]
            accepted_trials += _add_each_kind(base, candidates.sources, rng)
            accepted_trials += _add_alternatives(
                base, _choose_fit(accepted_trials), candidates, rng
            )
            fit = _choose_fit(accepted_trials)
        base = refine_fit(base) if base.model.components else fit_background(likelihood, rng)
        if _compute_gain(base, fit, estimate_beta(fit)) < 0:
            fit, extensions = base, [*extensions, fit]
        else:
            alternatives.append(accepted_trials)
    return Selection(fit, estimate_beta(fit), alternatives, extensions, initial_fit)


def estimate_beta(fit: Fit) -> float:
    """Return the exponent that discounts the likelihood for correlated residuals.

    Its inverse is 1 plus their correlation summed over a neighbourhood, as in Conley's (1999)
    standard errors: over all bins, or over those that inform the components if that is more.
    """
    likelihood = fit.model.likelihood
    if not fit.model.components:
        return likelihood.max_beta
    positions, excess = fit.model.components[0].bins.positions, fit.excesses.sum(axis=0)
    count = min(_NEIGHBOUR_COUNT, round(_MAX_NEIGHBOUR_FRACTION * len(positions)))
    residuals = fit.terms.residuals.clip(-_MAX_RESIDUAL, _MAX_RESIDUAL)
    residuals -= residuals.mean()
    products = residuals * residuals[find_nearest_neighbours(positions, count)].sum(axis=1)
    is_informative = likelihood.is_detection | (excess >= np.quantile(excess, 0.9))
    inflations = [
        1 + products[rows].mean() / max(np.mean(residuals[rows] ** 2), 1.0)
        for rows in (is_informative, slice(None))
    ]
    return min(likelihood.max_beta, 1 / max(1.0, *inflations))


def _add_each_kind(base: Fit, kinds: Iterable[Component], rng: np.random.Generator) -> list[Fit]:
    return [fit for kind in kinds for fit in add_component(base, kind, rng)]


def _add_alternatives(
    base: Fit, best: Fit, candidates: Candidates, rng: np.random.Generator
) -> list[Fit]:
    """Return optima with each alternative in place of the component that `best` adds to `base`."""
    shields = (kind for kind in candidates.alternatives if isinstance(kind, ShieldedSource))
    fits = [fit for kind in shields for fit in add_shield(best, kind, rng)]
    return fits + _add_each_kind(base, candidates.alternatives, rng)


def _choose_fit(fits: Sequence[Fit]) -> Fit:
    """Return the fit of the highest evidence, with a preference for a source as last component."""
    beta = estimate_beta(max(fits, key=lambda fit: fit.terms.log_likelihoods.sum()))

    def compute_score(fit: Fit) -> float:
        is_source = fit.model.components[-1].rejection is None
        return fit.compute_log_evidence(beta) + _SOURCE_RETENTION * is_source

    return max(fits, key=compute_score)


def _simplify_kinds(fit: Fit, candidates: Candidates, rng: np.random.Generator) -> Fit:
    """Try a plain source in place of each shield or patch, which may have stood for two."""
    for _ in fit.model.components[:-1]:
        trials = [_rotate_components(fit)]
        if fit.model.components[0] not in candidates.sources:
            trials += _add_each_kind(remove_component(fit, 0), candidates.sources, rng)
        fit = _choose_fit(trials)
    return _rotate_components(fit)


def _compute_gain(base: Fit, extended: Fit, beta: float | None = None) -> float:
    """Return the nats by which the evidence for `extended` exceeds what is required.

    It must be decisive, and remain positive without the bin that favours it most.
    """
    likelihood = base.model.likelihood
    beta = beta or likelihood.max_beta
    contributions = extended.terms.log_likelihoods - base.terms.log_likelihoods
    log_bayes_factor = extended.compute_log_evidence(beta) - base.compute_log_evidence(beta)
    if base.model.components:
        log_bayes_factor -= likelihood.model_error_evidence
    return float(log_bayes_factor - max(MIN_LOG_BAYES_FACTOR, beta * contributions.max()))


def _explains_new_peak(base: Fit, extended: Fit) -> bool:
    """Return whether `extended` and the readings both far exceed `base` in several bins."""
    likelihood = base.model.likelihood
    limits = _NEW_PEAK_RATIO * (base.excesses.sum(axis=0) + base.background)
    signals = np.minimum(likelihood.observed, extended.excesses.sum(axis=0) + extended.background)
    count = (likelihood.is_detection & (signals > limits)).sum()
    return bool(count >= _MIN_NEW_PEAK_COUNT and not likelihood.model_error_evidence)


def _rotate_components(fit: Fit) -> Fit:
    """Return the same fit with its first component moved to the end."""
    noise, first, *others = fit.model.split_parameters(fit.parameters)
    components = (*fit.model.components[1:], fit.model.components[0])
    model = type(fit.model)(fit.model.likelihood, components)
    return Fit(model, np.concatenate([noise, *others, first]))
