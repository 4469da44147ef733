"""Ordinary pictures: JPEG, PNG, TIFF and WebP, of 8 or 16 bits."""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike, atomic_file, existing_file
from luxpano.core.limits import check_size, row_bands
from luxpano.images.formats.decoding import PHOTO_SUFFIXES as PHOTO_SUFFIXES
from luxpano.images.formats.decoding import file_format, split_alpha
from luxpano.images.formats.exif import ExposureInfo, exposure_info
from luxpano.images.formats.icc import encoded_as_srgb, profile_to_srgb
from luxpano.images.formats.panorama_tags import is_equirectangular
from luxpano.images.formats.pictures.stored import Picture, opened, stated_encoding, stored_codes
from luxpano.images.formats.xmp import panorama_xmp, xmp_properties
from luxpano.images.hdr_files import holds_floats

PNG_HEADER_BYTES = 33
XMP_TAG = 700
WEBP_MAX_SIDE = 16383


@dataclass(frozen=True, eq=False)
class Photo:
    """codes: (H, W, 3) uint8 or uint16, sRGB and upright. valid: (H, W) bool from alpha, or None if all is opaque.

    panorama_tags holds the Photo Sphere properties of the XMP data, such as FullPanoWidthPixels.
    """

    codes: np.ndarray
    valid: np.ndarray | None = None
    exif: ExposureInfo = field(default_factory=ExposureInfo)
    panorama_tags: dict[str, str] = field(default_factory=dict)

    @property
    def is_panorama(self) -> bool:
        """Whether the file says that it is equirectangular. Many panoramas do not say."""
        return is_equirectangular(self.panorama_tags)

    @property
    def white_code(self) -> int:
        return int(np.iinfo(self.codes.dtype).max)


PhotoSource: TypeAlias = PathLike | np.ndarray | Photo


def read_photo(path: PathLike) -> Photo:
    """Of a JPEG with a gain map, the ordinary picture."""
    path = existing_file(path)
    with _opened(path) as picture:
        exif, encoding = exposure_info(picture.getexif()), stated_encoding(picture)
        tags = xmp_properties(picture.info.get("xmp", b""), "GPano")
        codes, valid = stored_codes(path, picture)
        if encoding and picture.mode != "CMYK":
            codes = encoded_as_srgb(codes, encoding)
        else:
            codes = profile_to_srgb(codes, picture.info.get("icc_profile") or b"")
    return Photo(np.require(codes, requirements=["C", "W"]), valid, exif, tags)


def is_photo_file(path: PathLike) -> bool:
    """By its header: whether `read_photo` takes it."""
    with suppress(InputError), _opened(existing_file(path)):
        return True
    return False


def read_exposure(path: PathLike) -> ExposureInfo:
    """From the header alone."""
    with _opened(existing_file(path)) as picture:
        return exposure_info(picture.getexif())


def as_photo(source: PhotoSource) -> Photo:
    """An array holds sRGB as uint8, uint16 or floats from 0 to 1: grey or RGB, with or without alpha."""
    if isinstance(source, Photo):
        return source
    if isinstance(source, str | os.PathLike):
        return read_photo(source)
    try:
        array = np.asarray(source)
    except ValueError:
        raise InputError("the photo: its rows differ in length; give an array of shape (H, W, 3)") from None
    if array.ndim not in (2, 3) or np.atleast_3d(array).shape[2] not in (1, 2, 3, 4):
        raise InputError(f"the photo: has shape {array.shape}; give an array of shape (H, W, 3)")
    check_size("the photo", *array.shape[:2])
    if array.dtype.kind == "f" and array.min() >= 0 and array.max() <= 1 + 1e-5:
        array = to_codes(array, np.uint16)
    if array.dtype not in (np.uint8, np.uint16):
        raise InputError(
            f"the photo: these {array.dtype} values are not sRGB; give uint8, uint16 or floats from 0 to 1"
        )
    codes, valid = split_alpha(np.atleast_3d(array))
    return Photo(np.ascontiguousarray(codes), valid)


def to_codes(encoded: np.ndarray, dtype: type[np.uint8] | type[np.uint16] = np.uint8) -> np.ndarray:
    """Round display-encoded floats, clipped to the range 0 to 1."""
    codes = np.empty(encoded.shape, dtype)
    for rows in row_bands(*encoded.shape[:2]):
        codes[rows] = np.clip(encoded[rows].astype(np.float32, copy=False), 0, 1) * np.iinfo(dtype).max + 0.5
    return codes


def check_photo_suffix(path: PathLike) -> None:
    """Call this before long work whose result `write_photo` will write."""
    if Path(path).suffix.lower() not in PHOTO_SUFFIXES:
        raise InputError(f"{path}: not the name of a picture; end it in .png, .jpg, .webp or .tif")


def write_photo(
    path: PathLike, codes: np.ndarray, quality: int = 95, panorama_tags: Mapping[str, str] | None = None
) -> None:
    """Write sRGB codes, or floats from 0 to 1 as 8 bits. PNG and TIFF keep uint16. `quality` is for JPEG and WebP."""
    check_photo_suffix(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".webp" and max(codes.shape[:2]) > WEBP_MAX_SIDE:
        raise InputError(f"{path}: WebP holds at most {WEBP_MAX_SIDE} pixels a side; write a PNG or JPEG")
    codes = to_codes(codes) if codes.dtype.kind == "f" else codes
    codes = codes[..., 0] if codes.shape[2:] == (1,) else codes
    xmp = panorama_xmp(panorama_tags) if panorama_tags else b""
    with atomic_file(path) as partial:
        if suffix == ".png":
            partial.write_bytes(_png(codes, xmp))
        elif suffix in (".tif", ".tiff"):
            import tifffile

            options: dict = {
                "compression": "zlib",
                "compressionargs": {"level": 1},
                "predictor": True,
                "metadata": None,
            }
            tags = [(XMP_TAG, "B", len(xmp), xmp, True)] if xmp else []
            tifffile.imwrite(partial, codes, photometric="rgb" if codes.ndim == 3 else None, extratags=tags, **options)
        else:
            codes = codes[..., :3] if codes.ndim == 3 and suffix != ".webp" else codes
            picture = Image.fromarray(codes if codes.dtype == np.uint8 else to_codes(codes / np.float32(65535)))
            picture.save(partial, "WEBP" if suffix == ".webp" else "JPEG", quality=quality, subsampling=0, xmp=xmp)


def _png(codes: np.ndarray, xmp: bytes) -> bytes:
    """OpenCV is several times as fast as Pillow, and has 16 bits."""
    import cv2

    if codes.ndim == 3:
        codes = cv2.cvtColor(codes, cv2.COLOR_RGBA2BGRA if codes.shape[2] == 4 else cv2.COLOR_RGB2BGR)
    data = cv2.imencode(".png", codes)[1].tobytes()
    if not xmp:
        return data
    chunk = b"iTXtXML:com.adobe.xmp" + bytes(5) + xmp
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return data[:PNG_HEADER_BYTES] + framed + data[PNG_HEADER_BYTES:]


@contextmanager
def _opened(path: Path) -> Iterator[Picture]:
    kind = file_format(path)
    if kind is None:
        raise InputError(f"{path}: not a picture that can be read; give a JPEG, PNG, TIFF or WebP file")
    remedy = "give an ordinary JPEG, PNG, WebP or 8- or 16-bit TIFF"
    if holds_floats(path):
        raise InputError(f"{path}: is already an HDR image ({kind}); {remedy}")
    with opened(path, kind) as picture:
        if (encoding := stated_encoding(picture)) and encoding.is_hdr:
            raise InputError(f"{path}: is already an HDR image (PQ or HLG); {remedy}")
        yield picture
