"""Uncompressed DNG 1.4 files, with the tags that a camera would write."""

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import TiffTags
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational, ImageFileDirectory_v2

COLOUR_FILTER_ARRAY = 32803
LINEAR_RAW = 34892
D65_ILLUMINANT = 21


@dataclass(frozen=True)
class DngTags:
    """`pattern` holds the colour (0, 1, 2) of each site of the filter tile; None makes a linear DNG."""

    camera: str
    lens: str | None
    focal_length_mm: float | None
    pattern: tuple[tuple[int, ...], ...] | None
    black_levels: tuple[int, ...]  # one for all sites, or four for a 2x2 tile
    white_level: int
    xyz_to_camera: np.ndarray
    exposure_s: float | None
    f_number: float | None
    iso: int | None
    time: datetime
    orientation: int = 1


def write_dng(path: Path, codes: np.ndarray, tags: DngTags) -> None:
    """`codes` is (H, W) for a mosaic and (H, W, 3) for a linear DNG."""
    height, width = codes.shape[:2]
    samples = 3 if tags.pattern is None else 1
    black_side = 2 if len(tags.black_levels) == 4 else 1
    entries: list[tuple[int, int, object]] = [
        (Base.NewSubfileType, TiffTags.LONG, 0),
        (Base.ImageWidth, TiffTags.LONG, width),
        (Base.ImageLength, TiffTags.LONG, height),
        (Base.BitsPerSample, TiffTags.SHORT, (16,) * samples),
        (Base.Compression, TiffTags.SHORT, 1),
        (Base.PhotometricInterpretation, TiffTags.SHORT, LINEAR_RAW if tags.pattern is None else COLOUR_FILTER_ARRAY),
        (Base.Model, TiffTags.ASCII, tags.camera),
        (Base.Make, TiffTags.ASCII, tags.camera.split()[0]),
        (Base.StripOffsets, TiffTags.LONG, 0),  # Pillow counts it from the end of the directory
        (Base.Orientation, TiffTags.SHORT, tags.orientation),
        (Base.SamplesPerPixel, TiffTags.SHORT, samples),
        (Base.RowsPerStrip, TiffTags.LONG, height),
        (Base.StripByteCounts, TiffTags.LONG, 2 * codes.size),
        (Base.DNGVersion, TiffTags.BYTE, bytes([1, 4, 0, 0])),
        (Base.UniqueCameraModel, TiffTags.ASCII, tags.camera),
        (Base.BlackLevelRepeatDim, TiffTags.SHORT, (black_side, black_side)),
        (Base.BlackLevel, TiffTags.SHORT, tags.black_levels * samples),
        (Base.WhiteLevel, TiffTags.SHORT, (tags.white_level,) * samples),
        (Base.ColorMatrix1, TiffTags.SIGNED_RATIONAL, tuple(map(_rational, tags.xyz_to_camera.ravel()))),
        (Base.CalibrationIlluminant1, TiffTags.SHORT, D65_ILLUMINANT),
        (IFD.Exif, TiffTags.LONG, _exif(tags)),
    ]
    if tags.pattern is not None:
        entries.append((Base.CFARepeatPatternDim, TiffTags.SHORT, np.shape(tags.pattern)))
        entries.append((33422, TiffTags.BYTE, bytes(np.ravel(tags.pattern).tolist())))  # TIFF/EP's CFAPattern
    directory = ImageFileDirectory_v2()
    for tag, kind, value in entries:
        directory.tagtype[tag] = kind
        directory[tag] = value
    with path.open("wb") as stream:
        directory.save(stream)
        stream.write(np.ascontiguousarray(codes, dtype="<u2").data)


def _exif(tags: DngTags) -> dict[int, object]:
    values: dict[int, object] = {
        Base.ExposureTime: tags.exposure_s and _rational(tags.exposure_s),
        Base.FNumber: tags.f_number and _rational(tags.f_number),
        Base.ISOSpeedRatings: tags.iso,
        Base.DateTimeOriginal: f"{tags.time:%Y:%m:%d %H:%M:%S}",
        Base.FocalLength: tags.focal_length_mm and _rational(tags.focal_length_mm),
        Base.LensModel: tags.lens,
    }
    return {tag: value for tag, value in values.items() if value}


def _rational(value: float) -> IFDRational:
    return IFDRational(Fraction(value).limit_denominator(10**7))
