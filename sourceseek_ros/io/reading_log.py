"""Readings as CSV lines at full precision, so that replaying a log reproduces the posterior."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from sourceseek_ros.types.reading import Reading

_REQUIRED_COLUMNS = "t,x,y,value,exposure,wind_x,wind_y,robot,sequence,saturated"
# The columns that follow only if a reading needs them, and the cell of a reading that does not.
OPTIONAL_COLUMNS = {"z": "", "sensor": "0", "position_error": ""}


def find_optional_columns(readings: Collection[Reading]) -> list[str]:
    """Return the names of the optional columns that `readings` need."""
    return [
        name
        for name, default in OPTIONAL_COLUMNS.items()
        if any(_format_optional_cells(reading)[name] != default for reading in readings)
    ]


def format_header(optional_columns: Sequence[str]) -> str:
    return ",".join([_REQUIRED_COLUMNS, *optional_columns]) + "\n"


def parse_header(line: bytes) -> list[str]:
    """Return the optional columns that the header `line` names, in its order."""
    names = line.decode(errors="replace").strip().split(",")
    return [name for name in names if name in OPTIONAL_COLUMNS]


def format_log_line(reading: Reading, optional_columns: Sequence[str] = ()) -> str:
    wind = ["", ""] if reading.wind is None else reading.wind.tolist()
    cells = [reading.time, *reading.position[:2].tolist(), reading.value, reading.exposure, *wind]
    cells += [reading.robot, reading.sequence, int(reading.saturated)]
    cells += map(_format_optional_cells(reading).get, optional_columns)
    return ",".join(map(str, cells)) + "\n"


def parse_log_line(line: bytes, optional_columns: Sequence[str] = ()) -> Reading:
    """Invert `format_log_line`. Raises ValueError if `line` is malformed."""
    time, x, y, value, exposure, wind_x, wind_y, robot, sequence, saturated, *rest = (
        line.decode().strip().split(",")
    )
    cells = OPTIONAL_COLUMNS | dict(zip(optional_columns, rest, strict=True))
    return Reading(
        np.array([float(x), float(y), *([float(cells["z"])] if cells["z"] else [])]),
        float(value),
        float(time),
        float(exposure),
        int(robot),
        int(sequence),
        np.array([float(wind_x), float(wind_y)]) if wind_x else None,
        saturated=bool(int(saturated)),
        sensor=int(cells["sensor"]),
        position_error=float(cells["position_error"]) if cells["position_error"] else None,
    )


def write_log(path: Path, readings: Collection[Reading]) -> None:
    columns = find_optional_columns(readings)
    with path.open("w", encoding="utf-8") as file:
        file.write(format_header(columns))
        file.writelines(format_log_line(reading, columns) for reading in readings)


def _format_optional_cells(reading: Reading) -> dict[str, str]:
    values = reading.height, reading.sensor, reading.position_error
    cells = ("" if value is None else str(value) for value in values)
    return dict(zip(OPTIONAL_COLUMNS, cells, strict=True))
