"""Cross-validate the tuning of the shipped network over the training and validation locations.

    python -m benchmarks.light_folds IDEAS.yaml SCORES.csv [--folds 3] [--recipe recipes/shipped/params.yaml]

IDEAS.yaml maps names to overrides of the recipe's `train`. All start from its pretraining, which sees no real scene's
lights, though its generated scenes borrow their textures. Held-out scenes are photographed by the benchmark's cameras,
which training never draws. Test scenes are not read.
"""

import argparse
import io
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import yaml
from PIL import Image

from luxpano.core.colour import MID_GREY, luminance
from luxpano.core.parallel import map_scenes, workers
from luxpano.geometry import sphere
from luxpano.images.photos import to_codes
from luxpano.learning.checkpoints import load_checkpoint
from luxpano.learning.processes import best_device
from luxpano.lighting.model.daylight import mean_over_views
from luxpano.lighting.model.expansion import srgb_to_linear
from luxpano.lighting.model.restoration import anchored, gather_evidence
from luxpano.lighting.model.scene_light import SceneLight
from luxpano.lighting.training.scene_calibration import VIEWS, brighten_lights
from luxpano.photometry.sun import add_sun
from luxpano.quality.relighting import relighting_scores
from luxpano.quality.spheres import sphere_stops
from luxpano.scenes.benchmark_photos import JPEG_QUALITY, PHOTO_SETS
from stages.retrain_light import pretrained, read_recipe, scene_data, trained

MARGINS_STOPS = (0.0, 0.3, 0.6)
PHOTOS_AT_ONCE = 48


def photos_of(scene):
    """(labels, 8-bit photo, truth) through each of the benchmark's cameras."""
    labels, pixels = scene.labels[0], np.ascontiguousarray(scene.take()["hdr"][0].transpose(1, 2, 0))
    pixels, rng, photos = pixels * (MID_GREY / np.median(luminance(pixels))), np.random.default_rng(0), []
    for photo_set, (kind, cameras) in PHOTO_SETS.items():
        for camera, develop in cameras.items() if labels["indoor"] == (kind == "indoor") else ():
            truth, stream = np.roll(pixels, rng.integers(pixels.shape[1]), 1), io.BytesIO()
            Image.fromarray(to_codes(develop(truth))).save(stream, "JPEG", quality=JPEG_QUALITY)
            line = {"scene": labels["name"], "set": photo_set, "camera": camera}
            photos.append((line, np.array(Image.open(stream)), truth))
    return photos


def score_batch(network, photos):
    lines, *images = zip(*photos, strict=True)
    codes, truth = (torch.tensor(np.stack(each), device=best_device()).permute(0, 3, 1, 2).float() for each in images)
    ldr, width = codes / 255, 2 * network.settings.sphere_height
    photo = gather_evidence(srgb_to_linear(ldr), torch.ones_like(ldr[:, :1]), width)
    light = anchored(mean_over_views(network, photo, VIEWS), photo)
    sky, sun = light.restored(photo), light.sun()
    maps = add_sun(sky, sun.direction, sun.flux(sky)), sphere.resize(truth, width), sphere.resize(ldr, width)
    scores = relighting_scores(*maps) | {"sphere_stops": sphere_stops(*maps)}
    table = pd.DataFrame(lines).assign(**{key: values.cpu().numpy() for key, values in scores.items()})
    return table.assign(error_stops=table["sphere_stops"].where(table["set"] == "indoor", table["relighting_stops"]))


@torch.no_grad()
def score_weights(weights, photos):
    tables, stored = [], load_checkpoint(weights, [SceneLight]).network.to(best_device())
    for margin in MARGINS_STOPS:
        brighten_lights(network := deepcopy(stored), margin)
        for start in range(0, len(photos), PHOTOS_AT_ONCE):
            tables.append(score_batch(network, photos[start : start + PHOTOS_AT_ONCE]).assign(margin_stops=margin))
    return pd.concat(tables)


def cross_validate(settings, start, real, simulated, photos, folds):
    places, tables = np.unique(real.column("location"), return_inverse=True)[1], []
    for fold in range(folds):
        splits = np.where(places % folds == fold, "val", "train").tolist()
        split = replace(real, labels=[row | {"split": name} for row, name in zip(real.labels, splits, strict=True)])
        held_out = set(split.where(split="val").column("name"))
        weights = trained("fold", settings, start, split, simulated)
        tables.append(score_weights(weights, [photo for photo in photos if photo[0]["scene"] in held_out]))
    return pd.concat(tables)


def summary(scores):
    return scores.pivot_table("error_stops", "idea", ["margin_stops", "set"]).round(3).to_string()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ideas", type=Path)
    parser.add_argument("scores", type=Path)
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--recipe", type=Path, default=Path("recipes/shipped/params.yaml"))
    arguments = parser.parse_args()
    recipe = read_recipe(arguments.recipe)
    with workers(-1):
        real, simulated = scene_data(recipe)
        photos = [photo for each in map_scenes(photos_of, real.parts(1), "Photographing") for photo in each]
    start, tables = pretrained(recipe, real, simulated), []
    for name, idea in yaml.safe_load(arguments.ideas.read_bytes()).items():
        settings = recipe.train.parse(recipe.train.model_dump() | idea, name)
        tables.append(cross_validate(settings, start, real, simulated, photos, arguments.folds).assign(idea=name))
    pd.concat(tables).to_csv(arguments.scores, index=False)
    print(summary(pd.concat(tables)))


if __name__ == "__main__":
    main()
