"""How wrong an estimate of illuminance may be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

Weights = Mapping[str, Mapping[str, float]]

COVERAGE = 0.9
# The sides are fitted apart: a speck of white may hide far more light than expected, but hardly far less.
SIDES = {"below": -1, "above": 1}
# What `models.recovery.on_plane` reports. The first two come from not knowing the camera's tone curve.
TONE_CURVE_RISKS = ("constant", "shadow_stops")
RISKS = (*TONE_CURVE_RISKS, "any_hidden", "clipped_share", "clipped_stops", "recovered_stops", "unseen_share")
# Assumed, not fitted: nine cameras in ten put mid-grey within this of where their exposure data says.
EXPOSURE_DATA_STOPS = 0.5
TRACE_SHARE = 0.02  # a few clipped or unseen pixels are enough to hide a lamp or the sun


def reach_stops(weights: Mapping[str, float], risks: Mapping[str, Any], scale_stops: float) -> np.ndarray:
    """How far one side of the interval reaches. Each risk adds to its square; `scale_stops` is the scale's own part."""
    hidden = risks["clipped_share"] + risks["unseen_share"]
    # How far all the light exceeds that of the unclipped pixels, the only part that was measured.
    clipped_stops = -np.log2(np.maximum(1 - risks["clipped_share"], 2**-8))
    values = {"constant": 1.0, "clipped_stops": clipped_stops, "any_hidden": hidden / (hidden + TRACE_SHARE), **risks}
    return np.sqrt(scale_stops**2 + sum(weight * np.maximum(values[risk], 0) for risk, weight in weights.items()))


def bounds(weights: Weights, risks: Mapping[str, Any], scale_stops: float) -> tuple[np.ndarray, np.ndarray]:
    """The interval, as two factors on the estimate. Neither lamps nor the surround can take away recorded light."""
    below, above = (reach_stops(weights[side], risks, scale_stops) for side in SIDES)
    tone_curve = {risk: weight for risk, weight in weights["below"].items() if risk in TONE_CURVE_RISKS}
    least = risks["recorded"] / risks["illuminance"] * 2 ** -reach_stops(tone_curve, risks, scale_stops)
    return np.maximum(2**-below, least), 2**above


def with_known_curve(weights: Weights) -> Weights:
    """The fit lets the curve's terms cover hidden lights too. Without them, each risk reaches as far up as down."""
    below = {risk: weight for risk, weight in weights["below"].items() if risk not in TONE_CURVE_RISKS}
    return {"below": below, "above": {risk: max(weight, weights["above"][risk]) for risk, weight in below.items()}}
