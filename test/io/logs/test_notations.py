import sys
from datetime import datetime, time

import numpy as np
import pytest

from sourceseek_ros.errors import BadInput
from sourceseek_ros.io.logs import csv_reader
from sourceseek_ros.io.logs.reader import read_log


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, encoding="utf-8", wind_convention=None, **column_overrides):
        path = tmp_path / "log.csv"
        path.write_text(text, encoding=encoding)
        return read_log(path, column_overrides, encoding, wind_convention)

    return read_text


def format_log(name, cells, valid_row_count=0):
    """Return a log whose column `name` has `cells`, followed by rows that hold 1."""
    rows = [
        {"x": 5 * i, "y": 0, "value": 1, name: cell}
        for i, cell in enumerate([*cells, *[1] * valid_row_count])
    ]
    return "\n".join(";".join(map(str, row)) for row in [rows[0], *(r.values() for r in rows)])


@pytest.mark.parametrize("cells_per_batch", [3, 200_000])
@pytest.mark.parametrize(
    "cells, expected_values",
    [
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2,345"], [1.234, 2.345]),
        (["1.234", "950", "0,5"], [1234, 950, 0.5]),
        (["1,234", "12,345.5"], [1234, 12345.5]),
        (["1.001", "1.234.567"], [1001, 1234567]),
        (["1\N{NO-BREAK SPACE}234,5", "1'000", "\N{MINUS SIGN}2"], [1234.5, 1000, -2]),
        (["(0.5)", "2-", "１．５"], [-0.5, -2, 1.5]),
        (["<0,2", "> 100", "3"], [0.2, 100, 3]),
    ],
)
def test_number_notations(read_text, monkeypatch, cells_per_batch, cells, expected_values):
    monkeypatch.setattr(csv_reader, "_CELLS_PER_BATCH", cells_per_batch)
    assert read_text(format_log("value", cells)).readings.values.tolist() == expected_values


def test_other_columns_resolve_a_thousands_separator(read_text):
    log = read_text('x,y,value\n0.5,0,950\n9.5,0,"1,061"\n')
    assert log.readings.values.tolist() == [950, 1061]


@pytest.mark.parametrize(
    "name, cell",
    [
        ("value", "n/a"),
        ("value", "#DIV/0!"),
        ("value", "1;2"),
        ("value", "1.2.3"),
        ("y", "inf"),
        ("exposure", "0"),
        ("t", "2000-00-00T03:04:20Z"),
        ("t", "10:00:00"),
    ],
)
def test_bad_cell_costs_one_row_and_is_reported(read_text, name, cell):
    log = read_text(format_log(name, [1, cell], valid_row_count=18))
    assert len(log.readings.values) == 19 and log.skipped_row_count == 1
    assert log.warnings[0].startswith("skipped 1 row that cannot be read: line 3 has")


def test_totals_row_is_not_a_reading(read_text):
    log = read_text("site,x,y,value\nA,1,2,3\nB,4,5,6\nTotal,5,7,9\n")
    assert log.readings.values.tolist() == [3, 6] and log.skipped_row_count == 1
    assert read_text("mode,x,y,value\nmean,1,2,3\nmean,4,5,6\n").skipped_row_count == 0


@pytest.mark.parametrize("name", ["t", "z", "exposure"])
def test_sparse_optional_column_costs_no_rows(read_text, name):
    log = read_text(format_log(name, [2, "", "", "n/a"]))
    assert len(log.readings.values) == 4 and name in log.warnings[0]
    assert log.readings.times is None and log.readings.heights is None
    assert set(log.readings.exposures) == {2 if name == "exposure" else 1}


def test_assigned_column_of_text_is_an_error(read_text):
    with pytest.raises(BadInput, match="line 2 has 'noon' for t"):
        read_text(format_log("When", ["noon", "dusk"]), t="When")


@pytest.mark.parametrize(
    "name, cells, is_time",
    [("T", [21.5, 21.7, 21.4], False), ("T (°C)", [1, 2, 3], False), ("T", [1, 2, 3], True)],
)
def test_temperature_is_not_read_as_time(read_text, name, cells, is_time):
    assert (read_text(format_log(name, cells)).readings.times is not None) == is_time


@pytest.mark.parametrize(
    "cells",
    [
        ["2026-03-04 23:59:50", "2026-03-05T01:00:10+01:00"],
        ["04/03/2026 23:59:50", "05/03/2026 00:00:10"],
        ["3/4/26 11:59:50 PM", "3/5/26 12:00:10 AM"],
        ["12.03.2026 23:59:50,5", "13.03.2026 00:00:10,5"],
        ["2026/03/04 23:59:50", "2026/03/05 00:00:10"],
        ["4 Mar 2026 23:59:50 CET", "5 Mar 2026 00:00:10 CET"],
        ["23:59:50", "0:00:10"],
        [46085.5, 46085.5 + 20 / 86400],
        [1_772_618_400_000, 1_772_618_420_000],
        [1_772_618_400 * 10**9, 1_772_618_420 * 10**9],
    ],
)
def test_time_notations(read_text, cells):
    times = read_text(format_log("t", cells)).readings.times
    assert np.diff(times) == pytest.approx([20], abs=1e-3)


def test_date_column_is_combined_with_time_of_day(read_text):
    log = read_text(
        "Date,Time,x,y,value\n14/03/2026,10:00,0,0,1\n,11:00,5,0,1\n16/03/2026,10:00,9,0,1",
        t="Time",
    )
    assert np.diff(log.readings.times).tolist() == [3600, 47 * 3600] and not log.warnings


@pytest.mark.parametrize(
    "header",
    ["X (cm),y [ft],t/ms,Value (ppm)", "x_cm,y_ft,t_ms,value", "x,y,t,value\n(cm),ft,ms,ppm"],
)
def test_units_are_converted(read_text, header):
    log = read_text(f"{header}\n150,10,500,7\n")
    batch = log.readings
    assert [*batch.positions[0], *batch.times, *batch.values] == pytest.approx([1.5, 3.048, 0.5, 7])
    assert not log.warnings


def test_unknown_unit_is_reported(read_text):
    assert "unknown unit 'px'" in read_text("x (px),y,value\n1,2,3\n").warnings[0]


def test_stated_metres_are_never_taken_for_degrees(read_text):
    assert read_text("x (m),y (m),value\n8.5,47.3,1\n8.501,47.3,2\n").tangent_plane is None


@pytest.mark.parametrize(
    "text",
    [
        "lat,,lon,,value\n33.5,S,70.25,W,1",
        "lat,lon,value,Lat Ref,E/W\n33.5,70.25,1,south,w",
        "lat,NS,lon,EW,value\n-33.5,S,-70.25,W,1",
        "lat,lon,value\n33.5 S,W70.25,1",
        "lat\tlon\tvalue\n33°30'00.0\"S\t70° 15' W\t1",
        "Latitude (°S),Longitude (°W),value\n33.5,70.25,1",
    ],
)
def test_hemisphere_notations(read_text, text):
    assert read_text(text).tangent_plane.origin.tolist() == [-70.25, -33.5]


def test_heading_is_not_a_hemisphere(read_text):
    assert read_text("lat,lon,heading,value\n48,11,W,1").tangent_plane.origin.tolist() == [11, 48]


def test_one_distant_fix_costs_its_row(read_text):
    log = read_text("lat,lon,value\n" + "48,11,1\n" * 19 + "48,1.1,1\n")
    assert log.skipped_row_count == 1 and np.abs(log.readings.positions).max() == 0


@pytest.mark.parametrize("convention, sign", [("from", 1), ("to", -1)])
def test_wind_direction_is_a_compass_bearing(read_text, convention, sign):
    text = "x,y,value,Wind speed (km/h),Wind dir\n0,0,1,7.2,270\n5,0,1,3.6,N\n"
    winds = read_text(text, wind_convention=convention).readings.winds
    assert winds == pytest.approx(sign * np.array([[2, 0], [0, -1]]))


def test_unread_wind_column_is_reported(read_text):
    assert "'Wind from'" in read_text("x,y,value,Wind from\n0,0,1,270\n").warnings[0]


def test_each_sensor_of_each_robot_has_an_index(read_text):
    log = read_text("x,y,value,robot,sensor\n0,0,1,a,top\n0,0,1,a,low\n0,0,1,b,top\n0,0,1,A ,Top\n")
    first, second, third, fourth = log.readings.robots
    assert first == fourth and len({first, second, third}) == 3


def test_encoding_option(read_text, tmp_path):
    log = read_text("x\ty\tµSv/h\n1\t2\t3\n", encoding="utf-16", value="µSv/h")
    assert log.readings.values.tolist() == [3]
    with pytest.raises(BadInput, match="encoding must be a name"):
        read_log(tmp_path / "log.csv", {}, "ansi-ish")


def test_geiger_sentences_without_a_fix_or_truncated_are_counted(read_text):
    sentence = (
        "$BNRDD,300,2030-01-02T03:01:00Z,119,8,119,A,3330.0000,S,07015.0000,W,1.0,{},8,1*00\n"
    )
    log = read_text(sentence.format("A") * 2 + "# x\n" + sentence.format("V") + sentence[:50])
    assert log.tangent_plane.origin.tolist() == [-70.25, -33.5]
    assert log.readings.values.tolist() == [8, 8] and log.readings.exposures.tolist() == [5, 5]
    assert log.skipped_row_count == 2 and "line 5" in log.warnings[0]


def test_workbook_is_read_from_the_sheet_with_the_header(tmp_path):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["Notes on the survey"])
    sheet = workbook.create_sheet("Data")
    for row in [
        ["Yard, north side"],
        ["Date", "Time", "X (m)", "Y (m)", "Value", "Remark"],
        [datetime(2026, 3, 4), time(10, 0, 0), 0, 1 / 3, 950, "two\nlines"],
        [datetime(2026, 3, 4), time(10, 0, 9), 3, 0, "#DIV/0!"],
        [datetime(2026, 3, 5), time(10, 0, 20), 5, "2.5", 1.234],
    ]:
        sheet.append(row)
    workbook.save(tmp_path / "log.XLSX")
    log = read_log(tmp_path / "log.XLSX", {"t": "Time"})
    assert log.readings.positions == pytest.approx(np.array([[0, 1 / 3], [5, 2.5]]))
    assert log.readings.values.tolist() == [950, 1.234]
    assert np.diff(log.readings.times).tolist() == [86_420]
    assert "'Data'" in log.warnings[0] and "line 4 has '#DIV/0!'" in log.warnings[1]


def test_corrupt_workbook_or_missing_extra_gives_one_line(tmp_path, monkeypatch):
    pytest.importorskip("openpyxl")
    (tmp_path / "log.xlsx").write_text("x,y,value")
    with pytest.raises(BadInput, match="cannot be read as an Excel workbook"):
        read_log(tmp_path / "log.xlsx", {})
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(BadInput, match="pip install openpyxl"):
        read_log(tmp_path / "log.xlsx", {})
