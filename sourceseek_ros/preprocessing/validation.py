"""Rejection of invalid and duplicate readings."""

import math
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field

import numpy as np

from sourceseek_ros.errors import BadInput
from sourceseek_ros.preprocessing.time_bins import BIN_DURATION
from sourceseek_ros.types.reading import MAX_SENSOR_COUNT, Reading

_MAX_MAGNITUDE = 1e18  # its square still fits in float32
_MAX_KEY_COUNT = 20_000  # for each sensor; a reading older than all of these counts as a duplicate
_SENSOR_TIMEOUT = 2.5  # exposures or time bins; after two missing ones, a sensor counts as silent


def validate_reading(reading: Reading, is_counter: bool) -> None:
    """Raise BadInput, naming the field, unless `reading` can be used."""
    position, wind = reading.position, reading.wind
    if position.shape not in ((2,), (3,)) or not math.hypot(*position.tolist()) < _MAX_MAGNITUDE:
        raise BadInput(
            "a reading's position must be a finite [x, y] or [x, y, z] with norm below "
            f"{_MAX_MAGNITUDE:g}, got {position.tolist()}"
        )
    if reading.sensor not in range(MAX_SENSOR_COUNT):
        raise BadInput(
            f"a reading's sensor must be an integer from 0 to {MAX_SENSOR_COUNT - 1}, "
            f"got {reading.sensor!r}"
        )
    if not abs(reading.value) < _MAX_MAGNITUDE:
        raise BadInput(
            f"a reading's value must be finite and below {_MAX_MAGNITUDE:g}, got {reading.value}"
        )
    if is_counter and reading.value < 0:
        raise BadInput(f"a reading's value must be a count of 0 or more, got {reading.value:g}")
    if not 0 < reading.exposure < _MAX_MAGNITUDE:
        raise BadInput(f"a reading's exposure must be finite and above 0 s, got {reading.exposure}")
    if not math.isfinite(reading.time):
        raise BadInput(f"a reading's time must be finite, got {reading.time}")
    if not 0 <= (reading.position_error or 0) < _MAX_MAGNITUDE:
        raise BadInput(
            f"a reading's position_error must be finite and >= 0 m, got {reading.position_error}"
        )
    if wind is not None and (wind.shape != (2,) or not np.isfinite(wind).all()):
        raise BadInput(f"a reading's wind must be a finite [x, y], got {wind.tolist()}")


@dataclass(slots=True)
class _SensorHistory:
    newest: Reading | None = None
    keys: OrderedDict[tuple[float, int], None] = field(default_factory=OrderedDict)


class ReadingHistory:
    """The keys of each sensor's recent readings, and one newest reading for each robot.

    A key is (time, sequence), because the sequence of a restarted sensor starts from 0 again.
    `latest` holds the reading of a robot's first sensor that has not timed out, without its z.
    """

    def __init__(self) -> None:
        self.latest: dict[int, Reading] = {}  # replaced on each change, so a Belief can keep it
        self._sensors: dict[tuple[int, int], _SensorHistory] = defaultdict(_SensorHistory)

    def is_duplicate(self, reading: Reading) -> bool:
        """Raises BadInput if `reading` reuses its sensor's newest key with other contents."""
        history = self._sensors[reading.robot, reading.sensor]
        key, keys, newest = (reading.time, reading.sequence), history.keys, history.newest
        if newest is None or key not in keys:
            return len(keys) == _MAX_KEY_COUNT and key < next(iter(keys))
        if key == (newest.time, newest.sequence) and (
            reading.value != newest.value or not np.array_equal(reading.position, newest.position)
        ):
            raise BadInput(
                f"a reading of robot {reading.robot} differs from the previous one, but has the "
                f"same time ({reading.time:g} s) and sequence ({reading.sequence}): set its time, "
                "or its sensor if the robot has several"
            )
        return True

    def add(self, reading: Reading) -> None:
        history = self._sensors[reading.robot, reading.sensor]
        history.keys[reading.time, reading.sequence] = None
        if len(history.keys) > _MAX_KEY_COUNT:
            history.keys.popitem(last=False)
        if history.newest is None or reading.time >= history.newest.time:
            history.newest = reading
        latest = self.latest.get(reading.robot)
        if latest is None or _is_superseded(latest, reading):
            if len(reading.position) == 3:
                reading = reading._replace(position=reading.position[:2])
            self.latest = {**self.latest, reading.robot: reading}


def _is_superseded(latest: Reading, reading: Reading) -> bool:
    if reading.sensor <= latest.sensor:
        return reading.time >= latest.time
    return reading.time - latest.time > _SENSOR_TIMEOUT * max(latest.exposure, BIN_DURATION)
