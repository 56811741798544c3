"""Nav2 map_server files, read by the rules of nav2_map_server's map_io.cpp (Jazzy)."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.occupancy_map import FREE, OCCUPIED, UNKNOWN, OccupancyMap
from sourceseek_ros.io.yaml_file import read_entries, resolve_entry_path
from sourceseek_ros.settings import get_setting_specs, setting

MAX_PIXELS = 25_000_000  # bounds the memory of the image and its distance field


@dataclass(frozen=True)
class _MapMetadata:
    """The keys of a map's YAML file."""

    image: str = setting("", "Image path, relative to the YAML file.")
    resolution: float = setting(0.05, "Side length of a pixel, in metres.", above=0)
    origin: tuple[float, ...] = setting((0.0, 0.0, 0.0), "Lower left x, y and yaw.", length=3)
    occupied_thresh: float = setting(0.65, "Minimum occupancy of a wall.", minimum=0, maximum=1)
    free_thresh: float = setting(0.25, "Maximum occupancy of a free cell.", minimum=0, maximum=1)
    negate: bool = setting(False, "Whether white is occupied.")
    mode: str = setting("trinary", "Grey level conversion.", choices=("trinary", "scale", "raw"))


def read_map(path: Path) -> OccupancyMap:
    """Read the map YAML file at `path` and the image that it names."""
    if path.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise BadInput(f"{path}: expected the map's YAML file, not its image")
    values = {key.lower(): entry.value for key, entry in read_entries(path).items()}
    try:
        metadata = _parse_metadata(values)
        grey_levels, is_opaque = _read_image(resolve_entry_path(path, metadata.image))
        cells = _build_occupancy_table(metadata)[grey_levels]
        if metadata.mode != "raw":
            cells[~is_opaque] = UNKNOWN
        x, y, yaw = metadata.origin
        return OccupancyMap(cells[::-1].copy(), metadata.resolution, (x, y, yaw))
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def _parse_metadata(values: dict[str, str | list[str]]) -> _MapMetadata:
    values = {"mode": "trinary", **values}
    specs = get_setting_specs(_MapMetadata)
    if missing_keys := [key for key in specs if key not in values]:
        raise BadInput(f"a map needs {', '.join(missing_keys)}")
    typed_values: dict[str, Any] = {key: specs[key].coerce(key, values[key]) for key in specs}
    metadata = _MapMetadata(**typed_values)
    if metadata.mode != "raw" and metadata.free_thresh > metadata.occupied_thresh:
        raise BadInput(
            f"free_thresh {metadata.free_thresh:g} is above "
            f"occupied_thresh {metadata.occupied_thresh:g}"
        )
    return metadata


def _read_image(path: Path) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Return each pixel's 8-bit grey level, and whether the pixel is opaque."""
    size_error = BadInput(f"image {path} exceeds the limit of {MAX_PIXELS:,} pixels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise size_error
            if image.mode.startswith("I"):  # 16 bits, which convert() would clip
                grey_levels = (np.asarray(image) // 257).astype(np.uint8)
                return grey_levels, np.ones(grey_levels.shape, dtype=bool)
            pixels = np.asarray(image.convert("LA"))
            return pixels[..., 0], pixels[..., 1] == 255
    except Image.DecompressionBombError:
        raise size_error from None
    except BadInput:  # a ValueError, which the next clause would catch
        raise
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "not a complete PGM or PNG image"
        raise BadInput(f"cannot read image {path}: {cause}") from None


def _build_occupancy_table(metadata: _MapMetadata) -> NDArray[np.int8]:
    """Return the cell value for each of the 256 grey levels."""
    grey_levels = np.arange(256)
    if metadata.mode == "raw":
        return np.where(grey_levels <= OCCUPIED, grey_levels, UNKNOWN).astype(np.int8)
    brightness = grey_levels.astype(np.float32) / np.float32(255)
    occupancy = brightness if metadata.negate else 1 - brightness
    max_free, min_occupied = np.float32(metadata.free_thresh), np.float32(metadata.occupied_thresh)
    table = np.full(256, UNKNOWN, dtype=np.int8)
    if metadata.mode == "scale":
        is_between = (occupancy > max_free) & (occupancy < min_occupied)
        table[is_between] = np.round(
            100 * (occupancy[is_between] - max_free) / (min_occupied - max_free)
        )
    table[occupancy >= min_occupied] = OCCUPIED
    table[occupancy <= max_free] = FREE
    return table
