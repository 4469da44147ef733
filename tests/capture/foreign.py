"""Files as other programs and cameras write them. Nothing here comes from luxpano, so no mistake is shared with it."""

from functools import cache

import cv2
import numpy as np
import tifffile

SRGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
XYZ_TO_CAMERA = np.array([[6722, -635, -963], [-4287, 12460, 2028], [-908, 2162, 5668]])  # a real sensor's, times 10^4
RADII = {"equidistant": lambda a: a, "equisolid": lambda a: np.sin(a / 2), "stereographic": lambda a: np.tan(a / 2)}


@cache
def world():
    """A lat-long map of coloured blots, in cd/m2."""
    rng = np.random.default_rng(0)
    logs = cv2.resize(rng.normal(0, 0.6, (40, 80, 1)) + rng.normal(0, 0.1, (40, 80, 3)), (640, 320), interpolation=2)
    return (100 * np.exp(logs)).astype(np.float32)


def forward_lx():
    zenith, azimuth = (np.mgrid[:320, :640] + 0.5) * np.pi / 320
    weights = np.sin(zenith) ** 2 * np.maximum(-np.cos(azimuth), 0) * (np.pi / 320) ** 2
    return float((world() @ SRGB_TO_XYZ[1] * weights).sum())


def fisheye(yaw_deg=0, shape=(160, 240), radius_px=76, fov_deg=180, mapping="equisolid"):
    down, right = np.mgrid[: shape[0], : shape[1]] - (np.array(shape)[:, None, None] - 1) / 2
    radius, angles = np.hypot(down, right), np.linspace(0, np.radians(fov_deg / 2), 2000)
    angle = np.interp(radius, radius_px * RADII[mapping](angles) / RADII[mapping](angles[-1]), angles)
    azimuth = np.arctan2(np.sin(angle) * right / radius, np.cos(angle)) + np.radians(yaw_deg)
    x, y = (np.float32(a * 320 / np.pi - 0.5) for a in (azimuth + np.pi, np.arccos(-np.sin(angle) * down / radius)))
    pixels = cv2.remap(world(), x, y.clip(0, 319), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return pixels * np.float32(radius_px + 0.5 - radius).clip(0, 1)[..., None]


def write_hdrgen(path, cd_m2):
    header = b"VIEW= -vtv -vh 132.075 -vv 112.620\nPRIMARIES= .64 .33 .3 .6 .15 .06 .3127 .329\nFORMAT"
    path.write_bytes(cv2.imencode(".hdr", cd_m2[..., ::-1] / 179)[1].tobytes().replace(b"FORMAT", header, 1))
    return path


def write_dngs(folder, cd_m2, times_s, order="GBRG", black=(512,) * 4, white=16383, corner=(0, 0)):
    """At f/8 and ISO 100, with the tags in the first directory. `order` and `black` start at the active `corner`."""
    to_camera, rng = XYZ_TO_CAMERA @ SRGB_TO_XYZ, np.random.default_rng(0)
    signal, colours = cd_m2 @ to_camera.T / to_camera.sum(axis=1).max(), ["RGB".index(letter) for letter in order]
    for number, time_s in enumerate(times_s):
        codes = rng.normal(0, 1, signal.shape[:2])
        for site, colour in enumerate(colours):
            light = signal[site // 2 :: 2, site % 2 :: 2, colour] * time_s * 100 / (120 * 8**2)
            codes[site // 2 :: 2, site % 2 :: 2] += light * (white - np.mean(black)) + black[site]
        codes = np.pad(codes.round().clip(0, white), [(margin, 0) for margin in corner]).astype(np.uint16)
        tags = [
            (271, "s", 0, "Acme"),
            (272, "s", 0, "Two"),
            (33421, "H", 2, (2, 2)),
            (33422, "B", 4, colours),
            (33434, "2I", 1, (1000, round(1000 / time_s))),
            (33437, "2I", 1, (8, 1)),
            (34855, "H", 1, 100),
            (50706, "B", 4, (1, 4, 0, 0)),
            (50713, "H", 2, (2, 2)),
            (50714, "2I", 4, [part for level in black for part in (round(100 * level), 100)]),
            (50717, "I", 1, white),
            (50721, "2i", 9, [part for value in XYZ_TO_CAMERA.flat for part in (value, 10000)]),
            (50829, "I", 4, (*corner, *codes.shape)),
        ]
        tifffile.imwrite(folder / f"{number}.dng", codes, photometric="cfa", extratags=tags, metadata=None)
    return folder
