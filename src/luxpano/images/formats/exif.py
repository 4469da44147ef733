"""What a picture's EXIF data says about how it was taken."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from PIL.ExifTags import IFD, Base
from PIL.Image import Exif


@dataclass(frozen=True)
class ExposureInfo:
    """None stands for anything missing, and for the zeros that manual lenses leave."""

    exposure_s: float | None = None
    f_number: float | None = None
    iso: float | None = None
    camera: str | None = None
    lens: str | None = None
    focal_length_mm: float | None = None
    focal_length_35mm: float | None = None
    time: datetime | None = None
    auto_white_balance: bool = False
    baseline_stops: float = 0.0  # a DNG's BaselineExposure: how far below the stated ISO the sensor ran


def exposure_info(exif: Exif) -> ExposureInfo:
    tags: dict[int, Any] = {**exif, **exif.get_ifd(IFD.Exif)}
    make, model = _text(tags.get(Base.Make)), _text(tags.get(Base.Model))
    if make and model and not model.lower().startswith(make.split()[0].lower()):
        model = f"{make} {model}"
    iso = _positive(tags.get(Base.ISOSpeedRatings))
    if iso in (None, 65535):  # The old tag has 16 bits.
        iso = _positive(tags.get(Base.RecommendedExposureIndex)) or _positive(tags.get(Base.ISOSpeed))
    return ExposureInfo(
        exposure_s=_positive(tags.get(Base.ExposureTime)) or _from_apex(tags.get(Base.ShutterSpeedValue), -1),
        f_number=_positive(tags.get(Base.FNumber)) or _from_apex(tags.get(Base.ApertureValue) or None, 0.5),
        iso=iso,
        camera=model or make,
        lens=_text(tags.get(Base.LensModel)),
        focal_length_mm=_positive(tags.get(Base.FocalLength)),
        focal_length_35mm=_positive(tags.get(Base.FocalLengthIn35mmFilm)),
        time=_time(tags),
        auto_white_balance=tags.get(Base.WhiteBalance) == 0,
        baseline_stops=stops if abs(stops := _number(tags.get(Base.BaselineExposure))) < 30 else 0.0,
    )


def marks_adobe_rgb(exif: Exif) -> bool:
    """DCF 2.0: an uncalibrated colour space, with the interoperability index R03."""
    tags = exif.get_ifd(IFD.Exif)
    return tags.get(Base.ColorSpace) == 0xFFFF and IFD.Interop in tags and exif.get_ifd(IFD.Interop).get(1) == "R03"


def _number(value: Any) -> float:
    try:
        return float(value[0] if isinstance(value, tuple) else value)
    except TypeError, ValueError, IndexError, ZeroDivisionError:
        return math.nan


def _positive(value: Any) -> float | None:
    return number if 0 < (number := _number(value)) < math.inf else None


def _from_apex(value: Any, stops_per_unit: float) -> float | None:
    return 2 ** (stops_per_unit * number) if abs(number := _number(value)) < 30 else None


def _text(value: Any) -> str | None:
    return " ".join(value.partition("\0")[0].split()) or None if isinstance(value, str) else None


def _time(tags: dict[int, Any]) -> datetime | None:
    try:
        time = datetime.strptime(
            _text(tags.get(Base.DateTimeOriginal, tags.get(Base.DateTime))) or "", "%Y:%m:%d %H:%M:%S"
        )
    except ValueError:
        return None
    fraction = _text(tags.get(Base.SubsecTimeOriginal)) or ""
    return time + timedelta(seconds=float(f"0.{fraction}") if fraction.isdecimal() else 0)
