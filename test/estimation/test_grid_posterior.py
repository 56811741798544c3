import math

import numpy as np
import pytest
from scipy import special, stats

from sourceseek_ros.api import BadInput, Reading, load

ROOM = {"map": "", "area.box": [0, 0, 3, 2]}


def compute_rate(sensor, source):
    z = sensor - source
    bessel = special.k0(max(0.1, math.hypot(*z)) / 0.7)
    return 5 / math.log(0.7 / 0.1) * math.exp(0.5 * z[0] / 2) * bessel


def sample_readings(source, positions, rng, exposure=1.0):
    return [
        Reading(
            position,
            rng.poisson(exposure * compute_rate(position, source)),
            index,
            exposure,
            sequence=index,
        )
        for index, position in enumerate(positions)
    ]


def replay_readings(readings, settings=ROOM):
    """A search that ends on `reached` has the exact posterior, with no checks of its model."""
    pipeline = load("plume", settings, ending="reached").create_pipeline(0)
    for reading in readings:
        pipeline.add_reading(reading)
    return pipeline


@pytest.mark.parametrize("seed", range(3))
def test_posterior_is_product_of_likelihoods(seed):
    rng, centres = np.random.default_rng(seed), load("plume", ROOM).grid.centres
    positions = [*rng.uniform(0, [3, 2], (8, 2)), *rng.choice(centres, 4)]
    readings = sample_readings(rng.uniform(0, [3, 2]), positions, rng, exposure=0.5)
    rates = np.array([[compute_rate(position, cell) for position in positions] for cell in centres])
    product = stats.poisson.pmf([r.value for r in readings], 0.5 * rates).prod(axis=1)
    probability = replay_readings(readings).get_belief().probability.ravel()
    assert np.abs(probability - product / product.sum()).sum() / 2 < 1e-3


def test_cell_recovers_after_underflow():
    rng, wrong, right = np.random.default_rng(0), np.array([0.55, 0.55]), np.array([2.45, 1.45])
    misleading = sample_readings(wrong, rng.uniform(0, [3, 2], (1000, 2)), rng)
    pipeline = replay_readings(misleading)
    assert (
        pipeline.get_belief().probability.flat[pipeline.estimator.grid.get_cell_index(right)] == 0
    )
    for reading in sample_readings(right, rng.uniform(0, [3, 2], (300, 2)), rng, exposure=300):
        pipeline.add_reading(reading._replace(robot=1))
    assert pipeline.get_estimate().sources[0].position == pytest.approx(right, abs=0.06)


def test_duplicate_and_shuffled_readings_count_once():
    rng = np.random.default_rng(1)
    readings = sample_readings(np.array([1.0, 1.0]), rng.uniform(0, 2, (20, 2)), rng)
    shuffled = replay_readings([readings[i] for i in rng.permutation(60) % 20]).get_belief()
    in_order = replay_readings(readings).get_belief()
    np.testing.assert_allclose(shuffled.probability, in_order.probability, rtol=1e-4, atol=1e-20)
    assert shuffled.latest[0].sequence == 19


@pytest.mark.parametrize(
    "fault",
    [
        {"value": math.nan},
        {"value": math.inf},
        {"value": -1},
        {"position": np.array([math.nan, 0])},
        {"position": np.zeros(4)},
        {"position": np.array([0, 0, math.nan])},
        {"exposure": 0},
        {"time": math.nan},
        {"wind": np.array([math.inf, 0])},
    ],
    ids=str,
)
def test_invalid_reading_changes_nothing(fault):
    good = Reading(np.array([1.0, 1.0]), 2)
    pipeline = replay_readings([good])
    before = pipeline.get_belief().probability.copy()
    with pytest.raises(BadInput, match="reading"):
        pipeline.add_reading(good._replace(sequence=1, **fault))
    np.testing.assert_array_equal(pipeline.get_belief().probability, before)


def test_zero_readings_never_declare_source():
    positions = np.random.default_rng(0).uniform(0, [2, 2], (3000, 2))
    estimate = replay_readings(
        Reading(p, 0, time=i) for i, p in enumerate(positions)
    ).get_estimate()
    assert estimate.sources[0].radius_95 > 2  # although all the mass is in the last corner
    assert not estimate.found and "no sign" in estimate.note


def test_hint_holds_its_fraction_of_prior():
    hint = {"prior.hint": [2, 1], "prior.hint_spread": 0.1, "prior.hint_trust": 0.8}
    belief = replay_readings([], ROOM | hint).get_belief()
    near = np.linalg.norm(belief.grid.centres - [2, 1], axis=1) < 0.5
    assert belief.probability.ravel()[near].sum() == pytest.approx(
        0.8 + 0.2 * near.mean(), abs=1e-3
    )
