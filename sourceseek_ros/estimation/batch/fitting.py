"""Global search for the parameters of one more component, and the removal of a component."""

from dataclasses import replace

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.batch.components.base import Component
from sourceseek_ros.estimation.batch.components.radiation import PointSource, ShieldedSource
from sourceseek_ros.estimation.batch.likelihood import BatchLikelihood
from sourceseek_ros.estimation.batch.signal_model import Fit, SignalModel

_SCAN_BUDGET = 300_000  # hypotheses times bins that are scored before any is optimized
_START_BUDGET = 2400  # the same for the hypotheses that are optimized
_MAX_SCAN_COUNT, _MAX_START_COUNT = 3000, 24  # hypotheses, for a log of few bins
_CHUNK_BUDGET = 30_000  # hypotheses times bins at once, so that the arrays stay in the CPU cache
_SCREENING_ITERATIONS, _MAX_ITERATIONS = 8, 40  # for all starts, and then for the best half
_MIN_FIXED_COUNT = 2  # other components; a single one may have to move aside for the new one
_SPLIT_COUNT = 3  # directions in which a source is split
_SHIELD_COUNT = 8  # directions in which a shield is tried
_MIN_ANCHOR_EXCESS = 0.05  # of the background, for a start's signal in its bin


def fit_background(likelihood: BatchLikelihood, rng: np.random.Generator) -> Fit:
    """Return the fit with no component."""
    starts = likelihood.draw_starts(np.zeros(likelihood.parameter_count), _MAX_START_COUNT, rng)
    return SignalModel(likelihood).fit_starts(np.unique(starts, axis=0), _MAX_ITERATIONS)[0]


def remove_component(fit: Fit, index: int) -> Fit:
    """Return `fit` without the component at `index`. The other parameters are unchanged."""
    components, blocks = list(fit.model.components), fit.model.split_parameters(fit.parameters)
    del components[index], blocks[index + 1]
    return Fit(replace(fit.model, components=tuple(components)), np.concatenate(blocks))


def refine_fit(fit: Fit) -> Fit:
    return fit.model.fit_starts(fit.parameters[None], _MAX_ITERATIONS)[0]


def add_component(base: Fit, component: Component, rng: np.random.Generator) -> list[Fit]:
    """Return local optima of `base` with `component` appended, the most probable first."""
    return _optimize_starts(base, component, _scan_starts(base, component, rng))


def split_sources(base: Fit, rng: np.random.Generator) -> list[Fit]:
    """Return optima in which one source of radiation is replaced by two that lie side by side."""
    fits = []
    for index, component in enumerate(base.model.components):
        if type(component) is PointSource:
            others = remove_component(base, index)
            model = replace(others.model, components=(*others.model.components, *[component] * 2))
            halves = component.split_source(base.get_block(index), _SPLIT_COUNT, rng)
            starts = np.hstack([np.tile(others.parameters, (_SPLIT_COUNT, 1)), *halves])
            fits.append(model.fit_starts(starts, _MAX_ITERATIONS)[0])
    return fits


def add_shield(fit: Fit, kind: ShieldedSource, rng: np.random.Generator) -> list[Fit]:
    """Return optima in which `kind` replaces the last component, if that is an unshielded source.

    A fit with no shield lies away from the shadow, so each start moves back towards its shield.
    """
    index = len(fit.model.components) - 1
    source = fit.model.components[index]
    if type(source) is not PointSource or source.uses_heights != kind.uses_heights:
        return []
    others = remove_component(fit, index)
    angles = 2 * np.pi * ((rng.random() + np.arange(_SHIELD_COUNT)) / _SHIELD_COUNT - 0.5)
    blocks = kind.add_shields(source.displace_source(fit.get_block(index), angles), angles)
    return _optimize_starts(
        others, kind, np.hstack([np.tile(others.parameters, (len(angles), 1)), blocks])
    )


def _optimize_starts(base: Fit, component: Component, starts: FloatArray) -> list[Fit]:
    model = replace(base.model, components=(*base.model.components, component))
    if len(base.model.components) < _MIN_FIXED_COUNT:
        fits = model.fit_starts(starts, _SCREENING_ITERATIONS)
        starts = np.array([fit.parameters for fit in fits[: len(fits) // 2]])
        return model.fit_starts(starts, _MAX_ITERATIONS)

    # Screen the starts with the other components fixed, so that their number costs little.
    noise, *blocks, last = model.split_parameters(starts)
    partial_model = SignalModel(model.likelihood, (component,), base.excesses.sum(axis=0))
    best = partial_model.fit_starts(np.hstack([noise, last]), 2 * _SCREENING_ITERATIONS)[0]
    noise, last = partial_model.split_parameters(best.parameters[None])
    start = np.hstack([noise, *(block[:1] for block in blocks), last])
    return model.fit_starts(start, 2 * _SCREENING_ITERATIONS)


def _scan_starts(base: Fit, component: Component, rng: np.random.Generator) -> FloatArray:
    """Return the best of many hypotheses, each of which explains one bin that `base` does not."""
    likelihood, base_excess = base.model.likelihood, base.excesses.sum(axis=0)
    bin_count = len(base_excess)
    count = min(_SCAN_BUDGET // bin_count, _MAX_SCAN_COUNT)
    noise, *blocks = base.model.split_parameters(base.parameters)
    if not blocks:  # with no component, the fitted noise has absorbed the signal
        noise = np.zeros_like(noise)
    noise_starts = likelihood.draw_starts(noise, count, rng)

    residuals = likelihood.compute_terms(base_excess[None], noise[None]).residuals[0]
    background = likelihood.compute_backgrounds(noise[None]).item()
    missing = np.maximum(likelihood.observed - base_excess - background, 0)
    weights = np.maximum(residuals, 0) ** 2 * (missing > 0) + 1e-9
    weights = np.minimum(weights, np.sort(weights)[-3])  # an outlier must not take every start
    anchors = rng.choice(bin_count, count, p=weights / weights.sum())
    targets = np.maximum(missing[anchors], _MIN_ANCHOR_EXCESS * background)
    starts, scores = component.draw_starts(anchors, rng), np.empty(count)
    for rows in np.array_split(np.arange(count), count * bin_count // _CHUNK_BUDGET + 1):
        excess = component.compute_excess(starts[rows].astype(np.float32))
        anchor_excess = np.maximum(excess[np.arange(len(rows)), anchors[rows]], excess.max(1) / 30)
        factors = (targets[rows] / anchor_excess).astype(np.float32)
        starts[rows] = component.scale_amplitudes(starts[rows], factors)
        excess = excess * factors[:, None] + base_excess.astype(np.float32)
        terms = likelihood.compute_terms(excess, noise_starts[rows].astype(np.float32))
        scores[rows] = terms.log_likelihoods.sum(axis=1)

    best = np.argsort(-scores)[: min(_START_BUDGET // bin_count, _MAX_START_COUNT)]
    kept_blocks = (np.tile(block, (len(best), 1)) for block in blocks)
    return np.hstack([noise_starts[best], *kept_blocks, starts[best]])
