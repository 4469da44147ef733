"""HDR images in and out, whatever the format. Each format's library is imported only when it is needed."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from luxpano.core.errors import InputError, warn
from luxpano.core.files import PathLike, atomic_file, existing_file
from luxpano.core.limits import check_size
from luxpano.geometry.projections import Fisheye
from luxpano.images.cleaning import cleaned, is_clean
from luxpano.images.formats.decoding import file_format, split_alpha
from luxpano.images.image import HdrImage

RADIANCE_SUFFIXES = (".hdr", ".pic", ".rgbe")
HDR_SUFFIXES = (".exr", *RADIANCE_SUFFIXES, ".tif", ".tiff")
LARGEST_HALF = 65504.0
LARGEST_LOSSY = 60000.0  # DWA's errors take larger values to infinity.
HdrSource: TypeAlias = PathLike | np.ndarray | HdrImage


def is_hdr_file(path: PathLike) -> bool:
    """By content: EXR, Radiance, floating-point TIFF, or a picture with a PQ or HLG curve or a gain map."""
    path = existing_file(path)
    if (kind := file_format(path)) is None or holds_floats(path):
        return kind is not None
    from luxpano.images.formats.pictures.hdr import holds_hdr

    return holds_hdr(path, kind)


def holds_floats(path: Path) -> bool:
    kind = file_format(path)
    if kind == "TIFF":
        if path.suffix and path.suffix.lower() not in (*HDR_SUFFIXES, ".png", ".jpg", ".jpeg"):
            # Most RAW formats are TIFF files whose first picture is a thumbnail.
            raise InputError(f"{path}: looks like a camera's RAW file; give it to merge, or end a TIFF's name in .tif")
        from luxpano.images.formats.tiff import is_float_tiff

        return is_float_tiff(path)
    return kind in ("EXR", "Radiance")


def read_hdr(path: PathLike) -> HdrImage:
    """The pixels are finite, not negative and in Rec.709; see `luxpano.images.cleaning`."""
    path = existing_file(path)
    kind = file_format(path)
    if kind is None:
        raise InputError(f"{path}: not an HDR image; give an EXR, Radiance or float TIFF file, or merge RAW files")
    if not is_hdr_file(path):
        raise InputError(
            f"{path}: is an ordinary {kind} picture, not an HDR image; make one with merge, reconstruct or estimate"
        )
    if kind == "EXR":
        from luxpano.images.formats.exr import read_exr

        return read_exr(path)
    if kind == "Radiance":
        from luxpano.images.formats.radiance import read_radiance

        return read_radiance(path)
    if holds_floats(path):
        from luxpano.images.formats.tiff import read_float_tiff

        return read_float_tiff(path)
    from luxpano.images.formats.pictures.hdr import read_hdr_picture

    return read_hdr_picture(path, kind)


def check_hdr_suffix(path: PathLike) -> None:
    """Call this before long work whose result `write_hdr` will write."""
    if Path(path).suffix.lower() not in HDR_SUFFIXES:
        raise InputError(f"{path}: not the name of an HDR file; end it in .exr, .hdr or .tif")


def write_hdr(
    path: PathLike,
    image: HdrImage | np.ndarray,
    compress: bool = False,
    *,
    half: bool = False,
    lossy: bool = False,
    unit: float = 1.0,
    keep_lens: bool = False,
) -> None:
    """The suffix chooses the format. Each keeps the units, the projection, the record and the masks.

    compress: trade time for size, without loss.
    half: an EXR of compressed half floats. Values over 65,504 are refused.
    lossy: as `half` and about half its size, with the flux within 0.4 %. Values should stay under 60,000.
    unit: the cd/m2 that a stored half float of 1 stands for. EXR calls it whiteLuminance, and reading applies it.
    keep_lens: never resample. Otherwise a fisheye in cd/m2 that Radiance has no view for is made equidistant in a
        Radiance file, so that evalglare can take it.
    """
    check_hdr_suffix(path)
    if not isinstance(image, HdrImage):
        image = as_hdr_image(image)
    suffix = Path(path).suffix.lower()
    if (half or lossy) and suffix != ".exr":
        raise InputError(f"{path}: only EXR has half floats; end the name in .exr")
    with atomic_file(path) as partial:
        if suffix == ".exr":
            from luxpano.images.formats.exr import write_exr

            image, unit = (_fitting_halves(image, path, unit), unit) if half or lossy else (image, 1.0)
            write_exr(partial, image, compress, half, lossy, unit)
        elif suffix in RADIANCE_SUFFIXES:
            from luxpano.images.formats.radiance import write_radiance

            image = as_hdr_image(image)
            write_radiance(partial, image if keep_lens else _as_radiance_view(image))
        else:
            from luxpano.images.formats.tiff import write_float_tiff

            write_float_tiff(partial, image, compress)


def _fitting_halves(image: HdrImage, path: PathLike, unit: float) -> HdrImage:
    image = as_hdr_image(image if unit == 1 else replace(image, pixels=image.pixels / unit))
    if (peak := image.pixels.max()) > LARGEST_HALF:
        raise InputError(f"{path}: half floats end at 65,504, but the image reaches {peak:.3g}; use convert with half")
    return image


def _as_radiance_view(image: HdrImage) -> HdrImage:
    """Radiance's fisheyes fill a square frame, and none of them is equisolid or distorted."""
    from luxpano.images.formats.radiance_view import projection_to_view

    lens = image.projection
    if image.scale_source is None or not isinstance(lens, Fisheye) or projection_to_view(lens):
        return image
    if image.record.lens_source == "assumed" and image.record.profile is None:
        return image  # A VIEW line would pass a guess off as a fact, and a later correction needs the camera's pixels.
    from luxpano.images.resample import reproject_image

    # A frame that cuts the circle gives no reason for more pixels than its diagonal has.
    size = max(2, round(min(2 * lens.radius_px, np.hypot(*image.shape))))
    view = Fisheye.inscribed(size, lens.fov_deg, "equidistant", lens.rotation)
    warn(f"the fisheye is written as an equidistant view of {size}x{size} for evalglare; an .exr keeps its own pixels")
    return reproject_image(image, view, fill_edges=False).noting(reprojected=True)


def source_name(source: object) -> str:
    """What to call an input in a message."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"


def as_hdr_image(source: HdrSource) -> HdrImage:
    """An array is (H, W, 3), (H, W, 4) or (H, W) linear floats in relative units. The caller's data stays as it is."""
    if isinstance(source, str | os.PathLike):
        return read_hdr(source)
    image = source if isinstance(source, HdrImage) else _array_image(np.asarray(source))
    if is_clean(image.pixels):
        return image
    return cleaned(replace(image, pixels=image.pixels.copy()), source_name(source))


def _array_image(array: np.ndarray) -> HdrImage:
    if array.dtype.kind != "f" or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))):
        raise InputError(f"the image: is {array.dtype} of shape {array.shape}; give linear floats of shape (H, W, 3)")
    check_size("the image", *array.shape[:2])
    colours, valid = split_alpha(np.atleast_3d(array))
    with np.errstate(over="ignore"):
        return HdrImage(np.ascontiguousarray(colours, np.float32), valid=valid)
