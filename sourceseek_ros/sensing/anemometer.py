"""Conversion of an anemometer message to the velocity of the air in the map frame."""

import math
from dataclasses import dataclass

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.sensing.message_fields import read_number
from sourceseek_ros.settings import setting


@dataclass(frozen=True)
class AnemometerSettings:
    topic: str = setting("", "Anemometer topic, of any message type. Empty: no anemometer.")
    speed: str = setting(
        "wind_speed", "Message field of the wind speed. The default suits olfaction_msgs."
    )
    direction: str = setting("wind_direction", "Message field of the wind direction.")
    vector: str = setting(
        "", "Message field with x and y, such as `vector`. It replaces `speed` and `direction`."
    )
    scale: float = setting(1.0, "Factor that converts the speed to m/s.", above=0)
    angle: str = setting(
        "radians",
        "Convention of the direction: radians or degrees anticlockwise from +x, degrees clockwise "
        "from +x, or compass degrees clockwise from +y.",
        choices=("radians", "degrees", "clockwise", "compass"),
    )
    sense: str = setting(
        "unstated",
        "Whether the direction points where the air goes to or where it comes from. Required, "
        "because drivers differ.",
        choices=("unstated", "to", "from"),
    )
    frame: str = setting(
        "unstated",
        "Whether the direction is in the sensor frame, which rotates with the robot, or in the map "
        "frame. Required.",
        choices=("unstated", "sensor", "map"),
    )
    yaw: float = setting(
        0.0, "Yaw of the anemometer in the base frame, if TF does not give it.", unit="rad"
    )
    apparent: bool = setting(
        True, "The anemometer moves with the robot, so its wind is corrected for that velocity."
    )

    def __post_init__(self) -> None:
        if self.topic and self.sense == "unstated":
            raise BadInput(
                "anemometer.sense is required: 'to' if the direction points where the air goes, "
                "or 'from' if it points where the air comes from"
            )
        if self.topic and self.frame == "unstated":
            raise BadInput(
                "anemometer.frame is required: 'sensor' if the direction rotates with the robot, "
                "or 'map' if it is in the map frame"
            )


def read_wind(message: object, settings: AnemometerSettings) -> FloatArray:
    """Return the measured air velocity in m/s, in the frame that `settings.frame` names."""
    if settings.vector:
        x, y = (read_number(message, f"{settings.vector}.{axis}") for axis in "xy")
    else:
        speed = read_number(message, settings.speed)
        angle = read_number(message, settings.direction)
        if not math.isfinite(angle):
            raise BadInput(f"the wind direction must be finite, got {angle}")
        if settings.angle != "radians":
            anticlockwise_degrees = {"degrees": angle, "clockwise": -angle, "compass": 90 - angle}
            angle = math.radians(anticlockwise_degrees[settings.angle])
        x, y = speed * math.cos(angle), speed * math.sin(angle)
    if not math.isfinite(x + y):
        raise BadInput(f"the wind velocity must be finite, got ({x:g}, {y:g})")
    return np.array([x, y]) * (settings.scale if settings.sense == "to" else -settings.scale)


def compute_true_wind(
    measured_wind: FloatArray, axes: FloatArray, velocity: FloatArray, settings: AnemometerSettings
) -> FloatArray:
    """Return the air velocity in the map frame.

    `axes` (x and y as columns) and `velocity` are the anemometer's, in the map frame.
    """
    wind = axes @ measured_wind if settings.frame == "sensor" else measured_wind
    # Exactly 0 is a dead or stalled anemometer, and not air that moves with the robot.
    return wind + velocity if settings.apparent and wind.any() else wind
