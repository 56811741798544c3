"""A synthetic log with its ground truth."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sourceseek_ros.arrays import FloatArray


@dataclass(frozen=True)
class Survey:
    columns: dict[str, FloatArray]  # of the CSV file, by name
    truth: FloatArray  # (n, 2): x and y, or lon and lat if `columns` has those

    @classmethod
    def from_route(
        cls, route: FloatArray, values: FloatArray, truth: FloatArray, period: float = 1.0
    ) -> "Survey":
        times = period * np.arange(len(route))
        columns = {"t": times, "x": route[:, 0], "y": route[:, 1], "value": values}
        return cls(columns, np.reshape(truth, (-1, 2)))

    @property
    def values(self) -> FloatArray:
        return self.columns["value"]

    @property
    def positions(self) -> FloatArray:
        return np.column_stack([self.columns["x"], self.columns["y"]])

    def replace_columns(self, **columns: FloatArray | None) -> "Survey":
        """Return a copy with `columns` added or replaced. None removes a column."""
        merged = self.columns | columns
        return replace(self, columns={k: v for k, v in merged.items() if v is not None})

    def write_csv(self, path: Path) -> None:
        table = np.column_stack(list(self.columns.values()))
        np.savetxt(path, table, "%.11g", ",", header=",".join(self.columns), comments="")
