"""Checks that a log is in the frame of a map."""

from dataclasses import replace

from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.batch.site import find_mapped_positions
from sourceseek_ros.geometry.grid import Bounds
from sourceseek_ros.geometry.occupancy_map import OccupancyMap
from sourceseek_ros.geometry.region import compute_bounds
from sourceseek_ros.io.logs.reader import Log
from sourceseek_ros.io.logs.row_filter import format_row_count

_MAX_OUTSIDE_FRACTION = 0.2  # of the readings; with more, the frames probably differ


def restrict_to_map(log: Log, site: OccupancyMap, keep_outside: bool) -> Log:
    """Return `log` without the readings that are off `site`, unless `keep_outside` is true.

    Raises BadInput if `log` seems to be in another frame, or would lose its highest reading.
    """
    if log.tangent_plane:
        raise BadInput("the log is in degrees, but a map needs x and y in metres, in its own frame")
    readings = log.readings
    is_mapped = find_mapped_positions(site, readings.positions)
    outside_count = int((~is_mapped).sum())
    if outside_count > _MAX_OUTSIDE_FRACTION * len(is_mapped):
        raise BadInput(
            f"{outside_count} of the {len(is_mapped)} readings are off the map's free space: the "
            f"log spans {format_bounds(compute_bounds(readings.positions))}, and the map "
            f"{format_bounds(site.bounds)}; they must have the same frame"
        )
    if keep_outside or not outside_count:
        return log
    if not is_mapped[peak_index := readings.values.argmax()]:
        x, y = readings.positions[peak_index]
        raise BadInput(
            f"the highest reading, at ({x:.1f}, {y:.1f}), is off the map's free space: "
            "extend the map, or omit --map"
        )
    columns = {name: c[is_mapped] for name, c in vars(readings).items() if c is not None}
    return log._replace(
        readings=replace(readings, **columns),
        skipped_row_count=log.skipped_row_count + outside_count,
        warnings=[*log.warnings, f"skipped {format_row_count(outside_count)} off the map"],
    )


def format_bounds(bounds: Bounds) -> str:
    left, bottom, right, top = bounds
    return f"x {left:.1f} to {right:.1f} and y {bottom:.1f} to {top:.1f}"
