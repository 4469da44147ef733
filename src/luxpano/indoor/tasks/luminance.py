"""Per-pixel luminance (Bolduc et al. 2023, section 5.1): an HDR image at the input's exposure, and that exposure."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from luxpano.geometry.sphere import luminance
from luxpano.indoor.tasks.indoor_task import IndoorSettings, IndoorTask, sphere_mean
from luxpano.ldr.degradations import Degradation, degrade, linearise, percentile_exposure
from luxpano.learning.task import Batch

# Added before logarithms, in units of the clip point, so that noise in the shadows does not rule the loss.
FLOOR = 1 / 16
WELL_EXPOSED = (0.2, 0.9)


class LuminanceSettings(IndoorSettings):
    degradation: Degradation = "all"
    scale_weight: float = Field(0.02, ge=0)


class LuminanceTask(IndoorTask):
    recipe_type = LuminanceSettings
    layout: ClassVar[dict[str, Any]] = {"inputs": 3, "outputs": 3, "scalar": True}

    def prepare(self, rows: Batch, generator: torch.Generator) -> Batch:
        hdr, degradation = rows["hdr"], self.settings.degradation
        if "photo" in rows:
            picture = rows["photo"]
            exposure = _exposure_of_photo(picture, linearise(picture, degradation), hdr)
        else:
            exposure = percentile_exposure(hdr)
            picture = degrade(hdr * exposure, degradation, self.settings.most_noise, generator)
        return {
            "picture": picture,
            "valid": rows["valid"],
            "truth": hdr,
            "map_target": torch.log2((hdr * exposure + FLOOR) / (linearise(picture, degradation) + FLOOR)),
            "scalar_target": -exposure.log2().flatten(),
        }

    def test_passes(self, asked: int) -> int:
        """A turned panorama holds the same pixels, and HDR-VDP is slow."""
        return 1

    def forward(self, batch: Batch) -> Batch:
        gain_stops, scale_stops = self._outputs(batch["picture"])
        pixels = sphere_mean((gain_stops - batch["map_target"]) ** 2, batch["valid"]).mean()
        scale = (scale_stops - batch["scalar_target"]).abs().mean()
        return {"loss": pixels + self.settings.scale_weight * scale, "pixels": pixels, "scale_stops": scale}

    def predict(self, batch: Batch) -> Tensor:
        gain_stops, scale_stops = self._outputs(batch["picture"])
        exposed = (linearise(batch["picture"], self.settings.degradation) + FLOOR) * gain_stops.exp2() - FLOOR
        return exposed.clamp_min(0) * scale_stops.exp2().view(-1, 1, 1, 1)

    def plain_reading(self, batch: Batch) -> Tensor:
        """The input without its gamma, at the training scenes' mean exposure."""
        return linearise(batch["picture"], self.settings.degradation) * self.network.scalar_centre.exp2()

    def _outputs(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        return self.network(4 * picture - 2)


def _exposure_of_photo(photo: Tensor, linear: Tensor, hdr: Tensor) -> Tensor:
    """A camera's exposure is not known, so it is read from the pixels that it exposed well."""
    brightest = photo.amax(1, keepdim=True)
    well_exposed = (brightest > WELL_EXPOSED[0]) & (brightest < WELL_EXPOSED[1])
    stops = torch.log2(luminance(linear).clamp_min(1e-6) / luminance(hdr).clamp_min(1e-6))
    return sphere_mean(stops, well_exposed).exp2().view(-1, 1, 1, 1)
