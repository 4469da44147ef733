"""From the indoor study's parameters to its variants."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import Field

from luxpano.core.errors import InputError
from luxpano.core.settings import Settings, overlay
from luxpano.indoor.tasks.catalogue import TASKS
from luxpano.learning.variants import Variant, VariantName, plan_variant

ORIGIN = "params.yaml: indoor_train"


class IndoorPlan(Settings):
    """A variant is `common`, then its task's entry in `tasks`, then its own entry. `run` names those in the tables.

    `adapted` names the variants that are fine-tuned for the other camera, with `fine_tuning` laid over them.
    """

    common: dict[str, Any]
    tasks: dict[str, dict[str, Any]] = Field(default_factory=dict)
    variants: dict[VariantName, dict[str, Any]]
    run: list[str] = Field(min_length=1)
    adapted: list[str] = Field(default_factory=list)
    fine_tuning: dict[str, Any] = Field(default_factory=dict)
    seeds: int = Field(1, ge=1)

    def run_names(self, name: str) -> list[str]:
        """A variant's folders, one for each seed."""
        return [f"{name}-seed{seed}" if seed else name for seed in range(self.seeds)]

    def trainings(self) -> dict[str, Variant]:
        return self._seeded({name: self._variant(name) for name in [*self.run, *self.adapted]})

    def fine_tunings(self) -> dict[str, Variant]:
        tunings = {name: self._variant(name, self.fine_tuning) for name in self.adapted}
        if len({variant.task_type for variant in tunings.values()}) < len(tunings):
            raise InputError(f"{ORIGIN}.adapted: names two variants of one task; keep one")
        if any(getattr(variant.recipe, "input", "ldr") != "ldr" for variant in tunings.values()):
            raise InputError(f"{ORIGIN}.adapted: a JPEG is LDR without a scale; name a variant with input: ldr")
        return self._seeded(tunings)

    def _seeded(self, variants: Mapping[str, Variant]) -> dict[str, Variant]:
        return {
            run: replace(variant, recipe=variant.recipe.model_copy(update={"seed": variant.recipe.seed + seed}))
            for name, variant in variants.items()
            for seed, run in enumerate(self.run_names(name))
        }

    def _variant(self, name: str, *changes: Mapping[str, Any]) -> Variant:
        if name not in self.variants:
            raise InputError(f"{ORIGIN}: there is no variant {name!r}; add it to `variants`, or correct the name")
        own = self.variants[name]
        values = overlay(self.common, self.tasks.get(str(own.get("task")), {}), own, *changes)
        return plan_variant(TASKS, "task", {}, values, f"{ORIGIN}.variants.{name}")
