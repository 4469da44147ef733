"""Merged views made ready for stitching: cut down to their circles, each with a small preview."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from luxpano.core.colour import luminance
from luxpano.core.errors import InputError
from luxpano.geometry.image_circle import find_circle_pair, find_image_circle
from luxpano.geometry.lens_fit import UNIFIED, LensFit
from luxpano.geometry.mappings import DEFAULT_FOV_DEG, DEFAULT_MAPPING
from luxpano.geometry.projections import Circle, Fisheye, Panorama, Perspective
from luxpano.images.image import HdrImage
from luxpano.images.shown.lenses import ideal_fisheye, likely_mapping

MAX_VIEWS = 100
MAX_360_FRAMES = 8  # More are a walk with the camera, not turns of it on one spot.
RECTILINEAR = "rectilinear"
USUAL_DIAGONAL_DEG = 80.0  # of an ordinary lens
PREVIEW_DIAMETER_PX = 640
COLOUR_REDUCTION = 4
CROP_MARGIN = 1.02
# Programs that crop or resize each view round its size in their own way.
SIZE_SLACK_PX, SIZE_SLACK_SHARE = 2, 0.004
# The rim of the circle is soft, and says nothing about the scene.
RIM_PREVIEW_PX = 2.5
RIM_SHARE = 0.01


class SeveralScenes(InputError):
    """`scenes` holds the numbers of each scene's sources, counted from 0. It is empty if each is a scene by itself."""

    def __init__(self, message: str, scenes: Sequence[Sequence[int]] = ()) -> None:
        super().__init__(message)
        self.scenes = scenes


@dataclass(frozen=True)
class View:
    """`image` is the part of the frame from `origin_xy` on. `preview` is the whole frame's luminance, reduced.

    `colours` is the frame in RGB, reduced further. A 360 camera's frame gives two views, each of which `is_half`.
    """

    name: str
    image: HdrImage
    origin_xy: tuple[int, int]
    frame_shape: tuple[int, int]
    circle: Circle | None
    recorded_lens: Fisheye | None
    is_half: bool
    preview: np.ndarray
    preview_measured: np.ndarray
    colours: np.ndarray
    reduction: int

    @property
    def label(self) -> str:
        """The name without its folder, for the record."""
        return Path(self.name).name

    def preview_lens(self, lens: Fisheye) -> Fisheye:
        return lens.scaled(1 / self.reduction, *self.preview.shape)

    def colour_lens(self, lens: Fisheye) -> Fisheye:
        return lens.scaled(1 / self.reduction / COLOUR_REDUCTION, *self.colours.shape[:2])

    def at_colours(self, plane: np.ndarray) -> np.ndarray:
        """A plane of the preview's size, reduced to that of `colours`."""
        return _reduced(plane, COLOUR_REDUCTION)

    def cropped_lens(self, lens: Fisheye) -> Fisheye:
        return lens.scaled(1, *self.image.shape, self.origin_xy)

    def shown(self, lens: Fisheye) -> np.ndarray:
        """The preview pixels that show the scene."""
        small = self.preview_lens(lens)
        return small.in_circle(*small.grid(), RIM_PREVIEW_PX + RIM_SHARE * small.radius_px)

    def usable(self, lens: Fisheye) -> np.ndarray:
        """The preview pixels that show the scene unclipped."""
        return self.shown(lens) & self.preview_measured


def prepare_views(images: Iterable[tuple[str, HdrImage]], frame_shape: tuple[int, int] | None = None) -> list[View]:
    """Only one whole frame is in memory at a time. Sizes close to `frame_shape` or the first view's become that."""
    views: list[View] = []
    for name, image in images:
        if views:
            image = _turned_like(turned_to(image, views[0].image.record.quarter_turns), views[0])
        for own_name, part, circle, is_half in _split(name, image):
            frame_shape = views[0].frame_shape if views else frame_shape
            views.append(_view(own_name, _sized(part, frame_shape or part.shape), circle, is_half))
            _check_alike(views[0], views[-1])
        del image, part
        if views[0].is_half and len(views) > 2 * MAX_360_FRAMES:
            raise SeveralScenes(f"{name}: over {MAX_360_FRAMES} frames of a 360 camera are several scenes")
        if len(views) > MAX_VIEWS:
            raise InputError(f"{name}: a panorama takes at most {MAX_VIEWS} views; give one scene at a time")
    return views


def sources_of(views: Sequence[View], groups: Sequence[Sequence[int]]) -> list[list[int]]:
    """Groups of views as groups of their sources. A 360 camera's frame goes with its first half."""
    sides = 1 + views[0].is_half
    sources = [[index // sides for index in group if index % sides == 0] for group in groups]
    return [group for group in sources if group]


def starting_lenses(views: Sequence[View], mapping: str | None, fov_deg: float | None) -> list[Fisheye]:
    """From a profile where one was applied; else from the circles, which all views of one lens share."""
    first = views[0]
    recorded = first.recorded_lens
    if recorded and recorded.fit and mapping is None and fov_deg is None:
        return [replace(recorded, rotation=np.eye(3))] * len(views)
    if mapping == RECTILINEAR:
        return [rectilinear_lens(*first.frame_shape, fov_deg or USUAL_DIAGONAL_DEG)] * len(views)
    if recorded and not recorded.fit and (recorded.mapping, recorded.fov_deg) != (DEFAULT_MAPPING, DEFAULT_FOV_DEG):
        mapping, fov_deg = mapping or recorded.mapping, fov_deg or recorded.fov_deg
    # Two views are the halves of a 360 camera, whose lenses are close to equidistant.
    is_pair = len(views) == 2 and first.circle
    mapping = mapping or likely_mapping(first.image.record, "equidistant" if is_pair else DEFAULT_MAPPING)
    sides = 2 if first.is_half else 1
    circles = [_shared_circle(views[side::sides]) for side in range(sides)]
    if first.is_half:
        # The two lenses are alike, and flare only ever widens a circle.
        circles = [(x, y, min(circle[2] for circle in circles)) for x, y, _ in circles]
    lenses = [ideal_fisheye(first.frame_shape, circle, mapping, fov_deg or DEFAULT_FOV_DEG) for circle in circles]
    return lenses * (len(views) // sides)


def rectilinear_lens(height: int, width: int, diagonal_deg: float) -> Fisheye:
    """An ordinary lens. Mei's model with xi = 0 is a pinhole, and its image circle lies around the frame."""
    if not diagonal_deg < 180:
        raise InputError(f"a rectilinear lens spans less than 180 degrees, not {diagonal_deg:g}; correct --fov")
    centre_xy, radius_px = ((width - 1) / 2, (height - 1) / 2), float(np.hypot(height, width)) / 2
    focal_px = radius_px / np.tan(np.radians(diagonal_deg / 2))
    return Fisheye(height, width, centre_xy, radius_px, mapping=UNIFIED, fit=LensFit(centre_xy, (focal_px, focal_px)))


def _shared_circle(views: Sequence[View]) -> Circle:
    """With no rim in sight, a square is taken to be cut to its circle, and any other frame to lie within it."""
    if found := [view.circle for view in views if view.circle]:
        x, y, radius_px = np.median(found, axis=0).tolist()
        return x, y, radius_px
    height, width = views[0].frame_shape
    diameter_px = width if height == width else float(np.hypot(height, width))
    return (width - 1) / 2, (height - 1) / 2, diameter_px / 2


def turned_to(image: HdrImage, quarter_turns: int) -> HdrImage:
    """Undo or change the turn that made a frame upright: a camera that points up sets its flag at random."""
    turns = (quarter_turns - image.record.quarter_turns) % 4
    return _turned(image, turns).noting(quarter_turns=quarter_turns) if turns else image


def _turned(image: HdrImage, turns: int) -> HdrImage:
    clipped, valid = (None if mask is None else np.rot90(mask, turns).copy() for mask in (image.clipped, image.valid))
    lens = image.projection.turned(turns) if isinstance(image.projection, Fisheye) else None
    return replace(image, pixels=np.rot90(image.pixels, turns).copy(), projection=lens, clipped=clipped, valid=valid)


def _turned_like(image: HdrImage, first: View) -> HdrImage:
    """For a frame that another program set upright without a trace. The circle tells which way that was."""
    if _is_close(image.shape, first.frame_shape) or not _is_close(image.shape[::-1], first.frame_shape):
        return image
    once = _turned(image, 1)
    if first.circle and (circle := find_image_circle(once.pixels)):
        middle = (np.array(once.shape[::-1]) - 1) / 2
        if (circle[:2] - middle) @ (first.circle[:2] - middle) < 0:
            return _turned(once, 2)
    return once


def _is_close(shape: Sequence[int], other: Sequence[int]) -> bool:
    return np.allclose(shape, other, SIZE_SLACK_SHARE, SIZE_SLACK_PX)


def _sized(image: HdrImage, shape: tuple[int, int]) -> HdrImage:
    """Cut or extended at the right and the bottom, if it is nearly of that shape."""
    if image.shape == shape or not _is_close(image.shape, shape):
        return image
    rows, columns = (np.minimum(np.arange(size), own - 1) for size, own in zip(shape, image.shape, strict=True))
    lens = image.projection.scaled(1, *shape) if isinstance(image.projection, Fisheye) else None
    return replace(_part(image, *np.ix_(rows, columns)), projection=lens)


def _split(name: str, image: HdrImage) -> Iterator[tuple[str, HdrImage, Circle | None, bool]]:
    lens = image.projection
    if isinstance(lens, Fisheye):
        yield name, image, lens.circle, False
    elif halves := find_circle_pair(image.pixels):
        sides = ("left", "right") if halves[1].columns.start else ("top", "bottom")
        # Each is cut to the same size around its circle, whatever borders the frame has.
        sizes = np.min([[run.stop - run.start for run in half[:2]] for half in halves], axis=0)
        for side, (rows, columns, (x, y, radius_px)) in zip(sides, halves, strict=True):
            top, left = (
                int(np.clip(middle - size / 2, 0, run.stop - run.start - size))
                for middle, size, run in zip((y, x), sizes, (rows, columns), strict=True)
            )
            part = _part(
                image,
                *(
                    slice(start, start + size)
                    for start, size in zip((rows.start + top, columns.start + left), sizes, strict=True)
                ),
            )
            yield f"{name} ({side})", part, (x - left, y - top, radius_px), True
    elif isinstance(lens, Panorama):
        raise InputError(f"{name}: is a panorama already; give only the views")
    else:
        circle = find_image_circle(image.pixels)
        if isinstance(lens, Perspective) and not circle:
            diagonal_deg = 2 * np.degrees(np.arctan(np.hypot(*image.shape) / 2 / lens.focal_px))
            image = replace(image, projection=rectilinear_lens(*image.shape, diagonal_deg))
        yield name, image, circle, False


def _part(image: HdrImage, rows: slice | np.ndarray, columns: slice | np.ndarray) -> HdrImage:
    clipped, valid = (None if mask is None else mask[rows, columns].copy() for mask in (image.clipped, image.valid))
    return replace(image, pixels=image.pixels[rows, columns].copy(), projection=None, clipped=clipped, valid=valid)


def _reduced(values: np.ndarray, reduction: int) -> np.ndarray:
    height, width = values.shape[0] // reduction, values.shape[1] // reduction
    return cv2.resize(values[: height * reduction, : width * reduction], (width, height), interpolation=cv2.INTER_AREA)


def _view(name: str, image: HdrImage, circle: Circle | None, is_half: bool) -> View:
    diameter_px = 2 * circle[2] if circle else max(image.shape)
    reduction = int(np.ceil(min(diameter_px, max(image.shape)) / PREVIEW_DIAMETER_PX))
    if min(image.shape) // reduction < 32:
        raise InputError(f"{name}: {image.width}x{image.height} is too small or narrow to stitch; give the whole view")
    small = _reduced(image.pixels, reduction)
    preview = luminance(small)
    if not preview.max() > 0:
        raise InputError(f"{name}: is all black; leave it out, or shoot it again with the lens cap off")
    measured = np.ones(preview.shape, bool)
    for lost in (image.clipped, None if image.valid is None else ~image.valid):
        if lost is not None and lost.any():
            measured &= _reduced(lost.view(np.uint8) * np.uint8(255), reduction) == 0
    if not measured.any():
        raise InputError(f"{name}: every pixel is clipped or masked; shoot it again with shorter exposures")
    rows, columns = slice(0, image.height), slice(0, image.width)
    if circle:
        reach = CROP_MARGIN * circle[2] + 4
        columns, rows = (slice(max(0, int(middle - reach)), int(middle + reach) + 1) for middle in circle[:2])
    recorded = image.projection if isinstance(image.projection, Fisheye) else None
    origin_xy, part, colours = (
        (columns.start, rows.start),
        _part(image, rows, columns),
        _reduced(small, COLOUR_REDUCTION),
    )
    return View(name, part, origin_xy, image.shape, circle, recorded, is_half, preview, measured, colours, reduction)


def _check_alike(first: View, view: View) -> None:
    def traits(view: View) -> dict[str, object]:
        height, width = view.frame_shape
        recorded = {trait: getattr(view.image.record, trait) for trait in ("camera", "lens", "profile")}
        return {"size": f"{width}x{height}{' halves' * view.is_half}", **recorded}

    for (trait, wanted), found in zip(traits(first).items(), traits(view).values(), strict=True):
        if found != wanted:
            raise InputError(
                f"{view.name}: differs in {trait} from {first.name} ({found}, not {wanted}); give views of one panorama"
            )
