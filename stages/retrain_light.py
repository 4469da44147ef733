"""Train the network that `reconstruct` and `estimate` ship with, and fit its confidence and its interval.

python -m stages.retrain_light [RECIPE.yaml]
"""

import argparse
from functools import partial
from pathlib import Path

import torch
import yaml
from pydantic import Field

from luxpano.core.errors import InputError
from luxpano.core.files import existing_file, write_json
from luxpano.core.scratch import cached_folder, code_digest, content_digest, scratch_key
from luxpano.core.settings import Settings
from luxpano.learning.checkpoints import load_checkpoint, save_checkpoint
from luxpano.learning.shards import Shards
from luxpano.learning.variants import WEIGHTS_NAME, Variant, fit_variant, train_variants
from luxpano.lighting.model.scene_light import SceneLight
from luxpano.lighting.training.scene_calibration import brighten_lights, calibration_notes
from luxpano.lighting.training.scene_data import SceneDataSettings, write_scene_data
from luxpano.lighting.training.scene_task import SceneRecipe, SceneResources, SceneTask
from luxpano.scenes.benchmark import benchmark_scenes
from luxpano.scenes.scene import folder_scenes
from stages.common import SCRATCH, run_stage


class Recipe(Settings):
    """Paths are relative to the recipe's file."""

    panoramas: Path
    benchmark: bool = False  # `panoramas` is a copy of the benchmark, whose own list gives the splits
    start: Path
    output: Path
    data: SceneDataSettings
    train: SceneRecipe
    light_margin_stops: float = Field(0.0, ge=-2, le=2)
    calibration_photos: int = Field(ge=2)  # of each real validation scene


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path, nargs="?", default=Path("recipes/shipped/params.yaml"))
    path = parser.parse_args().recipe
    try:
        recipe = Recipe.parse(yaml.safe_load(existing_file(path).read_bytes()), str(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    scratch = SCRATCH / "shipped_light"
    read_scenes = benchmark_scenes if recipe.benchmark else folder_scenes
    scenes = [scene for scene in read_scenes(path.parent / recipe.panoramas) if scene.split != "test"]
    inputs = (
        content_digest(*(scene.path for scene in scenes)),
        [(scene.location, scene.split, scene.kind) for scene in scenes],
    )
    key = scratch_key(recipe.data.model_dump(), inputs, code_digest(write_scene_data.__module__))
    data = cached_folder(scratch / key, lambda folder: write_scene_data(folder, scenes, recipe.data))
    real, simulated = Shards.open(data / "real"), Shards.open(data / "simulated")
    validation, resources = (
        simulated.where(split="val"),
        SceneResources(existing_file(path.parent / recipe.start), real),
    )
    fit = partial(fit_variant, simulated.where(split="train"), validation, resources=resources)
    digest = scratch_key(key, content_digest(resources.start))
    train_variants({"scene_light": Variant(SceneTask, recipe.train)}, fit, digest, scratch, scratch / "latest")
    trained = load_checkpoint(scratch / "latest/scene_light" / WEIGHTS_NAME, [SceneLight])
    brighten_lights(trained.network, recipe.light_margin_stops)
    notes = calibration_notes(trained.network, real.where(split="val"), validation, recipe.calibration_photos)
    names = {"panoramas": real.where(split="train").column("name").tolist()}
    save_checkpoint(
        path.parent / recipe.output / "scene_light.safetensors",
        trained.network,
        trained.notes | names | notes,
        torch.float16,
    )
    write_json(
        path.parent / recipe.output / "checks.json",
        {name: notes[name] for name in ("interval_check", "confidence_check")},
    )


if __name__ == "__main__":
    run_stage(main)
