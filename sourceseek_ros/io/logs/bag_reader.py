"""Reads the Reading messages of a ROS 2 bag into columns, without a ROS installation."""

import math
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs.csv_reader import MAX_ROWS

_MESSAGE_TYPE = "sourceseek_ros/msg/Reading"
_KEY_COLUMNS = (
    "t",
    "robot",
    "sensor",
    "sequence",
    "x",
    "y",
    "z",
)  # equal in all copies of one reading
_COLUMNS = (*_KEY_COLUMNS, "value", "exposure", "wind_x", "wind_y", "saturated", "position_error")


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".mcap", ".db3")


def read_bag(path: Path) -> tuple[dict[str, FloatArray], list[str]]:
    """Return the last mission's columns, from all topics, and warnings about omitted data."""
    rows_by_mission: dict[str, array[float]] = {}
    frame_ids = set()
    for message in _read_messages(path):
        frame_ids.add(message.header.frame_id)
        rows_by_mission.setdefault(message.mission, array("d")).extend(_message_to_row(message))
    if len(frame_ids) > 1:
        raise BadInput(f"the readings are in several frames: {', '.join(sorted(frame_ids))}")
    *earlier_missions, last_mission = rows_by_mission
    table = np.frombuffer(rows_by_mission[last_mission]).reshape(-1, len(_COLUMNS))
    # A reading that was relayed to a second topic counts once.
    keys = table[:, : len(_KEY_COLUMNS)]
    unique_rows = np.sort(np.unique(keys, axis=0, return_index=True)[1])
    columns = {name: table[unique_rows, i] for i, name in enumerate(_COLUMNS) if name != "sequence"}
    warning = f"read the last of {len(rows_by_mission)} missions, {last_mission!r}"
    return columns, [warning] if earlier_missions else []


def _message_to_row(message: Any) -> tuple[float, ...]:
    """Return the values of a Reading message in the order of _COLUMNS."""
    stamp, position = message.header.stamp, message.position
    sensor = getattr(message, "sensor", 0)  # a bag has the definition that it was recorded with
    return (
        *(stamp.sec + stamp.nanosec / 1e9, message.robot, sensor, message.sequence),
        *(position.x, position.y, position.z, message.value, message.exposure),
        *((message.wind.x, message.wind.y) if message.has_wind else (math.nan, math.nan)),
        *(message.saturated, getattr(message, "position_error", 0) or math.nan),
    )


def _read_messages(path: Path) -> Iterator[Any]:
    try:
        from rosbags.highlevel import AnyReader
    except ImportError:
        raise BadInput("reading a bag needs the rosbags package: pip install rosbags") from None
    try:
        with AnyReader([path]) as bag:
            connections = [c for c in bag.connections if c.msgtype == _MESSAGE_TYPE and c.msgcount]
            if not connections:
                topics = ", ".join(sorted(bag.topics)) or "none"
                raise BadInput(f"the bag has no {_MESSAGE_TYPE} messages; its topics are {topics}")
            if sum(connection.msgcount for connection in connections) > MAX_ROWS:
                raise BadInput(f"the bag exceeds the limit of {MAX_ROWS:,} readings")
            for _, _, serialized_message in bag.messages(connections):
                yield bag.deserialize(serialized_message, _MESSAGE_TYPE)
    except BadInput:
        raise
    except Exception as error:  # each storage library has its own exceptions for a corrupt bag
        cause = " ".join(str(error).split()) or type(error).__name__
        raise BadInput(f"cannot be read as a ROS 2 bag: {cause}") from None
