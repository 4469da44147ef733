"""Bright pixels, grouped into glare sources: those within an angle of each other, directly or in a chain, are one.

Pixels are first summed in patches that are smaller than that angle, so that a sweep of many views does little for each.
"""

from dataclasses import dataclass

import numpy as np

from luxpano.geometry.directions import rotate
from luxpano.photometry.sightlines import Sightlines

SEARCH_WIDTH_RAD = 0.2  # of the disc around a pixel in which others join it
LINK_COSINE = np.cos(SEARCH_WIDTH_RAD / 2)
CUBES_PER_SIDE = 39  # Patches are cubes in the space of unit vectors. Their number fits 16 bits, which sort fastest.
PATCH_WIDTH_RAD = np.sqrt(3) * 2 / CUBES_PER_SIDE


@dataclass(frozen=True)
class Groups:
    """N sources as one eye sees them. `directions` (N, 3) are right, ahead and up. `of_patch` is -1 behind the eye."""

    luminance_cd_m2: np.ndarray
    solid_angle_sr: np.ndarray
    illuminance_lx: np.ndarray
    directions: np.ndarray
    clipped: np.ndarray
    of_patch: np.ndarray


class BrightPixels:
    """The pixels of an (H, W) mask, all of them in view."""

    def __init__(self, view: Sightlines, chosen: np.ndarray, levels: np.ndarray, clipped: np.ndarray | None) -> None:
        directions, solid_angles_sr = view.select(chosen)
        cubes = np.clip((directions + 1) * (CUBES_PER_SIDE / 2), 0, CUBES_PER_SIDE - 1).astype(np.uint16)
        keys = (cubes[0] * CUBES_PER_SIDE + cubes[1]) * CUBES_PER_SIDE + cubes[2]
        order, counts = np.argsort(keys, kind="stable"), np.bincount(keys)
        self._counts = counts[counts > 0]
        self._starts = np.cumsum(self._counts) - self._counts
        self._places = np.flatnonzero(chosen).astype(np.int32)[order]
        self._directions, self._solid_angles_sr = directions.take(order, axis=1), solid_angles_sr[order]
        self._flux = levels.take(self._places) * self._solid_angles_sr
        self._clipped = np.zeros(len(order), bool) if clipped is None else clipped.take(self._places)
        self._whole = self._sums(slice(None), self._starts)
        self._bounds = np.array(
            [end.reduceat(self._directions, self._starts, axis=1) for end in (np.minimum, np.maximum)]
        )

        self._samples = self._directions[:, self._starts].T  # one pixel of each patch
        reach = np.cos(SEARCH_WIDTH_RAD / 2 + 2 * PATCH_WIDTH_RAD)
        self._neighbours = np.array(np.nonzero(np.triu(self._samples @ self._samples.T >= reach, 1)))
        cosines = (self._samples[self._neighbours[0]] * self._samples[self._neighbours[1]]).sum(axis=1)
        self._linked, self._settled = cosines >= LINK_COSINE, cosines >= LINK_COSINE

    def groups(self, rotation: np.ndarray) -> Groups:
        """For an eye whose right, ahead and up are the columns of `rotation`."""
        sums = self._sums_ahead(rotation[:, 1])
        of_patch = self._connect(sums[0] > 0)
        seen, count = of_patch >= 0, of_patch.max(initial=-1) + 1
        solid_angle_sr, flux, clipped = sums[:3, seen]
        right, ahead, up = rotate(sums[3:, seen].T, rotation.T).T
        # A source's place is its centre of flux in an angular fisheye view, where the radius is the angle off axis.
        off_axis = np.maximum(np.hypot(right, up), 1e-300)
        spread = flux * np.arctan2(off_axis, ahead) / off_axis
        solid_angle_sr, flux, clipped, illuminance_lx, x, y = (
            np.bincount(of_patch[seen], values, count)
            for values in (solid_angle_sr, flux, clipped, ahead, right * spread, up * spread)
        )
        angle = np.hypot(x, y) / flux
        sine = np.sinc(angle / np.pi) / flux
        directions = np.stack([x * sine, np.cos(angle), y * sine], axis=-1)
        return Groups(flux / solid_angle_sr, solid_angle_sr, illuminance_lx, directions, clipped > 0, of_patch)

    def places(self, groups: Groups, number: int) -> np.ndarray:
        """The flat indices of one group's pixels."""
        return self._places[np.repeat(groups.of_patch == number, self._counts)]

    def _sums(self, pixels: slice | np.ndarray, starts: np.ndarray, normal: np.ndarray | None = None) -> np.ndarray:
        """(6, patches): solid angle, flux, clipped pixels, and flux times direction. With a normal, of those ahead."""
        x, y, z = (along[pixels] for along in self._directions)
        values = [self._solid_angles_sr[pixels], self._flux[pixels], self._clipped[pixels]]
        if normal is not None:
            right, ahead, up = normal.tolist()
            is_ahead = x * right + y * ahead + z * up > 0
            values = [row * is_ahead for row in values]
        values += [values[1] * along for along in (x, y, z)]
        return np.array([np.add.reduceat(row, starts, dtype=float) for row in values])

    def _sums_ahead(self, normal: np.ndarray) -> np.ndarray:
        """Only the patches that the rim of the view cuts are summed again."""
        least, most = np.sort(self._bounds * normal[:, None], axis=0).sum(axis=1)
        sums, on_rim = self._whole * (least > 0), (least <= 0) & (most > 0)
        counts = self._counts[on_rim]
        starts = np.cumsum(counts) - counts
        pixels = np.arange(counts.sum()) + np.repeat(self._starts[on_rim] - starts, counts)
        sums[:, on_rim] = self._sums(pixels, starts, normal)
        return sums

    def _connect(self, seen: np.ndarray) -> np.ndarray:
        """Patches whose samples are too far apart are searched for closer pixels only where that could join groups."""
        usable = seen[self._neighbours].all(axis=0)
        labels = _components(len(seen), self._neighbours[:, usable & self._linked])
        apart = labels[self._neighbours[0]] != labels[self._neighbours[1]]
        for pair in np.flatnonzero(usable & apart & ~self._settled):
            first, second = self._neighbours[:, pair].tolist()
            if labels[first] != labels[second]:
                self._settled[pair], self._linked[pair] = True, self._touch(first, second)
                if self._linked[pair]:
                    labels[labels == labels[second]] = labels[first]
        numbers = np.full(len(seen), -1)
        numbers[seen] = np.unique(labels[seen], return_inverse=True)[1]
        return numbers

    def _touch(self, first: int, second: int) -> bool:
        """Steps from each patch to the nearest pixel of the other, which soon reaches their closest pair."""
        point = self._samples[first]
        for step, patch in enumerate((second, first, second, first)):
            pixels = self._directions[:, self._starts[patch] :][:, : self._counts[patch]]
            cosines = point @ pixels
            point, nearest = pixels[:, cosines.argmax()], cosines.max()
            if nearest >= LINK_COSINE or (step == 0 and nearest < np.cos(SEARCH_WIDTH_RAD / 2 + PATCH_WIDTH_RAD)):
                break
        return bool(nearest >= LINK_COSINE)


def _components(count: int, links: np.ndarray) -> np.ndarray:
    """The lowest node that each is connected to. SciPy's takes longer to import than a view takes to assess."""
    labels = np.arange(count)
    while not np.array_equal(*(ends := labels[links])):
        np.minimum.at(labels, ends.max(axis=0), ends.min(axis=0))
        while not np.array_equal(labels, roots := labels[labels]):
            labels = roots
    return labels
