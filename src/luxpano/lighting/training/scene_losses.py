"""The shipped network's losses. Errors are in natural logarithms, and are taken at half the network's size."""

import torch
from torch import Tensor

from luxpano.geometry import sphere
from luxpano.geometry.sphere_views import forward_weights_sr
from luxpano.learning.task import Batch
from luxpano.lighting.model.restoration import Evidence, Light
from luxpano.lighting.training.daylight_task import WELL_EXPOSED_LINEAR, sun_losses

WEIGHTS = {"pixels": 0.75, "lights": 0.15, "patches": 1.5, "planes": 3, "strength": 0.4}
PATCHES_ACROSS = 16


def scene_losses(light: Light, photo: Evidence, batch: Batch, lambda_position: float) -> Batch:
    """Each with its weight applied."""
    restored = light.restored(photo)
    layers = restored, batch["sky"], photo.linear, photo.weights()[:, :1], photo.valid
    found, truth, linear, clipped, valid = (sphere.shrink(maps, restored.shape[-1] // 2) for maps in layers)
    # A photo does not tell its exposure, so the two are matched where it is well exposed.
    brightest = linear.amax(1, keepdim=True)
    usable = (brightest > WELL_EXPOSED_LINEAR[0]) & (brightest < WELL_EXPOSED_LINEAR[1]) & (clipped < 1e-3)
    weights = (usable & (valid > 0.99)) + 1e-4 * valid
    log_ratio = (sphere.luminance(truth) + 1e-6).log() - (sphere.luminance(found) + 1e-4).log()
    scale = ((weights * log_ratio).sum((2, 3), keepdim=True) / weights.sum((2, 3), keepdim=True)).exp()
    photo_mean = sphere.flux(sphere.luminance(linear)) / sphere.flux(valid) * scale.detach()
    roughness = light.local.diff(dim=2).abs().mean() + light.local.diff(dim=3).abs().mean()
    losses = _light_losses(found * scale, truth, clipped, valid) | {
        "local": 0.02 * light.local.square().mean() + 1.2 * roughness,
        "surround": _surround_loss(light.log_surround + (photo_mean.flatten() + 1e-9).log(), batch["unseen"], valid),
        **sun_losses(light, (restored * scale).detach(), batch),
    }
    loss_weights = WEIGHTS | {"position": lambda_position}
    return {name: loss_weights.get(name, 1) * loss for name, loss in losses.items()}


def _light_losses(found: Tensor, truth: Tensor, clipped: Tensor, valid: Tensor) -> Batch:
    """From fine to coarse: every pixel, the clipped ones, patches by their flux, and the six faces of a cube."""
    seen_sr = sphere.flux(valid)
    floor = 0.05 * (sphere.flux((sphere.luminance(truth) + 1e-6).log() * valid) / seen_sr).exp()
    error, lit = ((found + floor) / (truth + floor)).log(), clipped.sqrt()
    patches, true_patches = (sphere.shrink(maps, PATCHES_ACROSS) + 0.2 * floor for maps in (found, truth))
    importance = sphere.luminance(true_patches + patches.detach())
    flux_error = (sphere.flux(patches) / sphere.flux(true_patches)).log()
    axes = sphere.directions(patches)
    faces = torch.cat([axes, -axes]).clamp_min(0)
    on_faces, true_on_faces = (sphere.flux(sphere.luminance(maps) * faces) for maps in (patches, true_patches))
    return {
        "pixels": (sphere.flux(error.square().mean(1, keepdim=True) * valid) / seen_sr + 1e-6).sqrt().mean(),
        "lights": (sphere.flux(error.abs() * lit) / (sphere.flux(lit) + 1e-3)).mean(),
        "patches": (sphere.flux((patches / true_patches).log().abs() * importance) / sphere.flux(importance)).mean(),
        "planes": (on_faces / true_on_faces).log().abs().mean(),
        "tint": (flux_error - flux_error.mean(1, keepdim=True)).abs().mean(),
    }


def _surround_loss(log_surround: Tensor, unseen: Tensor, valid: Tensor) -> Tensor:
    forward_sr = forward_weights_sr(unseen)
    gap_sr = ((1 - sphere.shrink(valid, unseen.shape[-1])) * forward_sr).sum((1, 2, 3))
    true_surround = (unseen * forward_sr).sum((1, 2, 3)) / gap_sr.clamp_min(1e-3)
    return ((log_surround - (true_surround + 1e-9).log()).abs() * gap_sr / torch.pi).mean()
