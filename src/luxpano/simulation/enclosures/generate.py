"""Generated panoramas of enclosed places: rooms, halls, studios, streets by day and night, woods and shelters.

Each is a box with openings and lamps, painted with the fine detail of a real panorama. Nothing in it casts a shadow,
but the light balances: what the lamps and the openings give is what the surfaces show.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from luxpano.core.colour import luminance
from luxpano.geometry import sphere
from luxpano.geometry.projections import LatLong
from luxpano.photometry.sun import split_sun
from luxpano.simulation.enclosures import luminaires, openings
from luxpano.simulation.enclosures.shell import FLOOR, INWARD_NORMALS, Shell, diffuse_irradiance, sunlit_share
from luxpano.simulation.skies.atmosphere import log_uniform
from luxpano.simulation.skies.generate import generate_sky

GLARE_SIGMAS_DEG = np.array([0.7, 1.5, 3.2, 7, 15])
DETAIL_ROWS = 8


@dataclass(frozen=True)
class Place:
    share: float
    indoor: bool
    smallest_m: tuple[float, float, float]
    largest_m: tuple[float, float, float]
    wall_albedos: tuple[float, float]
    floor_albedos: tuple[float, float]
    log_tint: tuple[float, float, float] = (0, 0, 0)


PLACES = {
    "room": Place(0.24, True, (3, 3.5, 2.4), (9, 12, 4.5), (0.1, 0.9), (0.05, 0.6)),
    "hall": Place(0.16, True, (8, 10, 3.5), (30, 50, 12), (0.05, 0.8), (0.04, 0.45)),
    "studio": Place(0.06, True, (4, 5, 2.8), (10, 14, 5), (0.05, 0.9), (0.03, 0.9)),
    "black studio": Place(0.04, True, (4, 5, 2.8), (10, 14, 5), (0.008, 0.06), (0.1, 0.9)),
    "night": Place(0.2, False, (6, 25, 6), (90, 120, 22), (0.04, 0.6), (0.03, 0.3)),
    "street": Place(0.11, False, (4, 15, 7), (50, 90, 25), (0.08, 0.65), (0.05, 0.35)),
    "wood": Place(0.13, False, (10, 10, 5), (45, 45, 16), (0.03, 0.35), (0.03, 0.25), (0, 0.2, -0.6)),
    "shelter": Place(0.06, False, (4, 5, 2.6), (20, 30, 9), (0.03, 0.6), (0.03, 0.35)),
}


def surface_detail(pixels: np.ndarray) -> np.ndarray:
    """The logarithm of a panorama without its lights and its broad shading, as a stand-in for reflectance."""
    level = luminance(pixels) + 1e-20
    dimmed = pixels * np.minimum(1, np.quantile(level, 0.88) / level)[..., None]
    logs = np.log(dimmed + 0.03 * np.median(level)).astype(np.float32)
    broad = sphere.blur(torch.from_numpy(logs).permute(2, 0, 1), 180 / DETAIL_ROWS)
    return logs - broad.permute(1, 2, 0).numpy()


def sky_roughness(detail: np.ndarray) -> float:
    """Little for an open sky, whose detail makes a poor wall."""
    return float(np.median(np.abs(np.diff(detail[len(detail) // 6 : len(detail) * 2 // 5, :, 1], axis=1))))


def generate_enclosure(kind: str, detail: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(H, 2H, 3) in relative units, at the size of `detail`. H is a multiple of 16."""
    place, height = PLACES[kind], len(detail)
    size_m = np.exp(rng.uniform(np.log(place.smallest_m), np.log(place.largest_m)))
    eye_m = np.append(size_m[:2] * rng.uniform(0.2, 0.8, 2), rng.uniform(1.1, 1.7))
    shell = Shell(-eye_m.astype(np.float32), (size_m - eye_m).astype(np.float32))
    openness, lamps = _furnished(kind, shell, height, rng)
    if not lamps and not openness.any():
        return generate_enclosure(kind, detail, rng)
    points_m, faces = shell.seen(height)
    normals, albedo = INWARD_NORMALS[faces], _albedo(place, faces, detail, rng)

    irradiance = np.zeros_like(albedo)
    if lamps:
        by_lamp = np.dstack([lamp.irradiance(points_m[::2, ::2], normals[::2, ::2]) for lamp in lamps])
        irradiance += cv2.resize((by_lamp @ [lamp.flux for lamp in lamps]).astype("f4"), faces.shape[::-1])
    outside = sky = np.zeros_like(albedo)
    if openness.any():
        outside = generate_sky(height, rng).pixels
        if lamps:
            # How the mean light from outside compares with the lamps'.
            ratio = log_uniform(rng, 0.001, 0.15) if kind == "night" else log_uniform(rng, 0.15, 12)
            outside *= ratio * irradiance.mean() / (np.pi * outside.mean() * max(openness.mean(), 0.01))
        if kind == "night":
            # A day's sky without its sun stands in for a town's glow.
            outside = np.minimum(outside, 6 * np.median(outside)) * np.exp(
                rng.normal(0.1, 0.3) * np.array([1, 0, -1], np.float32)
            )
        parts = split_sun(torch.from_numpy(outside).permute(2, 0, 1)[None].float())
        sky, sun = parts.sky[0].permute(1, 2, 0).contiguous().numpy(), parts.direction[0].numpy()
        sunlit = sunlit_share(shell, points_m, openness, sun) * (normals @ sun).clip(0)
        # Leaves face every way, and let light through.
        sunlit += (kind == "wood") * (faces != FLOOR) * rng.uniform(0.02, 0.3) * openness.mean() ** 0.5
        irradiance += sunlit[..., None] * parts.flux.flatten().numpy()
    reflecting = albedo * (1 - openness[..., None]) / np.pi
    irradiance += diffuse_irradiance(shell, reflecting * irradiance, albedo, openness, sky)
    pixels = (reflecting * irradiance + openness[..., None] * outside).astype(np.float32)
    directions = LatLong(height, 2 * height).directions().astype(np.float32)
    for lamp in lamps:
        lamp.paint(pixels, directions)
    return _photographed(pixels, rng)


def _furnished(
    kind: str, shell: Shell, height: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[luminaires.Luminaire]]:
    closed = np.zeros((height, 2 * height), np.float32)
    if kind.endswith("studio"):
        return closed, luminaires.studio_lamps(shell, rng)
    if kind == "wood":
        return openings.leaves(shell, height, rng), []
    if kind == "shelter":
        return openings.mouths(shell, height, rng), []
    if kind in ("night", "street"):
        return openings.skyline(shell, height, rng), luminaires.street_lamps(shell, rng) if kind == "night" else []
    by_day = rng.random() < 0.75
    panes = openings.windows(shell, height, int(rng.integers(1, 4)), kind == "hall" and rng.random() < 0.35, rng)
    needs_lamps = not by_day or panes.mean() < 1e-3 or rng.random() < 0.5
    return panes * by_day, luminaires.room_lamps(shell, rng) if needs_lamps else []


def _albedo(place: Place, faces: np.ndarray, detail: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    levels = log_uniform(rng, *place.wall_albedos) * np.exp(rng.normal(0, 0.1 if rng.random() < 0.6 else 0.6, 6))
    levels[FLOOR] = log_uniform(rng, *place.floor_albedos)
    # Dark paint is more often coloured than light paint.
    tints = (rng.normal(0.15, 0.3, (6, 1)) * [1, 0, -1] + rng.normal(0, 0.08, (6, 3))) * (1 - levels[:, None]).clip(0)
    tints[:FLOOR] = 0.8 * tints[0] + 0.2 * tints[:FLOOR]
    texture = np.exp(rng.uniform(0.5, 1) * np.roll(detail, rng.integers(detail.shape[1]), 1))
    return np.minimum(
        (levels[:, None] * np.exp(tints + place.log_tint)).astype(np.float32)[faces] * texture / texture.mean(), 0.9
    )


def _photographed(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With a lens's glare, which falls as a power of the angle, and a white balance that partly follows the light."""
    shares = 0.012 * np.exp(rng.normal(0, 0.6)) * (GLARE_SIGMAS_DEG / 2) ** -rng.uniform(-0.1, 0.7)
    planes = torch.from_numpy(pixels).permute(2, 0, 1).contiguous()
    glare = sum(share * sphere.blur(planes, sigma) for share, sigma in zip(shares, GLARE_SIGMAS_DEG, strict=True))
    glared = (planes + glare).permute(1, 2, 0).numpy()
    cast = np.exp(np.log(glared + 1e-20).mean((0, 1)))
    balanced = glared / cast ** rng.uniform(0.2, 0.9)
    return (balanced / balanced.mean()).astype(np.float32)
