"""Maps the header of a log to the canonical column names."""

import re
from collections.abc import Mapping, Sequence, Set

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs.units import normalize_name, split_unit

WIND_COLUMNS = ("wind_x", "wind_y", "wind_speed", "wind_direction")
COLUMNS = (
    *("x", "y", "lat", "lon", "value", "t", "date", "z", "exposure", "robot", "sensor"),
    *("saturated", "position_error"),
    *WIND_COLUMNS,
)
_ALIASES = {"latitude": "lat", "longitude": "lon", "lng": "lon", "long": "lon"}
_ALIASES |= dict.fromkeys(("wind_dir", "winddir", "winddirection"), "wind_direction")
_ALIASES |= {"windspeed": "wind_speed", "windx": "wind_x", "windy": "wind_y"}
_ALIASES |= dict.fromkeys(
    ("accuracy", "horizontal_accuracy", "horizontalaccuracy", "gps_accuracy", "hacc", "h_acc"),
    "position_error",
)
_CARTESIAN, _GEODETIC = ("x", "y"), ("lat", "lon")
_WIND_VECTOR, _WIND_POLAR = WIND_COLUMNS[:2], WIND_COLUMNS[2:]
_HEMISPHERE_NAMES = {
    "lat": re.compile(r"n[/_]?s(_.*)?|(gps_?)?lat(itude)?_?(dir|hem|ref|ns).*"),
    "lon": re.compile(r"e[/_]?w(_.*)?|(gps_?)?lo?n(g|gitude)?_?(dir|hem|ref|ew).*"),
}
_BEARING_NAME = re.compile("wind|heading|course|bearing|compass")  # these also hold N, E, S or W


class ColumnSelector:
    """Selects the columns to read.

    `overrides` maps canonical names to header names. An empty header name disables an optional
    column.
    """

    example_header = "x,y,value"

    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._overrides = {_normalize_name(name): text.strip() for name, text in overrides.items()}
        for name in self._overrides:
            if name not in COLUMNS:
                raise BadInput(f"there is no column {name!r}: choose from {', '.join(COLUMNS)}")
        assigned_names = [_normalize_name(text) for text in self._overrides.values() if text]
        for header_name in assigned_names:
            if assigned_names.count(header_name) > 1:
                raise BadInput(f"the log's column {header_name!r} is assigned more than once")
        # The normalized header name to look for, by canonical name.
        self._header_names = {name: _normalize_name(text) for name, text in self._overrides.items()}
        for name in COLUMNS:
            if name not in assigned_names:
                self._header_names.setdefault(name, name)

    def find_indices(self, header: Sequence[str]) -> dict[str, int]:
        """Return the index in `header` of each column to read, by canonical name."""
        matches = {
            name: indices
            for name, header_name in self._header_names.items()
            if header_name and (indices := _find_name(header_name, header))
        }
        is_geodetic = self._is_geodetic(matches.keys())
        is_polar = self._is_wind_polar(matches.keys())
        unused_names = [*(_CARTESIAN if is_geodetic else _GEODETIC)]
        unused_names += _WIND_VECTOR if is_polar else _WIND_POLAR
        unused_names += [] if "t" in matches else ["date"]
        self._check_required_columns(matches.keys(), is_geodetic, is_polar, header)
        selected: dict[str, int] = {}
        for name, indices in matches.items():
            if name in unused_names or (name == "date" and len(indices) > 1):
                continue
            if len(indices) > 1:
                raise BadInput(
                    f"{len(indices)} columns are named {self._header_names[name]!r}: "
                    f"{', '.join(header[index].strip()[:40] for index in indices[:4])}"
                )
            if indices[0] not in selected.values():
                selected[name] = indices[0]
        return selected | (_find_hemispheres(header, selected) if is_geodetic else {})

    def is_assigned(self, name: str) -> bool:
        """Return whether an override names the column `name`."""
        return bool(self._overrides.get(name))

    def _is_wind_polar(self, present_names: Set[str]) -> bool:
        """Return whether the wind comes from a direction. Overrides decide first, then vectors."""
        if any(map(self.is_assigned, _WIND_POLAR)):
            return True
        return "wind_direction" in present_names and present_names.isdisjoint(_WIND_VECTOR)

    def _is_geodetic(self, present_names: Set[str]) -> bool:
        """Return whether positions come from lat and lon. Overrides decide first, then x and y."""
        if not self._overrides.keys().isdisjoint(_GEODETIC):
            return True
        if not self._overrides.keys().isdisjoint(_CARTESIAN) or present_names >= set(_CARTESIAN):
            return False
        return not present_names.isdisjoint(_GEODETIC)

    def _check_required_columns(
        self, present_names: Set[str], is_geodetic: bool, is_polar: bool, header: Sequence[str]
    ) -> None:
        required_names = [*(_GEODETIC if is_geodetic else _CARTESIAN), "value"]
        required_names += [name for name, text in self._overrides.items() if text]
        if is_polar:
            required_names += ["wind_direction"]
        elif not present_names.isdisjoint(_WIND_VECTOR):
            required_names += _WIND_VECTOR
        missing_names = [n for n in dict.fromkeys(required_names) if n not in present_names]
        if missing_names:
            expected = ", ".join(repr(self._overrides.get(name) or name) for name in missing_names)
            actual = ", ".join(cell.strip()[:40] for cell in header[:60] if cell.strip())
            raise BadInput(
                f"no column {expected}; its columns are {actual} "
                f"(name yours with --columns {missing_names[0]}=NAME)"
            )


def _find_name(name: str, header: Sequence[str]) -> list[int]:
    """Return the indices of the cells that equal `name`, or else of those that add a unit."""
    return [i for i, cell in enumerate(header) if _normalize_name(cell) == name] or [
        i for i, cell in enumerate(header) if _normalize_name(split_unit(cell)[0]) == name
    ]


def _find_hemispheres(header: Sequence[str], selected: Mapping[str, int]) -> dict[str, int]:
    """Return the columns that may hold N or S, and E or W: by name, or else the next column."""
    unread_names = {
        i: normalize_name(cell) for i, cell in enumerate(header) if i not in selected.values()
    }
    hemispheres = {}
    for axis, pattern in _HEMISPHERE_NAMES.items():
        indices = [i for i, name in unread_names.items() if pattern.fullmatch(name)]
        next_index = selected[axis] + 1
        if next_index in unread_names and not _BEARING_NAME.search(unread_names[next_index]):
            indices.append(next_index)
        if indices:
            hemispheres[f"{axis}_hemisphere"] = indices[0]
    return hemispheres


def _normalize_name(name: str) -> str:
    name = normalize_name(name)
    return _ALIASES.get(name, name)
