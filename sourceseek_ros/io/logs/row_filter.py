"""Drops the unusable rows and optional columns of a log, and reports them."""

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs.columns import WIND_COLUMNS, ColumnSelector
from sourceseek_ros.io.logs.number_parser import INVALID
from sourceseek_ros.io.logs.table import LineError, Table

MAX_MISSING_FRACTION = 0.1  # of the rows; an optional column that lacks more is dropped instead
_MAX_INVALID_FRACTION = 0.5  # of the rows; with more, the file is not what it is taken for
_MAX_MAGNITUDE = 1e30  # of any number in a log, so that its powers do not overflow
_MAX_DEGREES = {"lon": 360, "lat": 89.9}  # east is undefined at the poles
_REQUIRED_COLUMNS = ("x", "y", "lat", "lon", "value")


def filter_rows(table: Table, selector: ColumnSelector) -> tuple[dict[str, FloatArray], int]:
    """Return the usable rows and the number of the others, and append to `table.warnings`.

    The wind columns may hold NaN. Raises BadInput if most rows are invalid.
    """
    if not len(table.line_numbers) + len(table.row_errors):
        raise BadInput("the file has a header but no readings")
    _invalidate_out_of_range_cells(table)
    columns = _drop_sparse_columns(table, selector)
    return skip_unusable_rows(table, columns, _find_incomplete_rows(columns))


def skip_unusable_rows(
    table: Table, columns: dict[str, FloatArray], is_incomplete: BoolArray
) -> tuple[dict[str, FloatArray], int]:
    """As `filter_rows`, for the rows of `columns` that are invalid or `is_incomplete`."""
    row_count = len(table.line_numbers) + len(table.row_errors)
    is_invalid = np.any([np.isinf(column) for column in columns.values()], axis=0)
    errors = [_find_first_error(table, name) for name, c in columns.items() if np.isinf(c).any()]
    first_error = min(errors + table.row_errors, default=None)
    invalid_count = int(is_invalid.sum()) + len(table.row_errors)
    if first_error and invalid_count > _MAX_INVALID_FRACTION * row_count:
        raise BadInput(
            f"{invalid_count} of its {row_count} rows cannot be read: "
            f"{first_error.format_message()}"
        )
    is_incomplete = is_incomplete & ~is_invalid
    is_usable = ~(is_invalid | is_incomplete)
    if not is_usable.any():
        raise BadInput(f"each of its {row_count} rows has an empty or NaN value")

    if first_error:
        rows = format_row_count(invalid_count)
        table.warnings.append(f"skipped {rows} that cannot be read: {first_error.format_message()}")
    if is_incomplete.any():
        rows = format_row_count(int(is_incomplete.sum()))
        table.warnings.append(f"skipped {rows} with an empty or NaN value")
    usable_columns = {name: column[is_usable] for name, column in columns.items()}
    return usable_columns, row_count - int(is_usable.sum())


def format_row_count(row_count: int) -> str:
    return "1 row" if row_count == 1 else f"{row_count} rows"


def _invalidate_out_of_range_cells(table: Table) -> None:
    for name, column in table.columns.items():
        limit = _MAX_DEGREES.get(name, _MAX_MAGNITUDE)
        is_outside = np.abs(column) > limit
        requirement = f"{'in degrees, ' if name in _MAX_DEGREES else ''}within {limit:g} of 0"
        if name == "exposure":
            is_outside |= column <= 0
            requirement = f"above 0 and below {limit:g}"
        is_outside &= np.isfinite(column)
        if is_outside.any():
            index = is_outside.argmax()
            description = f"has {column[index]:g} for {name}, which must be {requirement}"
            error = LineError(int(table.line_numbers[index]), description)
            table.first_errors[name] = min(error, table.first_errors.get(name, error))
            column[is_outside] = INVALID


def _drop_sparse_columns(table: Table, selector: ColumnSelector) -> dict[str, FloatArray]:
    """Return the columns. An optional one that would cost many rows is dropped or filled in."""
    columns = {name: c for name, c in table.columns.items() if name in _REQUIRED_COLUMNS}
    is_complete = np.all([np.isfinite(column) for column in columns.values()], axis=0)
    for name, column in table.columns.items():
        if name in _REQUIRED_COLUMNS or np.isnan(column).all():
            continue
        if name == "position_error" and (is_known := np.isfinite(column) & (column >= 0)).any():
            columns[name] = np.where(is_known, column, np.median(column[is_known]))
            continue
        missing_count = int((~np.isfinite(column) & is_complete).sum())
        is_sparse = missing_count > MAX_MISSING_FRACTION * is_complete.sum()
        # The user expects an assigned column to be read, so this is an error in `filter_rows`.
        is_error = selector.is_assigned(name) and np.isinf(column).mean() > _MAX_INVALID_FRACTION
        if not is_sparse or is_error:
            columns[name] = column
            continue
        cause = f"{format_row_count(missing_count)} of {is_complete.sum()} have no number there"
        if np.isinf(column).any():
            cause += f": {_find_first_error(table, name).format_message()}"
        if name in WIND_COLUMNS:
            columns[name] = np.where(np.isinf(column), np.nan, column)
            if np.isinf(column).any():
                table.warnings.append(f"ignored some of the column {name}, since {cause}")
        elif name == "exposure" and (is_known := np.isfinite(column)).any():
            median = np.median(column[is_known])
            columns[name] = np.where(is_known, column, median)
            table.warnings.append(f"assumed an exposure of {median:g} s, since {cause}")
        else:
            table.warnings.append(f"ignored the column {name}, since {cause}")
    return columns


def _find_first_error(table: Table, name: str) -> LineError:
    line_number = int(table.line_numbers[np.isinf(table.columns[name]).argmax()])
    error = LineError(line_number, f"has no valid {name}")
    known_error = table.first_errors.get(name, error)
    return known_error if known_error.line_number == line_number else error


def _find_incomplete_rows(columns: dict[str, FloatArray]) -> BoolArray:
    is_incomplete = np.any(
        [np.isnan(column) for name, column in columns.items() if name not in WIND_COLUMNS], axis=0
    )
    if "lat" in columns:  # a GNSS receiver with no fix writes 0, 0
        is_incomplete |= (columns["lat"] == 0) & (columns["lon"] == 0)
    return np.asarray(is_incomplete)
