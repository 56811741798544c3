"""The rows of the benchmark. A name starts with the `model` that `locate` is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.fault_study.causes import Cause
from benchmarks.locate_flaws import flaws, gas, radiation
from benchmarks.locate_flaws.sites import Rng, sample_site
from benchmarks.locate_flaws.survey import Survey


@dataclass(frozen=True)
class Row:
    generate: Callable[[Rng], Survey]
    causes: frozenset[Cause] = frozenset()  # those that are present
    flaw: Callable[[Survey, Rng], Survey] = lambda survey, _: survey

    def inject(self, flaw: Callable[[Survey, Rng], Survey], *causes: Cause) -> "Row":
        return replace(self, flaw=flaw, causes=self.causes.union(causes))

    def configure(self, *causes: Cause, **options: object) -> "Row":
        """Return a row that passes `options` to `generate`."""
        return Row(partial(self.generate, **options), self.causes.union(causes), self.flaw)


_RADIATION = Row(radiation.generate_survey)
_BACKGROUND = _RADIATION.configure(source_count=0)
_OUTDOORS = Row(lambda rng: radiation.generate_survey(rng, site=sample_site(rng, 40, 100)))
_DETECTORS = Row(radiation.generate_fixed_detectors)
_GAS = Row(gas.generate_survey, frozenset({Cause.INTERMITTENCY}))
_CLEAN_AIR = Row(gas.generate_survey).configure(source_count=0)
_add_reported_pose_error = partial(flaws.add_pose_error, is_reported=True)

ROWS = {
    "radiation/clean": _RADIATION,
    "radiation/clean/no_source": _BACKGROUND,
    "radiation/fixed_detectors": _DETECTORS,
    "radiation/detector_gains": _DETECTORS.configure(Cause.DETECTOR_GAIN, has_two_gains=True),
    "radiation/rolling_average": _OUTDOORS.inject(flaws.convert_to_rolling_cpm, Cause.LAG),
    "radiation/gps_drift": _OUTDOORS.inject(flaws.convert_to_gps, Cause.POSITION_ERROR),
    "radiation/broad_patch/no_source": Row(radiation.generate_broad_patch).configure(
        Cause.EXTENDED_SOURCE
    ),
    "radiation/two_sources": _RADIATION.configure(Cause.SEVERAL_SOURCES, source_count=2),
    "radiation/shield": _RADIATION.configure(Cause.SHIELD, is_shielded=True),
    "radiation/raised_source": _RADIATION.configure(Cause.RAISED_SOURCE, height_range=(1.5, 3)),
    "radiation/high_background": _RADIATION.configure(background_range=(150, 400)),
    "radiation/spike": _RADIATION.inject(flaws.add_spike, Cause.OUTLIER),
    "radiation/spike/no_source": _BACKGROUND.inject(flaws.add_spike, Cause.OUTLIER),
    "radiation/dropout": _RADIATION.inject(flaws.add_dropout, Cause.OUTLIER),
    "radiation/delay": _RADIATION.inject(flaws.add_delay, Cause.LAG),
    "radiation/saturation": _RADIATION.inject(flaws.add_saturation, Cause.SATURATION),
    "radiation/reported_pose_error": _RADIATION.inject(
        _add_reported_pose_error, Cause.POSITION_ERROR
    ),
    "radiation/unreported_pose_error": _RADIATION.inject(
        flaws.add_pose_error, Cause.POSITION_ERROR
    ),
    "gas/clean": _GAS,
    "gas/clean/no_source": _CLEAN_AIR,
    "gas/drift": _GAS.inject(flaws.add_drift, Cause.DRIFT),
    "gas/baseline_step": _GAS.inject(flaws.add_baseline_step, Cause.BASELINE_CHANGE),
    "gas/baseline_step/no_source": _CLEAN_AIR.inject(
        flaws.add_baseline_step, Cause.BASELINE_CHANGE
    ),
    "gas/transient/no_source": _CLEAN_AIR.inject(flaws.add_transient, Cause.BASELINE_CHANGE),
    "gas/spike": _GAS.inject(flaws.add_spike, Cause.OUTLIER),
    "gas/dropout": _GAS.inject(flaws.add_dropout, Cause.OUTLIER),
    "gas/error_codes": _GAS.inject(flaws.add_error_codes, Cause.OUTLIER),
    "gas/stuck_value/no_source": _CLEAN_AIR.inject(flaws.add_stuck_value, Cause.OUTLIER),
    "gas/falling_resistance": _GAS.inject(flaws.convert_to_resistance, Cause.INVERTED_SIGNAL),
    "gas/lag": _GAS.inject(flaws.add_lag, Cause.LAG),
    "gas/delay": _GAS.inject(flaws.add_delay, Cause.LAG),
    "gas/street": replace(_GAS, generate=gas.generate_street).configure(Cause.SEVERAL_SOURCES),
    "gas/wrong_wind": _GAS.inject(
        partial(flaws.multiply_wind, gains=(1j, -1j, -1)), Cause.WRONG_WIND
    ),
    "gas/dead_anemometer": _GAS.inject(
        partial(flaws.multiply_wind, gains=(0,)), Cause.DEAD_ANEMOMETER
    ),
    "gas/reported_pose_error": _GAS.inject(_add_reported_pose_error, Cause.POSITION_ERROR),
}
