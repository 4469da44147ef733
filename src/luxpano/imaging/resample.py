"""Changes of size and projection that keep flux."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from luxpano.imaging.colour import as_floats
from luxpano.imaging.image import HdrImage
from luxpano.imaging.overlaps import overlap_matrices as overlap_matrices
from luxpano.imaging.overlaps import resize_flat, resize_panorama
from luxpano.imaging.projections import LatLong, Panorama, Projection

MIN_COVERAGE = 0.5


def reproject(
    pixels: np.ndarray, source: Projection, target: Projection, rotation: np.ndarray | None = None
) -> np.ndarray:
    """Resample (H, W) or (H, W, C) values. What the source does not see counts as 0.

    `rotation` turns the target within the source's world, as it would a camera.
    """
    if pixels.shape[:2] != (source.height, source.width):
        raise ValueError(f"pixels of shape {pixels.shape} do not fit a projection of {source.width}x{source.height}")
    planes = np.atleast_3d(as_floats(pixels) if pixels.dtype.kind == "f" else pixels.astype(np.float32))
    if rotation is None and source == target:
        result = planes.copy()
    elif rotation is None and isinstance(source, Panorama) and isinstance(target, Panorama):
        result = resize_panorama(planes, source, target)
    else:
        from luxpano.imaging.warp import warp

        groups = [
            warp(planes[..., first : first + 4].astype(np.float32, copy=False), source, target, rotation)
            for first in range(0, planes.shape[2], 4)
        ]
        result = (groups[0] if len(groups) == 1 else np.dstack(groups)).astype(planes.dtype, copy=False)
    return result if pixels.ndim == 3 else result[..., 0]


def reproject_image(image: HdrImage, target: Projection, rotation: np.ndarray | None = None) -> HdrImage:
    """As `reproject`, with the masks: a pixel is clipped if any of it was, and valid if at least half of it was.

    A valid pixel is the mean of its valid part, so edges do not darken.
    """
    source = image.known_projection
    if source is None:
        raise ValueError("the image has no projection")
    whole = isinstance(source, LatLong) or (source == target and rotation is None)
    return _with_masks(image, lambda values: reproject(values, source, target, rotation), target, whole)


def resize_image(image: HdrImage, height: int, width: int) -> HdrImage:
    """As `reproject_image`, but by plain area and to no projection."""

    def resize(values: np.ndarray) -> np.ndarray:
        resized = resize_flat(np.atleast_3d(values).astype(np.float32, copy=False), height, width)
        return resized if values.ndim == 3 else resized[..., 0]

    return _with_masks(image, resize, None, whole=True)


def _with_masks(
    image: HdrImage, resample: Callable[[np.ndarray], np.ndarray], target: Projection | None, whole: bool
) -> HdrImage:
    """`whole` says that the source is known to see all of the target."""
    blank = image.valid is None or not image.pixels[~image.valid].any()
    pixels = resample(image.pixels if blank or image.valid is None else image.pixels * image.valid[..., None])
    valid = clipped = None
    if image.valid is not None or not whole:
        coverage = resample(np.ones(image.shape, bool) if image.valid is None else image.valid)
        valid = coverage >= MIN_COVERAGE
        partial = np.nonzero((coverage < 0.9999) & (coverage > 0))
        pixels[partial] *= (valid[partial] / np.maximum(coverage[partial], MIN_COVERAGE))[:, None]
    if image.clipped is not None and image.clipped.any():
        clipped = resample(image.clipped) > 1e-7
    valid = None if valid is None or valid.all() else valid
    return replace(image, pixels=pixels, projection=target, clipped=clipped, valid=valid)
