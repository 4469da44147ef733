"""The masks of a Radiance or TIFF file, behind its pixels.

Other programs read no further than the pixels. One that changes the picture drops the masks, so they never go stale.
"""

import os
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from luxpano.images.image import HdrImage

MARK = b"luxpano masks 1\n"
SEARCHED_BYTES = 4096  # An output's stamp comes later still.


def append_masks(path: Path, image: HdrImage) -> None:
    """The bits of `clipped`, of what is not `valid` and of any `filled`, deflated; then their length, and the mark."""
    masks = [image.clipped, None if image.valid is None else ~image.valid, *[image.filled] * (image.filled is not None)]
    if all(mask is None for mask in masks):
        return
    block = zlib.compress(b"".join(np.packbits(np.zeros(image.shape, bool) if m is None else m).data for m in masks))
    with path.open("ab") as stream:
        stream.write(block + len(block).to_bytes(4) + MARK)


def with_masks(image: HdrImage, path: Path) -> HdrImage:
    """Masks that are damaged count as dropped."""
    count, size = image.height * image.width, path.stat().st_size
    with path.open("rb") as stream:
        stream.seek(max(size - SEARCHED_BYTES, 0))
        before, found, after = stream.read().rpartition(MARK)
        block_size = int.from_bytes(before[-4:])
        if not found or (reach := block_size + 4 + len(MARK) + len(after)) > size:
            return image
        stream.seek(-reach, os.SEEK_END)
        try:
            bits = zlib.decompressobj().decompress(stream.read(block_size), 3 * (count // 8 + 1))
            packed = np.frombuffer(bits, np.uint8).reshape(-1, -(-count // 8))
            clipped, missing, *filled = (
                np.unpackbits(row, count=count).view(bool).reshape(image.shape) for row in packed
            )
        except zlib.error, ValueError:
            return image
    valid = ~missing if packed[1].any() else None
    return replace(image, clipped=clipped if packed[0].any() else None, valid=valid, filled=next(iter(filled), None))
