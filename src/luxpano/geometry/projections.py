"""Projections: each maps pixels to world directions and back, and knows its pixels' solid angles.

Pixel centres are at whole coordinates (x is the column, y the row). float32 coordinates give float32 results.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from luxpano.core.colour import as_floats
from luxpano.core.limits import row_bands
from luxpano.geometry.directions import (
    angles_from_direction,
    components,
    direction_from_angles,
    rotate,
    vectors,
)
from luxpano.geometry.lens_fit import UNIFIED, LensFit
from luxpano.geometry.mappings import MAPPINGS

Pixels = tuple[np.ndarray, np.ndarray, np.ndarray]
Circle = tuple[float, float, float]  # x, y and radius in pixels
RIM_PX = 8
EDGE_SAMPLES = 16


@dataclass(frozen=True, eq=False)
class Projection(ABC):
    height: int
    width: int
    name: ClassVar[str]

    @abstractmethod
    def pixels_to_directions(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """(..., 3) unit vectors; x and y broadcast."""

    @abstractmethod
    def directions_to_pixels(self, directions: ArrayLike) -> Pixels:
        """x, y, and whether the view holds each direction. Coordinates are finite even where it does not."""

    def solid_angles_sr(self) -> np.ndarray:
        """Of the part of each pixel that is in view; broadcasts to (H, W). Not to be changed in place."""
        return self._solid_angles_sr

    @cached_property
    def _solid_angles_sr(self) -> np.ndarray:
        solid_angles = self._integrate_pixels()
        solid_angles.flags.writeable = False
        return solid_angles

    def _integrate_pixels(self) -> np.ndarray:
        solid_angles = np.empty((self.height, self.width))
        for rows in row_bands(self.height, self.width):
            solid_angles[rows] = self.density_sr(*self.grid(rows))
        return solid_angles

    def density_sr(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Steradians per square pixel at these points."""
        across = self.pixels_to_directions(x + 0.5, y) - self.pixels_to_directions(x - 0.5, y)
        down = self.pixels_to_directions(x, y + 0.5) - self.pixels_to_directions(x, y - 0.5)
        inside = self.directions_to_pixels(self.pixels_to_directions(x, y))[2]
        return np.linalg.norm(np.cross(across, down), axis=-1) * inside

    def nearest_in_view(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Move points of the frame that show nothing to the edge of the view."""
        return x, y

    def pieces(self) -> list[tuple[slice, slice]]:
        """The rows and columns of the parts within which neighbouring pixels look in neighbouring directions."""
        return [np.s_[0 : self.height, 0 : self.width]]

    def grid(self, rows: slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """x (1, W) and y (H, 1) of the pixel centres."""
        return np.arange(self.width, dtype=float)[None], np.arange(self.height, dtype=float)[rows, None]

    def directions(self) -> np.ndarray:
        """(H, W, 3), through the pixel centres."""
        return np.ascontiguousarray(self.pixels_to_directions(*self.grid()))

    def describe(self) -> dict[str, Any]:
        """JSON values that are this projection's name and the arguments that make it again."""
        return {"name": self.name} | {item.name: np.asarray(getattr(self, item.name)).tolist() for item in fields(self)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Projection) and self.describe() == other.describe()

    def __hash__(self) -> int:
        return hash((self.name, self.height, self.width))

    def _in_frame(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (x >= -0.5) & (x <= self.width - 0.5) & (y >= -0.5) & (y <= self.height - 0.5)


@dataclass(frozen=True, eq=False)
class Panorama(Projection):
    """Rows of equal elevation from the zenith down, and all azimuths with forward in the middle."""

    span_deg: ClassVar[float]

    def pixels_to_directions(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        azimuth_deg = (as_floats(x) + 0.5) * (360 / self.width) - 180
        return direction_from_angles(azimuth_deg, 90 - (as_floats(y) + 0.5) * (self.span_deg / self.height))

    def directions_to_pixels(self, directions: ArrayLike) -> Pixels:
        azimuth_deg, elevation_deg = angles_from_direction(directions)
        x = (azimuth_deg + 180) * (self.width / 360) - 0.5
        y = (90 - elevation_deg) * (self.height / self.span_deg) - 0.5
        return x, y, 90 - elevation_deg <= self.span_deg + 1e-4

    def zenith_edges_rad(self) -> np.ndarray:
        """(H + 1,) angles from the zenith at which rows meet."""
        return np.linspace(0, np.radians(self.span_deg), self.height + 1)

    def solid_angles_sr(self) -> np.ndarray:
        return -np.diff(np.cos(self.zenith_edges_rad()))[:, None] * (2 * np.pi / self.width)

    def density_sr(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        row_rad = self.span_deg * np.pi / 180 / self.height
        return np.sin((y + 0.5) * row_rad) * (row_rad * 2 * np.pi / self.width)


@dataclass(frozen=True, eq=False)
class LatLong(Panorama):
    name = "latlong"
    span_deg = 180.0


@dataclass(frozen=True, eq=False)
class SkyDome(Panorama):
    name = "skydome"
    span_deg = 90.0


def _checked_rotation(rotation: ArrayLike) -> np.ndarray:
    matrix = np.array(rotation, float)
    if matrix.shape != (3, 3) or not np.abs(matrix).max() < 2 or np.abs(matrix @ matrix.T - np.eye(3)).max() > 1.1e-4:
        raise ValueError("the rotation is not an orthonormal 3x3 matrix")
    return matrix


@dataclass(frozen=True, eq=False)
class Fisheye(Projection):
    """The image circle, of `radius_px` about `centre_xy`, spans `fov_deg`. The frame may cut it.

    Without a `fit` the lens is ideal: it follows its mapping exactly, about the circle's centre. With one, the fit
    decides `fov_deg`, and the projection's name is "lens".
    """

    centre_xy: tuple[float, float]
    radius_px: float
    fov_deg: float = 180.0
    mapping: str = "equidistant"
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    fit: LensFit | None = None
    name = "fisheye"

    def __post_init__(self) -> None:
        if self.mapping not in MAPPINGS and not (self.fit and self.mapping == UNIFIED):
            raise ValueError(f"the mapping {self.mapping!r} is none of {', '.join(MAPPINGS)}")
        x, y = map(float, self.centre_xy)
        if not (0.01 < self.radius_px < 1e7 and abs(x) + abs(y) < 1e7 and min(self.height, self.width) > 0):
            raise ValueError("the image circle needs a frame, a finite centre and a positive radius")
        values = {"height": int(self.height), "width": int(self.width), "rotation": _checked_rotation(self.rotation)}
        values |= {"centre_xy": (x, y), "radius_px": float(self.radius_px), "fov_deg": float(self.fov_deg)}
        if self.fit:
            rim_rad = np.interp(self.radius_px / (sum(self.fit.focal_xy) / 2), *self.fit.table(self.mapping))
            values |= {"name": "lens", "fov_deg": 2 * float(np.degrees(rim_rad))}
        elif not (widest := MAPPINGS[self.mapping].max_fov_deg) >= self.fov_deg >= 0.01:
            raise ValueError(f"the {self.mapping} mapping spans up to {widest:g} degrees, not {self.fov_deg:g}")
        vars(self).update(values)

    @classmethod
    def inscribed(
        cls, size: int, fov_deg: float = 180.0, mapping: str = "equidistant", rotation: np.ndarray | None = None
    ) -> Fisheye:
        """A square image that its circle just fills."""
        middle = (size - 1) / 2
        return cls(
            size, size, (middle, middle), size / 2, fov_deg, mapping, np.eye(3) if rotation is None else rotation
        )

    @property
    def circle(self) -> Circle:
        return *self.centre_xy, self.radius_px

    @cached_property
    def focal_px(self) -> float:
        if self.fit:
            return self.fit.focal_xy[0]
        return self.radius_px / float(MAPPINGS[self.mapping].radius(np.radians(self.fov_deg / 2)))

    @property
    def terms(self) -> LensFit:
        """The fit, or one that stands for the ideal lens."""
        return self.fit or LensFit(self.centre_xy, (self.focal_px, self.focal_px))

    def fitted(self, **terms: Any) -> Self:
        return replace(self, fit=replace(self.terms, **terms))

    def describe(self) -> dict[str, Any]:
        if not self.fit:
            return {key: value for key, value in super().describe().items() if key != "fit"}
        # A profile's identity is a hash of these keys, in this order.
        values = {"name": self.name, "height": self.height, "width": self.width, "centre_xy": self.fit.axis_xy}
        values |= {"focal_xy": self.fit.focal_xy, "circle": self.circle, "mapping": self.mapping, "xi": self.fit.xi}
        values |= {"distortion": self.fit.distortion, "skew": self.fit.skew, "rotation": self.rotation}
        return {key: np.asarray(value).tolist() for key, value in values.items()}

    @classmethod
    def from_fit(
        cls, height: int, width: int, centre_xy: Any, circle: Circle, mapping: str, rotation: Any = None, **terms: Any
    ) -> Self:
        """From the description of a fitted lens, in which `centre_xy` is the optical axis."""
        x, y, radius_px = circle
        rotation = np.eye(3) if rotation is None else rotation
        return cls(height, width, (x, y), radius_px, 0, mapping, rotation, LensFit(centre_xy, **terms))

    def pixels_to_directions(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        right, up, radius = self._offsets(x, y)
        angle = self._angle(radius)
        spread = np.sin(angle) / radius
        return rotate(vectors(right * spread, np.cos(angle), up * spread), self.rotation)

    def directions_to_pixels(self, directions: ArrayLike) -> Pixels:
        right, forward, up = components(rotate(directions, self.rotation.T))
        right = right + 1e-15  # The point straight behind needs some side to fall on.
        off_axis = np.maximum(np.sqrt(right * right + up * up), 1e-15)
        angle = np.arctan2(off_axis, forward)
        if self.fit:
            widest = float(self.fit.table(self.mapping)[1][-1])
            x, y = self.fit.pixels(self.mapping, right / off_axis, up / off_axis, np.minimum(angle, widest))
            return x, y, (angle <= widest) & self.in_circle(x, y) & self._in_frame(x, y)
        spread = MAPPINGS[self.mapping].radius(angle) * self.focal_px / off_axis
        x, y = self.centre_xy[0] + right * spread, self.centre_xy[1] - up * spread
        return x, y, (angle <= self.fov_deg * np.pi / 360 + 1e-6) & self._in_frame(x, y)

    def off_axis_rad(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        return self._angle(self._offsets(x, y)[2])

    def in_circle(self, x: np.ndarray, y: np.ndarray, margin_px: float = 0.0) -> np.ndarray:
        return (x - self.centre_xy[0]) ** 2 <= (self.radius_px - margin_px) ** 2 - (y - self.centre_xy[1]) ** 2

    def density_sr(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if self.fit and any(self.fit.distortion[2:]):
            return super().density_sr(x, y)
        radius = self._offsets(x, y)[2]
        if not self.fit:
            return MAPPINGS[self.mapping].density(self._angle(radius)) * (radius <= self.radius_px) / self.focal_px**2
        radii, angles = self.fit.table(self.mapping)
        rings = np.diff(-2 * np.cos(angles)) / np.diff(radii**2) / np.prod(self.fit.focal_xy)
        return np.interp(radius, (radii[1:] + radii[:-1]) / 2, rings, right=0) * self.in_circle(x, y)

    def nearest_in_view(self, x: np.ndarray, y: np.ndarray, margin_px: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        right, down = x - self.centre_xy[0], y - self.centre_xy[1]
        reach_px = (self.radius_px - margin_px) * (1 - 1e-5)
        shrink = np.minimum(reach_px / np.sqrt(right * right + (down * down + 1e-24)), 1)
        return self.centre_xy[0] + right * shrink, self.centre_xy[1] + down * shrink

    def scaled(self, factor: float, height: int, width: int, origin_xy: tuple[int, int] = (0, 0)) -> Self:
        """For the frame resized by `factor` about its top left corner, then cut to this size from `origin_xy` on."""

        def moved(point: tuple[float, float]) -> tuple[float, float]:
            return (point[0] + 0.5) * factor - 0.5 - origin_xy[0], (point[1] + 0.5) * factor - 0.5 - origin_xy[1]

        if fit := self.fit:
            focal_xy = (fit.focal_xy[0] * factor, fit.focal_xy[1] * factor)
            fit = replace(fit, axis_xy=moved(fit.axis_xy), focal_xy=focal_xy, skew=fit.skew * factor)
        centre_xy, radius_px = moved(self.centre_xy), self.radius_px * factor
        return replace(self, height=height, width=width, centre_xy=centre_xy, radius_px=radius_px, fit=fit)

    def turned(self, quarter_turns: int) -> Self:
        """For the frame after `np.rot90`."""
        if quarter_turns % 4 == 0:
            return self
        if fit := self.fit:
            (x, y), (k1, k2, p1, p2) = fit.axis_xy, fit.distortion
            fit = LensFit((y, self.width - 1 - x), fit.focal_xy[::-1], fit.xi, (k1, k2, -p2, p1), -fit.skew)
        centre_xy = (self.centre_xy[1], self.width - 1 - self.centre_xy[0])
        once = replace(self, height=self.width, width=self.height, centre_xy=centre_xy, fit=fit)
        return once.turned(quarter_turns - 1)

    def _integrate_pixels(self) -> np.ndarray:
        solid_angles = super()._integrate_pixels()
        for rows in () if self.fit else row_bands(self.height, self.width):
            right, up, radius = self._offsets(*self.grid(rows))
            y, x = np.nonzero((radius > self.radius_px - RIM_PX) & (radius < self.radius_px + 1))
            solid_angles[rows][y, x] = self._outline_integrals_sr(right[0, x], up[y, 0])
        return solid_angles

    def _outline_integrals_sr(self, right: np.ndarray, up: np.ndarray) -> np.ndarray:
        """By Green's theorem, (1 - cos angle) d azimuth around a pixel. This holds where the rim cuts the pixel."""
        along = (np.arange(EDGE_SAMPLES) + 0.5) / EDGE_SAMPLES - 0.5
        total = np.zeros(len(right))
        for normal, tangent in ((right, up), (-right, up), (up, right), (-up, right)):
            squared = (normal[:, None] + 0.5) ** 2 + (tangent[:, None] + along) ** 2 + 1e-12
            cap = 1 - np.cos(self._angle(np.minimum(np.sqrt(squared), self.radius_px)))
            total += (normal + 0.5) * (cap / squared).mean(axis=1)
        nearest = np.hypot(np.maximum(abs(right) - 0.5, 0), np.maximum(abs(up) - 0.5, 0))
        return np.maximum(total, 0) * (nearest < self.radius_px)

    def _offsets(self, x: ArrayLike, y: ArrayLike) -> Pixels:
        """Right and up from the axis, and their length: in pixels, or in focal lengths with a fit."""
        if self.fit:
            right, up = self.fit.offsets(self.mapping, x, y)
        else:
            right, up = as_floats(x) - self.centre_xy[0], self.centre_xy[1] - as_floats(y)
        return right, up, np.sqrt(right * right + (up * up + 1e-24))

    def _angle(self, radius: np.ndarray) -> np.ndarray:
        if self.fit:
            return np.interp(radius, *self.fit.table(self.mapping)).astype(radius.dtype, copy=False)
        return MAPPINGS[self.mapping].angle(radius / self.focal_px)


@dataclass(frozen=True, eq=False)
class Perspective(Projection):
    vertical_fov_deg: float
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    name = "perspective"

    def __post_init__(self) -> None:
        if not 0.01 <= self.vertical_fov_deg < 180:
            raise ValueError(f"a perspective view spans less than 180 degrees, not {self.vertical_fov_deg:g}")
        object.__setattr__(self, "rotation", _checked_rotation(self.rotation))

    @property
    def focal_px(self) -> float:
        return self.height / 2 / float(np.tan(np.radians(self.vertical_fov_deg / 2)))

    def pixels_to_directions(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        right, up = self._tangents(x, y)
        forward = 1 / np.sqrt(right * right + (up * up + 1))
        return rotate(vectors(right * forward, forward, up * forward), self.rotation)

    def directions_to_pixels(self, directions: ArrayLike) -> Pixels:
        right, forward, up = components(rotate(directions, self.rotation.T))
        spread = self.focal_px / np.maximum(forward, 1e-9)
        x, y = (self.width - 1) / 2 + right * spread, (self.height - 1) / 2 - up * spread
        return x, y, (forward > 0) & self._in_frame(x, y)

    def density_sr(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        right, up = self._tangents(x, y)
        return (right * right + (up * up + 1)) ** -1.5 / self.focal_px**2

    def _integrate_pixels(self) -> np.ndarray:
        right, up = self._tangents(np.arange(self.width + 1) - 0.5, np.arange(self.height + 1)[:, None] - 0.5)
        from_axis = np.arctan(right * up / np.sqrt(right * right + (up * up + 1)))  # of the rectangle out to a corner
        return -np.diff(np.diff(from_axis, axis=0), axis=1)

    def _tangents(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        focal_px = self.focal_px
        return (as_floats(x) - (self.width - 1) / 2) / focal_px, ((self.height - 1) / 2 - as_floats(y)) / focal_px


def panorama_projection(height: int, width: int) -> LatLong | SkyDome | None:
    """What the shape implies: 2:1 is a sphere and 4:1 a sky dome, give or take a rounded or cropped pixel or two."""
    for kind, ratio in ((LatLong, 2), (SkyDome, 4)):
        if abs(width / ratio - height) <= max(0.75, 0.002 * height) and height > 1:
            return kind(height, width)
    return None
