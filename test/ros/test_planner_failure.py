import os
from pathlib import Path

from harness import NO_SOURCE_SETTINGS, create_harness

from sourceseek_ros.bringup.simulation import LOCALHOST_ENVIRONMENT


def test_mission_continues_after_a_failed_decision_and_reports_it(tmp_path):
    settings = {**NO_SOURCE_SETTINGS, "planner": "failing_planner:FailingPlanner"}
    python_path = os.pathsep.join([os.environ.get("PYTHONPATH", ""), str(Path(__file__).parent)])
    environment = {**LOCALHOST_ENVIRONMENT, "PYTHONPATH": python_path}
    with create_harness(tmp_path, settings, environment) as harness:
        harness.start_nodes()
        harness.wait_until_healthy()
        harness.send_goal()
        harness.wait_for_diagnostic("planner", "skipped: FailingPlanner raised KeyError")
        harness.wait_until_driving()
