"""What the training loop needs to know about a model and its job."""

from typing import Any, ClassVar, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from luxpano.core.settings import Settings
from luxpano.learning.network import Network
from luxpano.learning.shards import Shards

Batch = dict[str, Tensor]


class LoopSettings(Settings):
    steps: int = Field(ge=1)
    batch_size: int = Field(ge=1)
    lr: float = Field(gt=0)
    optimiser: Literal["adam", "rmsprop"] = "adam"
    schedule: Literal["cosine", "constant"] = "cosine"
    weight_decay: float = Field(0.0, ge=0)
    max_gradient_norm: float | None = Field(None, gt=0)
    seed: int = Field(0, ge=0)
    validations: int = Field(4, ge=1)
    validation_rows: int = Field(128, ge=1)
    # "plain" is eager float32 with PyTorch's defaults; "compiled" adds torch.compile to "tuned" on any device.
    execution: Literal["auto", "plain", "tuned", "compiled"] = "auto"


class Task(nn.Module):
    """A network with its inputs and losses. Every parameter that requires a gradient is trained.

    On CUDA a whole step is replayed as a graph. So shapes are fixed, randomness comes from the given generator,
    constants live in buffers, and nothing waits for the host (`.item()`, mask indexing, branching on a tensor).
    """

    recipe_type: ClassVar[type[Any]]
    network_type: ClassVar[type[Any]]
    chosen_by: ClassVar[str] = "loss"  # what `validate` reports that picks the best checkpoint; lower is better
    network: Any

    @classmethod
    def shared_start(cls, recipe: Any) -> tuple[type[Task], LoopSettings] | None:
        """A task and recipe that give part of the network. It is trained once for all variants that name it."""
        return None

    def start_from(self, part: Network) -> None:
        raise NotImplementedError

    def fit_to_data(self, training: Shards) -> dict[str, Any]:
        """Take from the training set what is not learned step by step. Gives notes for the checkpoint."""
        return {"data": training.notes}

    def draw_weights(self, training: Shards) -> np.ndarray | None:
        """Each row's chance of being drawn, if they are not all equal."""
        return None

    def pretraining(self) -> tuple[Task, LoopSettings] | None:
        """A task that trains part of the network first."""
        return None

    def make_batch(self, rows: Batch, generator: torch.Generator) -> Batch:
        """Turn stored rows into inputs and targets, on their device, in float32."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Batch:
        """Scalars to log. The one named `loss` is minimised. This runs under mixed precision."""
        raise NotImplementedError

    def validate(self, batch: Batch) -> Batch:
        """Scalars that are means over the batch. This runs in evaluation mode."""
        return self(batch)

    def parameter_rates(self) -> list[tuple[list[nn.Parameter], float]]:
        """Groups of parameters, each with its multiple of the learning rate."""
        return [(list(self.parameters()), 1.0)]

    def fixed_parts(self) -> list[nn.Module]:
        """Those that never learn and only run under mixed precision, so that their weights are converted once."""
        return []

    def parts_to_compile(self) -> list[nn.Module]:
        return [self]
