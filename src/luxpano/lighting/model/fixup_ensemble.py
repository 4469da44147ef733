"""The mean of several fixup U-Nets: the network in the `estimate` checkpoints of luxpano 0.1."""

import torch
from pydantic import Field
from torch import Tensor, nn

from luxpano.learning.blocks.fixup_unet import FixupUNet, FixupUNetSettings
from luxpano.learning.network import Network


class FixupEnsembleSettings(FixupUNetSettings):
    members: int = Field(default=1, ge=1, le=16)


class FixupEnsemble(Network):
    name = "fixup_ensemble"
    settings_type = FixupEnsembleSettings

    def __init__(self, settings: FixupEnsembleSettings) -> None:
        super().__init__(settings)
        self.members = nn.ModuleList(FixupUNet(settings) for _ in range(settings.members))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        maps, scalars = zip(*(member(images) for member in self.members), strict=True)
        return torch.stack(maps).mean(0), torch.stack(scalars).mean(0)
