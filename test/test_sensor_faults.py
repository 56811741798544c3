"""Whole searches with default settings and a faulty sensor."""

import numpy as np
import pytest

from benchmarks.search_faults.study import create_search
from sourceseek_ros import api
from sourceseek_ros.io.report import format_summary, result_to_dict

METAL_OXIDE = {"world.turbulent.sensor": "metal_oxide"}


def is_correct(result):
    return result.found and result.error <= max(0.5, result.sources[0].radius_95)


def list_kinds(result):
    return [finding.kind for finding in result.findings]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        ("gas/metal_oxide", api.FindingKind.LAG),
        ("gas/delay", api.FindingKind.DELAY),
        ("radiation/delay", api.FindingKind.DELAY),
        ("gas/baseline_step", api.FindingKind.BASELINE_STEP),
        ("gas/dropout", api.FindingKind.DROPOUT),
    ],
)
def test_source_is_found_and_fault_is_named(row, kind):
    """Up to 20% of such searches may fail, so one of three seeds must succeed."""
    results = (create_search(row, seed).run() for seed in (5, 3, 6))
    assert any(is_correct(result) and kind in list_kinds(result) for result in results)


@pytest.mark.parametrize(
    ("row", "text"),
    [("gas/baseline_step/no_source", "baseline stepped"), ("gas/dropout/no_source", "dropped out")],
)
def test_fault_without_source_is_reported_and_is_no_signal(row, text):
    search = create_search(row, 0)
    for _ in range(80):
        search.step()
    result = search.result()
    assert search.agent.get_estimate().reason is api.Reason.NO_SIGNAL
    assert text in format_summary(result) and text in result_to_dict(result)["findings"][0]["text"]


def test_dead_anemometer_gives_the_belief_of_no_anemometer():
    search = create_search("gas/dead_anemometer", 0)
    for _ in range(60):
        search.step()
    windless = api.load("turbulent_room").create_agent(0)
    for reading in search.readings:
        windless.add_reading(reading._replace(wind=None))
    assert list_kinds(search.result()) == [api.FindingKind.STUCK_ANEMOMETER]
    assert search.belief.latest[0].wind is None
    np.testing.assert_allclose(search.belief.probability, windless.get_belief().probability)


def test_robot_slows_down_once_the_lag_is_known():
    search = api.load("turbulent_room", METAL_OXIDE | {"unicycle.speed": 0.8}).search(seed=3)
    assert search.agent.max_speed == pytest.approx(0.8)
    while search.agent.max_speed > 0.6:
        search.step()
    speed_ratios = []
    while len(speed_ratios) < 20 and not search.done:
        max_speed, position = search.agent.max_speed, search.poses[0].position
        search.step()
        speed_ratios.append(np.linalg.norm(search.poses[0].position - position) / max_speed)
    assert 0.7 < max(speed_ratios[1:]) < 1.05  # the first step includes the braking
