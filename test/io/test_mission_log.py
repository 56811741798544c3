import numpy as np
import pytest

from sourceseek_ros.io.mission_log import MissionLog
from sourceseek_ros.types.reading import Reading

RNG = np.random.default_rng(0)
READINGS = [
    Reading(RNG.normal(size=2), RNG.normal(), 1.8e9 + i / 3, 0.9, 0, i, wind, saturated=i == 1)
    for i, wind in enumerate([None, RNG.normal(size=2), None])
]


def to_lists(readings):
    return [[np.asarray(value).tolist() for value in reading] for reading in readings]


@pytest.fixture
def log_path(tmp_path):
    log = MissionLog(tmp_path / "new directory" / "mission.csv")
    for reading in READINGS:
        log.append(reading)
    return log.path


def test_log_truncated_at_any_byte_replays_complete_lines_and_continues(log_path):
    content = log_path.read_bytes()
    for size in range(len(content) + 1):
        log_path.write_bytes(content[:size])
        log = MissionLog(log_path)
        replayed = list(log.replay())
        assert to_lists(replayed) == to_lists(READINGS[: max(content[:size].count(b"\n") - 1, 0)])
        for reading in READINGS[len(replayed) :]:
            log.append(reading)
        assert log_path.read_bytes() == content


def test_log_gains_a_position_error_column(log_path):
    log, reading = MissionLog(log_path), READINGS[0]._replace(sequence=9, position_error=0.25)
    list(log.replay())
    log.append(reading)
    assert to_lists(MissionLog(log_path).replay()) == to_lists([*READINGS, reading])


def test_replay_skips_only_the_damaged_line(log_path):
    lines = log_path.read_bytes().splitlines(keepends=True)
    log_path.write_bytes(b"".join([*lines[:2], b"\0\0\xff" + lines[2][9:], lines[3]]))
    log = MissionLog(log_path)
    assert to_lists(log.replay()) == to_lists(READINGS[::2])
    assert log.malformed_line_count == 1


def test_lines_stay_pending_while_directory_is_not_writable(tmp_path):
    (tmp_path / "logs").touch()
    log = MissionLog(tmp_path / "logs" / "mission.csv")
    assert not list(log.replay())
    for reading in READINGS:
        log.append(reading)
    assert "cannot write the log" in log.error_message
    (tmp_path / "logs").unlink()
    log.flush()
    assert not log.error_message and to_lists(MissionLog(log.path).replay()) == to_lists(READINGS)


def test_columns_are_added_when_a_reading_needs_them(log_path):
    version_1_header = "t,x,y,value,exposure,wind_x,wind_y,robot,sequence,saturated"
    assert log_path.read_text().startswith(version_1_header + "\n")
    upper = READINGS[0]._replace(position=RNG.normal(size=3))
    further_readings = [upper._replace(sensor=1, position=np.ones(2)), upper, READINGS[1]]
    for count, reading in enumerate(further_readings):
        log_path.write_bytes(log_path.read_bytes() + b"1.5,2")  # a crash during a write
        log = MissionLog(log_path)
        assert to_lists(log.replay()) == to_lists(READINGS + further_readings[:count])
        log.append(reading)
    assert log_path.read_text().startswith(version_1_header + ",sensor,z\n")
    assert to_lists(MissionLog(log_path).replay()) == to_lists(READINGS + further_readings)
    assert list(log_path.parent.iterdir()) == [log_path]


def test_lines_stay_pending_while_columns_cannot_be_added(log_path):
    log, moved_path = MissionLog(log_path), log_path.with_name("moved.csv")
    readings = [*log.replay(), READINGS[0]._replace(sensor=1)]
    log_path.rename(moved_path)
    log.append(readings[-1])
    assert f"cannot write {log_path}" in log.error_message
    moved_path.rename(log_path)
    log.flush()
    assert not log.error_message and to_lists(MissionLog(log_path).replay()) == to_lists(readings)
