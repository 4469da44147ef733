import numpy as np
import pytest
import torch

from luxpano.ldr.degradations import degrade, linearise, percentile_exposure
from luxpano.ldr.white_balance import PRESETS_K, SETTINGS, WhiteBalance, white_balance_matrix
from luxpano.photometry.cct import chromaticity
from luxpano.photometry.planckian import cct_to_rgb
from tests.indoor_fixtures import seeded

RAMP = torch.linspace(0.01, 1.5, 3 * 40 * 50).view(1, 3, 40, 50)


def test_each_image_gets_its_own_90th_percentile_at_point_eight():
    images = torch.cat([RAMP, 1000 * RAMP**3])
    exposed = (images * percentile_exposure(images)).flatten(1).numpy()
    assert np.percentile(exposed, 90, axis=1) == pytest.approx([0.8, 0.8], abs=1e-3)


@pytest.mark.parametrize(
    ("degradation", "expected"),
    [("linear", ""), ("gamma", "gamma"), ("quantised", "steps"), ("noise", "noise"), ("all", "gamma steps noise")],
)
def test_a_degradation_does_what_it_names_and_nothing_else(degradation, expected):
    first, second = (degrade(RAMP, degradation, 0.02, seeded(seed)) for seed in (0, 1))
    found = {
        "gamma": first.mean() > RAMP.clamp_max(1).mean() + 0.05,
        "steps": len(first.unique()) <= 256,
        "noise": not torch.equal(first, second),
    }
    assert [name for name, present in found.items() if present] == expected.split()
    assert first.max() == 1
    assert (linearise(first, degradation) - RAMP.clamp_max(1)).abs().mean() < 0.02


def test_a_black_body_of_2856_k_is_illuminant_a():
    assert chromaticity(cct_to_rgb(2856)) == pytest.approx([0.44757, 0.40745], abs=5e-4)


@pytest.mark.parametrize("preset_k", PRESETS_K)
def test_a_preset_makes_its_own_light_neutral(preset_k):
    assert white_balance_matrix(preset_k) @ cct_to_rgb(preset_k) == pytest.approx([1, 1, 1])


def test_the_ten_settings_differ_but_clipped_white_does_not_betray_them():
    scene = RAMP.mean(1, keepdim=True).repeat(len(SETTINGS), 3, 1, 1)
    scene[..., 0, 0] = 1000
    pictures = WhiteBalance()(scene, torch.arange(len(SETTINGS)))
    assert len(pictures.flatten(1).unique(dim=0)) == 10
    assert (pictures[..., 0, 0] == 1).all()
