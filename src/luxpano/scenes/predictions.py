"""Folders of panoramas that outside methods predicted from exported photos."""

import warnings
from collections.abc import Collection
from pathlib import Path

import numpy as np

from luxpano.core.errors import InputError, LuxpanoWarning
from luxpano.geometry.projections import LatLong, SkyDome
from luxpano.geometry.resample import reproject
from luxpano.images.hdr_files import read_hdr
from luxpano.scenes.scene import hdr_files_by_name


def outside_methods(parent: Path | None, taken: Collection[str]) -> dict[str, Predictions]:
    """One for each subfolder, or for `parent` itself if it has none."""
    if parent is None:
        return {}
    if not parent.is_dir():
        raise InputError(f"{parent}: no such folder; name the folder that holds each outside method's folder")
    folders = sorted(path for path in parent.iterdir() if path.is_dir() and path.name[0] != ".") or [parent]
    for folder in folders:
        if folder.name in taken:
            raise InputError(f"{folder}: a row already has this name; rename the folder")
    return {folder.name: Predictions(folder) for folder in folders}


class Predictions:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = {name.casefold(): path for name, path in hdr_files_by_name(folder).items()}

    def __contains__(self, photo_name: str) -> bool:
        return photo_name.casefold() in self.files

    def read(self, photo_name: str, grid: LatLong | SkyDome) -> np.ndarray:
        if photo_name not in self:
            raise InputError(f"{self.folder}: has no prediction for the photo {photo_name}; add {photo_name}.exr")
        path = self.files[photo_name.casefold()]
        # Reading would mend such pixels, and a method that failed at the sun would be scored as if it had not.
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".* pixels are (NaN|infinite)", LuxpanoWarning)
            try:
                image = read_hdr(path)
            except LuxpanoWarning:
                raise InputError(f"{path}: has NaN or infinite pixels; correct the method that made it") from None
        if not isinstance(image.known_projection, LatLong | type(grid)):
            wanted = "a 2:1 panorama" + " or a 4:1 sky dome" * isinstance(grid, SkyDome)
            raise InputError(f"{path}: is not {wanted}; save the prediction at its photo's size")
        return reproject(image.pixels, image.known_projection, grid)
