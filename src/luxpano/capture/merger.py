"""A bracket to the image that `luxpano merge` gives: merged, calibrated if there is a profile, and with its lens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from luxpano.capture.frames.grouping import Bracket, bracket_name
from luxpano.capture.merge.merging import merge_bracket
from luxpano.core.errors import InputError, warn
from luxpano.geometry.mappings import DEFAULT_FOV_DEG
from luxpano.images.image import HdrImage
from luxpano.images.shown.lenses import find_fisheye, ideal_fisheye

if TYPE_CHECKING:
    from luxpano.capture.profile import Profile


@dataclass(frozen=True)
class Merger:
    profile: Profile | None = None
    mapping: str | None = None
    fov_deg: float | None = None
    align: bool = True
    deghost: bool = True
    single: bool = False

    def __post_init__(self) -> None:
        """An impossible lens is refused before any frame is read."""
        fov_deg = DEFAULT_FOV_DEG if self.fov_deg is None else self.fov_deg
        ideal_fisheye((2, 2), (1, 1, 1), self.mapping or "equidistant", fov_deg)

    def merge(self, bracket: Bracket, response: Sequence[float] | None = None) -> HdrImage:
        name = bracket_name(bracket)
        options: dict[str, Any] = {"align": self.align, "deghost": self.deghost, "single": self.single}
        if self.profile is None:
            image = merge_bracket(bracket, response, **options)
        else:
            from luxpano.capture.apply_profile import merge_with_profile

            image = merge_with_profile(bracket, self.profile, **options)
        if image.projection is None and (fisheye := find_fisheye(image, self.mapping, self.fov_deg)):
            image = replace(image, projection=fisheye).noting(
                lens_source="assumed" if self.fov_deg is None else "stated"
            )
        elif (self.mapping, self.fov_deg) != (None, None):
            cause = "the profile has the lens" if image.projection else "no fisheye's image circle can be seen"
            raise InputError(f"{name}: {cause}; leave out --mapping and --fov")
        if reason := image.record.withheld("level"):
            warn(f"{name}: the result is relative, since {reason}")
        if image.clipped is not None:
            warn(
                f"{name}: {np.count_nonzero(image.clipped)} pixels clip in every frame, so they and any total are lower"
                " bounds; add a shorter exposure or an ND filter"
            )
        return image
