"""An HDR image together with what is known about it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from luxpano.core.colour import luminance
from luxpano.core.errors import InputError
from luxpano.geometry.projections import Projection, panorama_projection
from luxpano.images.quick_look import thumbnail_png
from luxpano.images.record import Record

MASKS = ("clipped", "valid", "filled")


@dataclass(frozen=True, eq=False)
class HdrImage:
    """Change one with `dataclasses.replace`.

    pixels: (H, W, 3) float32, linear Rec.709.
    scale_source: None for relative values. Otherwise they are in cd/m2, and this says where that scale came from.
    projection: None where nothing recorded it.
    clipped: (H, W) bool, true where the value is only a lower bound. None means nowhere.
    valid: (H, W) bool, false where nothing was measured. None means true everywhere.
    metadata: JSON values, such as the camera and the f-number. `record` and `noting` read and write luxpano's own.
    filled: (H, W) bool, true where a photo showed nothing and the light was made up. None means nowhere.
    """

    pixels: np.ndarray
    scale_source: str | None = None
    projection: Projection | None = None
    clipped: np.ndarray | None = None
    valid: np.ndarray | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    filled: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "pixels", np.asarray(self.pixels, np.float32))
        if self.pixels.ndim != 3 or self.pixels.shape[2] != 3:
            raise ValueError(f"pixels have shape {self.pixels.shape}, not (H, W, 3)")
        for name in MASKS:
            if (mask := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(mask, bool))
                if np.shape(mask) != self.shape:
                    raise ValueError(f"{name} has shape {np.shape(mask)}, but the pixels have {self.shape}")
        if self.projection is not None and (self.projection.height, self.projection.width) != self.shape:
            raise ValueError(f"the projection's size is not that of the pixels, {self.shape}")

    @property
    def record(self) -> Record:
        return Record.from_metadata(self.metadata)

    def noting(self, **fields: Any) -> Self:
        """With these fields of the record set. None removes one."""
        Record(**fields)
        metadata = {key: value for key, value in (self.metadata | fields).items() if fields.get(key, 0) is not None}
        return replace(self, metadata=metadata)

    @property
    def height(self) -> int:
        return self.pixels.shape[0]

    @property
    def width(self) -> int:
        return self.pixels.shape[1]

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def luminance(self) -> np.ndarray:
        """(H, W), in cd/m2 if there is a `scale_source`. NaN where nothing was measured."""
        seen = (self.projection is None or self.projection.solid_angles_sr() > 0) & (self.valid is None or self.valid)
        return np.where(seen, luminance(self.pixels), np.float32(np.nan))

    def __repr__(self) -> str:
        units = f"cd/m2 from {self.scale_source}" if self.scale_source else "relative"
        return f"<HdrImage {self.width}x{self.height}, {getattr(self.projection, 'name', 'no projection')}, {units}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return thumbnail_png(self.pixels)

    @property
    def known_projection(self) -> Projection | None:
        """The recorded projection, or else the one that a 2:1 or 4:1 shape implies."""
        return self.projection or panorama_projection(*self.shape)

    def required_projection(self, name: str) -> Projection:
        if self.projection is None:
            raise InputError(
                f"{name}: {self.width}x{self.height} is not a panorama (2:1 or 4:1), and it records no projection;"
                " state one with --input-projection"
            )
        return self.projection
