"""`luxpano convert`."""

from pathlib import Path
from typing import Annotated

import typer

from luxpano.cli import geometry
from luxpano.cli.common import AsJson, Output, show
from luxpano.cli.geometry import geometry_arguments


def convert(
    image: Annotated[Path, typer.Argument(help="An EXR, Radiance, TIFF, PNG, JPEG or WebP image.")],
    output: Output,
    projection: Annotated[
        str | None, typer.Option(metavar="NAME", help="latlong, skydome, fisheye, orthographic or perspective.")
    ] = None,
    height: Annotated[int | None, typer.Option(help="In pixels. Default: as fine as the input.")] = None,
    width: Annotated[int | None, typer.Option(help="In pixels. Default: to suit the height.")] = None,
    fov: Annotated[
        float | None, typer.Option(metavar="DEG", help="Across a fisheye (180), or the height of a perspective (60).")
    ] = None,
    mapping: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Of a fisheye: equidistant (default), equisolid, orthographic, stereographic."
        ),
    ] = None,
    yaw: Annotated[float | None, typer.Option(metavar="DEG", help="Look this far to the right.")] = None,
    pitch: Annotated[float | None, typer.Option(metavar="DEG", help="Look this far up.")] = None,
    roll: Annotated[float | None, typer.Option(metavar="DEG", help="Turn the camera clockwise.")] = None,
    compress: Annotated[
        bool, typer.Option("--compress", help="A smaller, slower EXR or TIFF; nothing is lost.")
    ] = False,
    profile: geometry.ProfileFile = None,
    input_projection: geometry.InputProjection = None,
    input_fov: geometry.InputFov = None,
    input_mapping: geometry.InputMapping = None,
    input_circle: geometry.InputCircle = None,
    input_pitch: geometry.InputPitch = None,
    as_json: AsJson = False,
) -> None:
    """Change an image's format, projection, size or direction."""
    from luxpano.api.convert import convert as run

    result = run(
        image,
        output,
        projection=projection,
        height=height,
        width=width,
        fov_deg=fov,
        mapping=mapping,
        yaw_deg=yaw,
        pitch_deg=pitch,
        roll_deg=roll,
        compress=compress,
        profile=profile,
        **geometry_arguments(input_projection, input_fov, input_mapping, input_circle, input_pitch),
    )
    kind = result.known_projection and result.known_projection.name
    summary = {"output": output, "width": result.width, "height": result.height, "projection": kind}
    text = f"{output}: {result.width}x{result.height} {kind or 'image'}"
    show(summary | {"scale_source": result.scale_source}, as_json, text)
