"""A counter's measurements as columns, for tests that compare many of them at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray, IntArray
from sourceseek_ros.types.measurement import Measurement
from sourceseek_ros.types.reading import MAX_SENSOR_COUNT


def get_sensor_id(measurement: Measurement) -> int:
    """Return an integer that is unique among the sensors of a team."""
    return measurement.robot * MAX_SENSOR_COUNT + measurement.sensor


@dataclass(frozen=True)
class CountTable:
    """One row for each measurement."""

    positions: FloatArray  # (n, 2), m
    times: FloatArray  # s
    counts: FloatArray
    exposures: FloatArray  # s
    weights: FloatArray  # likelihood exponents
    sensor_ids: IntArray
    is_saturated: BoolArray

    @classmethod
    def from_measurements(cls, measurements: Sequence[Measurement]) -> "CountTable":
        rows = [
            (
                *m.position.tolist(),
                m.time,
                m.value,
                m.exposure,
                m.weight,
                get_sensor_id(m),
                m.saturated,
            )
            for m in measurements
        ]
        table = np.array(rows, float).reshape(-1, 8)
        times, counts, exposures, weights, sensor_ids, flags = table[:, 2:].T
        return cls(
            table[:, :2], times, counts, exposures, weights, sensor_ids.astype(int), flags > 0
        )

    def __len__(self) -> int:
        return len(self.times)

    def select_rows(self, rows: IntArray | BoolArray | slice) -> "CountTable":
        return CountTable(*(getattr(self, field.name)[rows] for field in fields(self)))
