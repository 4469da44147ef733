"""A first idea of the lens, from its image circle and its name."""

import re

from luxpano.capture.image_circle import ImageCircle, find_image_circle
from luxpano.core.errors import InputError
from luxpano.imaging.image import HdrImage
from luxpano.imaging.projections import Fisheye

# Most circular fisheyes for photography are equisolid, among them Sigma's, Canon's and Nikon's zooms.
DEFAULT_MAPPING = "equisolid"
DEFAULT_FOV_DEG = 180.0
MAPPINGS_BY_NAME = {
    "stereographic": r"samyang|rokinon|walimex",
    "equidistant": r"fisheye-nikkor|fc-e[89]|fujinon|fe185|theta|insta360",
}


def find_fisheye(image: HdrImage) -> Fisheye | None:
    """The ideal fisheye that the picture suggests, or None if it has no image circle. The field of view is assumed."""
    circle = find_image_circle(image.pixels)
    return ideal_fisheye(image.shape, circle, likely_mapping(image), DEFAULT_FOV_DEG) if circle else None


def likely_mapping(image: HdrImage, default: str = DEFAULT_MAPPING) -> str:
    names = f"{image.metadata.get('lens')} {image.metadata.get('camera')}"
    return next((mapping for mapping, pattern in MAPPINGS_BY_NAME.items() if re.search(pattern, names, re.I)), default)


def ideal_fisheye(shape: tuple[int, int], circle: ImageCircle, mapping: str, fov_deg: float) -> Fisheye:
    try:
        return Fisheye(*shape, circle.centre_xy, circle.radius_px, fov_deg, mapping)
    except ValueError as error:
        raise InputError(f"{error}; correct --mapping or --fov") from None
