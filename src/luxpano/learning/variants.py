"""Planning many named variants of a study's tasks, and training each at most once."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import torch
from joblib import Parallel, delayed
from pydantic import Field

from luxpano.core.errors import InputError
from luxpano.core.files import atomic_folder, write_json
from luxpano.core.scratch import cached_folder, code_digest, scratch_key
from luxpano.core.settings import overlay
from luxpano.learning.checkpoints import load_checkpoint, save_checkpoint
from luxpano.learning.loop import History, best_record, train
from luxpano.learning.network import Network
from luxpano.learning.processes import best_device, meet, rank, world_size
from luxpano.learning.shards import Shards
from luxpano.learning.task import Task

WEIGHTS_NAME = "weights.safetensors"
HISTORY_NAME = "history.json"
VariantName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w.+-]*$")]  # it also names a folder


@dataclass(frozen=True)
class Variant:
    task_type: type[Task]
    recipe: Any
    start: Path | None = field(default=None, kw_only=True)  # the weights of its task's `shared_start`

    def task(self, *resources: object) -> Any:
        task = self.task_type(self.recipe, *resources)
        if self.start and (part := self.part()):
            task.start_from(load_checkpoint(self.start, [part.task_type.network_type]).network)
        return task

    def part(self) -> Variant | None:
        shared = self.task_type.shared_start(self.recipe)
        return Variant(*shared) if shared else None


@dataclass(frozen=True)
class Trained:
    network: Network
    history: History
    notes: Mapping[str, Any]


# Given a variant, a folder for unfinished state and a title for the progress bar. It must be picklable.
Fit = Callable[[Variant, Path, str], Trained]
_Run = tuple[Path, Variant, str]


def plan_variant(
    tasks: Mapping[str, type[Task]], key: str, shared: Mapping[str, Any], own: Mapping[str, Any], origin: str
) -> Variant:
    """The task that `key` names. It takes from `shared` only what it uses, so another's setting never retrains it."""
    name = own.get(key, shared.get(key))
    if str(name) not in tasks:
        raise InputError(f"{origin}.{key}: is {name!r}; choose one of {', '.join(tasks)}")
    kind = tasks[name].recipe_type
    used = {setting: value for setting, value in shared.items() if setting in kind.model_fields}
    return Variant(tasks[name], kind.parse(overlay(used, own), origin))


def fit_variant(
    training: Shards, validation: Shards, variant: Variant, unfinished: Path, title: str, resources: object = None
) -> Trained:
    task = variant.task(resources)
    return fit_task(task, variant.recipe, training, validation, task.fit_to_data(training), unfinished, title)


def fit_task(
    task: Task, recipe: Any, training: Shards, validation: Shards, notes: dict[str, Any], unfinished: Path, title: str
) -> Trained:
    weights, history = task.draw_weights(training), []
    if pretraining := task.pretraining():
        first = train(
            *pretraining, training, validation, unfinished / "pretraining.pt", weights, f"{title}, first part"
        )
        history = [{"step": record["step"] - first[-1]["step"], "pretraining_loss": record["loss"]} for record in first]
    history += train(task, recipe, training, validation, unfinished / "training.pt", weights, title)
    best = {key: value for key, value in best_record(history, task).items() if key.startswith(("val_", "step"))}
    return Trained(task.network, history, notes | {"validation": best})


def train_variants(
    variants: Mapping[str, Variant], fit: Fit, inputs_digest: str, scratch: Path, output: Path, at_once: int = 1
) -> None:
    """Make OUTPUT/NAME/ with each variant's weights and history.

    A run is kept in `scratch` under a hash of its recipe, of the code that its task and `fit` import, and of
    `inputs_digest`, which stands for all else that `fit` reads. So a new model, score or source retrains nothing.
    Small networks use a machine better side by side, `at_once` of them, than one by one.
    """
    fit_module = getattr(fit, "func", fit).__module__
    setting = (inputs_digest, torch.__version__, best_device().type, world_size())

    def run_folder(variant: Variant) -> Path:
        code = code_digest(fit_module, variant.task_type.__module__)
        return scratch / scratch_key(variant.recipe.model_dump(mode="json"), code, *setting)

    def to_train(variant: Variant, title: str) -> list[_Run]:
        """The runs that lead to this one and are not finished, then itself."""
        if (folder := run_folder(variant)).exists():
            return []
        if part := variant.part():
            started = replace(variant, start=run_folder(part) / WEIGHTS_NAME)
            return [*to_train(part, f"Start of {title}"), (folder, started, title)]
        return [(folder, variant, title)]

    meet()
    chains = [chain for name, variant in variants.items() if (chain := to_train(variant, name))]
    # Runs that start from one another go to one worker, in order. The last of each chain then waits for none.
    first: dict[Path, list[_Run]] = {}
    for chain in chains:
        first.setdefault(chain[0][0], []).extend(chain[:-1] or chain)
    last = {chain[-1][0]: chain[-1:] for chain in reversed(chains) if len(chain) > 1}
    for jobs in (first.values(), reversed(last.values())):
        meet()
        Parallel(at_once if world_size() == 1 else 1, backend="loky", batch_size=1)(
            delayed(_train_in_turn)(fit, runs) for runs in jobs
        )
    if rank() == 0:
        with atomic_folder(output) as folder:
            for name, variant in variants.items():
                shutil.copytree(run_folder(variant), folder / name)
    meet()


def _train_in_turn(fit: Fit, runs: list[_Run]) -> None:
    for folder, variant, title in runs:
        if not folder.exists():
            _train_one(fit, variant, title, folder)
        meet()


def _train_one(fit: Fit, variant: Variant, name: str, destination: Path) -> None:
    unfinished = destination.with_suffix(".unfinished")
    torch.manual_seed(variant.recipe.seed)
    trained = fit(variant, unfinished, name)

    def fill(folder: Path) -> None:
        notes = {"training": variant.recipe.model_dump(mode="json"), **trained.notes}
        save_checkpoint(folder / WEIGHTS_NAME, trained.network, notes)
        write_json(folder / HISTORY_NAME, trained.history)

    meet()
    if rank() == 0:
        cached_folder(destination, fill)
        shutil.rmtree(unfinished, ignore_errors=True)
