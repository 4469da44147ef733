"""How wrong an estimate of illuminance may be."""

from collections.abc import Mapping
from typing import Any

import numpy as np

COVERAGE = 0.9
# What `models.recovery.on_plane` reports. The first two come from not knowing the camera's tone curve.
TONE_CURVE_SIGNS = ("constant", "shadow_stops")
SIGNS = (*TONE_CURVE_SIGNS, "clipped_share", "recovered_stops", "unseen_share")
# Assumed, not fitted: nine cameras in ten put mid-grey within this of where their exposure data says.
EXPOSURE_DATA_STOPS = 0.5


def half_width_stops(weights: Mapping[str, float], signs: Mapping[str, Any], scale_stops: float) -> np.ndarray:
    """Independent causes of error add in squares. `scale_stops` is the half-width of the scale alone."""
    values = {"constant": 1.0, **signs}
    return np.sqrt(scale_stops**2 + sum((weight * np.asarray(values[sign])) ** 2 for sign, weight in weights.items()))


def bounds(weights: Mapping[str, float], signs: Mapping[str, Any], scale_stops: float) -> tuple[np.ndarray, np.ndarray]:
    """The interval, as two factors on the estimate. Neither lamps nor the surround can take away recorded light."""
    half_width = half_width_stops(weights, signs, scale_stops)
    tone_curve = {sign: weight for sign, weight in weights.items() if sign in TONE_CURVE_SIGNS}
    least = signs["recorded"] / signs["illuminance"] * 2 ** -half_width_stops(tone_curve, signs, scale_stops)
    return np.maximum(2**-half_width, least), 2**half_width
