"""Conversions between the engine's types and ROS's standard time, geometry and map messages."""

import array
import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Point32, PolygonStamped, PoseStamped, Quaternion, Vector3
from geometry_msgs.msg import Polygon as PolygonMessage
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import MapMetaData, OccupancyGrid
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.geometry.occupancy_map import FREE, OCCUPIED, OccupancyMap
from sourceseek_ros.geometry.pose import Pose
from sourceseek_ros.geometry.region import Polygon

MAP_FRAME = "map"
NS_PER_SECOND = 1_000_000_000


def stamp_to_ns(stamp: Time) -> int:
    return stamp.sec * NS_PER_SECOND + stamp.nanosec


def stamp_to_seconds(stamp: Time) -> float:
    return stamp_to_ns(stamp) / NS_PER_SECOND


def seconds_to_ns(seconds: float) -> int:
    return round(seconds * NS_PER_SECOND)


def create_header(stamp_ns: int, frame: str = MAP_FRAME) -> Header:
    seconds, nanoseconds = divmod(stamp_ns, NS_PER_SECOND)
    return Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=frame)


def encode_point(position: FloatArray) -> Point:
    x, y = position.tolist()
    return Point(x=float(x), y=float(y))


def encode_vector(vector: FloatArray) -> Vector3:
    x, y = vector.tolist()
    return Vector3(x=x, y=y)


def decode_point(point: Point | Point32 | Vector3) -> FloatArray:
    return np.array([point.x, point.y])


def encode_points(points: FloatArray) -> PolygonStamped:
    """Return `points` as a polygon message that serves as a list of points."""
    polygon = PolygonMessage(points=[Point32(x=x, y=y) for x, y in points.tolist()])
    return PolygonStamped(header=create_header(0), polygon=polygon)


def decode_points(polygon: PolygonMessage) -> FloatArray:
    return np.array([decode_point(point) for point in polygon.points]).reshape(-1, 2)


def decode_geofence(polygon: PolygonMessage) -> Polygon | None:
    """Return the polygon as a region, or None if it has no points."""
    vertices = decode_points(polygon)
    if not np.isfinite(vertices).all():
        raise BadInput(f"area.points must be finite, got {vertices.tolist()}")
    return Polygon(vertices) if len(vertices) else None


def encode_pose(pose: Pose) -> PoseMessage:
    x, y, z, w = Rotation.from_rotvec([0.0, 0.0, pose.heading]).as_quat().tolist()
    return PoseMessage(
        position=encode_point(pose.position), orientation=Quaternion(x=x, y=y, z=z, w=w)
    )


def decode_pose(message: PoseMessage) -> Pose:
    """Project a pose onto the xy plane. Raise ValueError for a quaternion of zero norm."""
    quaternion = message.orientation
    rotation = Rotation.from_quat([quaternion.x, quaternion.y, quaternion.z, quaternion.w])
    x_axis = rotation.as_matrix()[:, 0]
    return Pose(decode_point(message.position), float(np.arctan2(x_axis[1], x_axis[0])))


def decode_position_error(covariance: FloatArray) -> float | None:
    """Return the RMS of the x and y deviations in a pose's 6 x 6 `covariance`; None if unset."""
    variance = float(covariance[0] + covariance[7]) / 2
    return math.sqrt(variance) if 0 < variance < math.inf else None


def encode_stamped_pose(pose: Pose, stamp_ns: int) -> PoseStamped:
    return PoseStamped(header=create_header(stamp_ns), pose=encode_pose(pose))


def encode_occupancy_grid(
    cells: NDArray[np.int8], resolution: float, origin: Pose, stamp_ns: int
) -> OccupancyGrid:
    row_count, column_count = cells.shape
    return OccupancyGrid(
        header=create_header(stamp_ns),
        info=MapMetaData(
            resolution=resolution, width=column_count, height=row_count, origin=encode_pose(origin)
        ),
        data=array.array("b", cells.tobytes()),
    )


def encode_map(free_space: FreeSpace) -> OccupancyGrid:
    """Return the occupancy map, or any other region rasterized on the planning grid."""
    region, grid = free_space.region, free_space.planning_grid
    if isinstance(region, OccupancyMap):
        origin = Pose(np.array(region.origin[:2]), region.origin[2])
        return encode_occupancy_grid(region.cells, region.resolution, origin, 0)
    is_free = (region.compute_clearance(grid.centres) >= 0).reshape(grid.shape)
    cells = np.where(is_free, FREE, OCCUPIED).astype(np.int8)
    return encode_occupancy_grid(cells, grid.resolution, Pose(np.array(grid.origin)), 0)
