"""Deciding what kind of sky photo we were given, and making a lat-long map of it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from luxpano.core.errors import InputError
from luxpano.imaging.colour import linear_to_srgb, srgb_to_linear
from luxpano.imaging.image import HdrImage
from luxpano.imaging.photos import Photo, to_codes
from luxpano.imaging.projections import Fisheye, LatLong, Panorama, SkyDome, rotation_matrix

PhotoProjection = Literal["auto", "latlong", "skydome", "fisheye"]

LEAST_WIDTH = 32
ASPECT_TOLERANCE = 0.02
# In a panorama the two sides meet and the top row is one point. Both limits are in shares of white.
MOST_SEAM_STEP, MOST_ZENITH_SPREAD = 0.03, 0.04


@dataclass(frozen=True)
class SkyPhoto:
    codes: np.ndarray
    valid: np.ndarray | None
    projection: Panorama


def as_sky_photo(photo: Photo, name: str, projection: PhotoProjection = "auto", fov_deg: float = 180.0) -> SkyPhoto:
    height, width = photo.codes.shape[:2]
    if width < LEAST_WIDTH or height < LEAST_WIDTH // 4:
        raise InputError(f"{name}: is only {width}x{height} pixels; give a panorama at least {LEAST_WIDTH} wide")
    if not photo.codes.any() or photo.codes.min() == photo.white_code:
        raise InputError(
            f"{name}: is all black or all white, so it says nothing about the light; give another exposure"
        )
    if projection == "auto":
        projection = _guess_projection(photo, name)
    if projection == "fisheye":
        return _unwrap_fisheye(photo, name, fov_deg)
    if projection not in ("latlong", "skydome"):
        raise InputError(f"{name}: projection {projection!r} is not known; choose auto, latlong, skydome or fisheye")
    return SkyPhoto(photo.codes, photo.valid, (LatLong if projection == "latlong" else SkyDome)(height, width))


def _guess_projection(photo: Photo, name: str) -> PhotoProjection:
    height, width = photo.codes.shape[:2]
    tags = photo.panorama_tags
    if tags.get("CroppedAreaImageWidthPixels") != tags.get("FullPanoWidthPixels"):
        raise InputError(f"{name}: its metadata says that it covers less than 360 degrees; give a whole panorama")
    shapes: dict[PhotoProjection, int] = {"latlong": 2, "skydome": 4}
    for projection, aspect in shapes.items():
        if abs(width / aspect - height) <= max(1, ASPECT_TOLERANCE * height):
            if not photo.is_panorama and not wraps_round(photo):
                raise InputError(
                    f"{name}: is not a 360-degree panorama, since its sides do not meet; use `luxpano estimate` for an "
                    f"ordinary photo, or --projection {projection} if it is one"
                )
            return projection
    from luxpano.capture.image_circle import find_image_circle

    if find_image_circle(photo.codes) is None:
        raise InputError(
            f"{name}: is not a panorama: {width}x{height} is neither 2:1 nor 4:1, and it has no fisheye circle; give a "
            "360-degree photo, or use `luxpano estimate` for an ordinary one"
        )
    return "fisheye"


def wraps_round(photo: Photo) -> bool:
    left, next_to_left, next_to_right, right = (photo.codes[:, column] / photo.white_code for column in (0, 1, -2, -1))
    ordinary_step = max(np.abs(left - next_to_left).mean(), np.abs(right - next_to_right).mean())
    excess_step = np.abs(left - right).mean() - 2 * ordinary_step
    zenith_spread = (photo.codes[0] / photo.white_code).std(0).mean()
    # A stitching flaw can leave some step at the seam, so a small one is forgiven where the zenith is right.
    return bool(excess_step < MOST_SEAM_STEP * (2 if zenith_spread < MOST_ZENITH_SPREAD else 1))


def _unwrap_fisheye(photo: Photo, name: str, fov_deg: float) -> SkyPhoto:
    """The camera points at the zenith, and the bottom of the picture is forward."""
    from luxpano.capture.image_circle import find_image_circle
    from luxpano.imaging.resample import reproject_image

    if not 90 <= fov_deg <= 280:
        raise InputError(f"{name}: a field of view of {fov_deg:g} degrees is no fisheye's; give 90 to 280")
    height, width = photo.codes.shape[:2]
    circle = find_image_circle(photo.codes)
    centre_xy = circle.centre_xy if circle else ((width - 1) / 2, (height - 1) / 2)
    radius_px = circle.radius_px if circle else min(height, width) / 2
    lens = Fisheye(height, width, centre_xy, radius_px, fov_deg, "equidistant", rotation_matrix(pitch_deg=90))
    rows = max(LEAST_WIDTH // 4, round(radius_px * 180 / fov_deg))
    dome = SkyDome(rows, 4 * rows)
    unwrapped = reproject_image(HdrImage(srgb_to_linear(photo.codes), projection=lens, valid=photo.valid), dome)
    return SkyPhoto(to_codes(linear_to_srgb(unwrapped.pixels), np.uint16), unwrapped.valid, dome)
