"""What the commands print."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from luxpano.core.files import json_text

if TYPE_CHECKING:
    from luxpano.images.image import HdrImage


def show(result: Mapping[str, Any], as_json: bool, text: str, failures: Sequence[str] = ()) -> None:
    """`result` is for scripts and `text` for people. With `failures`, the program then fails."""
    print(json_text(dict(result)) if as_json else text)
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    if failures:
        raise SystemExit(1)


def image_facts(image: HdrImage, output: object) -> dict[str, Any]:
    return {
        "output": output,
        "width": image.width,
        "height": image.height,
        "scale_source": image.scale_source,
        "projection": image.projection and image.projection.name,
        "clipped_pixels": 0 if image.clipped is None else image.clipped.sum(),
        **{key: value for key, value in image.metadata.items() if key != "response"},
    }


def export_lines(export: Mapping[str, Any] | None, output: object) -> str:
    """What `record.export` says, as lines to follow the one about the map."""
    export, lines = export or {}, []
    if export.get("widened_deg"):
        lines.append(f"The brightest light was widened to {export['widened_deg']:.2g} degrees, to fit half floats.")
    if export.get("unit", 1) != 1:
        lines.append(f"To fit half floats, a stored 1 stands for {export['unit']:g}.")
    if (light := export.get("light")) and light["share"]:
        lines.append(f"The light has an irradiance of {light['irradiance']:.4g}: {light['share']:.0%} of the sky's.")
    lines += [path for path in export.get("files", ()) if Path(path) != Path(str(output))]
    return "".join(f"\n  {line}" for line in lines)
