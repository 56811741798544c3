"""The measurement model of a robot file that selects none."""

from collections.abc import Collection

from sourceseek_ros.scenario.schema import HARDWARE_GROUPS
from sourceseek_ros.sensing.conditioning import AdapterSettings

# The selector of the field, and the group of the default field, whose strength is known.
_FIELD_PREFIXES = ("model.field", "model.advection_diffusion.")


def needs_robot_model(keys: Collection[str], is_robot: bool) -> bool:
    """Return whether the settings `keys` describe a real robot, and choose no field for it."""
    has_hardware = is_robot or any(key.partition(".")[0] in HARDWARE_GROUPS for key in keys)
    return has_hardware and not any(key.startswith(_FIELD_PREFIXES) for key in keys)


def select_robot_model(adapter: AdapterSettings, has_anemometer: bool) -> dict[str, str]:
    """Return the settings of a model of unknown strength, by dotted key.

    A counter detects radiation, unless an anemometer shows that the wind carries its signal.
    """
    is_radiation = adapter.is_counter and not has_anemometer
    return {
        "model.field": "inverse_square" if is_radiation else "gaussian_plume",
        "model.sensor": "poisson" if adapter.is_counter else "intermittent",
    }
