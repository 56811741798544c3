import os
import signal
from pathlib import Path

import pytest

READING_TYPE = "sourceseek_ros/msg/Reading"
READING_DEFINITION = Path(__file__).parents[1] / "msg" / "Reading.msg"


@pytest.fixture(scope="session")
def data_directory():
    """The directory of public maps and measurements."""
    directory = os.environ.get("SOURCESEEK_DATA")
    if not directory:
        pytest.skip("set SOURCESEEK_DATA to the directory of public maps and measurements")
    return Path(directory)


@pytest.fixture
def read_only_directory():
    """A directory that even root cannot write to."""
    return Path("/proc/self")


@pytest.fixture
def write_bag():
    """A function that writes readings to each of `topics` in a new ROS 2 bag at `path`."""
    rosbag2 = pytest.importorskip("rosbags.rosbag2", reason="bags need the rosbags package")
    typesys = pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    store.register(typesys.get_types_from_msg(READING_DEFINITION.read_text(), READING_TYPE))
    types = {name.split("/")[-1]: message_type for name, message_type in store.types.items()}

    def serialize_reading(reading, stamp_ns):
        wind = (0, 0) if reading.wind is None else reading.wind
        fields = reading._asdict() | {
            "header": types["Header"](types["Time"](*divmod(stamp_ns, 10**9)), "map"),
            "position": types["Point"](*reading.position, 0),
            "has_wind": reading.wind is not None,
            "position_error": reading.position_error or 0.0,
            "wind": types["Vector3"](*wind, 0),
        }
        values = {name: fields.get(name, False) for name, _ in store.fielddefs[READING_TYPE][1]}
        return store.serialize_cdr(types["Reading"](**values), READING_TYPE)

    def write_bag(path, readings, topics=("/sourceseek/reading",), storage="MCAP"):
        with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage]) as bag:
            bag.add_connection("/chatter", "std_msgs/msg/String", typestore=store)
            connections = [bag.add_connection(t, READING_TYPE, typestore=store) for t in topics]
            for reading in readings:
                stamp_ns = round(reading.time * 1e9)
                for connection in connections:
                    bag.write(connection, stamp_ns, serialize_reading(reading, stamp_ns))
        return path

    return write_bag


@pytest.fixture(scope="session", autouse=True)
def _restore_sigint_handler():
    """A shell starts background jobs with SIGINT ignored, which child processes would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
