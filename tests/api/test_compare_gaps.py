import numpy as np
import pytest

from luxpano import HdrImage, InputError, compare
from luxpano.core.errors import LuxpanoWarning

PIXELS = np.random.default_rng(0).uniform(10, 100, (16, 16, 3)).astype(np.float32)
TOP = np.broadcast_to(np.arange(16)[:, None] < 12, (16, 16))


def masked(valid):
    return HdrImage(PIXELS * valid[..., None], valid=valid)


def test_missing_pixels_are_not_scored_as_black():
    for pair in (masked(TOP), PIXELS), (PIXELS, masked(TOP)):
        with pytest.warns(LuxpanoWarning, match="64 of 256 pixels are missing"):
            assert compare(*pair)["pu21_psnr"] == np.inf
    with pytest.raises(InputError, match="no pixel where"):
        compare(masked(TOP), masked(~TOP))


def test_relative_against_absolute_values_is_pointed_out():
    with pytest.warns(LuxpanoWarning, match="records no scale"):
        compare(PIXELS, HdrImage(PIXELS, "a meter"))
