"""Which directions an input's pixels stand for: as the user says, as the file records, or as the picture shows."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from luxpano.core.errors import InputError, warn
from luxpano.geometry.cube import CubeMap
from luxpano.geometry.directions import check_angles, rotation_matrix
from luxpano.geometry.image_circle import find_image_circle
from luxpano.geometry.mappings import DEFAULT_FOV_DEG, MAPPINGS
from luxpano.geometry.projections import Fisheye, LatLong, Panorama, Perspective, SkyDome
from luxpano.images.image import HdrImage
from luxpano.images.shown.lenses import credible_projection, likely_mapping

if TYPE_CHECKING:
    from luxpano.images.photos import Photo

PANORAMAS = {"latlong": LatLong, "skydome": SkyDome, "cube": CubeMap}


class InputOptions(TypedDict, total=False):
    """Keywords of `convert`, `measure` and `render`, for an input that does not record what it shows."""

    input_projection: str | None  # latlong, skydome, cube, fisheye or perspective
    input_fov_deg: float | None  # across a fisheye's circle, or the height of a perspective view
    input_mapping: str | None  # equidistant, equisolid, orthographic or stereographic
    input_circle: tuple[float, float, float] | None  # x, y and radius in pixels
    input_pitch_deg: float | None  # elevation of the optical axis


@dataclass(frozen=True)
class InputGeometry:
    """What the user says about the input. Whatever is None is left to the file."""

    input_projection: str | None = None
    input_fov_deg: float | None = None
    input_mapping: str | None = None
    input_circle: tuple[float, float, float] | None = None
    input_pitch_deg: float | None = None

    def apply(self, image: HdrImage, name: str) -> tuple[HdrImage, str | None]:
        """The image with its projection, if one can be had, and in words where that came from."""
        if self.input_projection is None and self.input_circle is None:
            recorded, image = image.projection, replace(image, projection=credible_projection(image, name))
            if self == InputGeometry() and image.projection is not None:
                return image, _recorded_origin(image, name) if recorded else "implied by the shape"
            if self == InputGeometry() and (shaped := image.known_projection):
                what = "a sky dome, whose top row is the zenith" if shaped.name == "skydome" else "a whole sphere"
                warn(f"{name}: has the shape of {what}, but is none; if it is, give --input-projection {shaped.name}")
                return image, None
            if isinstance(image.projection, Panorama):
                raise _conflict(name, "it is a panorama, unless --input-projection says otherwise")
        is_pinhole = isinstance(image.projection, Perspective) and not (self.input_mapping or self.input_circle)
        kind = self.input_projection or ("perspective" if is_pinhole else "fisheye")
        if kind in PANORAMAS:
            if self != InputGeometry(kind):
                raise _conflict(name, f"a {kind} has no lens to describe")
            try:
                return replace(image, projection=PANORAMAS[kind](*image.shape)), "as given"
            except ValueError as error:
                raise _conflict(name, error) from error
        if kind not in ("fisheye", "perspective"):
            raise _conflict(name, f"the projection {kind!r} is none of latlong, skydome, cube, fisheye, perspective")
        check_angles(self.input_pitch_deg)
        rotation = getattr(image.projection, "rotation", np.eye(3))
        rotation = rotation if self.input_pitch_deg is None else rotation_matrix(0, self.input_pitch_deg)
        try:
            return (self._fisheye if kind == "fisheye" else self._perspective)(image, name, rotation)
        except InputError:
            raise
        except ValueError as error:
            raise _conflict(name, error) from error

    def apply_to_photo(self, image: HdrImage, photo: Photo, name: str) -> tuple[HdrImage, str]:
        """As `apply`, for `photo`'s linear values. A photo records no projection, so it is read from the picture."""
        from luxpano.images.shown.photo_geometry import image_circle, panorama_kind, vertical_fov_deg

        circle, fov_deg = self.input_circle, self.input_fov_deg
        kind = self.input_projection or (None if circle else panorama_kind(photo, name))
        circle = circle or (image_circle(photo.codes) if kind in (None, "fisheye") else None)
        kind = kind or ("fisheye" if circle or self.input_mapping else "perspective")
        if kind == "perspective" and fov_deg is None:
            fov_deg = vertical_fov_deg(photo, name)
        image, origin = InputGeometry(kind, fov_deg, self.input_mapping, circle, self.input_pitch_deg).apply(
            image, name
        )
        if kind == "perspective":
            return image, f"perspective, {fov_deg:.0f} degrees high"
        return image, f"fisheye, {origin}" if kind == "fisheye" else kind

    def _perspective(self, image: HdrImage, name: str, rotation: np.ndarray) -> tuple[HdrImage, str | None]:
        if self.input_mapping is not None or self.input_circle is not None:
            raise _conflict(name, "a perspective view has no mapping or circle")
        recorded_deg = getattr(image.projection, "vertical_fov_deg", None)
        if (fov_deg := recorded_deg if self.input_fov_deg is None else self.input_fov_deg) is None:
            raise InputError(f"{name}: its field of view is not recorded; give the vertical one with --input-fov")
        return replace(image, projection=Perspective(*image.shape, fov_deg, rotation)), "as given"

    def _fisheye(self, image: HdrImage, name: str, rotation: np.ndarray) -> tuple[HdrImage, str | None]:
        recorded = image.projection if isinstance(image.projection, Fisheye) else None
        states_lens = (self.input_fov_deg, self.input_mapping, self.input_circle) != (None,) * 3
        if recorded and image.record.reprojected and states_lens:
            raise InputError(f"{name}: was resampled from its lens; state the lens when merging, or use an .exr")
        if recorded and (recorded.fit or image.record.reprojected) and not states_lens:
            return replace(image, projection=replace(recorded, rotation=rotation)), _recorded_origin(image, name)
        circle = self.input_circle or (recorded.circle if recorded else find_image_circle(image.pixels))
        if circle is None:
            if self == InputGeometry():
                return image, None
            if self.input_projection != "fisheye" or image.height != image.width:
                raise InputError(f"{name}: shows no fisheye circle; give --input-circle, or --input-projection")
            circle = Fisheye.inscribed(image.width).circle
        fov_deg = getattr(recorded, "fov_deg", DEFAULT_FOV_DEG) if self.input_fov_deg is None else self.input_fov_deg
        mapping = recorded.mapping if recorded and recorded.mapping in MAPPINGS else likely_mapping(image.record)
        fisheye = Fisheye(*image.shape, circle[:2], circle[2], fov_deg, self.input_mapping or mapping, rotation)
        image = replace(image, projection=fisheye)
        origin = f"{fisheye.mapping}, {fov_deg:g} degrees, circle {','.join(f'{value:.1f}' for value in circle)}"
        is_assumed = image.record.lens_source == "assumed" and self.input_fov_deg is None
        if is_assumed or (recorded is None and (self.input_mapping is None or self.input_fov_deg is None)):
            _warn_of_assumption(fisheye, name)
            return image.noting(lens_source="assumed"), f"assumed {origin}"
        is_restated = self.input_fov_deg is not None and image.record.lens_source is not None
        return image.noting(lens_source="stated") if is_restated else image, origin


def _conflict(name: str, cause: object) -> InputError:
    return InputError(f"{name}: {cause}; correct the --input options")


def _recorded_origin(image: HdrImage, name: str) -> str:
    lens, source = image.projection, image.record.lens_source
    if not isinstance(lens, Fisheye) or image.record.reprojected:
        return "recorded in the file" + ", from an assumed lens" * (source == "assumed")
    described = f"{lens.mapping}, {lens.fov_deg:.4g} degrees"
    if source == "assumed":
        if not lens.fit:
            _warn_of_assumption(lens, name)
        return f"assumed {described}"
    return f"{described}; {source}" if source and lens.fit else f"recorded as {described}"


def _warn_of_assumption(lens: Fisheye, name: str) -> None:
    warn(
        f"{name}: the lens is not recorded and is taken as {lens.mapping} over {lens.fov_deg:.4g} degrees;"
        " state it with --input-mapping and --input-fov"
    )
