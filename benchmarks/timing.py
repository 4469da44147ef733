"""CPU seconds, wall time and peak memory of a program, as the operating system counts them."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    cpu_s: float
    wall_s: float
    peak_gib: float

    def __str__(self) -> str:
        return f"{self.cpu_s:.2f} CPU s, {self.wall_s:.2f} s wall, {self.peak_gib:.2f} GiB"


def time_program(command: Sequence[object], repeats: int = 1) -> Timing:
    """The run with the least CPU time, children included."""
    return min((_time_once([str(part) for part in command]) for _ in range(repeats)), key=lambda run: run.cpu_s)


def _time_once(command: list[str]) -> Timing:
    # Linux counts a parent's memory in its child's peak, so GNU time stands between the two.
    with tempfile.NamedTemporaryFile("r") as report:
        start_s = time.perf_counter()
        timed = ["/usr/bin/time", "-o", report.name, "-f", "%U %S %M", *command]
        subprocess.run(timed, check=True, stdout=subprocess.DEVNULL)
        wall_s = time.perf_counter() - start_s
        user_s, system_s, peak_kib = map(float, report.read().split()[-3:])
    return Timing(user_s + system_s, wall_s, peak_kib / 2**20)
