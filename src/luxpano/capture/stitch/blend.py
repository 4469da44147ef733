"""Posed views into one panorama, tile by tile, keeping flux."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import cv2
import numpy as np

from luxpano.capture.lens.vignetting import Vignetting
from luxpano.capture.stitch.levels import Corrections
from luxpano.capture.stitch.seam_gains import seam_gains
from luxpano.capture.stitch.seams import Seams
from luxpano.capture.stitch.views import COLOUR_REDUCTION, View
from luxpano.core.progress import track
from luxpano.geometry.projections import Fisheye, LatLong, Pixels
from luxpano.geometry.sampling import SampleGrid
from luxpano.images.image import HdrImage

TILE_SAMPLES = 256
# Geometry is computed at nodes this far apart and interpolated, which is right to a fiftieth of a pixel.
NODE_SPACING_DEG = 0.4
# Where one sample holds this share of a tile's light, such as a sun, the tile is sampled more finely.
PEAK_SHARE = 0.005
PEAK_OVERSAMPLING = 4
RIM_PX = 1.5


@dataclass(frozen=True)
class BlendInput:
    """A view with its masks grown by the reach of interpolation, and the corrections still to apply.

    `gains` is one number, R, G and B, or those on the grid of the view's `colours`. `lens` is for the cropped image.
    """

    view: View
    clipped: np.ndarray | None
    masked: np.ndarray | None
    lens: Fisheye
    gains: np.ndarray
    vignetting: Vignetting | None

    def gains_at(self, directions: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(H, W, 1 or 3) for these directions, which the view shows at x and y."""
        gains, view = self.gains, self.view
        if gains.ndim == 3:
            x, y = (
                (at + start + 0.5) / view.reduction / COLOUR_REDUCTION - 0.5
                for at, start in zip((x, y), view.origin_xy, strict=True)
            )
            gains = cv2.remap(gains, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return gains / _transmission(self.vignetting, self.lens, directions)


def blend(views: Sequence[View], lenses: Sequence[Fisheye], corrections: Corrections, height: int) -> HdrImage:
    """Samples lie as densely as the views' pixels, whatever the height, and are averaged by solid angle."""
    seams, target = Seams(views, lenses), LatLong(height, 2 * height)
    sources = _sources(views, lenses, corrections, seams)
    density = max(1, int(np.ceil(np.pi * axis_density_px(lenses[0]) / height - 0.15)))
    side = max(1, TILE_SAMPLES // density)
    pixels = np.empty((height, 2 * height, 3), np.float32)
    clipped, valid = np.zeros((2, height, 2 * height), bool)
    for top, left in track(list(product(range(0, height, side), range(0, 2 * height, side))), "Blending"):
        tile = slice(top, min(top + side, height)), slice(left, min(left + side, 2 * height))
        grid = SampleGrid(target, *tile, density, density)
        samples, seen, lost = _render(grid, sources, seams)
        if samples.max() > PEAK_SHARE * np.mean(cv2.sumElems(samples)[:3]):
            grid = SampleGrid(target, *tile, density * PEAK_OVERSAMPLING, density * PEAK_OVERSAMPLING)
            samples, seen, lost = _render(grid, sources, seams)
        pixels[tile], valid[tile] = grid.pixel_means(samples), True
        if seen is not None:
            coverage = grid.pixel_means(seen.astype(np.float32))
            valid[tile] = coverage >= 0.5
            pixels[tile] *= (valid[tile] / np.maximum(coverage, 0.5))[..., None]
        if lost is not None:
            clipped[tile] = grid.pixel_means(lost.astype(np.float32)) > 0
    return HdrImage(pixels, projection=target, clipped=clipped if clipped.any() else None, valid=valid)


def axis_density_px(lens: Fisheye) -> float:
    """Pixels per radian in the middle of the view."""
    return float(1 / np.sqrt(lens.density_sr(*(np.array([value + 1.0]) for value in lens.terms.axis_xy))[0]))


def _transmission(vignetting: Vignetting | None, lens: Fisheye, directions: np.ndarray) -> np.ndarray:
    angle_rad = np.arccos(np.clip(directions @ lens.rotation[:, 1:2], -1, 1))
    return (vignetting.transmission(angle_rad) if vignetting else np.ones_like(angle_rad)).astype(np.float32)


def _sources(
    views: Sequence[View], lenses: Sequence[Fisheye], corrections: Corrections, seams: Seams
) -> list[BlendInput]:
    gains = [np.array(own if np.ptp(own) else own[:1], np.float32) for own in corrections.gains]
    parts = list(zip(views, lenses, corrections.vignettings, strict=True))
    if views[0].image.record.input == "jpeg":
        colours = [
            view.colours * own / _transmission(curve, lens, view.colour_lens(lens).directions())
            for (view, lens, curve), own in zip(parts, gains, strict=True)
        ]
        gains = list(map(np.multiply, gains, seam_gains(views, lenses, colours, seams), strict=True))
    sources = []
    for (view, lens, curve), own in zip(parts, gains, strict=True):
        clipped, masked = (
            cv2.dilate(mask.view(np.uint8), np.ones((3, 3))) if mask is not None and mask.any() else None
            for mask in (view.image.clipped, None if view.image.valid is None else ~view.image.valid)
        )
        sources.append(BlendInput(view, clipped, masked, view.cropped_lens(lens), own, curve))
    return sources


def _render(
    grid: SampleGrid, sources: Sequence[BlendInput], seams: Seams
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Samples; which of them any view sees (None for all); and which are clipped (None for none)."""
    total, shares = np.zeros((*grid.shape, 3), np.float32), np.zeros(grid.shape, np.float32)
    whole, clipped = True, None
    step = max(1, int(NODE_SPACING_DEG * grid.target.height * grid.down / 180))
    nodes, at_samples = grid.target.pixels_to_directions(*grid.nodes(step)), partial(grid.at_samples, step=step)
    for index, share in seams.shares_of(nodes).items():
        source = sources[index]
        at_nodes = source.lens.directions_to_pixels(nodes)
        x, y, inside = _coordinates(at_nodes, at_samples, source)
        weight = at_samples(share[..., None] * source.gains_at(nodes, *at_nodes[:2]))
        share = at_samples(share)
        weight = cv2.cvtColor(weight, cv2.COLOR_GRAY2RGB) if weight.ndim == 2 else weight
        if inside is not None:
            whole, weight, share = False, weight * inside[..., None], share * inside
        shares += share
        if source.clipped is not None and (hit := cv2.remap(source.clipped, x, y, cv2.INTER_NEAREST) > 0).any():
            clipped = (hit & (share > 1e-6)) | (False if clipped is None else clipped)
            weight[hit] = weight[hit, 1:2]  # What clipped to white stays white.
        samples = cv2.remap(source.view.image.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        cv2.accumulateProduct(samples, weight, total)
    if whole:
        return total, None, clipped
    seen = shares > 1e-6
    return total * cv2.cvtColor(seen / np.maximum(shares, 1e-6), cv2.COLOR_GRAY2RGB), seen, clipped


def _coordinates(
    at_nodes: Pixels, at_samples: Callable, source: BlendInput
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Where the view shows each sample, and whether it does (None for all)."""
    lens = source.lens
    node_x, node_y, node_inside = at_nodes
    x, y, inside = at_samples(node_x), at_samples(node_y), None
    if not (node_inside & lens.in_circle(node_x, node_y, RIM_PX)).all():
        in_frame = (np.abs(x - (lens.width - 1) / 2) <= lens.width / 2) & (
            np.abs(y - (lens.height - 1) / 2) <= lens.height / 2
        )
        inside = lens.in_circle(x, y, -RIM_PX) & in_frame
        # The rim's own pixels are half dark. Those just within stand in, so that lenses of 180 degrees still meet.
        x, y = lens.nearest_in_view(x, y, RIM_PX)
    if source.masked is not None:
        inside = (cv2.remap(source.masked, x, y, cv2.INTER_NEAREST) == 0) & (True if inside is None else inside)
    return x, y, inside
