import numpy as np
import pandas as pd
import pytest

from luxpano.lighting.estimate.interval import bounds
from luxpano.lighting.training.interval_fit import fit_weights, summarise, with_bounds


def photos(seed, count=3000):
    """Clipping hides light, and no other sign matters."""
    random = np.random.default_rng(seed)
    risks = {
        name: random.random(count) for name in ("shadow_stops", "clipped_share", "recovered_stops", "unseen_share")
    }
    hidden_stops = 1.5 * risks["clipped_share"] * np.abs(random.normal(size=count))
    errors_stops = random.normal(0, 0.6, count) + hidden_stops
    fixed = {"recorded": 1e-3, "illuminance": 1.0, "scene": np.arange(count) % 100, "real": True}
    return pd.DataFrame(risks | fixed | {"true_over_estimate": 2**errors_stops})


def test_the_fit_finds_the_cause_and_its_side_and_covers_nine_new_photos_in_ten():
    weights = fit_weights(photos(0))
    # Two of the risks tell of clipping. Where three quarters of the light is clipped, they are 0.75 and 2.
    above, below = (0.75 * weights[s]["clipped_share"] + 2 * weights[s]["clipped_stops"] for s in ("above", "below"))
    assert above > 2.25 > 1.125 > below
    assert weights["above"]["unseen_share"] < 0.7
    assert summarise(with_bounds(photos(1), weights))["coverage"] == pytest.approx(0.9, abs=0.025)


def test_causes_add_in_squares_and_recorded_light_bounds_the_interval_below():
    weights = {side: {"constant": 0.3**2, "clipped_share": 2 * 1.2**2} for side in ("below", "above")}
    risks = {"clipped_share": 0.5, "unseen_share": 0, "recorded": 0.1, "illuminance": 1}
    assert bounds(weights, risks, 0.4) == pytest.approx((2**-1.3, 2**1.3))
    assert bounds(weights, risks | {"recorded": 0.9}, 0.4)[0] == pytest.approx(0.9 * 2**-0.5)
