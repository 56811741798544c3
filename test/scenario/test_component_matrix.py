"""Every built-in planner with every built-in estimator."""

import numpy as np
import pytest

from sourceseek_ros import api
from sourceseek_ros.scenario.registry import ESTIMATORS, PLANNERS

# For each scenario, the estimators that do not accept its model.
REFUSED_ESTIMATORS = {
    "plume": {"joint_posterior", "field_posterior", "transport_posterior"},
    "two_sources": {"field_posterior", "transport_posterior"},
    "radiation_room": {"joint_posterior", "transport_posterior"},
    "turbulent_room": {"joint_posterior"},
}
SMALL_AREA = {"map": "", "area.box": [0, 0, 3, 3], "world.start_distance": 0}


@pytest.mark.parametrize("scenario_name", REFUSED_ESTIMATORS)
@pytest.mark.parametrize("estimator", ESTIMATORS.references)
def test_every_planner_accepts_the_belief_or_the_estimator_is_refused(scenario_name, estimator):
    scenario = api.load(scenario_name, SMALL_AREA, estimator=estimator)
    if estimator in REFUSED_ESTIMATORS[scenario_name]:
        with pytest.raises(api.BadInput, match=f"{estimator} needs model.field"):
            scenario.create_agent()
        return

    # The prior, and a posterior after more readings than a batched estimator defers.
    agent, rng, beliefs = scenario.create_agent(), np.random.default_rng(0), []
    for index, position in enumerate(rng.uniform(0.4, 2.6, (25, 2))):
        count = rng.poisson(2 / (0.3 + np.sum((position - 1.5) ** 2)))
        wind = np.array([0.5, 0.0])
        agent.add_reading(api.Reading(position, count, index, sequence=index, wind=wind))
        if index in (0, 24):
            beliefs.append(agent.get_belief()._replace(request=None))

    for planner in PLANNERS.references:
        paired = api.load(scenario_name, SMALL_AREA, estimator=estimator, planner=planner)
        for belief in beliefs:
            reading = belief.latest[0]
            navigator = paired.create_navigator(0, 0, fail_fast=True)
            waypoint = navigator.compute_waypoint(belief, api.Pose(reading.position, 0.0), reading)
            assert paired.region.compute_clearance(waypoint.position) > 0, planner


@pytest.mark.parametrize("component", [{"planner": "infotaxis"}, {"estimator": "grid_posterior"}])
def test_component_without_its_model_is_refused_by_name(component):
    ((kind, name),) = component.items()
    with pytest.raises(api.BadInput, match=f"the {kind} {name} needs a model"):
        api.load("auv_three_peaks", component)
