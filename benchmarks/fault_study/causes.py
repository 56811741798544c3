"""The physical causes that an estimate can name, to compare with those that a row injects."""

from enum import Enum, auto


class Cause(Enum):
    OUTLIER = auto()  # a spike, a dropout, an error code or a stuck value
    DRIFT = auto()
    BASELINE_CHANGE = auto()  # a step or a transient
    LAG = auto()  # rise and decay times, a transport delay or a rolling average
    INVERTED_SIGNAL = auto()
    DETECTOR_GAIN = auto()
    SATURATION = auto()
    DEAD_ANEMOMETER = auto()
    WRONG_WIND = auto()
    POSITION_ERROR = auto()
    WRONG_STRENGTH = auto()
    WRONG_BACKGROUND = auto()
    RAISED_SOURCE = auto()
    SEVERAL_SOURCES = auto()
    EXTENDED_SOURCE = auto()
    SHIELD = auto()
    INTERMITTENCY = auto()

    # No row has these.
    SOURCE_OUTSIDE = auto()  # of the area or of the robot's reach
    MOVING_SOURCE = auto()
    WRONG_LAG_SETTING = auto()


# By the name of a reason or a finding. It is correct if any one of its causes is present.
CAUSES_BY_NAME: dict[str, set[Cause]] = {
    "BASELINE_DRIFT": {Cause.DRIFT, Cause.BASELINE_CHANGE},
    "INTERMITTENT_READINGS": {Cause.INTERMITTENCY},
    "OUTSIDE_AREA": {Cause.SOURCE_OUTSIDE},
    "UNREACHABLE": {Cause.SOURCE_OUTSIDE},
    "FURTHER_SOURCE": {Cause.SEVERAL_SOURCES},
    "BROAD_RISE": {Cause.EXTENDED_SOURCE},
    "TRANSIENT": {Cause.BASELINE_CHANGE, Cause.DRIFT, Cause.OUTLIER},
    "MOVING_SOURCE": {Cause.MOVING_SOURCE},
    "ERROR_CODE": {Cause.OUTLIER},
    "STUCK_VALUE": {Cause.OUTLIER, Cause.SATURATION},
    "DROPOUT": {Cause.OUTLIER},
    "SPIKE": {Cause.OUTLIER},
    "INVERTED_RESPONSE": {Cause.INVERTED_SIGNAL},
    "BASELINE_STEP": {Cause.BASELINE_CHANGE},
    "LAG": {Cause.LAG},
    "NO_LAG": {Cause.WRONG_LAG_SETTING},
    "DELAY": {Cause.LAG},
    "ROLLING_AVERAGE": {Cause.LAG},
    "WRONG_STRENGTH": {Cause.WRONG_STRENGTH},
    "DISPLACED_READINGS": {Cause.POSITION_ERROR, Cause.SHIELD},
    "STUCK_ANEMOMETER": {Cause.DEAD_ANEMOMETER},
    "ROTATED_WIND": {Cause.WRONG_WIND},
}

# These describe the readings or the progress of a search, and name no cause.
NEUTRAL_NAMES = {
    "NO_SIGNAL",
    "TOO_FEW_POSITIONS",
    "CONSTANT_READINGS",
    "TOO_FEW_DETECTIONS",
    "UNEXPLAINED_READINGS",
    "POOR_FIT",
    "UNEXPLAINED_SIGNAL",
    "NOT_LOCALIZED",
    "RIVAL_MODE",
    "EXTRAPOLATED",
    "TOO_FEW_PASSES",
    "INCOMPLETE_SURVEY",
    "UNCONFIRMED",
    "WEAK_PEAK",
    "TARGET_NOT_REACHED",
    "UNCERTAIN_HEIGHT",
    "INCOMPLETE_COVERAGE",
}
