"""Tone mapping of (B, 3, H, W) linear images, as tensors or arrays, to display-encoded values from 0 to 1."""

from typing import TYPE_CHECKING

import numpy as np

from luxpano.core.arrays import (
    Array,
    constant,
    library_of,
    raise_in_place,
)
from luxpano.core.errors import InputError
from luxpano.geometry.projections import panorama_projection
from luxpano.ldr import drago, durand, mantiuk, reinhard
from luxpano.ldr.tone_mapping import TINY, Radiance, ToneMapper

if TYPE_CHECKING:
    import torch

TONE_MAPPERS: dict[str, ToneMapper] = {
    "drago": drago.MAPPER,
    "durand": durand.MAPPER,
    "mantiuk": mantiuk.MAPPER,
    "reinhard": reinhard.MAPPER,
}
CHUNK_PIXELS = 2**17


def tone_map(
    hdr: Array, operator: str, /, *, wraps: bool | None = None, overwrite: bool = False, **parameters: Array
) -> Array:
    """Each parameter is one number, or one for each image. By default 2:1 and 4:1 images wrap round, with no seam.

    `overwrite` lets it work in the memory of `hdr`.
    """
    xp = library_of(hdr)
    values = {name: constant(value, hdr) for name, value in checked_parameters(operator, parameters).items()}
    values = {name: xp.broadcast_to(value.reshape(-1, 1, 1, 1), (len(hdr), 1, 1, 1)) for name, value in values.items()}
    wraps = panorama_projection(*hdr.shape[2:]) is not None if wraps is None else wraps
    size = max(1, CHUNK_PIXELS // (hdr.shape[2] * hdr.shape[3]))
    parts = []
    for chunk in (slice(start, start + size) for start in range(0, len(hdr), size)):
        settings = {name: value[chunk] for name, value in values.items()}
        gamma = settings.pop("gamma")
        with np.errstate(over="ignore"):
            scene = Radiance.of(hdr[chunk], wraps, overwrite)
        display = TONE_MAPPERS[operator].compress(scene, **settings)
        parts.append(raise_in_place(xp.clip(display, TINY, 1, out=display), 1 / gamma))
    return xp.concatenate(parts) if len(parts) > 1 else parts[0]


def random_tone_map(hdr: torch.Tensor, operator: str, generator: torch.Generator) -> torch.Tensor:
    """Draw each image's parameters evenly from their ranges, image by image: a batch draws as its members would."""
    xp, names = library_of(hdr), checked_parameters(operator, {})
    draws = xp.stack([xp.rand(len(names), generator=generator, device=generator.device) for _ in hdr])
    ranges = (TONE_MAPPERS[operator].parameters[name].random_range for name in names)
    parameters = {name: low + (high - low) * u for name, (low, high), u in zip(names, ranges, draws.T, strict=True)}
    return tone_map(hdr, operator, wraps=None, overwrite=False, **parameters)


def checked_parameters(operator: str, given: dict[str, Array]) -> dict[str, Array]:
    """All of an operator's parameters: the given ones, and defaults for the rest."""
    if operator not in TONE_MAPPERS:
        raise InputError(f"there is no tone mapper {operator!r}; choose from {', '.join(TONE_MAPPERS)}")
    known = TONE_MAPPERS[operator].parameters
    for name, value in given.items():
        if name not in known:
            raise InputError(f"{operator} has no parameter {name!r}; choose from {', '.join(known)}")
        low, high = known[name].limits
        for number in np.ravel(value.tolist() if hasattr(value, "tolist") else value):
            if not low <= number <= high:
                raise InputError(f"{operator}'s {name} is {number:g}; give a value from {low:g} to {high:g}")
    return {name: parameter.default for name, parameter in known.items()} | given
