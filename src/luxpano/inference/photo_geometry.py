"""What an unlabelled photo shows: a whole panorama, a circular fisheye or an ordinary view."""

import math

import cv2
import numpy as np

from luxpano.capture.image_circle import ImageCircle, find_image_circle
from luxpano.core.errors import InputError, warn
from luxpano.imaging.colour import srgb_to_linear
from luxpano.imaging.photos import Photo
from luxpano.imaging.projections import panorama_projection
from luxpano.inference.sky_photo import wraps_round

FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
USUAL_FOCAL_LENGTH_35MM = 26.0  # a phone's main camera
SEARCHED_ROWS = 460
RIM_HIDING_LEVELS = (0.01, 0.98)


def panorama_kind(photo: Photo, name: str) -> str | None:
    """The projection's name, if it is a panorama. Shape alone does not tell: phones take 2:1 photos too."""
    tags = photo.panorama_tags
    if tags.get("CroppedAreaImageWidthPixels") != tags.get("FullPanoWidthPixels"):
        raise InputError(f"{name}: its metadata says that it covers less than 360 degrees; give a whole panorama")
    projection = panorama_projection(*photo.codes.shape[:2])
    if projection is None and photo.is_panorama:
        raise InputError(f"{name}: is marked as a panorama, but is neither 2:1 nor 4:1; export it uncropped")
    return projection.name if projection and (photo.is_panorama or wraps_round(photo)) else None


def image_circle(photo: Photo) -> ImageCircle | None:
    """Averaging brings out the rim of a dark frame. Cubing sinks the flare around that of a bright one."""
    step = max(1, len(photo.codes) // SEARCHED_ROWS)
    height, width = (side // step for side in photo.codes.shape[:2])
    green = srgb_to_linear(photo.codes[: height * step, : width * step, 1])
    reduced = cv2.resize(green, (width, height), interpolation=cv2.INTER_AREA)
    circle = find_image_circle(reduced) or find_image_circle(reduced**3)
    if circle is None:
        return None
    x, y = ((centre + 0.5) * step - 0.5 for centre in circle.centre_xy)
    return ImageCircle((x, y), circle.radius_px * step)


def vertical_fov_deg(photo: Photo, name: str) -> float:
    focal_length_mm = photo.exif.focal_length_35mm
    if focal_length_mm is None:
        level = np.median(photo.codes[::8, ::8]) / photo.white_code
        if not RIM_HIDING_LEVELS[0] < level < RIM_HIDING_LEVELS[1]:
            raise InputError(
                f"{name}: is too {'dark' if level < 0.5 else 'bright'} to show whether its lens is a fisheye; "
                "give --input-circle if it is, and --input-fov if it is not"
            )
        focal_length_mm = USUAL_FOCAL_LENGTH_35MM
        warn(f"{name}: its field of view is not recorded and is taken as a phone's; state it with --input-fov")
    height, width = photo.codes.shape[:2]
    half_height_mm = FULL_FRAME_DIAGONAL_MM / 2 * height / math.hypot(height, width)
    return 2 * math.degrees(math.atan(half_height_mm / focal_length_mm))
