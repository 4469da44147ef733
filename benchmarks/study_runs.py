"""Train and score single runs of the sky study, for a machine that may be lost before a whole piece is done.

    python -m benchmarks.study_runs QUEUE KEPT

Run it in a copy of the project whose `sky_untrained` stage is up to date, once for each core. QUEUE is a text file of
run names, such as `rec_dog-seed1`; `start:NAME` trains only that run's Sunpose-Net. Each run's scores go to
KEPT/NAME.csv.gz, small enough to commit. The stages find the runs themselves in .scratch/.
"""

import sys
import time
from functools import partial
from pathlib import Path

from luxpano.core.files import atomic_file
from luxpano.core.scratch import content_digest
from luxpano.learning import sampling
from luxpano.learning.shards import Shards
from luxpano.learning.variants import fit_variant, train_variants
from luxpano.sky.evaluation import score_runs
from luxpano.sky.study import SkyStudySettings, plan_runs
from stages.common import BUILD, SCRATCH, section, section_values
from stages.sky_resources import resources_for


def main(queue, kept):
    sampling.RESIDENT_BYTES_ON_CPU = 2**31  # the same batches, without reading them from disk at each step
    data, photos = Shards.open(BUILD / "sky/data"), Shards.open(BUILD / "sky/inputs")
    study = section("sky_study", SkyStudySettings).model_copy(update={"only": ()})
    runs = plan_runs(study, section_values("train"), data.notes["folds"])
    training, digest = data.where(split="train"), content_digest(data.folder)
    fit = partial(fit_variant, training, data.where(split="val"), resources=resources_for([runs["shin"].recipe]))
    models, done = SCRATCH / f"models-{queue.name}", set()
    while name := next((name for name in queue.read_text().split() if name not in done), None):
        run, start_s = runs[name.removeprefix("start:")], time.monotonic()
        train_variants({name: run if name in runs else run.part()}, fit, digest, SCRATCH / "sky_runs", models)
        if name in runs:
            scores = score_runs({name: run}, models, photos, training, SCRATCH / "sky_scores").scores
            with atomic_file(kept / f"{name}.csv.gz") as path:
                scores.to_csv(path, index=False, float_format="%.6g", compression={"method": "gzip", "mtime": 0})
        print(f"Finished {name} in {(time.monotonic() - start_s) / 60:.1f} minutes", flush=True)
        done.add(name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
