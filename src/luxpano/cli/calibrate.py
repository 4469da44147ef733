"""luxpano calibrate"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from luxpano.cli.capture import FNumber, Fov, Iso, Mapping, Nd, NdFrames, Times, exposure_arguments
from luxpano.cli.common import AsJson, Output, show
from luxpano.cli.geometry import numbers


def calibrate(
    pictures: Annotated[list[Path], typer.Argument(help="Brackets or HDR images taken beside the meter, or folders.")],
    output: Output,
    readings: Annotated[
        Path | None,
        typer.Option(help="A table of Ev,x,y or X,Y,Z; a Sekonic or UPRtek export; or a folder of exports."),
    ] = None,
    lux: Annotated[float | None, typer.Option(help="One illuminance reading, for one scene.")] = None,
    luminance: Annotated[float | None, typer.Option(help="One spot reading in cd/m2, for one scene.")] = None,
    spot: Annotated[
        str | None, typer.Option(help="Where a spot meter aimed: x,y,radius in pixels. Default: the middle.")
    ] = None,
    facing: Annotated[Literal["up", "forward"] | None, typer.Option(help="How the meter faced, for panoramas.")] = None,
    overlaps: Annotated[
        Path | None, typer.Option(help="A panorama's views at each aperture: lens and vignetting.")
    ] = None,
    flat_field: Annotated[Path | None, typer.Option(help="An evenly lit field at each aperture: vignetting.")] = None,
    chessboard: Annotated[
        Path | None, typer.Option(help="A folder of chessboard photographs: Mei's lens model.")
    ] = None,
    board: Annotated[str, typer.Option(help="The chessboard's inner corners.")] = "9x6",
    mapping: Mapping = None,
    fov: Fov = None,
    report: Annotated[
        Path | None, typer.Option(help="A folder for the table of errors and the regression plots.")
    ] = None,
    times: Times = None,
    f_number: FNumber = None,
    iso: Iso = None,
    nd: Nd = None,
    nd_frames: NdFrames = None,
    as_json: AsJson = False,
) -> None:
    """Fit a camera to a light meter, and write its profile."""
    from luxpano.api import calibrate as api
    from luxpano.reports.calibration import point_rows, summary_text

    result = api.calibrate(
        pictures,
        output,
        readings=readings,
        lux=lux,
        luminance_cd_m2=luminance,
        spot=numbers(spot, "--spot", "X,Y,RADIUS"),
        facing=facing,
        overlaps=overlaps,
        flat_field=flat_field,
        chessboard=chessboard,
        board=[int(part) if part.strip().isdecimal() else 0 for part in board.lower().split("x")],
        mapping=mapping,
        fov_deg=fov,
        report=report,
        **exposure_arguments(times, f_number, iso, nd, nd_frames),
    )
    profile = result.profile.model_dump(exclude={"response"})
    show({"output": output, **profile, "points": point_rows(result)}, as_json, f"{output}: {summary_text(result)}")
