"""Converts a column of text to numbers, with either decimal mark and with thousands separators."""

import math
import re
import unicodedata
from collections.abc import Sequence, Set

import numpy as np

from sourceseek_ros.arrays import FloatArray

INVALID = math.inf  # the value of a cell that cannot be parsed; that of an empty cell is NaN

_OTHER_MARK = {".": ",", ",": "."}
# As in 1.234 or 1,234: the mark may be a decimal mark or a thousands separator.
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_ACCOUNTING_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


class NumberParser:
    """Parses one column in batches, and collects the evidence for its decimal mark."""

    def __init__(self) -> None:
        self.decimal_marks: set[str] = set()  # of the cells that have only one interpretation
        self.first_ambiguous_cells: dict[str, tuple[int, str]] = {}  # (row index, text) by mark
        self._ambiguous_rows: dict[str, list[int]] = {".": [], ",": []}
        self._batches: list[FloatArray] = [np.empty(0)]
        self._row_count = 0

    def add_cells(self, cells: Sequence[str]) -> FloatArray:
        """Parse the next rows. In the result, an ambiguous mark is taken as a decimal mark."""
        numbers = self._parse_plain_cells(cells)
        if numbers is None:
            numbers = np.array(
                [self._parse_cell(*row) for row in enumerate(cells, self._row_count)]
            )
        self._batches.append(numbers)
        self._row_count += len(cells)
        return numbers

    def resolve_numbers(self, file_marks: Set[str], default_marks: Set[str]) -> FloatArray | str:
        """Return the column, or the mark that remains ambiguous.

        `file_marks` are the decimal marks of all columns, and `default_marks` those that the
        file's dialect implies if there are none.
        """
        numbers = np.concatenate(self._batches)
        # A column that exceeds 1,000 with separators also has plain integers just below it.
        has_hundreds = np.isin(np.abs(numbers), np.arange(100, 1000)).any()
        for mark in self.first_ambiguous_cells.keys() - self.decimal_marks:
            if self.decimal_marks or (has_hundreds and file_marks == {_OTHER_MARK[mark]}):
                rows = self._ambiguous_rows[mark]
                numbers[rows] = np.round(1000 * numbers[rows])
            elif has_hundreds or mark not in (file_marks or default_marks):
                return mark
        return numbers

    def _parse_plain_cells(self, cells: Sequence[str]) -> FloatArray | None:
        """Return `cells` if they are all numbers whose only mark is a proven decimal mark."""
        text = "".join(cells)
        marks = {mark for mark in _OTHER_MARK if mark in text}
        if len(marks) > 1:
            return None
        try:
            plain_cells = [cell.replace(",", ".") for cell in cells] if "," in marks else cells
            numbers = np.array(plain_cells if text else [math.nan] * len(cells), dtype=float)
        except ValueError:
            return None
        for mark in marks - self.decimal_marks:
            if all(mark not in cell or _AMBIGUOUS_NUMBER.fullmatch(cell.strip()) for cell in cells):
                return None
        self.decimal_marks |= marks
        return numbers

    def _parse_cell(self, row_index: int, cell: str) -> float:
        text = unicodedata.normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
        if match := _ACCOUNTING_NEGATIVE.fullmatch(text):
            text = f"-{match[1] or match[2]}"
        if match := _AMBIGUOUS_NUMBER.fullmatch(text):
            self.first_ambiguous_cells.setdefault(match[1], (row_index, text))
            self._ambiguous_rows[match[1]].append(row_index)
            return float(text.replace(",", "."))
        decimal_marks = _OTHER_MARK.keys() & set(text)
        if match := _GROUPED_NUMBER.fullmatch(text):
            separator, text = match[1], text.replace(match[1], "")
            if separator in _OTHER_MARK:
                decimal_marks = {_OTHER_MARK[separator]}
        try:
            number = float(text.replace(",", ".") or "nan")
        except ValueError:
            return INVALID
        self.decimal_marks |= decimal_marks
        return number
