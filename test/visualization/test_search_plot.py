import numpy as np
from PIL import Image

from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.result import Result
from sourceseek_ros.types.wind_samples import WindSamples
from sourceseek_ros.visualization.recording import Frame
from sourceseek_ros.visualization.search_plot import SearchPlot

WIND_RGB = (0x60, 0x7D, 0x8B)


def test_animation_shows_wind_when_it_is_mapped_and_posterior_despite_dense_gas(tmp_path):
    region = Box(0, 0, 6, 4)
    grid = Grid.from_bounds(region.bounds, 0.5)
    probability = np.zeros(grid.shape)
    probability[4, 6] = 1
    gas = np.tile([3.25, 2.25, 1.0], (100, 1))
    wind_map = WindSamples(grid.centres[::5], np.tile([0.3, 0.1], (len(grid.centres[::5]), 1)))
    frames = [Frame(0, grid, probability, gas, None), Frame(1, grid, probability, gas, wind_map)]
    result = Result(False, (), "", np.empty((0, 2)), 1, 1.0, 0, 0.0, False, 0.0)
    plot = SearchPlot(region, region.bounds, [Reading(np.ones(2), 0.0)], result, "test")
    plot.save_animation(tmp_path / "search.gif", frames)

    wind_pixel_counts = []
    with Image.open(tmp_path / "search.gif") as gif:
        for index in range(len(frames)):
            gif.seek(index)
            pixels = np.asarray(gif.convert("RGB"), int)
            red, green, _ = np.moveaxis(pixels, -1, 0)
            assert ((red > 180) & (green < 70)).sum() > 1000  # the probable cell: 37 x 37 pixels
            wind_pixel_counts.append((np.abs(pixels - WIND_RGB).max(axis=-1) < 12).sum())
    assert wind_pixel_counts[1] > wind_pixel_counts[0] + 300
