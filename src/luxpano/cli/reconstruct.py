from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from luxpano.cli.common import AsJson, show

if TYPE_CHECKING:
    from luxpano.api.reconstruct import Reconstruction


def reconstruct(
    photo: Annotated[
        Path, typer.Argument(help="A 2:1 panorama, 4:1 sky dome or fisheye sky photo, or a folder of them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="An .exr, .hdr or .tif file, or a folder.")],
    sequence: Annotated[
        bool, typer.Option("--sequence", help="The folder holds video frames: steady the sun.")
    ] = False,
    sun_azimuth: Annotated[float | None, typer.Option(help="Degrees to the right of the centre column.")] = None,
    sun_elevation: Annotated[float | None, typer.Option(help="Degrees above the horizon.")] = None,
    sun_share: Annotated[float | None, typer.Option(help="The sun's share of the sky's light; 0 for no sun.")] = None,
    projection: Annotated[
        Literal["auto", "latlong", "skydome", "fisheye"], typer.Option(help="What the photo is.")
    ] = "auto",
    fov: Annotated[float, typer.Option(help="Degrees across a fisheye's circle.")] = 180.0,
    weights: Annotated[Path | None, typer.Option(help="A sky checkpoint from the pipeline.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make an HDR environment map, sun included, from an outdoor 360 photo."""
    import luxpano

    result = luxpano.reconstruct(
        photo,
        output,
        weights=weights,
        sequence=sequence,
        projection=projection,
        fov_deg=fov,
        sun_azimuth_deg=sun_azimuth,
        sun_elevation_deg=sun_elevation,
        sun_share=sun_share,
    )
    results = result if isinstance(result, list) else [result]
    records = [{"output": each.output, "sun": asdict(each.sun)} for each in results]
    by_hand = (sun_azimuth, sun_elevation, sun_share) != (None, None, None)
    text = "\n".join(_describe(each, by_hand) for each in results)
    show({"photos": records} if isinstance(result, list) else records[0], as_json, text)


def _describe(result: "Reconstruction", by_hand: bool) -> str:
    sun = result.sun
    found = (
        f"sun at azimuth {sun.azimuth_deg:.1f}, elevation {sun.elevation_deg:.1f}, with {sun.share:.0%} of the light"
    )
    basis = "as asked" if by_hand else f"confidence {sun.confidence:.2f}"
    return f"{result.output}: {found if sun.share else 'no sun'} ({basis})"
