"""`sourceseek locate`: estimates the positions of sources from a log."""

import argparse
import json
import sys
from pathlib import Path

from sourceseek_ros.cli.options import add_output_options
from sourceseek_ros.errors import BadInput

# These differ from the file names of `search`, so that both commands can share one directory.
_PLOT_FILE, _RESULT_FILE = "locate.png", "locate.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "log", type=Path, metavar="LOG", help="a CSV, .xlsx or bGeigie file, or a ROS 2 bag"
    )
    parser.add_argument(
        "--model",
        required=True,
        type=str.lower,
        choices=("gas", "radiation"),
        help="the measured quantity",
    )
    parser.add_argument(
        "--map", metavar="FILE", help="a Nav2 map's YAML file, in the frame of the log's x and y"
    )
    parser.add_argument(
        "--wind",
        nargs=2,
        type=float,
        metavar=("VX", "VY"),
        help="the air velocity in m/s; overrides the log's",
    )
    parser.add_argument(
        "--area",
        nargs=4,
        type=float,
        metavar=("XMIN", "YMIN", "XMAX", "YMAX"),
        help="bounds of the source position (default: the map, or far beyond the readings)",
    )
    parser.add_argument(
        "--columns",
        action="append",
        default=[],
        metavar="x=NAME,...",
        help="the log's names for x, y, lat, lon, value, t, date, z, exposure, robot, sensor, "
        "saturated, position_error, wind_x, wind_y, wind_speed, wind_direction",
    )
    parser.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="the log's text encoding, such as cp1252 or utf-16 (default: utf-8)",
    )
    parser.add_argument(
        "--wind-convention",
        type=str.lower,
        choices=("from", "to"),
        help="whether the air moves from or to the log's wind_direction",
    )
    parser.add_argument(
        "--max-sources",
        type=int,
        default=8,
        metavar="N",
        help="the most sources to report (default: 8)",
    )
    parser.add_argument(
        "--window",
        type=float,
        metavar="SECONDS",
        help="the duration over which each value is a rolling average (default: inferred)",
    )
    parser.add_argument(
        "--position-error",
        type=float,
        metavar="METRES",
        help="the standard deviation of x and of y (default: the log's accuracy column, or "
        "a consumer receiver's for a log in degrees)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the random seed")
    add_output_options(parser, "write a plot and the result there")


def run_command(args: argparse.Namespace) -> int:
    from sourceseek_ros.io.files import prepare_directory, write_atomically
    from sourceseek_ros.locate import locate

    columns = _parse_column_overrides(",".join(args.columns))
    if args.out:
        prepare_directory(args.out, (_PLOT_FILE, _RESULT_FILE))
    located = locate(
        args.log,
        args.model,
        map=args.map,
        wind=args.wind,
        area=args.area,
        columns=columns,
        encoding=args.encoding,
        wind_convention=args.wind_convention,
        max_sources=args.max_sources,
        window=args.window,
        position_error=args.position_error,
        seed=args.seed,
    )
    for warning in located.log.warnings:
        print(f"sourceseek: {warning}", file=sys.stderr)
    result_json = json.dumps(located.to_dict(), indent=2)
    print(result_json if args.json else located.format_summary(), flush=True)
    if args.out:
        from sourceseek_ros.visualization.locate_plot import save_locate_plot

        with (
            write_atomically(args.out / _RESULT_FILE) as result_path,
            write_atomically(args.out / _PLOT_FILE) as plot_path,
        ):
            result_path.write_text(result_json + "\n", encoding="utf-8")
            save_locate_plot(plot_path, located)
    return 0 if located.found else 1


def _parse_column_overrides(text: str) -> dict[str, str]:
    """Parse "x=east,value=ppm" into header names by canonical name."""
    overrides = {}
    for pair in filter(str.strip, text.split(",")):
        canonical_name, separator, header_name = pair.partition("=")
        if not separator:
            raise BadInput(f"--columns needs pairs such as value=ppm, not {pair!r}")
        overrides[canonical_name] = header_name
    return overrides
