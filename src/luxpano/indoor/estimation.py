"""Illuminance from a developed photo: its clipped lights given back, then a scale from the best source."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import torch

from luxpano.core.colour import luminance
from luxpano.core.errors import InputError, warn
from luxpano.geometry.directions import UP, angles_from_direction, direction_from_angles
from luxpano.images.formats.exif import ExposureInfo
from luxpano.images.image import HdrImage
from luxpano.images.resample import resize_image
from luxpano.indoor.guesses import Model, guess_cct_k, guess_level
from luxpano.lighting.estimate.clipped_lights import apply_recovery, reduce_photo
from luxpano.lighting.estimate.developing import Developed
from luxpano.lighting.estimate.interval import bounds, with_known_curve
from luxpano.lighting.estimate.photo_scale import PROFILE_STOPS, Scale, exposure_scale
from luxpano.lighting.estimate.restoring import restore_lights
from luxpano.lighting.model.recovery import Recovery, on_plane
from luxpano.lighting.model.scene_light import SceneLight
from luxpano.lighting.reconstruct.sky_lighting import reduced_projection
from luxpano.photometry.illuminance import planar_illuminance

FORWARD = np.array([0.0, 1.0, 0.0])
MOST_CLIPPED_AREA = 0.9


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Values in lx are None when nothing gives a scale. `image` is in cd/m2, or else relative, with mid-grey at 0.18.

    interval_factors: the 90 % interval as multiples of the illuminance, which holds with or without a scale. After a
        lux reading the illuminance is known, and the reciprocals of these bound the level of `image` instead.
    clipped_share: of the light in view that falls on the plane, the part that comes from clipped pixels.
    unseen_share: of all the light on the plane, the part that is put down to directions outside the photo.
    """

    image: HdrImage
    illuminance_lx: float | None = None
    interval_lx: tuple[float, float] | None = None
    illuminance_relative: float | None
    interval_factors: tuple[float, float]
    scale_source: str | None = None
    clipped_share: float
    unseen_share: float
    plane_deg: tuple[float, float]
    projection: str
    guessed_cct_k: float | None

    def summary(self) -> dict[str, Any]:
        """What `luxpano estimate --json` prints."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "image"}


def estimate_light(
    developed: Developed,
    exif: ExposureInfo,
    models: dict[str, Model],
    facing: tuple[float, float] | None,
    lux: float | None,
    name: str,
) -> Estimate:
    """`developed.image` is changed."""
    image, recoverer = developed.image, models["recovery"]
    is_calibrated = image.scale_source is not None
    camera_to_world = np.asarray(getattr(image.projection, "rotation", np.eye(3)))
    default_normal = camera_to_world @ FORWARD if hasattr(image.projection, "rotation") else np.array(UP)
    normal = default_normal if facing is None else direction_from_angles(*facing)

    reduced: Any = reduce_photo(developed.linear) if len(models) > 1 else None
    if isinstance(recoverer.network, SceneLight):
        recovery = restore_lights(recoverer.network, developed.photo, image)
    else:
        map_height = recoverer.notes["training"]["map_height"]
        recovery = apply_recovery(recoverer.network, map_height, image.pixels, developed.linear)
    risks = _risks(recovery, normal @ camera_to_world)
    if (area := recovery.clipped_area) > MOST_CLIPPED_AREA:
        raise InputError(
            f"{name}: is clipped over {area:.0%} of its view, which leaves too little; give a darker photo"
        )
    if risks["recorded"] < 1e-9:
        raise InputError(f"{name}: shows no light that falls on this plane; choose another with --facing")
    illuminance = _illuminance_in_view(image, normal)
    if developed.photo.filled is None:
        illuminance /= 1 - risks["unseen_share"]

    interval_weights = recoverer.notes["interval"]
    if is_calibrated:
        scale: Scale | None = Scale(1.0, str(image.scale_source), PROFILE_STOPS)
        interval_weights = with_known_curve(interval_weights)
        if lux is not None:
            warn(f"{name}: the profile gives the scale, so the reading of {lux:g} lx is not used")
    elif lux is not None:
        scale = Scale(lux / illuminance, f"a reading of {lux:g} lx", 0.0, is_reading=True)
    elif (scale := exposure_scale(exif)) is None and "level" in models:
        scale = guess_level(models["level"], reduced, _risks(recovery, FORWARD)["illuminance"], name)
    if scale is None:
        warn(f"{name}: has no exposure data, so the result is relative; give a meter's reading with --lux")

    low, high = map(float, bounds(interval_weights, risks, scale.stops if scale else 0.0))
    azimuth_deg, elevation_deg = (round(float(angle), 6) + 0 for angle in angles_from_direction(normal.round(12)))
    relative = Estimate(
        image=replace(image, clipped=None).noting(estimated=True),
        illuminance_relative=illuminance,
        interval_factors=(low, high),
        clipped_share=min(risks["clipped_share"], 1.0),
        unseen_share=risks["unseen_share"],
        plane_deg=(azimuth_deg, elevation_deg),
        projection=developed.origin,
        guessed_cct_k=guess_cct_k(models["colour"], reduced, name) if "colour" in models else None,
    )
    return relative if scale is None else _scaled(relative, illuminance * scale.factor, scale)


def _scaled(relative: Estimate, illuminance_lx: float, scale: Scale) -> Estimate:
    np.multiply(relative.image.pixels, scale.factor, out=relative.image.pixels)
    low, high = (1, 1) if scale.is_reading else relative.interval_factors
    return replace(
        relative,
        image=replace(relative.image, scale_source=f"{scale.source}, with clipped lights estimated"),
        illuminance_lx=illuminance_lx,
        interval_lx=(low * illuminance_lx, high * illuminance_lx),
        illuminance_relative=None,
        scale_source=scale.source,
    )


def _risks(recovery: Recovery, normal: np.ndarray) -> dict[str, float]:
    return {key: float(value) for key, value in on_plane(recovery, torch.from_numpy(normal[None]).float()).items()}


def _illuminance_in_view(image: HdrImage, normal: np.ndarray) -> float:
    assert image.projection is not None
    projection = reduced_projection(image.projection)
    small = resize_image(image, projection.height, projection.width, fill_edges=False)
    return float(luminance(planar_illuminance(small.pixels, projection, normal)))
