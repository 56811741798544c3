"""Builds numeric columns from the text cells of a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs import angle_parser
from sourceseek_ros.io.logs.date_parser import DateParser
from sourceseek_ros.io.logs.number_parser import INVALID, NumberParser
from sourceseek_ros.io.logs.units import get_unit_factor, normalize_text

_LABEL_COLUMNS = ("robot", "sensor")
_ANNOTATED_COLUMNS = ("lat", "lon", "wind_direction", "value")  # as in 47 N, NNW or <0.2
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0", "": "0"}  # of the column saturated
_LIMIT_PREFIX = re.compile(r"\s*(?:[<>]=?|[≤≥])\s*(?=[-+.,\d])")  # as in <0.2
_NON_DECIMAL_CHARACTER = re.compile(r"[^-+.,\d]")


class LineError(NamedTuple):
    line_number: int
    description: str  # completes "line 7 ..."

    def format_message(self) -> str:
        return f"line {self.line_number} {self.description}"


@dataclass
class Table:
    """Columns by canonical name, with NaN for an empty cell and INVALID for an unreadable one."""

    columns: dict[str, FloatArray]
    line_numbers: IntArray
    header_cells: dict[str, str] = field(default_factory=dict)  # by canonical name
    unread_names: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # as stated; `columns` are converted
    first_errors: dict[str, LineError] = field(default_factory=dict)  # by canonical name
    row_errors: list[LineError] = field(default_factory=list)  # rows that `columns` omit
    warnings: list[str] = field(default_factory=list)


class TableBuilder:
    """Parses the rows of one file in batches. `units` has an entry for each column."""

    def __init__(self, units: Mapping[str, str], delimiter: str) -> None:
        self._units = dict(units)
        self._default_marks = {".", ","} if delimiter == ";" else {"."}
        self._number_parsers = {name: NumberParser() for name in units if name != "date"}
        self._date_parser = DateParser()
        self._label_indices: dict[str, dict[str, str]] = {name: {} for name in _LABEL_COLUMNS}
        self._line_numbers: list[IntArray] = [np.empty(0, int)]
        self._first_errors: dict[str, LineError] = {}
        self._limit_count = 0

    def add_rows(self, cells: Mapping[str, Sequence[str]], line_numbers: Sequence[int]) -> None:
        """Parse the next rows, given as `cells` by canonical column name."""
        self._line_numbers.append(np.array(line_numbers))
        for name, parser in self._number_parsers.items():
            column = cells[name]
            if name == "t":
                times = self._date_parser.add_cells(column, cells.get("date"))
                is_number = np.isnan(times).tolist()
                numbers = parser.add_cells([c if n else "" for c, n in zip(column, is_number)])
                is_invalid = np.isinf(numbers) | np.isinf(times)
            else:
                is_invalid = np.isinf(parser.add_cells(self._normalize_cells(name, column)))
            if is_invalid.any() and name not in self._first_errors:
                index = int(is_invalid.argmax())
                description = f"has {column[index].strip()[:40]!r} for {name}"
                self._first_errors[name] = LineError(line_numbers[index], description)

    def build_table(self) -> Table:
        """Return all rows in standard units. Raise BadInput if a decimal mark is ambiguous."""
        line_numbers = np.concatenate(self._line_numbers)
        table = Table({}, line_numbers, units=self._units, first_errors=self._first_errors)
        file_marks = {mark for p in self._number_parsers.values() for mark in p.decimal_marks}
        for name, parser in self._number_parsers.items():
            numbers = parser.resolve_numbers(file_marks, self._default_marks)
            if isinstance(numbers, str):
                index, text = parser.first_ambiguous_cells[numbers]
                raise BadInput(
                    f"line {line_numbers[index]} has {text!r} for {name}, which is ambiguous: "
                    f"write {text.replace(numbers, '')} or {text.replace(numbers, '.')}0"
                )
            table.columns[name] = numbers * (get_unit_factor(name, self._units[name]) or 1.0)
        if "t" in table.columns:
            self._merge_dates(table)
        if self._limit_count:
            table.warnings.append(f"read {self._limit_count} values with < or > as their limit")
        return table

    def _normalize_cells(self, name: str, cells: Sequence[str]) -> Sequence[str]:
        """Rewrite the notations that are specific to the column `name` as numbers."""
        if name in _LABEL_COLUMNS:
            indices = self._label_indices[name]
            index_by_cell = {
                cell: indices.setdefault(normalize_text(cell).rstrip("."), str(len(indices)))
                for cell in dict.fromkeys(cells)
            }
            return [index_by_cell[cell] for cell in cells]
        if name in ("lat_hemisphere", "lon_hemisphere"):
            return [str(angle_parser.parse_hemisphere(cell, name[:3])) for cell in cells]
        if name == "saturated":
            flags = {cell: _FLAGS.get(normalize_text(cell), cell) for cell in set(cells)}
            return [flags[cell] for cell in cells]
        if name not in _ANNOTATED_COLUMNS or not _NON_DECIMAL_CHARACTER.search("".join(cells)):
            return cells
        if name in ("lat", "lon"):
            return [angle_parser.normalize_coordinate(cell, name) for cell in cells]
        if name == "wind_direction":
            return [angle_parser.normalize_direction(cell) for cell in cells]
        # A value beyond the sensor's range still bounds the signal.
        prefixes = [_LIMIT_PREFIX.match(cell) for cell in cells]
        self._limit_count += sum(map(bool, prefixes))
        return [cell[p.end() :] if p else cell for cell, p in zip(cells, prefixes)]

    def _merge_dates(self, table: Table) -> None:
        """Take `t` from the dates or from the numbers, whichever are more. The rest are invalid."""
        numbers, dates = table.columns["t"], self._date_parser.resolve_times()
        has_dates = np.isfinite(dates).sum() > np.isfinite(numbers).sum()
        times, other_times = (dates, numbers) if has_dates else (numbers, dates)
        table.columns["t"] = np.where(np.isnan(other_times), times, INVALID)
        if has_dates:
            table.units["t"] = "s"
        if has_dates and self._date_parser.first_ambiguous_cell:
            index, text = self._date_parser.first_ambiguous_cell
            date = datetime(1970, 1, 1) + timedelta(seconds=dates[index])
            table.warnings.append(
                f"the day and month of {text[:40]!r} on line {table.line_numbers[index]} are "
                f"ambiguous: read as {date:%Y-%m-%d}, the order that gives the shortest log"
            )
