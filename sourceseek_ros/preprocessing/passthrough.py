"""Measurements for estimators that use each reading as it is."""

import math
from collections.abc import Mapping

import numpy as np

from sourceseek_ros.types.measurement import WIND_SPANS, Measurement, MeasurementUpdate
from sourceseek_ros.types.reading import Reading

_NO_WINDS = np.zeros((len(WIND_SPANS), 2))
_NO_WINDS.flags.writeable = False


def convert_reading(reading: Reading, latest: Mapping[int, Reading]) -> MeasurementUpdate:
    """Return an update that adds `reading` with its value unchanged and a weight of 1.

    A sensor without wind uses that of its robot's reading in `latest`, if another sensor took it.
    """
    position, value, time, exposure, robot, _, wind, _, saturated, sensor = reading[:10]
    if wind is None and robot in latest and latest[robot].sensor != sensor:
        wind = latest[robot].wind
    winds = _NO_WINDS if wind is None else _NO_WINDS + wind
    upper_bound = math.inf if saturated else value
    height = reading.height
    measurement = Measurement(
        position if height is None else position[:2],
        time,
        value,
        exposure,
        1.0,
        winds,
        upper_bound,
        robot,
        value > 0,
        None,
        height,
        sensor,
    )
    return MeasurementUpdate([measurement], [])
