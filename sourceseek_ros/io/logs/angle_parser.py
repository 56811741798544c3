"""Converts the notations of latitudes, longitudes and compass directions to degrees."""

import math
import re

_COMPASS_POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
_HEMISPHERE_SIGNS = {
    "lat": {"N": 1.0, "NORTH": 1.0, "S": -1.0, "SOUTH": -1.0},
    "lon": {"E": 1.0, "EAST": 1.0, "W": -1.0, "WEST": -1.0},
}
_NUMBER = r"(\d+(?:[.,]\d+)?)"
# As in 105.5 W, W105°30' or -105°30'00.0".
_COORDINATE = re.compile(
    rf"([NSEW-]?)\s*{_NUMBER}(?:[°º\s]\s*(?:{_NUMBER}(?:['′’\s]\s*(?:{_NUMBER}[\"″”']*)?)?)?)?"
    r"\s*([NSEW]?)"
)


def parse_hemisphere(cell: str, axis: str) -> float:
    """Return the sign that `cell` gives to `axis`, "lat" or "lon"; NaN if it gives none."""
    return _HEMISPHERE_SIGNS[axis].get(cell.strip().upper(), math.nan)


def normalize_coordinate(cell: str, axis: str) -> str:
    """Return `cell` as signed decimal degrees if it has a hemisphere, minutes or seconds."""
    match = _COORDINATE.fullmatch(cell.strip().upper())
    if not match:
        return cell
    prefix, *numbers, suffix = match.groups("0")
    degrees, minutes, seconds = (float(number.replace(",", ".")) for number in numbers)
    hemisphere = prefix + suffix
    sign = {"": 1.0, "-": -1.0}.get(hemisphere) or parse_hemisphere(hemisphere, axis)
    if math.isnan(sign) or max(minutes, seconds) > 60:
        return cell
    return f"{sign * (degrees + minutes / 60 + seconds / 3600):.10f}"


def normalize_direction(cell: str) -> str:
    """Return `cell` as degrees clockwise from north if it is a compass point, such as NNW."""
    text = cell.strip().upper().removesuffix("°")
    if text in _COMPASS_POINTS:
        return str(360 * _COMPASS_POINTS.index(text) / len(_COMPASS_POINTS))
    return text
