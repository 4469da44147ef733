"""Exposure data from a frame's header, without decoding the picture wherever the format allows."""

import io
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import rawpy
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import IFD, Base

from luxpano.capture.raw_files import cut_short, open_raw
from luxpano.imaging.decoding import decoding
from luxpano.imaging.exif import ExposureInfo, exposure_info
from luxpano.imaging.photos import read_exposure

# fmt: off
RAW_SUFFIXES = (
    ".dng", ".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".erf", ".fff", ".iiq", ".kdc", ".mef", ".mos", ".mrw",
    ".nef", ".nrw", ".orf", ".ori", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f",
)
# fmt: on
TIFF_MARKS = (b"II*\0", b"MM\0*")
DATA_TAGS = ((Base.StripOffsets, Base.StripByteCounts), (Base.TileOffsets, Base.TileByteCounts))


def read_header(path: Path) -> ExposureInfo:
    if path.suffix.lower() not in RAW_SUFFIXES:
        return read_exposure(path)
    info = _read_tiff_header(path)
    return info if info is not None and info.exposure_s else _read_with_libraw(path, info)


def _read_tiff_header(path: Path) -> ExposureInfo | None:
    """Most RAW formats are TIFF inside. Their directories also tell a cut file, which LibRaw may decode as it is."""
    with path.open("rb") as stream, decoding(path, "RAW"):
        header = stream.read(8)
        if header[:4] not in TIFF_MARKS:
            return None
        stream.seek(0)
        exif = Image.Exif()
        exif.load_from_fp(stream)
        directories: list = [exif]
        for offset in np.atleast_1d(exif.get(Base.SubIFDs, ())).tolist():
            directories.append(TiffImagePlugin.ImageFileDirectory_v2(header))
            stream.seek(offset)
            directories[-1].load(stream)
        ends = [
            np.max(np.add(directory[offsets], directory[counts]))
            for directory in directories
            for offsets, counts in DATA_TAGS
            if offsets in directory and counts in directory
        ]
        info = exposure_info(exif)
        if exif.get_ifd(IFD.Exif).get(Base.ExposureTime) == 0:
            info = replace(info, exposure_s=None)  # such files have a zero APEX value too, which would mean 1 s
    if max(ends, default=0) > path.stat().st_size:
        raise cut_short(path)
    return info


def _read_with_libraw(path: Path, known: ExposureInfo | None) -> ExposureInfo:
    with open_raw(path) as raw:
        other, lens, info = raw.other, raw.lens.model, known or ExposureInfo()
        # rawpy does not tell the camera's name, but the embedded preview often does.
        if known is None:
            with suppress(rawpy.LibRawError, OSError, TypeError):
                info = exposure_info(Image.open(io.BytesIO(raw.extract_thumb().data)).getexif())
    # LibRaw turns absent APEX values into 1 s and f/1.
    is_blank = other.shutter_speed == other.aperture == 1 and not other.iso_speed
    return replace(
        info,
        exposure_s=None if is_blank else other.shutter_speed or None,
        f_number=round(other.aperture, 1) if other.aperture > 1 else info.f_number,
        iso=other.iso_speed or None,
        lens=info.lens or lens.strip() or None,
        focal_length_mm=other.focal_length or None,
        time=other.timestamp if other.timestamp > datetime(1971, 1, 1) else None,
    )
