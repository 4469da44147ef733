"""`luxpano estimate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from luxpano.cli import geometry
from luxpano.cli.common import AsJson, show
from luxpano.cli.geometry import geometry_arguments, numbers

if TYPE_CHECKING:
    from luxpano.api.estimate import Estimate


def estimate(
    photo: Annotated[Path, typer.Argument(help="A panorama, a circular fisheye or an ordinary photo.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the luminance map, such as OUT.exr.")
    ] = None,
    profile: Annotated[Path | None, typer.Option(help="Take the scale from this camera profile.")] = None,
    lux: Annotated[float | None, typer.Option(help="Take the scale from a meter's reading on the plane.")] = None,
    weights: Annotated[
        list[Path] | None,
        typer.Option(help="Your own recovery network, or one that guesses level or CCT. Repeatable."),
    ] = None,
    facing: Annotated[
        str | None,
        typer.Option(metavar="AZ,EL", help="The plane's normal. Default: the lens axis; up for a panorama."),
    ] = None,
    false_colour: Annotated[
        Path | None, typer.Option("--false-colour", "--false-color", help="Write a luminance map with a legend.")
    ] = None,
    input_projection: geometry.InputProjection = None,
    input_fov: geometry.InputFov = None,
    input_mapping: geometry.InputMapping = None,
    input_circle: geometry.InputCircle = None,
    input_pitch: geometry.InputPitch = None,
    as_json: AsJson = False,
) -> None:
    """Luminance and illuminance from one ordinary photo."""
    from luxpano.api.estimate import estimate as run

    result = run(
        photo,
        output,
        profile=profile,
        lux=lux,
        weights=weights,
        facing=numbers(facing, "--facing", "AZ,EL"),
        false_colour=false_colour,
        **geometry_arguments(input_projection, input_fov, input_mapping, input_circle, input_pitch),
    )
    show(result.summary(), as_json, _text(result))


def _text(result: "Estimate") -> str:
    low, high = result.interval_factors
    if result.interval_lx is None:
        level = f"{result.illuminance_relative:.3g}, relative to the photo's white (90 %: x{low:.2f} to x{high:.2f})"
    elif result.interval_lx[0] == result.interval_lx[1]:
        level = f"{result.illuminance_lx:g} lx, as read (90 % for the map's level: x{1 / high:.2f} to x{1 / low:.2f})"
    else:
        values_lx = (float(f"{value:.3g}") for value in (result.illuminance_lx, *result.interval_lx))
        level = "{:g} lx (90 %: {:g} to {:g} lx)".format(*values_lx)
    lines = {
        "Illuminance": level,
        "Plane": "facing azimuth {:g}, elevation {:g}".format(*result.plane_deg),
        "Scale from": result.scale_source or "nothing: the values are relative",
        "Projection": result.projection,
        "Clipped": f"{result.clipped_share:.0%} of the light in view",
        "Out of view": f"{result.unseen_share:.0%} of the light on the plane",
    }
    if result.guessed_cct_k is not None:
        lines["CCT"] = f"{result.guessed_cct_k:.0f} K, a guess from the picture alone"
    return "\n".join(f"{label:<13}{text}" for label, text in lines.items())
