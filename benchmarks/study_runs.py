"""Run a piece of the sky study one network at a time, on machines that may be lost before the whole piece is done.

    python -m benchmarks.study_runs KEPT RUN ...    # once for each core
    python -m benchmarks.study_runs KEPT && python -m stages.sky_report

Run it in a copy of the project that has run `sky_untrained` with the piece's parameters. A RUN is a name such as
`rec_dog-seed1`; `start:RUN` trains only its Sunpose-Net. Each run's scores go to KEPT/RUN.csv.gz, which is small enough
to commit. Without runs, it gathers those files in place of `sky_evaluate`.

Rows are comparable only if they share one Sunpose-Net, and each kind of CPU trains another. So on a new machine, start
`start:shin`, stop it once .scratch/sky_runs/KEY.unfinished appears, and copy KEPT/sunpose to .scratch/sky_runs/KEY.
"""

import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from luxpano.core.files import atomic_file, atomic_folder
from luxpano.core.scratch import content_digest
from luxpano.learning import sampling
from luxpano.learning.shards import Shards
from luxpano.learning.variants import HISTORY_NAME, fit_variant, train_variants
from luxpano.sky.evaluation import score_runs
from luxpano.sky.study import MAIN_ROW, SkyStudySettings, describe_runs
from stages.common import BUILD, SCRATCH, section
from stages.sky_resources import resources_for
from stages.sky_train import planned_runs

MODELS = SCRATCH / "single_runs"


def train(name, variant):
    sampling.RESIDENT_BYTES_ON_CPU = 2**31  # the same batches, without reading them from disk at each step
    data, resources = Shards.open(BUILD / "sky/data"), resources_for([variant.recipe])
    fit = partial(fit_variant, data.where(split="train"), data.where(split="val"), resources=resources)
    train_variants({name: variant}, fit, content_digest(data.folder), SCRATCH / "sky_runs", MODELS / name)


def train_and_score(name, run):
    train(name, run)
    photos, training = Shards.open(BUILD / "sky/inputs"), Shards.open(BUILD / "sky/data").where(split="train")
    return score_runs({name: run}, MODELS / name, photos, training, SCRATCH / "sky_scores")


def keep(kept, names):
    runs = planned_runs()
    for name in names:
        if name.startswith("start:"):
            train(name, runs[name.removeprefix("start:")].part())
            continue
        scores = train_and_score(name, runs[name]).scores
        with atomic_file(kept / f"{name}.csv.gz") as path:
            scores.to_csv(path, index=False, float_format="%.6g", compression={"method": "gzip", "mtime": 0})


def gather(kept):
    """The figures need the main row's network. So that run must be kept on this kind of CPU."""
    runs = planned_runs()
    main, frames = train_and_score(MAIN_ROW, runs[MAIN_ROW]), []
    for run in runs.values():
        same = next(name for name, other in runs.items() if other.recipe == run.recipe)
        frames.append(pd.read_csv(kept / f"{same}.csv.gz").assign(table=run.table, method=run.row))
    pd.testing.assert_frame_equal(frames[0], main.scores, check_dtype=False, rtol=1e-5)
    history = json.loads((MODELS / MAIN_ROW / MAIN_ROW / HISTORY_NAME).read_bytes())
    notes = describe_runs(section("sky_study", SkyStudySettings), runs)
    notes["histories"] = {MAIN_ROW: [record for record in history if "loss" in record]}
    with atomic_folder(BUILD / "sky/scores") as folder:
        replace(main, scores=pd.concat(frames), notes=notes).write(folder)


if __name__ == "__main__":
    folder, *asked = sys.argv[1:]
    keep(Path(folder), asked) if asked else gather(Path(folder))
