"""The shipped network's scenes: real panoramas, and the skies and enclosures that are generated from their parts."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from pydantic import Field

from luxpano.core.errors import InputError
from luxpano.core.parallel import map_scenes
from luxpano.learning.panorama_shards import SkyDataSettings, read_sphere, sky_rows
from luxpano.learning.shards import ShardRow, Shards, write_shards
from luxpano.scenes.scene import Scene
from luxpano.simulation.enclosures.generate import PLACES, generate_enclosure, sky_roughness, surface_detail


class SceneDataSettings(SkyDataSettings):
    """`height` is twice the network's, so that scenes clip before they shrink, as users' photos do."""

    height: int = Field(ge=128, le=1024, multiple_of=128)
    enclosures_train: int = Field(ge=1)
    enclosures_val: int = Field(ge=1)


def write_scene_data(folder: Path, scenes: Sequence[Scene], settings: SceneDataSettings) -> None:
    """FOLDER/real and FOLDER/simulated. Test scenes are not read."""
    scenes = [scene for scene in scenes if scene.split != "test"]
    if unknown := [scene.path for scene in scenes if scene.kind is None]:
        raise InputError(f"{unknown[0]}: is not marked as indoor or outdoor; give the manifest a `kind` column")
    write_shards(folder / "real", map_scenes(partial(_real_row, settings.height), scenes, "Reading panoramas"))
    skies = (
        _row(labels["name"], labels["split"], "sky", False, arrays["hdr"])
        for labels, arrays in sky_rows(scenes, settings)
        if labels["origin"] == "generated"
    )
    real = Shards.open(folder / "real")
    counts = {"train": settings.enclosures_train, "val": settings.enclosures_val}
    enclosures = (_enclosures(real, split, count, settings.seed) for split, count in counts.items())
    write_shards(folder / "simulated", chain(skies, *enclosures))


def _row(name: str, split: str, origin: str, indoor: bool, hdr: np.ndarray) -> ShardRow:
    return {"name": name, "split": split, "origin": origin, "indoor": indoor}, {"hdr": hdr, "indoor": np.array(indoor)}


def _real_row(height: int, scene: Scene) -> ShardRow:
    pixels, _ = read_sphere(scene.path, height)
    if not pixels.any():
        raise InputError(f"{scene.path}: is all black; remove it")
    return _row(scene.name, scene.split, "real", scene.kind != "outdoor", (pixels / pixels.mean()).transpose(2, 0, 1))


def _enclosures(real: Shards, split: str, count: int, seed: int) -> Iterator[ShardRow]:
    """Rooms take their detail from real rooms of the same split, and the others from scenes that show little sky."""
    donors = {indoor: real.where(split=split, indoor=indoor) for indoor in (True, False)}
    roughness = [sky_roughness(_detail(donor)) + 1e-9 for donor in donors[False].parts(1)]
    chances = {True: None, False: np.divide(roughness, sum(roughness))}
    jobs = []
    for number in range(count):
        rng = np.random.default_rng([seed, split == "val", number, 1])
        kind = str(rng.choice(list(PLACES), p=[place.share for place in PLACES.values()]))
        indoor = PLACES[kind].indoor
        donor = donors[indoor].select(rng.choice(len(donors[indoor]), 1, p=chances[indoor]))
        jobs.append((f"{kind}-{split}-{number}", kind, donor, rng))
    yield from map_scenes(partial(_enclosure_row, split), jobs, "Generating enclosures")


def _enclosure_row(split: str, job: tuple[str, str, Shards, np.random.Generator]) -> ShardRow:
    name, kind, donor, rng = job
    hdr = generate_enclosure(kind, _detail(donor), rng).transpose(2, 0, 1)
    return _row(name, split, "enclosure", PLACES[kind].indoor, hdr)


def _detail(scene: Shards) -> np.ndarray:
    return surface_detail(scene.take()["hdr"][0].transpose(1, 2, 0))
