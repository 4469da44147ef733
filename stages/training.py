"""Starting a training stage in one process, or in several under torchrun."""

import os
import subprocess
import sys
from collections.abc import Callable

from luxpano.core.errors import plain_messages
from stages.common import Compute, run_stage, section


def run_training_stage(main: Callable[[int], None]) -> None:
    """`main` is told how many variants to train side by side."""
    with plain_messages():
        compute = section("compute", Compute)
    if compute.processes > 1 and "RANK" not in os.environ:
        stage = sys.modules["__main__"].__spec__
        assert stage is not None
        torchrun = [
            sys.executable,
            "-m",
            "torch.distributed.run",
            "--standalone",
            f"--nproc-per-node={compute.processes}",
        ]
        raise SystemExit(subprocess.call([*torchrun, "-m", stage.name, *sys.argv[1:]]))
    run_stage(lambda: main(compute.runs_at_once))
