"""Training the shipped network: real and simulated scenes, through random cameras, and the light that it must give."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from luxpano.ldr.camera import uniform
from luxpano.ldr.processed_camera import ProcessedCamera
from luxpano.learning.checkpoints import load_checkpoint
from luxpano.learning.network import full_precision
from luxpano.learning.shards import Shards
from luxpano.learning.task import Batch, LoopSettings, Task
from luxpano.lighting.model.daylight import POOLED_PER_WIDTH, Daylight
from luxpano.lighting.model.restoration import Evidence
from luxpano.lighting.model.scene_light import SceneLight, SceneLightSettings
from luxpano.lighting.training.daylight_task import FILMIC_SHARE
from luxpano.lighting.training.scene_losses import scene_losses
from luxpano.lighting.training.scene_photos import photo_and_truth
from luxpano.lighting.training.scene_variation import mix_pairs, vary_scene


class SceneRecipe(LoopSettings):
    """A step takes `batch_size` simulated scenes, and `real_batch_size` real ones, of which half are rooms."""

    real_batch_size: int = Field(4, ge=4, multiple_of=4)
    encoder_lr_share: float = Field(0.3, ge=0)
    enclosure_share: float = Field(0.67, ge=0, le=1)  # of the simulated scenes; the others are open skies
    processed_share: float = Field(0.6, ge=0, le=1)
    tilted_share: float = Field(0.18, ge=0, le=1)  # about half of these become fisheyes or ordinary views
    lambda_position: float = Field(0.15, ge=0)  # of the loss on the sun's place
    dropout: float = Field(0.25, ge=0, lt=1)


@dataclass(frozen=True)
class SceneResources:
    start: Path  # a Daylight or SceneLight checkpoint, which also sets the network's size
    real: Shards


class SceneTask(Task):
    """The stored rows are simulated scenes. Real ones are few, so the task holds them all."""

    recipe_type = SceneRecipe
    network: SceneLight

    def __init__(self, recipe: SceneRecipe, resources: SceneResources) -> None:
        super().__init__()
        self.recipe, self.camera = recipe, ProcessedCamera(filmic_share=FILMIC_SHARE)
        start = load_checkpoint(resources.start, [Daylight, SceneLight]).network
        self.network = SceneLight(SceneLightSettings.parse(start.settings.model_dump(), str(resources.start)))
        self.network.load_state_dict(start.state_dict(), strict=False)
        # The first layers find edges and colours, which need no tuning, and their gradients cost a third of a step.
        for name in ("conv1", "bn1", "layer1"):
            self.network.encoder.get_submodule(name).requires_grad_(False)
        self.network.eval()
        self.room_counts = {}
        for split in ("train", "val"):
            rooms, outdoors = (resources.real.where(split=split, indoor=kind).take()["hdr"] for kind in (True, False))
            self.room_counts[split] = len(rooms)
            self.register_buffer(f"real_{split}", torch.from_numpy(np.concatenate([rooms, outdoors])), persistent=False)

    def train(self, mode: bool = True) -> SceneTask:
        """Batches are small, so the normalisation layers keep the statistics that they came with."""
        self.training = mode
        return self

    def draw_weights(self, training: Shards) -> np.ndarray:
        share = self.recipe.enclosure_share
        return training.shares_to_weights("origin", {"enclosure": share, "sky": 1 - share})

    def parameter_rates(self) -> list[tuple[list[nn.Parameter], float]]:
        return self.network.parameter_rates(self.recipe.encoder_lr_share)

    def make_batch(self, rows: Batch, generator: torch.Generator) -> Batch:
        real, is_room = self._real(generator)
        hdr, indoor = torch.cat([real, vary_scene(rows["hdr"], generator)]), torch.cat([is_room, rows["indoor"]])
        # A photo's place in the batch decides whether it is compressed or tilted.
        order = uniform(hdr, 0, 1, generator).flatten().argsort()
        width, recipe = 2 * self.network.settings.sphere_height, self.recipe
        batch = photo_and_truth(
            hdr[order], indoor[order], self.camera, width, recipe.processed_share, generator, recipe.tilted_share
        )
        chances = uniform(batch["sky"], 0, 1, generator, POOLED_PER_WIDTH * self.network.settings.width).flatten(1)
        dropout = self.recipe.dropout * self.training
        return batch | {"kept": (chances >= dropout) / (1 - dropout)}

    def _real(self, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        split = "train" if self.training else "val"
        scenes, rooms = self.get_buffer(f"real_{split}"), self.room_counts[split]
        draws = torch.rand(self.recipe.real_batch_size, generator=generator, device=scenes.device)
        indoor = torch.arange(len(draws), device=scenes.device) % 4 < 2
        chosen = torch.where(indoor, draws * rooms, rooms + draws * (len(scenes) - rooms)).long()
        hdr = vary_scene(scenes[chosen.clamp_max(len(scenes) - 1)], generator)
        return mix_pairs(hdr, indoor, generator) if self.training else hdr, indoor

    def forward(self, batch: Batch) -> Batch:
        photo = Evidence(*(batch[layer] for layer in Evidence._fields))
        light = self.network(photo, batch["kept"])
        with full_precision(photo.linear):
            losses = scene_losses(light, photo, batch, self.recipe.lambda_position)
        return {"loss": torch.stack(list(losses.values())).sum(), **losses}
