"""The estimator that `estimator: auto` selects."""

from collections.abc import Mapping

import numpy as np

from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.planning.base import Planner
from sourceseek_ros.settings import SettingValue

AREA_KEYS = ("map", "area.box", "area.disc", "area.polygon")

# m; on a larger site without walls, field_posterior's quadtree covers the ground sooner.
_MAX_OPEN_LENGTH = 20.0


def select_estimator(
    planner: type[Planner],
    field: type[Field] | None,
    sensor: type[Sensor] | None,
    settings: Mapping[str, SettingValue],
) -> str:
    """Return an estimator's name. `settings` holds the values of AREA_KEYS."""
    if planner.estimator:
        return planner.estimator
    if field is None:
        return "peak_map"
    is_analog = sensor is not None and not sensor.is_counter
    if field.analog_estimator and is_analog and _get_open_length(settings) <= _MAX_OPEN_LENGTH:
        return field.analog_estimator
    return field.estimator


def _get_open_length(settings: Mapping[str, SettingValue]) -> float:
    """Return the longer side of the area in m; 0 for a map, which may arrive on a topic."""
    if settings["map"]:
        return 0.0
    box, disc, polygon = (np.array(settings[key], float) for key in AREA_KEYS[1:])
    corners = np.append(box, polygon).reshape(-1, 2)
    return float(np.ptp(corners, axis=0).max() if len(corners) else 2 * disc[2:].sum())
