"""From merged samples to Rec.709 pixels."""

import cv2
import numpy as np

from luxpano.capture.samples import Samples, tiled
from luxpano.imaging.colour import luminance

STRIP_PIXELS = 200_000
TENT = np.array([1, 2, 1], np.float32)
WIDE_TENT = np.array([1, 2, 3, 2, 1], np.float32)


def develop(merged: np.ndarray, clipped: np.ndarray, frame: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Pixels and their clip mask. `frame` gives the layout and the colour matrix; `merged` may be overwritten."""
    if frame.sites_per_pixel == 1:
        pixels = demosaic(merged, frame.colours, frame.to_rgb)
        clipped = cv2.dilate(clipped.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    else:
        pixels = merged.reshape(*frame.shape, 3)
        if frame.response is None:
            cv2.transform(pixels, frame.to_rgb, dst=pixels)
    # The colour of a clipped pixel is only that of the sensor's limits, usually magenta.
    where = np.unravel_index(np.flatnonzero(clipped), clipped.shape)
    pixels[where] = luminance(pixels[where])[:, None]
    return np.maximum(pixels, 0, out=pixels), clipped


def demosaic(mosaic: np.ndarray, colours: np.ndarray, to_rgb: np.ndarray) -> np.ndarray:
    """Bilinear interpolation for any filter tile, then the colour matrix.

    On a Bayer mosaic it keeps each colour's flux exactly. Sharper methods ring, which beside a sun means errors many
    times the sky's luminance.
    """
    height, width = mosaic.shape
    period = len(colours)
    margin = period * -(-2 // period)
    strip_rows = max(1, STRIP_PIXELS // (width * period)) * period
    kernel = TENT if period in (1, 2, 6) else WIDE_TENT
    sites = tiled(colours, strip_rows + 2 * margin, width)
    masks = [(sites == colour).astype(np.float32) for colour in range(to_rgb.shape[1])]
    shares: dict[int, list[np.ndarray]] = {}
    pixels = np.empty((height, width, 3), np.float32)
    for top in range(0, height, strip_rows):
        first = max(top - margin, 0)
        strip = mosaic[first : top + strip_rows + margin]
        count = len(strip)
        if count not in shares:
            shares[count] = [(1 - mask[:count]) / _spread(mask[:count], kernel).clip(1e-6) for mask in masks]
        planes = []
        for mask, share in zip(masks, shares[count], strict=True):
            plane = strip * mask[:count]
            cv2.accumulateProduct(_spread(plane, kernel), share, plane)
            planes.append(plane[top - first : top - first + strip_rows])
        cv2.transform(cv2.merge(planes), to_rgb, dst=pixels[top : top + strip_rows])
    return pixels


def _spread(plane: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return cv2.sepFilter2D(plane, -1, kernel, kernel)
