"""Detection and inversion of values that fall near gas, such as a metal-oxide resistance."""

from typing import NamedTuple

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.preprocessing.series import estimate_noise

_CLEAN_QUANTILE = 0.85  # of falling values; at least the highest 15% are in clean air
_MAX_OVERSHOOT = 0.25  # of the deepest dip, by which noise and drift may exceed the clean level
_MAX_OVERSHOOT_SIGMAS = 8.0  # a slow sensor in a room full of gas is high too, but it wanders
_MIN_DIP_SIGMAS = 6.0  # below the clean level
_MIN_DIP_PAIR_COUNT = 4  # consecutive pairs of samples in dips; single low samples are glitches
_MAX_RISE_RATIO = 2.5  # of mean squared steps; a slow sensor moves fastest when gas arrives
_MIN_STEP_RATIO = 2.0  # of the steps in dips to those in clean air; gas fluctuates, clean air not
_MIN_RECOVERY = 0.4  # of the deepest dip; a baseline that stepped down does not recover
_MIN_CLEAN_FRACTION = 0.25  # of the samples from the first dip on
_MIN_SPREAD_RATIO = 5.0  # of the dips' depths to those steps; for flat noise it is 3


class Inversion(NamedTuple):
    clean_level: float  # it is its own image
    is_reciprocal: bool  # a resistance becomes a conductance; other values are reflected

    def invert_values(self, values: FloatArray) -> FloatArray:
        if self.is_reciprocal:
            return self.clean_level**2 / values.clip(min=1e-6 * self.clean_level)
        return 2 * self.clean_level - values

    def is_refuted(self, values: FloatArray) -> bool:
        """Return whether `values` rise further above the clean level than drift could take them."""
        rise, depth = values.max() - self.clean_level, self.clean_level - values.min()
        return bool(rise > max(depth, _MIN_DIP_SIGMAS * estimate_noise(values)))


def estimate_inversion(values: FloatArray) -> Inversion | None:
    """Return the inversion if `values` are quiet at their highest, and dip from there and back."""
    clean_level = float(np.quantile(values, _CLEAN_QUANTILE))
    depths, overshoot = clean_level - values, values.max() - clean_level
    is_clean = depths <= overshoot
    # Low values at the start are a warm-up, or a rising sensor before the gas arrived.
    start = is_clean.argmax()
    max_depth = depths[start:].max()
    if overshoot > _MAX_OVERSHOOT * max_depth or depths[:start].max(initial=0) > max_depth / 2:
        return None
    steps = np.diff(values)
    rises, falls = steps[steps > 0], steps[steps < 0]
    if not (len(rises) and len(falls)) or (rises**2).mean() > _MAX_RISE_RATIO * (falls**2).mean():
        return None
    noise = estimate_noise(-values)
    if overshoot > _MAX_OVERSHOOT_SIGMAS * noise:
        return None
    is_dip = depths > max(_MIN_DIP_SIGMAS * noise, 2 * overshoot)
    dip_steps, clean_steps = (steps[mask[1:] & mask[:-1]] for mask in (is_dip, is_clean))
    if min(len(dip_steps), len(clean_steps)) < _MIN_DIP_PAIR_COUNT:
        return None
    clean_step = np.median(np.abs(clean_steps))  # 0 for a saturated sensor
    is_turbulent = np.median(np.abs(dip_steps)) > _MIN_STEP_RATIO * clean_step
    # A smooth plume has no larger steps than noise, but unlike a lower baseline it is not flat.
    is_smooth_plume = (
        is_clean[is_dip.argmax() :].mean() > _MIN_CLEAN_FRACTION
        and np.ptp(np.quantile(depths[is_dip], (0.1, 0.9))) > _MIN_SPREAD_RATIO * clean_step
    )
    later = values[is_dip.argmax() :]
    has_recovered = (later - np.minimum.accumulate(later)).max() > _MIN_RECOVERY * max_depth
    is_gas = clean_step > 0 and has_recovered and (is_turbulent or is_smooth_plume)
    return Inversion(clean_level, bool(values.min() > 0)) if is_gas else None
