"""What a merge could not settle, and whether the level and the colour may still be reported."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from luxpano.capture.merge.previews import Preview
from luxpano.images.record import Limit

LARGEST_ERROR = 0.08  # daylighting practice distrusts an image that is 10 % from the meter


@dataclass(frozen=True)
class Doubt:
    of: Literal["level", "colour"]
    error: float  # the share by which the whole image's light or colour may be off; 0 for a fault that was mended
    reason: str  # the cause, then the remedy


def as_limits(doubts: Sequence[Doubt]) -> list[Limit]:
    """Errors add in squares. Where the sum is too large, the largest withholds the number."""
    limits = []
    for doubt in doubts:
        errors = [other.error for other in doubts if other.of == doubt.of]
        withholds = math.hypot(*errors) > LARGEST_ERROR and doubt.error >= min(max(errors), LARGEST_ERROR)
        limits.append(Limit(of=doubt.of, withholds=bool(withholds), reason=doubt.reason))
    return limits


def light_by_frame(previews: Sequence[Preview], exposures: Sequence[float]) -> np.ndarray:
    """(frames, h, w): shares of all the light, each given to the longest frame that measures it. Darkest first."""
    light = np.zeros((len(previews), *previews[0].clipped.shape), np.float32)
    left = np.ones_like(previews[0].clipped)
    for index in reversed(range(len(previews))):
        own = left & ~previews[index].clipped if index else left
        light[index], left = previews[index].green * own / np.float32(exposures[index]), left & ~own
    return light / max(light.sum(dtype=float), 1e-30)
