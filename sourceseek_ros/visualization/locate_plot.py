"""Plots the readings of a log, the fitted field and the posterior."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.batch.posterior import BatchPosterior
from sourceseek_ros.locate import Located
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.visualization.scales import compute_wind_scale
from sourceseek_ros.visualization.search_layers import POSTERIOR_COLORMAP, draw_wind
from sourceseek_ros.visualization.search_plot import draw_walls

_MAX_PLOTTED_READINGS = 20_000  # bounds the drawing time
_FIELD_IMAGE_SIZE = 200  # pixels along each side
_MAP_MARGIN = 1.0  # of the readings' extent, within which the map is shown
_WALL_MARGIN = 0.3  # m, so that the outer walls are visible
_POSTERIOR_COLOR, _ESTIMATE_COLOR = "#d81b60", "#00695c"
_WIND_KEY_POSITION = 0.96, 0.025  # in fractions of the figure
_COLORMAP = "YlGnBu"


def save_locate_plot(path: Path, located: Located) -> None:
    """Save two panels: the readings, and the fit with its posterior. Both show a map's walls."""
    _, posterior, belief = located.declaration
    figure = Figure((11, 5.6), dpi=100, layout="constrained")
    readings_axes, fit_axes = panels = figure.subplots(1, 2, sharex=True, sharey=True)

    # A long log is subsampled. The order is ascending, so that the highest values are on top.
    readings = located.log.readings
    stride = len(readings.values) // _MAX_PLOTTED_READINGS + 1
    indices = np.argsort(readings.values)[::-stride][::-1]
    values = readings.values[indices]
    norm = _create_color_norm(values)
    markers = readings_axes.scatter(
        *readings.positions[indices].T, 14, values, cmap=_COLORMAP, norm=norm
    )
    figure.colorbar(markers, ax=fit_axes, label="value", shrink=0.8)

    lower, upper = _compute_view_corners(located)
    if posterior:
        _draw_posterior(fit_axes, posterior, lower, upper, norm)
    elif belief:
        _draw_belief(fit_axes, belief)
    if belief and belief.wind_map:
        scale = compute_wind_scale(belief.wind_map)
        arrows = draw_wind(fit_axes, belief.wind_map, scale)
        label = f"estimated wind, {scale.speed:g} m/s"
        fit_axes.quiverkey(
            arrows, *_WIND_KEY_POSITION, scale.speed, label, labelpos="W", coordinates="figure"
        )
    for index, source in enumerate(located.declaration.estimate.sources):
        x, y = source.position.tolist()
        for axes in panels:
            circle = Circle(
                (x, y), source.radius_95, fill=False, ec=_ESTIMATE_COLOR, lw=2, zorder=4
            )
            axes.add_patch(circle).set_label(None if index else "95% radius")
    if located.sources:
        if located.map:  # the view has no margin, so a legend inside it could hide the source
            figure.legend(
                *fit_axes.get_legend_handles_labels(),
                loc="lower left",
                markerscale=4,
                ncol=2,
                frameon=False,
            )
        else:
            fit_axes.legend(loc="upper left", markerscale=4)

    x_label, y_label = _format_axis_labels(located)
    fit_title = "Fitted field" if posterior else "Probability of the source" if belief else "No fit"
    for axes, title in zip(panels, ("Readings", fit_title)):
        if located.map:
            draw_walls(axes, located.map, (lower[0], lower[1], upper[0], upper[1]))
        axes.set(xlim=(lower[0], upper[0]), ylim=(lower[1], upper[1]), aspect=1, title=title)
        axes.set(xlabel=x_label, facecolor="#e8e8e8")
    readings_axes.set_ylabel(y_label)
    if located.map:
        figure.supxlabel(" ")  # reserves a row for the legend and the wind's key
    title = located.format_summary().splitlines()[0]
    if located.found and len(located.sources) > 1:
        title = f"{len(located.sources)} sources found"
    figure.suptitle(title, wrap=True)
    figure.savefig(path)


def _create_color_norm(sorted_values: FloatArray) -> Normalize:
    """Return a compressive scale that clips the lowest third of `sorted_values`."""
    min_value, max_value = sorted_values[len(sorted_values) // 3], sorted_values[-1]
    return PowerNorm(0.4, min_value, max_value if max_value > min_value else min_value + 1, True)


def _format_axis_labels(located: Located) -> tuple[str, str]:
    if located.log.tangent_plane is None:
        return "x, m", "y, m"
    lon, lat = located.log.tangent_plane.origin
    return f"m east of lon {lon:.6f}", f"m north of lat {lat:.6f}"


def _compute_view_corners(located: Located) -> tuple[FloatArray, FloatArray]:
    """Return a square around the detections and the source, or all readings if there is no fit.

    With a map, it is the part of the map near the readings.
    """
    posterior, points = located.declaration.posterior, located.log.readings.positions
    if located.map:
        points = np.vstack([points, *(s.position for s in located.declaration.estimate.sources)])
        margin = _MAP_MARGIN * max(np.ptp(points, axis=0).max(), 1.0)
        lower, upper = np.reshape(located.map.bounds, (2, 2))
        lower = np.clip(lower, points.min(axis=0) - margin, points.min(axis=0))
        upper = np.clip(upper, points.max(axis=0), points.max(axis=0) + margin)
        return lower - _WALL_MARGIN, upper + _WALL_MARGIN
    if posterior:
        sources, bins = located.declaration.estimate.sources, posterior.bins
        corners = [s.position + np.array([[-1], [1]]) * s.radius_95 for s in sources]
        detection_positions = bins.positions[posterior.fit.model.likelihood.is_detection]
        points = np.vstack([bins.origin + detection_positions, *corners])
    lower, upper = points.min(axis=0), points.max(axis=0)
    centre, half_side = (lower + upper) / 2, 0.65 * (upper - lower).max() or 1.0
    return centre - half_side, centre + half_side


def _draw_belief(axes: Axes, belief: Belief) -> None:
    left, bottom, right, top = belief.grid.bounds
    extent, norm = (left, right, bottom, top), PowerNorm(0.5, 0)
    axes.imshow(belief.probability, POSTERIOR_COLORMAP, norm, extent=extent, origin="lower")


def _draw_posterior(
    axes: Axes, posterior: BatchPosterior, lower: FloatArray, upper: FloatArray, norm: Normalize
) -> None:
    """Draw the fitted field between the corners `lower` and `upper`, and the particles."""
    origin = posterior.bins.origin
    xs, ys = np.meshgrid(*(np.linspace(lower, upper, _FIELD_IMAGE_SIZE) - origin).T)
    signal = posterior.predict_values(np.column_stack([xs.ravel(), ys.ravel()])).reshape(xs.shape)
    extent = lower[0], upper[0], lower[1], upper[1]
    axes.imshow(signal, _COLORMAP, norm, extent=extent, origin="lower")
    positions = origin + np.vstack([source.positions for source in posterior.sources])
    axes.plot(*positions.T, ".", ms=2, color=_POSTERIOR_COLOR, alpha=0.6, label="posterior")
