"""`luxpano stitch`."""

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
from luxpano.core.limits import keep_freed_memory

if TYPE_CHECKING:
    from luxpano.api.stitch import StitchedCard
    from luxpano.images.image import HdrImage


@with_options(
    option("height", int, "Rows of the panorama. Default: the views' resolution."),
    PROFILE,
    option("poses", Path, "Reuse the poses of a robotic head, from --save-poses."),
    option("save_poses", Path, "Write the first scene's poses to this JSON file."),
    option("views_per_scene", int, "Views in each scene of a card. Default: found.", "--views"),
    option("nadir_deg", float, "Degrees around the nadir to mask, for the tripod.", default=10.0),
    option("up", str, "The first view's edge that is up: top, left, right or bottom. Default: found.", form="EDGE"),
    *LENS_OPTIONS,
    *EXPOSURE_OPTIONS,
    FORCE,
)
def stitch(
    views: Annotated[list[Path], typer.Argument(help="Single frames, brackets, merged views, or folders of them.")],
    output: OutputPath,
    as_json: bool,
    **options: Any,
) -> None:
    """Stitch views or a 360 camera's frames to a panorama, or a whole card to a folder of them."""
    keep_freed_memory()
    result = luxpano.stitch(views, output, **options)
    if isinstance(result, luxpano.HdrImage):
        _show_panorama(result, output, as_json)
    else:
        _show_card(result, as_json)


def _show_panorama(panorama: HdrImage, output: str, as_json: bool) -> None:
    facts = image_facts(panorama, output)
    lines = [
        f"{output}: {panorama.width}x{panorama.height} from {len(facts['views'])} views",
        f"scale: cd/m2, from {panorama.scale_source}" if panorama.scale_source else "scale: relative",
        f"lens: {facts['fov_deg']:.1f} degrees across; vignetting {facts['vignetting']}",
        *(
            "view {}: yaw {yaw_deg:7.2f}, pitch {pitch_deg:6.2f}, roll {roll_deg:6.2f}".format(number, **pose)
            for number, pose in enumerate(facts["views"], start=1)
        ),
    ]
    show(facts, as_json, "\n".join(lines))


def _show_card(card: StitchedCard, as_json: bool) -> None:
    scenes = [{"output": output, "views": views} for output, views in card.outputs.items()]
    lines = [
        f"{output}: {len(views)} views in {views[0].parent}: {', '.join(view.name for view in views)}"
        for output, views in card.outputs.items()
    ]
    lines.append(f"stitched {len(scenes)} scene{'s' * (len(scenes) != 1)}")
    show({"scenes": scenes, "failures": card.failures}, as_json, "\n".join(lines), card.failures)
