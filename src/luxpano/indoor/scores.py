"""The scores of each task. They stand apart from the tasks, so that a new one retrains nothing."""

import torch
from torch import Tensor

from luxpano.geometry.sphere import luminance
from luxpano.indoor.tasks.indoor_task import sphere_mean
from luxpano.learning.task import Batch
from luxpano.quality.hdr_vdp import hdr_vdp3_jod, hv3


def cct_scores(estimate: Tensor, batch: Batch) -> Batch:
    true_k, valid = batch["truth"].clamp_min(1), batch["valid"]
    return {
        "rmse_k": sphere_mean((estimate - true_k) ** 2, valid).sqrt(),
        "relative_percent": 100 * sphere_mean((estimate - true_k).abs() / true_k, valid),
        "mired": 1e6 * sphere_mean((1 / estimate - 1 / true_k).abs(), valid),
        "white_balance_k": batch["white_balance_k"],
        "contrast": batch["contrast"],
    }


def illuminance_scores(estimate: Tensor, batch: Batch) -> Batch:
    true_lx = batch["truth"]
    errors = {"error_lx": (estimate - true_lx).abs(), "error_stops": torch.log2(estimate / true_lx).abs()}
    return errors | {"predicted_lx": estimate, "true_lx": true_lx}


def luminance_scores(estimate: Tensor, batch: Batch) -> Batch:
    valid = batch["valid"]
    test, true = luminance(estimate), luminance(batch["truth"])
    best_scale = sphere_mean(test * true, valid) / sphere_mean(test**2, valid).clamp_min(1e-20)
    floor = 0.02 * true.flatten(1).median(1).values.view(-1, 1, 1, 1) + 1e-6
    shown = torch.where(valid > 0, estimate, batch["truth"])
    return {
        "rmse": sphere_mean((test - true) ** 2, valid).sqrt(),
        "sirmse": sphere_mean((best_scale.view(-1, 1, 1, 1) * test - true) ** 2, valid).sqrt(),
        "rmse_stops": sphere_mean(torch.log2((test + floor) / (true + floor)) ** 2, valid).sqrt(),
        "flux_stops": torch.log2(sphere_mean(test, valid) / sphere_mean(true, valid)).abs(),
        "hv3": hv3(shown, batch["truth"]),
        "jod": hdr_vdp3_jod(shown, batch["truth"]),
    }


SCORES = {"luminance": luminance_scores, "cct": cct_scores, "illuminance": illuminance_scores}
