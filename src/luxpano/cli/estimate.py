"""`luxpano estimate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import luxpano
from luxpano.cli.options import (
    FALSE_COLOUR,
    FORCE,
    INPUT_OPTIONS,
    PROFILE,
    numbers,
    option,
    with_options,
)
from luxpano.cli.printing import show

if TYPE_CHECKING:
    from luxpano.indoor.estimation import Estimate


@with_options(
    option("output", Path, "Write the luminance map, such as OUT.exr.", "--output", "-o"),
    PROFILE,
    option("lux", float, "Take the scale from a meter's reading on the plane."),
    option("weights", list[Path], "Your own recovery network, or one that guesses level or CCT. Repeatable."),
    option(
        "facing", str, "The plane's normal. Default: the lens axis; up for a panorama.", form="AZ,EL", parse=numbers
    ),
    FALSE_COLOUR,
    *INPUT_OPTIONS,
    FORCE,
)
def estimate(
    photo: Annotated[Path, typer.Argument(help="A panorama, a circular fisheye or an ordinary photo.")],
    as_json: bool,
    **options: Any,
) -> None:
    """Luminance and illuminance from one ordinary photo."""
    result = luxpano.estimate(photo, **options)
    show(result.summary(), as_json, _text(result))


def _text(result: Estimate) -> str:
    low, high = result.interval_factors
    if result.interval_lx is None:
        level = (
            f"{result.illuminance_relative:.3g}, with the photo's mid-grey at 0.18 (90 %: x{low:.2f} to x{high:.2f})"
        )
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
