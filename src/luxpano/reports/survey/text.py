"""Measurements as the terminal shows them."""

import math
from collections.abc import Iterator, Sequence

from luxpano.photometry.glare.assessment import Glare
from luxpano.photometry.measure.measurement import Facing, Measurement, worst_facing
from luxpano.photometry.meter import MeterCheck
from luxpano.photometry.sources import SOURCES_SHOWN
from luxpano.reports.survey.table import SurveyView, facing_notes, sentence

Line = tuple[str, str]


def measurement_text(found: Measurement) -> str:
    lx, cd_m2 = (" lx", " cd/m2") if found.scale_source else ("", "")
    view = f"{found.projection} ({found.projection_source})" if found.projection else "no known projection"
    rows = [
        ("Image", f"{found.width}x{found.height}, {view}"),
        ("Scale", found.scale_source or f"none: {found.why_relative}"),
    ]
    if found.scene.clipped_pixels or found.invalid_pixels:
        rows.append(("Masks", f"{found.scene.clipped_pixels} pixels clipped, {found.invalid_pixels} without data"))
    for facing in found.facings:
        rows += _facing_lines(found, facing, lx)
    if not math.isnan(all_round := found.spherical_illuminance):
        amount = "at least " * found.spherical_is_lower_bound + _amount(all_round, lx)
        text = f"{amount} (scalar: {_amount(all_round / 4, lx)}), from {found.sphere_coverage:.0%} of the sphere"
        rows.append(("Spherical illuminance", text))
    regions = {f"R{number} {name}": region for number, (name, region) in enumerate(found.regions.items(), start=1)}
    for label, part in {"Scene": found.scene, **regions}.items():
        clipped = f", {part.clipped_pixels} pixels clipped" if part.clipped_pixels else ""
        low, p5, p95 = (_amount(value) for value in (part.min_luminance, part.p5_luminance, part.p95_luminance))
        spread = f"90 % from {p5} to {p95}, all from {low} to {_amount(part.max_luminance)}"
        rows.append((label, f"mean luminance {_amount(part.mean_luminance, cd_m2)}, {_kelvin(part.cct_k)}{clipped}"))
        rows.append(("", f"median {_amount(part.median_luminance, cd_m2)}, {spread}"))
    if found.ratios:
        rows.append(
            ("Ratios", ", ".join(f"{key.replace('_', ' ')} {ratio(value)}" for key, value in found.ratios.items()))
        )
    remarks = [
        *found.omissions,
        *(limit["reason"] for limit in found.record.limits if limit["reason"] != found.why_relative),
    ]
    rows += [("Limits" * (not index), sentence(remark)) for index, remark in enumerate(remarks)]
    return "\n".join(_aligned(rows, "<<") + _glare_sources(found) + _light_sources(found, cd_m2))


def survey_text(views: Sequence[SurveyView]) -> str:
    """A line for each view and facing, then each remark once, with the views that it is about."""
    rows = [
        [
            "View",
            "Facing",
            "Luminance",
            "Illuminance",
            "CCT",
            "Meter",
            "Difference",
            "Flag",
            "DGP",
            "Class",
            "UGR",
            "DGI",
        ]
    ]
    remarks: dict[str, dict[str, None]] = {}
    measured = {view.name: view.measurement for view in views if view.measurement}
    for name, found in measured.items():
        said = [sentence(text) for text in (*found.omissions, *(limit["reason"] for limit in found.record.limits))]
        for facing in found.facings:
            rows.append([name, facing.label, *_survey_cells(found, facing)])
            said += facing_notes(found, facing)
        for remark in (*said, *([f"Scale: {found.scale_source}."] if found.scale_source else [])):
            remarks.setdefault(remark, {})[name] = None
    used = [index for index in range(len(rows[0])) if any(row[index] for row in rows[1:])]
    lines = _aligned([[row[index] for index in used] for row in rows], ["<<>>>>><><>>"[index] for index in used])
    about = {remark: "All" if len(names) == len(measured) else ", ".join(names) for remark, names in remarks.items()}
    return "\n".join(
        [*lines, "", *(f"{about[remark]}: {remark}" for remark in sorted(about, key=lambda r: about[r] != "All"))]
    )


def ratio(value: float) -> str:
    """As lighting practice writes it: 3:1 or 1:10."""
    if not value > 0:
        return "unknown"
    return f"{value:,.{int(value < 10)}f}:1" if value >= 1 else f"1:{1 / value:,.{int(value > 0.1)}f}"


def _survey_cells(found: Measurement, facing: Facing) -> list[str]:
    plane, check, glare = facing.plane, facing.meter, facing.glare or Glare()
    mean = _amount(found.scene.mean_luminance, " cd/m2" if found.scale_source else " (relative)")
    cells = [">=" * bool(found.scene.clipped_pixels) + mean, "", ""]
    if plane and not plane.is_withheld:
        amount = ">=" * plane.is_lower_bound + _amount(
            plane.illuminance, " lx" if found.scale_source else " (relative)"
        )
        cells = ["", amount, _fixed(plane.cct_k, "{:.0f} K")]
    cells += [_reading(check), _fixed(check.difference_percent, "{:+.1f} %"), check.flag or ""] if check else [""] * 3
    dgp, ugr, dgi = _indices(glare, ">=")
    return [*cells, dgp, glare.dgp_class or "", ugr, dgi]


def _facing_lines(found: Measurement, facing: Facing, lx: str) -> Iterator[Line]:
    if (plane := facing.plane) is None or plane.is_withheld:
        yield "Illuminance", f"none: {found.why_no_illuminance(facing)}"
    else:
        amount = "at least " * plane.is_lower_bound + _amount(plane.illuminance, lx)
        yield "Illuminance", f"{amount}, {_kelvin(plane.cct_k)}, facing {facing.label}"
    if check := facing.meter:
        difference = f"; the image differs by {check.difference_percent:+.1f} % ({check.flag})" * bool(check.flag)
        yield (
            "  Meter",
            _reading(check) + difference + (f"; scaled by {check.scaled_by:.4g}" if check.scaled_by else ""),
        )
    if (glare := facing.glare) and glare.withheld:
        yield "  Glare", f"none: {glare.withheld}"
    elif glare:
        dgp, ugr, dgi = _indices(glare, "at least ")
        yield "  Glare", f"DGP {dgp} ({glare.dgp_class})" + f", UGR {ugr}" * bool(ugr) + f", DGI {dgi}" * bool(dgi)
        yield (
            "",
            f"Sources are over {glare.threshold_cd_m2:.0f} cd/m2, the background is {_amount(glare.background_cd_m2)}.",
        )
        yield from (("", note) for note in glare.notes)


def _indices(glare: Glare, bound: str) -> list[str]:
    forms = ((glare.dgp, "{:.3f}"), (glare.ugr, "{:.1f}"), (glare.dgi, "{:.1f}"))
    return [_fixed(value, bound * glare.is_lower_bound + form) for value, form in forms]


def _glare_sources(found: Measurement) -> list[str]:
    worst = worst_facing(found.facings)
    rows = [
        [
            f"{source.azimuth_deg:.1f}",
            f"{source.elevation_deg:.1f}",
            f"{source.solid_angle_sr:.3g} sr",
            _amount(source.luminance_cd_m2, " cd/m2"),
            f"{source.position_index:.2f}",
            f"{source.share:.1%}",
            "clipped" * source.clipped,
        ]
        for source in (worst.glare.sources if worst and worst.glare else ())
    ]
    return _source_table("Glare source", "position index", rows)


def _light_sources(found: Measurement, cd_m2: str) -> list[str]:
    rows = [
        [
            f"{source.azimuth_deg:.1f}",
            f"{source.elevation_deg:.1f}",
            f"{source.solid_angle_sr:.3g} sr",
            _amount(source.mean_luminance, cd_m2),
            _kelvin(source.cct_k),
            f"{source.share:.1%}",
            "clipped" * source.clipped,
        ]
        for source in found.sources
    ]
    return _source_table("Light source", "CCT", rows)


def _source_table(title: str, own_column: str, rows: list[list[str]]) -> list[str]:
    header = [title, "azimuth", "elevation", "solid angle", "mean luminance", own_column, "share", ""]
    numbered = [[f"{title[0]}{number}", *row] for number, row in enumerate(rows[:SOURCES_SHOWN], start=1)]
    rest = [f"and {len(rows) - SOURCES_SHOWN} weaker ones, listed by --json"] * (len(rows) > SOURCES_SHOWN)
    return ["", *_aligned([header, *numbered], "<>>>>>><"), *rest] if rows else []


def _aligned(rows: Sequence[Sequence[str]], sides: Sequence[str]) -> list[str]:
    forms = [f"{side}{max(map(len, column))}" for side, column in zip(sides, zip(*rows, strict=True), strict=True)]
    return ["  ".join(map(format, row, forms, strict=True)).rstrip() for row in rows]


def _reading(check: MeterCheck) -> str:
    return _amount(check.meter.level, " cd/m2" if check.meter.is_spot else " lx")


def _amount(value: float, unit: str = "") -> str:
    return (f"{value:.0f}" if 9999 <= value < 1e7 else f"{value:.4g}") + unit


def _fixed(value: float, form: str) -> str:
    return "" if math.isnan(value) else form.format(value)


def _kelvin(value: float) -> str:
    return _fixed(value, "{:.0f} K") or "no CCT"
