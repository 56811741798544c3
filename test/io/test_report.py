import json

import numpy as np

from sourceseek_ros.io.report import format_source, source_to_dict
from sourceseek_ros.types.estimate import Source

POSITION = np.array([1.0, 2.0])


def test_inferred_height_is_reported():
    source = Source(POSITION, 0.3, z=0.0, z_95=(0.0, 0.4))
    expected = {"x": 1, "y": 2, "radius_95": 0.3, "z": 0, "z_95": [0, 0.4]}
    assert json.loads(json.dumps(source_to_dict(source))) == expected
    assert format_source(source).endswith("at a height of 0.00 m (0.00 to 0.40 m at 95%)")


def test_height_is_omitted_unless_inferred():
    assert source_to_dict(Source(POSITION, 0.3)) == {"x": 1, "y": 2, "radius_95": 0.3}
    assert format_source(Source(POSITION, 0.3)) == "(1.00, 2.00) m, within 0.30 m at 95%"
