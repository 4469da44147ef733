"""`luxpano render`."""

from pathlib import Path
from typing import Annotated

import typer

from luxpano.cli import geometry
from luxpano.cli.common import AsJson, Output, show
from luxpano.cli.geometry import geometry_arguments


def render(
    image: Annotated[Path, typer.Argument(help="An HDR panorama or sky dome.")],
    output: Output,
    mesh: Annotated[Path | None, typer.Option(help="An .obj or .ply to show in place of the three balls.")] = None,
    mesh_up: Annotated[str | None, typer.Option(metavar="y|z", help="Default: y for .obj, z for .ply.")] = None,
    height: Annotated[int | None, typer.Option(help="In pixels. Default: 400.")] = None,
    width: Annotated[int | None, typer.Option(help="In pixels. Default: 1.6 times the height.")] = None,
    samples: Annotated[int, typer.Option(help="Paths for each pixel; more give less noise.")] = 32,
    yaw: Annotated[float, typer.Option(metavar="DEG", help="The azimuth that the camera looks at.")] = 0.0,
    exposure: Annotated[float, typer.Option(metavar="STOPS", help="Brighten or darken the picture.")] = 0.0,
    input_projection: geometry.InputProjection = None,
    input_fov: geometry.InputFov = None,
    input_mapping: geometry.InputMapping = None,
    input_circle: geometry.InputCircle = None,
    input_pitch: geometry.InputPitch = None,
    as_json: AsJson = False,
) -> None:
    """Show an object lit by a panorama."""
    from luxpano.api.render import render as run

    result = run(
        image,
        output,
        mesh=mesh,
        mesh_up=mesh_up,
        height=height,
        width=width,
        samples=samples,
        yaw_deg=yaw,
        exposure_stops=exposure,
        **geometry_arguments(input_projection, input_fov, input_mapping, input_circle, input_pitch),
    )
    summary = {"output": output, "width": result.width, "height": result.height} | result.metadata
    show(summary, as_json, f"{output}: {result.width}x{result.height}")
