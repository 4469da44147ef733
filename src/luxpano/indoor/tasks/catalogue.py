"""The fixup U-Net's tasks by name. A new task is one file, and one line here."""

from typing import Any

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike
from luxpano.indoor.tasks.cct import CctTask
from luxpano.indoor.tasks.illuminance import IlluminanceTask
from luxpano.indoor.tasks.indoor_task import IndoorTask
from luxpano.indoor.tasks.luminance import LuminanceTask
from luxpano.learning.blocks.fixup_unet import FixupUNet
from luxpano.learning.checkpoints import load_checkpoint
from luxpano.learning.variants import plan_variant

TASKS: dict[str, type[IndoorTask]] = {"luminance": LuminanceTask, "cct": CctTask, "illuminance": IlluminanceTask}


def load_task(path: PathLike) -> tuple[IndoorTask, dict[str, Any]]:
    """A trained task, and the notes on how it was trained."""
    checkpoint = load_checkpoint(path, [FixupUNet])
    if "task" not in checkpoint.notes.get("training", {}):
        raise InputError(f"{path}: is not a network of the indoor study; give weights from its training stages")
    variant = plan_variant(TASKS, "task", {}, checkpoint.notes["training"], f"{path}: training")
    return variant.task(checkpoint.network).eval(), checkpoint.notes
