"""Score every indoor network and its baselines on the test scenes."""

import json
from dataclasses import replace

import pandas as pd
from pydantic import Field

from luxpano.core.files import atomic_folder, write_json
from luxpano.core.progress import track
from luxpano.core.settings import Settings
from luxpano.core.spreadsheets import write_csv
from luxpano.indoor.scores import SCORES
from luxpano.indoor.scoring import score_task
from luxpano.indoor.study import IndoorPlan
from luxpano.indoor.tasks.catalogue import load_task
from luxpano.indoor.tasks.fitting import open_rooms
from luxpano.learning.results import training_curves
from luxpano.learning.variants import HISTORY_NAME, WEIGHTS_NAME
from stages.common import BUILD, run_stage, section


class Evaluation(Settings):
    headings: int = Field(ge=1)


def main() -> None:
    plan, headings = section("indoor_train", IndoorPlan), section("indoor_evaluate", Evaluation).headings
    rooms, pairs = BUILD / "indoor/data/calibrated", BUILD / "indoor/data/other_camera"
    trained, tuned = BUILD / "indoor/models/trained", BUILD / "indoor/models/tuned"
    compared = list(dict.fromkeys(plan.run))
    jobs = [(trained, name, rooms, True, "test") for name in compared]
    for name in plan.adapted:
        jobs += [
            (trained, name, pairs, False, "pretrained_ldr"),
            (trained, name, pairs, True, "pretrained_jpeg"),
            (tuned, name, pairs, True, "tuned_jpeg"),
        ]
    with atomic_folder(BUILD / "indoor/scores") as folder:
        for models, name, data, use_photos, case in track(jobs, "Scoring"):
            by_seed = []
            for run in plan.run_names(name):
                task, notes = load_task(models / run / WEIGHTS_NAME)
                test = open_rooms(data, task.settings).where(split="test")
                by_seed.append(score_task(task, notes, SCORES[task.settings.task], test, headings, use_photos))
            scores = pd.concat(result.scores.assign(seed=seed) for seed, result in enumerate(by_seed))
            replace(by_seed[0], scores=scores).write(folder / name / case)
        histories = {name: json.loads((trained / name / HISTORY_NAME).read_bytes()) for name in compared}
        write_json(folder / "variants.json", {"compared": compared, "adapted": plan.adapted})
        write_csv(folder / "losses.csv", training_curves(histories))


if __name__ == "__main__":
    run_stage(main)
