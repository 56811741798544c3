"""Reads numeric columns from an Excel workbook."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs.csv_reader import (
    MAX_BYTES,
    MAX_ROWS,
    HeaderError,
    HeaderParser,
    parse_table,
)
from sourceseek_ros.io.logs.table import Table


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")


def read_workbook(path: Path, selector: HeaderParser) -> Table:
    """Return the columns of the first sheet whose header `selector` accepts."""
    if path.suffix.lower() in (".xls", ".ods"):
        raise BadInput(f"{path.suffix} files are not supported: save it as .xlsx or CSV")
    try:
        import openpyxl
    except ImportError:
        raise BadInput("reading .xlsx needs the openpyxl package: pip install openpyxl") from None
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles that openpyxl does not keep
        try:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MAX_BYTES:
                raise BadInput(f"the workbook exceeds the limit of {MAX_BYTES // 10**6} MB")
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return _read_first_table(workbook.worksheets, selector)
        except BadInput:
            raise
        except Exception as error:  # the ZIP and XML parsers each have their own exceptions
            cause = " ".join(str(error).split()) or type(error).__name__
            raise BadInput(f"cannot be read as an Excel workbook: {cause}") from None


def _read_first_table(sheets: list[Any], selector: HeaderParser) -> Table:
    errors = []
    for sheet in sheets:
        try:
            table = parse_table(_format_lines(sheet), selector)
        except HeaderError as error:
            errors.append(f"sheet {sheet.title!r}: {error}")
            continue
        if len(sheets) > 1:
            table.warnings.append(f"read only {sheet.title!r} of the {len(sheets)} sheets")
        return table
    raise BadInput(errors[0])


def _format_lines(sheet: Any) -> Iterator[str]:
    """Yield each row of `sheet` as one line of CSV."""
    sheet.reset_dimensions()  # some programs store a wrong size, which would truncate the sheet
    for row in islice(sheet.iter_rows(values_only=True), MAX_ROWS):
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(map(_format_cell, row))
        yield line.getvalue()


def _format_cell(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return f"{value:.17e}"  # an exponent rules out a thousands separator
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return "" if value is None else " ".join(str(value).split())
