"""Fit the shipped network's confidence and interval to its errors on validation scenes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from scipy.special import expit, logit
from torch import Tensor

from luxpano.core.progress import track
from luxpano.geometry import sphere
from luxpano.ldr.processed_camera import ProcessedCamera
from luxpano.ldr.tone_mappers import TONE_MAPPERS, random_tone_map
from luxpano.learning.shards import Shards
from luxpano.learning.step import has_fast_bfloat16
from luxpano.lighting.estimate.restoring import recovery_of
from luxpano.lighting.model.daylight import mean_over_views
from luxpano.lighting.model.expansion import srgb_to_linear
from luxpano.lighting.model.restoration import Evidence, Light, anchored, gather_evidence
from luxpano.lighting.model.scene_light import SceneLight
from luxpano.lighting.training.daylight_task import FILMIC_SHARE
from luxpano.lighting.training.interval_fit import estimates_beside_truth, interval_notes
from luxpano.lighting.training.scene_photos import photo_and_truth
from luxpano.lighting.training.scene_variation import vary_scene
from luxpano.photometry.sun import add_sun, split_sun

PHOTOS_AT_ONCE, VIEWS = 4, 2
PROCESSED_SHARE = 0.5
LEAST_SUN_SHARE, MOST_SUN_ERROR_DEG = 0.1, 10.0  # of the true sun, for the answer "a sun here" to be right
MOST_SUNLESS_SHARE = 0.2  # for "no sun" to be right
SURE = 0.9


@torch.no_grad()
def brighten_lights(network: SceneLight, stops: float) -> None:
    """The first two outputs of the level head are the logarithms of the gains on the added lights."""
    network.get_parameter("level_head.2.bias")[:2] += stops * np.log(2)


@torch.no_grad()
def calibration_notes(network: SceneLight, real: Shards, simulated: Shards, photos_per_scene: int) -> dict[str, Any]:
    """Real scenes are too few to tell the causes of error apart, so simulated ones join both fits."""
    network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    generator, camera = torch.Generator().manual_seed(0), ProcessedCamera(filmic_share=FILMIC_SHARE)
    estimates = [
        _estimates(network, hdr, indoor, camera, generator).assign(scene=name, real=scenes is real)
        for scenes, count in ((real, photos_per_scene), (simulated, PHOTOS_AT_ONCE))
        for name, hdr, indoor in _photo_batches(scenes, count, generator)
    ]
    answers = [
        _answers(network, hdr, indoor, camera, generator).assign(scene=name, real=scenes is real)
        for scenes, count in ((real, photos_per_scene // 2), (simulated, PHOTOS_AT_ONCE))
        for name, hdr, indoor in _photo_batches(scenes, count, generator)
    ]
    return interval_notes(pd.concat(estimates, ignore_index=True)) | confidence_notes(
        pd.concat(answers, ignore_index=True)
    )


def confidence_notes(answers: pd.DataFrame) -> dict[str, Any]:
    """Each of five groups of scenes is checked against a fit to the other four."""
    folds = pd.factorize(answers["scene"])[0] % 5
    checked = answers.assign(confidence=0.0)
    for fold in np.unique(folds):
        slope, offset = _fit_confidence(answers[folds != fold] if folds.any() else answers)
        checked.loc[folds == fold, "confidence"] = expit(slope * _log_odds(answers[folds == fold]) + offset)
    check = {
        "real" if is_real else "simulated": {
            "photos": len(part),
            "right": round(float(part["right"].mean()), 3),
            "mean_confidence": round(float(part["confidence"].mean()), 3),
            "sure": int((part["confidence"] > SURE).sum()),
            "sure_and_right": int(part["right"][part["confidence"] > SURE].sum()),
        }
        for is_real, part in checked.groupby("real")
    }
    return {"confidence": _fit_confidence(answers), "confidence_check": check}


def _fit_confidence(answers: pd.DataFrame) -> list[float]:
    """Logistic regression in which real and simulated scenes weigh the same. It stops short of certainty."""
    weights = 1 / answers.groupby("real")["right"].transform("size").to_numpy()
    log_odds, labels = _log_odds(answers), np.where(answers["right"], 0.99, 0.01)

    def loss(line: np.ndarray) -> float:
        scores = line[0] * log_odds + line[1]
        return float(weights @ (np.logaddexp(0, scores) - labels * scores))

    return [round(float(value), 4) for value in minimize(loss, [1, 0], bounds=[(0.3, 2), (-3, 1)]).x]


def _log_odds(answers: pd.DataFrame) -> np.ndarray:
    return logit(answers["own"].to_numpy(float).clip(1e-4, 1 - 1e-4))


def _photo_batches(
    scenes: Shards, photos_per_scene: int, generator: torch.Generator
) -> Iterator[tuple[str, Tensor, Tensor]]:
    for row, labels in enumerate(track(scenes.labels, "Calibrating")):
        hdr = torch.from_numpy(scenes.take([row] * PHOTOS_AT_ONCE)["hdr"])
        for _ in range(-(-photos_per_scene // PHOTOS_AT_ONCE)):
            yield labels["name"], vary_scene(hdr, generator), torch.full((len(hdr),), labels["indoor"])


def _answer(network: SceneLight, photo: Evidence) -> Light:
    with torch.autocast("cpu", torch.bfloat16, has_fast_bfloat16(torch.device("cpu"))):
        return mean_over_views(network, photo, VIEWS)


def _estimates(
    network: SceneLight, hdr: Tensor, indoor: Tensor, camera: ProcessedCamera, generator: torch.Generator
) -> pd.DataFrame:
    """Half are panoramas or domes, and half fisheyes and ordinary views."""
    width = 2 * network.settings.sphere_height
    batch = photo_and_truth(hdr, indoor, camera, width, PROCESSED_SHARE, generator, 0.5, 1)
    photo = Evidence(*(batch[layer] for layer in Evidence._fields))
    recovery = recovery_of(anchored(_answer(network, photo), photo), photo)
    return estimates_beside_truth(
        recovery, sphere.luminance(add_sun(batch["sky"], batch["direction"], batch["flux"])), batch["unseen"]
    )


def _answers(
    network: SceneLight, hdr: Tensor, indoor: Tensor, camera: ProcessedCamera, generator: torch.Generator
) -> pd.DataFrame:
    """Half the photos come from the four tone mappers, which training never sees."""
    half, valid = len(hdr) // 2, torch.ones_like(hdr[:, :1])
    mapper = list(TONE_MAPPERS)[int(torch.randint(len(TONE_MAPPERS), (), generator=generator))]
    photos = (
        camera.photograph(hdr[:half], valid[:half], generator, PROCESSED_SHARE),
        random_tone_map(hdr[half:], mapper, generator),
    )
    photo = gather_evidence(srgb_to_linear(torch.cat(photos)), valid, 2 * network.settings.sphere_height)
    sun = _answer(network, photo).sun()
    truth = sphere.shrink(hdr, photo.linear.shape[-1])
    _, direction, flux = split_sun(truth)
    share = (sphere.luminance(flux) / sphere.luminance(sphere.flux(sphere.upper_half(truth)))).flatten() * ~indoor
    is_near = (sun.direction * direction).sum(1) > np.cos(np.radians(MOST_SUN_ERROR_DEG))
    right = torch.where(sun.ratio_to_sky() > 0, is_near & (share >= LEAST_SUN_SHARE), share < MOST_SUNLESS_SHARE)
    return pd.DataFrame({"own": sun.confidence().numpy(), "right": right.numpy()})
