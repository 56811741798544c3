"""A mission's append-only reading log, which can be replayed after a crash."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.files import write_atomically
from sourceseek_ros.io.reading_log import (
    OPTIONAL_COLUMNS,
    find_optional_columns,
    format_header,
    format_log_line,
    parse_header,
    parse_log_line,
)
from sourceseek_ros.types.reading import Reading

_MAX_PENDING_LINES = 100_000  # bounds the memory used while the file cannot be written


class MissionLog:
    """Never raises OSError: `error_message` describes the failure, and lines stay in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.error_message = ""
        self.malformed_line_count = 0  # how many `replay` could not parse
        self._pending_readings: deque[Reading] = deque(maxlen=_MAX_PENDING_LINES)
        self._columns: list[str] = []  # the file's optional columns
        # Bytes up to the end of the last complete line. None if the file is unreadable.
        self._valid_size: int | None = 0

    def replay(self) -> Iterator[Reading]:
        """Yield the readings in the file. Exhaust the iterator before the first `append`."""
        valid_size = 0
        try:
            with self.path.open("rb") as file:
                for line_index, line in enumerate(file):
                    if not line.endswith(b"\n"):  # truncated by a crash
                        break
                    valid_size += len(line)
                    try:
                        if line_index == 0:
                            self._columns = parse_header(line)
                        else:
                            yield parse_log_line(line, self._columns)
                    except ValueError:
                        self.malformed_line_count += 1
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._valid_size = None
            self.error_message = f"cannot read the log {self.path}: {error.strerror}"
            return
        self._valid_size = valid_size

    def append(self, reading: Reading) -> None:
        """Write `reading`. After a failure it stays pending until `flush` succeeds."""
        self._pending_readings.append(reading)
        if not self.error_message:
            self.flush()

    def flush(self, sync: bool = False) -> None:
        """Write the pending lines. `sync` adds an fsync, so that they survive a power loss."""
        if self._valid_size is None:
            return
        is_new_file = self._valid_size == 0
        needed_columns = find_optional_columns(self._pending_readings)
        if is_new_file:
            self._columns = needed_columns
        elif new_columns := [name for name in needed_columns if name not in self._columns]:
            try:
                self._add_columns(new_columns)
            except BadInput as error:
                self.error_message = str(error)
                return
        lines = [format_header(self._columns)] if is_new_file else []
        lines += (format_log_line(reading, self._columns) for reading in self._pending_readings)
        content = "".join(lines).encode()
        try:
            if is_new_file:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                if file.tell() > self._valid_size:
                    file.truncate(self._valid_size)  # a partial line would corrupt the next one
                file.write(content)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            self.error_message = f"cannot write the log {self.path}: {error.strerror}"
            return
        self._valid_size += len(content)
        self._pending_readings.clear()
        self.error_message = ""

    def _add_columns(self, names: list[str]) -> None:
        """Replace the file atomically with one whose lines end in the columns `names`."""
        columns = self._columns + names
        suffix = "".join(f",{OPTIONAL_COLUMNS[name]}" for name in names).encode() + b"\n"
        with write_atomically(self.path, replace=True) as temporary_path:
            rows = self.path.read_bytes()[: self._valid_size].partition(b"\n")[2]
            content = format_header(columns).encode() + rows.replace(b"\n", suffix)
            with temporary_path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._columns, self._valid_size = columns, len(content)


def get_mission_log_path(directory: str, mission_id: str) -> Path:
    return Path(directory).expanduser() / f"{mission_id}.csv"
