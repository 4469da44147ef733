"""Which way is up: from how the camera was turned, from how scenes look, and from their upright lines."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from luxpano.capture.stitch.overlap import composite, log_preview, masked_blur, sample, sphere_points
from luxpano.capture.stitch.plumb_lines import plumbed
from luxpano.capture.stitch.views import View
from luxpano.core.errors import InputError, warn
from luxpano.geometry.directions import UP
from luxpano.geometry.projections import Fisheye

MAX_WOBBLE_DEG = 5.0
# How far from upright a camera may have been: on a head that turned about one axis, and in the hand.
HEAD_TILT_DEG, HAND_TILT_DEG = 12.0, 35.0
SAMPLES, BANDS = 6000, 12
# Log odds for each of `scene_cues`, fitted to the training panoramas by `python -m benchmarks.stitch_upright`.
CUE_WEIGHTS = np.ravel(
    [
        [1.9, 1.9, 1.4, 0.8, -1.8, 9.4, 9.5, 2.0, 5.6],
        [-3.4, -0.2, 3.9, 1.2, -1.2, -3.2, 0.6, -2.1, -2.7],
        [0.0, -0.6, -3.2, -1.3, -5.5, -2.4, -4.5, -3.8, -2.9],
        [2.1, 1.6, 3.9, 1.3, 8.6, 0.9, 1.9, 0.2, 0.0],
    ]
)
HOW_CAMERAS_ARE_HELD = np.array([0, -4.0, -4.0, -7.0])  # log odds: as the frames are shown, on a side, upside down
SURE = 1.5  # With lower log odds between up and down, the user is asked.
POLE_DEG, POLE_SAMPLES, MOST_TRIPOD_ODDS = 15.0, 30000, 4.0

Edge = Literal["top", "left", "right", "bottom"]


def set_upright(views: Sequence[View], lenses: Sequence[Fisheye], edge: Edge | None = None) -> list[Fisheye]:
    """The lenses in a world with the head's or the camera's up as z, and the first view's direction as forward.

    `edge` is the edge of the first view that is nearest the zenith, if the user knows it.
    """
    rotations = np.array([lens.rotation for lens in lenses])
    right, _, top = rotations[0].T
    tops = rotations[:, :, 2].mean(axis=0)
    shown = tops / np.linalg.norm(tops) if np.linalg.norm(tops) > (0.3 if len(lenses) > 2 else 0.9) else top
    axis = _turning_axis(rotations)
    if edge is not None:
        stated = {"top": top, "right": right, "bottom": -top, "left": -right}[edge]
        return _turned_up(lenses, stated if axis is None else axis * np.copysign(1, axis @ stated))
    if axis is None:
        candidates = np.array([shown, right, -right, -shown])
        odds = scene_cues(views, lenses, candidates) @ CUE_WEIGHTS + HOW_CAMERAS_ARE_HELD
        return _turned_up(lenses, candidates[odds.argmax()])
    if abs(axis @ shown) > 0.7:
        return _turned_up(lenses, axis * np.copysign(1, axis @ shown))
    odds = np.subtract(*scene_cues(views, lenses, np.array([axis, -axis])) @ CUE_WEIGHTS)
    if abs(odds := odds + _tripod_odds(views, lenses, axis)) < SURE:
        raise InputError(
            f"{views[0].name}: the camera lay on its side without recording so, and the scene does not tell "
            "which way is up; give the edge of this view that is up, as --up left or --up right"
        )
    warn(f"{views[0].name}: the camera lay on its side, so up is judged from the scene; --up overrules that")
    return _turned_up(lenses, axis * np.sign(odds))


def levelled(views: Sequence[View], lenses: Sequence[Fisheye]) -> Sequence[Fisheye]:
    """Upright lenses, with any tilt taken out that the scene's lines show."""
    on_a_head = _turning_axis(np.array([lens.rotation for lens in lenses])) is not None
    up = plumbed(views, lenses, np.array(UP), HEAD_TILT_DEG if on_a_head else HAND_TILT_DEG)
    if up[2] < np.cos(np.radians(HEAD_TILT_DEG)):
        # Roofs, stairs and shadows also meet in a point, so the look of the scene must not speak against a large tilt.
        found, given = scene_cues(views, lenses, np.array([up, UP])) @ CUE_WEIGHTS
        up = up if found > given - SURE else np.array(UP)
    return lenses if np.array_equal(up, UP) else _turned_up(lenses, up)


def _turned_up(lenses: Sequence[Fisheye], up: np.ndarray) -> list[Fisheye]:
    right, forward, _ = lenses[0].rotation.T
    right = np.cross(forward, up) if abs(forward @ up) < 0.95 else right - (right @ up) * up
    right /= np.linalg.norm(right)
    to_world = np.stack([right, np.cross(up, right), up])
    return [replace(lens, rotation=to_world @ lens.rotation) for lens in lenses]


def _turning_axis(rotations: np.ndarray) -> np.ndarray | None:
    """The axis that a panoramic head turned about; failing that, one that two edges of each frame are level with."""
    wobbles = (rotations - rotations.mean(axis=0)).swapaxes(1, 2).reshape(-1, 3)
    for rows in (wobbles, rotations[:, :, 0], rotations[:, :, 2]) if len(rotations) > 2 else ():
        _, spreads, axes = np.linalg.svd(rows / np.sqrt(len(rotations)), full_matrices=False)
        if spreads[2] < np.radians(MAX_WOBBLE_DEG) and spreads[1] > 0.3:
            return axes[2]
    return None


def _tripod_odds(views: Sequence[View], lenses: Sequence[Fisheye], axis: np.ndarray) -> float:
    """Log odds that `axis` points up. Around the other pole, the head and the legs make the views disagree."""
    points = sphere_points(POLE_SAMPLES)
    points = points[np.abs(points @ axis) > np.cos(np.radians(POLE_DEG))]
    logs = []
    for view, lens in zip(views, lenses, strict=True):
        shown = view.usable(lens)
        plane = np.where(shown, masked_blur(log_preview(view, shown), shown, 1), np.nan)
        logs.append(sample(plane, view.preview_lens(lens), points))
    # Each view is set against the next. The edge of a lamp differs much, but in few places, so misses are capped.
    misses = np.ma.masked_invalid(np.diff(logs, axis=0))
    misses -= np.ma.median(misses, axis=1, keepdims=True)
    misses = abs(misses).clip(max=0.5)
    above, below = (np.ma.filled(misses[:, sign * points @ axis > 0].mean(), np.nan) for sign in (1, -1))
    return float(np.nan_to_num(MOST_TRIPOD_ODDS * np.tanh(np.log((below + 0.05) / (above + 0.05)))))


def scene_cues(views: Sequence[View], lenses: Sequence[Fisheye], ups: np.ndarray) -> np.ndarray:
    """(candidates, cues): how brightness, lights, colour and detail would lie, were each of `ups` the zenith.

    Light and blue come from above, green and brown lie below, detail gathers at the horizon, and all form layers.
    """
    points = sphere_points(SAMPLES)
    own = [view.colour_lens(lens) for view, lens in zip(views, lenses, strict=True)]
    fields = np.stack(
        [composite(planes, own, points) for planes in zip(*map(_fields, views, lenses, strict=True), strict=True)], -1
    )
    seen = np.isfinite(fields).all(axis=1)
    if seen.sum() < 2 * BANDS:
        return np.zeros((len(ups), len(CUE_WEIGHTS)))
    fields, heights = fields[seen], ups @ points[seen].T
    lights = fields[:, :1] > np.percentile(fields[:, 0], [95, 99])
    fields = np.column_stack([fields, lights])
    # The constant keeps a quantity that hardly varies, such as colour in a grey scene, from counting.
    fields = (fields - fields.mean(axis=0)) / (fields.std(axis=0) + 0.03)
    bands = np.clip((heights + 1) / 2 * BANDS, 0, BANDS - 1).astype(int)[..., None] == np.arange(BANDS)
    layering = ((bands.swapaxes(1, 2) @ fields) ** 2 / np.maximum(bands.sum(axis=1), 1)[..., None]).sum(axis=1)
    return np.hstack(
        [heights @ fields, (4 * heights**3 - 2.4 * heights) @ fields, 2 * heights**2 @ fields, layering]
    ) / len(fields)


def _fields(view: View, lens: Fisheye) -> list[np.ndarray]:
    """Log luminance, blueness, greenness, saturation, detail, lamps and dark things, at the size of `view.colours`."""
    shown, degree_px = view.shown(lens), 2 * lens.radius_px / view.reduction / lens.fov_deg
    logs = log_preview(view, shown)
    fine, coarse = (logs - masked_blur(logs, shown, degrees * degree_px) for degrees in (1, 4))
    planes = logs, np.tanh(5 * np.abs(fine)), np.tanh((coarse - 0.7).clip(0)), np.tanh((-coarse - 0.3).clip(0))
    logs, *contrasts = (view.at_colours(np.where(shown, plane, np.nan)) for plane in planes)
    red, green, blue = np.log(np.maximum(view.colours, 0) + 0.05 * np.exp(logs)[..., None]).transpose(2, 0, 1)
    blueness, greenness = blue - red, green - (red + blue) / 2
    return [logs, blueness, greenness, np.hypot(blueness, greenness), *contrasts]
