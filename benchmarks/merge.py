"""Speed and accuracy of `luxpano merge`, beside other tools.

python -m benchmarks.merge [--jpegs FOLDER] [--raws FOLDER] [--hdrutils PYTHON] [--parts NAME ...]
"""

import argparse
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import rawpy

from benchmarks.charts import chart, chart_values, patch_means, worst_patch_error
from benchmarks.timing import time_program
from luxpano.capture.frames.frame import find_frames
from luxpano.capture.merge.merging import merge_bracket
from luxpano.core.colour import luminance
from luxpano.core.errors import InputError
from luxpano.geometry.directions import angle_between_deg
from luxpano.images.hdr_files import read_hdr
from luxpano.images.shown.lenses import find_fisheye
from luxpano.photometry.illuminance import planar_illuminance
from luxpano.simulation.camera import RGB_TO_CAMERA, Camera, Shot, bracket_shots, flat_view, write_bracket

FULL_SIZE = 3840, 5760
PLAIN = Camera(gains=(1, 1, 1), rounded_times=False)
SHOTS = bracket_shots(8)
VALUES = chart_values(4e5)
MIXED = [Shot(shot.exposure_s * 2, 11) for shot in SHOTS[:3]] + [Shot(shot.exposure_s / 4, 4) for shot in SHOTS[3:]]
FAULTS = {
    "none": (PLAIN, SHOTS),
    "rounded shutter times": (replace(PLAIN, rounded_times=True), SHOTS),
    "clips at 13600, declares 16383": (replace(PLAIN, clip_level=13600), SHOTS),
    "manual lens": (replace(PLAIN, manual_lens=True), SHOTS),
    "f/11 and f/4": (PLAIN, MIXED),
    "all four": (replace(PLAIN, rounded_times=True, clip_level=13600, manual_lens=True), MIXED),
}
LUXPANO = [sys.executable, "-m", "luxpano", "merge", "--force"]  # the peers write to the same file
PEERS = Path(__file__).with_name("merge_peers.py")
REPEATS = 3


def shoot(folder: Path, size: tuple[int, int], camera: Camera = PLAIN, shots: list[Shot] = SHOTS) -> list[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    return write_bracket(flat_view(chart(VALUES, *size), camera), shots, folder, camera, np.random.default_rng(0))


def error_text(pixels: np.ndarray, true: np.ndarray = VALUES) -> str:
    return f"worst patch {worst_patch_error(patch_means(pixels), true):.2%}"


def faults(work: Path, _: argparse.Namespace) -> None:
    for name, (camera, shots) in FAULTS.items():
        frames = find_frames(shoot(work / "faults", (1920, 2880), camera, shots))
        print(f"5.5 MP, fault: {name}: {error_text(merge_bracket(frames).pixels)}")


def raw(work: Path, options: argparse.Namespace) -> None:
    frames, output, seen = shoot(work / "raw", FULL_SIZE), work / "out.exr", VALUES @ RGB_TO_CAMERA.T
    print("luxpano:", time_program([*LUXPANO, *frames, "-o", output], REPEATS), error_text(read_hdr(output).pixels))
    if options.hdrutils:
        timing = time_program([options.hdrutils, PEERS, "hdrutils", output, *frames], REPEATS)
        print("HDRutils:", timing, error_text(read_hdr(output).pixels, seen))
    if shutil.which("hdrmerge"):
        mosaic = work / "out.dng"
        timing = time_program(
            ["env", "QT_QPA_PLATFORM=offscreen", "hdrmerge", "-b", "32", "-o", mosaic, *frames], REPEATS
        )
        print("HDRMerge, to a mosaic:", timing)


def jpeg(work: Path, options: argparse.Namespace) -> None:
    frames, output = sorted(options.jpegs.iterdir()), work / "out.exr"
    print("luxpano:", time_program([*LUXPANO, *frames, "-o", output], REPEATS))
    print("OpenCV Debevec:", time_program([sys.executable, PEERS, "debevec", output, *frames], REPEATS))


def fisheye(_: Path, options: argparse.Namespace) -> None:
    frames = find_frames(options.jpegs)
    whole = merge_bracket(frames)
    lens = find_fisheye(whole)
    assert lens is not None
    print(f"fisheye bracket: {luminance(planar_illuminance(whole.pixels, lens, (0, 1, 0))):.0f} lx, uncalibrated")
    inside = np.broadcast_to(lens.solid_angles_sr(), whole.shape) > 0
    odd, even = (luminance(merge_bracket(frames[k::2], whole.metadata["response"]).pixels)[inside] for k in (0, 1))
    print(f"odd over even frames: median {np.median(odd / even):.3f}, median gap {np.median(abs(odd / even - 1)):.1%}")


def colours(_: Path, options: argparse.Namespace) -> None:
    for path in sorted(options.raws.iterdir()):
        try:
            ours = merge_bracket(find_frames(path), single=True)
        except InputError as error:
            print("refused:", error)
            continue
        with rawpy.imread(str(path)) as file:
            theirs = file.postprocess(gamma=(1, 1), no_auto_bright=True, output_bps=16)
        usable = patch_means(theirs.max(axis=2) > 60000) < 0.001
        hues = [
            means / np.linalg.norm(means, axis=-1, keepdims=True) for means in map(patch_means, (ours.pixels, theirs))
        ]
        print(f"{path.name}: within {angle_between_deg(*hues)[usable].max():.2f} degrees of LibRaw's daylight colours")


def growth(work: Path, _: argparse.Namespace) -> None:
    for size, count in (((1214, 1822), 7), (FULL_SIZE, 7), ((1214, 1822), 6), ((1214, 1822), 60)):
        frames = shoot(work / "growth", size, shots=bracket_shots(8, count=count, stops=16 / (count - 1)))
        print(
            f"{count} x {size[0] * size[1] / 1e6:.1f} MP:", time_program([*LUXPANO, *frames, "-o", work / "out.exr"], 2)
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (faults, raw, jpeg, fisheye, colours, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jpegs", type=Path, help="a real fisheye bracket")
    parser.add_argument("--raws", type=Path, help="real RAW files")
    parser.add_argument("--hdrutils", help="a Python that has HDRutils and OpenEXR")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        given = {"jpeg": arguments.jpegs, "fisheye": arguments.jpegs, "colours": arguments.raws}
        for part in (part for part in arguments.parts if given.get(part, True)):
            print(f"== {part}", flush=True)
            parts[part](Path(scratch), arguments)
