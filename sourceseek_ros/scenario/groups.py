"""The settings that belong to no single component."""

from dataclasses import dataclass

from sourceseek_ros.errors import BadInput
from sourceseek_ros.settings import setting

MAX_ROBOTS = 32


@dataclass(frozen=True)
class GeneralSettings:
    seed: int = setting(0, "Seeds all random numbers.", minimum=0, maximum=2**48)
    robots: int = setting(1, "The number of robots.", minimum=1, maximum=MAX_ROBOTS)
    planner: str = setting("lookahead", "A planner's name, or my_pkg.module:Class.")
    estimator: str = setting(
        "auto", "An estimator's name; auto selects the one that the planner and the field need."
    )
    motion: str = setting("unicycle", "The robot's motion model.")
    ending: str = setting(
        "declared",
        "What ends a search before its time limit: a declaration, a simulated robot coming "
        "within `tolerance` of the source, or nothing.",
        choices=("declared", "reached", "time"),
    )
    map: str = setting(
        "", "A Nav2 map's YAML file, or a built-in map's name. It overrides `area`.", is_path=True
    )
    period: float = setting(
        1.0, "Time between readings, and their exposure.", unit="s", minimum=0.001, maximum=3600
    )
    time_limit: float = setting(
        1800.0, "Mission time after which the search ends.", unit="s", above=0, maximum=1e9
    )
    tolerance: float = setting(
        0.5,
        "A simulated search succeeds if it ends within this distance of the source.",
        unit="m",
        minimum=0,
    )
    nu: float = setting(
        0.0,
        "Find any position where the mean signal is at least this, in the model's unit. "
        "0 finds the source itself.",
        minimum=0,
    )


@dataclass(frozen=True)
class AreaSettings:
    box: tuple[float, ...] = setting(
        (), "An open area, [x min, y min, x max, y max].", unit="m", length=4
    )
    disc: tuple[float, ...] = setting((), "An open area, [x, y, radius].", unit="m", length=3)
    polygon: tuple[float, ...] = setting((), "An open area, [x, y, ...].", unit="m", multiple=2)

    def __post_init__(self) -> None:
        if sum(map(bool, (self.box, self.disc, self.polygon))) > 1:
            raise BadInput("give only one of box, disc and polygon; set the others to []")


@dataclass(frozen=True)
class GridSettings:
    resolution: float = setting(0.1, "Side of a cell of the posterior.", unit="m", above=0)
    extent: tuple[float, ...] = setting(
        (),
        "Where a source can be, [x min, y min, x max, y max]. Empty for the whole map or area.",
        unit="m",
        length=4,
    )


@dataclass(frozen=True)
class RobotSettings:
    radius: float = setting(0.15, "Radius of a disc that covers the robot.", unit="m", minimum=0)
    margin: float = setting(
        0.05, "Clearance to walls, in addition to the braking distance.", unit="m", minimum=0
    )
    path_resolution: float = setting(0.1, "Side of a cell for paths on a map.", unit="m", above=0)


@dataclass(frozen=True)
class ModelSettings:
    field: str = setting(
        "advection_diffusion",
        "The field that the robot assumes, or none. A robot file that omits it gets "
        "gaussian_plume or inverse_square, with the sensor that `adapter` describes.",
    )
    sensor: str = setting("poisson", "The sensor that the robot assumes, or none.")


@dataclass(frozen=True)
class SimulationSettings:
    speed: float = setting(
        10.0, "Simulated seconds for each real one; 0 is as fast as possible.", minimum=0
    )
    silence_timeout: float = setting(
        5.0, "Real time for which a team waits for an unresponsive robot.", unit="s", above=0
    )
