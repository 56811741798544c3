"""The layers of one frame of a search plot, and their legend."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from matplotlib.quiver import Quiver

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.types.estimate import Source
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.wind_samples import WindSamples
from sourceseek_ros.visualization.recording import Frame
from sourceseek_ros.visualization.scales import WindScale, compute_signal_scale

POSTERIOR_COLORMAP = ListedColormap(colormaps["OrRd"](np.linspace(0, 0.75, 16)))
_GAS_COLOR, _TRUTH_COLOR, _WIND_COLOR = "#43a047", "#ffd600", "#607d8b"
_ROBOT_COLOR, _ESTIMATE_COLOR = "#1565c0", "#00897b"
_MIN_PEAK_RATIO = 10.0  # times the mean probability for the full colour, so a flat prior is pale
_ARROW_WIDTH = 0.045  # of the length of the reference arrow
_MAX_SIGNAL_COUNT = 5000  # dots; bounds the time to draw a frame
_MAX_THICK_PATH_LENGTH = 2000  # readings; a longer path is thin, or it would hide the posterior


class Tracks:
    """The robots' paths and readings."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._positions = np.array([reading.position[:2] for reading in readings])
        self._times, self._robots = np.array([(r.time, r.robot) for r in readings]).T
        self.signal_scale = compute_signal_scale(readings)
        indices = np.flatnonzero(self.signal_scale.excesses)
        indices = indices[:: 1 + len(indices) // _MAX_SIGNAL_COUNT]
        self._signal_indices = indices[np.argsort(self.signal_scale.excesses[indices])]

    def draw_robots(self, axes: Axes, time: float) -> None:
        for path in self._list_paths(time):
            axes.plot(*path[-1], "o", ms=9, mfc=_ROBOT_COLOR, mec="white", zorder=5)

    def draw_paths(self, axes: Axes, time: float) -> None:
        for path in self._list_paths(time):
            line_width = 1.2 if len(path) < _MAX_THICK_PATH_LENGTH else 0.2
            axes.plot(*path.T, color=_ROBOT_COLOR, lw=line_width, zorder=3)
            axes.plot(*path[0], "s", ms=6, mfc="white", mec=_ROBOT_COLOR, mew=1.5, zorder=3)

    def draw_signals(self, axes: Axes, time: float) -> None:
        """Draw the readings up to `time` that stand out from the noise, the highest on top."""
        excesses = self.signal_scale.excesses
        indices = self._signal_indices[self._times[self._signal_indices] <= time]
        colors = self.signal_scale.compute_colors(excesses[indices])
        x, y = self._positions[indices].T
        axes.scatter(x, y, s=20, facecolors=colors, lw=0, zorder=4)

    def _list_paths(self, time: float) -> list[FloatArray]:
        is_past = self._times <= time
        robots = np.unique(self._robots[is_past])
        return [self._positions[is_past & (self._robots == robot)] for robot in robots]


def draw_posterior(axes: Axes, frame: Frame) -> None:
    probability, (left, bottom, right, top) = frame.probability, frame.grid.bounds
    peak = max(probability.max(), min(_MIN_PEAK_RATIO * probability.mean(), 1))
    intensity: FloatArray = np.sqrt(probability / peak)
    axes.imshow(
        intensity,
        POSTERIOR_COLORMAP,
        vmin=0,
        vmax=1,
        extent=(left, right, bottom, top),
        origin="lower",
        interpolation="nearest",
    )


def draw_gas(axes: Axes, filaments: FloatArray) -> None:
    centres, diameters = filaments[:, :2], 2 * filaments[:, 2]
    discs = EllipseCollection(
        diameters, diameters, 0, units="xy", offsets=centres, facecolor=_GAS_COLOR, alpha=0.12
    )
    discs.set_offset_transform(axes.transData)
    axes.add_collection(discs)


def draw_wind(axes: Axes, wind_map: WindSamples, scale: WindScale) -> Quiver:
    return axes.quiver(
        *wind_map.positions.T,
        *wind_map.velocities.T,
        color=_WIND_COLOR,
        pivot="middle",
        units="xy",
        scale_units="xy",
        scale=scale.speed / scale.length,
        width=_ARROW_WIDTH * scale.length,
        headwidth=4,
        zorder=1.5,
    )


def draw_truth(axes: Axes, positions: FloatArray) -> None:
    axes.plot(*positions.T, "*", ms=15, mfc=_TRUTH_COLOR, mec="black", mew=0.7, zorder=6)


def draw_estimate(axes: Axes, sources: Sequence[Source]) -> None:
    for source in sources:
        x, y = source.position.tolist()
        circle = Circle((x, y), source.radius_95, fill=False, ec=_ESTIMATE_COLOR, lw=2.5, zorder=7)
        axes.add_patch(circle)


def create_legend_handles(has_gas: bool) -> dict[str, Artist]:
    """Return a handle for each label."""
    return {
        "true source": Line2D([], [], marker="*", ms=12, mfc=_TRUTH_COLOR, mec="black", ls=""),
        **({"gas": Patch(color=_GAS_COLOR, alpha=0.5)} if has_gas else {}),
        "robot and path": Line2D([], [], color=_ROBOT_COLOR, marker="o"),
        "start": Line2D([], [], marker="s", mfc="white", mec=_ROBOT_COLOR, mew=1.5, ls=""),
        "probable source": Patch(color=POSTERIOR_COLORMAP(0.7)),
        "answer, 95% radius": Line2D(
            [], [], marker="o", ms=10, mfc="none", mec=_ESTIMATE_COLOR, mew=2, ls=""
        ),
    }
