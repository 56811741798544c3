import numpy as np
import pytest

from sourceseek_ros.estimation.adaptive_grid.quadtree import Quadtree
from sourceseek_ros.geometry.grid import Grid


@pytest.mark.parametrize("seed", range(4))
def test_leaves_tile_grid_after_any_splits(seed):
    rng = np.random.default_rng(seed)
    grid = Grid((-3.0, 7.0), 0.05, tuple(rng.integers(60, 300, 2).tolist()))
    tree = Quadtree(
        grid,
        rng.normal(size=grid.shape),
        min_size=0.05,
        outside_probability=0.02,
        max_initial_count=1200,
    )
    for _ in range(4):
        tree.split(rng.permutation(np.flatnonzero(tree.is_splittable))[:300])
    cell_leaves = tree.cell_leaves.ravel()
    assert (tree.sizes[cell_leaves] / 2 > abs(grid.centres - tree.centres[cell_leaves]).T).all()
    sums = np.bincount(cell_leaves, tree.cell_prior.ravel(), len(tree))
    assert tree.inside_prior == pytest.approx(0.98 * sums, abs=1e-7)
    assert tree.outside_prior.sum() == pytest.approx(0.02, rel=1e-4)


def test_initial_leaf_count_is_bounded():
    grid = Grid((0.0, 0.0), 0.05, (1000, 1000))
    assert len(Quadtree(grid, np.zeros(grid.shape), 0.1, 0.02, max_initial_count=1200)) <= 1200
