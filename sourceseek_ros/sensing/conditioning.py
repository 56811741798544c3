"""Conversion of a sensor driver's raw values to signal samples."""

import math
import statistics
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from sourceseek_ros.errors import BadInput
from sourceseek_ros.settings import setting

_MAX_WINDOW_OVERLAP = 0.05  # fraction by which independent windows may overlap, for stamp jitter
_INTERVAL_HISTORY_LENGTH = 31  # message intervals in the running median
_MIN_INTERVAL_COUNT = 3  # with fewer, a single dropout could be taken for the median interval
_MAX_TOTAL_GAP = 3.5  # message intervals; a running total's increase over more has no position
_MIN_ROLLING_WINDOW = 1.5  # message intervals; longer windows overlap each other


@dataclass(frozen=True)
class AdapterSettings:
    topic: str = setting("gas", "Topic of the sensor driver, of any message type.")
    field: str = setting(
        "data", "Message field of the raw value, such as `data` or `sensors[2].raw`."
    )
    preset: str = setting(
        "none",
        "Take the field, unit and window from an olfaction_msgs/GasSensor or a "
        "radiation_msgs/DoseRate.",
        choices=("none", "gas_sensor", "dose_rate"),
    )
    quantity: str = setting(
        "level",
        "Meaning of the raw value: an analog level, the counts since the previous message, a "
        "running total of counts, or a count rate.",
        choices=("level", "counts", "total", "rate"),
    )
    scale: float = setting(
        1.0,
        "Factor that converts the value to the model's unit: 0.0166667 for counts per minute.",
        above=0,
    )
    clean_air: float = setting(0.0, "Raw value of an analog level in clean air.")
    response: str = setting(
        "rising",
        "Whether an analog level rises or falls with gas. A falling one becomes "
        "(clean_air / value)^exponent - 1.",
        choices=("rising", "falling"),
    )
    exponent: float = setting(
        1.0, "For a falling level, 1 / the slope of its log-log data sheet curve.", above=0
    )
    window: float = setting(
        0.0,
        "Averaging time of each value, if it is a rolling average. 0: the interval between "
        "messages.",
        unit="s",
        minimum=0,
    )
    warm_up: float = setting(
        0.0, "Messages are ignored for this long after the first.", unit="s", minimum=0
    )
    saturation: float = setting(
        0.0, "Raw value at which the sensor saturates. 0: no saturation.", minimum=0
    )
    stamps: str = setting(
        "header",
        "Time of a sensor or anemometer message: its header stamp, or its arrival time.",
        choices=("header", "arrival"),
    )
    frame: str = setting(
        "", "TF frame of the sensor. Empty: the message's frame_id, or else adapter.offset."
    )
    offset: tuple[float, ...] = setting(
        (0.0, 0.0),
        "The sensor's [x, y] or [x, y, z] in the base frame, if TF does not give it.",
        unit="m",
    )

    def __post_init__(self) -> None:
        if len(self.offset) not in (2, 3):
            raise BadInput(f"offset must be [x, y] or [x, y, z], got {list(self.offset)}")
        if self.response == "falling" and self.preset == "none":
            if self.quantity != "level":
                raise BadInput(
                    "adapter.response: falling requires adapter.quantity: level, "
                    f"got {self.quantity}"
                )
            if self.clean_air <= 0:
                raise BadInput(
                    "adapter.response: falling requires adapter.clean_air, the raw value in clean "
                    f"air, to be above 0, got {self.clean_air:g}"
                )

    @property
    def is_counter(self) -> bool:
        """Whether the sensor reports counts rather than an analog level."""
        return self.preset == "dose_rate" or (self.preset == "none" and self.quantity != "level")


class SensorSample(NamedTuple):
    time: float  # s, at the end of the exposure
    exposure: float  # s
    integral: float  # the counts during the exposure, or the level times the exposure
    saturated: bool = False


class SignalConditioner:
    """Creates samples that do not overlap, and that cover only time the sensor reported on."""

    def __init__(self) -> None:
        self.remaining_warm_up = 0.0  # s
        self._first_time = math.inf
        self._previous: tuple[float, float] | None = None  # time and raw value
        self._intervals: deque[float] = deque(maxlen=_INTERVAL_HISTORY_LENGTH)
        self._last_sample_time = -math.inf

    @property
    def message_interval(self) -> float:
        """The time between messages, in s. It is a median, so lost messages add no exposure."""
        return statistics.median_low(self._intervals) if self._intervals else 0.0

    def process_value(
        self, time: float, raw_value: float, settings: AdapterSettings
    ) -> SensorSample | None:
        """Return the sample of one message, if it yields one.

        `settings` is an argument because a preset derives it from each message.
        """
        if not math.isfinite(raw_value):
            raise BadInput(f"the sensor value must be finite, got {raw_value}")
        previous, self._previous = self._previous, (time, raw_value)
        self._first_time = min(self._first_time, time)
        self.remaining_warm_up = max(self._first_time + settings.warm_up - time, 0.0)
        if previous is None or time < previous[0]:  # the first message, or the clock was set back
            self._last_sample_time = -math.inf
            return None
        previous_time, previous_value = previous
        elapsed = time - previous_time
        if elapsed == 0:
            raise BadInput("the sensor's stamps do not advance")
        self._intervals.append(elapsed)
        is_exposure_known = settings.window or len(self._intervals) >= _MIN_INTERVAL_COUNT
        if self.remaining_warm_up or not is_exposure_known:
            return None
        if settings.quantity == "total":
            counts = (raw_value - previous_value) * settings.scale  # negative after a reset
            is_continuous = counts >= 0 and elapsed < _MAX_TOTAL_GAP * self.message_interval
            return SensorSample(time, elapsed, counts) if is_continuous else None
        return self._sample_window(time, raw_value, settings)

    def _sample_window(
        self, time: float, raw_value: float, settings: AdapterSettings
    ) -> SensorSample | None:
        # Successive values of a rolling average share their counts: keep one per window.
        is_rolling = settings.window > _MIN_ROLLING_WINDOW * self.message_interval
        min_spacing = settings.window * (1 - _MAX_WINDOW_OVERLAP)
        if is_rolling and time - self._last_sample_time < min_spacing:
            return None
        exposure = settings.window or self.message_interval
        value = _linearize_value(raw_value, settings) * settings.scale
        self._last_sample_time = time
        integral = value if settings.quantity == "counts" else value * exposure
        limit, is_falling = settings.saturation, settings.response == "falling"
        saturated = limit > 0 and (raw_value <= limit if is_falling else raw_value >= limit)
        return SensorSample(time, exposure, integral, saturated)


def _linearize_value(raw_value: float, settings: AdapterSettings) -> float:
    """Return a value that is proportional to the signal."""
    if settings.quantity != "level":
        if raw_value < 0:
            raise BadInput(f"a count must not be negative, got {raw_value:g}")
        return raw_value
    if settings.response == "rising":
        return raw_value - settings.clean_air
    if raw_value <= 0:
        raise BadInput(f"adapter.response: falling requires values above 0, got {raw_value:g}")
    return (settings.clean_air / raw_value) ** settings.exponent - 1
