"""`luxpano.measure`: illuminance, CCT, regions, light sources and glare of an HDR image, or of a survey of many."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack

import numpy as np

from luxpano.api.measure_regions import number_list, one_or_many, paths_in, regions_from
from luxpano.capture.calibrated import calibrated
from luxpano.core.batch import grouped_warnings, run_batch
from luxpano.core.errors import InputError, warn
from luxpano.core.files import PathLike, user_path
from luxpano.core.outputs import Outputs
from luxpano.geometry.directions import check_angles
from luxpano.images.hdr_files import HdrSource, as_hdr_image, source_name
from luxpano.images.image import HdrImage
from luxpano.images.shown.input_geometry import InputGeometry, InputOptions
from luxpano.photometry.measure.measurement import Measurement
from luxpano.photometry.measure.measuring import Measuring, Request
from luxpano.photometry.meter import MeterValue
from luxpano.photometry.planes import FULL_COVERAGE
from luxpano.photometry.regions.shapes import Mask
from luxpano.reports.survey.files import MapSettings, SurveyFiles, SurveyPaths
from luxpano.reports.survey.results import MeasureResult
from luxpano.reports.survey.table import SurveyView

if TYPE_CHECKING:
    from luxpano.capture.profile import Profile
    from luxpano.reports.survey.frame import SurveyTable

Numbers: TypeAlias = list | tuple | np.ndarray
Regions: TypeAlias = Numbers | dict | None


@dataclass(frozen=True)
class _View:
    """`subject` is what messages call it."""

    name: str
    subject: str
    files: Sequence[object]
    load: Callable[[], HdrImage]
    request: Request


def measure(
    image: HdrSource | Iterable[HdrSource],
    output: PathLike | None = None,
    *,
    facing: Numbers | None = None,
    regions: Regions | PathLike = (),
    spots: Regions = (),
    rings: Regions = (),
    polygons: Regions = (),
    glare: bool = False,
    glare_threshold: float | None = None,
    sweep: bool = False,
    scale: float | None = None,
    profile: "PathLike | Profile | None" = None,
    readings: PathLike | None = None,
    lux: float | Sequence[float] | None = None,
    scale_to_meter: bool = False,
    report: PathLike | None = None,
    title: str | None = None,
    false_colour: PathLike | None = None,
    luminance_range: tuple[float, float] | None = None,
    map_scale: Literal["log", "linear"] = "log",
    contours: bool = False,
    photo: bool = True,
    cct_map: PathLike | None = None,
    polar_plot: PathLike | None = None,
    glare_view: PathLike | None = None,
    f_number: float | None = None,
    iso: float | None = None,
    force: bool = False,
    **input_options: Unpack[InputOptions],
) -> "MeasureResult | SurveyTable":
    """Measure one HDR image, or a survey: a folder, or a list of images or of frames that are not merged yet.

    One image gives what `luxpano measure --json` prints, with NaN or None for null. A survey gives a DataFrame with a
    row for each view and facing. `output` is a .json or .csv file for either.

    facing: (azimuth, elevation) of a plane's normal, or a list of them. Default: the optical axis; up for a panorama.
    regions: rectangles (x, y, width, height), masks as arrays or picture files, or a table of regions.
    spots: cones (azimuth, elevation, diameter). rings: (azimuth, elevation, inner, outer). polygons: lists of (x, y).
        Each of the four takes one, a list, or a mapping from names. A region named task adds luminance ratios.
    glare: add DGP, UGR and DGI. `glare_threshold` is in cd/m2. `sweep` also tries every heading of a panorama.
    scale: cd/m2 for each unit of a relative image. profile: a camera profile from `calibrate`, to apply first.
    readings, lux: a meter's table, or its illuminance for each view, to compare with or to `scale_to_meter`.
    report: an HTML page to write. false_colour, cct_map, polar_plot: pictures to write; folders, for a survey.
    glare_view: a Radiance fisheye to write, for evalglare.
    f_number, iso: for frames that do not record them.
    """
    facings = [tuple(number_list(each, "facing", "azimuth, elevation")) for each in one_or_many(facing)]
    check_angles(*(angle for each in facings for angle in each))
    if glare_threshold is not None and not 0 < glare_threshold < 1e30:
        raise InputError(f"--glare-threshold {glare_threshold:g}: give a positive luminance in cd/m2")
    if readings is not None and lux is not None:
        raise InputError("give --readings or --lux, not both")
    if scale_to_meter and readings is None and lux is None:
        raise InputError("--scale-to-meter needs a meter's reading; give --readings or --lux")
    settings = MapSettings(title, luminance_range, map_scale == "linear", contours, photo)
    paths = SurveyPaths(output, report, false_colour, cct_map, polar_plot, glare_view)
    sources, is_survey = _sources(image)
    request = Request(
        facings=facings,  # type: ignore[arg-type]
        regions=regions_from(regions, spots, rings, polygons),
        scale=scale,
        scale_to_meter=scale_to_meter,
        glare=glare or sweep or glare_threshold is not None or polar_plot is not None,
        glare_threshold_cd_m2=glare_threshold,
        sweep=sweep or polar_plot is not None,
        outlines=any(path is not None for path in (report, false_colour, cct_map)),
    )
    masks = [r.shape.source for r in request.regions if isinstance(r.shape, Mask) and isinstance(r.shape.source, Path)]
    if is_survey or readings is not None or lux is not None or any(region.view for region in request.regions):
        views, failures = _found_views(sources, is_survey, request, masks, profile, readings, lux, f_number, iso)
    else:
        views, failures = [_only_view(sources[0], request, profile, f_number)], []
    inputs = [profile, readings, *masks, *paths_in(regions), *(file for view in views for file in view.files)]
    files = SurveyFiles(paths, settings, Outputs(inputs, force), {view.name: view.files for view in views}, is_survey)

    def work(view: _View) -> Measurement:
        loaded, origin = InputGeometry(**input_options).apply(view.load(), view.subject)
        measuring = Measuring(loaded, origin, view.request, view.subject)
        files.add(view.name, view.subject, measuring)
        return measuring.measurement

    if not is_survey:
        result = MeasureResult(SurveyView(views[0].name, views[0].subject, work(views[0])))
        _warn_of_bounds(result.measurement, views[0].subject)
        files.write([result.view])
        return result

    from luxpano.reports.survey.frame import survey_table

    with grouped_warnings():
        batch = run_batch(views, work, "Measuring views")
    if not batch.done:
        raise InputError([*batch.failures, *failures][0])
    outcomes = {view.name: SurveyView(view.name, view.subject, found) for view, found in batch.done}
    outcomes |= {view.name: SurveyView(view.name, view.subject, error=error) for view, error in batch.failed}
    unread = [SurveyView.unread(error) for error in failures]
    files.write(surveyed := [*(outcomes[view.name] for view in views), *unread])
    return survey_table(surveyed)


def _sources(given: Any) -> tuple[list[Any], bool]:
    """The inputs, and whether they are a survey. Nested lists of numbers are one image."""
    if isinstance(given, str | os.PathLike):
        return [given], user_path(given).is_dir()
    if (hasattr(given, "__array__") and np.asarray(given).dtype.kind not in "OU") or not isinstance(given, Iterable):
        return [given], False
    items = list(given)
    return ([items], False) if items and isinstance(items[0], list | tuple) else (items, True)


def _only_view(
    image: HdrSource, request: Request, profile: "PathLike | Profile | None", f_number: float | None
) -> _View:
    """Without the code for brackets and meters, which takes longer to import than a small image takes to measure."""

    def load() -> HdrImage:
        loaded = as_hdr_image(image)
        return calibrated(loaded.noting(f_number=f_number) if f_number else loaded, profile, subject)

    subject = source_name(image)
    return _View(
        Path(subject).stem if isinstance(image, str | os.PathLike) else "image", subject, [image], load, request
    )


def _found_views(
    sources: list[Any],
    is_survey: bool,
    request: Request,
    masks: list[Path],
    profile: "PathLike | Profile | None",
    readings: PathLike | None,
    lux: float | Sequence[float] | None,
    f_number: float | None,
    iso: float | None,
) -> tuple[list[_View], Sequence[str]]:
    from luxpano.capture.calibrate.readings import Reading, read_readings
    from luxpano.capture.frames.frame import Overrides
    from luxpano.capture.profile import read_profile
    from luxpano.capture.survey import SurveyInputs, find_survey, meter_values, regions_by_view, responses
    from luxpano.capture.view_sources import ViewSource

    if is_survey:
        found = find_survey(sources, Overrides(f_number=f_number, iso=iso), masks)
    else:
        only = _only_view(sources[0], request, profile, f_number)
        found = SurveyInputs({only.name: ViewSource(Path(only.subject))})
    views = list(found.views.values())
    levels = [Reading(float(level), where=f"--lux {level:g}") for level in np.ravel([] if lux is None else lux)]
    read = levels if readings is None else read_readings(user_path(readings), for_survey=True)
    meters: dict[ViewSource, list[MeterValue]] = meter_values(views, read) if read else {}
    regions = regions_by_view(views, request.regions)
    requests = {
        v: replace(request, regions=regions[v], meters=meters.get(v, ()), is_lenient=len(views) > 1) for v in views
    }
    if not is_survey:
        return [replace(only, request=requests[views[0]])], []
    camera = read_profile(profile) if profile else None
    response = {} if camera else responses(views)

    def load(view: ViewSource) -> HdrImage:
        return (
            view.load(camera, response.get(view)) if view.frames else calibrated(view.load(), profile, str(view.path))
        )

    listed = [_View(name, str(v.path), v.files, partial(load, v), requests[v]) for name, v in found.views.items()]
    return listed, found.failures


def _warn_of_bounds(found: Measurement, name: str) -> None:
    if found.scene.clipped_pixels:
        warn(f"{name}: {found.scene.clipped_pixels} pixels are clipped, so totals that include them are lower bounds")
    for plane in (facing.plane for facing in found.facings):
        if plane and plane.coverage < FULL_COVERAGE and not plane.is_withheld:
            percent = f"{100 * plane.coverage:.3g}%"
            warn(f"{name}: shows {percent} of what the plane sees, so its illuminance is a lower bound")
