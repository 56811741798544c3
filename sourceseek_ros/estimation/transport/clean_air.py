"""What clean air says about the source, while no gas has been measured."""

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.estimation.transport.mesh import Mesh
from sourceseek_ros.estimation.transport.streamlines import create_transition_matrix

_PLUME_LENGTH = 24  # cells over which gas is followed downwind
_SURVIVAL_FRACTION = 0.96  # of leaks whose gas is still detected one cell further downwind
_CLEAN_DISTANCE = 8.0  # cells within which clean air lowers the probability in any direction
_MIN_LIKELIHOOD = 0.02  # of a cell in which clean air was measured
_CROSSING_DISTANCE = 1.0  # cells from a measurement, within which a plume is detected
_CROSSING_PROBABILITY = 0.9  # of that detection; the wind map may be wrong, or a puff missed


def compute_clean_log_likelihoods(mesh: Mesh, counts: FloatArray, winds: FloatArray) -> FloatArray:
    """Return ln p(no gas | a source in each cell), given `counts` measurements in each cell."""
    limit = _CLEAN_DISTANCE * mesh.cell_size
    gaps = mesh.compute_distances(np.flatnonzero(counts), limit) / mesh.cell_size
    likelihoods = (gaps / _CLEAN_DISTANCE).clip(_MIN_LIKELIHOOD, 1)
    if winds.any():
        transitions, is_crossing = create_transition_matrix(mesh, winds), gaps <= _CROSSING_DISTANCE
        detections = is_crossing.astype(float)
        for _ in range(_PLUME_LENGTH):
            detections = np.maximum(is_crossing, _SURVIVAL_FRACTION * (transitions @ detections))
        likelihoods *= 1 - _CROSSING_PROBABILITY * detections
    return np.log(likelihoods)
