"""Lamps with a beam and an outline, and how they are set out in rooms, studios and streets."""

from dataclasses import dataclass

import numpy as np

from luxpano.geometry.projections import LatLong
from luxpano.photometry.planckian import cct_to_rgb
from luxpano.simulation.enclosures.shell import Shell
from luxpano.simulation.skies.atmosphere import log_uniform

DOWN = np.array([0, 0, -1.0])
STREET_CCT_K = (1900, 2100, 2700, 3000, 4000, 5000)
INDOOR_CCT_K = (2700, 3000, 3500, 4000, 5000, 6000, 6500)


@dataclass(frozen=True)
class Luminaire:
    position_m: np.ndarray
    axis: np.ndarray
    beam_power: float  # intensity falls as this power of the cosine: 1 is a flat panel, and 30 a spotlight
    spill: float  # the share of the flux that leaves evenly in all directions
    flux: np.ndarray  # RGB
    size_m: tuple[float, float]

    def intensity(self, cosines: np.ndarray) -> np.ndarray:
        """Per steradian, for unit flux."""
        beam = np.maximum(cosines, 0) ** np.float32(self.beam_power) * (self.beam_power + 1) / (2 * np.pi)
        return self.spill / (4 * np.pi) + (1 - self.spill) * beam

    def irradiance(self, points_m: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """Of surfaces, for unit flux. The lamp's own area keeps it finite nearby."""
        offsets_m = points_m - self.position_m.astype(np.float32)
        squares_m2 = np.einsum("...i,...i", offsets_m, offsets_m)
        distances_m = np.sqrt(squares_m2)
        facing = (-np.einsum("...i,...i", offsets_m, normals) / distances_m).clip(0)
        intensity = self.intensity(offsets_m @ self.axis.astype(np.float32) / distances_m)
        return intensity * facing / (squares_m2 + self.size_m[0] * self.size_m[1] / np.pi)

    def paint(self, pixels: np.ndarray, directions: np.ndarray) -> None:
        """Add the lamp as the camera sees it. Its flux is exact, however small it is."""
        distance_m, pixel_rad = np.linalg.norm(self.position_m), np.pi / len(pixels)
        toward = self.position_m / distance_m
        cosine = -toward @ self.axis
        half_rad = np.multiply(self.size_m, [1, max(abs(cosine), self.spill, 0.15)]) / (2 * distance_m)
        near = np.nonzero(directions @ toward.astype("f4") > np.cos(min(1.5, np.hypot(*half_rad) + 2 * pixel_rad)))
        across = np.cross(toward, self.axis + 1e-3) + np.array([1e-6, 0, 0])
        across /= np.linalg.norm(across)
        offsets_rad = np.abs(directions[near] @ np.stack([across, np.cross(toward, across)], 1))
        outline = ((np.maximum(half_rad, 0.3 * pixel_rad) - offsets_rad) / pixel_rad + 0.5).clip(0, 1).prod(1)
        outline_sr = outline @ LatLong(*pixels.shape[:2]).solid_angles_sr()[near[0], 0]
        pixels[near] += np.outer(outline / outline_sr, self.flux * self.intensity(cosine) / distance_m**2)


def room_lamps(shell: Shell, rng: np.random.Generator) -> list[Luminaire]:
    """A grid on the ceiling, loose bulbs, or both. Their flux adds up to about 1."""
    lamps: list[Luminaire] = []
    if has_grid := rng.random() < 0.65:
        columns, rows = np.round(shell.size_m[:2] / (shell.size_m[2] * rng.uniform(0.6, 2))).clip(1, 5).astype(int)
        width_m, length_m = log_uniform(rng, 0.04, 0.6), rng.choice([0, 0, 0.6, 1.2, 1.5])
        beam_power, spill = 1 if length_m else log_uniform(rng, 1, 12), log_uniform(rng, 0.01, 0.7)
        flux, level_m = _colour(INDOOR_CCT_K, rng) / (columns * rows), shell.high_m[2] * rng.uniform(0.6, 0.95)
        for cell in np.ndindex(columns, rows):
            place_m = shell.low_m[:2] + shell.size_m[:2] * (np.add(cell, 0.5) / (columns, rows))
            size_m = (max(length_m, width_m), width_m)
            if rng.random() < 0.85:
                lamps.append(Luminaire(np.append(place_m, level_m), DOWN, beam_power, spill, flux, size_m))
    for _ in range(rng.integers(0, 3) if has_grid and lamps else rng.integers(1, 6)):
        flux, size_m = _colour(INDOOR_CCT_K, rng) * log_uniform(rng, 0.05, 0.6), (log_uniform(rng, 0.03, 0.5),) * 2
        lamps.append(Luminaire(_somewhere(shell, rng), DOWN, 1, rng.uniform(0.3, 1), flux, size_m))
    return lamps


def studio_lamps(shell: Shell, rng: np.random.Generator) -> list[Luminaire]:
    """Softboxes and spotlights, most of them aimed near the camera."""
    lamps = []
    for _ in range(rng.integers(1, 5)):
        position_m, beam_power = _somewhere(shell, rng), max(1, log_uniform(rng, 0.4, 25))
        axis = rng.normal(0, log_uniform(rng, 0.2, 3), 3) + 0.3 * DOWN - position_m
        flux = _colour(INDOOR_CCT_K[-3:], rng) * log_uniform(rng, 0.1, 1)
        flux *= np.exp(rng.normal(0, 1, 3) * (rng.random() < 0.1))
        size_m = (log_uniform(rng, 0.3, 1.5) / beam_power**0.6,) * 2
        lamps.append(Luminaire(position_m, axis / np.linalg.norm(axis), beam_power, 0.01, flux, size_m))
    return lamps


def street_lamps(shell: Shell, rng: np.random.Generator) -> list[Luminaire]:
    """Lanterns on posts or walls, mostly of one kind, and a few floodlights that point anywhere."""
    lamps, usual = [], _colour(STREET_CCT_K, rng)
    level_m, spill = shell.high_m[2] * rng.uniform(0.15, 0.7), log_uniform(rng, 0.05, 1.5)
    on_walls = rng.random() < 0.3
    for _ in range(round(log_uniform(rng, 1, 24))):
        position_m = np.append(_somewhere(shell, rng)[:2], level_m * rng.uniform(0.7, 1.2))
        if on_walls:
            position_m[0] = rng.choice([shell.low_m[0] + 0.7, shell.high_m[0] - 0.7])
        flux = (usual if rng.random() < 0.75 else _colour(STREET_CCT_K, rng)) * log_uniform(rng, 0.3, 1)
        size_m, axis = (log_uniform(rng, 0.15, 0.7),) * 2, rng.normal(0, 1, 3) + DOWN
        if rng.random() < 0.2:
            lamps.append(Luminaire(position_m, axis / np.linalg.norm(axis), rng.uniform(1, 8), 0.03, flux, size_m))
        else:
            lamps.append(Luminaire(position_m, DOWN, 0.5, min(spill, 1), flux, size_m))
    return lamps


def _colour(ccts_k: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return cct_to_rgb(rng.choice(ccts_k)).clip(0.02)


def _somewhere(shell: Shell, rng: np.random.Generator) -> np.ndarray:
    """Off the walls, at least a metre from the camera, and seldom much lower."""
    while np.linalg.norm(position_m := shell.low_m + shell.size_m * rng.uniform((0.06, 0.06, 0.3), 0.94)) < 1:
        pass
    return position_m
