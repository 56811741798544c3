"""Conclusions about a sensor or a model, which accompany an estimate whether or not it is found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum


class FindingKind(Enum):
    """Each value is the template of the text that users see."""

    # Readings that were rejected.
    ERROR_CODE = "{count:.0f} readings of {value:g} were dropped as an error code"
    STUCK_VALUE = "the sensor was stuck at {value:g}, so {count:.0f} readings were dropped"
    DROPOUT = "the sensor dropped out to {value:g}, so {count:.0f} readings were dropped"
    SPIKE = "{count:.0f} isolated readings of up to {value:g} were dropped as spikes"

    # Readings that were corrected.
    INVERTED_RESPONSE = "the values fall near gas, as a resistance does, so they were inverted"
    BASELINE_STEP = "the baseline stepped by {size:+.3g} after {time:.0f} s, which was removed"
    BASELINE_DRIFT = "the baseline drifted by {size:+.3g}, which was removed"
    LAG = "the sensor is slow: it rises in {rise_time:.1f} s and decays in {decay_time:.1f} s"
    NO_LAG = "the sensor responds at once, so the rise and decay times in its settings are ignored"
    DELAY = "the readings arrive {delay:.1f} s late, so their positions were corrected"
    ROLLING_AVERAGE = "the values are rolling averages over {window:.3g} s"

    # The model.
    WRONG_STRENGTH = "the source is about {ratio:.2g} times as strong as the model's"
    DISPLACED_READINGS = (
        "the readings near the source fit only if moved by {error:.2f} m, as with a pose error or "
        "a shield, so the radius is wider"
    )

    # The wind.
    STUCK_ANEMOMETER = "the anemometer is stuck at {speed:.2g} m/s, so its wind is ignored"
    ROTATED_WIND = "the wind disagrees with the readings, which fit it rotated by {degrees:.0f} deg"


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    values: Mapping[str, float] = field(default_factory=dict)  # for the template of `kind`
    sensor: str = ""  # such as "robot 1"; empty if there is only one, or if it applies to all

    @property
    def text(self) -> str:
        text = self.kind.value.format(**self.values)
        return f"{self.sensor}: {text}" if self.sensor else text
