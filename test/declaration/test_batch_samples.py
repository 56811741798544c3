"""Runs `locate` on the synthetic logs in samples/, which one point source does not explain."""

import math
from pathlib import Path

import pytest

from sourceseek_ros import api

SAMPLE_DIRECTORY = Path(__file__).parent / "samples"


def locate_sample(name, model, **options):
    return api.locate(SAMPLE_DIRECTORY / f"{name}.csv", model, **options)


def assert_located(located, true_positions, max_radius):
    assert located.found, located.note
    sources = sorted(located.declaration.estimate.sources, key=lambda source: source.position[0])
    for source, true_position in zip(sources, true_positions, strict=True):
        assert math.dist(source.position, true_position) < source.radius_95 < max_radius


@pytest.mark.parametrize(
    ("name", "true_positions", "max_radius"),
    [
        ("fixed_detectors_peak", [(0, 0)], 0.7),
        ("fixed_detectors_two_sizes", [(0, 0)], 0.7),
        ("two_radiation_sources", [(6.1, 13.6), (13.1, 13.6)], 1.5),
        ("shielded_source", [(11.5, 20.1)], 1),
    ],
)
def test_radiation_sources_are_located(name, true_positions, max_radius):
    assert_located(locate_sample(name, "radiation"), true_positions, max_radius)


def test_max_sources_reports_the_strongest_and_notes_the_other():
    located = locate_sample("two_radiation_sources", "radiation", max_sources=1)
    assert len(located.sources) == 1 and "a further source" in located.note
    assert located.found and located.sources[0].radius_95 < 1.5


def test_radius_allows_for_the_drift_of_a_receiver():
    located = locate_sample("gps_drift", "radiation")
    assert_located(located, [located.log.tangent_plane.to_metres([4.0004318, 52.0001543])], 8)


def test_broad_patch_is_not_a_point_source():
    located = locate_sample("broad_background_patch", "radiation")
    assert not located.found and "broad rise" in located.note


def test_clean_plume_is_located():
    assert_located(locate_sample("gas_clean", "gas", wind=(0.5, 0)), [(2, 3.2)], 1)


def test_peaks_along_a_street_give_a_guess_at_the_highest():
    located = locate_sample("street_three_peaks", "gas")
    assert not located.found and "there is a signal" in located.note
    assert math.dist(located.sources[0].position, (900, 0)) < 50


def test_wrong_wind_is_named_and_corrected():
    located = locate_sample("wind_off_by_90", "gas")
    assert_located(located, [(11.5, 20.1)], 5)
    assert "the wind disagrees with the readings" in located.note
    assert located.findings[-1].values["degrees"] == pytest.approx(-90, abs=10)


def test_transient_is_not_a_source():
    located = locate_sample("transient_no_source", "gas")
    assert not located.found and located.declaration.estimate.reason is api.Reason.TRANSIENT
