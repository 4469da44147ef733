"""Per-pixel colour (Bolduc et al. 2023, section 5.1): the scene's CCT from a picture of unknown white balance."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from luxpano.indoor.tasks.indoor_task import IndoorSettings, IndoorTask, sphere_mean, turn_at_random
from luxpano.ldr.degradations import GAMMA
from luxpano.ldr.white_balance import SETTINGS, WhiteBalance
from luxpano.learning.task import Batch
from luxpano.photometry.planckian import cct_to_rgb

# Reciprocal temperature is the working unit, because a change of white balance adds to it alike in every pixel.
UNIT_K = 10_000
RECIPROCAL_LIMITS = (UNIT_K / 20_000, UNIT_K / 1500)
FLOOR = 0.002


def _planckian_line() -> tuple[float, float]:
    """Along the Planckian locus, reciprocal temperature is close to a line in the logarithm of red over blue."""
    cct_k = np.geomspace(2500, 10_000, 16)
    red, _, blue = cct_to_rgb(cct_k).T
    slope, intercept = np.polyfit(np.log(red / blue), UNIT_K / cct_k, 1)
    return float(slope), float(intercept)


SLOPE, INTERCEPT = _planckian_line()


class CctTask(IndoorTask):
    recipe_type = IndoorSettings
    layout: ClassVar[dict[str, Any]] = {"inputs": 5, "outputs": 1, "scalar": False}

    def __init__(self, settings: IndoorSettings, network: Any = None) -> None:
        super().__init__(settings, network)
        self.white_balance = WhiteBalance()

    def prepare(self, rows: Batch, generator: torch.Generator) -> Batch:
        hdr = rows["hdr"]
        setting = torch.randint(len(SETTINGS), (len(hdr),), generator=generator, device=hdr.device)
        return self._batch(rows, setting)

    def test_passes(self, asked: int) -> int:
        return len(SETTINGS)

    def test_batch(self, rows: Batch, test_pass: int, generator: torch.Generator) -> Batch:
        """Over the passes, each scene meets each white balance once."""
        setting = (torch.arange(len(rows["hdr"]), device=generator.device) + test_pass) % len(SETTINGS)
        applied = {"white_balance_k": self.white_balance.presets_k, "contrast": self.white_balance.contrasts}
        return self._batch(turn_at_random(rows, generator), setting) | {key: of[setting] for key, of in applied.items()}

    def _batch(self, rows: Batch, setting: Tensor) -> Batch:
        picture = rows["photo"] if "photo" in rows else self.white_balance(rows["hdr"], setting)
        valid = rows["valid"] * (rows["cct_k"] > 0)
        reciprocal = UNIT_K / rows["cct_k"].clamp_min(1)
        target = (reciprocal.clamp(*RECIPROCAL_LIMITS) - _apparent_reciprocal(picture)) * valid
        return {"picture": picture, "valid": valid, "truth": rows["cct_k"], "map_target": target}

    def forward(self, batch: Batch) -> Batch:
        return {"loss": sphere_mean((self._shift(batch["picture"]) - batch["map_target"]) ** 2, batch["valid"]).mean()}

    def predict(self, batch: Batch) -> Tensor:
        picture = batch["picture"]
        return UNIT_K / (_apparent_reciprocal(picture) + self._shift(picture)).clamp(*RECIPROCAL_LIMITS)

    def plain_reading(self, batch: Batch) -> Tensor:
        """The picture's colours, taken at face value."""
        return UNIT_K / _apparent_reciprocal(batch["picture"])

    def _shift(self, picture: Tensor) -> Tensor:
        red, green, blue = _logarithms(picture)
        return self.network(torch.cat([4 * picture - 2, red - blue, 4 * (2 * green - red - blue)], dim=1))[0]


def _logarithms(picture: Tensor) -> tuple[Tensor, ...]:
    return torch.log(picture**GAMMA + FLOOR).split(1, dim=1)


def _apparent_reciprocal(picture: Tensor) -> Tensor:
    red, _, blue = _logarithms(picture)
    return (INTERCEPT + SLOPE * (red - blue)).clamp(*RECIPROCAL_LIMITS)
