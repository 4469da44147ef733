"""A box around the camera. It is convex, so a panorama shows all of its surface, and can stand for that surface."""

from dataclasses import dataclass

import cv2
import numpy as np

from luxpano.geometry.projections import LatLong

FLOOR, CEILING = 4, 5  # faces 0 to 3 are the walls at low x, high x, low y and high y
INWARD_NORMALS = np.kron(np.eye(3), [[1], [-1]]).astype(np.float32)
PATCH_ROWS = 16
BOUNCES = 8


@dataclass(frozen=True)
class Shell:
    """Two opposite corners, in metres from the camera."""

    low_m: np.ndarray
    high_m: np.ndarray

    @property
    def size_m(self) -> np.ndarray:
        return self.high_m - self.low_m

    def exits(self, starts_m: np.ndarray | float, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where rays from inside leave the box, and through which face."""
        rising = directions > 0
        lengths_m = np.abs(np.where(rising, self.high_m, self.low_m) - starts_m) / (np.abs(directions) + 1e-9)
        axes = lengths_m.argmin(-1)[..., None]
        faces = 2 * axes + np.take_along_axis(np.broadcast_to(rising, lengths_m.shape), axes, -1)
        return (starts_m + np.take_along_axis(lengths_m, axes, -1) * directions).astype(np.float32), faces[..., 0]

    def seen(self, height: int) -> tuple[np.ndarray, np.ndarray]:
        """The point and the face behind each pixel."""
        return self.exits(0, LatLong(height, 2 * height).directions().astype(np.float32))


def sunlit_share(shell: Shell, points_m: np.ndarray, openness: np.ndarray, sun: np.ndarray) -> np.ndarray:
    """(H, W): how much of the sun each point sees through the openings."""
    x, y, _ = LatLong(*openness.shape).directions_to_pixels(_unit(shell.exits(points_m, sun)[0]))
    return cv2.remap(openness, x.astype("f4"), y.astype("f4"), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def diffuse_irradiance(
    shell: Shell, first_bounce: np.ndarray, albedo: np.ndarray, openness: np.ndarray, sky: np.ndarray
) -> np.ndarray:
    """(H, W, 3): the light that the openings and the other surfaces give each point, by radiosity on coarse patches.

    `first_bounce` is the radiance that lamps and the sun give the surfaces, and `sky` the outside without its sun.
    """
    height, width = openness.shape
    points_m, faces = shell.seen(PATCH_ROWS)
    form_factors, rises = _form_factors(points_m.reshape(-1, 3), INWARD_NORMALS[faces.ravel()])

    def patches(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, (2 * PATCH_ROWS, PATCH_ROWS), interpolation=cv2.INTER_AREA)

    # Through one window, the floor sees the sky and the ceiling the ground.
    by_row = patches(sky).mean((1, 2)) + 1e-20
    toward = by_row[(np.arccos(rises) * (PATCH_ROWS / np.pi)).astype(int).clip(max=PATCH_ROWS - 1)]
    through = (patches(sky * openness[..., None]) / by_row[:, None, None]).reshape(-1, 3)
    incoming = first = (form_factors * toward) @ through + form_factors @ patches(first_bounce).reshape(-1, 3)
    reflectance = patches(albedo * (1 - openness[..., None])).reshape(-1, 3)
    for _ in range(BOUNCES):
        incoming = first + form_factors @ (reflectance * incoming)
    wrapped = np.pad(np.pi * incoming.reshape(PATCH_ROWS, -1, 3), ((0, 0), (1, 1), (0, 0)), "wrap")
    margin = height // PATCH_ROWS
    return cv2.resize(wrapped, (width + 2 * margin, height))[:, margin:-margin]


def _form_factors(points_m: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each patch to each other, and the upward part of that direction. Patches are discs; rows sum to one."""
    squares_m2 = np.square(points_m).sum(1)
    patch_sr = LatLong(PATCH_ROWS, 2 * PATCH_ROWS).solid_angles_sr().repeat(2 * PATCH_ROWS).astype(np.float32)
    depths_m = -(points_m * normals).sum(1)
    areas_m2 = patch_sr * squares_m2**1.5 / depths_m
    apart_m2 = np.maximum(squares_m2 + squares_m2[:, None] - 2 * points_m @ points_m.T, 1e-3)
    ahead_m = (normals @ points_m.T + depths_m[:, None]).clip(0)
    factors = ahead_m * ahead_m.T / apart_m2 * areas_m2 / (np.pi * apart_m2 + areas_m2)
    rises = (points_m[:, 2] - points_m[:, 2:]) / np.sqrt(apart_m2)
    return factors / factors.sum(1, keepdims=True), rises.clip(-1, 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
