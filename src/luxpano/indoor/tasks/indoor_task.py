"""What the three tasks on rooms share. Each network corrects a plain reading of its input, which is also a baseline."""

from typing import Any, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from luxpano.geometry.sphere import roll_columns, solid_angles_sr
from luxpano.ldr.camera import uniform
from luxpano.learning.blocks.fixup_unet import FixupUNet, FixupUNetSettings, FixupUNetSize
from luxpano.learning.sampling import all_rows
from luxpano.learning.shards import Shards
from luxpano.learning.task import Batch, LoopSettings, Task

RANGE_MARGIN = 1.25


class IndoorSettings(LoopSettings):
    task: str
    network: FixupUNetSize = FixupUNetSize()
    most_noise: float = Field(0.02, ge=0)


class IndoorTask(Task):
    """Rows hold `hdr`, `valid` and `cct_k`. Where they also hold a camera's `photo`, it replaces the made-up input.

    A batch holds the `truth` that is scored, and the corrections that the network should give: `map_target`,
    `scalar_target` or both.
    """

    layout: ClassVar[dict[str, Any]]
    network: Any

    def __init__(self, settings: Any, network: Any = None) -> None:
        super().__init__()
        self.settings = settings
        self.network = network or FixupUNet(FixupUNetSettings(**settings.network.model_dump(), **self.layout))

    @torch.no_grad()
    def fit_to_data(self, training: Shards) -> dict[str, Any]:
        """Stretch the network's outputs so that no target is cut, and return the training mean as a baseline."""
        map_limits, scalars, log_means = [], [], []
        generator = torch.Generator().manual_seed(self.settings.seed)
        for rows in all_rows(training, generator.device):
            batch = self.make_batch(rows, generator)
            map_limits.append(batch.get("map_target", torch.ones(())).abs().max())
            scalars.append(batch.get("scalar_target", torch.zeros(1)))
            logs = batch["truth"].clamp_min(1e-6).log()
            log_means.append(sphere_mean(logs, batch["valid"]) if logs.ndim > 1 else logs)
        scalar = torch.cat(scalars)
        self.network.map_span.fill_(RANGE_MARGIN * max(map_limits))
        self.network.scalar_centre.fill_(scalar.mean())
        self.network.scalar_span.fill_(RANGE_MARGIN * (scalar - scalar.mean()).abs().max())
        notes = {"scale": scale_kind(training), "data": describe_data(training), "height": rows["hdr"].shape[-2]}
        return notes | {"truth_mean": torch.cat(log_means).mean().exp().item()}

    def make_batch(self, rows: Batch, generator: torch.Generator) -> Batch:
        return self.prepare(turn_at_random(rows, generator), generator)

    def prepare(self, rows: Batch, generator: torch.Generator) -> Batch:
        """A batch from scenes at their present headings."""
        raise NotImplementedError

    def test_passes(self, asked: int) -> int:
        """How often each test scene is shown."""
        return asked

    def test_batch(self, rows: Batch, test_pass: int, generator: torch.Generator) -> Batch:
        return self.make_batch(rows, generator)

    def predict(self, batch: Batch) -> Tensor:
        """The network's estimate of `truth`."""
        raise NotImplementedError

    def plain_reading(self, batch: Batch) -> Tensor:
        """The estimate of `truth` that needs no network."""
        raise NotImplementedError


def turn_at_random(rows: Batch, generator: torch.Generator) -> Batch:
    """Give each scene a random heading, and mirror half of them. Photos come back as values from 0 to 1."""
    hdr = rows["hdr"]
    shifts = uniform(hdr, 0, hdr.shape[-1], generator).long()
    mirrored = uniform(hdr, 0, 1, generator) < 0.5
    maps = {name: values / 255 if name == "photo" else values.float() for name, values in rows.items()}
    return {name: roll_columns(torch.where(mirrored, values.flip(-1), values), shifts) for name, values in maps.items()}


def sphere_mean(maps: Tensor, valid: Tensor) -> Tensor:
    """(B,) means over channels and valid pixels, weighted by solid angle."""
    weights = valid * solid_angles_sr(maps)
    return (maps.mean(1, keepdim=True) * weights).sum((1, 2, 3)) / weights.sum((1, 2, 3)).clamp_min(1e-9)


def scale_kind(data: Shards) -> str:
    """One simulated scene is enough to make what a network learns about levels no measurement."""
    return "simulated" if data.column("simulated").any() else "measured"


def describe_data(data: Shards) -> str:
    simulated = int(data.column("simulated").sum())
    counts = {"simulated rooms": simulated, "calibrated real panoramas": len(data) - simulated}
    return " and ".join(f"{count} {kind}" for kind, count in counts.items() if count)
