"""Applying an `estimate` checkpoint of luxpano 0.1 to a photo of any size and projection."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from luxpano.core.limits import row_bands
from luxpano.geometry.projections import LatLong, Projection
from luxpano.geometry.resample import reproject
from luxpano.geometry.sphere_views import look_along
from luxpano.images.image import HdrImage
from luxpano.lighting.model.recovery import Recovery, clipping, evidence, recover_with_gains
from luxpano.lighting.reconstruct.sky_lighting import in_camera_frame, reduced_projection


@dataclass(frozen=True)
class Reduced:
    """The photo's `evidence` as (h, w, 6), small enough to reproject quickly. `projection` is in the camera's frame."""

    evidence: np.ndarray
    projection: Projection

    def around_camera(self, height: int) -> Tensor:
        """(1, 6, height, 2 height)."""
        return _batch(reproject(self.evidence, self.projection, LatLong(height, 2 * height)))


def reduce_photo(photo: HdrImage) -> Reduced:
    """`photo` is linear with white at 1. Clipping is judged at full size, where small lamps still show it."""
    projection = reduced_projection(photo.projection)  # type: ignore[arg-type]
    narrowed = np.empty((photo.height, projection.width, 6), np.float32)
    for rows in row_bands(*photo.shape):
        linear = _batch(photo.pixels[rows])
        seen = torch.ones_like(linear[:, :1]) if photo.valid is None else _batch(photo.valid[rows, :, None]).float()
        narrowed[rows] = _resized(evidence(linear, seen)[0].numpy(), (projection.width, len(linear[0, 0])))
    small = _resized(narrowed.transpose(2, 0, 1), (projection.width, projection.height))
    return Reduced(small, in_camera_frame(projection))


def apply_recovery(network: nn.Module, map_height: int, pixels: np.ndarray, photo: HdrImage) -> Recovery:
    """Brighten `pixels`, in place, where `photo` is clipped."""
    reduced = reduce_photo(photo)
    recovery, coarse_gains = recover_with_gains(network, reduced.around_camera(map_height))
    gains = _smooth_gains(reduced, recovery.clipped, coarse_gains)
    lengthened = cv2.resize(gains, (gains.shape[1], photo.height))
    for rows in row_bands(*photo.shape):
        weights = clipping(_batch(photo.pixels[rows]))[0].numpy()
        if weights.any():
            band = cv2.resize(lengthened[rows], (photo.width, weights.shape[1]))
            pixels[rows] *= (1 + weights[0] * band[..., 0] + weights[1] * band[..., 1])[..., None]
    return recovery


def _smooth_gains(reduced: Reduced, clipped: Tensor, gains: Tensor) -> np.ndarray:
    """(h, w, 2). A gain means nothing where no pixel is clipped, so each is weighted by the light that it acts on."""
    rays = _batch(reduced.projection.directions().astype(np.float32))
    added, clipped = look_along(torch.cat([gains * clipped, clipped], 1), rays).chunk(2, 1)
    return np.ascontiguousarray((added / clipped.clamp_min(1e-12))[0].permute(1, 2, 0).numpy())


def _resized(planes: np.ndarray, size_xy: tuple[int, int]) -> np.ndarray:
    return np.dstack([cv2.resize(plane, size_xy, interpolation=cv2.INTER_AREA) for plane in planes])


def _batch(pixels: np.ndarray) -> Tensor:
    return torch.from_numpy(pixels).permute(2, 0, 1)[None]
