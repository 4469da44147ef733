"""Fitted numbers of HDR-VDP and PU21. NOTICES.txt holds their terms."""

import json
from importlib.resources import files
from typing import Any

CONSTANTS: dict[str, Any] = json.loads(files("luxpano.quality").joinpath("constants.json").read_bytes())
