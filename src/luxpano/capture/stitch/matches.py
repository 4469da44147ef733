"""Points that two views share: features to find the poses, then patches to refine them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from luxpano.capture.stitch.overlap import log_preview, masked_blur, off_axis_rad, sample, shared, sphere_points
from luxpano.capture.stitch.views import View
from luxpano.geometry.projections import Fisheye

FEATURES = 1200
VOTING_FEATURES = 160
NEIGHBOUR_VOTES = 10  # for views that were shot one after the other
FEATURE_SPREAD_DEG = 0.4
DISTINCTNESS = 0.8
PATCHES, PATCH_SITES = 1500, 24000
PATCH_PX = 11
MAX_SHIFT_PX = 2.0
MIN_SPREAD_PX = 0.04


@dataclass(frozen=True)
class Matches:
    """Frame coordinates (N, 2) in two views. `whitening` (N, 3, 3) turns a miss in direction into standard errors."""

    first: int
    second: int
    first_xy: np.ndarray
    second_xy: np.ndarray
    whitening: np.ndarray

    def __len__(self) -> int:
        return len(self.first_xy)

    def keep(self, chosen: np.ndarray | slice) -> Matches:
        return Matches(self.first, self.second, self.first_xy[chosen], self.second_xy[chosen], self.whitening[chosen])

    def joined(self, other: Matches) -> Matches:
        a, b, whitening = (
            np.concatenate([getattr(own, name) for own in (self, other)])
            for name in ("first_xy", "second_xy", "whitening")
        )
        return Matches(self.first, self.second, a, b, whitening)

    def directions(self, lenses: Sequence[Fisheye]) -> tuple[np.ndarray, np.ndarray]:
        first, second = lenses[self.first], lenses[self.second]
        return first.pixels_to_directions(*self.first_xy.T), second.pixels_to_directions(*self.second_xy.T)


class Features(NamedTuple):
    """Frame coordinates (N, 2) and unit descriptors (N, 128), the strongest first."""

    xy: np.ndarray
    descriptors: np.ndarray


def match_features(features: Sequence[Features], first: int, second: int) -> Matches:
    """Best first. Many are wrong."""
    (first_xy, a), (second_xy, b) = features[first], features[second]
    chosen, nearest = _distinct_pairs(a, b)
    whitening = np.tile(np.eye(3) / np.radians(FEATURE_SPREAD_DEG), (len(chosen), 1, 1))
    return Matches(first, second, first_xy[chosen], second_xy[nearest], whitening)


def likely_pairs(features: Sequence[Features]) -> list[tuple[int, int]]:
    """All pairs of views, by how many of their strongest features match: a fiftieth of the work of matching them."""

    def votes(pair: tuple[int, int]) -> int:
        a, b = (features[index].descriptors[:VOTING_FEATURES] for index in pair)
        return len(_distinct_pairs(a, b)[0]) + NEIGHBOUR_VOTES * (pair[1] - pair[0] in (1, len(features) - 1))

    return sorted(combinations(range(len(features)), 2), key=votes, reverse=True)


def _distinct_pairs(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lowe's ratio test, on mutual nearest neighbours. One matrix product takes a quarter of cv2.BFMatcher's time."""
    if min(len(a), len(b)) < 2:
        return np.zeros(0, int), np.zeros(0, int)
    cosines, rows = a @ b.T, np.arange(len(a))
    nearest = cosines.argmax(axis=1)
    best = cosines[rows, nearest]
    is_mutual = best >= cosines.max(axis=0)[nearest]
    cosines[rows, nearest] = -1
    ratios = np.sqrt(np.maximum(1 - best, 1e-9) / np.maximum(1 - cosines.max(axis=1), 1e-9))
    chosen = np.flatnonzero((ratios < DISTINCTNESS) & is_mutual)
    chosen = chosen[ratios[chosen].argsort()]
    return chosen, nearest[chosen]


def find_features(view: View, lens: Fisheye) -> Features:
    """RootSIFT on a stereographic copy: that projection keeps small shapes, wherever in the field they fall."""
    small, usable = view.preview_lens(lens), view.usable(lens)
    size = int(np.clip(3 * small.radius_px, 400, 640))
    canvas = Fisheye.inscribed(size, min(lens.fov_deg, 220), "stereographic")
    directions = canvas.pixels_to_directions(*(axis.astype(np.float32) for axis in canvas.grid()))
    logs = sample(np.where(usable, log_preview(view, usable), np.nan), replace(small, rotation=np.eye(3)), directions)
    seen, logs = np.isfinite(logs), np.nan_to_num(logs)
    detail = (logs - masked_blur(logs, seen, size / 40)) * seen
    contrast = max(float(np.percentile(np.abs(detail[seen]), 85)) if seen.any() else 0.0, 0.05)
    grey = (127.5 + 127 * np.tanh(detail / (1.5 * contrast))).astype(np.uint8)
    sift = cv2.SIFT.create(FEATURES, contrastThreshold=0.02, enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(grey, cv2.erode(seen.view(np.uint8), np.ones((5, 5))))
    if not points:
        return Features(np.zeros((0, 2)), np.zeros((0, 128)))
    order = np.argsort([-point.response for point in points], kind="stable")
    directions = canvas.pixels_to_directions(*np.array([point.pt for point in points]).T)
    x, y, _ = replace(lens, rotation=np.eye(3)).directions_to_pixels(directions)
    return Features(np.stack([x, y], axis=-1)[order], np.sqrt(descriptors / descriptors.sum(axis=1)[:, None])[order])


def match_patches(views: Sequence[View], lenses: Sequence[Fisheye], zoom: float) -> list[Matches]:
    """One Lucas-Kanade step for small patches all over the sphere. The poses must be right to `zoom` preview pixels."""
    centres = _overlapped_points(lenses, PATCHES / zoom)
    if not len(centres):
        return []
    east = np.cross(centres, [0, 0, 1.0])
    east /= np.linalg.norm(east, axis=-1, keepdims=True)
    pixel_rad = zoom * views[0].reduction / lenses[0].focal_px
    axes = np.stack([east, np.cross(east, centres)], axis=1)
    steps = np.arange(PATCH_PX + 2) - (PATCH_PX + 1) / 2
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    directions = (centres[:, None] + pixel_rad * offsets @ axes).astype(np.float32)
    angles = off_axis_rad(lenses, centres)
    patches = np.full((len(views), len(centres), PATCH_PX + 2, PATCH_PX + 2), np.nan, np.float32)
    for view, lens, own, angle in zip(views, lenses, patches, angles, strict=True):
        usable, facing = view.usable(lens), np.degrees(angle) < lens.fov_deg / 2
        logs = np.where(usable, masked_blur(log_preview(view, usable), usable, 0.5 * zoom), np.nan)
        if facing.any():
            own[facing] = sample(logs, view.preview_lens(lens), directions[facing]).reshape(-1, *own.shape[1:])
    found = []
    for first, second, both in shared(np.isfinite(patches.sum(axis=(2, 3))), angles):
        shifts_px, whitening = _shifts(patches[first, both], patches[second, both])
        moved = centres[both] + pixel_rad * np.einsum("ni,nij->nj", shifts_px, axes[both])
        first_xy = np.stack(lenses[first].directions_to_pixels(centres[both])[:2], axis=-1)
        second_xy = np.stack(lenses[second].directions_to_pixels(moved)[:2], axis=-1)
        whitening = np.pad(whitening @ axes[both] / pixel_rad, ((0, 0), (0, 1), (0, 0)))
        matches = Matches(first, second, first_xy, second_xy, whitening)
        found.append(matches.keep(np.linalg.norm(shifts_px, axis=1) < MAX_SHIFT_PX))
    return [matches for matches in found if len(matches)]


def _overlapped_points(lenses: Sequence[Fisheye], count: float) -> np.ndarray:
    """Up to `count` directions, spread evenly over what two views or more show, however thin that is."""
    sites = sphere_points(PATCHES)
    share = float(np.mean(sum(lens.directions_to_pixels(sites)[2] for lens in lenses) > 1))
    sites = sphere_points(int(min(count / max(share, 1e-9), PATCH_SITES)))
    return sites[sum(lens.directions_to_pixels(sites)[2] for lens in lenses) > 1]


def _shifts(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where `second` shows what is in the middle of `first`, and the inverse root of that shift's covariance."""
    mean = (first + second) / 2
    across, down = mean[:, 1:-1, 2:] - mean[:, 1:-1, :-2], mean[:, 2:, 1:-1] - mean[:, :-2, 1:-1]
    planes = np.stack([across / 2, down / 2, (first - second)[:, 1:-1, 1:-1]], axis=1).reshape(len(mean), 3, -1)
    # Exposure and vignetting add a level and a slope to the logarithm.
    ramps = np.linalg.qr(np.vstack([np.ones(PATCH_PX**2), np.indices((PATCH_PX, PATCH_PX)).reshape(2, -1)]).T)[0]
    planes = planes - planes @ ramps @ ramps.T
    products = planes @ planes.swapaxes(1, 2)
    structure = products[:, :2, :2]
    damping = 1e-3 * np.trace(structure, axis1=1, axis2=2)[:, None, None] + 1e-6
    shifts = np.linalg.solve(structure + damping * np.eye(2), products[:, :2, 2:])[..., 0]
    # Neighbouring samples share their noise, so a patch counts for about a ninth of its pixels.
    variance = np.maximum(products[:, 2, 2] - (shifts * products[:, :2, 2]).sum(axis=1), 1e-6) * 9 / PATCH_PX**2
    strengths, bases = np.linalg.eigh(structure)
    spreads_px = np.sqrt(variance[:, None] / np.maximum(strengths, 1e-9) + MIN_SPREAD_PX**2)
    return shifts, bases.swapaxes(1, 2) / spreads_px[..., None]
