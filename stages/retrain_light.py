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
from luxpano.learning.blocks.pretrained import fetch_pretrained, read_pretrained
from luxpano.learning.checkpoints import load_checkpoint, save_checkpoint
from luxpano.learning.shards import Shards
from luxpano.learning.variants import WEIGHTS_NAME, Variant, fit_variant, train_variants
from luxpano.lighting.model.scene_light import SceneLight, SceneLightSettings
from luxpano.lighting.training.scene_calibration import brighten_lights, calibration_notes
from luxpano.lighting.training.scene_data import SceneDataSettings, write_scene_data
from luxpano.lighting.training.scene_task import SceneRecipe, SceneResources, SceneTask
from luxpano.scenes.benchmark import benchmark_scenes
from luxpano.scenes.scene import folder_scenes
from stages.common import SCRATCH, run_stage

RUNS = SCRATCH / "shipped_light"


class Recipe(Settings):
    """Paths are relative to the recipe's file."""

    panoramas: Path
    benchmark: bool = False  # `panoramas` is a copy of the benchmark, whose own list gives the splits
    start: Path | None  # without a checkpoint, the encoder starts from ImageNet's ResNet-18
    output: Path
    data: SceneDataSettings
    pretrain: SceneRecipe | None = None
    train: SceneRecipe
    light_margin_stops: float = Field(0.0, ge=-2, le=2)
    calibration_photos: int = Field(ge=2)  # of each real validation scene


def read_recipe(path: Path) -> Recipe:
    try:
        recipe = Recipe.parse(yaml.safe_load(existing_file(path).read_bytes()), str(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    return recipe.model_copy(update={name: path.parent / value for name, value in recipe if isinstance(value, Path)})


def scene_data(recipe: Recipe) -> tuple[Shards, Shards]:
    """The real scenes and the simulated ones."""
    read_scenes = benchmark_scenes if recipe.benchmark else folder_scenes
    scenes = [scene for scene in read_scenes(recipe.panoramas) if scene.split != "test"]
    inputs = (
        content_digest(*(scene.path for scene in scenes)),
        [(scene.location, scene.split, scene.kind) for scene in scenes],
    )
    key = scratch_key(recipe.data.model_dump(), inputs, code_digest(write_scene_data.__module__))
    data = cached_folder(RUNS / key, lambda folder: write_scene_data(folder, scenes, recipe.data))
    return Shards.open(data / "real"), Shards.open(data / "simulated")


def trained(name: str, settings: SceneRecipe, start: Path, real: Shards, simulated: Shards) -> Path:
    """The checkpoint after one stage of training."""
    resources = SceneResources(existing_file(start), real)
    fit = partial(fit_variant, simulated.where(split="train"), simulated.where(split="val"), resources=resources)
    digest = scratch_key(simulated.folder.parent.name, real.labels, content_digest(start))
    train_variants({name: Variant(SceneTask, settings)}, fit, digest, RUNS, RUNS / name)
    return RUNS / name / name / WEIGHTS_NAME


def pretrained(recipe: Recipe, real: Shards, simulated: Shards) -> Path:
    start = recipe.start or RUNS / "imagenet.safetensors"
    if recipe.start is None:
        torch.manual_seed(0)
        network = SceneLight(SceneLightSettings.model_validate({}))
        network.start_from_resnet18(read_pretrained("resnet18", fetch_pretrained("resnet18")))
        save_checkpoint(start, network)
    return trained("pretraining", recipe.pretrain, start, real, simulated) if recipe.pretrain else start


def write_calibrated(weights: Path, recipe: Recipe, real: Shards, simulated: Shards) -> None:
    checkpoint = load_checkpoint(weights, [SceneLight])
    network, validation = checkpoint.network, [scenes.where(split="val") for scenes in (real, simulated)]
    brighten_lights(network, recipe.light_margin_stops)
    notes = checkpoint.notes | calibration_notes(network, validation[0], validation[1], recipe.calibration_photos)
    notes["panoramas"] = real.where(split="train").column("name").tolist()
    save_checkpoint(recipe.output / "scene_light.safetensors", network, notes, torch.float16)
    write_json(recipe.output / "checks.json", {name: notes[name] for name in ("interval_check", "confidence_check")})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path, nargs="?", default=Path("recipes/shipped/params.yaml"))
    recipe = read_recipe(parser.parse_args().recipe)
    scenes = scene_data(recipe)
    write_calibrated(trained("tuning", recipe.train, pretrained(recipe, *scenes), *scenes), recipe, *scenes)


if __name__ == "__main__":
    run_stage(main)
