"""Other tools' merges, file to file. Run by benchmarks.merge, under a Python that has the tool: NAME OUTPUT FRAMES."""

import sys

import numpy as np
import OpenEXR


def hdrutils(paths: list[str]) -> np.ndarray:
    """Its fastest path, which leaves the colours as the camera has them."""
    import HDRutils

    return HDRutils.merge(paths, demosaic_first=False, color_space="raw")[0]


def debevec(paths: list[str]) -> np.ndarray:
    import cv2
    from PIL import ExifTags, Image

    exifs = [Image.open(path).getexif().get_ifd(ExifTags.IFD.Exif) for path in paths]
    times_s = np.array([float(exif[ExifTags.Base.ExposureTime]) for exif in exifs], np.float32)
    frames = [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in paths]
    return cv2.createMergeDebevec().process(frames, times_s, cv2.createCalibrateDebevec().process(frames, times_s))


if __name__ == "__main__":
    name, output, *frames = sys.argv[1:]
    pixels = np.ascontiguousarray({"hdrutils": hdrutils, "debevec": debevec}[name](frames), np.float32)
    OpenEXR.File({"compression": OpenEXR.NO_COMPRESSION}, {"RGB": pixels}).write(output)
