"""Time one training step, data synthesis included, as plain eager float32 and on the tuned paths.

python -m benchmarks.training_step MODEL [--executions plain tuned compiled] [--steps 50]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import yaml
from torch.utils.flop_counter import FlopCounterMode

from luxpano.core.settings import overlay
from luxpano.indoor.study import IndoorPlan
from luxpano.learning.bases.sky_task import SkyResources
from luxpano.learning.blocks.pretrained import fetch_pretrained
from luxpano.learning.panorama_shards import SkyDataSettings, write_sky_data
from luxpano.learning.processes import best_device
from luxpano.learning.sampling import RowSampler
from luxpano.learning.shards import Shards, write_shards
from luxpano.learning.step import Stepper
from luxpano.learning.variants import plan_variant
from luxpano.lighting.shipped import SHIPPED_WEIGHTS
from luxpano.lighting.training.scene_data import SceneDataSettings, write_scene_data
from luxpano.lighting.training.scene_task import SceneRecipe, SceneResources, SceneTask
from luxpano.scenes.scene import folder_scenes
from luxpano.sky.models.catalogue import SKY_TASKS
from stages.common import read_params

# A GPU captures its graph after three steps. A CPU is timed by its own clock, which other programs disturb less.
WARM_UP_STEPS, CLOCK = (5, time.perf_counter) if torch.cuda.is_available() else (1, time.process_time)


def sky_task(folder, height, values):
    write_sky_data(folder, [], SkyDataSettings(height=height, generated_train=64, generated_val=0), {})
    variant = plan_variant(SKY_TASKS, "model", values, {}, "benchmark")
    resources = SkyResources({name: fetch_pretrained(name) for name in variant.recipe.pretrained_names()})
    return variant.task(resources), variant.recipe


def shin(folder):
    params = read_params()
    return sky_task(folder, 64, params["scales"]["paper"]["train"] | params["train"])


def shin_quick(folder):
    params = read_params()
    return sky_task(folder, 64, params["scales"]["quick"]["train"] | params["train"] | {"batch_size": 8})


def daylight(folder):
    shipped = read_params()["shipped_sky"]["gpu"]
    return sky_task(folder, shipped["data"]["height"], shipped["train"])


def scene_light(folder):
    """The shipped recipe, on the sample's panoramas."""
    recipe = yaml.safe_load(Path("recipes/shipped/params.yaml").read_bytes())
    few = SceneDataSettings(**dict.fromkeys(recipe["data"], 16) | {"height": recipe["data"]["height"]})
    write_scene_data(folder, folder_scenes(Path("data/sample")), few)
    real = Shards.open(folder / "real")
    for path in (folder / "simulated").iterdir():
        path.rename(folder / path.name)
    settings = SceneRecipe(**recipe["train"])
    return SceneTask(settings, SceneResources(SHIPPED_WEIGHTS, real)), settings


def fixup_unet(folder):
    """The luminance task at 64x128. A step takes as long on noise as on rooms."""
    panoramas = np.random.default_rng(0).lognormal(4, 1.5, (64, 3, 64, 128)).astype(np.float32)
    write_shards(
        folder, (({"simulated": True}, {"hdr": hdr, "valid": np.ones((1, 64, 128), bool)}) for hdr in panoramas)
    )
    params = read_params()
    plan = IndoorPlan.parse(overlay(params["scales"]["paper"]["indoor_train"], params["indoor_train"]), "benchmark")
    task = plan.trainings()["luminance_all"].task()
    task.fit_to_data(Shards.open(folder))
    return task, task.settings


MODELS = {model.__name__: model for model in (shin, shin_quick, daylight, scene_light, fixup_unet)}


def time_steps(build, execution, steps):
    device = best_device()
    with tempfile.TemporaryDirectory() as folder:
        torch.manual_seed(0)
        task, settings = build(Path(folder))
        stepper = Stepper(task.train(), settings.model_copy(update={"execution": execution}), device)
        sampler = RowSampler(Shards.open(Path(folder)), None, settings.batch_size, device)

        def run(numbers):
            start_s = CLOCK()
            loss = [stepper(sampler.rows(0, step), step) for step in numbers][-1]["loss"].item()
            return CLOCK() - start_s, loss

        start_up_s, _ = run(range(WARM_UP_STEPS))
        elapsed_s, loss = run(range(WARM_UP_STEPS, WARM_UP_STEPS + steps))
        line = f"{execution}: {1000 * elapsed_s / steps:.2f} ms a step, warm-up {start_up_s:.1f} s, loss {loss:.3f}"
        if execution == "plain":
            with FlopCounterMode(display=False) as counter:
                counter.mod_tracker.__exit__()  # its hooks cannot follow Grad-CAM's inner backward pass
                run([0])
                counter.mod_tracker.__enter__()
            line += f", {counter.get_total_flops() / 1e9:.0f} GFLOP a step"
        print(line, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--executions", nargs="+", default=["plain", "tuned"])
    parser.add_argument("--steps", type=int, default=50)
    arguments = parser.parse_args()
    print(arguments.model, "on", torch.cuda.get_device_name() if torch.cuda.is_available() else "the CPU")
    for execution in arguments.executions:
        time_steps(MODELS[arguments.model], execution, arguments.steps)


if __name__ == "__main__":
    main()
