"""Snapshots of a running search, from which its plot and animation are drawn."""

from collections.abc import Callable
from typing import NamedTuple

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.grid import Grid
from sourceseek_ros.types.belief import Belief
from sourceseek_ros.types.wind_samples import WindSamples

_MAX_FRAMES = 100  # bounds the memory, and the time to draw the animation


class Frame(NamedTuple):
    time: float  # s, of the latest reading
    grid: Grid
    probability: FloatArray
    filaments: FloatArray | None  # rows of x, y and radius; None if the world has none
    wind_map: WindSamples | None


class Recording:
    """Evenly spaced frames. The spacing doubles whenever their count exceeds _MAX_FRAMES."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._step_count = 0
        self._steps_per_frame = 1

    def record_step(
        self,
        get_belief: Callable[[], Belief],
        get_filaments: Callable[[], FloatArray | None],
        is_last: bool,
    ) -> None:
        """Count one step. The getters are called only if the step is stored as a frame."""
        if is_last or self._step_count % self._steps_per_frame == 0:
            belief = get_belief()
            time = max(reading.time for reading in belief.latest.values())
            self.frames.append(
                Frame(time, belief.grid, belief.probability, get_filaments(), belief.wind_map)
            )
        self._step_count += 1
        if len(self.frames) > _MAX_FRAMES and not is_last:
            self.frames = self.frames[::2]
            self._steps_per_frame *= 2
