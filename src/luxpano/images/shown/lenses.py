"""A first idea of the lens, from its image circle and its name."""

import re
from typing import TYPE_CHECKING

import numpy as np

from luxpano.core.errors import InputError
from luxpano.geometry.image_circle import find_circle_pair, find_image_circle
from luxpano.geometry.mappings import DEFAULT_FOV_DEG, DEFAULT_MAPPING
from luxpano.geometry.projections import Circle, Fisheye, Perspective, Projection
from luxpano.images.image import HdrImage
from luxpano.images.record import Record
from luxpano.images.shown.implied import implied_panorama

if TYPE_CHECKING:
    from luxpano.images.formats.exif import ExposureInfo

SMALLEST_CIRCLE = 0.35  # radius, of the shorter side
MAPPINGS_BY_NAME = {
    "stereographic": r"samyang|rokinon|walimex",
    "equidistant": r"fisheye-nikkor|fc-e[89]|fujinon|fe185|theta|insta360",
}


def find_fisheye(image: HdrImage, mapping: str | None = None, fov_deg: float | None = None) -> Fisheye | None:
    """The ideal fisheye that the picture suggests, or None if it has no image circle. What is not given is assumed."""
    circle, fov_deg = find_image_circle(image.pixels), DEFAULT_FOV_DEG if fov_deg is None else fov_deg
    return ideal_fisheye(image.shape, circle, mapping or likely_mapping(image.record), fov_deg) if circle else None


def refuse_circle_pair(linear: np.ndarray, name: object) -> None:
    """Whatever its shape or its metadata say: 360 cameras write frames of 2:1, and some mark them as panoramas."""
    if find_circle_pair(linear):
        raise InputError(f"{name}: shows the two circles of a 360 camera; make a panorama of it with `luxpano stitch`")


def credible_projection(image: HdrImage, name: object) -> Projection | None:
    """The recorded projection, or the one that the shape implies, unless the picture shows otherwise."""
    if not isinstance(image.projection, Fisheye):
        refuse_circle_pair(image.pixels, name)
    # hdrgen and Photosphere write a perspective VIEW line from the focal length, whatever the lens.
    if isinstance(image.projection, Perspective) and image.valid is None:
        circle = find_image_circle(image.pixels)
        return None if circle and circle[2] > SMALLEST_CIRCLE * min(image.shape) else image.projection
    return image.projection or implied_panorama(image)


def likely_mapping(taken_with: Record | ExposureInfo, default: str = DEFAULT_MAPPING) -> str:
    names = f"{taken_with.lens} {taken_with.camera}"
    return next((mapping for mapping, pattern in MAPPINGS_BY_NAME.items() if re.search(pattern, names, re.I)), default)


def ideal_fisheye(shape: tuple[int, int], circle: Circle, mapping: str, fov_deg: float) -> Fisheye:
    try:
        return Fisheye(*shape, circle[:2], circle[2], fov_deg, mapping)
    except ValueError as error:
        raise InputError(f"{error}; correct --mapping or --fov") from None
