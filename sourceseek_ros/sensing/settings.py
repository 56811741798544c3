"""Settings of the interface to a robot. Topics are relative to the robot's namespace."""

from dataclasses import dataclass

from sourceseek_ros.settings import setting


@dataclass(frozen=True)
class PoseSettings:
    topic: str = setting(
        "", "An Odometry, PoseStamped or PoseWithCovarianceStamped topic. Empty: use TF."
    )
    map_frame: str = setting("map", "Frame of the map, the poses and the estimate.")
    base_frame: str = setting("base_link", "Frame at the robot's centre of rotation.")
    position_error: float = setting(
        0.0,
        "Standard deviation of the localization in x and in y, which radius_95 includes. 0 takes "
        "it from the covariance on pose.topic; TF has none.",
        unit="m",
        minimum=0,
    )


@dataclass(frozen=True)
class DriveSettings:
    through: str = setting(
        "driver",
        "Controller that moves the robot: this package's driver, or Nav2.",
        choices=("driver", "nav2"),
    )
    topic: str = setting("cmd_vel", "Topic of the driver's velocity commands.")
    stamped: bool = setting(True, "Publish TwistStamped instead of Twist.")
    scan_topic: str = setting(
        "scan", "LaserScan topic for the driver's obstacle detection. Empty: no detection."
    )
    laser: tuple[float, ...] = setting(
        (0.0, 0.0, 0.0),
        "The laser's [x, y, yaw] in the base frame, if pose.topic is set.",
        length=3,
    )
    timeout: float = setting(
        0.3,
        "The robot stops after this long without a pose, a scan, a waypoint or a message from "
        "mission control.",
        unit="s",
        minimum=0.1,
        maximum=5,
    )


@dataclass(frozen=True)
class MissionSettings:
    autostart: bool = setting(False, "Start one search without waiting for a FindSource goal.")
    map_topic: str = setting("map", "Topic of the map, used if neither map nor area is set.")
    log_folder: str = setting(
        "~/.ros/sourceseek", "Directory of the missions' reading logs.", is_path=True
    )
