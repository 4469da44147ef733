"""Fit the interval of `luxpano estimate` to a network's errors on validation scenes, and check its coverage."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from torch import Tensor

from luxpano.geometry import sphere
from luxpano.geometry.directions import UP
from luxpano.lighting.estimate.interval import COVERAGE, EXPOSURE_DATA_STOPS, RISKS, SIDES, Weights, bounds, reach_stops
from luxpano.lighting.model.recovery import Recovery, on_plane, plane_weights_sr

FORWARD = (0.0, 1.0, 0.0)
# Keeps each cause of error in play when a few validation scenes happen not to show it.
LEAST_STOPS = 0.2
# Simulated cameras seldom overexpose as far as people do, so the fit would trust a nearly white photo too much.
LEAST_STOPS_FOR_CLIPPING = 0.4
SCENES_OF_DOUBT = 2


def interval_notes(photos: pd.DataFrame) -> dict[str, Any]:
    """Notes for the checkpoint. Each real scene is checked against an interval fitted to all the others."""
    deviation_stops = EXPOSURE_DATA_STOPS / NormalDist().inv_cdf((1 + COVERAGE) / 2)
    camera_error = 2 ** np.random.default_rng(0).normal(0, deviation_stops, len(photos))
    photos = photos.assign(true_over_estimate=camera_error * photos["true"].clip(1e-12) / photos["illuminance"])
    parts = [
        with_bounds(own, fit_weights(photos.drop(own.index) if len(own) < len(photos) else photos))
        for _, own in photos[photos["real"]].groupby("scene")
    ]
    return {"interval": fit_weights(photos), "interval_check": summarise(pd.concat(parts))}


def estimates_beside_truth(recovery: Recovery, *truths: Tensor) -> pd.DataFrame:
    """On the plane that `estimate` takes by default. The `truths` are maps of luminance, whose sum is the scene."""
    up, forward = torch.tensor([UP, FORWARD], device=recovery.seen.device)
    normal = torch.where(sphere.upper_half(recovery.seen).mean((1, 2, 3))[:, None] > 0.99, up, forward)
    true = torch.stack([(truth * plane_weights_sr(normal, truth)).sum((1, 2, 3)) for truth in truths]).sum(0)
    columns = on_plane(recovery, normal) | {"true": true}
    return pd.DataFrame({key: value.cpu().numpy() for key, value in columns.items()}).astype(float)


def fit_weights(photos: pd.DataFrame) -> Weights:
    """Quantile regression. A few scenes understate the tails of new ones, so the tails are fitted a little thinner."""
    risks, scenes = _arrays(photos), photos.loc[photos["real"], "scene"].nunique()
    errors_stops = np.log2(risks["true_over_estimate"])
    tail = (1 - COVERAGE) / 2 * scenes / (scenes + SCENES_OF_DOUBT)

    def named(roots: np.ndarray) -> dict[str, float]:
        return dict(zip(RISKS, (roots**2).tolist(), strict=True))

    def pinball_loss(roots: np.ndarray, direction: int) -> float:
        excess = direction * errors_stops - reach_stops(named(roots), risks, EXPOSURE_DATA_STOPS)
        return float(np.mean(np.maximum(excess, 0) - tail * excess))

    start = np.full(len(RISKS), 0.5)
    limits = [(LEAST_STOPS_FOR_CLIPPING if risk == "clipped_stops" else LEAST_STOPS, 10) for risk in RISKS]
    return {
        side: named(minimize(pinball_loss, start, (sign,), "SLSQP", bounds=limits, tol=1e-9).x)
        for side, sign in SIDES.items()
    }


def with_bounds(photos: pd.DataFrame, weights: Weights) -> pd.DataFrame:
    low, high = bounds(weights, _arrays(photos), EXPOSURE_DATA_STOPS)
    return photos.assign(covered=photos["true_over_estimate"].between(low, high), width_stops=np.log2(high / low))


def summarise(photos: pd.DataFrame) -> dict[str, float]:
    return {
        "scenes": photos["scene"].nunique(),
        "coverage": round(float(photos["covered"].mean()), 3),
        "median_width_stops": round(float(photos["width_stops"].median()), 2),
    }


def _arrays(photos: pd.DataFrame) -> dict[str, np.ndarray]:
    return {str(name): column.to_numpy() for name, column in photos.items()}
