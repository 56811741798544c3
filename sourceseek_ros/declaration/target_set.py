"""Declaration of any position where the signal reaches `nu`, instead of the source itself."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.declaration.criteria import check_evidence
from sourceseek_ros.declaration.declarer import Declarer
from sourceseek_ros.errors import BadInput
from sourceseek_ros.estimation.base import Estimator
from sourceseek_ros.estimation.model_mixture import ModelMixture
from sourceseek_ros.geometry.pose import compute_distance
from sourceseek_ros.inference.credible_region import create_grid_source
from sourceseek_ros.inference.target_set import compute_target_probability, validate_target_level
from sourceseek_ros.types.estimate import Estimate
from sourceseek_ros.types.measurement import MeasurementUpdate
from sourceseek_ros.types.reading import Reading
from sourceseek_ros.types.reason import Reason

_REFERENCE_DISTANCE = 4.0  # declaration radii, at which a source's signal is clearly lower
_PATH_LENGTH = 400  # measurements; bounds the cost


class TargetSetDeclarer(Declarer):
    """Finishes once a robot is in the target set with probability `declaration.confidence`.

    The answer is that robot's position, with the radius round it that holds the source.
    """

    def __init__(self, estimator: Estimator) -> None:
        super().__init__(estimator)
        if estimator.context.model is None or not estimator.needs_model:
            raise BadInput("nu needs an estimator that has a model")
        self._model = estimator.context.model
        self._latest: Mapping[int, Reading] = {}
        self._path: deque[FloatArray] = deque(maxlen=_PATH_LENGTH)
        if estimator.get_belief().hypotheses is None:  # otherwise the strength is not known
            validate_target_level(self._model, estimator.context.grid)

    def apply_update(self, update: MeasurementUpdate, latest: Mapping[int, Reading]) -> None:
        self._latest, position = latest, update.added[-1].position
        self._path.append(position)
        if not check_evidence(self.estimator.get_log_bayes_factor()):
            self.request = None
        elif self.request is not None:
            is_reached = compute_distance(position, self.request) < self.settings.radius
            self.request = None if is_reached else self.request
        elif isinstance(self.estimator, ModelMixture):
            self.request = self._find_reference_position(position)

    def is_finished(self) -> bool:
        return self._find_best_position()[1] >= self.settings.confidence

    def get_estimate(self) -> Estimate:
        (position, probability), nu = self._find_best_position(), self._model.nu
        if probability < self.settings.confidence:
            reason = check_evidence(self.estimator.get_log_bayes_factor())
            reason = reason or Reason.TARGET_NOT_REACHED
            return Estimate(
                False, super().get_estimate().sources, reason.format_note(nu=nu), reason
            )
        belief = self.estimator.get_belief()
        source = create_grid_source(belief.grid, belief.probability, position)
        note = f"the signal at that position is at least {nu:g}, with probability {probability:.3f}"
        return Estimate(True, (source,), note)

    def _find_reference_position(self, position: FloatArray) -> FloatArray | None:
        """Return an earlier position to measure at again, if `position` seems to be in the set.

        A robot that stays in the target set cannot tell a source from a background that has risen.
        """
        if (
            self._compute_probabilities(self.estimator, position[None]).item()
            < self.settings.confidence
        ):
            return None
        min_distance = _REFERENCE_DISTANCE * self.settings.radius
        earlier = (
            old for old in reversed(self._path) if compute_distance(old, position) > min_distance
        )
        return next(earlier, None)

    def _find_best_position(self) -> tuple[FloatArray, float]:
        """Return the robot position most likely to be in the target set, and that probability."""
        if not self._latest or check_evidence(self.estimator.get_log_bayes_factor()):
            return np.zeros(2), 0.0
        positions = np.array([reading.position for reading in self._latest.values()])
        probabilities = self._compute_probabilities(self.estimator, positions)
        return positions[probabilities.argmax()], float(probabilities.max())

    def _compute_probabilities(self, estimator: Estimator, positions: FloatArray) -> FloatArray:
        if isinstance(estimator, ModelMixture):
            weight = estimator.nominal_probability
            nominal = self._compute_probabilities(estimator.nominal, positions)
            alternative = self._compute_probabilities(estimator.alternative, positions)
            return weight * nominal + (1 - weight) * alternative
        assert estimator.context.model is not None
        belief = estimator.get_belief()._replace(latest=self._latest)
        return compute_target_probability(estimator.context.model, belief, positions)
