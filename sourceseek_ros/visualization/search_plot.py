"""Plots a search: an image of its final state, and an animated GIF."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from PIL import Image

from sourceseek_ros.geometry.grid import Bounds, Grid
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.result import Result
from sourceseek_ros.visualization import search_layers as layers
from sourceseek_ros.visualization.recording import Frame
from sourceseek_ros.visualization.scales import SIGNAL_COLORS, compute_wind_scale

_WALL_COLOR = "#3b4048d9"
_WALL_IMAGE_SIZE = 800  # pixels along the longer side, about that of the figure
_FRAME_DURATION_MS = 120
_LAST_FRAME_DURATION_MS = 2500  # long enough to read the result before the GIF loops
# The layout, in inches. The margins hold the labels, the colour bar, the legend and the titles.
_SINGLE_PANEL_WIDTH, _DOUBLE_PANEL_WIDTH, _PANEL_GAP = 7.0, 5.0, 0.15
_LEFT_MARGIN, _RIGHT_MARGIN, _BOTTOM_MARGIN, _TOP_MARGIN = 0.75, 1.05, 0.9, 0.7
_COLOR_BAR_WIDTH = 0.13
_WIND_KEY_OFFSET = (2.1, 0.5)  # from the figure's lower right corner


class SearchPlot:
    """Saves the pictures of one search. `name` starts the title."""

    def __init__(
        self, region: Region, bounds: Bounds, readings: Sequence[Reading], result: Result, name: str
    ) -> None:
        self._create_figure = partial(
            _SearchFigure, region, bounds, layers.Tracks(readings), result, name
        )

    def save_image(self, path: Path, last_frame: Frame) -> None:
        figure = self._create_figure(last_frame)
        figure.draw_frame(last_frame, is_last=True)
        figure.canvas.print_figure(path, dpi=130)

    def save_animation(self, path: Path, frames: Sequence[Frame]) -> None:
        # The ticks and the legend are slow to render, so frames are blitted on one background.
        figure = self._create_figure(frames[-1])
        canvas = figure.canvas
        canvas.draw()
        background = canvas.copy_from_bbox(canvas.figure.bbox)
        images = []
        for frame in frames:
            canvas.restore_region(background)
            for artist in figure.draw_frame(frame, is_last=frame is frames[-1]):
                canvas.figure.draw_artist(artist)
            image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
            images.append(image.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
        durations = [_FRAME_DURATION_MS] * (len(images) - 1) + [_LAST_FRAME_DURATION_MS]
        images[0].save(path, save_all=True, append_images=images[1:], duration=durations, loop=0)


class _SearchFigure:
    """Can draw any frame up to `last_frame`, which sets the layout and the scale of the wind.

    Simulated gas has a panel of its own, since it would hide the posterior.
    """

    def __init__(
        self,
        region: Region,
        bounds: Bounds,
        tracks: layers.Tracks,
        result: Result,
        name: str,
        last_frame: Frame,
    ) -> None:
        self._tracks, self._result, self._name = tracks, result, name
        has_gas = last_frame.filaments is not None
        figure = _create_figure(bounds, panel_count=1 + has_gas)
        self.canvas, self._panels = FigureCanvasAgg(figure), figure.axes
        self._truth_axes, self._belief_axes = self._panels[0], self._panels[-1]
        for axes in self._panels:
            draw_walls(axes, region, bounds)
            axes.set_autoscale_on(False)
            axes.label_outer()
        self._belief_axes.set_facecolor(layers.POSTERIOR_COLORMAP(0))
        if has_gas:
            self._truth_axes.set_title("Simulated gas, unknown to the robot", size=11)
            self._belief_axes.set_title("The robot's readings and estimate", size=11)
        self._title = figure.suptitle(
            "", y=1 - 0.1 / figure.get_figheight(), size=13, parse_math=False
        )
        self._add_legend(has_gas)
        self._add_color_bar()
        self._wind_scale = compute_wind_scale(last_frame.wind_map) if last_frame.wind_map else None
        self._add_wind_key(last_frame)
        self._frame_artists: list[Artist] = []

    def draw_frame(self, frame: Frame, is_last: bool) -> list[Artist]:
        """Replace the previous frame, and return the artists to render, from back to front."""
        for artist in self._frame_artists:
            artist.remove()
        static_artists = {artist for axes in self._panels for artist in axes.get_children()}
        self._draw_layers(frame)
        result, status = self._result, f"{frame.time:g} s"
        if is_last:
            status = f"{'found' if result.found else 'not found'} after {result.seconds:g} s"
            if result.found and result.error is not None and not result.nu:
                status += f", {result.error:.2f} m from the true source"
            for axes in self._panels:
                layers.draw_estimate(axes, result.sources)
        self._title.set_text(f"{self._name}: {status}")
        children = [artist for axes in self._panels for artist in axes.get_children()]
        self._frame_artists = [artist for artist in children if artist not in static_artists]
        walls = [axes.images[0] for axes in self._panels]
        foreground = sorted([*self._frame_artists, *walls], key=Artist.get_zorder)
        return [*(axes.patch for axes in self._panels), *foreground, self._title]

    def _draw_layers(self, frame: Frame) -> None:
        if frame.filaments is not None:
            layers.draw_gas(self._truth_axes, frame.filaments)
        layers.draw_truth(self._truth_axes, self._result.truth)
        layers.draw_posterior(self._belief_axes, frame)
        if frame.wind_map and self._wind_scale:
            layers.draw_wind(self._belief_axes, frame.wind_map, self._wind_scale)
        self._tracks.draw_paths(self._belief_axes, frame.time)
        self._tracks.draw_signals(self._belief_axes, frame.time)
        for axes in self._panels:
            self._tracks.draw_robots(axes, frame.time)

    def _add_legend(self, has_gas: bool) -> None:
        handles = layers.create_legend_handles(has_gas)
        self.canvas.figure.legend(
            list(handles.values()),
            list(handles),
            loc="lower center",
            ncol=len(handles),
            frameon=False,
            columnspacing=1.0,
            handletextpad=0.4,
        )

    def _add_color_bar(self) -> None:
        scale, figure = self._tracks.signal_scale, self.canvas.figure
        if not scale.excesses.any():
            return
        panel, width = self._belief_axes.get_position(), figure.get_figwidth()
        axes = figure.add_axes(
            (panel.x1 + _PANEL_GAP / width, panel.y0, _COLOR_BAR_WIDTH / width, panel.height)
        )
        colors = ScalarMappable(
            LogNorm(scale.minimum, scale.maximum),
            LinearSegmentedColormap.from_list("signal", SIGNAL_COLORS),
        )
        figure.colorbar(
            colors,
            axes,
            ticks=LogLocator(subs=(1, 3)),
            format="%g",
            label="dots: reading above background",
        )
        axes.yaxis.set_minor_locator(NullLocator())

    def _add_wind_key(self, frame: Frame) -> None:
        if frame.wind_map and (scale := self._wind_scale):
            arrows = layers.draw_wind(self._belief_axes, frame.wind_map, scale)
            width, height = self.canvas.figure.get_size_inches()
            label = f"estimated wind, {scale.speed:g} m/s"
            self._belief_axes.quiverkey(
                arrows,
                1 - _WIND_KEY_OFFSET[0] / width,
                _WIND_KEY_OFFSET[1] / height,
                scale.speed,
                label,
                coordinates="figure",
                labelpos="E",
            )
            arrows.set_visible(False)  # it only gives the key its scale


def _create_figure(bounds: Bounds, panel_count: int) -> Figure:
    """Return a figure with `panel_count` axes in a row, each in the proportions of `bounds`."""
    aspect_ratio = np.clip((bounds[3] - bounds[1]) / (bounds[2] - bounds[0]), 0.3, 1.0)
    panel_width = _SINGLE_PANEL_WIDTH if panel_count == 1 else _DOUBLE_PANEL_WIDTH
    width = _LEFT_MARGIN + panel_count * (panel_width + _PANEL_GAP) - _PANEL_GAP + _RIGHT_MARGIN
    height = _BOTTOM_MARGIN + aspect_ratio * panel_width + _TOP_MARGIN
    figure = Figure((width, height), dpi=90)
    figure.subplots_adjust(
        _LEFT_MARGIN / width,
        _BOTTOM_MARGIN / height,
        1 - _RIGHT_MARGIN / width,
        1 - _TOP_MARGIN / height,
        _PANEL_GAP / panel_width,
    )
    figure.subplots(1, panel_count)
    return figure


def draw_walls(axes: Axes, region: Region, bounds: Bounds) -> None:
    """Shade everything in `bounds` that is outside `region`, and set the axis limits and labels."""
    longer_side = max(bounds[2] - bounds[0], bounds[3] - bounds[1])
    pixel_grid = Grid.from_bounds(bounds, longer_side / _WALL_IMAGE_SIZE)
    is_wall = region.compute_clearance(pixel_grid.centres).reshape(pixel_grid.shape) < 0
    axes.imshow(
        ListedColormap(["none", _WALL_COLOR])(is_wall.astype(int), bytes=True),
        interpolation="nearest",
        extent=_bounds_to_extent(pixel_grid.bounds),
        origin="lower",
        zorder=2,
    )
    axes.set(xlim=bounds[::2], ylim=bounds[1::2], xlabel="x, m", ylabel="y, m")


def _bounds_to_extent(bounds: Bounds) -> tuple[float, float, float, float]:
    min_x, min_y, max_x, max_y = bounds
    return min_x, max_x, min_y, max_y
