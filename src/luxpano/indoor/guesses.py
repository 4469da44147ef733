"""Level and colour guessed from a picture alone, by the study's networks, if real calibrated data trained them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike
from luxpano.geometry.sphere import flux, luminance
from luxpano.ldr.degradations import GAMMA
from luxpano.learning.blocks.fixup_unet import FixupUNet
from luxpano.learning.checkpoints import load_checkpoint
from luxpano.learning.network import Network
from luxpano.lighting.estimate.clipped_lights import Reduced
from luxpano.lighting.estimate.photo_scale import Scale, guessed_scale
from luxpano.lighting.model.fixup_ensemble import FixupEnsemble
from luxpano.lighting.model.scene_light import SceneLight
from luxpano.lighting.shipped import SHIPPED_WEIGHTS, shipped_checkpoint

ROLES = {"luminance": "level", "illuminance": "level", "cct": "colour"}
LEAST_COVERAGE = 0.9


@dataclass(frozen=True)
class Model:
    path: PathLike
    network: Network
    notes: dict[str, Any]
    task: Any = None  # of a network of the indoor study


def load_models(weights: Sequence[PathLike]) -> dict[str, Model]:
    """By role. The shipped weights recover clipped lights unless others are given for that."""
    models: dict[str, Model] = {}
    for path in weights:
        model = _load(path)
        role = ROLES[model.task.settings.task] if model.task else "recovery"
        if role in models:
            raise InputError(f"{path}: does the same job as {models[role].path}; give one of them")
        if role == "recovery" and "interval" not in model.notes:
            raise InputError(f"{path}: has no interval; give what recipes/shipped writes")
        if role != "recovery" and model.notes.get("scale") != "measured":
            raise InputError(
                f"{path}: learned its {role} from simulated rooms, which says nothing about a real one; "
                "train it on calibrated panoramas alone, or leave it out"
            )
        if model.task and getattr(model.task.settings, "input", "ldr") != "ldr":
            raise InputError(f"{path}: needs the scale as its input; give a variant with input: ldr")
        models[role] = model
    if "recovery" not in models:
        models["recovery"] = Model(SHIPPED_WEIGHTS, shipped_checkpoint().network, shipped_checkpoint().notes)
    return models


def _load(path: PathLike) -> Model:
    from luxpano.indoor.tasks.catalogue import load_task

    kinds: list[type[Network]] = [SceneLight, FixupEnsemble, FixupUNet]
    checkpoint = load_checkpoint(path, kinds)
    task = load_task(path)[0] if isinstance(checkpoint.network, FixupUNet) else None
    return Model(path, checkpoint.network, checkpoint.notes, task)


def guess_level(model: Model, reduced: Reduced, forward_illuminance: float, name: str) -> Scale:
    """`forward_illuminance` is on the camera's own plane, in the picture's units."""
    linear, seen = _around_camera(model, reduced, name)
    batch = model.task.prepare({"hdr": linear, "valid": seen}, torch.Generator().manual_seed(0))
    predicted = model.task.predict(batch)
    if model.task.settings.task == "illuminance":
        return guessed_scale(float(predicted) / forward_illuminance, model.notes)
    ratios = luminance(predicted) / luminance(linear).clamp_min(1e-6)
    return guessed_scale(float(ratios[seen > 0.5].median()), model.notes)


def guess_cct_k(model: Model, reduced: Reduced, name: str) -> float:
    """The mean of the predicted map, in reciprocal temperature and weighted by the light that each pixel recorded."""
    linear, seen = _around_camera(model, reduced, name)
    cct_k = model.task.predict({"picture": linear ** (1 / GAMMA)})
    light = seen * luminance(linear)
    return float(flux(light) / flux(light / cct_k))


def _around_camera(model: Model, reduced: Reduced, name: str) -> tuple[Tensor, Tensor]:
    maps, task = reduced.around_camera(model.notes["height"]).clamp(0, 1), model.task
    seen = maps[:, 5:]
    if task.settings.task == "illuminance":
        fov_deg = task.settings.fov_deg[1]
        coverage = task.view(seen, torch.full((1, 1, 1, 1), fov_deg))[0].mean()
        needed = f"a landscape view {fov_deg:g} degrees high"
    else:
        coverage, needed = flux(seen) / (4 * torch.pi), "a whole panorama"
    if coverage < LEAST_COVERAGE:
        raise InputError(f"{name}: shows too little for {model.path}, which needs {needed}; give other weights")
    return maps[:, :3] / seen.clamp_min(0.05), seen
