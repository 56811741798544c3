import pytest

from sourceseek_ros.scenario.loader import load_config


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "transport_posterior"),
        ({"map": ""}, "transport_posterior"),  # a robot's map arrives on a topic
        ({"map": "", "area.box": [-5, 0, 15, 6]}, "transport_posterior"),
        ({"map": "", "area.box": [0, 0, 6, 21]}, "field_posterior"),
        ({"map": "", "area.disc": [50, 50, 9]}, "transport_posterior"),
        ({"map": "", "area.disc": [0, 0, 11]}, "field_posterior"),
        ({"map": "", "area.polygon": [0, 0, 30, 0, 0, 5]}, "field_posterior"),
        ({"model.sensor": "poisson"}, "field_posterior"),
        ({"model.field": "inverse_square"}, "field_posterior"),
        ({"planner": "surge_cast"}, "upwind_hit"),
        ({"estimator": "field_posterior"}, "field_posterior"),
    ],
)
def test_auto_estimator_depends_on_field_sensor_and_area(settings, expected):
    assert load_config("turbulent_room", settings).estimator.name == expected
