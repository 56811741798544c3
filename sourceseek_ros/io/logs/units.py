"""Column names with units, as in "X (cm)", and the units' factors to SI units and degrees."""

import math
import re
import unicodedata

_LENGTHS = {"mm": 1e-3, "cm": 1e-2, "km": 1e3, "in": 0.0254, "ft": 0.3048, "feet": 0.3048}
_LENGTHS |= dict.fromkeys(("m", "metre", "metres", "meter", "meters"), 1.0)
_DURATIONS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "min": 60.0, "h": 3600.0}
_DURATIONS |= {"minutes": 60.0, "hours": 3600.0} | dict.fromkeys(("s", "sec", "seconds"), 1.0)
_SPEEDS = {"cm/s": 1e-2, "mm/s": 1e-3, "km/h": 1 / 3.6, "mph": 0.44704, "ft/s": 0.3048}
_SPEEDS |= dict.fromkeys(("m/s", "ms-1", "mps"), 1.0)
_SPEEDS |= dict.fromkeys(("kn", "kt", "knots"), 1852 / 3600)
_ANGLES = {"rad": 180 / math.pi} | dict.fromkeys(("°", "deg", "degree", "degrees"), 1.0)
_FACTORS_BY_COLUMN = {
    **dict.fromkeys(("x", "y", "z", "position_error"), _LENGTHS),
    **dict.fromkeys(("t", "exposure"), _DURATIONS),
    **dict.fromkeys(("wind_x", "wind_y", "wind_z", "wind_speed"), _SPEEDS),
    "wind_direction": _ANGLES,
    "lat": _ANGLES | {"n": 1.0, "°n": 1.0, "s": -1.0, "°s": -1.0},
    "lon": _ANGLES | {"e": 1.0, "°e": 1.0, "w": -1.0, "°w": -1.0},
}
_NAME_AND_UNIT = re.compile(r"(.+?)(?:[(\[](.*)[)\]]|/(.+)|_([cmk]?m|ft|m?s|deg|rad|mps|mph))")


def normalize_text(text: str) -> str:
    """Return `text` without differences of case, Unicode form and surrounding space."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def normalize_name(name: str) -> str:
    """Return `normalize_text(name)`, with an underscore between words."""
    return re.sub(r"[\s_:-]+", "_", normalize_text(name))


def split_unit(header_cell: str) -> tuple[str, str]:
    """Return the normalized name and the unit of "X (m)", "x [m]", "x/m" or "x_m"."""
    match = _NAME_AND_UNIT.fullmatch(normalize_text(header_cell))
    if not match:
        return normalize_name(header_cell), ""
    return normalize_name(match[1]).rstrip("_"), "".join(match.groups("")[1:]).replace(" ", "")


def get_unit_factor(column_name: str, unit: str) -> float | None:
    """Return the factor from `unit` to the column's standard unit, or None if it is unknown."""
    if not unit or column_name not in _FACTORS_BY_COLUMN:
        return 1.0
    return _FACTORS_BY_COLUMN[column_name].get(unit)
