"""Reads a CSV file, a workbook, a bGeigie log or a ROS 2 bag into a validated ReadingBatch."""

from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.geodesy import TangentPlane
from sourceseek_ros.io.logs import conventions
from sourceseek_ros.io.logs.bag_reader import is_bag, read_bag
from sourceseek_ros.io.logs.columns import ColumnSelector
from sourceseek_ros.io.logs.csv_reader import (
    MAX_HEADER_LINE,
    EncodingError,
    open_lines,
    parse_table,
)
from sourceseek_ros.io.logs.geiger_reader import convert_geiger_sentences, is_geiger_sentence
from sourceseek_ros.io.logs.row_filter import MAX_MISSING_FRACTION, filter_rows, format_row_count
from sourceseek_ros.io.logs.table import Table
from sourceseek_ros.io.logs.workbook_reader import is_workbook, read_workbook
from sourceseek_ros.types.reading import ReadingBatch

_MAX_PLANE_OFFSET = 200e3  # m from the origin; beyond it the Earth's curvature is significant


class Log(NamedTuple):
    readings: ReadingBatch
    tangent_plane: TangentPlane | None  # None unless the file's positions are in degrees
    skipped_row_count: int
    warnings: list[str]


def read_log(
    path: Path,
    column_overrides: Mapping[str, str],
    encoding: str = "utf-8",
    wind_convention: str | None = None,
) -> Log:
    """Read the log at `path`. `column_overrides` maps canonical column names to the log's.

    `wind_convention` says whether the air moves "from" or "to" the log's wind_direction.
    """
    selector = ColumnSelector(column_overrides)
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise BadInput(f"encoding must be a name such as cp1252, not {encoding!r}") from None
    try:
        table = _read_table(path, selector, encoding)
        log = _build_log(table, selector, wind_convention)
    except EncodingError as error:
        raise BadInput(
            f"{path}: {error}: name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from None
    wind_names = [name for name in table.unread_names if "wind" in name.lower()]
    if wind_names and log.readings.winds is None and "wind_x" not in column_overrides:
        log.warnings.append(
            f"ignored the column {wind_names[0][:40]!r}: to use the wind, name wind_x and wind_y, "
            "or wind_speed and wind_direction, in --columns"
        )
    return log


def _read_table(path: Path, selector: ColumnSelector, encoding: str) -> Table:
    if is_bag(path):
        columns, warnings = read_bag(path)
        header = list(columns)
        selected = {name: columns[header[i]] for name, i in selector.find_indices(header).items()}
        message_numbers = np.arange(len(columns["value"])) + 1
        return Table(selected, message_numbers, units={"x": "m", "t": "s"}, warnings=warnings)
    if is_workbook(path):
        return read_workbook(path, selector)
    with open_lines(path, encoding) as file:
        first_lines = list(islice(file, MAX_HEADER_LINE))
        lines = chain(first_lines, file)
        if any(map(is_geiger_sentence, first_lines)):
            return parse_table(convert_geiger_sentences(lines), selector, first_line_number=0)
        return parse_table(lines, selector)


def _build_log(table: Table, selector: ColumnSelector, wind_convention: str | None) -> Log:
    conventions.apply_hemispheres(table)
    conventions.drop_temperature_column(table, selector)
    columns, skipped_row_count = filter_rows(table, selector)

    plane = None
    if "lat" in columns:
        coordinates = np.column_stack([columns["lon"], columns["lat"]])
        plane, is_near = _create_tangent_plane(coordinates)
        if far_count := int((~is_near).sum()):
            skipped_row_count += far_count
            table.warnings.append(f"skipped {format_row_count(far_count)} far from all the others")
        positions = plane.to_metres(coordinates[is_near])
        columns = {name: column[is_near] for name, column in columns.items()}
    else:
        positions = np.column_stack([columns["x"], columns["y"]])
        conventions.check_positions_are_metres(positions, table.units["x"])
    conventions.report_unknown_units(table)

    def get_indices(name: str) -> IntArray:
        return np.unique(columns.get(name, np.zeros(len(positions))), return_inverse=True)[1]

    sensor_keys = get_indices("robot") * len(positions) + get_indices("sensor")
    readings = ReadingBatch(
        positions=positions,
        values=columns["value"],
        exposures=columns.get("exposure", np.ones(len(positions))),
        robots=np.unique(sensor_keys, return_inverse=True)[1],  # one index for each sensor
        times=conventions.convert_times(columns["t"], table) if "t" in columns else None,
        winds=conventions.compute_winds(columns, wind_convention, table.warnings),
        heights=columns.get("z"),
        is_saturated=columns["saturated"] != 0 if "saturated" in columns else None,
        position_errors=columns.get("position_error"),
    )
    return Log(readings, plane, skipped_row_count, table.warnings)


def _create_tangent_plane(coordinates: FloatArray) -> tuple[TangentPlane, BoolArray]:
    """Return the plane at the median of (lon, lat) `coordinates`, and which of them are near it."""
    middle_index = len(coordinates) // 2
    plane = TangentPlane(*np.sort(coordinates, axis=0)[middle_index])
    is_near = np.abs(plane.to_metres(coordinates)).max(axis=1) <= _MAX_PLANE_OFFSET
    if is_near.mean() < 1 - MAX_MISSING_FRACTION:
        lon, lat = coordinates[is_near.argmin()]
        raise BadInput(
            f"the reading at lat {lat:g}, lon {lon:g} exceeds the limit of "
            f"{_MAX_PLANE_OFFSET / 1000:g} km from the median reading"
        )
    return plane, is_near
