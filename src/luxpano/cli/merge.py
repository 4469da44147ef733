"""`luxpano merge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import luxpano
from luxpano.cli.options import (
    EXPOSURE_OPTIONS,
    FORCE,
    LENS_OPTIONS,
    PROFILE,
    OutputPath,
    option,
    with_options,
)
from luxpano.cli.printing import image_facts, show

if TYPE_CHECKING:
    from luxpano.api.merge import MergedCard
    from luxpano.images.image import HdrImage


@with_options(
    PROFILE,
    *EXPOSURE_OPTIONS,
    *LENS_OPTIONS,
    option("align", bool, "Register frames where the camera moved.", "--align/--no-align", default=True),
    option("deghost", bool, "Take moving things from one frame.", "--deghost/--no-deghost", default=True),
    option("single", bool, "Develop each frame by itself.", default=False),
    FORCE,
)
def merge(
    frames: Annotated[list[Path], typer.Argument(help="RAW, JPEG, PNG or TIFF frames, or folders of them.")],
    output: OutputPath,
    as_json: bool,
    **options: Any,
) -> None:
    """Merge a bracket to an HDR file, or a whole card of them to a folder."""
    result = luxpano.merge(frames, output, **options)
    if isinstance(result, luxpano.HdrImage):
        _show_image(result, output, as_json)
    else:
        _show_card(result, as_json)


def _show_image(image: HdrImage, output: str, as_json: bool) -> None:
    facts = image_facts(image, output)
    count = len(facts["frames"])
    lines = [
        f"{output}: {image.width}x{image.height} from {count} frame{'s' * (count > 1)}",
        f"scale: {_scale_text(image)}",
    ]
    if mapping := getattr(image.projection, "mapping", None):
        lines.append(f"lens: {mapping} fisheye, taken as {getattr(image.projection, 'fov_deg'):.0f} degrees across")  # noqa: B009
    if facts["aligned_frames"]:
        lines.append(f"aligned: {facts['aligned_frames']} frames")
    if facts["ghost_share"] >= 0.001:
        lines.append(f"ghosts: removed from {facts['ghost_share']:.1%} of the image")
    # The reason for a withheld level has gone to standard error.
    for limit in image.record.limits:
        if limit["of"] == "colour" or not limit["withholds"]:
            lines.append(f"{limit['of']}{' withheld' * limit['withholds']}: {limit['reason']}")
    show(facts, as_json, "\n".join(lines))


def _scale_text(image: HdrImage) -> str:
    if image.scale_source:
        return f"cd/m2, from {image.scale_source}"
    if image.record.withheld("level"):
        return "relative"
    return "relative; cd/m2 needs the time, aperture and ISO of every frame (--times, --f-number, --iso)"


def _show_card(merged: MergedCard, as_json: bool) -> None:
    from luxpano.capture.frames.grouping import describe_grouping

    scenes = [
        [{"frames": [frame.path for frame in view], "output": merged.outputs.get(view[0].path)} for view in scene]
        for scene in merged.card.scenes
    ]
    lines = [
        describe_grouping(merged.card.scenes),
        *(f"in no bracket: {path}" for path in merged.card.strays),
        f"merged {len(merged.outputs)} of {sum(map(len, scenes))} brackets",
    ]
    show(
        {"scenes": scenes, "strays": merged.card.strays, "failures": merged.failures},
        as_json,
        "\n".join(lines),
        merged.failures,
    )
