"""The command line parser. Commands import NumPy only when they run, so that --help is fast."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from sourceseek_ros.cli import bench, locate, search, up
from sourceseek_ros.cli.version import VERSION
from sourceseek_ros.errors import BadInput, NodeError, PlannerError

_EXIT_BAD_INPUT, _EXIT_FAILURE, _EXIT_INTERRUPTED = 2, 3, 130
_COMMANDS = {  # name: (module with add_arguments and run_command, description)
    "search": (search, "run one simulated search, in this process, with no ROS"),
    "up": (up, "run the same search as separate ROS 2 nodes"),
    "bench": (bench, "compare planners over many simulated searches"),
    "locate": (locate, "find the source in a log of recorded readings"),
}


class _ArgumentParser(argparse.ArgumentParser):
    """Reports an argument error in one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        self.exit(_EXIT_BAD_INPUT, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv` and return its exit status."""
    args = _create_parser().parse_args(argv)
    # The arrays are too small to gain from BLAS threads, which would compete with other nodes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.path.append(os.getcwd())  # resolves a user's my_pkg.module:Class
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _print_warning
            return args.run_command(args)
    except (BadInput, PlannerError) as error:
        print(f"sourceseek: {error}", file=sys.stderr)
        return _EXIT_BAD_INPUT
    except (NodeError, OSError) as error:
        print(f"sourceseek: {error}", file=sys.stderr)
        return _EXIT_FAILURE
    except KeyboardInterrupt:
        print("\nsourceseek: interrupted", file=sys.stderr)
        return _EXIT_INTERRUPTED


def _print_warning(message: object, *_args: object, **_kwargs: object) -> None:
    print(f"sourceseek: {message}", file=sys.stderr)


def _create_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(
        prog="sourceseek",
        description="Find a gas leak or a radiation source with mobile robots.",
        epilog="Exit status: 0 done, 1 no source found, 2 bad input, 3 any other failure.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module, description) in _COMMANDS.items():
        subparser = subparsers.add_parser(name, help=description, description=description)
        module.add_arguments(subparser)
        subparser.set_defaults(run_command=module.run_command)
    return parser
