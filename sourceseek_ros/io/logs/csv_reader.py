"""Reads numeric columns from a CSV file, in the dialects that programs and spreadsheets write."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, Protocol

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs.table import LineError, Table, TableBuilder
from sourceseek_ros.io.logs.units import get_unit_factor, normalize_text, split_unit

MAX_ROWS = 2_000_000  # keeps `locate` within 1 GB of memory
MAX_BYTES = 500_000_000  # bounds the parse time of a file with long rows
MAX_HEADER_LINE = 100  # line number; title rows may precede the header
_BLOCK_BYTES = 1 << 20  # read size when counting lines, and so the limit on a line's length
_CELLS_PER_BATCH = 200_000  # bounds the memory held as strings
_MAX_FOOTER_ROWS = 8  # the last rows, which may hold a spreadsheet's statistics
_DELIMITERS = ",;\t| "
_STATISTIC_LABEL = re.compile(r"(grand )?(totals?|sum|mean|average|median|(min|max)(imum)?):?")
_Row = tuple[int, Sequence[str]]  # a line number and cells


class HeaderParser(Protocol):
    example_header: str  # for error messages

    def find_indices(self, header: Sequence[str]) -> dict[str, int]:
        """Return the index of each column to read, or raise BadInput if `header` lacks one."""


class HeaderError(BadInput):
    """No line names the required columns."""


class EncodingError(BadInput):
    """The header cannot be decoded."""


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    cells: list[str]
    column_indices: dict[str, int]  # by canonical name


@contextmanager
def open_lines(path: Path, encoding: str = "utf-8") -> Iterator[Iterator[str]]:
    """Yield the lines of a text file that is within the size limits."""
    _check_size(path)
    try:
        # Only numbers and column names are used, so undecodable bytes in other text are harmless.
        with path.open(encoding=encoding, errors="replace") as file:
            yield file
    except UnicodeError:
        raise EncodingError(f"the file is not {encoding} text") from None
    except EncodingError as error:
        raise EncodingError(f"the file is not {encoding.upper()} text{error}") from None


def parse_table(lines: Iterator[str], selector: HeaderParser, first_line_number: int = 1) -> Table:
    """Return the columns that `selector` selects. Blank rows are dropped."""
    header = _find_header(lines, selector, first_line_number)
    names, row_errors = list(header.column_indices), list[LineError]()
    header_cells = {name: header.cells[i].strip() for name, i in header.column_indices.items()}
    units = {name: split_unit(cell)[1] for name, cell in header_cells.items()}

    rows = _omit_statistics(_read_rows(lines, header, row_errors), row_errors)
    first_rows = list(islice(rows, 1))
    if first_rows and (row_units := _parse_units_row(first_rows[0][1], header)) is not None:
        units, first_rows = units | row_units, []
    select_cells = itemgetter(*header.column_indices.values())
    selected_rows = ((number, select_cells(cells)) for number, cells in chain(first_rows, rows))
    builder = TableBuilder(units, header.delimiter)
    while batch := list(islice(selected_rows, _CELLS_PER_BATCH // len(names))):
        line_numbers, cells = zip(*batch)
        builder.add_rows(dict(zip(names, zip(*cells))), line_numbers)

    table = builder.build_table()
    table.header_cells, table.row_errors = header_cells, row_errors
    table.unread_names = [c.strip() for c in header.cells if c.strip() not in header_cells.values()]
    return table


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"the file exceeds the limit of {MAX_BYTES // 10**6} MB")
    if not path.is_file():
        raise BadInput("a pipe or a device cannot be read: save the log to a file first")
    line_count = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            line_end_count = block.count(b"\n") or block.count(b"\r")
            if not line_end_count and len(block) == _BLOCK_BYTES:
                raise BadInput("not a CSV file: a line is over 1 MB long")
            line_count += line_end_count
            if line_count > MAX_ROWS + MAX_HEADER_LINE:
                raise BadInput(f"the file exceeds the limit of {MAX_ROWS:,} rows")


def _find_header(lines: Iterator[str], selector: HeaderParser, first_line_number: int) -> _Header:
    """Consume `lines` up to the first that `selector` accepts with one of the delimiters."""
    rejections = []  # (resemblance to a header, error message, line)
    for line_number, line in enumerate(islice(lines, MAX_HEADER_LINE), first_line_number):
        text = line.lstrip("\N{BYTE ORDER MARK}# ").rstrip("\n")[: csv.field_size_limit()]
        if "\0" in text.strip("\0"):
            raise EncodingError("")
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([text.strip("\0")], delimiter=delimiter, skipinitialspace=True))
            try:
                return _Header(line_number, delimiter, cells, selector.find_indices(cells))
            except BadInput as error:
                if name_count := sum(cell[:1].isalpha() for cell in cells):
                    # A title also splits into names at its spaces, so other delimiters rank first.
                    resemblance = (delimiter != " " and name_count > 1, name_count)
                    rejections.append((resemblance, str(error), line))
    if not rejections:
        raise HeaderError(
            f"the file has no header row that names the columns, such as {selector.example_header}"
        )
    _, message, line = max(rejections, key=itemgetter(0))
    if "\N{REPLACEMENT CHARACTER}" in line:
        raise EncodingError(f", and has {message}")
    raise HeaderError(message)


def _parse_units_row(cells: Sequence[str], header: _Header) -> dict[str, str] | None:
    """Return the units by canonical name if `cells` hold units and no number; otherwise None."""
    units = {
        name: unit
        for name, index in header.column_indices.items()
        if (unit := normalize_text(cells[index]).strip("()[]-").replace(" ", ""))
    }
    if any(re.fullmatch(r"[-+.,\de]*\d", unit) for unit in units.values()):
        return None
    positions = units.keys() & {"x", "y", "lat", "lon"}
    is_known = any(get_unit_factor(name, units[name]) for name in positions)
    return units if is_known or not positions else None


def _read_rows(lines: Iterable[str], header: _Header, errors: list[LineError]) -> Iterator[_Row]:
    """Yield each row that is not blank, and append to `errors` those with too many cells."""
    delimiter, cell_count = header.delimiter, len(header.cells)
    # Loggers leave NUL characters in fixed-width fields, and after a loss of power.
    lines = (line.replace("\0", "") for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    last_line = header.line_number
    try:
        for row in reader:
            first_line, last_line = last_line + 1, header.line_number + reader.line_num
            if last_line > first_line and any(c.count(delimiter) >= cell_count - 1 for c in row):
                raise BadInput(f"line {first_line} opens a quote that encloses the following rows")
            if len(row) != cell_count:
                if "".join(row[cell_count:]).strip():
                    description = f"has {len(row)} cells, but the header has {cell_count}"
                    errors.append(LineError(first_line, description))
                    continue
                row += [""] * (cell_count - len(row))
            if row[0].strip() or "".join(row).strip():  # the first test is the fast path
                yield first_line, row
    except csv.Error as error:
        raise BadInput(f"line {last_line + 1} cannot be read: {error}") from None


def _omit_statistics(rows: Iterator[_Row], errors: list[LineError]) -> Iterator[_Row]:
    """Yield `rows`, but append to `errors` the final ones with a label such as "Total"."""
    last_rows = deque(islice(rows, _MAX_FOOTER_ROWS))
    for row in rows:
        yield last_rows.popleft()
        last_rows.append(row)

    def is_statistic(row: _Row) -> bool:
        return any(_STATISTIC_LABEL.fullmatch(normalize_text(cell)) for cell in row[1])

    if last_rows and not is_statistic(last_rows[0]):  # otherwise the label is a column's value
        while is_statistic(last_rows[-1]):
            errors.append(LineError(last_rows.pop()[0], "is a statistic of the other rows"))
    yield from last_rows
