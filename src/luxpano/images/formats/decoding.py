"""What all image readers share: telling formats apart, and turning a decoder's complaints into one line."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from luxpano.core.errors import InputError
from luxpano.core.limits import check_size

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp")
SIGNATURES: dict[str, bytes | tuple[bytes, ...]] = {
    "EXR": b"\x76\x2f\x31\x01",
    "Radiance": b"#?",
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "PNG": b"\x89PNG",
    "JPEG": b"\xff\xd8\xff",
    "WebP": b"RIFF",
}
# What each kind of coding can pack at best. A JPEG spends a bit on every block of 64 pixels.
JPEG_PIXELS_PER_BYTE = 512
DEFLATE_RATIO = 1032
MOST_PIXELS_PER_BYTE = 10_000
HARMLESS_PIXELS = 2**22


def check_claim(path: Path, height: int, width: int, pixels_per_byte: float = MOST_PIXELS_PER_BYTE) -> None:
    """Decoders allocate what a header claims before they find that the file cannot hold it."""
    check_size(path, height, width)
    if int(height) * int(width) > max(HARMLESS_PIXELS, pixels_per_byte * (size := path.stat().st_size)):
        raise InputError(
            f"{path}: its header claims {width}x{height} pixels in {size} bytes, so it is damaged or cut short;"
            " copy or export it again"
        )


def file_format(path: Path) -> str | None:
    """By the first bytes, whatever the name says."""
    with path.open("rb") as stream:
        start = stream.read(4)
    return next((name for name, signature in SIGNATURES.items() if start.startswith(signature)), None)


class _Silence:
    """OpenEXR, libpng and libtiff print straight to the process's streams. Threads may overlap in here."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.undo = ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            self.users += 1
            if self.users > 1:
                return
            self.undo.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module=r"PIL\.|tifffile")
            nowhere = self.undo.enter_context(Path(os.devnull).open("w"))
            for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
                stream.flush()
                original = os.dup(descriptor)
                self.undo.callback(os.close, original)
                self.undo.callback(os.dup2, original, descriptor)
                self.undo.callback(stream.flush)
                os.dup2(nowhere.fileno(), descriptor)

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if self.users == 0:
                self.undo.close()


silence = _Silence()


@contextmanager
def decoding(path: Path, format_name: str) -> Iterator[None]:
    """Decoders raise all kinds of exceptions on damaged files. Nothing printed inside this block is seen."""
    try:
        with silence:
            yield
    except InputError, MemoryError, PermissionError:
        raise
    except Exception as error:
        fault = "damaged, cut short or of a rare kind" if format_name == "TIFF" else "damaged or cut short"
        raise InputError(f"{path}: the {format_name} data is {fault}; copy or export it again") from error


def upright(samples: np.ndarray, orientation: object) -> np.ndarray:
    """Undo an EXIF or TIFF orientation, 1 to 8. The result is a view."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    return samples[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def decode_with_opencv(data: np.ndarray) -> np.ndarray:
    """(H, W, C) in RGB order and at the file's own depth, from the bytes of a file."""
    import cv2

    samples = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    if samples is None:
        raise EOFError
    if samples.ndim == 2:
        return samples[..., None]
    return cv2.cvtColor(samples, cv2.COLOR_BGR2RGB if samples.shape[2] == 3 else cv2.COLOR_BGRA2RGBA, dst=samples)


def split_alpha(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """RGB, and where alpha is above zero (None if everywhere), from (H, W, C) grey or RGB with or without alpha."""
    colours = samples[..., :3] if samples.shape[2] > 2 else samples[..., [0, 0, 0]]
    if samples.shape[2] in (1, 3) or (opaque := samples[..., -1] > 0).all():
        return colours, None
    return colours, np.ascontiguousarray(opaque)
