"""A study's photographs in one folder, worked through scene by scene, with finished work kept for the next run.

calibration/NAME/   brackets beside the meter        readings.csv    the meter's table (or readings/ of exports)
overlaps/NAME/      six views at one aperture        flat-field/     optional, as is chessboard/
skies/NAME/         one bracket, pointing up         nd-filter.csv   optional: frames, R, G, B
rooms/NAME/         the views of one panorama
"""

import glob
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from luxpano.capture.calibrate.observations import MeterView, Observation, observe
from luxpano.capture.calibrate.optics import Optics, OpticsSources, measure_optics
from luxpano.capture.calibrate.pairing import Pair, pair_readings
from luxpano.capture.calibrate.readings import read_readings
from luxpano.capture.frames.frame import Overrides
from luxpano.capture.view_sources import FoundViews, Response, ViewSource, find_views, response_of
from luxpano.core.errors import InputError, warn
from luxpano.core.files import write_json
from luxpano.core.parallel import map_scenes
from luxpano.core.scratch import cached_folder, code_digest, content_digest, scratch_key
from luxpano.core.spreadsheets import read_table

ND_FILE = "nd-filter.csv"
ND_COLUMNS = {"frames": ("pattern",), "R": ("red",), "G": ("green",), "B": ("blue",)}


@dataclass(frozen=True)
class Campaign:
    root: Path
    scratch: Path
    code: str
    nd_frames: str = ""
    nd_gains: tuple[float, ...] = ()

    @classmethod
    def open(cls, root: Path, scratch: Path) -> Campaign:
        if not (root / "calibration").is_dir():
            raise InputError(f"{root}: has no calibration folder; lay it out as docs/capture.md describes")
        campaign = cls(root.absolute(), scratch.absolute(), code_digest("luxpano.capture.campaign_scenes"))
        if (root / ND_FILE).exists():
            row, *more = read_table(root / ND_FILE, ND_COLUMNS, required=list(ND_COLUMNS))
            if more:
                raise InputError(f"{more[0].where}: a second filter; keep one")
            campaign = replace(campaign, nd_frames=row.text("frames"), nd_gains=tuple(map(row.number, "RGB")))
            if min(campaign.nd_gains) < 1:
                raise InputError(f"{row.where}: a factor below 1; give what the filter divides light by, such as 1000")
            if not any(map(campaign.overrides.is_filtered, campaign.root.rglob("*"))):
                raise InputError(f"{row.where}: no frame matches {campaign.nd_frames!r}; give a pattern like skies/*")
        return campaign

    def scene_folders(self, kind: str) -> list[Path]:
        return sorted(folder for folder in (self.root / kind).glob("[!.]*") if folder.is_dir())

    @property
    def overrides(self) -> Overrides:
        # The pattern is anchored, so that the names of folders above the campaign never match it.
        pattern = f"{glob.escape(self.root.as_posix())}/*{self.nd_frames}"
        return Overrides(nd_gains=self.nd_gains, nd_frames=pattern) if self.nd_gains else Overrides()

    def views(self, folder: Path) -> FoundViews:
        overrides = self.overrides
        return find_views(folder, overrides if any(map(overrides.is_filtered, folder.rglob("*"))) else None)

    def cached(self, files: list[Path], settings: object, work: Callable[[Path], Any]) -> tuple[Path, Any, list[str]]:
        """The folder that `work` filled, what it returned, and its warnings, which a worker cannot print."""

        def fill(folder: Path) -> None:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", UserWarning)
                result = work(folder)
            write_json(folder / "result.json", [result, [self.shortened(warning.message) for warning in caught]])

        names = [file.relative_to(self.root) for file in files]
        key = scratch_key(self.code, self.nd_frames, self.nd_gains, names, content_digest(*files), settings)
        folder = cached_folder(self.scratch / key, fill)
        result, notes = json.loads((folder / "result.json").read_bytes())
        return folder, result, notes

    def shortened(self, message: object) -> str:
        return str(message).replace(str(self.root / "_")[:-1], "")


def observe_campaign(campaign: Campaign) -> tuple[list[tuple[Pair, Observation]], Optics]:
    """A calibration scene that cannot be read is named and left out, with its reading."""
    root = campaign.root
    readings = read_readings(root / "readings" if (root / "readings").is_dir() else root / "readings.csv")
    found = campaign.views(root / "calibration")
    for failure in found.failures:
        warn(campaign.shortened(failure))
    pairs = pair_readings(found.views, readings, some_are_lost=bool(found.failures))
    response = response_of(found.views)
    optics = _optics(campaign, found.views, response)
    measure = partial(_observe, campaign, optics, response)
    observed = []
    for pair, result in zip(pairs, map_scenes(measure, pairs, "Measuring scenes"), strict=True):
        if isinstance(result, str):
            warn(f"left out: {result}")
        else:
            observed.append((replace(pair, scene=campaign.shortened(pair.scene)), result))
    if not observed:
        raise InputError(f"{root / 'calibration'}: no scene could be measured; mend those named above")
    return observed, optics


def _optics(campaign: Campaign, views: list[ViewSource], response: Response) -> Optics:
    folders = [campaign.root / name for name in ("overlaps", "flat-field", "chessboard")]
    overlaps, flat_field, chessboard = (folder if folder.is_dir() else None for folder in folders)

    def measure(_: Path) -> dict[str, Any]:
        sources = OpticsSources(
            overlaps=campaign.views(overlaps).whole_scenes() if overlaps else (),
            flat_fields=campaign.views(flat_field).whole() if flat_field else (),
            chessboard=chessboard,
        )
        return measure_optics(sources, views, response).model_dump()

    evidence = [folder for folder in folders if folder.is_dir()]
    if not (overlaps or chessboard):
        evidence += [file for view in views for file in view.files]
    _, values, notes = campaign.cached(evidence, ("optics", response), measure)
    for note in notes:
        warn(note)
    return Optics.model_validate(values)


def _observe(campaign: Campaign, optics: Optics, response: Response, pair: Pair) -> Observation | str:
    meter = MeterView(is_spot=pair.reading.is_spot)
    settings = (optics.model_dump(), response, meter.model_dump(), pair.view.f_number)
    try:
        result = campaign.cached(
            pair.view.files, settings, lambda _: observe(pair.view, optics, response, meter).model_dump()
        )[1]
    except InputError as error:
        return campaign.shortened(error)
    return Observation.model_validate(result)
