"""Parts of a picture. Pixel coordinates count from its top left corner, as picture editors do; angles are degrees."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from luxpano.core.errors import InputError
from luxpano.geometry.directions import components, direction_from_angles
from luxpano.images.image import HdrImage
from luxpano.photometry.sightlines import Window, bands, sightlines, whole_window

SCOUTS_PER_SIDE = 128


@dataclass(frozen=True)
class Area:
    """The pixels of `window` where `mask` is true."""

    window: Window
    mask: np.ndarray

    def within(self, window: Window) -> np.ndarray:
        """The mask for any other window."""
        result = np.zeros([part.stop - part.start for part in window], bool)
        shared = [range(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(window, self.window, strict=True)]
        if all(shared):
            to, taken = (
                tuple(
                    slice(both.start - own.start, both.stop - own.start)
                    for both, own in zip(shared, frame, strict=True)
                )
                for frame in (window, self.window)
            )
            result[to] = self.mask[taken]
        return result

    def __or__(self, other: Area) -> Area:
        rows, columns = (
            slice(min(a.start, b.start), max(a.stop, b.stop)) for a, b in zip(self.window, other.window, strict=True)
        )
        return Area((rows, columns), self.within((rows, columns)) | other.within((rows, columns)))

    def __sub__(self, other: Area) -> Area:
        return Area(self.window, self.mask & ~other.within(self.window))


@dataclass(frozen=True)
class Rectangle:
    x: float
    y: float
    width: float
    height: float

    def __str__(self) -> str:
        return f"rectangle {_listed(self.x, self.y, self.width, self.height)}"

    def area(self, image: HdrImage) -> Area:
        x, y, width, height = np.rint([self.x, self.y, self.width, self.height])
        if not (0 <= x < x + width <= image.width and 0 <= y < y + height <= image.height):
            raise InputError(f"does not lie within {image.width}x{image.height}; give X,Y,WIDTH,HEIGHT")
        window = slice(int(y), int(y + height)), slice(int(x), int(x + width))
        return Area(window, np.broadcast_to(True, (int(height), int(width))))


@dataclass(frozen=True)
class Polygon:
    corners: Sequence[Sequence[float]]

    def __post_init__(self) -> None:
        if len(self.corners) < 3:
            raise InputError(f"{self}: give at least three corners, each as X,Y")

    def __str__(self) -> str:
        return f"polygon {_listed(*np.ravel(self.corners))}"

    def area(self, image: HdrImage) -> Area:
        """A pixel is inside if an odd number of edges pass to the left of its centre."""
        corners = np.array(self.corners, float)
        if not ((corners >= 0) & (corners <= (image.width, image.height))).all():
            raise InputError(f"does not lie within {image.width}x{image.height}; give corners as X,Y in pixels")
        (left, top), (right, bottom) = corners.min(axis=0).astype(int), np.ceil(corners.max(axis=0)).astype(int)
        crossings, y = np.zeros((bottom - top, right - left + 1), bool), np.arange(top, bottom) + 0.5
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            rows = np.flatnonzero((y0 <= y) != (y1 <= y))
            crossings[rows, np.ceil(x0 + (y[rows] - y0) * (x1 - x0) / (y1 - y0) - 0.5).astype(int) - left] ^= True
        return Area((slice(top, bottom), slice(left, right)), np.logical_xor.accumulate(crossings, axis=1)[:, :-1])


@dataclass(frozen=True)
class Cone:
    """As a spot meter sees it. With an inner diameter, it is a ring."""

    azimuth_deg: float
    elevation_deg: float
    diameter_deg: float
    inner_diameter_deg: float = 0.0

    def __post_init__(self) -> None:
        if not (abs(self.azimuth_deg) <= 360 and abs(self.elevation_deg) <= 90):
            raise InputError(f"{self}: give degrees, with an azimuth within 360 and an elevation within 90")
        if not 0 <= self.inner_diameter_deg < self.diameter_deg <= 360:
            inner = ", the inner one first" * bool(self.inner_diameter_deg)
            raise InputError(f"{self}: give a diameter above 0 and up to 360 degrees{inner}")

    def __str__(self) -> str:
        if self.inner_diameter_deg:
            return f"ring {_listed(self.azimuth_deg, self.elevation_deg, self.inner_diameter_deg, self.diameter_deg)}"
        return f"spot {_listed(self.azimuth_deg, self.elevation_deg, self.diameter_deg)}"

    def area(self, image: HdrImage) -> Area:
        """Pixels whose centres lie inside. A cone holds at least the pixel on its axis."""
        if image.projection is None:
            raise InputError("is in degrees, and the picture records no projection; state one with --input-projection")
        view, axis = sightlines(image.projection), direction_from_angles(self.azimuth_deg, self.elevation_deg)
        # Chords keep the digits that cosines lose at small angles.
        inner, outer = (2 * np.sin(np.radians([self.inner_diameter_deg, self.diameter_deg]) / 4)) ** 2
        rows, columns = window = self._window(image, axis)
        mask = np.zeros((rows.stop - rows.start, columns.stop - columns.start), bool)
        for band in bands(window):
            offsets = view.directions(band) - axis.astype(np.float32)[:, None, None]
            chords = np.einsum("i...,i...", offsets, offsets)
            mask[band[0].start - rows.start : band[0].stop - rows.start] = (chords >= inner) & (
                chords <= outer + 1e-6 * outer
            )
        mask &= view.solid_angles_sr[window] > 0
        x, y, inside = image.projection.directions_to_pixels(axis)
        if not inside or self.inner_diameter_deg:
            return Area(window, mask)
        row, column = min(int(y + 0.5), image.height - 1), min(int(x + 0.5), image.width - 1)
        on_axis = Area((slice(row, row + 1), slice(column, column + 1)), np.ones((1, 1), bool))
        return Area(window, mask) if mask.any() else on_axis

    def _window(self, image: HdrImage, axis: np.ndarray) -> Window:
        """Found from a coarse grid, each point of which answers for the pixels as far as its neighbours."""
        assert image.projection is not None
        step = 1 + max(image.shape) // SCOUTS_PER_SIDE
        y, x = np.mgrid[0 : image.height + step : step, 0 : image.width + step : step].astype(float)
        scouts = components(image.projection.pixels_to_directions(*image.projection.nearest_in_view(x, y)))
        reach_rad = sum(np.linalg.norm(np.diff(scouts, axis=along), axis=0).max() for along in (1, 2))
        near = np.arccos(np.clip(np.tensordot(axis, scouts, 1), -1, 1)) <= np.radians(self.diameter_deg / 2) + reach_rad
        if not near.any():
            return whole_window(0, 0)
        rows, columns = (
            slice(max(int(along.min()) - step, part.start), max(min(int(along.max()) + step, part.stop), part.start))
            for along, part in zip((y[near], x[near]), sightlines(image.projection).window, strict=True)
        )
        return slice(rows.start, max(rows.start, rows.stop)), slice(columns.start, max(columns.start, columns.stop))


@dataclass(frozen=True, eq=False)
class Mask:
    """True or white where the region is. It is an (H, W) array or a picture file, of the image's shape at any size."""

    source: np.ndarray | Path

    def __post_init__(self) -> None:
        if not self.chosen.any():
            raise InputError(f"{self}: is all black; paint the region white")

    def __str__(self) -> str:
        return f"mask {self.source.name}" if isinstance(self.source, Path) else "mask"

    @cached_property
    def chosen(self) -> np.ndarray:
        if isinstance(self.source, np.ndarray):
            return self.source > self.source.max() / 2
        from luxpano.images.photos import read_photo

        photo = read_photo(self.source)
        bright = photo.codes.max(axis=-1) > photo.white_code / 2
        if photo.valid is None:
            return bright
        # On a transparent layer, even dark paint is the region.
        return bright & photo.valid if (bright & photo.valid).any() else photo.valid

    def area(self, image: HdrImage) -> Area:
        height, width = self.chosen.shape
        if abs(width * image.height / height - image.width) > 1 + image.height / height:
            raise InputError(
                f"is {width}x{height}, not the shape of {image.width}x{image.height}; draw it on the picture"
            )
        if (height, width) == image.shape:
            return Area(whole_window(height, width), self.chosen)
        y, x = (
            ((np.arange(new) + 0.5) * old / new).astype(int)
            for old, new in zip((height, width), image.shape, strict=True)
        )
        return Area(whole_window(*image.shape), self.chosen[y][:, x])


Shape = Rectangle | Polygon | Cone | Mask


@dataclass(frozen=True)
class Region:
    """Regions of one name count as one. With a `view`, it is only for that view of a survey."""

    name: str
    shape: Shape
    view: str = ""


def _listed(*values: float) -> str:
    return ",".join(f"{value:g}" for value in values)
