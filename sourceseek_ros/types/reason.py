"""The reasons why a source is not declared, or why a search is not finished."""

from enum import Enum


class Reason(Enum):
    """Each value is the template of the note that users see."""

    # No evidence of a source.
    NO_SIGNAL = "the readings show no sign of a source"
    TOO_FEW_POSITIONS = "the readings cover {coverage}, and a fit needs {required_count} or more"
    CONSTANT_READINGS = "every place reads the same, so the log holds nothing but background"
    TOO_FEW_DETECTIONS = "fewer than {required_count} places stand out from the background"
    BASELINE_DRIFT = "a drifting background explains the readings"
    BROAD_RISE = "the readings show a broad rise, as of more active ground, and no point source"
    TRANSIENT = "the readings rise and fall with time, and not with position"

    # The model does not explain the readings.
    UNEXPLAINED_READINGS = "the highest readings, near ({x:.1f}, {y:.1f}), do not yet form a peak"
    POOR_FIT = "no single source explains the readings near ({x:.1f}, {y:.1f})"
    INTERMITTENT_READINGS = (
        "the readings are intermittent, so the source may lie far upwind of the highest"
    )
    UNEXPLAINED_SIGNAL = "the readings vary, but no point source explains them"
    MOVING_SOURCE = "the pattern over the detectors changes with time, so the source seems to move"

    # There is a signal, but its source is not localized.
    NOT_LOCALIZED = "the source is not yet localized to within {radius:g} m"
    RIVAL_MODE = "the source may still be at a second position"
    EXTRAPOLATED = "there is a signal, but the readings do not fix its source: take more towards it"
    TOO_FEW_PASSES = (
        "there is a signal, but on too few passes to fix its source: "
        "pass it again at another distance"
    )
    INCOMPLETE_SURVEY = (
        "there is a signal, but the readings do not fix its source: "
        "take more round ({x:.1f}, {y:.1f})"
    )
    OUTSIDE_AREA = "the source seems to be outside the search area"
    UNREACHABLE = "the source seems to be out of the robot's reach"
    UNCONFIRMED = "there is a signal, but no source was confirmed"
    WEAK_PEAK = "the peak near ({x:.1f}, {y:.1f}) is too weak: its gas may come from elsewhere"
    TARGET_NOT_REACHED = "no robot has reached a position where the signal is at least {nu:g}"

    # The source is declared, with a reservation.
    UNCERTAIN_HEIGHT = (
        "the readings do not fix the leak's height, so look above and below the sensor too"
    )

    # The strongest source is declared, but the search continues.
    FURTHER_SOURCE = (
        "a further source near ({x:.1f}, {y:.1f}) is localized only to {radius_95:.1f} m"
    )
    INCOMPLETE_COVERAGE = "another source could lie unseen in {uncovered_fraction:.0%} of the floor"

    def format_note(self, **values: object) -> str:
        """Fill in the template. Values that it does not use are ignored."""
        return self.value.format(**values)
