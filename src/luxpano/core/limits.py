"""How large an image may be, and how to work through a large one in little memory."""

import ctypes
import platform
from collections.abc import Iterator

from luxpano.core.errors import InputError

MAX_PIXELS = 20000 * 10000
MAX_SIDE = 32000  # OpenCV's remap addresses pixels with 16 bits.
BAND_PIXELS = 2**16


def check_size(path: object, height: int, width: int) -> None:
    """Call this on the size in a header, before any pixel is read."""
    if height < 1 or width < 1:
        raise InputError(f"{path}: a size of {width}x{height} holds no pixels; give an image of at least 1x1")
    if int(height) * int(width) > MAX_PIXELS or max(height, width) > MAX_SIDE:
        raise InputError(
            f"{path}: {width}x{height} is beyond the limit of {MAX_PIXELS // 10**6} megapixels"
            f" and {MAX_SIDE} pixels a side; use a smaller size"
        )


def row_bands(height: int, width: int, multiple: int = 1) -> Iterator[slice]:
    """Runs of rows small enough for the processor's cache. Each starts at a multiple of `multiple`."""
    rows = max(1, BAND_PIXELS // (width * multiple)) * multiple
    return (slice(start, min(start + rows, height)) for start in range(0, height, rows))


def keep_freed_memory() -> None:
    """glibc hands each large array back to the system, and the next one then faults every page in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt, trim_threshold, mmap_max = ctypes.CDLL("libc.so.6").mallopt, -1, -4
        mallopt(mmap_max, 0)
        mallopt(trim_threshold, 2**31 - 1)
