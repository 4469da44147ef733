"""OpenEXR files."""

from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR

from luxpano.core.colour import REC709_PRIMARIES, RGB_TO_XYZ
from luxpano.core.errors import InputError
from luxpano.core.limits import MAX_PIXELS
from luxpano.geometry.projections import LatLong
from luxpano.images.cleaning import cleaned
from luxpano.images.formats.decoding import DEFLATE_RATIO, MOST_PIXELS_PER_BYTE, check_claim, decoding
from luxpano.images.formats.exr_colours import colour_layer, colour_space, colours
from luxpano.images.header import header_record, with_limit, with_record
from luxpano.images.image import MASKS, HdrImage

MAX_SAMPLES = 8 * MAX_PIXELS  # The library decodes every channel of every part.
BEST_RATIOS = {"NO_COMPRESSION": 1, "RLE_COMPRESSION": 64} | dict.fromkeys(
    ("ZIP_COMPRESSION", "ZIPS_COMPRESSION"), DEFLATE_RATIO
)
SHARED_ATTRIBUTES = ("chromaticities", "colorInteropID", "whiteLuminance", "envmap")
MOST_FLUX_LOST = 0.004


def read_exr(path: Path) -> HdrImage:
    # The library also complains through Python, and takes no name that is not UTF-8.
    with decoding(path, "EXR"), redirect_stdout(None), path.open("rb") as stream:
        outline = OpenEXR.File(stream, header_only=True)
        _check_headers(path, [part.header for part in outline.parts])
        stream.seek(0)
        file = OpenEXR.File(stream)
        if len(file.parts) < len(outline.parts):
            raise EOFError  # The library drops a part that it cannot decode, and carries on.
        parts = [(part.header, {name: each.pixels for name, each in part.channels.items()}) for part in file.parts]
        (header, channels), layer = colour_layer(path, parts)
        header = {name: value for name, value in parts[0][0].items() if name in SHARED_ATTRIBUTES} | header
        space = colour_space(path, header)
        pixels, alpha = colours(channels, layer, (RGB_TO_XYZ @ space.to_rec709)[1])
        channels |= {name: channels[f"{name}.A"] for name in MASKS if f"{name}.A" in channels}
        marks = {name: _is_positive(channels[name]) for name in MASKS if name in channels}
        valid = marks.get("valid", None if alpha is None else _is_positive(alpha))
        if valid is not None and "valid" not in channels and (valid.all() or not valid.any()):
            valid = None  # Some renderers leave alpha at zero throughout.
        with np.errstate(all="ignore"):
            pixels = space.curve(pixels) if space.curve else pixels
            image = HdrImage(pixels, clipped=marks.get("clipped"), valid=valid, filled=marks.get("filled"))
        image = _in_display_window(image, header)
        white_cd_m2 = float(header.get("whiteLuminance", 0))
    source, to_rec709 = None, space.to_rec709
    if 0 < white_cd_m2 < np.inf:
        source, to_rec709 = "the file's whiteLuminance", to_rec709 * white_cd_m2
    projection = LatLong(*image.shape) if header.get("envmap") == OpenEXR.ENVMAP_LATLONG else None
    image = replace(image, scale_source=source, projection=projection)
    if "luxpano" in header:
        image = with_record(image, header["luxpano"], path)
    return cleaned(with_limit(image, space.limit), path, to_rec709)


def write_exr(
    path: Path, image: HdrImage, compress: bool = False, half: bool = False, lossy: bool = False, unit: float = 1.0
) -> None:
    """`lossy` implies `half`, and gives way to lossless compression where it would overflow or change the flux."""
    if not (half or lossy):
        return _write(path, image, image.pixels, OpenEXR.ZIP_COMPRESSION if compress else OpenEXR.NO_COMPRESSION, unit)
    if lossy:
        _write(path, image, image.pixels.astype(np.float16), OpenEXR.DWAB_COMPRESSION, unit)
        with path.open("rb") as stream:
            kept = OpenEXR.File(stream).channels()["RGB"].pixels
        with np.errstate(all="ignore"):
            if np.allclose(_flux(image, kept), _flux(image, image.pixels), rtol=MOST_FLUX_LOST, atol=0):
                return None
    return _write(path, image, image.pixels.astype(np.float16), OpenEXR.PIZ_COMPRESSION, unit)


def _write(path: Path, image: HdrImage, pixels: np.ndarray, compression: OpenEXR.Compression, unit: float) -> None:
    header: dict[str, Any] = {
        "type": OpenEXR.scanlineimage,
        "compression": compression,
        "chromaticities": REC709_PRIMARIES,
        "colorInteropID": "lin_rec709_scene",
        "luxpano": header_record(image),
    }
    if image.scale_source is not None:
        header["whiteLuminance"] = float(unit)
    if isinstance(image.projection, LatLong):
        header["envmap"] = OpenEXR.ENVMAP_LATLONG
    channels = {"RGB": np.ascontiguousarray(pixels)}
    # three.js decodes DWA only if every channel is named as a colour or an alpha.
    ending = ".A" if compression == OpenEXR.DWAB_COMPRESSION else ""
    for name in MASKS:
        if (mask := getattr(image, name)) is not None:
            # 0x3C00 is 1.0 as a half float; NumPy's own conversion takes ten times as long.
            channels[name + ending] = np.multiply(mask, np.uint16(0x3C00), order="C").view(np.float16)
    # Given a name, the library hides a failure to write the last bytes, and leaves a cut file.
    with path.open("wb") as stream:
        OpenEXR.File(header, channels).write(stream)


def _flux(image: HdrImage, pixels: np.ndarray) -> float:
    weights = image.projection.solid_angles_sr()[:, 0] if isinstance(image.projection, LatLong) else 1
    return float((pixels.reshape(image.height, -1).sum(axis=1, dtype=float) * weights).sum())


def _is_positive(mask: np.ndarray) -> np.ndarray:
    """A half float has the sign of its bits as an integer, which NumPy compares many times as fast."""
    return (mask.view(np.int16) if mask.dtype == np.float16 else mask) > 0


def _window_shape(window: tuple[np.ndarray, np.ndarray]) -> tuple[int, int]:
    (left, top), (right, bottom) = (map(int, corner) for corner in window)
    return bottom - top + 1, right - left + 1


def _check_headers(path: Path, headers: list[dict[str, Any]]) -> None:
    samples = 0
    for header in headers:
        check_claim(path, *_window_shape(header["displayWindow"]))
        height, width = _window_shape(header["dataWindow"])
        least_bytes = sum(2 / (channel.xSampling * channel.ySampling) for channel in header["channels"])
        ratio = BEST_RATIOS.get(header["compression"].name)
        check_claim(path, height, width, ratio / least_bytes if ratio else MOST_PIXELS_PER_BYTE)
        samples += height * width * len(header["channels"])
        if header.get("type") in (OpenEXR.deepscanline, OpenEXR.deeptile):
            raise InputError(f"{path}: holds deep data; flatten it first")
    if samples > MAX_SAMPLES:
        raise InputError(f"{path}: has too many layers for its size; export the colour layer alone")
    if headers[0].get("envmap") == OpenEXR.ENVMAP_CUBE:
        raise InputError(f"{path}: is a cube map; turn it into a lat-long map with exrenvmap -l")


def _in_display_window(image: HdrImage, header: dict[str, Any]) -> HdrImage:
    """The display window is the picture. Data beyond it is dropped, and pixels without data are invalid."""
    if np.array_equal(header["dataWindow"], header["displayWindow"]):
        return image
    shape = _window_shape(header["displayWindow"])
    offset = (header["dataWindow"][0].astype(int) - header["displayWindow"][0])[::-1]
    start, stop = np.clip(offset, 0, shape), np.clip(offset + image.shape, 0, shape)

    def placed(values: np.ndarray) -> np.ndarray:
        frame = np.zeros(shape + values.shape[2:], values.dtype)
        if (stop > start).all():
            frame[tuple(map(slice, start, stop, strict=True))] = values[
                tuple(map(slice, start - offset, stop - offset, strict=True))
            ]
        return frame

    valid = placed(np.ones(image.shape, bool) if image.valid is None else image.valid)
    clipped, filled = (None if mask is None else placed(mask) for mask in (image.clipped, image.filled))
    return HdrImage(placed(image.pixels), clipped=clipped, valid=None if valid.all() else valid, filled=filled)
