"""Resizing and reprojecting an image together with its masks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from luxpano.geometry.cube import CubeMap
from luxpano.geometry.overlaps import resize_flat
from luxpano.geometry.projections import LatLong, Projection
from luxpano.geometry.resample import reproject
from luxpano.images.header import with_limit
from luxpano.images.image import HdrImage
from luxpano.images.record import Limit

MIN_COVERAGE = 0.5
MOST_HIDDEN_SHARE = 0.01
TRACE = 1e-9  # A share of a pixel that is not zero.


def reproject_image(
    image: HdrImage, target: Projection, rotation: np.ndarray | None = None, fill_edges: bool = True
) -> HdrImage:
    """As `reproject`, with the masks. A pixel is clipped if any of it was.

    Some pixels are only partly measured. With `fill_edges` they take the mean of that part, so edges do not darken,
    and are invalid if it is less than half. Without, they keep the flux that they received and are valid.
    """
    source = image.known_projection
    if source is None:
        raise ValueError("the image has no projection")
    whole = isinstance(source, LatLong | CubeMap) or (source == target and rotation is None)
    return _with_masks(image, lambda values: reproject(values, source, target, rotation), target, whole, fill_edges)


def resize_image(image: HdrImage, height: int, width: int, fill_edges: bool = True) -> HdrImage:
    """As `reproject_image`, but by plain area and to no projection."""

    def resize(values: np.ndarray) -> np.ndarray:
        resized = resize_flat(np.atleast_3d(values).astype(np.float32, copy=False), height, width)
        return resized if values.ndim == 3 else resized[..., 0]

    return _with_masks(image, resize, None, True, fill_edges)


def _with_masks(
    image: HdrImage,
    resample: Callable[[np.ndarray], np.ndarray],
    target: Projection | None,
    whole: bool,
    fill_edges: bool,
) -> HdrImage:
    """`whole` says that the source is known to see all of the target."""
    blank = image.valid is None or not image.pixels[~image.valid].any()
    pixels = resample(image.pixels if blank or image.valid is None else image.pixels * image.valid[..., None])
    valid = clipped = None
    if image.valid is not None or not whole:
        coverage = resample(np.ones(image.shape, bool) if image.valid is None else image.valid)
        valid = coverage >= (MIN_COVERAGE if fill_edges else TRACE)
        if fill_edges:
            partial = np.nonzero((coverage < 0.9999) & (coverage > 0))
            pixels[partial] *= (valid[partial] / np.maximum(coverage[partial], MIN_COVERAGE))[:, None]
        elif image.valid is not None and valid.any():
            missing = 1 - coverage if whole else resample(~image.valid)
            image = with_limit(image, _hidden_gaps(float(missing.mean(where=valid, dtype=float))))
    if image.clipped is not None and image.clipped.any():
        clipped = resample(image.clipped) >= TRACE
    valid = None if valid is None or valid.all() else valid
    filled = None if image.filled is None else resample(image.filled) >= MIN_COVERAGE
    return replace(image, pixels=pixels, projection=target, clipped=clipped, valid=valid, filled=filled)


def _hidden_gaps(share: float) -> Limit | None:
    """The mask cannot show gaps that are smaller than a new pixel."""
    reason = f"resampling left {share:.0%} of the picture black where nothing was measured, so it reads low"
    limit = Limit(of="level", withholds=False, reason=f"{reason}; measure the original")
    return limit if share > MOST_HIDDEN_SHARE else None
