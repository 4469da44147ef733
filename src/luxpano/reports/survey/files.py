"""The files that `measure` writes. Maps wait for the last view, since a survey's share one scale."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from luxpano.core.errors import InputError, warn
from luxpano.core.files import PathLike, user_path, write_json
from luxpano.core.folders import names_a_folder
from luxpano.core.outputs import Output, Outputs, ResultKind, write_together
from luxpano.core.progress import track
from luxpano.geometry.projections import Fisheye
from luxpano.images.hdr_files import write_hdr
from luxpano.images.image import HdrImage
from luxpano.images.results import CCT_MAP, GLARE_VIEW, LUMINANCE_MAP
from luxpano.photometry.false_colour import CCT_SCALE, MAP_PIXELS, ColourScale, luminance_scale
from luxpano.photometry.measure.measurement import NO_PROJECTION, Measurement
from luxpano.photometry.measure.measuring import Measuring
from luxpano.photometry.planes import is_all_round
from luxpano.reports.survey.keys import measurement_keys
from luxpano.reports.survey.table import OWN_COLUMN, SurveyView, rounded, survey_keys, survey_rows

if TYPE_CHECKING:
    from luxpano.reports.survey.preview import Preview

# A table to which the user has added a column, and JSON that only quotes a measurement, are the user's own.
OWN_JSON = rb'\A\{\s*"(views": \[\s*\{\s*")?(view|width)": .*"invalid_pixels"'
OWN_CSV = rb"\Aview,facing,(?>(%s),)*scale_source,notes,limits,error,file\r?\n" % OWN_COLUMN
MEASUREMENT = ResultKind("a measurement", [".json", ".csv"], OWN_JSON + b"|" + OWN_CSV, is_text=True)
REPORT = ResultKind("a report", [".html", ".htm"], rb'<meta name="generator" content="luxpano">', is_text=True)
POLAR_PLOT = ResultKind("a polar plot", LUMINANCE_MAP.suffixes)
GLARE_VIEW_PX = 1200
# In a report a pixel costs about 1.5 bytes, for the photo, the map and the values under the pointer.
REPORT_PIXELS, REPORT_VIEW_PIXELS = 10_000_000, (90_000, 640_000)

Writing = tuple[Output, Callable[[Path], object]]


@dataclass(frozen=True)
class SurveyPaths:
    table: PathLike | None
    report: PathLike | None
    false_colour: PathLike | None
    cct_map: PathLike | None
    polar_plot: PathLike | None
    glare_view: PathLike | None


@dataclass(frozen=True)
class MapSettings:
    title: str | None
    luminance_range: tuple[float, float] | None
    is_linear: bool
    contours: bool
    photo: bool

    def __post_init__(self) -> None:
        low, high = self.luminance_range or (1, 2)
        if not ((low >= 0 if self.is_linear else low > 1e-30) and low * (1 + 1e-6) < high < 1e38):
            raise InputError("--range: give two positive luminances, the lower first")


class SurveyFiles:
    """Claims every name before the work starts. `sources` are each view's files, by its name."""

    def __init__(
        self,
        paths: SurveyPaths,
        settings: MapSettings,
        outputs: Outputs,
        sources: Mapping[str, Sequence[object]],
        is_survey: bool,
    ) -> None:
        self._settings, self._is_survey, self._has_many = settings, is_survey, len(sources) > 1
        self._maps, self._cct_maps, self._polar_plots, self._glare_views = (
            _claim_each(path, kind, outputs, sources, is_survey)
            for path, kind in (
                (paths.false_colour, LUMINANCE_MAP),
                (paths.cct_map, CCT_MAP),
                (paths.polar_plot, POLAR_PLOT),
                (paths.glare_view, GLARE_VIEW),
            )
        )
        self._table, self._report = outputs.claim(paths.table, MEASUREMENT), outputs.claim(paths.report, REPORT)
        self._report_pixels = np.clip(REPORT_PIXELS / len(sources), *REPORT_VIEW_PIXELS)
        self._map_previews: dict[str, Preview] = {}
        self._report_previews: dict[str, Preview] = {}
        self._waiting: list[Writing] = []

    def add(self, name: str, subject: str, measuring: Measuring) -> None:
        """Takes what it needs of a view, whose image a survey cannot keep."""
        image, found, writings = measuring.image, measuring.measurement, list[Writing]()

        def wanted(targets: dict[str, Output], obstacle: str | None, what: str) -> bool:
            if name in targets and obstacle and not self._has_many:
                raise InputError(f"{subject}: gives no {what}, since {obstacle}")
            if name in targets and obstacle:
                warn(f"{subject}: gives no {what}, since {obstacle}")
            return name in targets and not obstacle

        why_no_glare = found.why_relative or (None if image.projection else NO_PROJECTION)
        if wanted(self._glare_views, why_no_glare, "view for evalglare"):
            writings.append((self._glare_views[name], partial(_write_glare_view, image, measuring.rotation)))
        if wanted(self._cct_maps, found.why_no_colour, "CCT map"):
            cct_preview = _preview(image, MAP_PIXELS, of_cct=True)
            writings.append((self._cct_maps[name], partial(self._write_map, name, found, cct_preview, CCT_SCALE)))
        is_panorama = is_all_round(image.projection)
        if (is_panorama or not self._has_many) and wanted(self._polar_plots, why_no_glare, "polar plot"):
            writings.append((self._polar_plots[name], partial(_write_polar_plot, found)))
        if name in self._maps:
            self._map_previews[name] = _preview(image, MAP_PIXELS)
        if self._report.path:
            self._report_previews[name] = _preview(image, self._report_pixels)
        if self._has_many:
            write_together(*writings)
        else:
            self._waiting += writings

    def write(self, views: Sequence[SurveyView]) -> None:
        measured = {view.name: view.measurement for view in views if view.measurement}
        scales = self._scales(measured)
        maps = [
            (self._maps[name], partial(self._write_map, name, measured[name], preview, scales[name]))
            for name, preview in self._map_previews.items()
        ]
        for writing in track(maps, "Drawing maps") if self._has_many else ():
            write_together(writing)
        write_together(
            *self._waiting,
            *([] if self._has_many else maps),
            (self._table, partial(self._write_table, views)),
            (self._report, partial(self._write_report, views, scales)),
        )

    def _scales(self, measured: Mapping[str, Measurement]) -> dict[str, ColourScale]:
        """Relative values of two views have nothing to do with each other."""
        previews = self._map_previews or self._report_previews
        scale_of = partial(luminance_scale, limits=self._settings.luminance_range, is_linear=self._settings.is_linear)
        shared = scale_of([preview.values for name, preview in previews.items() if measured[name].scale_source])
        return {
            name: shared if measured[name].scale_source else scale_of([each.values]) for name, each in previews.items()
        }

    def _write_table(self, views: Sequence[SurveyView], path: Path) -> None:
        from luxpano.core.spreadsheets import write_csv

        if path.suffix.lower() == ".csv":
            write_csv(path, map(rounded, survey_rows(views)))
        elif not self._is_survey and (found := views[0].measurement):
            write_json(path, measurement_keys(found))
        else:
            write_json(path, survey_keys(views))

    def _write_report(self, views: Sequence[SurveyView], scales: Mapping[str, ColourScale], path: Path) -> None:
        from luxpano.reports.survey.page import report_page

        settings = self._settings
        page = report_page(views, self._report_previews, scales, settings.title, settings.contours, settings.photo)
        path.write_text(page, encoding="utf-8", errors="backslashreplace")

    def _write_map(self, name: str, found: Measurement, preview: Preview, scale: ColourScale, path: Path) -> None:
        from luxpano.images.photos import write_photo
        from luxpano.reports.survey.figures import map_picture, view_captions

        settings = self._settings
        title = f"{settings.title}: {name}" if settings.title and self._has_many else settings.title or name
        captions = view_captions(title, found, is_cct=scale is CCT_SCALE)
        write_photo(path, map_picture(preview, scale, captions, found.outlines, settings.contours, settings.photo))


def _claim_each(
    path: PathLike | None, kind: ResultKind, outputs: Outputs, sources: Mapping[str, Sequence[object]], is_survey: bool
) -> dict[str, Output]:
    """A survey's pictures go into a folder under their views' names, or take those after the given file's stem."""
    if path is None:
        return {}
    given, is_folder = user_path(path), names_a_folder(path) and (is_survey or not user_path(path).suffix)
    if len(sources) == 1 and not is_folder:
        return dict.fromkeys(sources, outputs.claim(path, kind))
    suffix = ".png" if ".png" in kind.suffixes else kind.suffixes[0]
    stems = _file_stems(sources)
    places = {
        name: given / f"{stem}{suffix}" if is_folder else given.with_stem(f"{given.stem}-{stem}")
        for name, stem in stems.items()
    }
    return {
        name: outputs.claim_derived(places[name], kind, files, None, editable=True) for name, files in sources.items()
    }


def _file_stems(names: Iterable[str]) -> dict[str, str]:
    """Names that are fit for any system's files, and still differ."""
    names_by_stem: dict[str, tuple[str, str]] = {}
    for name in names:
        plain = re.sub(r'[\x00-\x1f\\/:*?"<>|]+', "-", name).lstrip(".-") or "view"
        numbered = chain([plain], (f"{plain} ({number})" for number in count(2)))
        stem = next(stem for stem in numbered if stem.casefold() not in names_by_stem)
        names_by_stem[stem.casefold()] = name, stem
    return dict(names_by_stem.values())


def _preview(image: HdrImage, most_pixels: float, of_cct: bool = False) -> Preview:
    from luxpano.reports.survey.preview import preview_of

    return preview_of(image, most_pixels, of_cct)


def _write_glare_view(image: HdrImage, rotation: np.ndarray, path: Path) -> None:
    from luxpano.images.resample import reproject_image

    write_hdr(path, reproject_image(image, Fisheye.inscribed(GLARE_VIEW_PX, rotation=rotation), fill_edges=False))


def _write_polar_plot(found: Measurement, path: Path) -> None:
    from luxpano.images.photos import write_photo
    from luxpano.reports.survey.figures import polar_picture

    assert found.sweep is not None
    write_photo(path, polar_picture(found.sweep))
