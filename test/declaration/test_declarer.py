import math

import numpy as np
import pytest

from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.estimation.base import Estimator, EstimatorContext
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.types.candidate import Candidate
from sourceseek_ros.types.estimate import DeclarationSettings, Source
from sourceseek_ros.types.reason import Reason

GRID = Grid((0.0, 0.0), 0.02, (150, 250))
CONTEXT = EstimatorContext(
    GRID, np.zeros(GRID.shape), Box(*GRID.bounds), 0.0, None, DeclarationSettings(0.3, 0.95)
)


class FixedEstimator(Estimator):
    def __init__(self, probability=None, candidates=None, bayes_factor=1e6):
        super().__init__(CONTEXT, None, None)
        self.probability, self.candidates, self.bayes_factor = probability, candidates, bayes_factor

    def apply_update(self, update):
        raise NotImplementedError

    def get_probability(self):
        return self.probability

    def get_log_bayes_factor(self):
        return math.log(self.bayes_factor)

    def get_candidates(self):
        return super().get_candidates() if self.candidates is None else self.candidates


def create_gaussian(centre, sigma):
    weights = np.exp(-((GRID.centres - centre) ** 2).sum(axis=1) / (2 * sigma**2))
    return (weights / weights.sum()).reshape(GRID.shape).astype(np.float32)


def create_candidate(radius, **fields):
    return Candidate.from_source(Source(np.ones(2), radius), radius)._replace(**fields)


def get_reason(**arguments):
    declarer = Declarer(FixedEstimator(**arguments))
    estimate = declarer.get_estimate()
    assert declarer.is_finished() == (estimate.reason is None) == (estimate.note == "")
    return estimate.reason


@pytest.mark.parametrize(("sigma", "expected"), [(0.12, None), (0.125, Reason.NOT_LOCALIZED)])
def test_gaussian_is_declared_once_radius_is_2_45_sigma(sigma, expected):
    assert get_reason(probability=create_gaussian((1.5, 1.5), sigma)) is expected


@pytest.mark.parametrize(("rival", "expected"), [(0.02, Reason.RIVAL_MODE), (0.0005, None)])
def test_rival_mode_prevents_declaration(rival, expected):
    first, second = create_gaussian((1.5, 1.5), 0.05), create_gaussian((4.0, 1.0), 0.05)
    assert get_reason(probability=(1 - rival) * first + rival * second) is expected


@pytest.mark.parametrize(
    ("bayes_factor", "expected"),
    [(99, Reason.NO_SIGNAL), (math.nan, Reason.NO_SIGNAL), (101, None)],
)
def test_declaration_requires_bayes_factor_over_100(bayes_factor, expected):
    assert get_reason(candidates=[create_candidate(0.1)], bayes_factor=bayes_factor) is expected


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ([], Reason.NO_SIGNAL),
        ([create_candidate(math.nan)], Reason.NOT_LOCALIZED),
        ([create_candidate(0.1, outside_probability=0.6)], Reason.OUTSIDE_AREA),
        ([create_candidate(0.1, find_misfit=lambda: Reason.POOR_FIT)], Reason.POOR_FIT),
        ([create_candidate(2.0), create_candidate(0.1)], Reason.NOT_LOCALIZED),
        ([create_candidate(2.0, is_optional=True)], Reason.NO_SIGNAL),
        ([create_candidate(0.1), create_candidate(2.0, is_optional=True)], None),
    ],
)
def test_failed_criterion_is_the_reason(candidates, expected):
    assert get_reason(candidates=candidates) is expected


def test_unlocalized_further_source_is_noted_but_not_declared():
    declarer = Declarer(FixedEstimator(candidates=[create_candidate(0.1), create_candidate(2.0)]))
    estimate = declarer.get_estimate()
    assert estimate.found and not declarer.is_finished()
    assert [source.radius_95 for source in estimate.sources] == [0.1]
    assert estimate.reason is Reason.FURTHER_SOURCE and "2.0 m" in estimate.note
