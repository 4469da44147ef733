"""One photo to its HDR map, by a network and what the user asks."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from luxpano.core.colour import srgb_to_linear
from luxpano.geometry.projections import Panorama
from luxpano.images.image import HdrImage
from luxpano.images.photos import PhotoSource, as_photo
from luxpano.learning.checkpoints import Checkpoint
from luxpano.lighting.model.restoration import keeping_look
from luxpano.lighting.model.sun_belief import SunBelief
from luxpano.lighting.reconstruct.sky_lighting import estimate_lighting
from luxpano.lighting.reconstruct.sky_map import Sun, add_disc, expand_photo, sky_flux
from luxpano.lighting.reconstruct.sky_photo import PhotoProjection, as_sky_photo, sky_rows
from luxpano.lighting.reconstruct.sun_choice import SunRequest, choose_sun
from luxpano.lighting.spheres.whole_sphere import share_of


@dataclass(frozen=True)
class Reconstructor:
    checkpoint: Checkpoint[Any] = field(repr=False)
    request: SunRequest
    projection: PhotoProjection
    fov_deg: float
    keep_look: bool = False

    def belief(self, source: PhotoSource, name: str) -> SunBelief:
        photo = as_sky_photo(as_photo(source), name, self.projection, self.fov_deg)
        return estimate_lighting(self.checkpoint.network, photo).sun

    def reconstruct(self, source: PhotoSource, name: str, belief: SunBelief | None = None) -> tuple[HdrImage, Sun]:
        photo = as_sky_photo(as_photo(source), name, self.projection, self.fov_deg)
        assert isinstance(photo.projection, Panorama)
        lighting = estimate_lighting(self.checkpoint.network, photo)
        if self.keep_look:
            lighting = lighting._replace(light=keeping_look(lighting.light, lighting.evidence))
        pixels, calibration = expand_photo(photo, lighting), self.checkpoint.notes.get("confidence")
        sun = choose_sun(belief or lighting.sun, sky_flux(pixels, photo.projection), self.request, calibration)
        if photo.filled is not None and not sun.share:
            # The sun may stand in the part of the sky that the photo lacks.
            unseen = share_of(photo.filled[sky_rows(photo.projection)], photo.projection)
            sun = replace(sun, confidence=sun.confidence * (1 - unseen))
        add_disc(pixels, photo.projection, sun)
        image = HdrImage(pixels, projection=photo.projection, valid=photo.valid, filled=photo.filled)
        return image.noting(sun=asdict(sun), filled_share=photo.filled_share()), sun

    def linear_photo(self, source: PhotoSource, name: str) -> HdrImage:
        """The photo as it would light a scene without `reconstruct`."""
        photo = as_sky_photo(as_photo(source), name, self.projection, self.fov_deg)
        return HdrImage(srgb_to_linear(photo.codes), projection=photo.projection, valid=photo.valid)
