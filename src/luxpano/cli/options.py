"""Declaring options, and the groups that commands share. An option's name is its keyword in the Python function."""

import inspect
import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from luxpano.core.errors import InputError


def option(
    name: str, kind: Any, text: str, *flags: str, default: Any = None, form: str | None = None, parse: Any = None
) -> inspect.Parameter:
    """The flag is the name less any `_deg`, unless `flags` are given. `parse(text, flag, form)` reads a typed value."""
    flags = flags or ("--" + name.removesuffix("_deg").replace("_", "-"),)

    def parsed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [parse(each, flags[0], form) for each in value]
        return None if value is None else parse(value, flags[0], form)

    info = typer.Option(
        *flags, help=text, metavar=form or ("DEG" if name.endswith("_deg") else None), callback=parse and parsed
    )
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, info])


def with_options[Command: Callable[..., None]](*options: inspect.Parameter) -> Callable[[Command], Command]:
    """Add these options and --json to a command, which takes the first as `**options`. Those not given are left out."""

    def decorate(command: Any) -> Any:
        def run(**values: Any) -> None:
            unused = {added.name for added in options if values[added.name] in (None, [])}
            command(**{name: value for name, value in values.items() if name not in unused})

        own = inspect.signature(command).parameters.values()
        parameters = [*(each for each in own if each.name not in ("as_json", "options")), *options, AS_JSON]
        run.__dict__["__signature__"], run.__doc__ = inspect.Signature(parameters), command.__doc__
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def numbers(text: str, flag: str, form: str) -> tuple[float, ...]:
    """As many as `form`, such as "X,Y", has names."""
    try:
        values = tuple(float(part) for part in text.split(","))
    except ValueError:
        values = ()
    if len(values) != form.count(",") + 1 or not all(map(math.isfinite, values)):
        raise InputError(f"{flag} {text}: give {form} as numbers with commas between them and points for decimals")
    return values


def fractions(text: str, flag: str, _form: object) -> list[float]:
    """A list such as "1/250, 0.5, 2"."""
    try:
        return [float(Fraction(part) if "/" in part else part) for part in text.split(",")]
    except ValueError, ZeroDivisionError, OverflowError:
        raise InputError(f"{flag}: cannot read {text!r}; give numbers or fractions with commas between") from None


# As text, since a Path would drop the slash that marks a folder.
OutputPath = Annotated[str, typer.Option("--output", "-o", metavar="PATH", help="Where to write the result.")]
AS_JSON = option("as_json", bool, "Print the result as one JSON object.", "--json", default=False)
FORCE = option("force", bool, "Replace any file in the way, and redo finished work.", default=False)
PROFILE = option("profile", Path, "A camera profile from `luxpano calibrate`.")
FALSE_COLOUR = option("false_colour", Path, "Write a luminance map with a legend.", "--false-colour", "--false-color")
INPUT_OPTIONS = (
    option(
        "input_projection", str, "What the input is: latlong, skydome, cube, fisheye or perspective. Default: found."
    ),
    option("input_fov_deg", float, "The angle across the input's circle, or its height if perspective."),
    option("input_mapping", str, "The input's fisheye lens: equisolid, equidistant, orthographic, stereographic."),
    option(
        "input_circle", str, "The input's image circle in pixels. Default: found.", form="X,Y,RADIUS", parse=numbers
    ),
    option("input_pitch_deg", float, "The elevation of the input's optical axis: 90 for a sky camera."),
)
EXPORT_OPTIONS = (
    option("half", bool, "A small EXR of half floats, for engines. The sun is widened until it fits.", default=False),
    option("lossy", bool, "As --half and smaller still, with the light within 0.5 %.", default=False),
    option(
        "split_sun", bool, "Also write the map without its sun, and the sun as a JSON and glTF light.", default=False
    ),
    option("sun_size_deg", float, "The sun's diameter, 0.53 in nature. A larger one gives softer shadows."),
    option(
        "preview", bool, "Also write a picture of the map at three exposures, and of balls it lights.", default=False
    ),
)
EXPOSURE_OPTIONS = (
    option("times_s", str, "Exposure times by file name, such as 1/250,1/30,1/4.", "--times", parse=fractions),
    option("f_number", float, "The aperture, for a lens that does not report it."),
    option("iso", float, "The ISO speed, for files that lack it."),
    option("nd", str, "What an ND filter divides light by: 1000, or 793,812,1197 for R, G, B.", parse=fractions),
    option("nd_frames", str, "Which frames had the filter, such as 'IMG_001*'. Default: all."),
)
LENS_OPTIONS = (
    option("mapping", str, "The lens: equisolid, equidistant, stereographic or orthographic."),
    option("fov_deg", float, "Degrees across the image circle, if known."),
)
