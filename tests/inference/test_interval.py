import numpy as np
import pandas as pd
import pytest

from luxpano.inference.interval import EXPOSURE_DATA_STOPS, bounds
from luxpano.inference.interval_fit import fit_weights, summarise, with_bounds


def photos(seed, count=3000):
    """Errors that grow with clipping and with nothing else."""
    random = np.random.default_rng(seed)
    signs = {
        name: random.random(count) for name in ("shadow_stops", "clipped_share", "recovered_stops", "unseen_share")
    }
    errors_stops = random.normal(0, np.hypot(EXPOSURE_DATA_STOPS / 1.645, 1.5 * signs["clipped_share"]))
    fixed = {"recorded": 1e-3, "illuminance": 1.0, "share": 1.0, "scene": "a"}
    return pd.DataFrame(signs | fixed | {"true_over_estimate": 2**errors_stops})


def test_the_fit_finds_the_cause_and_covers_nine_new_photos_in_ten():
    weights = fit_weights(photos(0))
    assert weights["clipped_share"] == pytest.approx(1.645 * 1.5, rel=0.2)
    assert weights["unseen_share"] < 0.5
    assert summarise(with_bounds(photos(1), weights))["coverage"] == pytest.approx(0.9, abs=0.025)


def test_causes_add_in_squares_and_recorded_light_bounds_the_interval_below():
    weights, signs = {"constant": 0.3, "clipped_share": 2.4}, {"clipped_share": 0.5, "recorded": 0.1, "illuminance": 1}
    assert bounds(weights, signs, 0.4) == pytest.approx((2**-1.3, 2**1.3))
    assert bounds(weights, signs | {"recorded": 0.9}, 0.4)[0] == pytest.approx(0.9 * 2**-0.5)
