"""JPEG and TIFF frames, turned back to the way up that the sensor had them."""

from pathlib import Path

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from luxpano.capture.samples import RGB_SITES, Samples
from luxpano.imaging.photos import read_photo

QUARTER_TURNS_BY_ORIENTATION = {3: 2, 6: 3, 8: 1}


def read_photo_samples(path: Path) -> Samples:
    """The response is left for the caller to set."""
    photo = read_photo(path)
    with Image.open(path) as picture:
        turns = QUARTER_TURNS_BY_ORIENTATION.get(picture.getexif().get(Base.Orientation, 1), 0)
    codes = np.ascontiguousarray(np.rot90(photo.codes, -turns))
    black = np.zeros(RGB_SITES.shape, np.float32)
    return Samples(codes.reshape(len(codes), -1), RGB_SITES, black, photo.white_code, np.eye(3), turns)
