"""Logs from the simulated gas worlds: a robot's search, or a survey on foot in lanes."""

import numpy as np
from scipy.spatial import KDTree

from sourceseek_ros.arrays import FloatArray
from sourceseek_ros.geometry.free_space import FreeSpace
from sourceseek_ros.scenario.scenario import Scenario
from sourceseek_ros.types.reading import Reading

LANE_SPACINGS = 0.5, 1.5  # m; each survey draws its own between these
STEP_LENGTHS = 0.3, 0.6  # m between readings, which are 1 s apart
POSITION_ERROR = 0.05  # m; the standard deviation of a logged coordinate
_WAYPOINT_SPACING = 0.3  # m along a lane; below the lanes' spacing, so that the tour follows them


def record_search(scenario: Scenario, seed: int) -> list[Reading]:
    search = scenario.search(seed)
    search.run()
    return search.readings


def record_lane_survey(scenario: Scenario, seed: int) -> list[Reading]:
    """Return the readings along lanes over all reachable floor, with noise in their positions."""
    rng, conditions = np.random.default_rng(seed), scenario.sample_initial_conditions(seed)
    world = scenario.create_world(seed, conditions)
    route = plan_lanes(scenario.free_space, conditions.starts[0].position, rng)
    readings = []
    for step, position in enumerate(route):
        error = np.append(rng.normal(0, POSITION_ERROR, 2), 0)
        for reading in world.take_readings(0, position, step):
            logged_position = reading.position + error[: len(reading.position)]
            readings.append(reading._replace(position=logged_position))
    return readings


def plan_lanes(free_space: FreeSpace, start: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return evenly spaced positions along lanes parallel to x or y, and round the walls."""
    grid, graph = free_space.planning_grid, free_space.graph
    spacings = rng.permutation([rng.uniform(*LANE_SPACINGS), _WAYPOINT_SPACING])
    lower, upper = np.reshape(grid.bounds, (2, 2))
    axes = map(np.arange, lower + spacings * rng.random(2), upper, spacings)
    points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    cells = grid.get_cell_indices(points)
    cells = np.unique(cells[free_space.find_nearest_reachable_cells(points, start) == cells])

    # Always walk to the nearest remaining waypoint.
    path, remaining = [int(cells[0])], cells[1:]
    while len(remaining):
        distance, index = KDTree(grid.centres[remaining]).query(grid.centres[path[-1]])
        if distance > _WAYPOINT_SPACING + grid.resolution / 2:
            index = graph.compute_path_costs(path[-1])[remaining].argmin()
            path += graph.find_path(path[-1], int(remaining[index]))[1:-1]
        path.append(int(remaining[index]))
        remaining = np.delete(remaining, index)

    corners = grid.centres[path]
    lengths = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    distances = np.arange(0, lengths[-1], rng.uniform(*STEP_LENGTHS))
    return np.column_stack([np.interp(distances, lengths, column) for column in corners.T])
