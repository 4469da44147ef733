"""luxpano merge"""

import sys
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from luxpano.cli.common import AsJson, show
from luxpano.core.errors import InputError

if TYPE_CHECKING:
    from luxpano.api.merge import MergedCard
    from luxpano.imaging.image import HdrImage

Times = Annotated[str | None, typer.Option(help="Exposure times in order of file name, such as 1/250,1/30,1/4.")]
FNumber = Annotated[float | None, typer.Option(help="The aperture, for a lens that does not report it.")]
Iso = Annotated[float | None, typer.Option(help="The ISO speed, for files that lack it.")]
Nd = Annotated[str | None, typer.Option(help="What an ND filter divides light by: 1000, or 793,812,1197 for R, G, B.")]
NdFrames = Annotated[str | None, typer.Option(help="Which frames had the filter, such as 'IMG_001*'. Default: all.")]


def merge(
    frames: Annotated[list[Path], typer.Argument(help="RAW, JPEG or TIFF frames, or folders of them.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file (.exr, .hdr, .tif) for one bracket, or a folder for many.")
    ],
    profile: Annotated[Path | None, typer.Option(help="A camera profile from `luxpano calibrate`.")] = None,
    times: Times = None,
    f_number: FNumber = None,
    iso: Iso = None,
    nd: Nd = None,
    nd_frames: NdFrames = None,
    fov: Annotated[float | None, typer.Option(help="Degrees across a fisheye's image circle. Default: 180.")] = None,
    align: Annotated[bool, typer.Option(help="Register frames where the camera moved.")] = True,
    deghost: Annotated[bool, typer.Option(help="Take moving things from one frame.")] = True,
    single: Annotated[bool, typer.Option("--single", help="Develop each frame by itself.")] = False,
    as_json: AsJson = False,
) -> None:
    """Merge a bracket, or a whole card of them, to HDR."""
    from luxpano.api import merge as api

    result = api.merge(
        frames,
        output,
        profile=profile,
        times_s=numbers(times, "--times") or (),
        f_number=f_number,
        iso=iso,
        nd=numbers(nd, "--nd"),
        nd_frames=nd_frames,
        fov_deg=fov,
        align=align,
        deghost=deghost,
        single=single,
    )
    if isinstance(result, api.MergedCard):
        _show_card(result, as_json)
    else:
        _show_image(result, output, as_json)


def numbers(text: str | None, option: str) -> list[float] | None:
    """A list such as "1/250, 0.5, 2"."""
    if text is None:
        return None
    try:
        return [float(Fraction(part) if "/" in part else part) for part in text.split(",")]
    except (ValueError, ZeroDivisionError, OverflowError):
        raise InputError(f"{option}: cannot read {text!r}; give numbers or fractions with commas between") from None


def _show_image(image: "HdrImage", output: Path, as_json: bool) -> None:
    facts = {key: value for key, value in image.metadata.items() if key != "response"}
    projection = image.projection and image.projection.name
    result = {
        "output": output,
        "width": image.width,
        "height": image.height,
        "scale_source": image.scale_source,
        "projection": projection,
        "clipped_pixels": 0 if image.clipped is None else image.clipped.sum(),
        **facts,
    }
    count = len(facts["frames"])
    lines = [
        f"{output}: {image.width}x{image.height} from {count} frame{'s' * (count > 1)}",
        f"scale: cd/m2, from {image.scale_source}"
        if image.scale_source
        else "scale: relative; cd/m2 needs the time, aperture and ISO of every frame (--times, --f-number, --iso)",
    ]
    if mapping := getattr(image.projection, "mapping", None):
        lines.append(f"lens: {mapping} fisheye, taken as {getattr(image.projection, 'fov_deg'):.0f} degrees across")  # noqa: B009
    if facts["aligned_frames"]:
        lines.append(f"aligned: {facts['aligned_frames']} frames")
    if facts["ghost_share"] >= 0.001:
        lines.append(f"ghosts: removed from {facts['ghost_share']:.1%} of the picture")
    show(result, as_json, "\n".join(lines))


def _show_card(merged: "MergedCard", as_json: bool) -> None:
    from luxpano.capture.grouping import describe_grouping

    scenes = [
        [{"frames": [frame.path for frame in view], "output": merged.outputs.get(view[0].path)} for view in scene]
        for scene in merged.card.scenes
    ]
    lines = [
        describe_grouping(merged.card.scenes),
        *(f"in no bracket: {path}" for path in merged.card.strays),
        f"merged {len(merged.outputs)} of {sum(map(len, scenes))} brackets",
    ]
    show({"scenes": scenes, "strays": merged.card.strays, "failures": merged.failures}, as_json, "\n".join(lines))
    for failure in merged.failures:
        print(f"error: {failure}", file=sys.stderr)
    if merged.failures:
        raise typer.Exit(1)
