"""Filling the holes of a panorama, and mending its seam."""

import cv2
import numpy as np

from luxpano.geometry.projections import Panorama

FILL_WIDTH = 256
MOST_RIM_PIXELS = 768
VERTICAL_STRETCH = 2.5  # sky continues sideways as sky, and ground as ground
BLACK_LEVEL, BLACK_ROW_SHARE = 0.012, 0.98
LEAST_SEAM_STEP = 0.008  # of white
MENDED_DEG = 12.0


def black_zenith(codes: np.ndarray) -> np.ndarray | None:
    """The mask of a sky that a stitcher left black, which has a sharp edge where a dark sky would fade."""
    white = np.iinfo(codes.dtype).max
    if np.mean(codes[0].max(-1) <= BLACK_LEVEL * white) < BLACK_ROW_SHARE:
        return None
    height, width = codes.shape[:2]
    depths = (codes[: width // 4, :, 1] > BLACK_LEVEL * white).argmax(0)
    # JPEG's ringing begins up to a block before the edge.
    depths = np.minimum(depths + 8 + height // 256, height - 1)
    if np.quantile(codes[depths, np.arange(width)].max(-1), 0.25) < 0.25 * white:
        return None
    return np.arange(height)[:, None] < depths


def fill_holes(codes: np.ndarray, holes: np.ndarray, known: np.ndarray, projection: Panorama) -> None:
    """Give `holes`, in place, the colours of the `known` pixels around them, weighted by nearness (Shepard 1968)."""
    coarse = type(projection)(round(FILL_WIDTH * projection.span_deg / 360), FILL_WIDTH)
    step, size = max(1, projection.width // (4 * FILL_WIDTH)), (coarse.width, coarse.height)
    mask = known[::step, ::step].astype(np.float32)
    coverage = cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
    colours = cv2.resize(codes[::step, ::step] * mask[..., None], size, interpolation=cv2.INTER_AREA)
    colours /= np.maximum(coverage, 1e-6)[..., None]
    empty = coverage < min(0.5, coverage.max())
    if empty.any():
        beside = cv2.dilate(np.pad(empty, ((0, 0), (2, 2)), "wrap").view(np.uint8), np.ones((5, 5)))[:, 2:-2]
        rim = np.flatnonzero((beside > 0) & ~empty)
        rim = rim[:: -(-len(rim) // MOST_RIM_PIXELS)]
        places = (coarse.directions() * (1, 1, VERTICAL_STRETCH)).astype(np.float32)
        rim_places, rim_colours = places.reshape(-1, 3)[rim], colours.reshape(-1, 3)[rim]
        # Trees and roofs that reach the rim should not darken the whole sky above them.
        trust = np.where(rim_places[:, 2] > 0, np.square(rim_colours.max(-1) / colours.max()) + 0.02, 1)
        for row in np.flatnonzero(empty.any(1)):
            squared = np.square(places[row, empty[row], None] - rim_places).sum(-1)
            weights = trust / np.square(squared + 1e-4)
            colours[row, empty[row]] = weights @ rim_colours / weights.sum(1, keepdims=True)
    x = ((np.arange(projection.width) + 0.5) * coarse.width / projection.width - 0.5).astype(np.float32)
    x, y = np.meshgrid(x, np.arange(coarse.height, dtype=np.float32))
    wide = cv2.remap(colours, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
    smooth = cv2.resize(wide.round().astype(codes.dtype), (projection.width, projection.height))
    cv2.copyTo(smooth, holes.view(np.uint8), codes)


def with_mended_seam(codes: np.ndarray) -> np.ndarray:
    """Spread out a step in brightness between the two sides, if no other pair of columns has one as large."""
    (height, width), white = codes.shape[:2], np.iinfo(codes.dtype).max
    sampled = codes[:: max(1, height // 128)].astype(np.float32)
    steps = np.abs(np.median((np.roll(sampled, 1, 1) - sampled) @ np.full(3, 1 / 3, np.float32), axis=0))
    if steps[0] <= max(LEAST_SEAM_STEP * white, 1.5 * steps[2:-1].max()):
        return codes
    difference = codes[:, -1].astype(np.float32) - codes[:, 0]
    half_step = cv2.GaussianBlur(difference[:, None] / 2, (1, 0), 0, sigmaY=height / 64)
    reach = max(1, round(width * MENDED_DEG / 360))
    fading, mended = np.linspace(1, 0, reach, endpoint=False, dtype=np.float32)[:, None], codes.copy()
    for side, sign in (mended[:, :reach], 1), (mended[:, : -reach - 1 : -1], -1):
        # What is clipped stays so.
        side[:] = np.where(side < white, (side + sign * half_step * fading).round().clip(0, white), side)
    return mended
