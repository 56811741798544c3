"""The built-in planners keep to the area, and a real mission survives a failed decision."""

import math

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.scenario.registry import PLANNERS

OPEN_BOX = {"map": "", "area.box": [0, 0, 10, 6]}


@pytest.mark.parametrize("planner", PLANNERS.references)
@pytest.mark.parametrize("x", [9.1, 9.3, 9.7, 10.2, 12.0])
def test_goal_is_in_the_area_for_a_belief_at_its_edge(planner, x):
    scenario = api.load("turbulent_room", OPEN_BOX | {"unicycle.speed": 0.6}, planner=planner)
    grid, position = scenario.grid, np.array([x, 3.69])
    probability = np.exp(-np.sum((grid.centres - (10, 3.7)) ** 2, axis=1) / 0.02)
    probability = (probability / probability.sum()).astype(np.float32).reshape(grid.shape)
    reading = api.Reading(position, 100.0, wind=np.array([-0.5, 0.0]))
    belief = api.Belief(grid, probability, {0: reading})
    for heading in np.linspace(-math.pi, math.pi, 6, endpoint=False):
        navigator = scenario.create_navigator(0, 0, fail_fast=True)
        waypoint = navigator.compute_waypoint(belief, api.Pose(position, heading), reading)
        assert scenario.region.compute_clearance(waypoint.position) >= scenario.free_space.radius


@pytest.mark.parametrize("planner", PLANNERS.references)
def test_vehicle_that_cannot_stop_stays_in_the_area(planner):
    settings = {"motion": "stride", "stride.speed": 0.6, "stride.noise": 0.1, "ending": "time"}
    settings |= {"world.source": [9.9, 5.9], "world.start": [9, 5], "time_limit": 40}
    assert api.load("plume", OPEN_BOX | settings, planner=planner).search().run().collisions == 0


class FailingPlanner(api.Planner):
    """Fails in two of every three decisions: by an exception, then by an invalid goal."""

    decision_count = 0

    def decide(self, belief, pose, reading):
        self.decision_count += 1
        if self.decision_count % 3 == 1:
            raise KeyError("missing_key")
        return [99.0, 0.0] if self.decision_count % 3 else [5.0, 3.0]


class BrokenPlanner(api.Planner):
    def decide(self, belief, pose, reading):
        return [math.nan, 0.0]


def collect_waypoints(planner, decision_count):
    """Drive an Agent to and fro, so that it never makes a recovery move."""
    agent = api.load("plume", OPEN_BOX, planner=planner, ending="time").create_agent()
    poses = [api.Pose(np.array([1.0 + 2 * (i % 2), 1.0]), 0.0) for i in range(decision_count)]
    return [
        agent.step([api.Reading(pose.position, 0, i, sequence=i)], pose).position.tolist()
        for i, pose in enumerate(poses)
    ]


def test_agent_holds_position_for_failed_decisions_and_continues():
    with pytest.warns(RuntimeWarning, match="a decision was skipped: FailingPlanner"):
        waypoints = collect_waypoints(FailingPlanner, 60)
    assert waypoints == [[1, 1], [3, 1], [5, 3], [3, 1], [1, 1], [5, 3]] * 10


def test_agent_raises_after_20_consecutive_failures():
    with pytest.warns(RuntimeWarning):
        collect_waypoints(BrokenPlanner, 19)
        with pytest.raises(api.PlannerError, match="BrokenPlanner returned the goal"):
            collect_waypoints(BrokenPlanner, 20)
