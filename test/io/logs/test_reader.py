import csv
import io

import numpy as np
import pytest

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs import csv_reader
from sourceseek_ros.io.logs.reader import read_log
from sourceseek_ros.io.reading_log import write_log
from sourceseek_ros.types.reading import Reading


@pytest.fixture
def read_content(tmp_path):
    def read_content(content, **column_overrides):
        path = tmp_path / "relevé (2).csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(path, column_overrides)

    return read_content


def encode_in_random_dialect(table, rng):
    """Return `table` (x, y, value, t) as CSV bytes in a random spreadsheet dialect."""

    def sample_bool():
        return rng.random() < 0.5

    delimiter = rng.choice([",", ";", "\t"])
    decimal_mark = "," if delimiter != "," and sample_bool() else "."
    format_number = [repr, "{:.17e}".format][rng.integers(2)]
    format_name = [str.upper, str.title, " {} ".format][rng.integers(3)]
    rows = [[format_name(name) for name in ("x", "y", "value", "t", "remark")]]
    for numbers in table.tolist():
        remark = rng.choice(["", "café, 3; x", 'said "no"', "two\nlines"])
        rows.append(
            [*(format_number(number).replace(".", decimal_mark) for number in numbers), remark]
        )
    order = rng.permutation(5)
    rows = [[row[i] for i in order] for row in rows]
    for blank_row in [], [""] * 5, ["  "]:
        rows.insert(rng.integers(len(rows) + 1), blank_row)
    if sample_bool():
        rows = [["Survey of the yard, x and y in metres"], ["Exported", "3 May"], *rows]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=csv.QUOTE_ALL if sample_bool() else csv.QUOTE_MINIMAL,
    ).writerows(rows)
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "cp1252"]))


def test_every_csv_dialect_gives_the_same_numbers(read_content):
    rng = np.random.default_rng(1)
    for _ in range(200):
        table = rng.normal(size=(rng.integers(1, 20), 4)) * 10.0 ** rng.integers(-9, 9, 4)
        table[:, 3].sort()
        table[:, :2] *= 1e12  # smaller spans may be degrees
        log = read_content(encode_in_random_dialect(table, rng))
        batch = log.readings
        assert np.array_equal(np.c_[batch.positions, batch.values, batch.times], table)
        assert log.skipped_row_count == 0


def test_corrupted_file_is_read_or_rejected_in_one_line(read_content):
    rng = np.random.default_rng(2)
    error_count = 0
    for _ in range(500):
        content = bytearray(encode_in_random_dialect(rng.normal(size=(5, 4)), rng))
        for index in rng.integers(len(content), size=3):
            content[index] = rng.choice(list(b'",;\t\n\r\0\xff:.-e9 '))
        try:
            batch = read_content(bytes(content)).readings
            assert np.isfinite(batch.positions).all() and np.isfinite(batch.values).all()
        except BadInput as error:
            assert "\n" not in str(error)
            error_count += 1
    assert 0 < error_count < 500


def test_search_log_round_trips_at_full_precision(tmp_path):
    readings = [
        Reading(np.array([500_000.123456789, 5e6 + 1 / 3]), -0.1, 1.5, 0.5, robot=7),
        Reading(np.array([1.0, 2.0]), 3.0, 2.0, 0.25, robot=2, wind=np.array([0.3, -0.4])),
    ]
    write_log(tmp_path / "log.csv", readings)
    batch = read_log(tmp_path / "log.csv", {}).readings
    assert batch.positions.tolist() == [reading.position.tolist() for reading in readings]
    assert batch.values.tolist() == [-0.1, 3] and batch.exposures.tolist() == [0.5, 0.25]
    assert np.array_equal(batch.winds, [[np.nan, np.nan], [0.3, -0.4]], equal_nan=True)
    assert batch.robots[0] != batch.robots[1]


def test_incomplete_rows_are_skipped_and_counted(read_content):
    log = read_content("x,y,value,z\n1,2,3,\n1,2,,\n,,,\n1,NaN,3,\n1\n4,5,6,\n")
    assert log.readings.values.tolist() == [3, 6] and log.readings.heights is None
    assert log.warnings == ["skipped 3 rows with an empty or NaN value"]


def test_columns_can_be_renamed_swapped_and_disabled(read_content):
    batch = read_content(
        "x,y,CH4 (ppm),t\n1,2,3,noon\n", x="y", y="X", value="ch4 (ppm)", t=""
    ).readings
    assert batch.positions.tolist() == [[2, 1]] and batch.times is None


def test_savetxt_output_and_iso_dates_are_read(read_content):
    assert read_content("# x y value\n1 2  3\n").readings.values.tolist() == [3]
    assert read_content("x,y,value,t\n1,2,3,1970-01-02T00:00:01Z\n").readings.times.tolist() == [
        86401
    ]


def test_degrees_are_converted_across_the_antimeridian(read_content):
    log = read_content("Latitude,Longitude,value\n60,179.995,1\n0,0,1\n60.01,-179.995,2\n")
    # On WGS 84 at 60 degrees, one degree is 55,800 m of longitude and 111,412 m of latitude.
    assert np.diff(log.readings.positions, axis=0)[0] == pytest.approx([558.0, 1114.12], abs=0.2)
    assert log.tangent_plane.to_degrees(log.readings.positions[0]) == pytest.approx(
        [179.995, 60], abs=1e-9
    )
    assert log.skipped_row_count == 1


@pytest.mark.parametrize(
    "content, expected_message",
    [
        ("My batch\neast;north;ppm\n1;2;3\n", "no column 'x', 'y', 'value'.*are east, north, ppm"),
        ("lat,value\n1,2\n", "no column 'lon'"),
        ("x,y,value,wind_x\n1,2,3,4\n", "no column 'wind_y'"),
        ("x,y,value,Value\n1,2,3,4\n", "2 columns are named 'value'"),
        (
            "title\n\nx,y,value\n1,2,3\n\n1,2,high\n1,2,low",
            "2 of its 3 rows.*line 6 has 'high' for value",
        ),
        ("x,y,value\n1,inf,3\n", "line 2 has 'inf' for y"),
        ("x,y,value\n1,2,3,5\n", "line 2 has 4 cells"),
        ('x,y,value\n1,2,"1,234"\n', "line 2 has '1,234' for value, which is ambiguous"),
        ("x;y;value\n1,5;2;3\n1;2;1.234\n", "line 3 has '1.234' for value, which is ambiguous"),
        ("x,y,value\n1.5,2,950\n1,2,1.234\n", "line 3 has '1.234' for value, which is ambiguous"),
        ("x (deg),y (deg),value\n8,47,3\n", "look like degrees"),
        ("x (m),x (ft),y,value\n8,47,3,4\n", "2 columns are named 'x'"),
        ('x,y,value,note\n1,2,3,"oops\n4,5,6,\n', "line 2 opens a quote"),
        ("x,y,value\n1,2,1e200\n", "1e.200 for value, which must be within"),
        ("lat,lon,value\n4807.03,11,1\n", "for lat, which must be in degrees"),
        ("lat,lon,value\n48,11,1\n48,11,1\n48,17,1\n", "limit of 200 km"),
        ("x,y,value\n1,2,\n", "each of its 1 rows"),
        ("x,y,value\n", "no readings"),
        ("1,2,3\n", "no header"),
        ("", "no header"),
        ("x,y,value\n1,2,3\n".encode("utf-16"), "not UTF-8 text.*--encoding utf-16"),
    ],
)
def test_error_message_names_the_cause(read_content, content, expected_message):
    with pytest.raises(BadInput, match=expected_message):
        read_content(content)


def test_size_limits_are_checked_before_parsing(read_content, tmp_path):
    with pytest.raises(BadInput, match="limit of 2,000,000"):
        read_content("x,y,value\n" + "?\n" * (csv_reader.MAX_ROWS + 1000))
    with pytest.raises(BadInput, match="over 1 MB long"):
        read_content("x" * 3_000_000)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(csv_reader.MAX_BYTES + 1)
    with pytest.raises(BadInput, match="limit of 500 MB"):
        read_log(tmp_path / "huge.csv", {})
