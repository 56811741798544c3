import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.arrays import compute_norms
from sourceseek_ros.types.reading import Reading

ROOM = {"map": "", "area.box": [0, 0, 10, 6], "model.field": "none", "peak_map.survey": False}
SOURCE = np.array([6.3, 2.4])


@pytest.fixture(scope="module")
def scenario():
    return api.load("plume", ROOM, planner="mcmc", ending="time")


def sample_positions(rng, count=2500, corner=(10, 6)):
    return rng.uniform((0, 0), corner, (count, 2))


def create_filled_pipeline(scenario, positions, values):
    pipeline = scenario.create_pipeline(0)
    pipeline.estimator.add_batch(
        positions, np.asarray(values, dtype=float), np.ones(len(positions))
    )
    return pipeline


def add_noise(rng, signal):
    return signal * rng.normal(1, 0.2, len(signal))


def apply_threshold(values):
    return np.where(values < 0.02, 0, values)


def compute_gaussian(offsets, width=0.5):
    return np.exp(-((compute_norms(offsets) / width) ** 2) / 2)


FIELDS = {
    "cone with a floor": lambda z, rng: apply_threshold(
        add_noise(rng, np.exp(-compute_norms(z) / 0.4))
    ),
    "gaussian": lambda z, rng: add_noise(rng, compute_gaussian(z)),
    "ellipse": lambda z, rng: apply_threshold(add_noise(rng, compute_gaussian(z * (1.0, 1.6)))),
    "tiny unit": lambda z, rng: 1e-12 * add_noise(rng, compute_gaussian(z)),
    "high baseline": lambda z, rng: rng.normal(400 + 50 * compute_gaussian(z), 1),
    "noise round zero": lambda z, rng: rng.normal(compute_gaussian(z), 0.03),
    "inverse square": lambda z, rng: rng.poisson(3 + 20 / (compute_norms(z) ** 2 + 0.1)),
    "windy counts": lambda z, rng: rng.poisson(
        20 * np.exp((0.3 * z[:, 0] - compute_norms(z)) / 0.6)
    ),
}


@pytest.mark.parametrize("field", FIELDS)
def test_smooth_peak_is_localized_within_radius(scenario, field):
    rng = np.random.default_rng(0)
    positions = sample_positions(rng)
    pipeline = create_filled_pipeline(scenario, positions, FIELDS[field](positions - SOURCE, rng))
    assert pipeline.is_finished()
    (source,) = pipeline.get_estimate().sources
    assert compute_norms(source.position - SOURCE) <= source.radius_95 <= 0.3


def test_saturated_readings_are_lower_bounds(scenario):
    rng, pipeline = np.random.default_rng(0), scenario.create_pipeline(0)
    positions = sample_positions(rng, 1500)
    counts = FIELDS["inverse square"](positions - SOURCE, rng)
    for time, (position, count) in enumerate(zip(positions, counts)):
        pipeline.add_reading(Reading(position, min(count, 20), time, saturated=count >= 20))
    (source,) = pipeline.get_estimate().sources
    assert compute_norms(source.position - SOURCE) <= source.radius_95 <= 0.3
    assert pipeline.estimator.get_analysis().peaks[0].height > 25


def test_radius_covers_truth_with_few_readings(scenario):
    covered_count = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        positions = sample_positions(rng, 300)
        counts = FIELDS["windy counts"](positions - SOURCE, rng)
        source = create_filled_pipeline(scenario, positions, counts).get_estimate().sources[0]
        covered_count += compute_norms(source.position - SOURCE) <= source.radius_95 < 3
    assert covered_count >= 36


SOURCELESS_SENSORS = {
    "zeros": lambda n, rng: np.zeros(n),
    "a constant": lambda n, rng: np.full(n, 0.5),
    "background counts": lambda n, rng: rng.poisson(2.0, n),
    "rare counts": lambda n, rng: rng.poisson(0.005, n),
    "noise": lambda n, rng: rng.normal(0, 1, n),
    "noise over a floor": lambda n, rng: apply_threshold(rng.normal(0, 0.01, n)),
    "spikes": lambda n, rng: rng.normal(1, 0.1, n) + 1e3 * (rng.random(n) < 0.002),
    "heavy tails": lambda n, rng: rng.lognormal(0, 1.5, n),
    "drift": lambda n, rng: rng.normal(0, 1, n).cumsum(),
    "a passing cloud": lambda n, rng: (
        rng.normal(0, 0.01, n) + compute_gaussian(np.arange(n)[:, None] - 900, 6)
    ),
}


@pytest.fixture(scope="module")
def random_walk(scenario):
    """A searched path, because a signal that varies in time resembles a field along it."""
    search = scenario.search(0)
    for _ in range(1500):
        search.step()
    return np.array([reading.position for reading in search.readings])


@pytest.mark.parametrize("sensor", SOURCELESS_SENSORS)
def test_noise_without_source_is_not_declared(random_walk, scenario, sensor):
    for seed in range(3):
        values = SOURCELESS_SENSORS[sensor](len(random_walk), np.random.default_rng(seed))
        assert not create_filled_pipeline(scenario, random_walk, values).get_estimate().found


@pytest.mark.parametrize("source", [(11.5, 3.0), (8.5, 3.0)])
def test_flank_is_not_declared_as_peak(scenario, source):
    rng = np.random.default_rng(0)
    positions = sample_positions(rng, corner=(7, 6) if source[0] < 10 else (10, 6))
    pipeline = create_filled_pipeline(
        scenario, positions, rng.poisson(30 * np.exp(-compute_norms(positions - source) / 0.8))
    )
    assert not pipeline.get_estimate().found and pipeline.get_estimate().note


def test_search_continues_while_coverage_is_incomplete(scenario):
    rng = np.random.default_rng(0)
    positions = sample_positions(rng, 1200, corner=(5, 6))
    pipeline = create_filled_pipeline(
        scenario, positions, add_noise(rng, compute_gaussian(positions - (2, 3), 0.3))
    )
    assert pipeline.get_estimate().found and not pipeline.is_finished()
    assert "could lie unseen" in pipeline.get_estimate().note


def test_close_peaks_are_separated_and_sorted_by_height(scenario):
    rng = np.random.default_rng(0)
    positions, truth = sample_positions(rng), np.array([[5.0, 3.0], [6.5, 3.3], [1.0, 5.0]])
    signal = compute_gaussian(positions[:, None] - truth) @ (1.0, 0.6, 0.2)
    sources = (
        create_filled_pipeline(scenario, positions, apply_threshold(add_noise(rng, signal)))
        .get_estimate()
        .sources
    )
    assert np.array([source.position for source in sources]) == pytest.approx(truth, abs=0.15)


def test_three_sources_are_found_in_two_hours():
    result = api.load("auv_three_peaks").search(0).run()
    assert result.found and result.seconds == 7200 and len(result.sources) == 3
    assert (
        compute_norms(np.array([source.position for source in result.sources]) - result.truth).max()
        < 5
    )


def test_queries_change_nothing_and_refits_are_geometric(scenario):
    rng = np.random.default_rng(0)
    positions = sample_positions(rng, 800)
    values = add_noise(rng, compute_gaussian(positions - SOURCE))
    queried, unqueried, estimates = scenario.create_pipeline(0), scenario.create_pipeline(0), []
    for step, (position, value) in enumerate(zip(positions, values)):
        for pipeline in (queried, unqueried):
            pipeline.add_reading(Reading(position, value, time=step, sequence=step))
        estimates.append(queried.get_estimate())
    assert np.array_equal(
        estimates[-1].sources[0].position, unqueried.get_estimate().sources[0].position
    )
    assert len({tuple(e.sources[0].position) for e in estimates[400:]}) <= 11  # 2 = 1.08^9
    grid, probability, latest, *_ = queried.get_belief()
    assert probability.sum() == pytest.approx(1, abs=1e-4) and latest[0].sequence == 799
    assert compute_norms(grid.centres[probability.argmax()] - SOURCE) < 0.4
