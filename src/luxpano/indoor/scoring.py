"""Score a trained fixup U-Net, and the baselines that need none, on held-out scenes."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from luxpano.indoor.tasks.indoor_task import IndoorTask
from luxpano.learning.processes import best_device
from luxpano.learning.results import Result
from luxpano.learning.sampling import ROWS_AT_ONCE, to_device
from luxpano.learning.shards import Shards
from luxpano.learning.task import Batch

# (B,) values for each estimate of a batch's truth. The first is the error by which examples are ranked.
Score = Callable[[Tensor, Batch], Batch]

EXAMPLE_PERCENTILES = np.array([10, 50, 90])
MOST_EXAMPLE_CANDIDATES = 128


@torch.no_grad()
def score_task(
    task: IndoorTask, notes: dict[str, Any], score: Score, test: Shards, passes: int = 1, use_photos: bool = True
) -> Result:
    """Each pass shows every scene at another heading. Every network meets the same headings."""
    task.to(best_device())
    frames: list[pd.DataFrame] = []
    candidates: list[Batch] = []
    for part, number, batch in _batches(task, test, passes, use_photos):
        estimates = {"network": task.predict(batch), "plain": task.plain_reading(batch)}
        if "truth_mean" in notes:
            estimates["training_mean"] = torch.full_like(batch["truth"], notes["truth_mean"])
        scores = {method: score(estimate, batch) for method, estimate in estimates.items()}
        for method, values in scores.items():
            columns = {key: value.cpu().numpy() for key, value in values.items()}
            frames.append(
                pd.DataFrame(
                    {
                        "scene": part.column("name"),
                        "location": part.column("location"),
                        "pass": number,
                        "method": method,
                    }
                    | columns
                )
            )
        if number == 0 and len(candidates) * ROWS_AT_ONCE < MOST_EXAMPLE_CANDIDATES:
            candidates.append(
                batch | {"estimate": estimates["network"], "error": next(iter(scores["network"].values()))}
            )
    fields = {key: torch.cat([batch[key] for batch in candidates]).cpu().numpy() for key in candidates[0]}
    chosen = np.argsort(fields["error"])[EXAMPLE_PERCENTILES * len(fields["error"]) // 100]
    examples = {key: values[chosen] for key, values in fields.items()} | {"percentile": EXAMPLE_PERCENTILES}
    return Result(pd.concat(frames, ignore_index=True), examples, notes)


def _batches(task: IndoorTask, test: Shards, passes: int, use_photos: bool) -> Iterator[tuple[Shards, int, Batch]]:
    generator = torch.Generator(best_device())
    for place, part in enumerate(test.parts(ROWS_AT_ONCE)):
        rows = to_device(part.take(), generator.device)
        rows = {field: values for field, values in rows.items() if use_photos or field != "photo"}
        for number in range(task.test_passes(passes)):
            generator.manual_seed(number * len(test) + place * ROWS_AT_ONCE)
            yield part, number, task.test_batch(rows, number, generator)
