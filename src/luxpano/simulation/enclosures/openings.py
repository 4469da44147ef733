"""Where an enclosure is open to the outside: (H, W) maps from 0 for solid to 1 for open."""

import numpy as np

from luxpano.simulation.enclosures.shell import CEILING, FLOOR, Shell
from luxpano.simulation.skies.atmosphere import fractal_noise, log_uniform


def windows(shell: Shell, height: int, walls: int, rooflights: bool, rng: np.random.Generator) -> np.ndarray:
    """Rows of panes with bars. A few are behind blinds or frosted glass, and pass only part of the light."""
    across_m, up_m, faces = _face_coordinates(shell, height)
    openness = np.zeros(faces.shape, np.float32)
    for face in [*rng.permutation(4)[:walls], *[CEILING] * rooflights]:
        on_face = faces == face
        across, up = across_m[on_face], up_m[on_face]
        storey_m = (
            rng.uniform(3, 12) if face == CEILING else shell.size_m[2] / rng.integers(1, 2 + shell.size_m[2] // 6)
        )
        sill, bar_m = rng.uniform(0, 0.55), rng.uniform(0.3, 1.2)
        pane = (across / log_uniform(rng, 1.5, 9) + rng.random()) % 1 < log_uniform(rng, 0.12, 0.9)
        pane &= (up / storey_m % 1 > sill) & (up / storey_m % 1 < rng.uniform(sill + 0.2, 0.95))
        pane &= (across / bar_m % 1 > 0.08) & (up / bar_m % 1 > rng.uniform(0, 0.1))
        openness[on_face] = pane * min(1, log_uniform(rng, 0.2, 3))
    return openness


def skyline(shell: Shell, height: int, rng: np.random.Generator) -> np.ndarray:
    """No roof, and walls made of buildings or trees of many heights."""
    across_m, up_m, faces = _face_coordinates(shell, height)
    blocks = (across_m // rng.uniform(5, 20) + 16 * faces).astype(int)
    tops = rng.uniform(rng.uniform(0, 0.8), 1, blocks.max() + 1)[blocks]
    if rng.random() < 0.4:
        tops = tops * (1 + 0.2 * fractal_noise(across_m / 60 + faces / 7, up_m / 60, rng, 1.2))
    return ((faces == CEILING) | (up_m > tops * shell.size_m[2]) & (faces != FLOOR)).astype(np.float32)


def leaves(shell: Shell, height: int, rng: np.random.Generator) -> np.ndarray:
    """Gaps in a canopy, more of them overhead."""
    across_m, up_m, faces = _face_coordinates(shell, height)
    tile_m = log_uniform(rng, 25, 120)
    noise = fractal_noise(across_m / tile_m + faces / 7, up_m / tile_m, rng, rng.uniform(0.8, 1.9))
    lowness = np.where(faces == CEILING, 0, 1 - up_m / shell.size_m[2]) * rng.uniform(0, 2)
    gaps = (noise - lowness - rng.uniform(-0.3, 1.7)) * rng.uniform(1.5, 6)
    return (gaps.clip(0, 1) * (faces != FLOOR)).astype(np.float32)


def mouths(shell: Shell, height: int, rng: np.random.Generator) -> np.ndarray:
    """A few large openings, as of a cave or a porch."""
    points_m, faces = shell.seen(height)
    openness = np.zeros(faces.shape, np.float32)
    for _ in range(rng.integers(1, 4)):
        centre_m = shell.exits(0, np.append(rng.normal(0, 1, 2), rng.uniform(0, 0.8)))[0]
        reach_m = shell.size_m * rng.uniform(0.12, 0.6, 3)
        openness[np.linalg.norm((points_m - centre_m) / reach_m, int(rng.choice([2, 8])), axis=-1) < 1] = 1
    return openness * (faces != FLOOR)


def _face_coordinates(shell: Shell, height: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points_m, faces = shell.seen(height)
    x, y, z = np.moveaxis(points_m - shell.low_m, -1, 0).clip(0)
    return np.where(faces < 2, y, x), np.where(faces < FLOOR, z, y), faces
