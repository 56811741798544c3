"""Measure the CPU time of `field_posterior` for one second of readings and one Belief.

python -m benchmarks.field_speed
"""

import time

import numpy as np

from benchmarks.markdown import print_header, print_row
from sourceseek_ros import api
from sourceseek_ros.arrays import FloatArray

DURATION = 60  # s of readings in each case
CASES = [(200, 1), (200, 200), (1000, 200)]  # cells per side, readings per second
WIND = np.array([0.5, 0])  # m/s


def measure_cpu_milliseconds(cells_per_side: int, rate: int, wind: FloatArray | None) -> float:
    """Return the CPU time per second of readings, at `rate` readings per second."""
    side_length, rng = cells_per_side / 10, np.random.default_rng(0)
    overrides = {"map": "", "area.box": [0, 0, side_length, side_length], "grid.resolution": 0.1}
    pipeline = api.load("turbulent_room", overrides, estimator="field_posterior").create_pipeline(0)
    start_time = time.process_time()
    for index in range(DURATION * rate):
        reading_time = index / rate
        # The sensor zigzags upwind across a plume whose source is at (5, 10).
        x, y = 8 - reading_time / 20, 10 + np.sin(reading_time / 3)
        plume_width = 0.1 + 0.2 * (x - 5)
        concentration = 100 * np.exp(-(((y - 10) / plume_width) ** 2) / 2) * rng.exponential()
        value = concentration + rng.normal()
        pipeline.add_reading(
            api.Reading(np.array([x, y]), value, reading_time, 1 / rate, wind=wind)
        )
        if index % rate == 0:
            pipeline.get_belief()
            pipeline.is_finished()
    return 1000 * (time.process_time() - start_time) / DURATION


def main() -> None:
    print_header("cells", "readings a second", "with an anemometer, ms", "without, ms")
    for cells_per_side, rate in CASES:
        times = [measure_cpu_milliseconds(cells_per_side, rate, wind) for wind in (WIND, None)]
        print_row(f"{cells_per_side} x {cells_per_side}", rate, *(f"{ms:.0f}" for ms in times))


if __name__ == "__main__":
    main()
