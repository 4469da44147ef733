"""Options and output that the commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from luxpano.core.files import json_text

Output = Annotated[Path, typer.Option("--output", "-o", help="Where to write the result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def show(result: Mapping[str, Any], as_json: bool, text: str) -> None:
    """Print a command's result: `result` for scripts, `text` for people."""
    print(json_text(dict(result)) if as_json else text)
