"""How bright the views are against each other: vignetting, exposure and colour, from where they overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from luxpano.capture.lens.vignetting import TERMS, Vignetting, falloff_terms
from luxpano.capture.robust import robust_solution
from luxpano.capture.stitch.overlap import MID_FIELD_DEG, off_axis_rad, sample, sample_points, shared
from luxpano.capture.stitch.views import SeveralScenes, View, sources_of
from luxpano.core.colour import luminance
from luxpano.core.errors import InputError
from luxpano.geometry.projections import Fisheye
from luxpano.images.record import Limit, VignettingState

WHOLE_CURVE, RIM_ONLY = np.ones(TERMS), np.eye(TERMS)[-1]
MIN_RIM_OVERLAP_DEG = 5.0  # A thinner overlap shows only how soft the rim is.
MIN_FLAT_COVERAGE = 0.7
MAX_FLAT_MISS = 0.03
RIM_DEG = 4.0  # The curve is trusted this far past the last sample, over the rim that is left out.
# How far the terms of the curve may change between f/4 and a closed aperture, against errors that neighbours share.
APERTURE_STIFFNESS = 20.0
TRUSTED_DRIFT = 0.03  # Below this, the exposure data of RAW brackets is better than their overlaps.
MAX_DRIFT = 0.10
# Two runs of views are two scenes if their axes lie alike, and they differ by this much more than each does in itself.
SAME_AXES, OTHER_LIGHT = 0.3, 0.15


class Corrections(NamedTuple):
    """For each view, its vignetting and its R, G and B gains. `state` is that of the panorama."""

    vignettings: Sequence[Vignetting | None]
    gains: np.ndarray
    state: VignettingState
    limits: list[Limit]


@dataclass(frozen=True)
class Overlaps:
    """Directions that two views show. `views` and `angles_rad` are (2, N); `log_ratios` is first over second."""

    views: np.ndarray
    angles_rad: np.ndarray
    directions: np.ndarray
    log_ratios: np.ndarray
    spreads: np.ndarray

    @classmethod
    def between(cls, views: Sequence[View], lenses: Sequence[Fisheye]) -> Overlaps:
        points = sample_points(lenses[0])
        logs, slopes = np.stack([_smooth_samples(*own, points) for own in zip(views, lenses, strict=True)], 1)
        angles = off_axis_rad(lenses, points)
        pairs = [(i, j, np.flatnonzero(both)) for i, j, both in shared(np.isfinite(logs + slopes), angles)]
        rows = np.concatenate([np.zeros((3, 0), int), *(np.broadcast_arrays(*pair) for pair in pairs)], axis=1)
        at = rows[:2], rows[2]
        return cls(rows[:2], angles[at], points[rows[2]], np.subtract(*logs[at]), 0.01 + slopes[at].sum(axis=0))

    @property
    def reach_mid_field(self) -> bool:
        return self.views.size > 0 and np.degrees(np.percentile(self.angles_rad.min(axis=0), 5)) < MID_FIELD_DEG

    @property
    def width_deg(self) -> float:
        return float(np.degrees(np.ptp(np.percentile(self.angles_rad, [5, 95])))) if self.views.size else 0.0

    def differences(self, count: int) -> np.ndarray:
        """The matrix from a value for each view to the first's less the second's."""
        return np.subtract(*np.eye(count)[self.views])


def fit_overlaps(views: Sequence[View], lenses: Sequence[Fisheye]) -> Vignetting | None:
    """The vignetting of views at one aperture, if their overlaps show it."""
    overlaps = Overlaps.between(views, lenses)
    return _fit(views, overlaps, WHOLE_CURVE)[0][0] if overlaps.reach_mid_field else None


def find_corrections(views: Sequence[View], lenses: Sequence[Fisheye]) -> Corrections:
    overlaps, state = Overlaps.between(views, lenses), views[0].image.record.vignetting
    is_measured = state != "corrected" and overlaps.reach_mid_field
    # Rims that alone overlap show how steeply the light falls there, and the last term carries that the least far in.
    terms = WHOLE_CURVE if is_measured else RIM_ONLY * (state is None and overlaps.width_deg > MIN_RIM_OVERLAP_DEG)
    vignettings, log_levels, misses = _fit(views, overlaps, terms)
    has_scale = np.array([view.image.scale_source is not None for view in views])
    _check_one_light(views, lenses, overlaps, misses + np.subtract(*log_levels[overlaps.views]) * has_scale.all())
    levels, limits = _common_level(views, log_levels, has_scale)
    tints, colour_limits = _common_colour(views, lenses, overlaps)
    gains = 1 / levels[:, None] / tints
    if is_measured and state == "in the gains":
        gains *= np.array([[curve.hemisphere_mean()] for curve in vignettings if curve])
    if not is_measured and state != "corrected":
        reason = "only the rims of the views overlap, so vignetting further in is not corrected; add views between them"
        limits.append(Limit(of="level", withholds=False, reason=reason))
    state = "corrected" if is_measured else state or "not corrected"
    return Corrections(vignettings, gains, state, limits + colour_limits)


def fit_flat_field(view: View, lens: Fisheye) -> Vignetting:
    """From a view of even luminance, such as the inside of an integrating sphere."""
    points = sample_points(lens)
    logs = _smooth_samples(view, lens, points)[0]
    angles, logs = off_axis_rad([lens], points[np.isfinite(logs)])[0], logs[np.isfinite(logs)]
    if len(logs) < MIN_FLAT_COVERAGE * lens.directions_to_pixels(points)[2].sum():
        raise InputError(f"{view.name}: much of the flat field is clipped or black; expose it to a middle grey")
    design = np.column_stack([np.ones(len(logs)), -falloff_terms(angles)])
    solution = robust_solution(design, logs, rounds=8)
    if (miss := np.median(np.abs(design @ solution - logs))) > MAX_FLAT_MISS:
        raise InputError(f"{view.name}: is uneven by {miss:.0%}, so not a flat field; use overlapping views instead")
    return _curve(solution[1:], angles)


def _fit(
    views: Sequence[View], overlaps: Overlaps, free_terms: np.ndarray
) -> tuple[Sequence[Vignetting | None], np.ndarray, np.ndarray]:
    """Each view's vignetting, if any of its terms is free; its log level; and what these leave of each log ratio."""
    count, angles = len(views), overlaps.angles_rad
    if not angles.size:
        return [None] * count, np.zeros(count), overlaps.log_ratios
    # Vignetting grows with the area of the opening, which is 1 at f/4.
    areas = np.array([(4 / (view.image.record.f_number or np.inf)) ** 2 for view in views])
    areas = (areas - areas.mean()) * areas.all()
    terms = falloff_terms(angles) * free_terms
    by_area = terms * areas[overlaps.views][..., None]
    design = np.hstack([overlaps.differences(count), terms[1] - terms[0], by_area[1] - by_area[0]])
    prior = APERTURE_STIFFNESS * np.eye(design.shape[1])[-TERMS:]
    solution = robust_solution(design, overlaps.log_ratios, 1 / overlaps.spreads, prior=prior, rounds=8)
    usual, change = solution[count:].reshape(2, TERMS)
    curves = [_curve(usual + area * change, angles) if free_terms.any() else None for area in areas]
    return curves, solution[:count], overlaps.log_ratios - design @ solution


def _common_level(views: Sequence[View], logs: np.ndarray, has_scale: np.ndarray) -> tuple[np.ndarray, list[Limit]]:
    """What to divide each view by. The level is the one on which most views with a scale agree."""
    anchors = logs[has_scale] if has_scale.any() else logs
    agreeing = anchors[np.abs(anchors - np.median(anchors)) < np.log1p(MAX_DRIFT)]
    is_agreed = 2 * len(agreeing) > len(anchors)
    levels = np.exp(logs - np.mean(agreeing if is_agreed and has_scale.any() else anchors))
    if views[0].image.record.input != "jpeg":
        levels[has_scale & (np.abs(levels - 1) < TRUSTED_DRIFT)] = 1
    worst = int(np.abs(np.log(levels)).argmax())
    if abs(np.log(levels[worst])) < np.log1p(MAX_DRIFT):
        return levels, []
    finding = f"{views[worst].label} had {levels[worst]:.3g} times the level of the panorama and was corrected"
    withholds = bool(has_scale.any() and not is_agreed)
    cause = ", and the others agree on no level either" * withholds
    reason = f"{finding}{cause}; shoot under steady light, and check the exposure data"
    return levels, [Limit(of="level", withholds=withholds, reason=reason)]


def _common_colour(
    views: Sequence[View], lenses: Sequence[Fisheye], overlaps: Overlaps
) -> tuple[np.ndarray, list[Limit]]:
    """What to divide each view's R, G and B by, where a white balance may have changed between them."""
    if views[0].image.record.input == "raw" or (views[0].is_half and len(views) == 2) or not overlaps.views.size:
        return np.ones((len(views), 3)), []
    colours = np.zeros((*overlaps.views.shape, 3))
    for index, (view, lens) in enumerate(zip(views, lenses, strict=True)):
        own = overlaps.views == index
        x, y, _ = view.colour_lens(lens).directions_to_pixels(overlaps.directions[np.nonzero(own)[1]])
        rows, columns = (
            np.clip(at + 0.5, 0, size - 1).astype(int) for at, size in zip((y, x), view.colours.shape, strict=False)
        )
        colours[own] = view.colours[rows, columns]
    logs = np.log(np.maximum(colours / np.maximum(luminance(colours), 1e-30)[..., None], 0.02))
    design = overlaps.differences(len(views))
    tints = np.exp([robust_solution(design, ratios, 1 / overlaps.spreads) for ratios in (logs[0] - logs[1]).T]).T
    tints /= np.median(tints, axis=0)
    tints *= luminance(1 / tints)[:, None]
    drift = np.ptp(np.log(tints), axis=1)
    if drift.max() < TRUSTED_DRIFT and views[0].image.record.input == "hdr":
        return np.ones((len(views), 3)), []
    reason = f"the white balance of {views[drift.argmax()].label} differed by {drift.max():.0%}; fix it, or shoot RAW"
    return tints, [Limit(of="colour", withholds=True, reason=reason)] if drift.max() > MAX_DRIFT else []


def _check_one_light(views: Sequence[View], lenses: Sequence[Fisheye], overlaps: Overlaps, misses: np.ndarray) -> None:
    """A second round from the same spot under other light matches the first in every feature, but is another scene."""
    axes, sides = np.array([lens.rotation[:, 1] for lens in lenses]), 1 + views[0].is_half
    excess = {}
    for start in range(2, len(views) - 1, sides):
        across = np.not_equal(*(overlaps.views < start))
        if across.any() and np.linalg.norm(axes[:start].mean(axis=0) - axes[start:].mean(axis=0)) < SAME_AXES:
            within = 0 if across.all() else np.median(np.abs(misses[~across]))
            excess[start] = np.median(np.abs(misses[across])) - within
    if excess and excess[start := max(excess, key=excess.__getitem__)] > OTHER_LIGHT:
        raise SeveralScenes(
            f"{views[start].name}: begins a second round of views under other light than {views[0].name}; "
            "these are several scenes, so name a folder as the output",
            sources_of(views, [range(start), range(start, len(views))]),
        )


def _curve(coefficients: np.ndarray, angles_rad: np.ndarray) -> Vignetting:
    widest_deg = min(np.degrees(angles_rad.max()) + RIM_DEG, 180)
    return Vignetting(coefficients=coefficients.tolist(), max_angle_deg=widest_deg)


def _smooth_samples(view: View, lens: Fisheye, points: np.ndarray) -> np.ndarray:
    """Log luminance, and its range nearby: where that is large, blur and misalignment spoil a comparison."""
    values = np.where(view.usable(lens) & (view.preview > 0), view.preview, 0)
    window = np.ones((3, 3))
    lowest, highest = cv2.erode(values, window), cv2.dilate(values, window)
    with np.errstate(divide="ignore", invalid="ignore"):
        planes = (np.where(lowest > 0, np.log(plane), np.nan) for plane in (cv2.blur(values, (3, 3)), highest / lowest))
        return np.stack([sample(plane, view.preview_lens(lens), points) for plane in planes])
