"""`luxpano reconstruct`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import luxpano
from luxpano.cli.options import (
    EXPORT_OPTIONS,
    FORCE,
    OutputPath,
    option,
    with_options,
)
from luxpano.cli.printing import export_lines, show

if TYPE_CHECKING:
    from luxpano.api.reconstruct import Reconstruction


@with_options(
    option("sequence", bool, "The folder holds video frames: steady the sun.", default=False),
    option("sun_azimuth_deg", float, "Degrees to the right of the centre column."),
    option("sun_elevation_deg", float, "Degrees above the horizon."),
    option("sun_share", float, "The sun's share of the sky's light; 0 for no sun."),
    option("keep_look", bool, "Keep the photo's tones, for a background; the light is less exact.", default=False),
    option("projection", Literal["auto", "latlong", "skydome", "fisheye"], "What the photo is.", default="auto"),
    option("fov_deg", float, "Degrees across a fisheye's circle.", default=180.0),
    option("weights", Path, "Another checkpoint: a retrained network, or a model of the sky study."),
    *EXPORT_OPTIONS,
    FORCE,
)
def reconstruct(
    photo: Annotated[
        Path, typer.Argument(help="A 2:1 panorama, 4:1 sky dome or fisheye sky photo, or a folder of them.")
    ],
    output: OutputPath,
    as_json: bool,
    **options: Any,
) -> None:
    """Make an HDR environment map, sun included, from a 360 photo, outdoors or in."""
    result = luxpano.reconstruct(photo, output, **options)
    results = result if isinstance(result, list) else [result]
    records = [{"output": each.output, "sun": asdict(each.sun), **(each.export or {})} for each in results]
    by_hand = any(name in options for name in ("sun_azimuth_deg", "sun_elevation_deg", "sun_share"))
    text = "\n".join(_describe(each, by_hand) + export_lines(each.export, each.output) for each in results)
    show({"photos": records} if isinstance(result, list) else records[0], as_json, text)


def _describe(result: Reconstruction, by_hand: bool) -> str:
    sun = result.sun
    found = (
        f"sun at azimuth {sun.azimuth_deg:.1f}, elevation {sun.elevation_deg:.1f}, with {sun.share:.0%} of the light"
    )
    basis = "as asked" if by_hand else f"confidence {sun.confidence:.2f}"
    return f"{result.output}: {found if sun.share else 'no sun'} ({basis})"
