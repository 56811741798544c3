"""The counter, and the Poisson formulas that all estimators share.

Throughout, n is an observed count and m is its mean.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, pdtrc, xlogy

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.models.sensors.base import Sensor
from sourceseek_ros.settings import setting

FIELD_MODEL_MAX_COUNT = 25.0  # 1 / 0.2^2: a field model predicts a real rate to about 20%

_MIN_RATE = 1e-30  # 1/s; an outlier makes distant cells unlikely, but never impossible
_MAX_MEAN = 1e15  # counts; a float holds larger integers inexactly
_MIN_COUNT = 1e-9  # replaces n = 0 inside the logarithm of n ln(n / m)
_OUTCOME_BIN_EDGES = (0, 1, 2, 3, 5, 8, 13, 21, 40, 100)  # inclusive; the last bin is unbounded
_MAX_SUMMED_COUNT = 13  # up to here, summing the mass function is faster than SciPy's pdtrc
_MIN_TAIL_PROBABILITY = 1e-9  # smaller tails are not evaluated further


def compute_count_probability(count: float, mean: FloatArray) -> FloatArray:
    """Return the probability mass m^n exp(-m) / n!."""
    return np.exp(xlogy(count, mean) - mean - gammaln(count + 1))


def compute_count_log_likelihood(count: float, mean: FloatArray) -> FloatArray:
    """Return n ln(m) - m, the log probability without its constant term -ln(n!)."""
    return count * np.log(mean) - mean if count else -mean


def compute_half_deviance(counts: FloatArray, means: FloatArray) -> FloatArray:
    """Return ln p(n | n) - ln p(n | m) = n ln(n / m) - n + m.

    This negative log likelihood is 0 at m = n, so it stays accurate in float32 at large counts.
    It is proportional to the exposure, so rates give the value for 1 s.
    """
    return counts * np.log(np.maximum(counts, _MIN_COUNT) / means) - counts + means


def compute_pearson_residuals(
    counts: FloatArray, means: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return (n - m) / std and 1 / std, where the variance is m / `weights`."""
    inverse_stds = np.sqrt(weights / means)
    return inverse_stds * (counts - means), inverse_stds


def discount_overdispersion(
    weights: float | FloatArray, counts: FloatArray, max_count: float
) -> FloatArray:
    """Return the likelihood exponents `weights` / (1 + n / `max_count`).

    A relative error e in the predicted rate multiplies the variance of n by 1 + e^2 n. However
    large n is, it then carries the information of at most `max_count` = 1 / e^2 counts.
    """
    return weights / (1 + counts / max_count)


def sum_log_gains(counts: FloatArray, profiles: FloatArray, ratios: FloatArray) -> FloatArray:
    """Return sum n ln(1 + r g) over the readings, in the notation of `GammaBackground`.

    `counts` is (readings,), `profiles` (readings, ...), and the result (..., len(ratios)).
    """
    is_nonzero = counts > 0
    log_gains = np.log(1 + profiles[is_nonzero][..., None] * ratios)
    return np.tensordot(counts[is_nonzero], log_gains, 1)


@dataclass
class GammaBackground:
    """An unknown background rate B, marginalized exactly under a conjugate Gamma(a, b) prior.

    A reading of exposure t has n ~ Poisson(t B (1 + r g)), where g is the field's profile at the
    sensor and r is the ratio of the source's strength to B. The defaults are the prior.
    """

    count: float = 0.5  # N = a + sum n; a = 1/2 is the Jeffreys prior
    exposure: float = 0.01  # s; T = b + sum t, with b negligible beside one reading

    def add_counts(self, count: float, exposure: float) -> None:
        """Add the totals of some readings. Negative totals remove them."""
        self.count += count
        self.exposure += exposure

    def compute_log_evidence(self, counts: FloatArray, exposures: FloatArray) -> FloatArray:
        """Return ln p(further readings | r = 0) from their totals, without n ln(t) - ln(n!)."""
        shapes = self.count + counts
        log_normalizer = self.count * np.log(self.exposure) - gammaln(self.count)
        return log_normalizer + gammaln(shapes) - shapes * np.log(self.exposure + exposures)

    def compute_mean_rate(self, source_exposures: FloatArray, ratios: FloatArray) -> FloatArray:
        """Return the posterior mean of B, N / (T + r G), for `source_exposures` G = sum t g."""
        return self.count / (self.exposure + ratios * source_exposures)

    def compute_log_bayes_factors(
        self,
        log_gains: FloatArray,
        source_exposures: FloatArray,
        ratios: FloatArray,
        log_prior: float | FloatArray = 0.0,
    ) -> FloatArray:
        """Return ln(p(counts | r) / p(counts | r = 0)) + `log_prior` for each of `ratios`.

        The log Bayes factor is `log_gains` - N ln(1 + r G / T), where `log_gains` comes from
        `sum_log_gains` and `source_exposures` is G = sum t g. All arguments broadcast.
        """
        # In float32 and in place: this runs on every hypothesis after every reading.
        terms = np.log1p((source_exposures / self.exposure).astype(np.float32) * ratios)
        terms *= -self.count
        terms += log_prior
        return log_gains + terms


@dataclass(frozen=True)
class PoissonSettings:
    background: float = setting(0.0, "Count rate with no source.", unit="1/s", minimum=0)


class PoissonSensor(Sensor):
    """value ~ Poisson(exposure * (signal + background))."""

    Settings = PoissonSettings
    settings: PoissonSettings
    is_counter = True

    def sample_value(self, signal: float, exposure: float, rng: np.random.Generator) -> float:
        mean = exposure * (signal + self.settings.background)
        if not mean <= _MAX_MEAN:
            raise BadInput(
                f"the world's mean count per reading must be at most {_MAX_MEAN:g}, got "
                f"{mean:.3g}: reduce the source's strength, or give the field a core radius"
            )
        return float(rng.poisson(mean))

    def compute_log_likelihood(
        self, value: float, signal: FloatArray, exposure: float
    ) -> FloatArray:
        return compute_count_log_likelihood(value, self._compute_mean(signal, exposure))

    def compute_outcome_probabilities(self, signal: FloatArray, exposure: float) -> FloatArray:
        mean = self._compute_mean(signal, exposure).astype(float)
        tails = np.zeros((len(_OUTCOME_BIN_EDGES), *mean.shape))  # P(count > edge)
        tails[0] = tail = -np.expm1(-mean)
        probability = np.exp(-mean)
        for index, (lower, upper) in enumerate(itertools.pairwise(_OUTCOME_BIN_EDGES), start=1):
            if upper <= _MAX_SUMMED_COUNT:
                for count in range(lower + 1, upper + 1):
                    probability *= mean / count
                    tail -= probability
                tails[index] = tail
            else:
                is_significant = tails[index - 1] > _MIN_TAIL_PROBABILITY
                tails[index, is_significant] = pdtrc(upper, mean[is_significant])
        return np.maximum(-np.diff(tails, axis=0, prepend=1, append=0), 0)

    def _compute_mean(self, signal: FloatArray, exposure: float) -> FloatArray:
        return (signal + (self.settings.background + _MIN_RATE)) * exposure
