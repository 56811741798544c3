"""Converts a log's conventions for positions, times and wind, and rejects probable misreadings."""

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs.columns import ColumnSelector
from sourceseek_ros.io.logs.date_parser import SECONDS_PER_DAY
from sourceseek_ros.io.logs.table import Table
from sourceseek_ros.io.logs.units import get_unit_factor

WIND_CONVENTIONS = ("from", "to")
_MIN_EXTENT = 0.1  # m; no survey is smaller, while 0.1 degrees are 11 km
_MIN_STEP = 1e-3  # m between readings; no survey is finer, while 0.001 degrees are 111 m
_MIN_INCREASING_FRACTION = 0.9  # of the steps of a time column; a temperature rises in half
_SERIAL_DATE_RANGE = 36_526, 73_051  # days; the years 2000 to 2099 in a spreadsheet
_MIN_DURATION = 10  # s; no survey is shorter
_MAX_POSIX_TIME = 1e11  # s, the year 5138; larger times are in ms, us or ns


def apply_hemispheres(table: Table) -> None:
    """Replace the hemisphere columns of `table` by the signs of lat and lon."""
    for axis in "lat", "lon":
        signs = table.columns.pop(f"{axis}_hemisphere", None)
        if signs is not None and np.isfinite(signs).sum() > len(signs) / 2:
            degrees = table.columns[axis]
            table.columns[axis] = np.where(degrees < 0, degrees, degrees * signs)


def drop_temperature_column(table: Table, selector: ColumnSelector) -> None:
    """Drop `t` if it was matched to a column T that is a temperature."""
    if "t" not in table.columns or selector.is_assigned("t") or table.units.get("t") == "s":
        return
    header_cell, times = table.header_cells.get("t", "t"), table.columns["t"]
    is_temperature = table.units.get("t", "").lstrip("°").removeprefix("deg") in ("c", "f", "k")
    if header_cell == "T":
        labels = [table.columns[name] for name in ("robot", "sensor") if name in table.columns]
        order = np.lexsort([np.arange(len(times)), *labels])
        steps = np.diff(times[order][np.isfinite(times[order])])
        is_temperature |= (steps > 0).sum() < _MIN_INCREASING_FRACTION * len(steps)
    if is_temperature:
        del table.columns["t"]
        table.warnings.append(
            f"ignored the column {header_cell!r}, which does not look like a time "
            f"(to read it, pass --columns 't={header_cell}')"
        )


def report_unknown_units(table: Table) -> None:
    for name in table.columns:
        if get_unit_factor(name, unit := table.units.get(name, "")) is None:
            table.warnings.append(f"{name} is not converted from the unknown unit {unit!r}")


def check_positions_are_metres(positions: FloatArray, unit: str) -> None:
    """Raise BadInput if (n, 2) `positions`, with the stated `unit`, are probably degrees."""
    if unit and get_unit_factor("x", unit):
        return
    smaller, larger = np.sort(np.abs(np.median(positions, axis=0)))
    extent = np.diff(np.percentile(positions, [5, 95], axis=0), axis=0).max()
    steps = np.abs(np.diff(positions, axis=0)).max(axis=1)
    is_too_small = extent > 0 and (
        extent < _MIN_EXTENT or (extent < 1 and np.median(steps[steps > 0]) < _MIN_STEP)
    )
    is_in_range = smaller <= 90 and 1 < larger <= 360  # within 1 degree of (0, 0) is open sea
    if (is_too_small and is_in_range) or (unit and get_unit_factor("lon", unit)):
        raise BadInput(
            f"x and y look like degrees, since they span only {extent:.2g}: name them as in "
            "--columns lon=x,lat=y, or write 'x (m)' in the header if they are metres"
        )


def convert_times(times: FloatArray, table: Table) -> FloatArray:
    """Return `times` in seconds, if they are serial dates or POSIX times in a smaller unit."""
    if table.units.get("t"):
        return times
    median_time, (first_day, last_day) = np.median(times), _SERIAL_DATE_RANGE
    if first_day < median_time < last_day and np.ptp(times) < _MIN_DURATION and (times % 1).any():
        table.warnings.append("read t as a spreadsheet's dates, in days")
        return times * SECONDS_PER_DAY
    for unit, factor in ("ns", 1e9), ("us", 1e6), ("ms", 1e3):
        if median_time > _MAX_POSIX_TIME * factor / 1e3:
            table.warnings.append(f"read t as POSIX time in {unit}")
            return times / factor
    return times


def compute_winds(
    columns: dict[str, FloatArray], convention: str | None, warnings: list[str]
) -> FloatArray | None:
    """Return the (n, 2) air velocities, or None if `columns` have no wind."""
    if "wind_direction" not in columns:
        if convention:
            warnings.append("--wind-convention has no effect, since no wind_direction is read")
        has_vectors = {"wind_x", "wind_y"} <= columns.keys()
        return np.column_stack([columns["wind_x"], columns["wind_y"]]) if has_vectors else None
    if convention is None:
        raise BadInput(
            "wind_direction is ambiguous: pass --wind-convention from if it is where the air "
            "comes from, as weather stations report it, or --wind-convention to"
        )
    if "wind_speed" not in columns:
        warnings.append("there is no wind_speed, so it is taken as 1 m/s")
    bearings = np.radians(columns["wind_direction"])  # clockwise from north, which is +y
    speeds = columns.get("wind_speed", np.ones(len(bearings))) * (1 if convention == "to" else -1)
    return np.column_stack([speeds * np.sin(bearings), speeds * np.cos(bearings)])
