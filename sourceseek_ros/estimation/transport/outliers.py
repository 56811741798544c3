"""Limits on the highest measurements, since the fit trusts the highest signal most.

One high value between clean ones is also what a narrow plume gives, so none is discarded. It is
only limited, and more tightly once its surroundings have been measured again.
"""

import numpy as np

from sourceseek_ros.arrays import compute_norms
from sourceseek_ros.estimation.transport.cell_statistics import get_layer_key
from sourceseek_ros.types.measurement import Measurement

_MAX_OUTLIER_COUNT = 4
_MAX_RATIO = 8.0  # of a value to the highest of the others
_MIN_REFERENCE = 1.0  # detection thresholds; replaces a lower highest value
_NEIGHBOUR_RADIUS, _MIN_NEIGHBOUR_COUNT = 0.5, 10  # m; more measurements than one pass gives
_MIN_GLOBAL_LIMIT = 100.0  # detection thresholds; the first hit may be the only one so far


def limit_outliers(measurements: list[Measurement]) -> list[Measurement]:
    """Return `measurements` itself if no value exceeds its limit, and otherwise a limited copy."""
    if len(measurements) <= _MAX_OUTLIER_COUNT:
        return measurements
    values = np.array([measurement.value for measurement in measurements])
    positions = np.array([measurement.position for measurement in measurements])
    layer_keys = np.array(list(map(get_layer_key, measurements)))
    order = np.argsort(-values, kind="stable")
    global_limit = max(_MAX_RATIO * values[order[_MAX_OUTLIER_COUNT]], _MIN_GLOBAL_LIMIT)
    limited = measurements
    for index in order[:_MAX_OUTLIER_COUNT]:
        limit, is_near = (
            global_limit,
            compute_norms(positions - positions[index]) <= _NEIGHBOUR_RADIUS,
        )
        is_near &= layer_keys == layer_keys[index]
        is_near[index] = False
        if is_near.sum() >= _MIN_NEIGHBOUR_COUNT:
            limit = min(limit, _MAX_RATIO * max(values[is_near].max(), _MIN_REFERENCE))
        if values[index] > limit:
            limited = limited.copy()
            limited[index] = limited[index]._replace(value=limit, upper_bound=limit)
    return limited
