"""Everything that `measure` finds in one image. Amounts are in lx and cd/m2, or relative without a scale source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from luxpano.images.record import Record
from luxpano.photometry.glare.assessment import Glare
from luxpano.photometry.glare.sweep import Sweep
from luxpano.photometry.meter import MeterCheck
from luxpano.photometry.planes import FULL_COVERAGE, LEAST_COVERAGE, PlaneLight
from luxpano.photometry.regions.statistics import RegionStatistics
from luxpano.photometry.sources import LightSource

if TYPE_CHECKING:
    from luxpano.photometry.outlines import Outline

NO_SCALE = "the image is in relative units; calibrate it, or give --scale or a meter's --lux"
NO_PROJECTION = "the image records no projection; state one with --input-projection"


@dataclass(frozen=True)
class Facing:
    """One direction in which a meter or an eye looks. An image without a projection has one, with no plane."""

    label: str
    plane: PlaneLight | None
    glare: Glare | None = None
    meter: MeterCheck | None = None


@dataclass(frozen=True)
class Measurement:
    """`sources` are the lights of Bolduc et al.; a facing has the glare sources. `omissions` could not be done."""

    width: int
    height: int
    projection: str | None
    projection_source: str | None
    scale_source: str | None
    record: Record  # with all that limits the image among its limits
    invalid_pixels: int
    scene: RegionStatistics
    regions: Mapping[str, RegionStatistics]
    ratios: Mapping[str, float]
    facings: Sequence[Facing]
    sweep: Sweep | None
    sources: Sequence[LightSource]
    omissions: Sequence[str] = ()
    outlines: Sequence[Outline] = field(default=(), repr=False, compare=False)

    @property
    def spherical_illuminance(self) -> float:
        is_withheld = self.sphere_coverage < LEAST_COVERAGE
        return np.nan if is_withheld else self.scene.mean_luminance * (self.scene.solid_angle_sr or 0)

    @property
    def sphere_coverage(self) -> float:
        return min((self.scene.solid_angle_sr or 0) / (4 * np.pi), 1.0)

    @property
    def spherical_is_lower_bound(self) -> bool:
        return self.scene.clipped_pixels > 0 or self.sphere_coverage < FULL_COVERAGE

    @property
    def why_relative(self) -> str | None:
        return None if self.scale_source else self.record.withheld("level") or NO_SCALE

    @property
    def why_no_colour(self) -> str | None:
        return self.record.withheld("colour")

    def why_no_illuminance(self, facing: Facing) -> str | None:
        """Why there is none, not even a relative one."""
        if facing.plane is None:
            return NO_PROJECTION
        if facing.plane.is_withheld:
            return f"the image shows only {facing.plane.coverage:.0%} of what the plane sees; aim a fisheye that way"
        return None


def worst_facing(facings: Sequence[Facing]) -> Facing | None:
    """The one with the highest DGP, whose glare sources the maps show."""
    rated = {index: each.glare.dgp for index, each in enumerate(facings) if each.glare and not each.glare.withheld}
    return facings[max(rated, key=rated.__getitem__)] if rated else None
