"""How a fixup U-Net gives back the light that a photo clipped, and the light that it did not frame.

The network sees a small lat-long map around the camera, whatever the photo's size and projection. The map holds
only quantities that average correctly, so a lamp that is much smaller than one of its pixels keeps its flux.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from luxpano.core.colour import MID_GREY
from luxpano.geometry.sphere import cosines_to, directions, flux, luminance, solid_angles_sr
from luxpano.learning.network import full_precision
from luxpano.lighting.model.expansion import channel_extremes, ramp

# A channel counts as clipped gradually, because JPEG and a camera's shoulder blur the limit. These are linear values.
CLIPPING_RAMP = (0.75, 0.95)
FLOOR = 0.01


class Recovery(NamedTuple):
    """(B, C, h, w) maps around the camera, in the photo's units.

    `clipped` is the light recorded in pixels with one clipped channel and with three. `surround`, (B,), is the mean
    luminance of the directions in front of the camera that it did not see.
    """

    recorded: Tensor
    clipped: Tensor
    seen: Tensor
    luminance: Tensor
    surround: Tensor

    @property
    def clipped_area(self) -> float:
        """The share of the view in which all three channels are clipped."""
        return float(flux(self.clipped[:, 1:]).sum() / flux(self.seen).sum())

    def mapped(self, change: Callable[[Tensor], Tensor]) -> Recovery:
        recorded, clipped, seen, restored = map(change, self[:4])
        return Recovery(recorded, clipped, seen, restored, self.surround)


def clipping(linear: Tensor) -> Tensor:
    """(B, 2, H, W): how far the largest and the smallest channel of each pixel count as clipped."""
    return ramp(channel_extremes(linear), CLIPPING_RAMP)


def evidence(linear: Tensor, seen: Tensor) -> Tensor:
    """(B, 6, H, W): the colours, the luminance under each kind of clipping, and where the photo has pixels."""
    return torch.cat([linear, clipping(linear) * luminance(linear), torch.ones_like(seen)], dim=1).mul_(seen)


def recover_with_gains(network: nn.Module, maps: Tensor) -> tuple[Recovery, Tensor]:
    """`maps` are `evidence`, averaged onto a lat-long grid whose centre is the camera's axis."""
    colours, clipped, seen = maps.clamp_min(0).split([3, 2, 1], dim=1)
    heights = directions(maps)[2].expand_as(seen)
    levels = (torch.log2(colours / seen.clamp_min(0.05) + FLOOR) / 2 + 1.2) * seen
    gain_stops, surround_stops = network(torch.cat([levels, 2 * clipped.sqrt(), seen - 1, heights], dim=1))
    with full_precision(maps):
        recorded = luminance(colours)
        mean = (flux(recorded) / flux(seen).clamp_min(1e-6)).flatten()
        gains = gain_stops.exp2()
        restored = recorded + (clipped * gains).sum(1, keepdim=True)
        return Recovery(recorded, clipped, seen, restored, mean * surround_stops.exp2()), gains


def plane_weights_sr(normal: Tensor, like: Tensor) -> Tensor:
    return cosines_to(normal, like).clamp_min(0) * solid_angles_sr(like)


def on_plane(recovery: Recovery, normal: Tensor) -> dict[str, Tensor]:
    """(B,) illuminances on planes with these (B, 3) normals, and the risks: what may make an estimate wrong."""
    weights = plane_weights_sr(normal, recovery.seen)

    def integral(maps: Tensor) -> Tensor:
        return (maps * weights).sum((1, 2, 3))

    recorded, in_view = integral(recovery.recorded).clamp_min(1e-12), integral(recovery.luminance).clamp_min(1e-12)
    out_of_view = recovery.surround * integral((1 - recovery.seen).clamp_min(0))
    total = in_view + out_of_view
    # Tone curves agree at mid-grey by definition, and part ways below it.
    shadow_stops = torch.log2(MID_GREY * recovery.seen.clamp_min(1e-6) / recovery.recorded.clamp_min(1e-9)).clamp(0, 8)
    return {
        "illuminance": total,
        "recorded": recorded,
        "out_of_view": out_of_view,
        "clipped_share": (in_view - recorded + integral(recovery.clipped[:, :1])) / in_view,
        "recovered_stops": torch.log2(in_view / recorded),
        "shadow_stops": integral(recovery.recorded * shadow_stops) / in_view,
        "unseen_share": out_of_view / total,
    }
