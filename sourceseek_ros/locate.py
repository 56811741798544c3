"""Estimates the positions of sources from a log of readings."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sourceseek_ros.declaration.batch import DEFAULT_MAX_SOURCES, BatchDeclaration, declare_batch
from sourceseek_ros.declaration.batch_transport import MapContext, declare_on_map
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.batch.count_likelihood import is_sparse_counts
from sourceseek_ros.estimation.batch.site import compute_signal_extent, crop_map
from sourceseek_ros.geometry.geodesy import TangentPlane
from sourceseek_ros.geometry.grid import Bounds
from sourceseek_ros.geometry.occupancy_map import MAX_SOURCE_DEPTH, OccupancyMap
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.io.logs.columns import WIND_COLUMNS
from sourceseek_ros.io.logs.conventions import WIND_CONVENTIONS
from sourceseek_ros.io.logs.map_filter import format_bounds, restrict_to_map
from sourceseek_ros.io.logs.reader import Log, read_log
from sourceseek_ros.io.map_file import read_map
from sourceseek_ros.io.report import finding_to_dict, format_findings, format_source, source_to_dict
from sourceseek_ros.preprocessing.batch_calibration import calibrate_batch
from sourceseek_ros.random_streams import create_rng
from sourceseek_ros.scenario.loader import find_builtin_map, load_config
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.settings import SettingSpec
from sourceseek_ros.types.estimate import Estimate, Source
from sourceseek_ros.types.finding import Finding, FindingKind
from sourceseek_ros.types.reading import ReadingBatch

_MODEL_SPEC = SettingSpec("gas", "The measured quantity.", choices=("gas", "radiation"))
_WIND_SPEC = SettingSpec((0.0, 0.0), "Air velocity in m/s.", minimum=-1e3, maximum=1e3, length=2)
_WIND_CONVENTION_SPEC = SettingSpec("from", "Sense of wind_direction.", choices=WIND_CONVENTIONS)
_AREA_SPEC = SettingSpec((0.0,) * 4, "Bounds of the source position.", length=4)
_SEED_SPEC = SettingSpec(0, "Random seed of the fit.", minimum=0)
_MAX_SOURCES_SPEC = SettingSpec(1, "Most sources to report.", minimum=1, maximum=32)
_WINDOW_SPEC = SettingSpec(0.0, "Duration of a rolling average in s.", minimum=0, maximum=1e6)
_POSITION_ERROR_SPEC = SettingSpec(0.0, "Standard deviation in m.", minimum=0, maximum=1e4)

_REJECTION_FINDINGS = (
    FindingKind.ERROR_CODE,
    FindingKind.STUCK_VALUE,
    FindingKind.DROPOUT,
    FindingKind.SPIKE,
)
_RECEIVER_POSITION_ERROR = 2.5  # m on each axis; a consumer receiver is within 6 m 95% of the time
_MAP_SCENARIO = "building_leak"  # supplies the estimator's settings for gas on a map
# Beyond either of these, all lengths of that scenario are scaled up.
_MAX_SIGNAL_EXTENT = 12.0  # m from the highest reading; about the reach of the transport model
_MAX_MAP_AREA = 10_000.0  # m^2; bounds the memory of the estimator's grids


@dataclass(frozen=True)
class Located:
    """The result of `locate`."""

    model: str
    log: Log
    declaration: BatchDeclaration  # positions are in metres, even for a log in degrees
    map: OccupancyMap | None = None

    @property
    def found(self) -> bool:
        return self.declaration.estimate.found

    @property
    def note(self) -> str:
        """The reason why `found` is false, or a reservation; otherwise empty."""
        return self.declaration.estimate.note

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was concluded about the sensors and the model."""
        return self.declaration.estimate.findings

    @property
    def sources(self) -> tuple[Source, ...]:
        """The sources or best guesses, strongest first; (lon, lat) for a log in degrees."""
        sources, plane = self.declaration.estimate.sources, self.log.tangent_plane
        if plane is None:
            return sources
        return tuple(replace(s, position=plane.to_degrees(s.position)) for s in sources)

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `sourceseek locate --json` prints."""
        records = [source_to_dict(source) for source in self.sources]
        if self.log.tangent_plane:
            records = [record | {"lat": record["y"], "lon": record["x"]} for record in records]
        return {
            "found": self.found,
            "sources": records,
            "note": self.note,
            "findings": [finding_to_dict(finding) for finding in self.findings],
            "readings": len(self.log.readings.values),
            "skipped_rows": self.log.skipped_row_count,
        }

    def format_summary(self) -> str:
        """Return the text that `sourceseek locate` prints."""
        lines = [] if self.found else [f"Not found: {self.note}."]
        prefix = "Source found at" if self.found else "Best guess:"
        format_position = _format_geodetic_source if self.log.tangent_plane else format_source
        strength_reference = "at the fitted peak" if self.model == "gas" else "at 1 m"
        for source in self.sources:
            lines.append(f"{prefix} {format_position(source)}")
            if (strength := source.strength) is not None:
                lines.append(f"Strength: {strength:.3g} above background {strength_reference}")
        if self.found and self.note:
            lines.append(f"Note: {self.note}.")
        lines += format_findings(f for f in self.findings if f.text not in self.note)
        return "\n".join(lines)


def locate(
    log: str | os.PathLike[str],
    model: str = "gas",
    *,
    map: str | os.PathLike[str] | None = None,
    wind: Sequence[float] | None = None,
    area: Sequence[float] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    wind_convention: str | None = None,
    max_sources: int = DEFAULT_MAX_SOURCES,
    window: float | None = None,
    position_error: float | None = None,
    seed: int = 0,
) -> Located:
    """Fit up to `max_sources` sources of "gas" or "radiation" to a log file or a ROS 2 bag.

    `map` is a Nav2 map's YAML file, or a built-in map's name, in the frame of the log.
    `wind` is the air velocity (vx, vy), and replaces the log's. `area` is (xmin, ymin, xmax,
    ymax), with lon for x and lat for y if the log is in degrees. `columns` maps canonical column
    names to the log's, as in {"value": "ppm"}. `encoding` is that of a text file.
    `wind_convention` says whether the air moves "from" or "to" the log's wind_direction.
    `window` is the duration in s of a rolling average in the values. `position_error` is the
    standard deviation in m of x and of y, and replaces the log's.
    """
    model = str(_MODEL_SPEC.coerce("model", model))
    seed = int(str(_SEED_SPEC.coerce("seed", seed)))
    max_sources = int(str(_MAX_SOURCES_SPEC.coerce("max_sources", max_sources)))
    if wind is not None:
        _WIND_SPEC.coerce("wind", list(wind))
    if area is not None:
        _AREA_SPEC.coerce("area", list(area))
    if wind_convention is not None:
        wind_convention = str(_WIND_CONVENTION_SPEC.coerce("wind_convention", wind_convention))
    if window is not None:
        window = float(str(_WINDOW_SPEC.coerce("window", window)))
    if position_error is not None:
        position_error = float(str(_POSITION_ERROR_SPEC.coerce("position_error", position_error)))

    column_overrides = dict(columns or {})
    if wind is not None or model != "gas":
        column_overrides |= dict.fromkeys(WIND_COLUMNS, "")
    parsed_log = read_log(Path(log), column_overrides, encoding, wind_convention)
    site = None if map is None else read_map(find_builtin_map(os.fspath(map)) or Path(map))
    if site:
        parsed_log = restrict_to_map(parsed_log, site, keep_outside=model != "gas")
    readings, findings = calibrate_batch(parsed_log.readings, model, window)
    if position_error is None and readings.position_errors is None and parsed_log.tangent_plane:
        position_error = _RECEIVER_POSITION_ERROR
    if position_error is not None:
        readings = replace(readings, position_errors=np.full(len(readings.values), position_error))
    if wind is not None:
        readings = replace(readings, winds=np.full(readings.positions.shape, wind, dtype=float))
    bounds = None if area is None else _area_to_bounds(area, parsed_log.tangent_plane)
    declaration = _declare_sources(readings, model, site, bounds, max_sources, seed)
    estimate = _add_findings(declaration.estimate, findings)
    return Located(model, parsed_log, declaration._replace(estimate=estimate), site)


def _add_findings(estimate: Estimate, findings: tuple[Finding, ...]) -> Estimate:
    """Prepend `findings`, and add to the note those that explain the answer."""
    findings = (*findings, *estimate.findings)
    kinds = (FindingKind.ROTATED_WIND, *(() if estimate.found else _REJECTION_FINDINGS))
    texts = [estimate.note, *(finding.text for finding in findings if finding.kind in kinds)]
    return replace(estimate, note="; ".join(filter(None, texts)), findings=findings)


def _declare_sources(
    readings: ReadingBatch,
    model: str,
    site: OccupancyMap | None,
    area: Bounds | None,
    max_sources: int,
    seed: int,
) -> BatchDeclaration:
    rng = create_rng(seed, "locate")
    if site is None:
        return declare_batch(readings, model, area, rng, max_sources)
    area = _intersect_with_map(area, site)
    if model != "gas" or is_sparse_counts(readings.values):  # transport needs an analog gas sensor
        return declare_batch(readings, model, area, rng, max_sources)
    context = _create_map_context(readings, crop_map(site, readings.positions), area, seed)
    return declare_on_map(readings, context, rng, max_sources)


def _create_map_context(
    readings: ReadingBatch, site: OccupancyMap, area: Bounds, seed: int
) -> MapContext:
    """Configure the pipeline of a search on `site`, at the scale of `readings`."""
    left, bottom, right, top = site.bounds
    scale = max(
        1.0,
        compute_signal_extent(readings) / _MAX_SIGNAL_EXTENT,
        math.sqrt((right - left) * (top - bottom) / _MAX_MAP_AREA),
    )
    config = load_config(_MAP_SCENARIO)
    overrides = {
        "estimator": "transport_posterior",
        "declaration.radius": scale * config.declaration.radius,
        "grid.resolution": scale * config.grid.resolution,
        "robot.path_resolution": scale * config.robot.path_resolution,
    }
    scenario = Scenario(load_config(_MAP_SCENARIO, overrides), site)
    length_unit = scenario.config.declaration.confirmation_radius
    return MapContext(site, area, length_unit, partial(scenario.create_pipeline, seed, Box(*area)))


def _intersect_with_map(area: Bounds | None, site: OccupancyMap) -> Bounds:
    """Return the part of `area` that is on `site`, including its outer walls."""
    lower, upper = np.reshape(site.bounds, (2, 2)) + [[-MAX_SOURCE_DEPTH], [MAX_SOURCE_DEPTH]]
    corners = np.clip(np.reshape(area, (2, 2)), lower, upper) if area else np.array([lower, upper])
    if not (corners[0] < corners[1]).all():
        raise BadInput(
            f"area {list(area or ())} is outside the map, which spans {format_bounds(site.bounds)}"
        )
    min_x, min_y, max_x, max_y = corners.ravel().tolist()
    return min_x, min_y, max_x, max_y


def _area_to_bounds(area: Sequence[float], plane: TangentPlane | None) -> Bounds:
    """Return `area` in metres. It is in degrees if there is a `plane`."""
    corners = np.array(area, dtype=float).reshape(2, 2)
    min_x, min_y, max_x, max_y = (plane.to_metres(corners) if plane else corners).ravel().tolist()
    if not (0 < max_x - min_x < math.inf and 0 < max_y - min_y < math.inf):
        raise BadInput(
            "area must be XMIN YMIN XMAX YMAX, with each minimum below its maximum, "
            f"got {corners.ravel().tolist()}"
        )
    return min_x, min_y, max_x, max_y


def _format_geodetic_source(source: Source) -> str:
    lon, lat = source.position.tolist()
    return f"lat {lat:.7f}, lon {lon:.7f}, within {source.radius_95:.2f} m at 95%"
