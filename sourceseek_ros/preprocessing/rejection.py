"""The tests that reject samples, in order, and the count of what they rejected."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sourceseek_ros.arrays import BoolArray, FloatArray
from sourceseek_ros.preprocessing.faulty_values import (
    find_dropouts,
    find_error_codes,
    find_stuck_values,
)
from sourceseek_ros.preprocessing.series import MIN_SERIES_LENGTH, Quantity, Series
from sourceseek_ros.preprocessing.spikes import find_spikes
from sourceseek_ros.types.finding import Finding, FindingKind


def find_faults(series: Series, quantity: Quantity, has_lag: bool) -> dict[FindingKind, BoolArray]:
    """Return a mask of the samples with each fault. Each test sees what the earlier ones left."""
    tests: dict[FindingKind, Callable[[Series], BoolArray]] = {
        FindingKind.DROPOUT: partial(find_dropouts, quantity=quantity),
        FindingKind.STUCK_VALUE: partial(find_stuck_values, quantity=quantity),
        FindingKind.ERROR_CODE: find_error_codes,
        FindingKind.SPIKE: partial(find_spikes, quantity=quantity, has_lag=has_lag),
    }
    faults, is_valid = {}, np.ones(len(series.values), bool)
    for kind, find_samples in tests.items():
        if (
            is_valid.sum() >= MIN_SERIES_LENGTH
            and (mask := find_samples(series.select(is_valid))).any()
        ):
            faults[kind] = np.zeros_like(is_valid)
            faults[kind][is_valid] = mask
            is_valid &= ~faults[kind]
    return faults


class RejectionCounter:
    """Makes one finding for each kind of fault, with its latest value or its highest spike."""

    def __init__(self) -> None:
        self.findings: dict[FindingKind, Finding] = {}

    def add_values(self, kind: FindingKind, values: FloatArray, reading_count: int) -> None:
        value = values.item(-1)
        previous = self.findings.get(kind, Finding(kind, {"count": 0, "value": value})).values
        if kind is FindingKind.SPIKE:
            value = max(float(values.max()), previous["value"])
        count = previous["count"] + reading_count
        self.findings[kind] = Finding(kind, {"count": count, "value": value})
