"""The wind map as a PointCloud2, with the float32 fields x, y, z, wind_x and wind_y."""

import array

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from sourceseek_ros.ros.conversions.geometry import create_header
from sourceseek_ros.types.wind_samples import WindSamples

_FIELD_NAMES = ("x", "y", "z", "wind_x", "wind_y")
_FIELD_TYPE = np.dtype("<f4")


def encode_wind_map(wind_map: WindSamples | None, stamp_ns: int) -> PointCloud2:
    """Return one point for each sample, at z = 0. None gives an empty cloud."""
    positions, velocities = wind_map or (np.empty((0, 2)), np.empty((0, 2)))
    rows = np.column_stack([positions, np.zeros(len(positions)), velocities]).astype(_FIELD_TYPE)
    return PointCloud2(
        header=create_header(stamp_ns),
        height=1,
        width=len(rows),
        fields=[
            PointField(
                name=name, offset=index * rows.itemsize, datatype=PointField.FLOAT32, count=1
            )
            for index, name in enumerate(_FIELD_NAMES)
        ],
        point_step=len(_FIELD_NAMES) * rows.itemsize,
        row_step=rows.nbytes,
        data=array.array("B", rows.tobytes()),
        is_dense=True,
    )


def decode_wind_map(message: PointCloud2) -> WindSamples | None:
    """Decode a message of `encode_wind_map`."""
    rows = np.frombuffer(message.data, _FIELD_TYPE).reshape(-1, len(_FIELD_NAMES))
    return WindSamples(rows[:, :2], rows[:, 3:]) if len(rows) else None
