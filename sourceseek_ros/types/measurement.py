"""Readings after preprocessing, as estimators receive them."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray

WIND_SPANS = np.array([3.0, 6.0, 12.0, 24.0])  # s; averaging windows, for different travel times
CLEAR_SIGNAL_LEVEL = 2.0  # detection thresholds; a higher analog value is gas and not noise


class Measurement(NamedTuple):
    position: FloatArray  # m, [x, y]
    time: float  # s
    value: float  # as read; or, if preprocessed and analog, detection thresholds over the baseline
    exposure: float  # s
    weight: float  # likelihood exponent; below 1 at a position that was measured before
    winds: FloatArray  # m/s, (spans, 2): the mean over each of WIND_SPANS; 0 if not measured
    upper_bound: float  # equals `value`, unless a saturated or lagging sensor gives only a range
    robot: int = 0
    is_detection: bool = False  # whether `value` stands out from zero
    local_wind: FloatArray | None = None  # m/s; measured at this sensor, not averaged over time
    height: float | None = None  # m, the sensor's z; None if its readings have none
    sensor: int = 0  # unique among this robot's sensors, also if their readings differ only in z

    @property
    def saturated(self) -> bool:
        return self.upper_bound == math.inf


@dataclass(slots=True)
class MeasurementUpdate:
    """The change to the set of measurements that one reading causes.

    Without preprocessing, `added` holds one measurement and the other fields keep their defaults.
    """

    added: list[Measurement] = field(default_factory=list)
    removed: list[Measurement] = field(default_factory=list)  # superseded by some of `added`
    is_reset: bool = False  # the sensor was recalibrated, and `added` replaces all earlier ones
    history: Collection[Measurement] = ()  # all current measurements, including `added`
    has_wind: bool = False  # whether any reading so far had a wind
    unit: float = 1.0  # the sensor's units per unit of Measurement.value
    has_lag: bool = False  # whether a sensor is slow, by its settings or by its readings
