"""One optimisation step, and the means by which it is made fast on each kind of device."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from luxpano.core.errors import warn
from luxpano.core.limits import keep_freed_memory
from luxpano.learning.processes import rank, world_size
from luxpano.learning.task import Batch, LoopSettings, Task

WARM_UP_SHARE = 0.03
EAGER_STEPS_BEFORE_CAPTURE = 3
# On an H100, compiling takes one or two minutes and saves about 3 ms a step.
STEPS_THAT_REPAY_COMPILING = 40_000


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def rate_factor(settings: LoopSettings, step: int) -> float:
    if settings.schedule == "constant":
        return 1.0
    warm_up = min(1.0, (step + 1) / (WARM_UP_SHARE * settings.steps))
    return warm_up * (1 + math.cos(math.pi * step / settings.steps)) / 2


class Stepper:
    def __init__(self, task: Task, settings: LoopSettings, device: torch.device) -> None:
        self.task, self.settings, self.device = task.to(device), settings, device
        tuned, on_cuda = settings.execution != "plain", device.type == "cuda"
        self.mixed_precision = tuned and has_fast_bfloat16(device)
        self.graphed = tuned and on_cuda and world_size() == 1
        torch.backends.cudnn.benchmark = tuned
        if tuned:
            task.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
            keep_freed_memory()
        for part in task.fixed_parts() if self.mixed_precision else ():
            part.bfloat16()
        self._compiled: list[nn.Module] = []
        long_run = settings.execution == "auto" and on_cuda and settings.steps >= STEPS_THAT_REPAY_COMPILING
        if settings.execution == "compiled" or long_run:
            torch.compiler.reset()  # earlier variants would use up the limit on recompiling
            self._compiled = task.parts_to_compile()
            for part in self._compiled:
                # Module.compile passes over PyTorch's own containers, and compiles their children one by one.
                part.forward = torch.compile(part.forward, dynamic=False)  # type: ignore[method-assign]
        self.losses: nn.Module = task
        if world_size() > 1:
            self.losses = nn.parallel.DistributedDataParallel(task, find_unused_parameters=True)
        self.optimiser = self._optimiser(tuned)
        self._parameters = [parameter for group in self.optimiser.param_groups for parameter in group["params"]]
        self.generator = torch.Generator(device)
        self._eager_steps = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def _optimiser(self, tuned: bool) -> torch.optim.Optimizer:
        groups = [
            {"params": [parameter for parameter in parameters if parameter.requires_grad], "multiple": multiple}
            for parameters, multiple in self.task.parameter_rates()
        ]
        # A graph keeps the address of the rate, so each group holds it in a tensor of its own.
        self._rates = [torch.zeros((), device=self.device) for _ in groups]
        decay = self.settings.weight_decay
        if self.settings.optimiser == "rmsprop":
            # The smoothing and epsilon of Keras, which the sky paper used.
            return torch.optim.RMSprop(
                groups, alpha=0.9, eps=1e-7, weight_decay=decay, capturable=self.graphed, foreach=True
            )
        return torch.optim.AdamW(groups, weight_decay=decay, fused=tuned, capturable=self.graphed)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.mixed_precision, cache_enabled=False)

    def __call__(self, rows: Batch, step: int) -> Batch:
        self.generator.manual_seed(int(np.random.SeedSequence([self.settings.seed, step, rank()]).generate_state(1)[0]))
        for group, rate in zip(self.optimiser.param_groups, self._rates, strict=True):
            lr = self.settings.lr * group["multiple"] * rate_factor(self.settings, step)
            group["lr"] = rate.fill_(lr) if self.graphed else lr
        # Probabilities far from the sun underflow, and processors are very slow on such numbers.
        torch.set_flush_denormal(True)
        try:
            return self._replay(rows) if self.graphed else self._run(rows)
        except Exception as error:  # a missing compiler, or any of the compiler's own faults
            if not self._compiled:
                raise
            warn(f"torch.compile failed ({type(error).__name__}); training goes on without it")
            while self._compiled:
                del self._compiled.pop().forward
            return self(rows, step)
        finally:
            torch.set_flush_denormal(False)

    def _run(self, rows: Batch) -> dict[str, Tensor]:
        with torch.no_grad():
            batch = self.task.make_batch(rows, self.generator)
        self.optimiser.zero_grad()
        with self.autocast():
            losses = self.losses(batch)
        losses["loss"].backward()
        if self.settings.max_gradient_norm is not None:
            nn.utils.clip_grad_norm_(self._parameters, self.settings.max_gradient_norm, foreach=True)
        self.optimiser.step()
        return {name: value.detach().float() for name, value in losses.items()}

    def _replay(self, rows: Batch) -> Batch:
        """A step is thousands of small kernels; as one CUDA graph it costs one launch."""
        if self._eager_steps < EAGER_STEPS_BEFORE_CAPTURE:
            self._eager_steps += 1
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                losses = self._run(rows)
            torch.cuda.synchronize()
            return losses
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            self._graph.register_generator_state(self.generator)
            self._graph_rows = {field: torch.empty_like(values) for field, values in rows.items()}
            self.optimiser.zero_grad()
            with torch.cuda.graph(self._graph):
                self._graph_losses = self._run(self._graph_rows)
        for field, values in rows.items():
            self._graph_rows[field].copy_(values)
        self._graph.replay()
        return self._graph_losses
