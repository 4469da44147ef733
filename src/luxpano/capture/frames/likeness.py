"""Whether two frames show the same view, whatever their exposures."""

from dataclasses import dataclass

import cv2
import numpy as np

from luxpano.capture.frames.decoded import DecodedFrame
from luxpano.core.colour import linear_to_srgb

SIDE = 96
REACH = 12  # how far a hand-held camera may have moved, in pixels of a thumbnail
LEAST_SLOPE = 1.0  # 8-bit codes per pixel; noise and film grain stay below it
FEWEST_EDGE_PIXELS = 300
UNLIKE, ALIKE = 0.45, 0.7  # real brackets correlate by 0.83 or more, and real views in other directions by 0.26 or less
RIM = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Thumbnail:
    """Slopes along the rows alone, since flicker bands and a level horizon lie across them."""

    slopes: np.ndarray  # each divided by those around it; 0 where the frame is flat, black or clipped
    aspect: float


def thumbnail(frame: DecodedFrame, is_linear: bool) -> Thumbnail:
    site = tuple(np.argwhere(frame.colours == min(1, frame.colours.max()))[0].tolist())
    codes = frame.site_codes(site, max(1, min(frame.shape) // len(frame.colours) // (4 * SIDE))).astype(np.float32)
    level = (cv2.resize(codes, (SIDE, SIDE), interpolation=cv2.INTER_AREA) - frame.black[site]) / frame.span
    level = 255 * (linear_to_srgb(level.clip(0, 1)) if is_linear else level).astype(np.float32)
    # The rim of a fisheye's circle is the same in every view.
    shown = cv2.erode(((level > level.min() + 3) & (level < 0.97 * level.max())).view(np.uint8), RIM)
    slopes = np.gradient(cv2.GaussianBlur(level, (0, 0), 1.2), axis=1) * shown
    strength = np.sqrt(cv2.GaussianBlur(slopes**2, (0, 0), 3))
    slopes = np.where(strength > LEAST_SLOPE, slopes / np.maximum(strength, LEAST_SLOPE), 0)
    return Thumbnail(slopes, frame.shape[1] / frame.shape[0])


def correlation(first: Thumbnail, second: Thumbnail) -> float | None:
    """At the best shift, over the edges that both show. None if they share too few to tell."""

    def sums(moved: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        return cv2.matchTemplate(np.pad(moved.astype(np.float32), REACH), fixed.astype(np.float32), cv2.TM_CCORR)

    a, b = first.slopes, second.slopes
    if np.count_nonzero(a * b) < FEWEST_EDGE_PIXELS:
        return None
    energy = np.sqrt(np.abs(sums(a**2, b != 0) * sums(a != 0, b**2)))
    return float(np.max(sums(a, b) / np.maximum(energy, energy[REACH, REACH] / 2)))


def show_one_view(first: Thumbnail, second: Thumbnail) -> bool | None:
    """None if the frames cannot tell."""
    if abs(first.aspect / second.aspect - 1) > 0.02:
        return False
    found = correlation(first, second)
    return None if found is None or UNLIKE < found < ALIKE else found >= ALIKE
