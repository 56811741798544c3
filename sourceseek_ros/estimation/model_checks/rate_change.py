"""The alternative to a source in which a sensor's background changes in time."""

import math
from typing import NamedTuple

import numpy as np

from sourceseek_ros.estimation.model_checks.count_table import CountTable
from sourceseek_ros.models.sensors.poisson import GammaBackground, discount_overdispersion

_STEP_PROBABILITY = 0.3  # that a background steps in a search; high, since a miss is a false source
_MIN_CLEAR_RATIO = 2.0  # of the two rates; an uneven background alone gives up to 1.5
_MIN_CLEAR_LENGTH = 20  # measurements after a step; fewer may be the flank of a source


class RateChange(NamedTuple):
    """The most probable step in one sensor's rate."""

    sensor_id: int
    log_bayes_factor: float  # of a rate that may step at any time, over a constant one
    time: float  # s, of the first measurement after the step
    elapsed_time: float  # s, from the first measurement to `time`
    size: float  # 1/s
    is_clear: bool  # large and lasting


def find_rate_changes(
    table: CountTable, prior: GammaBackground, max_count: float
) -> list[RateChange]:
    """Return one for each sensor with two counts. See `discount_overdispersion` for `max_count`."""
    order = table.times.argsort()
    sensor_ids, row_counts = np.unique(table.sensor_ids, return_counts=True)
    return [
        _find_rate_change(
            table.select_rows(order[table.sensor_ids[order] == id_]), prior, max_count
        )
        for id_ in sensor_ids[row_counts > 1]
    ]


def _find_rate_change(table: CountTable, prior: GammaBackground, max_count: float) -> RateChange:
    weights = discount_overdispersion(table.weights, table.counts, max_count)
    sums = (weights * [table.counts, table.exposures]).cumsum(axis=1)
    before, after = sums[:, :-1], np.maximum(sums[:, -1:] - sums[:, :-1], np.finfo(float).tiny)
    log_factors = prior.compute_log_evidence(*before) + prior.compute_log_evidence(*after)
    log_factors -= prior.compute_log_evidence(*sums[:, -1])
    log_step = np.logaddexp.reduce(log_factors) + math.log(_STEP_PROBABILITY / len(log_factors))
    index = int(log_factors.argmax())
    rates = [counts[index] / exposures[index] for counts, exposures in (before, after)]
    return RateChange(
        table.sensor_ids.item(0),
        float(np.logaddexp(math.log1p(-_STEP_PROBABILITY), log_step)),
        table.times.item(index + 1),
        table.times.item(index + 1) - table.times.item(0),
        float(rates[1] - rates[0]),
        max(rates) > _MIN_CLEAR_RATIO * min(rates) and len(table) - index > _MIN_CLEAR_LENGTH,
    )
