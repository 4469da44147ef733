"""The scales of false-colour maps: where a value lies along the colours, and which values the legend marks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

CCT_LEGEND_K = (2000.0, 10000.0)
MAP_PIXELS = 1_000_000
MOST_DECADES = 7
MOST_TICKS = 9


@dataclass(frozen=True)
class ColourScale:
    """A reciprocal scale is for CCT, whose steps the eye sees as even in reciprocal kelvin."""

    low: float
    high: float
    spacing: Literal["log", "linear", "reciprocal"] = "log"

    def positions(self, values: ArrayLike) -> np.ndarray:
        """From 0 at `low` to 1 at `high`, and no further. NaN stays NaN."""
        stretch = {"log": np.log, "linear": np.positive, "reciprocal": np.reciprocal}[self.spacing]
        low, high = stretch([float(self.low), float(self.high)])
        return (stretch(np.clip(values, self.low, self.high, dtype=float)) - low) / (high - low)

    @property
    def ticks(self) -> list[float]:
        """Round values, and both ends."""
        if self.spacing == "reciprocal":
            values: Sequence[float] = (2500, 3000, 4000, 5000, 6500)
        elif self.spacing == "linear" or self.high < 5 * self.low:
            step = _rounded_up((self.high - self.low) / (MOST_TICKS - 1))
            values = (step * np.arange(np.ceil(self.low / step), self.high / step)).tolist()
        else:
            decades = np.log10(self.high / self.low)
            steps = (1, 2, 5) if decades < 2.5 else (1, 3) if decades < 4.5 else (1,)
            powers = range(
                int(np.floor(np.log10(self.low))), int(np.ceil(np.log10(self.high))), int(decades // MOST_TICKS) + 1
            )
            values = [step * 10.0**power for power in powers for step in steps]
        return [self.low, *(value for value in values if 0.07 < self.positions(value) < 0.93), self.high]


CCT_SCALE = ColourScale(*CCT_LEGEND_K, "reciprocal")


def luminance_scale(
    views: Sequence[np.ndarray], limits: tuple[float, float] | None = None, is_linear: bool = False
) -> ColourScale:
    """One scale for the luminances of all these views. A few bright pixels, such as the sun's, may lie above it."""
    if limits:
        return ColourScale(*limits, "linear" if is_linear else "log")
    ends = np.array(
        [np.percentile(lit, [2, 95, 99.9]) for levels in views if len(lit := levels[levels > 0])]
        or [np.array([1.0, 1.0, 10.0])]
    )
    if is_linear:
        return ColourScale(0.0, _rounded_up(ends[:, 1].max()), "linear")
    low, high = _rounded_up(ends[:, 0].min() / 3, (1, 3, 10)), _rounded_up(ends[:, 2].max(), (1, 3, 10))
    return ColourScale(low, float(np.clip(high, 10 * low, 10**MOST_DECADES * low)))


def _rounded_up(value: float, steps: Sequence[float] = (1, 2, 2.5, 5, 10)) -> float:
    power = 10.0 ** np.floor(np.log10(value))
    return float(next(step * power for step in steps if step * power >= 0.99 * value))
