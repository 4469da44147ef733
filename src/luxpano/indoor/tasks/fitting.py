"""Training a variant on a data set of rooms, and fine-tuning it on another."""

from pathlib import Path
from typing import Any

from luxpano.indoor.tasks.indoor_task import describe_data, scale_kind
from luxpano.learning.blocks.fixup_unet import FixupUNet
from luxpano.learning.checkpoints import load_checkpoint
from luxpano.learning.shards import Shards
from luxpano.learning.variants import WEIGHTS_NAME, Trained, Variant, fit_task, fit_variant

FOR_CROPS = "_for_crops"  # ends the name of a data set's larger copy


def open_rooms(folder: Path, recipe: Any) -> Shards:
    """A task that cuts views out of panoramas takes the data set's larger copy, if there is one."""
    larger = folder.with_name(folder.name + FOR_CROPS)
    return Shards.open(larger if getattr(recipe, "fov_deg", (180,))[0] < 180 and larger.exists() else folder)


def fit_rooms(folder: Path, variant: Variant, unfinished: Path, title: str) -> Trained:
    data = open_rooms(folder, variant.recipe)
    return fit_variant(data.where(split="train"), data.where(split="val"), variant, unfinished, title)


def fine_tune(folder: Path, pretrained: Path, variant: Variant, unfinished: Path, title: str) -> Trained:
    """Go on training the variant named `title`, which is in `pretrained`, on a camera's own pictures."""
    data = open_rooms(folder, variant.recipe)
    training, start = data.where(split="train"), load_checkpoint(pretrained / title / WEIGHTS_NAME, [FixupUNet])
    notes = {key: value for key, value in start.notes.items() if key != "training"}
    notes["scale"] = notes["scale"] if scale_kind(training) == "measured" else "simulated"
    notes["data"] += f", then {describe_data(training)}"
    task = variant.task(start.network.requires_grad_())
    return fit_task(task, variant.recipe, training, data.where(split="val"), notes, unfinished, title)
