"""Directions in batches of lat-long maps."""

import torch
from torch import Tensor
from torch.nn import functional

from luxpano.quality.sphere import directions as directions
from luxpano.quality.sphere import flux as flux
from luxpano.quality.sphere import luminance as luminance
from luxpano.quality.sphere import resize as resize
from luxpano.quality.sphere import solid_angles_sr as solid_angles_sr
from luxpano.quality.sphere import upper_half as upper_half


def cosines_to(direction: Tensor, like: Tensor) -> Tensor:
    """(B, 1, H, W) cosines between each pixel and a (B, 3) direction. Call it outside mixed precision."""
    return (direction @ directions(like).flatten(1)).view(-1, 1, *like.shape[-2:])


def mean_direction(weights: Tensor) -> Tensor:
    """The (B, 3) unit vector of (B, 1, H, W) weights."""
    return functional.normalize(weights.flatten(1) @ directions(weights).flatten(1).T, eps=1e-30)


def peak_direction(values: Tensor) -> Tensor:
    return directions(values).flatten(1).T[values.flatten(1).argmax(1)]


def roll_columns(maps: Tensor, shifts: Tensor) -> Tensor:
    """Move each map to the right by its own whole number of columns."""
    columns = (torch.arange(maps.shape[-1], device=maps.device) - shifts.view(-1, 1, 1, 1)) % maps.shape[-1]
    return maps.gather(-1, columns.expand(maps.shape))


def columns_to_centre(direction: Tensor, width: int) -> Tensor:
    """The roll that brings a (B, 3) direction into column width / 2."""
    return -(torch.atan2(direction[:, 0], direction[:, 1]) * width / (2 * torch.pi)).floor().long()
