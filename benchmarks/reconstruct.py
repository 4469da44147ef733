"""Check `reconstruct` against its promises: turning, steadiness over time, speed and memory.

    python -m benchmarks.reconstruct BENCHMARK_FOLDER [--weights FILE] [--speed-only]

Turning and steadiness use the outdoor `val` scenes. Large photos are enlargements of one of them.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

import luxpano
from benchmarks.timing import time_program
from luxpano.core.colour import luminance
from luxpano.geometry.directions import angle_between_deg, direction_from_angles
from luxpano.images.photos import write_photo
from luxpano.lighting.reconstruct.sky_map import sky_flux
from luxpano.scenes.benchmark import benchmark_scenes
from luxpano.scenes.scene import of_kind
from tests.sky_fixtures import photo_of


def turning(scenes, weights):
    flux_errors, sun_errors_deg = [], []
    for pixels in scenes:
        photo = photo_of(pixels)
        plain = luxpano.reconstruct(photo, weights=weights)
        for columns in (3, 101, 333):
            turned = luxpano.reconstruct(np.roll(photo, columns, 1), weights=weights)
            fluxes = [sky_flux(each.image.pixels, each.image.projection) for each in (plain, turned)]
            flux_errors.append(abs(fluxes[1] / fluxes[0] - 1))
            expected = direction_from_angles(
                plain.sun.azimuth_deg + 360 * columns / photo.shape[1], plain.sun.elevation_deg
            )
            sun_errors_deg.append(
                angle_between_deg(expected, direction_from_angles(turned.sun.azimuth_deg, turned.sun.elevation_deg))
            )
    print(f"Turning, {len(scenes)} scenes: flux to {max(flux_errors):.3%}, sun to {max(sun_errors_deg):.3f} degrees")


def steadiness(scenes, weights):
    rng = np.random.default_rng(0)
    for sequence in (True, False):
        spreads = []
        for pixels in scenes:
            noise = (rng.normal(0, 0.02, (2, *pixels.shape)) for _ in range(12))
            frames = [
                photo_of(pixels * (1 + shot) + 0.5 * read * np.median(luminance(pixels)), stops)
                for (shot, read), stops in zip(noise, np.linspace(-0.5, 0.5, 12), strict=True)
            ]
            shares = np.array(
                [each.sun.share for each in luxpano.reconstruct(frames, weights=weights, sequence=sequence)]
            )
            if shares.any():
                spreads.append(np.log2(shares.max() / shares.min()) if shares.all() else np.inf)
        print(f"12 noisy frames over one stop, {sequence=}: the sun's share spans at most {max(spreads):.3f} stops")


def speed(panorama, weights):
    with tempfile.TemporaryDirectory() as folder:
        for width in (1024, 8192, 16384):
            enlarged = cv2.resize(photo_of(panorama), (width, width // 2), interpolation=cv2.INTER_CUBIC)
            write_photo(Path(folder, "photo.jpg"), enlarged, quality=92)
            command = [
                sys.executable,
                "-m",
                "luxpano",
                "reconstruct",
                Path(folder, "photo.jpg"),
                "-o",
                Path(folder, "sky.exr"),
            ]
            print(f"{width}x{width // 2}:", time_program(command + (["--weights", weights] if weights else [])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a copy of the benchmark; see docs/benchmark.md")
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--speed-only", action="store_true")
    arguments = parser.parse_args()
    scenes = of_kind(benchmark_scenes(arguments.folder), "outdoor")
    held_out = [luxpano.read_hdr(scene.path).pixels for scene in scenes if scene.split == "val"]
    if not arguments.speed_only:
        turning(held_out, arguments.weights)
        steadiness(held_out, arguments.weights)
    speed(held_out[0], arguments.weights)


if __name__ == "__main__":
    main()
