"""Small linear copies of a bracket's frames, on which exposures, motion and ghosts are judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from luxpano.capture.frames.decoded import DecodedFrame

PREVIEW_TILES = 250_000
SMOOTHING = np.ones((3, 3), np.uint8)
SHARED_POINTS = 20_000


@dataclass(frozen=True)
class Preview:
    """Every `step`-th tile of a frame, smoothed. Picking tiles keeps a tripod's frames exactly comparable."""

    signal: np.ndarray  # (colours, h, w)
    clipped: np.ndarray  # (h, w): any photosite that went into the value was clipped
    sharp_green: np.ndarray  # (h, w), not smoothed
    step: int
    unseen: np.ndarray | None = None  # (h, w); such values count as clipped too, but bound nothing

    @property
    def green(self) -> np.ndarray:
        return self.signal[len(self.signal) // 2]

    def times(self, gain: np.ndarray) -> Preview:
        return replace(self, signal=self.signal * gain, sharp_green=self.sharp_green * gain)


def preview_step(frame: DecodedFrame, tiles: int = PREVIEW_TILES) -> int:
    step = math.ceil(math.sqrt(frame.codes.size / frame.colours.size / tiles))
    return min(step, min(frame.shape) // len(frame.colours))


def make_preview(frame: DecodedFrame, clip_codes: np.ndarray, tiles: int = PREVIEW_TILES) -> Preview:
    step = preview_step(frame, tiles)
    height, width = (side // (step * len(frame.colours)) for side in frame.shape)
    counts = np.bincount(frame.colours.ravel())
    signal = np.zeros((len(counts), height, width), np.float32)
    clipped = np.zeros((height, width), bool)
    for site, colour in np.ndenumerate(frame.colours):
        codes = np.ascontiguousarray(frame.site_codes(site, step)[:height, :width])
        signal[colour] += frame.signal(codes, frame.black[site])
        clipped |= codes >= math.ceil(clip_codes[site])
    sharp_green = signal[len(counts) // 2] / int(counts[len(counts) // 2])
    for plane, count in zip(signal, counts.tolist(), strict=True):
        plane[:] = cv2.blur(plane, SMOOTHING.shape) / count
    if frame.unseen is None:
        return Preview(signal, _widened(clipped), sharp_green, step)
    unseen = _widened(_at_tiles(frame.unseen, frame, step, clipped.shape))
    return Preview(signal, _widened(clipped) | unseen, sharp_green, step, unseen)


def with_gain(preview: Preview, gain: np.ndarray, frame: DecodedFrame) -> Preview:
    """`gain` has the frame's size."""
    return preview.times(_at_tiles(gain, frame, preview.step, preview.clipped.shape))


def shared_points(dark: Preview, bright: Preview) -> tuple[np.ndarray, np.ndarray]:
    """(colours, points) of each, spread over all that neither clips."""
    step = math.ceil(math.sqrt(dark.clipped.size / SHARED_POINTS))
    grid = np.s_[..., ::step, ::step]
    shared = ~(dark.clipped[grid] | bright.clipped[grid])
    low, high = (
        own.signal[grid].reshape(len(own.signal), -1).compress(shared.ravel(), axis=1) for own in (dark, bright)
    )
    return low, high


def best_exposed(previews: Sequence[Preview]) -> int:
    """The frame that shows most of the scene well."""
    shown = [np.count_nonzero(~preview.clipped & (preview.signal.max(axis=0) > 0.02)) for preview in previews]
    return int(np.argmax(shown))


def _at_tiles(pixels: np.ndarray, frame: DecodedFrame, step: int, shape: tuple[int, ...]) -> np.ndarray:
    start, block = step // 2 * len(frame.colours), step * len(frame.colours)
    return np.ascontiguousarray(pixels[start::block, start::block][: shape[0], : shape[1]])


def _widened(mask: np.ndarray) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), SMOOTHING).view(bool)
