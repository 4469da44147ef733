"""From the photo given to `estimate` to linear values with a projection."""

import os
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from luxpano.core.colour import srgb_to_linear
from luxpano.core.errors import InputError
from luxpano.core.files import PathLike, user_path
from luxpano.geometry.projections import Panorama
from luxpano.images.hdr_files import source_name
from luxpano.images.image import HdrImage
from luxpano.images.photos import Photo, PhotoSource, as_photo
from luxpano.images.shown.input_geometry import InputGeometry
from luxpano.images.shown.photo_content import check_content
from luxpano.lighting.reconstruct.sky_photo import SkyPhoto
from luxpano.lighting.spheres.whole_sphere import completed, one_eye, uncropped

if TYPE_CHECKING:
    from luxpano.capture.profile import Profile

LEAST_SIDE_PX = 16


@dataclass(frozen=True)
class Developed:
    """`linear` has white at 1. `image` is the same, or in cd/m2 from a camera profile."""

    photo: SkyPhoto
    linear: HdrImage
    image: HdrImage
    origin: str  # the projection, in words


def read_usable_photo(source: PhotoSource) -> Photo:
    photo, name = as_photo(source), source_name(source)
    height, width = photo.codes.shape[:2]
    if min(height, width) < LEAST_SIDE_PX:
        raise InputError(f"{name}: is only {width}x{height} pixels; give a photo of {LEAST_SIDE_PX} or more a side")
    check_content(photo, name)
    return photo


def developed(photo: Photo, geometry: InputGeometry, name: str) -> Developed:
    """A panorama is made whole and level, as for `reconstruct`."""
    missing = filled = None
    if geometry in (InputGeometry(), InputGeometry("latlong")):
        photo, missing = uncropped(one_eye(photo, name), name)
    # Only the picture's size matters to its projection, so no values are made until the panorama is final.
    blank = HdrImage(np.broadcast_to(np.float32(0), photo.codes.shape))
    image, origin = geometry.apply_to_photo(blank.noting(camera=photo.exif.camera, lens=photo.exif.lens), photo, name)
    assert image.projection is not None
    if isinstance(image.projection, Panorama):
        photo, filled = completed(photo, image.projection, missing, name)
    recorded = SkyPhoto(photo.codes, photo.valid, image.projection, filled)
    image = replace(image, pixels=srgb_to_linear(photo.codes), valid=photo.valid, filled=filled)
    return Developed(recorded, image, image.noting(filled_share=recorded.filled_share()), origin)


def developed_with_profile(
    source: PhotoSource, photo: Photo, given_profile: PathLike | Profile, geometry: InputGeometry
) -> Developed:
    """As `developed`, through the camera's own response."""
    from luxpano.capture.apply_profile import apply_profile
    from luxpano.capture.frames.frame import read_frame
    from luxpano.capture.merge.merging import merge_bracket
    from luxpano.capture.profile import read_profile

    if not isinstance(source, str | os.PathLike):
        raise InputError("the photo: a profile needs the camera and exposure that a file records; give its path")
    profile, frame, name = read_profile(given_profile), read_frame(user_path(source)), source_name(source)
    if not frame.exposure_s:
        raise InputError(f"{name}: records no exposure time, which a profile needs; give the camera's own file")
    merged = merge_bracket([frame], response=profile.response, single=True)
    # A merge fills in the colours of clipped pixels, and the network must see them as the camera left them.
    response = np.array(merged.record.response)
    signals = np.interp(np.linspace(0, 1, photo.white_code + 1), np.linspace(0, 1, len(response)), response)
    table = (signals / response[-1]).astype(np.float32)
    linear = table[photo.codes]
    usable = (linear[..., 1] > 0) & (True if merged.clipped is None else ~merged.clipped)
    white_cd_m2 = np.median(merged.pixels[..., 1][usable] / linear[..., 1][usable])
    calibrated = apply_profile(replace(merged, pixels=linear * white_cd_m2), profile, name)
    if calibrated.projection is None or geometry != InputGeometry():
        calibrated, origin = geometry.apply_to_photo(calibrated, photo, name)
    else:
        origin = "the profile's lens"
    assert calibrated.projection is not None
    recorded = SkyPhoto(photo.codes, None, calibrated.projection, response=table)
    return Developed(recorded, HdrImage(linear, projection=calibrated.projection), calibrated, origin)
