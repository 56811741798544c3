"""Train the network that calibrates `transport_posterior`, on random simulated searches.

    python -m benchmarks.transport_training EXAMPLE_DIRECTORY BUILDING_DIRECTORY ...

Sites that EXAMPLE_DIRECTORY lacks are searched with the current weights, and stored there. To
iterate, run again with more `--sites`. Buildings have the layout of benchmarks.buildings.
"""

import argparse
import os
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the thread count changes the rounding

import numpy as np
from tqdm import trange

from benchmarks.transport_training.episodes import simulate_searches
from benchmarks.transport_training.examples import Example
from benchmarks.transport_training.sites import sample_leaks
from benchmarks.transport_training.trainer import train_ensemble
from sourceseek_ros.io.files import write_atomically

BUILTIN_WEIGHTS_PATH = Path(__file__).parents[2] / "sourceseek_ros/estimation/transport/weights.npz"


def load_site(directory: Path, buildings: list[Path], site_index: int) -> list[Example]:
    """Return the stored examples of a site, after simulating it if necessary."""
    path = directory / f"{site_index}.npz"
    if not path.exists():
        rng = np.random.default_rng(site_index)
        leaks = sample_leaks(buildings, rng)
        examples = [example for leak in leaks for _, example in simulate_searches(leak, rng)]
        with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
            np.savez(file, *zip(*examples))
    with np.load(path) as columns:
        return [Example(*row) for row in zip(*columns.values())]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("example_directory", type=Path)
    parser.add_argument("buildings", type=Path, nargs="+")
    parser.add_argument("--sites", type=int, default=300)
    parser.add_argument("--members", type=int, default=4, help="of the ensemble")
    parser.add_argument("--epochs", type=float, default=11)
    parser.add_argument(
        "--out", type=Path, default=BUILTIN_WEIGHTS_PATH, help="default: the built-in weights"
    )
    args = parser.parse_args()
    if min(args.sites, args.members, args.epochs) <= 0:
        parser.error("--sites, --members and --epochs must be above 0")
    args.example_directory.mkdir(parents=True, exist_ok=True)
    examples: list[Example] = []
    for site_index in trange(args.sites, unit="site"):
        examples += load_site(args.example_directory, args.buildings, site_index)
    ensemble = train_ensemble(Example(*map(np.stack, zip(*examples))), args.members, args.epochs)
    with write_atomically(args.out, replace=True) as path, path.open("wb") as file:
        np.savez(file, **ensemble.to_arrays())


if __name__ == "__main__":
    main()
