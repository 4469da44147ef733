"""The inputs of Bolduc et al. (2023, section 5.3): an exposure rule, clipping, and three degradations."""

from typing import Literal

import torch
from torch import Tensor

from luxpano.ldr.camera import normal, uniform

Degradation = Literal["linear", "gamma", "quantised", "noise", "all"]

GAMMA = 2.2
EXPOSED_QUANTILE = 0.9
EXPOSED_LEVEL = 0.8


def percentile_exposure(hdr: Tensor) -> Tensor:
    """The (B, 1, 1, 1) factors that take the 90th percentile of each image's values to 0.8."""
    values = hdr.flatten(1)
    level = values.kthvalue(round(EXPOSED_QUANTILE * values.shape[1])).values
    return EXPOSED_LEVEL / level.clamp_min(1e-12).view(-1, 1, 1, 1)


def degrade(exposed: Tensor, degradation: Degradation, most_noise: float, generator: torch.Generator) -> Tensor:
    """Clip (B, 3, H, W) values at 1, then degrade them. Each image's noise has a deviation of up to `most_noise`."""
    picture = exposed.clamp(0, 1)
    if degradation in ("gamma", "all"):
        picture = picture ** (1 / GAMMA)
    if degradation in ("noise", "all"):
        picture = (picture + uniform(picture, 0, most_noise, generator) * normal(picture, generator)).clamp(0, 1)
    if degradation in ("quantised", "all"):
        picture = (picture * 255).round() / 255
    return picture


def linearise(picture: Tensor, degradation: Degradation) -> Tensor:
    """Undo the one degradation that can be undone."""
    return picture**GAMMA if degradation in ("gamma", "all") else picture
