import numpy as np
import pytest

from sourceseek_ros.errors import BadInput
from sourceseek_ros.geometry.region import Box
from sourceseek_ros.models.fields.advection_diffusion import (
    AdvectionDiffusion,
    PlumeSettings,
)

REGION = Box(0, 0, 6, 4)


@pytest.mark.parametrize(
    ("offset", "expected_rate"),
    [
        ((1, 0), 0.49400885),
        ((-1, 0), 0.18173570),
        ((0, 1), 0.29963151),
        ((0.02, 0), 1.60196881),
        ((0, 0), 241.116898),
    ],
)
def test_hit_rate_matches_paper(offset, expected_rate):
    settings = PlumeSettings(release_rate=1, decay_length=1.9, wind=(1, 0), core_radius=1e-308)
    signal = AdvectionDiffusion(settings, REGION).compute_offset_signal(
        np.array(offset, dtype=float)
    )
    assert signal == pytest.approx(expected_rate, rel=1e-7)


def test_distant_offsets_give_zero_without_overflow():
    offsets = np.array([[1e5, 0], [-1e5, 0]])
    assert AdvectionDiffusion(PlumeSettings(), REGION).compute_offset_signal(offsets).tolist() == [
        0,
        0,
    ]


def test_plume_that_grows_downwind_is_rejected():
    with pytest.raises(BadInput, match="decay_length"):
        PlumeSettings(wind=(5, 0))
