"""`luxpano tonemap`."""

from pathlib import Path
from typing import Annotated

import typer

from luxpano.cli.common import AsJson, Output, show
from luxpano.core.errors import InputError


def tonemap(
    image: Annotated[Path, typer.Argument(help="An EXR, Radiance or floating-point TIFF image.")],
    output: Output,
    operator: Annotated[str, typer.Option(metavar="NAME", help="Such as durand, mantiuk or reinhard.")] = "drago",
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter, such as bias=0.8. --json lists them all."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make an ordinary picture of an HDR image."""
    from luxpano.api.tonemap import tonemap as run
    from luxpano.ldr.tone_mappers import checked_parameters

    operator = operator.lower()
    parameters = checked_parameters(operator, dict(map(_name_and_number, settings or [])))
    height, width, _ = run(image, output, operator, **parameters).shape
    summary = {"output": output, "width": width, "height": height, "operator": operator, "parameters": parameters}
    show(summary, as_json, f"{output}: {width}x{height}, {operator}")


def _name_and_number(setting: str) -> tuple[str, float]:
    name, _, value = setting.partition("=")
    try:
        return name.strip().replace("-", "_"), float(value)
    except ValueError:
        raise InputError(f"--set {setting}: is not a name and a number; write it as in bias=0.8") from None
