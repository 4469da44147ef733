"""Image pairs with known scores, and how far ours are from those."""

import json
from pathlib import Path

import numpy as np
import torch

from luxpano.quality.hdr_vdp import hdr_vdp, q_to_jod
from luxpano.quality.pu21 import pu21_luminance, pu21_psnr, pu21_ssim

EXPECTED = json.loads(Path(__file__).with_name("formula_cases.json").read_bytes())
TOLERANCES = {torch.float64: 1e-5, torch.float32: 1e-3}


def formula_pair(case):
    height, width, channels = [*case["shape"], 1][:3]
    y, x, c = np.mgrid[:height, :width, :channels].astype(float)
    names = {"np": np, "y": y, "x": x, "c": c}
    reference = eval(case["reference"], names)
    return eval(case["test"], names | {"R": reference}), reference


def as_batch(image, dtype, device="cpu"):
    return torch.tensor(np.atleast_3d(image), dtype=dtype, device=device).permute(2, 0, 1)[None]


def score_errors(case, pair, dtype, device="cpu"):
    test, reference = (as_batch(image, dtype, device) for image in pair)
    scores = {
        "psnr": (pu21_psnr(test, reference), case["pu21"]["psnr"]),
        "psnr_y": (pu21_psnr(pu21_luminance(test), pu21_luminance(reference)), case["pu21"]["psnr_y"]),
        "ssim": (pu21_ssim(test, reference), case["pu21"]["ssim"]),
    }
    for known in case["hdr_vdp"]:
        q = hdr_vdp(test, reference, known["profile"], case["ppd"], native=known["encoding"] == "rgb-native")
        scores[f"{known['profile']} {known['encoding']}"] = q, known["Q"]
        if "Q_JOD" in known:
            scores[f"jod {known['encoding']}"] = q_to_jod(q), known["Q_JOD"]
    values = {name: (ours.item(), float(known)) for name, (ours, known) in scores.items()}
    return {name: 0.0 if ours == known else abs(ours - known) for name, (ours, known) in values.items()}
