"""Options that say what an input shows, for files that do not record it, and lists of numbers such as X,Y,RADIUS."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from luxpano.core.errors import InputError

InputProjection = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="What the input is: latlong, skydome, fisheye or perspective. Default: found."),
]
InputFov = Annotated[
    float | None, typer.Option(metavar="DEG", help="The angle across the input's circle, or its height if perspective.")
]
InputMapping = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The input's fisheye lens: equisolid, equidistant, orthographic, stereographic."),
]
InputCircle = Annotated[
    str | None, typer.Option(metavar="X,Y,RADIUS", help="The input's image circle in pixels. Default: found.")
]
InputPitch = Annotated[
    float | None, typer.Option(metavar="DEG", help="The elevation of the input's optical axis: 90 for a sky camera.")
]
ProfileFile = Annotated[Path | None, typer.Option("--profile", help="A camera profile from `luxpano calibrate`.")]


def numbers(text: str | None, option: str, form: str) -> Any:
    """A tuple of as many floats as `form`, such as "X,Y", has names; None for an option that was not given."""
    if text is None:
        return None
    try:
        values = tuple(float(part) for part in text.split(","))
    except ValueError:
        values = ()
    if len(values) != form.count(",") + 1 or not all(map(math.isfinite, values)):
        raise InputError(f"{option} {text}: give {form} as numbers with commas between them and points for decimals")
    return values


def geometry_arguments(
    projection: str | None, fov_deg: float | None, mapping: str | None, circle: str | None, pitch_deg: float | None
) -> dict[str, Any]:
    return {
        "input_projection": projection,
        "input_fov_deg": fov_deg,
        "input_mapping": mapping,
        "input_circle": numbers(circle, "--input-circle", "X,Y,RADIUS"),
        "input_pitch_deg": pitch_deg,
    }
