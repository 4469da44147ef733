"""DNG files, by their own tags. LibRaw passes over most of those, and cuts floats and black levels to whole codes."""

from pathlib import Path

import numpy as np
import tifffile

from luxpano.capture.frames.decoded import DecodedFrame, tiled
from luxpano.capture.frames.dng.colour_matrix import xyz_to_camera
from luxpano.capture.frames.dng.levels import on_one_scale, stated_levels
from luxpano.capture.frames.dng.opcodes import Shading, corrections
from luxpano.capture.frames.dng.tags import RawTags, raw_tags
from luxpano.capture.frames.libraw import camera_to_rgb, check_codes, known_matrix, open_raw
from luxpano.core.errors import InputError
from luxpano.images.formats.decoding import decoding, file_format
from luxpano.images.formats.tiff import check_page, page_samples
from luxpano.images.record import Limit

QUARTER_TURNS_BY_ORIENTATION = {3: 2, 6: 3, 8: 1}
LOSSLESS_JPEG = 7
INTERLEAVE_TAGS = (50975, 52547)  # RowInterleaveFactor and ColumnInterleaveFactor


def read_dng(path: Path, as_native: bool = False) -> DecodedFrame | None:
    """None if the file is no DNG. `as_native` reads it like a maker's own RAW file: uncropped, and uncorrected."""
    if path.suffix.lower() != ".dng" or file_format(path) != "TIFF":
        return None
    with decoding(path, "RAW"), tifffile.TiffFile(path) as file, np.errstate(all="ignore"):
        tags = raw_tags(file)
        return _frame(path, tags, as_native) if tags else None


def _frame(path: Path, tags: RawTags, as_native: bool) -> DecodedFrame:
    """Origins are rows and columns from the corner of the active area, where every pattern starts."""
    if tags.value("CFALayout", 1) != 1:
        raise InputError(f"{path}: this sensor's diagonal layout is not supported; convert it to a linear DNG")
    stored = _stored_codes(path, tags)
    top, left, bottom, right = tags.whole_numbers("ActiveArea", (0, 0, *stored.shape[:2]))
    active = stored[top:bottom, left:right]
    left, top = tags.whole_numbers("DefaultCropOrigin", (0, 0))
    width, height = tags.whole_numbers("DefaultCropSize", active.shape[1::-1])
    if as_native:
        left, top, width, height = 0, 0, active.shape[1], active.shape[0]
    crop = np.s_[top : top + height, left : left + width]
    planes = np.roll(_planes(tags), (-top, -left), axis=(0, 1))
    levels = stated_levels(tags, crop)
    check_codes(path, active[crop][..., 0], levels.black, levels.white.min())
    curves, maps, unapplied = corrections(tags, active.shape[:2])
    codes, black, white = on_one_scale(active[crop], levels, curves, planes.shape)
    shading = Shading(maps, active.shape[:2], (top, left), planes) if maps and not as_native else None
    # The merge takes the second colour for green, so planes are put in the order of their colours.
    colours = tags.whole_numbers("CFAPlaneColor", range(planes.max() + 1)) if planes.size > 3 else range(planes.size)
    order = np.argsort(colours)
    matrix = None if as_native or len(order) == 1 else xyz_to_camera(tags, len(order))
    applied = {
        "DefaultCrop": codes.shape != active.shape,
        "shading": shading is not None,
        "colour": matrix is not None and not np.allclose(matrix.ravel(), tags.numbers("ColorMatrix1", 0)),
        "BaselineExposure": tags.numbers("BaselineExposure").any(),
    }
    return DecodedFrame(
        codes.reshape(len(codes), -1),
        np.argsort(order)[planes].reshape(len(planes), -1),
        black.reshape(len(black), -1),
        white,
        _to_rgb(path, matrix, len(order))[:, order],
        QUARTER_TURNS_BY_ORIENTATION.get(tags.first.tags.valueof("Orientation"), 0),
        shading=shading,
        limits=[_unapplied(name) for name in unapplied],
        dng_corrections=None if as_native else [name for name, is_applied in applied.items() if is_applied],
    )


def _stored_codes(path: Path, tags: RawTags) -> np.ndarray:
    """(H, W, samples), linearised."""
    page = tags.raw
    check_page(path, page)
    if page.compression == LOSSLESS_JPEG:  # LibRaw knows how each maker lays out these streams, and linearises them.
        with open_raw(path) as raw:
            codes = np.atleast_3d(raw.raw_image)[: page.imagelength, : page.imagewidth, : page.samplesperpixel]
        codes = codes.reshape(page.imagelength, page.imagewidth, page.samplesperpixel)
    else:
        # Mapped and not copied where it can be: a merge looks at little of its darkest frames.
        codes = page_samples(page, "memmap" if page.is_memmappable and page.parent.byteorder == "<" else None)
        table = tags.numbers("LinearizationTable").astype(np.uint16)
        codes = table.take(codes, mode="clip") if len(table) and codes.dtype.kind == "u" else codes
    for axis, tag in enumerate(INTERLEAVE_TAGS):
        if (fields := page.tags.valueof(tag, 1)) > 1:  # All of one field's rows or columns are stored first.
            stored_order = np.argsort(np.arange(codes.shape[axis]) % fields, kind="stable")
            codes = codes.take(np.argsort(stored_order), axis)
    return codes


def _planes(tags: RawTags) -> np.ndarray:
    """(rows, columns, samples): the colour plane at each site of a square tile."""
    if tags.raw.photometric != tifffile.PHOTOMETRIC.CFA:
        if tags.raw.samplesperpixel not in (1, 3):
            raise ValueError("neither grey nor three colours")
        return np.arange(tags.raw.samplesperpixel).reshape(1, 1, -1)
    colours = tags.whole_numbers("CFAPlaneColor", (0, 1, 2))
    pattern = [colours.index(colour) for colour in tags.whole_numbers("CFAPattern")]
    tile = np.reshape(pattern, tags.whole_numbers("CFARepeatPatternDim"))
    side = np.lcm(*tile.shape)
    return tiled(tile, side, side)[..., None]


def _to_rgb(path: Path, matrix: np.ndarray | None, planes: int) -> np.ndarray:
    if planes == 1:
        return np.ones((3, 1))
    if matrix is None:
        with open_raw(path) as raw:
            matrix = known_matrix(raw, path)
    return camera_to_rgb(matrix)


def _unapplied(opcode: str) -> Limit:
    reason = (
        f"the DNG's opcode {opcode} changes brightness and is not applied;"
        " export the frames from a RAW converter as linear DNG or TIFF files"
    )
    return Limit(of="level", withholds=True, reason=reason)
