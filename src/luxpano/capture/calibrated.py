"""An optional camera profile, for commands that take finished images."""

from dataclasses import replace
from typing import TYPE_CHECKING

from luxpano.core.files import PathLike
from luxpano.images.image import HdrImage
from luxpano.images.shown.lenses import credible_projection

if TYPE_CHECKING:
    from luxpano.capture.profile import Profile


def calibrated(image: HdrImage, profile: PathLike | Profile | None, name: str) -> HdrImage:
    """A camera profile gives the scale, and the lens if it has one."""
    if profile is None:
        return image
    from luxpano.capture.apply_profile import apply_profile
    from luxpano.capture.profile import read_profile

    return apply_profile(replace(image, projection=credible_projection(image, name)), read_profile(profile), name)
