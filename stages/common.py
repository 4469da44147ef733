"""What every stage needs: its parameters, its folders and its error handling."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from luxpano.core.errors import InputError, plain_messages
from luxpano.core.files import existing_file
from luxpano.core.parallel import workers
from luxpano.core.settings import Settings, overlay

PARAMS = Path("params.yaml")
# DVC watches these. Any other top-level section would be ignored, or would act without DVC's noticing.
SECTIONS = {"scale", "scales", "data", "compute", "capture", "simulated_camera", "train", "sky_study", "shipped_sky"}
SECTIONS |= {"indoor_data", "indoor_train"}
BUILD = Path("build")
METRICS = Path("metrics")
PLOTS = Path("plots")
SCRATCH = Path(os.environ.get("LUXPANO_SCRATCH", ".scratch"))


class Compute(Settings):
    jobs: int = -1
    scheduler: str | None = None
    processes: int = Field(1, ge=1)
    runs_at_once: int = Field(1, ge=1)


def read_params() -> dict[str, Any]:
    try:
        params = yaml.safe_load(existing_file(PARAMS).read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{PARAMS}: not valid YAML: {error}") from None
    if not isinstance(params, dict) or not isinstance(params.get("scales"), dict):
        raise InputError(f"{PARAMS}: has no `scales` section; restore it from Git")
    if str(params.get("scale")) not in params["scales"]:
        raise InputError(f"{PARAMS}: scale is {params.get('scale')!r}; choose one of {', '.join(params['scales'])}")
    for name in params.keys() - SECTIONS:
        close = get_close_matches(str(name), sorted(SECTIONS), n=1)
        remedy = f"did you mean {close[0]}?" if close else "remove it, or move it under `scales`"
        raise InputError(f"{PARAMS}: {name}: unknown section; {remedy}")
    return params


def scale_name() -> str:
    return str(read_params()["scale"])


def section_values(name: str) -> dict[str, Any]:
    """The scale's values for a section, overlaid with the top-level section of that name, but for its nulls."""
    params = read_params()
    layers = [(params["scales"][params["scale"]] or {}).get(name) or {}, params.get(name) or {}]
    if not all(isinstance(layer, dict) for layer in layers):
        raise InputError(f"{PARAMS}: {name} is not a set of `name: value` lines; check its indentation")
    of_scale, top = layers
    return overlay(of_scale, {key: value for key, value in top.items() if value is not None or key not in of_scale})


def section[Parsed: Settings](name: str, kind: type[Parsed]) -> Parsed:
    return kind.parse(section_values(name), f"{PARAMS}: {name}")


def run_stage(main: Callable[[], None]) -> None:
    with plain_messages():
        compute = section("compute", Compute)
        with workers(compute.jobs, compute.scheduler):
            main()
