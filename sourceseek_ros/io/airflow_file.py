"""Wind fields in files: a NumPy archive of a regular grid, or a CSV file of vectors."""

import warnings
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.io.logs.csv_reader import EncodingError, open_lines, parse_table
from sourceseek_ros.io.logs.row_filter import skip_unusable_rows
from sourceseek_ros.io.logs.units import get_unit_factor, normalize_name, split_unit
from sourceseek_ros.io.logs.workbook_reader import is_workbook, read_workbook
from sourceseek_ros.simulation.physics.floor_plan import FloorPlan, get_floor_plan
from sourceseek_ros.simulation.physics.wind_resampling import resample_wind
from sourceseek_ros.types.airflow import AIR, OUTLET, SOLID, Airflow

MAX_CELLS = 10_000_000  # of an archive; keeps a simulation within 1 GB of memory
MAX_ARCHIVE_BYTES = 400_000_000  # uncompressed; MAX_CELLS in 64-bit numbers fit
MAX_SPEED = 30.0  # m/s, of a component; a faster wind in a building has the wrong unit
_MIN_CELL_SIZE = 0.02  # m; bounds the number of cells that a filament crosses in a step
_MAX_COORDINATE = 1e8  # m; beyond any projected coordinate on the Earth
_MAX_GRID_GAP = 0.3  # m from a map's free cell to an archive's air; two rasters differ by less
_MAX_VECTOR_GAP = 1.0  # m from a map's free cell to a CSV file's nearest vector

_ARRAY_NAMES = ("wind", "occupancy", "origin", "cell_size")
_COLUMNS = ("x", "y", "z", "wind_x", "wind_y", "wind_z")
_PARAVIEW_COLUMNS = ("Points:0", "Points:1", "Points:2", "U:0", "U:1", "U:2")


def read_airflow(path: Path, region: Region) -> Airflow:
    """Read the wind field at `path`, which must cover `region`."""
    read_file = _read_archive if path.suffix.lower() == ".npz" else _read_vectors
    try:
        return read_file(path, get_floor_plan(region))
    except EncodingError as error:
        raise BadInput(f"{path}: {error}: save it as CSV UTF-8") from None
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from None


def _read_archive(path: Path, plan: FloorPlan) -> Airflow:
    wind, occupancy, origin, cell_size = _load_arrays(path)
    if occupancy.size > MAX_CELLS:
        raise BadInput(f"its {occupancy.size:,} cells exceed the limit of {MAX_CELLS:,}")
    if occupancy.ndim != 3 or wind.shape != (3, *occupancy.shape):
        raise BadInput(
            "wind must have the shape (3, z, y, x) and occupancy (z, y, x), "
            f"got {wind.shape} and {occupancy.shape}"
        )
    if not np.isin(occupancy, (AIR, SOLID, OUTLET)).all():
        raise BadInput(f"occupancy must be {AIR} (air), {SOLID} (solid) or {OUTLET} (outlet)")
    if origin.shape != (3,) or not (np.abs(origin) < _MAX_COORDINATE).all():
        raise BadInput(f"origin must be three numbers below {_MAX_COORDINATE:g} m")
    if cell_size.size != 1 or not _MIN_CELL_SIZE <= cell_size.item() < _MAX_COORDINATE:
        raise BadInput(f"cell_size must be one number of at least {_MIN_CELL_SIZE:g} m")
    _check_velocities(wind[:, occupancy == AIR])
    rows, columns = np.nonzero((occupancy != SOLID).any(axis=0))
    centres = origin[:2] + (np.column_stack([columns, rows]) + 0.5) * cell_size.item()
    _check_coverage(plan, centres, _MAX_GRID_GAP + cell_size.item())
    wind[:, occupancy == SOLID] = 0
    return Airflow(
        np.nan_to_num(wind.astype(np.float32), copy=False).clip(-MAX_SPEED, MAX_SPEED),
        occupancy.astype(np.uint8),
        origin.astype(float),
        np.full(3, cell_size.item(), float),
    )


def _load_arrays(path: Path) -> list[FloatArray]:
    """Return the arrays of _ARRAY_NAMES, in that order."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
                raise BadInput(f"its arrays exceed the limit of {MAX_ARCHIVE_BYTES // 10**6} MB")
        with np.load(path) as arrays_by_name:
            if missing_names := [name for name in _ARRAY_NAMES if name not in arrays_by_name]:
                raise BadInput(f"the archive has no array {', '.join(missing_names)}")
            arrays = [np.asarray(arrays_by_name[name]) for name in _ARRAY_NAMES]
    except BadInput:  # a ValueError, which the next clause would catch
        raise
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError):
        raise BadInput("not a complete NumPy archive of numeric arrays") from None
    for name, array in zip(_ARRAY_NAMES, arrays):
        if array.dtype.kind not in "biuf":
            raise BadInput(f"{name} must hold real numbers, got {array.dtype}")
    return arrays


class _WindColumnSelector:
    """Accepts _COLUMNS, of which z and wind_z are optional, or _PARAVIEW_COLUMNS."""

    example_header = "x,y,wind_x,wind_y"

    def find_indices(self, header: Sequence[str]) -> dict[str, int]:
        cells = [split_unit(cell)[0] for cell in header]
        for layout, optional_names in ((_COLUMNS, {"z", "wind_z"}), (_PARAVIEW_COLUMNS, set())):
            indices = {}
            for name, header_name in zip(_COLUMNS, layout):
                if (count := cells.count(normalize_name(header_name))) > 1:
                    raise BadInput(f"{count} columns are named {header_name!r}")
                if count:
                    indices[name] = cells.index(normalize_name(header_name))
            if indices.keys() | optional_names == set(_COLUMNS):
                return indices
        actual = ", ".join(cell.strip()[:40] for cell in header[:60] if cell.strip())
        raise BadInput(
            f"the file has no wind vectors: expected the columns {self.example_header} or "
            f"{','.join(_PARAVIEW_COLUMNS)}, got {actual}"
        )


def _read_columns(path: Path) -> dict[str, FloatArray]:
    """Return the columns in SI units. Skip the rows that lack a number, with a warning."""
    if is_workbook(path):
        table = read_workbook(path, _WindColumnSelector())
    else:
        with open_lines(path) as lines:
            table = parse_table(lines, _WindColumnSelector())
    for name, unit in table.units.items():
        if get_unit_factor(name, unit) is None:
            raise BadInput(f"{name} has the unknown unit {unit!r}")
    for name, column in table.columns.items():
        if np.isnan(column).all() and not table.row_errors:
            raise BadInput(f"the file has no wind vectors: no row has a number for {name}")
    is_incomplete = np.asarray(np.isnan(list(table.columns.values())).any(axis=0))
    columns, _ = skip_unusable_rows(table, table.columns, is_incomplete)
    for warning in table.warnings:
        warnings.warn(f"{path}: {warning}", stacklevel=1)
    return columns


def _read_vectors(path: Path, plan: FloorPlan) -> Airflow:
    columns = _read_columns(path)
    zeros = np.zeros(len(columns["x"]))
    table = np.column_stack([columns.get(name, zeros) for name in _COLUMNS])
    points, velocities = np.hsplit(table, 2)
    _check_velocities(velocities)
    if np.abs(points).max() >= _MAX_COORDINATE:
        raise BadInput(f"a coordinate exceeds the limit of {_MAX_COORDINATE:g} m")
    _check_coverage(plan, points[:, :2], _MAX_VECTOR_GAP)
    return resample_wind(plan, points, velocities)


def _check_velocities(velocities: FloatArray) -> None:
    if not np.isfinite(velocities).any():
        raise BadInput("the file has no wind vectors")
    max_speed = np.abs(velocities).max()
    if max_speed == 0:
        raise BadInput("the file has no wind vectors: all are 0, as in a solver's first time step")
    if not max_speed <= MAX_SPEED:
        raise BadInput(f"wind must be finite and at most {MAX_SPEED:g} m/s, got {max_speed:g}")


def _check_coverage(plan: FloorPlan, points: FloatArray, max_gap: float) -> None:
    """Raise BadInput unless the map's main space is within `max_gap` m of the (n, 2) `points`."""
    centres = plan.grid.centres[plan.is_main_space.ravel()]
    gaps, _ = KDTree(np.unique(points, axis=0)).query(centres)
    if (gaps > max_gap).any():
        (x, y), (left, bottom), (right, top) = centres[gaps.argmax()], points.min(0), points.max(0)
        raise BadInput(
            f"the wind field does not cover the map: ({x:.1f}, {y:.1f}) is {gaps.max():.1f} m from "
            f"the nearest vector, and the limit is {max_gap:g} m; the field spans "
            f"x {left:.1f} to {right:.1f} and y {bottom:.1f} to {top:.1f}"
        )
