"""Which of an EXR's parts and layers is the picture, and what its values mean."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from luxpano.core.colour import REC709_PRIMARIES, primaries_to_rec709
from luxpano.core.errors import InputError
from luxpano.images.formats.encodings import CURVES, PRIMARIES, Curve
from luxpano.images.image import MASKS
from luxpano.images.record import Limit

Part = tuple[dict[str, Any], dict[str, np.ndarray]]  # a header and its channels
# What renderers call the finished picture, the most finished first.
BEAUTY_NAMES = (r"composite\.combined", r"combined|beauty|rgba?|rgb_color|ci?|finalimage|main|colou?r|image")
PASS_NAMES = re.compile(
    r"^(ao|z|n|p|uv)$|occlusion|depth|normal|position|albedo|diff|gloss|spec|emi[st]|shadow|mist|motion|vector|crypto"
)


@dataclass(frozen=True)
class ColourSpace:
    to_rec709: np.ndarray
    curve: Curve | None = None
    limit: Limit | None = None


def colour_layer(path: Path, parts: list[Part]) -> tuple[Part, str]:
    """The part, and the name of its RGB layer or of its one grey channel."""
    coloured = [part for part in parts if part[0].get("colorInteropID") != "data"] or parts
    found = [(part, name) for part in coloured for name, values in part[1].items() if values.ndim == 3]
    found = found or [(part, name) for part in coloured for name in _grey_channel(part[1])]
    ranks = [_rank(part[0], name) for part, name in found]
    best = [layer for layer, rank in zip(found, ranks, strict=True) if rank == min(ranks)]
    # Among plain RGB parts or a stereo pair's views, the first is the main one by the format's convention.
    if best and (len(best) == 1 or all(name in ("RGB", "RGBA") or "view" in part[0] for part, name in best)):
        return best[0]
    names = [name for _, name in best] or [name for _, channels in parts for name in channels]
    raise InputError(f"{path}: no one colour layer among {', '.join(names[:8])}; export one as R, G and B")


def colour_space(path: Path, header: dict[str, Any]) -> ColourSpace:
    """A colorInteropID is [namespace:]curve_primaries_state (ASWF Color Interop Forum)."""
    primaries = header.get("chromaticities", PRIMARIES["ap0"] if header.get("acesImageContainerFlag") else None)
    name = str(header.get("colorInteropID", "")).rpartition(":")[2]
    if name in ("", "unknown", "data"):
        return ColourSpace(primaries_to_rec709(primaries or REC709_PRIMARIES))
    curve, gamut, *_ = *name.split("_"), ""
    remedy = "export it in linear Rec.709, Rec.2020 or ACEScg"
    if curve not in CURVES:
        raise InputError(f"{path}: its colour space {name[:40]!r} is not linear, or not known; {remedy}")
    # A program that knows only one of the two attributes leaves the other at Rec.709.
    if gamut in PRIMARIES and (gamut != "rec709" or primaries is None):
        primaries = PRIMARIES[gamut]
    limit = Limit(of="colour", withholds=True, reason=f"the primaries of {name[:40]!r} are not known; {remedy}")
    to_rec709 = primaries_to_rec709(primaries or REC709_PRIMARIES)
    return ColourSpace(to_rec709, None if curve == "lin" else CURVES[curve], None if primaries else limit)


def colours(channels: dict[str, np.ndarray], name: str, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """RGB in the file's primaries, and alpha. `weights` give luminance from them."""
    values = channels[name]
    if values.ndim == 3:
        return np.ascontiguousarray(values[..., :3], np.float32), values[..., 3] if values.shape[2] == 4 else None
    red = green = blue = grey = values.astype(np.float32)
    if {"Y", "RY", "BY"} <= channels.keys():
        red, blue = ((_enlarged(channels[chroma], grey.shape) + 1) * grey for chroma in ("RY", "BY"))
        green = (grey - red * weights[0] - blue * weights[2]) / weights[1]
    return np.stack([red, green, blue], axis=-1, dtype=np.float32), channels.get("A")


def _grey_channel(channels: dict[str, np.ndarray]) -> list[str]:
    others = [name for name in channels if name not in ("A", *MASKS)]
    return ["Y"] if "Y" in others else others if len(others) == 1 and others != ["Z"] else []


def _rank(header: dict[str, Any], layer: str) -> int:
    """Lower is likelier. A layer without a name of its own goes by that of its part."""
    is_plain = layer in ("RGB", "RGBA")
    name = (str(header.get("name") or "rgb") if is_plain else layer).lower()
    name = name.removesuffix(f".{header.get('view', '')}".lower())
    for rank, pattern in enumerate(BEAUTY_NAMES):
        if re.fullmatch(rf"(.*\.)?({pattern})", name):
            return 2 * rank + (not is_plain)
    return 2 * len(BEAUTY_NAMES) + (2 if PASS_NAMES.search(name.rpartition(".")[2]) else not is_plain)


def _enlarged(chroma: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Chroma samples sit on every n-th pixel, starting with the first."""
    import cv2

    to_samples = np.array([[chroma.shape[1] / shape[1], 0, 0], [0, chroma.shape[0] / shape[0], 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        chroma.astype(np.float32), to_samples, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
