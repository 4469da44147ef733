"""The shipped network's recipe, from a stored Daylight checkpoint to calibrated weights, at a tiny size."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from scipy.special import expit
from torch.nn import functional

import luxpano
from luxpano.learning.blocks.resnet import WrappingConv
from luxpano.lighting.shipped import shipped_checkpoint
from luxpano.lighting.training.scene_calibration import confidence_notes
from stages import retrain_light
from tests.sky_fixtures import photo_of

ROOT = Path(__file__).parents[2]


def test_the_stage_trains_weights_that_both_commands_take(tmp_path, monkeypatch):
    splits = {"hotel_room": "val", "spruit_sunrise": "val", "dancing_hall": "train", "venice_dawn_1": "train"}
    lines = ["name,split,kind"]
    for (name, split), kind in zip(splits.items(), ["indoor", "outdoor"] * 2, strict=True):
        (tmp_path / f"{name}.hdr").write_bytes((ROOT / f"data/sample/{name}.hdr").read_bytes())
        lines.append(f"{name},{split},{kind}")
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    recipe = yaml.safe_load((ROOT / "recipes/shipped/params.yaml").read_text())
    recipe |= {
        "panoramas": ".",
        "benchmark": False,
        "start": str(ROOT / "tests/stored/1/daylight.safetensors"),
        "calibration_photos": 4,
    }
    recipe["data"] = dict.fromkeys(recipe["data"], 1) | {"height": 128}
    recipe["train"] |= {"steps": 2, "batch_size": 2, "validations": 1, "validation_rows": 4}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    monkeypatch.setattr(retrain_light, "SCRATCH", tmp_path / ".scratch")
    monkeypatch.setattr(sys, "argv", ["retrain_light", str(tmp_path / "recipe.yaml")])
    retrain_light.main()
    weights, photo = (
        tmp_path / "build/scene_light.safetensors",
        photo_of(luxpano.read_hdr(tmp_path / "hotel_room.hdr").pixels),
    )
    assert json.loads((tmp_path / "build/checks.json").read_text())["interval_check"]["scenes"] == 2
    own = luxpano.reconstruct(photo, weights=weights).image.pixels
    scaled = luxpano.estimate(photo, weights=weights, lux=100).image.pixels
    np.testing.assert_allclose(scaled / scaled.mean(), own / own.mean(), rtol=1e-3, atol=1e-6)


def test_an_overconfident_network_is_calibrated():
    rng = np.random.default_rng(0)
    log_odds = rng.uniform(0, 7, 4000)
    right = rng.random(4000) < expit(0.5 * log_odds - 0.5)
    notes = confidence_notes(
        pd.DataFrame({"own": expit(log_odds), "right": right, "scene": np.arange(4000) % 50, "real": True})
    )
    assert notes["confidence"] == pytest.approx([0.5, -0.5], abs=0.15)
    check = notes["confidence_check"]["real"]
    assert check["sure_and_right"] > 0.9 * check["sure"] > 0


def test_the_shipped_weights_carry_their_calibration():
    notes = shipped_checkpoint().notes
    assert all(part["sure_and_right"] >= 0.85 * part["sure"] > 0 for part in notes["confidence_check"].values())
    assert 0.8 < notes["interval_check"]["coverage"] < 0.97


def test_a_wrapping_convolution_has_the_gradient_of_circular_padding():
    layer, features = WrappingConv(2, 3, 5), torch.randn(1, 2, 6, 8, requires_grad=True)
    plain = functional.conv2d(functional.pad(features, (2, 2, 0, 0), "circular"), layer.weight, padding=(2, 0))
    gradients = [torch.autograd.grad(output.square().sum(), features)[0] for output in (layer(features), plain)]
    torch.testing.assert_close(*gradients)
