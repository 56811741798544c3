"""Converts dates and times of day to seconds."""

import re
from collections.abc import Sequence
from datetime import datetime, timezone

import dateutil.parser
import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.io.logs.number_parser import INVALID

SECONDS_PER_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
# A time of day, a date of three numbers, or a day and a year round the name of a month.
_DATE_OR_TIME = re.compile(r"\d:\d\d|\d[-./]\d\d?[-./]\d|\d\W?[A-Za-z]{3,9}\W{0,2}\d\d")
_DATE_SEPARATOR = re.compile("[-/: ]")  # a fast test for a batch of plain numbers
_TIME_OF_DAY = re.compile(r"\s*\d\d?:\d\d")
_DAY_AND_MONTH = re.compile(r"(?<![\d./-])\d\d?[-./]\d\d?[-./]\d\d")
# A spreadsheet's mm:ss.0, which has lost its hour and would be parsed as hh:mm.
_MINUTES_AND_SECONDS = re.compile(r"\d+:\d\d[.,]\d+")


class DateParser:
    """Parses one column in batches, in both orders of day and month."""

    def __init__(self) -> None:
        self.first_ambiguous_cell: tuple[int, str] | None = None  # (row index, text)
        self._batches: list[FloatArray] = [np.empty((0, 2))]
        self._row_count = 0
        self._last_date = ""

    def add_cells(self, cells: Sequence[str], date_cells: Sequence[str] | None) -> FloatArray:
        """Return POSIX times, with NaN for a cell that is not a date or a time of day.

        A time of day is on the latest date in `date_cells`.
        """
        if not _DATE_SEPARATOR.search("".join(cells)):
            times = np.full((len(cells), 2), np.nan)
        else:
            if date_cells is not None:
                cells = [self._prepend_date(*row) for row in zip(date_cells, cells)]
            times = np.array([_parse_date(cell.strip()) for cell in cells])
        is_ambiguous = (times[:, 0] < times[:, 1]) | (times[:, 0] > times[:, 1])
        if is_ambiguous.any() and not self.first_ambiguous_cell:
            index = int(is_ambiguous.argmax())
            self.first_ambiguous_cell = self._row_count + index, cells[index].strip()
        self._batches.append(times)
        self._row_count += len(cells)
        return times[:, 0]

    def resolve_times(self) -> FloatArray:
        """Return the times, in the order of day and month that gives the shorter log."""
        candidates = np.concatenate(self._batches)
        is_valid = np.isfinite(candidates).all(axis=1)
        if not is_valid.any():
            return candidates[:, 0]
        times = candidates[:, np.ptp(candidates[is_valid], axis=0).argmin()]
        if times[is_valid].max() < SECONDS_PER_DAY:  # times of day, which restart at midnight
            is_next_day = np.diff(times[is_valid], prepend=0) < -SECONDS_PER_DAY / 2
            times[is_valid] += SECONDS_PER_DAY * np.cumsum(is_next_day)
        return times

    def _prepend_date(self, date_cell: str, cell: str) -> str:
        self._last_date = date_cell.strip() or self._last_date
        return f"{self._last_date} {cell}" if _TIME_OF_DAY.match(cell) else cell


def _parse_date(text: str) -> tuple[float, float]:
    """Return the POSIX time with the day first and with the month first. UTC is the default."""
    if not _DATE_OR_TIME.search(text):
        return np.nan, np.nan
    if _MINUTES_AND_SECONDS.fullmatch(text):
        return INVALID, INVALID
    try:
        dates = [datetime.fromisoformat(text.replace("Z", "+00:00"))]  # 100 times as fast
    except ValueError:
        try:
            dates = [
                dateutil.parser.parse(text, default=_EPOCH, dayfirst=order, tzinfos=_get_offset)
                for order in ((True, False) if _DAY_AND_MONTH.search(text) else (False,))
            ]
        except (ValueError, ArithmeticError):
            return INVALID, INVALID
    try:
        times = [date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp() for date in dates]
    except ValueError:  # an offset of over 24 hours
        return INVALID, INVALID
    return times[0], times[-1]


def _get_offset(zone_name: str | None, offset: int | None) -> int:
    """Return a zone's offset in seconds. Only time differences are used, so names are ignored."""
    return offset or 0
