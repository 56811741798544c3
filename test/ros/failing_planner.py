"""A planner whose first decision raises. The nodes import it by name."""

from sourceseek_ros.planning.max_probability import MaxProbability


class FailingPlanner(MaxProbability):
    _has_failed = False

    def decide(self, belief, pose, reading):
        if not self._has_failed:
            self._has_failed = True
            raise KeyError("missing_key")
        return super().decide(belief, pose, reading)
