"""`luxpano measure`."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from luxpano.cli import geometry
from luxpano.cli.common import AsJson, show
from luxpano.cli.geometry import geometry_arguments, numbers

SOURCES_SHOWN = 10


def measure(
    image: Annotated[Path, typer.Argument(help="An EXR, Radiance or floating-point TIFF image.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Also write the result as JSON.")] = None,
    facing: Annotated[
        str | None,
        typer.Option(metavar="AZ,EL", help="The measuring plane's normal. Default: the lens axis; up for a panorama."),
    ] = None,
    region: Annotated[
        list[str] | None, typer.Option(metavar="X,Y,W,H", help="Statistics of a rectangle of pixels. Repeatable.")
    ] = None,
    spot: Annotated[
        list[str] | None, typer.Option(metavar="AZ,EL,DIAMETER", help="Statistics of a cone, in degrees. Repeatable.")
    ] = None,
    scale: Annotated[float | None, typer.Option(help="For a relative image: the cd/m2 of a pixel value of 1.")] = None,
    false_colour: Annotated[
        Path | None, typer.Option("--false-colour", "--false-color", help="Write a luminance map with a legend.")
    ] = None,
    limits: Annotated[str | None, typer.Option("--range", metavar="LOW,HIGH", help="The ends of that legend.")] = None,
    cct_map: Annotated[Path | None, typer.Option(help="Write a map of each pixel's CCT.")] = None,
    glare_view: Annotated[
        Path | None, typer.Option(help="Write the plane's view as a fisheye .hdr for evalglare.")
    ] = None,
    profile: geometry.ProfileFile = None,
    input_projection: geometry.InputProjection = None,
    input_fov: geometry.InputFov = None,
    input_mapping: geometry.InputMapping = None,
    input_circle: geometry.InputCircle = None,
    input_pitch: geometry.InputPitch = None,
    as_json: AsJson = False,
) -> None:
    """Illuminance, CCT and light sources of an HDR image."""
    from luxpano.api.measure import measure as run

    result = run(
        image,
        output,
        facing=numbers(facing, "--facing", "AZIMUTH,ELEVATION"),
        regions=[numbers(text, "--region", "X,Y,WIDTH,HEIGHT") for text in region or ()],
        spots=[numbers(text, "--spot", "AZIMUTH,ELEVATION,DIAMETER") for text in spot or ()],
        scale=scale,
        false_colour=false_colour,
        luminance_range=numbers(limits, "--range", "LOW,HIGH"),
        cct_map=cct_map,
        glare_view=glare_view,
        profile=profile,
        **geometry_arguments(input_projection, input_fov, input_mapping, input_circle, input_pitch),
    )
    rows = [*_overview(result), *_illuminance(result), *_statistics("Scene", result["scene"])]
    for part in result["regions"]:
        rows += _statistics(part["region"].capitalize(), part)
    width = max(len(label) for label, _ in rows)
    lines = [f"{label:<{width}}  {text}" for label, text in rows]
    show(result, as_json, "\n".join(lines + _source_table(result["sources"])))


def _amount(values: dict[str, Any], name: str) -> str:
    for suffix, unit in (("_lx", " lx"), ("_cd_m2", " cd/m2"), ("_relative", "")):
        if (value := values.get(name + suffix)) is not None:
            return (f"{value:.0f}" if 1e4 <= value < 1e7 else f"{value:.4g}") + unit
    raise KeyError(name)


def _kelvin(value: float) -> str:
    return "no CCT" if math.isnan(value) else f"{value:.0f} K"


def _overview(result: dict[str, Any]) -> list[tuple[str, str]]:
    view = f"{result['projection']} ({result['projection_source']})" if result["projection"] else "no known projection"
    rows = [
        ("Image", f"{result['width']}x{result['height']}, {view}"),
        ("Scale", result["scale_source"] or "none: values are relative (calibrate, or give --scale)"),
    ]
    if result["clipped_pixels"] or result["invalid_pixels"]:
        rows.append(("Masks", f"{result['clipped_pixels']} pixels clipped, {result['invalid_pixels']} without data"))
    return rows


def _illuminance(result: dict[str, Any]) -> list[tuple[str, str]]:
    if "plane" not in result:
        return [("Illuminance", "needs a projection: give --input-projection")]
    plane = result["plane"]
    on_plane, all_round = ("at least " * result[f"{key}_is_lower_bound"] for key in ("illuminance", "spherical"))
    angles = f"azimuth {plane['azimuth_deg']:.4g}, elevation {plane['elevation_deg']:.4g}"
    facing = {90: "up", -90: "down"}.get(plane["elevation_deg"], angles)
    return [
        ("Illuminance", f"{on_plane}{_amount(result, 'illuminance')}, {_kelvin(plane['cct_k'])}, facing {facing}"),
        (
            "Spherical illuminance",
            f"{all_round}{_amount(result, 'spherical_illuminance')} (scalar: {_amount(result, 'scalar_illuminance')}),"
            f" from {result['sphere_coverage']:.0%} of the sphere",
        ),
    ]


def _statistics(label: str, values: dict[str, Any]) -> list[tuple[str, str]]:
    mean, median, low, high = (_amount(values, f"{kind}_luminance") for kind in ("mean", "median", "min", "max"))
    clipped = f", {values['clipped_pixels']} pixels clipped" if values["clipped_pixels"] else ""
    return [
        (label, f"mean luminance {mean}, {_kelvin(values['cct_k'])}{clipped}"),
        ("", f"median {median}, from {low} to {high}"),
    ]


def _source_table(sources: list[dict[str, Any]]) -> list[str]:
    if not sources:
        return []
    row = "{:>6} {:>8} {:>9} {:>12} {:>18} {:>8} {:>6} {}".format
    lines = ["", row("Source", "azimuth", "elevation", "solid angle", "mean luminance", "CCT", "share", "").rstrip()]
    for number, source in enumerate(sources[:SOURCES_SHOWN], start=1):
        place = f"{source['azimuth_deg']:.1f}", f"{source['elevation_deg']:.1f}", f"{source['solid_angle_sr']:.3g} sr"
        light = _amount(source, "mean_luminance"), _kelvin(source["cct_k"]), f"{source['share']:.1%}"
        lines.append(row(number, *place, *light, "clipped" * source["clipped"]).rstrip())
    if len(sources) > SOURCES_SHOWN:
        lines.append(f"and {len(sources) - SOURCES_SHOWN} weaker ones, listed by --json")
    return lines
