"""The replay of a mission's readings into a new pipeline, after a restart or on a new map."""

import math
import time
from collections.abc import Iterator, Sequence

from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.region import Region
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.types.reading import Reading

# The newest readings are fitted on the usual schedule. A declaration needs consecutive fits that
# agree, so a map that changes more often than the fits would otherwise prevent it.
_SEQUENTIAL_DURATION = 25.0  # s; two of the longest intervals between fits


class Replay:
    """Can run in slices, between which `readings` may grow.

    Raises BadInput if the estimator cannot use the map of `scenario`.
    """

    def __init__(
        self, scenario: Scenario, geofence: Region | None, readings: Sequence[Reading]
    ) -> None:
        start_time = time.monotonic()
        self.scenario, self._readings = scenario, readings
        self.pipeline = scenario.create_pipeline(scenario.general.seed, geofence)
        self.errors: dict[int, BadInput] = {}  # of the rejected readings, by index
        self._next_index, self._previous_length = 0, len(readings)
        self._min_end_index, self._deadline = 0, math.inf  # of the current slice
        self.duration = time.monotonic() - start_time  # s of computation so far

    def run_slice(self, max_duration: float = math.inf) -> bool:
        """Add readings for about `max_duration` seconds. Return whether all have been added.

        A slice adds more readings than have arrived since the previous one, so the replay ends.
        """
        start_time, readings = time.monotonic(), self._readings
        self._min_end_index = self._next_index + len(readings) - self._previous_length + 1
        self._previous_length, self._deadline = len(readings), start_time + max_duration
        while self._can_continue():
            try:
                self.pipeline.add_readings(self._iterate_until(self._get_bulk_end_time()))
                for reading in self._iterate_until(math.inf):
                    self.pipeline.add_reading(reading)
            except BadInput as error:
                self.errors[self._next_index - 1] = error
        self.duration += time.monotonic() - start_time
        return self._next_index == len(readings)

    def _get_bulk_end_time(self) -> float:
        return self._readings[-1].time - _SEQUENTIAL_DURATION

    def _can_continue(self) -> bool:
        index = self._next_index
        has_time = index < self._min_end_index or time.monotonic() < self._deadline
        return index < len(self._readings) and has_time

    def _iterate_until(self, end_time: float) -> Iterator[Reading]:
        """Yield the slice's next readings, until one is later than `end_time`."""
        while self._can_continue() and not self._readings[self._next_index].time > end_time:
            self._next_index += 1
            yield self._readings[self._next_index - 1]
