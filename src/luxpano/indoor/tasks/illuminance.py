"""Planar illuminance (Bolduc et al. 2023, section 5.1) from a level view that may miss most of the light."""

from typing import Annotated, Any, ClassVar, Literal, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor

from luxpano.geometry.sphere import luminance
from luxpano.geometry.sphere_views import forward_weights_sr, front_hemisphere, perspective_view
from luxpano.indoor.tasks.indoor_task import IndoorSettings, IndoorTask
from luxpano.ldr.camera import uniform
from luxpano.ldr.degradations import Degradation, degrade, linearise, percentile_exposure
from luxpano.learning.task import Batch

FLOOR = 1 / 64
USUAL_SCALE_STOPS = 6.0  # only centres an input: white is near 64 cd/m2 indoors
FieldOfView = Annotated[float, Field(ge=10, le=180)]


class IlluminanceSettings(IndoorSettings):
    """`fov_deg` is the range of vertical fields of view; [180, 180] is the hemisphere, in lat-long form."""

    input: Literal["hdr", "ldr_scale", "ldr"] = "ldr"
    fov_deg: tuple[FieldOfView, FieldOfView] = (120, 120)
    degradation: Degradation = "linear"
    crop_height: int = Field(120, ge=8)

    @model_validator(mode="after")
    def _check_fields_of_view(self) -> Self:
        if self.fov_deg != (180, 180) and not self.fov_deg[0] <= self.fov_deg[1] <= 150:
            raise ValueError("fov_deg must be [180, 180], or a rising pair up to 150")
        return self


class IlluminanceTask(IndoorTask):
    recipe_type = IlluminanceSettings
    layout: ClassVar[dict[str, Any]] = {"inputs": 5, "outputs": 0, "scalar": True}

    def prepare(self, rows: Batch, generator: torch.Generator) -> Batch:
        hdr, settings = rows["hdr"], self.settings
        fov_deg = uniform(hdr, settings.fov_deg[0], settings.fov_deg[1], generator)
        picture, weights_sr = self.view(rows.get("photo", hdr), fov_deg)
        exposure = torch.ones_like(fov_deg)
        if "photo" not in rows:
            exposure = percentile_exposure(picture)
            picture = picture * exposure
            if settings.input != "hdr":
                picture = degrade(picture, settings.degradation, settings.most_noise, generator)
        scale_stops = -exposure.log2() if settings.input != "ldr" else torch.full_like(exposure, USUAL_SCALE_STOPS)
        batch = {"picture": picture, "weights_sr": weights_sr, "scale_stops": scale_stops, "panorama": hdr}
        true_lx = (luminance(hdr) * rows["valid"] * forward_weights_sr(hdr)).sum((1, 2, 3)).clamp_min(1e-6)
        return batch | {"truth": true_lx, "scalar_target": torch.log2(true_lx / self._integral(batch))}

    def view(self, panoramas: Tensor, fov_deg: Tensor) -> tuple[Tensor, Tensor]:
        if self.settings.fov_deg[0] == 180:
            return front_hemisphere(panoramas)
        return perspective_view(panoramas, fov_deg, self.settings.crop_height)

    def forward(self, batch: Batch) -> Batch:
        errors_stops = self._correction_stops(batch) - batch["scalar_target"]
        return {"loss": (errors_stops**2).mean(), "scale_stops": errors_stops.abs().mean()}

    def predict(self, batch: Batch) -> Tensor:
        return self._integral(batch) * self._correction_stops(batch).exp2()

    def plain_reading(self, batch: Batch) -> Tensor:
        """Equation 1 on the input. Where the exposure is withheld, the training scenes' mean stands in for it."""
        return self._integral(batch) * (self.network.scalar_centre.exp2() if self.settings.input == "ldr" else 1)

    def _linear(self, batch: Batch) -> Tensor:
        return linearise(batch["picture"], "linear" if self.settings.input == "hdr" else self.settings.degradation)

    def _integral(self, batch: Batch) -> Tensor:
        """The illuminance if what lies out of view is as bright as the view."""
        weights = batch["weights_sr"] / batch["weights_sr"].sum((2, 3), keepdim=True)
        view_cd_m2 = luminance(self._linear(batch)) * batch["scale_stops"].exp2()
        return (torch.pi * view_cd_m2 * weights).sum((1, 2, 3)).clamp_min(1e-6)

    def _correction_stops(self, batch: Batch) -> Tensor:
        weights = batch["weights_sr"] * batch["weights_sr"][0].numel() / torch.pi
        level = ((batch["scale_stops"] - USUAL_SCALE_STOPS) / 2).expand_as(weights)
        return self.network(torch.cat([torch.log2(self._linear(batch) + FLOOR) / 2 + 1, weights.sqrt(), level], 1))[1]
