"""Radiance's scene language, and its ray tracer."""

import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from luxpano.core.errors import needs_extra

# Radiance works in watts. Its three channels never mix, so they are Rec.709 here because the inputs are.
LUMENS_PER_WATT = 179.0


@dataclass(frozen=True)
class Rectangle:
    """It faces along `across` x `along`. Metres."""

    corner: np.ndarray
    across: np.ndarray
    along: np.ndarray

    @property
    def normal(self) -> np.ndarray:
        return np.cross(self.across, self.along) / self.area_m2

    @property
    def area_m2(self) -> float:
        return float(np.linalg.norm(self.across) * np.linalg.norm(self.along))

    def point(self, u: ArrayLike, v: ArrayLike) -> np.ndarray:
        return self.corner + np.multiply.outer(u, self.across) + np.multiply.outer(v, self.along)

    def part(self, left: float, right: float, bottom: float, top: float, lift_m: float = 0.0) -> Rectangle:
        """The piece between these fractions of the two sides, moved `lift_m` along the normal."""
        corner = self.point(left, bottom) + lift_m * self.normal
        return Rectangle(corner, (right - left) * self.across, (top - bottom) * self.along)

    def polygon(self, material: str) -> str:
        return primitive(material, "polygon", "face", self.point([0, 1, 1, 0], [0, 0, 1, 1]))


def box_faces(low: ArrayLike, high: ArrayLike, inward: bool = False) -> list[Rectangle]:
    """Bottom, top, then four sides whose `along` points up."""
    corner = np.asarray(low, float)
    x, y, z = np.diag(np.asarray(high) - corner)
    faces = [(0 * x, y, x), (z, x, y), (0 * x, x, z), (x, y, z), (x + y, -x, z), (y, -y, z)]
    if inward:
        return [Rectangle(corner + offset + across, -across, along) for offset, across, along in faces]
    return [Rectangle(corner + offset, across, along) for offset, across, along in faces]


def primitive(modifier: str, kind: str, name: str, reals: ArrayLike = (), strings: Iterable[object] = ()) -> str:
    words, numbers = [str(word) for word in strings], [f"{number:.8g}" for number in np.ravel(reals)]
    return f"{modifier} {kind} {name} {len(words)} {' '.join(words)} 0 {len(numbers)} {' '.join(numbers)}\n"


class Tracer:
    """A scene compiled in `folder`, which also holds any function files that it names."""

    def __init__(self, scene: str, folder: Path) -> None:
        self.folder = folder
        (folder / "scene.oct").write_bytes(self._run("oconv", ["-w", "-f", "-"], scene.encode()))

    def trace(self, origin: np.ndarray, directions: np.ndarray, options: str, columns: int = 3) -> np.ndarray:
        """One row of rtrace's output for each of (N, 3) directions. `-u-` fixes its random numbers."""
        rays = np.hstack([np.broadcast_to(origin, directions.shape), directions])
        output = self._run("rtrace", ["-h", "-w", "-u-", "-fdd", *options.split(), "scene.oct"], rays.tobytes())
        return np.frombuffer(output).reshape(-1, columns)

    def _run(self, program: str, arguments: list[str], standard_input: bytes) -> bytes:
        with needs_extra("pipeline"):
            from pyradiance import BINPATH
        environment = os.environ | {"RAYPATH": os.pathsep.join([".", str(BINPATH.parent / "lib")])}
        command = [BINPATH / program, *arguments]
        return subprocess.run(
            command, input=standard_input, stdout=subprocess.PIPE, cwd=self.folder, env=environment, check=True
        ).stdout
