"""`luxpano estimate` on real scenes, through JPEG files: total flux, the interval's coverage, a real bracket, speed.

    python -m benchmarks.estimate BENCHMARK_FOLDER [--bracket FOLDER] [--split val|test] [--weights FILE]

`--bracket` holds the JPEGs of the fisheye example of radiantlab/HDRICalibrationTool.
"""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from benchmarks.timing import time_program
from luxpano import estimate, measure, merge, read_hdr
from luxpano.core.colour import luminance
from luxpano.core.errors import InputError, LuxpanoWarning
from luxpano.geometry.directions import UP, rotation_matrix
from luxpano.geometry.projections import Fisheye, Perspective
from luxpano.geometry.resample import reproject
from luxpano.images.photos import read_photo, to_codes
from luxpano.ldr.camera_curves import KNOT_EXPOSURES, parametric_curves
from luxpano.photometry.illuminance import planar_illuminance, spherical_illuminance
from luxpano.scenes.benchmark import benchmark_scenes

CAMERA_DEVIATION_STOPS = 0.3
BRACKET_LENS = {"input_mapping": "equisolid", "input_fov_deg": 186, "input_circle": (2825, 1864, 1806)}


def flux(arguments, folder):
    """Indoor panoramas with the 90th percentile at 0.8, gamma 2.2 and JPEG quality 95; scale is aligned afterwards."""
    lines = []
    for scene in benchmark_scenes(arguments.benchmark):
        if (scene.split, scene.kind) == (arguments.split, "indoor"):
            true = read_hdr(scene.path)
            exposed = true.pixels * (0.8 / np.percentile(true.pixels, 90))
            Image.fromarray(to_codes(exposed.clip(0, 1) ** (1 / 2.2))).save(folder / "a.jpg", quality=95)
            codes = read_photo(folder / "a.jpg").codes / 255
            well_exposed = (codes.max(-1) > 0.2) & (codes.max(-1) < 0.9)
            line = {"scene": scene.name}
            found = estimate(folder / "a.jpg", weights=arguments.weights).image.pixels
            for method, pixels in {"inverse_gamma": codes**2.2, "estimate": found}.items():
                scale = np.median(luminance(exposed)[well_exposed] / luminance(pixels)[well_exposed])
                totals = [luminance(spherical_illuminance(p, true.known_projection)) for p in (scale * pixels, exposed)]
                line[method] = float(np.log2(totals[0] / totals[1]))
            lines.append(line)
    errors_stops = pd.DataFrame(lines).set_index("scene")
    print(errors_stops.round(2), "\nmean absolute error in stops", errors_stops.abs().mean().round(3).to_dict())


def interval(arguments, folder):
    """Panoramas, fisheyes and ordinary photos at random exposures, through cameras that training did not draw."""
    random, lines = np.random.default_rng(1), []
    for scene in benchmark_scenes(arguments.benchmark):
        if scene.split == arguments.split:
            true = read_hdr(scene.path)
            for number in range(arguments.photos):
                view = ("latlong", "fisheye", "perspective")[number % 3]
                line = _photograph_and_estimate(true, view, random, folder / "a.jpg", arguments.weights)
                lines.append({"scene": scene.name, "kind": scene.kind, "view": view} | line)
    photos = pd.DataFrame(lines).dropna().astype({"covered": bool}).assign(all="all")
    print(len(lines) - len(photos), "photos were refused as too bright or too dark")
    photos["clipped"] = pd.cut(photos["clipped_share"], [-1, 0.1, 0.5, 0.8, 1])
    columns = {"covered": ["size", "mean"], "above": "mean", "width_stops": "median", "error_stops": "median"}
    for keys in ("all", "kind", "view", "clipped", ["kind", "clipped"]):
        print(photos.groupby(keys, observed=True).agg(columns).round(2), end="\n\n")


def _photograph_and_estimate(true, view, random, path, weights):
    turn = rotation_matrix(random.uniform(0, 360), random.normal(0, 12))
    options, normal, pixels = {"input_projection": view}, UP, true.pixels
    if view != "latlong":
        lens = Fisheye.inscribed(256, mapping="equisolid", rotation=turn)
        if view == "perspective":
            lens = Perspective(120, 160, random.uniform(30, 80), turn)
        options["input_fov_deg"] = getattr(lens, "vertical_fov_deg", 180)
        normal, pixels = turn[:, 1], reproject(true.pixels, true.known_projection, lens).clip(0)
    curve = parametric_curves(1, random)[0]
    exposure = 0.8 / np.percentile(pixels, 90) * 2 ** random.uniform(-4, 2)
    mid_grey = np.interp(118 / 255, curve, KNOT_EXPOSURES) / exposure
    # The file's ISO makes its mid-grey 15.4 cd/m2, so the scene takes that scale, less the camera's own error.
    cd_m2_per_unit = 10 / 0.65 / mid_grey * 2 ** random.normal(0, CAMERA_DEVIATION_STOPS)
    exif = Image.Exif()
    exif[IFD.Exif] = {Base.ExposureTime: IFDRational(1, 25), Base.FNumber: IFDRational(2), Base.ISOSpeedRatings: 100}
    codes = to_codes(np.interp(pixels * exposure, KNOT_EXPOSURES, curve))
    Image.fromarray(codes).save(path, quality=int(random.integers(85, 99)), exif=exif.tobytes())
    true_lx = cd_m2_per_unit * luminance(planar_illuminance(true.pixels, true.known_projection, normal))
    try:
        result = estimate(path, weights=weights, **options)
    except InputError:
        return {}
    low_lx, high_lx = result.interval_lx
    return {
        "covered": low_lx <= true_lx <= high_lx,
        "above": float(true_lx > high_lx),
        "width_stops": np.log2(high_lx / low_lx),
        "error_stops": abs(np.log2(result.illuminance_lx / true_lx)),
        "clipped_share": result.clipped_share,
    }


def bracket(arguments, folder):
    frames = arguments.bracket
    merge(frames, folder / "a.exr")
    whole_lx = measure(folder / "a.exr", **BRACKET_LENS)["illuminance_lx"]
    print(f"whole bracket: {whole_lx:.0f} lx")
    for path in sorted(frames.glob("*.JPG")):
        try:
            result = estimate(path, weights=arguments.weights, **BRACKET_LENS)
        except InputError as error:
            print(error)
            continue
        low_lx, high_lx = result.interval_lx
        print(
            f"| {path.stem} | {result.scale_source} | {result.clipped_share:.0%} | {result.illuminance_lx:.0f} "
            f"| {low_lx:.0f} to {high_lx:.0f} | {result.illuminance_lx / whole_lx:.2f} |"
        )


def speed(arguments, folder):
    command = [sys.executable, "-m", "luxpano", "estimate", arguments.bracket / "IMG_6964.JPG"]
    print("21 MP to EXR:", time_program([*command, "-o", folder / "estimate.exr"], repeats=2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", type=Path, help="a copy of the benchmark; see docs/benchmark.md")
    parser.add_argument("--bracket", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--photos", type=int, default=6, help="of each scene, for the interval")
    parser.add_argument("--weights", type=Path, default=())
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", LuxpanoWarning)
    with tempfile.TemporaryDirectory() as folder:
        for part in (flux, interval, *[bracket, speed] * bool(arguments.bracket)):
            part(arguments, Path(folder))


if __name__ == "__main__":
    main()
