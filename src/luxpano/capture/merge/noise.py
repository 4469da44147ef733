"""The noise and the black level of a bracket, from the bracket itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np

from luxpano.capture.frames.decoded import DecodedFrame
from luxpano.capture.merge.previews import Preview, shared_points

ELECTRONS_AT_WHITE = 30_000  # at ISO 100; only the balance between shot noise and read noise depends on it
PHOTO_SHOT_VARIANCE = 1e-4  # about 1.5 codes of an 8-bit photo at every level
TOE_SHARE = 6 / 255  # cameras crush, smooth and tint the codes below this
PHOTO_CROSSTALK = 0.15
LEAST_MISFIT = {"linear": 0.02, "photo": 0.04}  # a camera's colour processing is not quite one curve
LARGEST_MISFIT = 0.1  # a wider disagreement is no noise: something moved
LARGEST_SHOT_VARIANCE = 1e-3
FEWEST_POINTS = 90


@dataclass(frozen=True)
class Noise:
    shot_variance: float  # at a signal of 1
    read_deviation: float
    black_error: float
    misfit: float = 0.0  # the deviation that grows in proportion to the signal
    crosstalk: float = 0.0  # the share of a pixel's saturation by which its colours may be off

    def variance(self, signal: np.ndarray) -> np.ndarray:
        return np.maximum(signal, 0) * self.shot_variance + self.read_deviation**2 + (self.misfit * signal) ** 2

    def cut_off(self, mean: float) -> Noise:
        """Noise that is cut off at black has a mean of 0.4 deviations. That is an error, but fades as light grows."""
        return replace(
            self, read_deviation=max(self.read_deviation, mean / 0.4), black_error=max(self.black_error, mean)
        )


def photosite_noise(frames: Sequence[DecodedFrame], isos: Sequence[float]) -> list[Noise]:
    """Read noise is measured in the shadows of the first, darkest frame, and taken to grow with the root of ISO."""
    darkest = frames[0]
    if darkest.response is not None:
        lit = int(np.flatnonzero(darkest.response > 0)[0])
        toe = float(darkest.response[min(lit + round(TOE_SHARE * darkest.white), round(darkest.white))])
        return [Noise(PHOTO_SHOT_VARIANCE, toe / 2, toe / 8, crosstalk=PHOTO_CROSSTALK)] * len(frames)
    codes = darkest.site_codes((0, 0))
    rows = codes[:: max(1, len(codes) // 32)].astype(np.float32)
    levels = cv2.blur(rows, (9, 1))[:, 1:]
    differences = np.abs(np.diff(rows))[levels <= np.sort(levels, axis=None)[levels.size // 4]]
    # The median passes over edges; for normal noise it is 0.954 deviations.
    deviation = max(float(np.sort(differences)[len(differences) // 2]) / 0.954, 1.0) / darkest.span
    return [
        Noise(iso / 100 / ELECTRONS_AT_WHITE, deviation * math.sqrt(max(iso / isos[0], 1)), 0.5 / darkest.span)
        for iso in isos
    ]


def black_offsets(
    previews: Sequence[Preview], exposures: Sequence[float], noise: Noise
) -> tuple[np.ndarray, float] | None:
    """How far the true black lies above the declared one, by colour, and the error of that.

    Where a long exposure shows shadow, the short ones are dark frames. None if none is dark enough to improve on it.
    """
    lit = next((index for index in range(len(previews) - 1, 0, -1) if previews[index].clipped.mean() < 0.7), 0)
    offsets, errors = [], []
    for preview, exposure in zip(previews[:lit], exposures, strict=False):
        dark, bright = shared_points(preview, previews[lit])
        level, ratio = bright.mean(axis=0), exposure / exposures[lit]
        if len(level) < FEWEST_POINTS or ratio > 0.6:
            continue
        shadows = level <= np.quantile(level, 0.25) + 2 * noise.read_deviation
        left = (dark[:, shadows] - ratio * bright[:, shadows]) / (1 - ratio)
        middle = np.median(left, axis=1, keepdims=True)
        reach = max(2 * noise.read_deviation, 6 * np.median(np.abs(left - middle)))
        offsets.append(left.clip(middle - reach, middle + reach).mean(axis=1))
        # The settings may be wrong, so the light that they say is left counts as error.
        light = ratio * level[shadows].mean()
        errors.append(math.hypot(noise.read_deviation / math.sqrt(9 * left.size), light))
    if not offsets:
        return None
    weights = np.power(errors, -2.0)
    offset = np.average(offsets, axis=0, weights=weights)
    drift = np.average((np.mean(offsets, axis=1) - offset.mean()) ** 2, weights=weights)
    error = math.sqrt(1 / weights.sum() + drift)
    return (offset, error) if error < max(noise.black_error, np.abs(offset).max() / 4) else None


def preview_noise(
    previews: Sequence[Preview], exposures: np.ndarray, noise: Sequence[Noise], is_linear: bool
) -> list[Noise]:
    """How far a frame's preview strays from the next brighter one where nothing moves. Frames come darkest first.

    The shadows give the read noise, the middle tones the shot noise and the highlights the misfit. Each is a median,
    which moving things hardly shift.
    """
    least = LEAST_MISFIT["linear" if is_linear else "photo"]
    found = [
        Noise(own.shot_variance / 4, math.hypot(own.read_deviation / 2, own.black_error), 0, least) for own in noise
    ]
    for dark, bright in pairwise(range(len(previews))):
        low, high = shared_points(previews[dark], previews[bright])
        if low.shape[1] < FEWEST_POINTS:
            continue
        expected = high * (exposures[dark] / exposures[bright])[:, None]
        level, squares = expected.max(axis=0).clip(1e-9), np.mean((low - expected) ** 2, axis=0)
        shadows, middle, highlights = np.array_split(np.argsort(level), 3)
        own = replace(found[dark], misfit=0)
        own = replace(own, read_deviation=max(own.read_deviation, math.sqrt(np.median(squares[shadows]))))
        shot = np.median((squares[middle] - own.read_deviation**2) / level[middle])
        own = replace(own, shot_variance=max(own.shot_variance, min(float(shot), LARGEST_SHOT_VARIANCE)))
        misfit = np.median((squares[highlights] - own.variance(level[highlights])) / level[highlights] ** 2)
        found[dark] = replace(own, misfit=math.sqrt(np.clip(misfit, least**2, LARGEST_MISFIT**2)))
    return found
