"""A field of known strength and shape, with neither taken for granted."""

import math

import numpy as np

from sourceseek_ros.arrays import FloatArray, IntArray, compute_norms
from sourceseek_ros.models.fields.base import Field
from sourceseek_ros.models.fields.parametric import ParametricField
from sourceseek_ros.models.signal_table import MIN_SIGNAL

# A shape is three factors. The first stretches the field, as another decay length or an extended
# source does. The others multiply it far along +x and +y, as another wind does.
_STRETCHES, _SKEWS = (0.5, 2.0), (1 / 3, 3.0)
_NOMINAL_SHAPE_PROBABILITY = 0.4
_SKEW_LENGTH = 3.0  # reference distances within which the skew takes effect
_RING = np.array([(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)])
_MIN_OFFSET = 1e-9  # m; gives an offset of 0 a direction


class PerturbedField(ParametricField):
    """The strength is the mean signal at `reference_distance` in m from a source at `centre`."""

    shape_names = ("stretch", "x_skew", "y_skew")
    strength_ratios = np.geomspace(0.5, 30_000, 12)
    initial_leaf_count = 600  # it runs beside a fine grid, and must cost little
    max_effective_count = math.inf  # its evidence is compared with that of the exact model

    def __init__(self, field: Field, centre: FloatArray, reference_distance: float) -> None:
        super().__init__(field.settings, field.region)
        self._field, self._skew_length = field, _SKEW_LENGTH * reference_distance
        signal = field.compute_signal(centre + reference_distance * _RING, centre).mean()
        self.expected_strength: float = max(float(signal), MIN_SIGNAL)

    def discretize_prior(self, has_wind: bool) -> tuple[FloatArray, FloatArray]:
        shapes = [(1.0, 1.0, 1.0), *((stretch, 1.0, 1.0) for stretch in _STRETCHES)]
        shapes += [shape for skew in _SKEWS for shape in ((1.0, skew, 1.0), (1.0, 1.0, skew))]
        probabilities = np.full(len(shapes), (1 - _NOMINAL_SHAPE_PROBABILITY) / (len(shapes) - 1))
        probabilities[0] = _NOMINAL_SHAPE_PROBABILITY
        return np.array(shapes, np.float32), probabilities

    def compute_log_profile(
        self,
        sensor_positions: FloatArray,
        source_positions: FloatArray,
        shapes: FloatArray,
        wind: FloatArray | None,
        blur_radius: float | FloatArray = 0.0,
    ) -> FloatArray:
        offsets = sensor_positions - source_positions + _MIN_OFFSET
        distances = compute_norms(offsets)
        blurred = offsets * (np.hypot(distances, blur_radius) / distances)[..., None]
        stretches = shapes[..., :1]
        indices: IntArray | slice = slice(None)
        if shapes.shape[1:] == (1, 1, 3):  # on a grid, the skewed shapes share one evaluation
            unique, indices = np.unique(stretches.ravel(), return_inverse=True)
            stretches = unique.reshape(-1, 1, 1, 1)
        signal = self._field.compute_signal(
            source_positions + blurred / stretches, source_positions
        )
        log_profile = np.log(np.maximum(signal / self.expected_strength, MIN_SIGNAL))[indices]
        x, y = np.moveaxis(offsets, -1, 0) / np.hypot(distances, self._skew_length)
        return log_profile + np.log(shapes[..., 1]) * x + np.log(shapes[..., 2]) * y

    def compute_signal(
        self, sensor_positions: FloatArray, source_positions: FloatArray
    ) -> FloatArray:
        return (
            self._field.compute_signal(sensor_positions, source_positions) / self.expected_strength
        )
