"""Scores of (B, 3, H, 2H) panoramas by how they light a ball. docs/benchmark.md defines them.

The three spheres and their errors follow the evaluation of StyleLight (Wang et al. 2022) and DiffusionLight
(Phongthawee et al. 2024).
"""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from luxpano.geometry.sphere import directions, luminance, resize, solid_angles_sr
from luxpano.geometry.sphere_views import look_along
from luxpano.quality.relighting import PLANES, alignment_gain

MAP_WIDTH, GAMMA, MEDIAN_LEVEL = 256, 2.4, 0.5
REFLECTANCE = 0.8
SILVER_ALPHA = 0.3271**2  # GGX
# A rough ball shows no detail, so it needs few pixels and a coarse map.
ROUGH_MAP_WIDTH, ROUGH_BALL_PX, MIRROR_BALL_PX = 128, 40, 192
NORMALISING_QUANTILES = (0.0001, 0.999)
TO_CAMERA = (0.0, -1.0, 0.0)


def sphere_stops(prediction: Tensor, reference: Tensor, ldr: Tensor) -> Tensor:
    """The relighting error for rooms: planes face every way, and the whole panorama lights them."""
    index = torch.arange(PLANES, device=prediction.device)
    up, azimuth = 1 - 2 * (index + 0.5) / PLANES, index * math.pi * (3 - math.sqrt(5)) + math.pi
    normals = torch.stack([(1 - up**2).sqrt() * azimuth.sin(), (1 - up**2).sqrt() * azimuth.cos(), up])
    maps = torch.stack([prediction * alignment_gain(prediction, reference, ldr), reference])
    maps = resize(luminance(maps), min(maps.shape[-1], MAP_WIDTH))
    planes = maps.flatten(2) @ ((directions(maps) * solid_angles_sr(maps)).flatten(1).T @ normals).clamp_min(0)
    return (planes[0] / planes[1]).log2().abs().mean(1)


def three_sphere_scores(prediction: Tensor, reference: Tensor) -> dict[str, Tensor]:
    """(B,) errors keyed MATERIAL_ERROR."""
    predicted, true = (render_spheres(_compressed(maps)) for maps in (prediction, reference))
    return {f"{ball}_{key}": error for ball in true for key, error in _errors(predicted[ball], true[ball]).items()}


def render_spheres(maps: Tensor) -> dict[str, Tensor]:
    """(B, 3, pixels) of each ball, seen from afar by a camera that looks at the centre column."""
    coarse = resize(maps, ROUGH_MAP_WIDTH).flatten(2)
    normals, view = _ball_normals(MIRROR_BALL_PX), torch.tensor(TO_CAMERA)
    reflected = (2 * (normals @ view)[:, None] * normals - view).T[None, :, None].expand(len(maps), -1, -1, -1)
    rough = {ball: coarse @ transfer for ball, transfer in _rough_transfers().items()}
    return rough | {"mirror": REFLECTANCE * look_along(maps, reflected)[:, :, 0]}


def _compressed(maps: Tensor) -> Tensor:
    encoded = resize(maps, MAP_WIDTH).clamp_min(0) ** (1 / GAMMA)
    medians = encoded.where(encoded > 0, math.nan).flatten(1).nanmedian(1).values.nan_to_num(1)
    return encoded * (MEDIAN_LEVEL / medians.view(-1, 1, 1, 1))


def _errors(predicted: Tensor, true: Tensor) -> dict[str, Tensor]:
    def rmse(errors: Tensor) -> Tensor:
        return errors.square().sum(1).mean(1).sqrt()

    def normalised(balls: Tensor) -> Tensor:
        low, high = balls.flatten(1).quantile(torch.tensor(NORMALISING_QUANTILES), 1)[..., None, None]
        return (balls - low) / (high - low).clamp_min(1e-9)

    best_gain = (predicted * true).sum((1, 2), keepdim=True) / predicted.square().sum((1, 2), keepdim=True).add(1e-20)
    chords = (functional.normalize(predicted) - functional.normalize(true)).norm(dim=1)
    return {
        "si_rmse": rmse(best_gain * predicted - true),
        "normalised_rmse": rmse(normalised(predicted) - normalised(true)),
        "angular_degrees": (2 * (chords / 2).asin()).rad2deg().mean(1),
    }


def _ball_normals(size_px: int) -> Tensor:
    right, up = torch.cartesian_prod(*[(2 * torch.arange(size_px) + 1) / size_px - 1] * 2).T
    depth_squared = 1 - right**2 - up**2
    return torch.stack([right, -depth_squared.sqrt(), up], 1)[depth_squared > 0]


@lru_cache
def _rough_transfers() -> dict[str, Tensor]:
    """(map pixels, ball pixels) for a Lambertian ball and a GGX metal one. Each reflects REFLECTANCE of an even sky."""
    like, normals = torch.empty(ROUGH_MAP_WIDTH // 2, ROUGH_MAP_WIDTH), _ball_normals(ROUGH_BALL_PX).T
    lights, pixel_sr = directions(like).flatten(1).T, solid_angles_sr(like).expand(like.shape).reshape(-1, 1)
    facing = (lights @ normals).clamp_min(0)
    halfway = functional.normalize(lights + torch.tensor(TO_CAMERA)) @ normals
    facets = (1 + halfway.square() * (SILVER_ALPHA**2 - 1)) ** -2
    unshadowed = facing / (facing + (SILVER_ALPHA**2 + (1 - SILVER_ALPHA**2) * facing.square()).sqrt())
    lobes = {"diffuse": facing * pixel_sr, "matte_silver": facets * unshadowed * pixel_sr}
    return {ball: lobe * (REFLECTANCE / lobe.sum(0)) for ball, lobe in lobes.items()}
