"""Train the indoor study's variants, then fine-tune some for the other camera."""

from functools import partial
from pathlib import Path

from luxpano.core.scratch import content_digest
from luxpano.indoor.study import IndoorPlan
from luxpano.indoor.tasks.fitting import fine_tune, fit_rooms
from luxpano.learning.variants import train_variants
from stages.common import BUILD, SCRATCH, section
from stages.training import run_training_stage


def main(at_once: int) -> None:
    plan = section("indoor_train", IndoorPlan)
    variants, fine_tunings = plan.trainings(), plan.fine_tunings()
    rooms, pairs = BUILD / "indoor/data/calibrated", BUILD / "indoor/data/other_camera"
    scratch, trained = SCRATCH / "indoor_runs", BUILD / "indoor/models/trained"
    train_variants(variants, partial(fit_rooms, rooms), content_digest(*_copies(rooms)), scratch, trained, at_once)
    inputs = content_digest(*_copies(pairs), *(trained / name for name in fine_tunings))
    tune = partial(fine_tune, pairs, trained)
    train_variants(fine_tunings, tune, inputs, scratch, BUILD / "indoor/models/tuned", at_once)


def _copies(data: Path) -> list[Path]:
    return sorted(data.parent.glob(f"{data.name}*"))


if __name__ == "__main__":
    run_training_stage(main)
