"""A cube map as six files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from luxpano.core.errors import InputError
from luxpano.core.files import existing_file
from luxpano.core.folders import files_in
from luxpano.geometry.cube import FACES, STRIP, CubeMap
from luxpano.images.conversion import load_linear
from luxpano.images.hdr_files import HdrSource, source_name
from luxpano.images.image import HdrImage
from luxpano.images.results import ANY_SUFFIXES, AS_IMAGES, AS_PHOTOS

SIDES = {"px": "right|rt", "nx": "left|lf", "py": "top|up", "ny": "bottom|down|dn", "pz": "front|ft", "nz": "back|bk"}
SIGNS = {"p": r"(?:(?<![a-z])p|pos|positive)[-_ ]?|\+", "n": r"(?:(?<![a-z])n|neg|negative)[-_ ]?|-"}
FACE_NAMES = {face: re.compile(rf"(.*?)((?:{SIGNS[face[0]]}){face[1]}|{SIDES[face]})", re.IGNORECASE) for face in FACES}


def face_paths(path: Path) -> list[Path]:
    return [path.with_stem(f"{path.stem}_{face}") for face in FACES]


def is_face(path: Path) -> bool:
    return _parsed(path) is not None


def find_faces(path: Path) -> list[Path]:
    """The six in a folder, or those that go with one of them, in the order of `FACES`."""
    path = path if path.is_dir() else existing_file(path)
    results = (*AS_IMAGES, *AS_PHOTOS) if path.is_dir() else None
    sets: dict[tuple[str, str], dict[str, Path]] = {}
    for file in files_in(path if path.is_dir() else path.parent, ANY_SUFFIXES, False, results):
        if parsed := _parsed(file):
            sets.setdefault((parsed[0], file.suffix.lower()), {})[parsed[1]] = file
    candidates = [faces for faces in sets.values() if path.is_dir() or path in faces.values()]
    whole = [faces for faces in candidates if len(faces) == len(FACES)]
    if len(whole) > 1:
        raise InputError(f"{path}: holds {len(whole)} cube maps; name a face of one, with --input-projection cube")
    if not whole:
        missing = [face for face in FACES if face not in max(candidates, key=len, default={})]
        raise InputError(
            f"{path}: lacks the cube faces {', '.join(missing)}; give one image, or six whose names end in"
            " px, nx, py, ny, pz, nz or in right, left, top, bottom, front, back"
        )
    return [whole[0][face] for face in FACES]


def join_faces(sources: Sequence[HdrSource], as_photo_if_both: bool) -> tuple[HdrImage, type | None]:
    """As `load_linear`, to a strip."""
    if len(sources) != len(FACES):
        raise InputError(f"the images: are {len(sources)}; give one image, or a cube map's faces: {', '.join(FACES)}")
    faces, code_types = map(list, zip(*(load_linear(source, as_photo_if_both) for source in sources), strict=True))
    side = faces[0].height
    for source, face, code_type in zip(sources, faces, code_types, strict=True):
        if face.shape != (side, side):
            raise InputError(f"{source_name(source)}: is {face.width}x{face.height}; give six squares of one size")
        if (code_type is None, face.scale_source) != (code_types[0] is None, faces[0].scale_source):
            raise InputError(f"{source_name(source)}: is not in the units of the other faces; give six of one map")
    if isinstance(sources[0], Path) and re.search(f"({SIDES['px']})$", sources[0].stem, re.IGNORECASE):
        faces = _with_fitting_sides(faces)

    def joined(name: str, usual: bool) -> np.ndarray | None:
        masks = [getattr(face, name) for face in faces]
        strip = np.hstack([np.full((side, side), usual) if mask is None else mask for mask in masks])
        return None if (strip == usual).all() else strip

    cube = replace(
        faces[0],
        pixels=np.hstack([face.pixels for face in faces]),
        projection=CubeMap.of(STRIP, side),
        clipped=joined("clipped", False),
        valid=joined("valid", True),
        filled=joined("filled", False),
    )
    return cube, code_types[0]


def split_faces(image: HdrImage) -> list[HdrImage]:
    assert isinstance(image.projection, CubeMap)
    return [
        replace(
            image,
            pixels=image.pixels[piece],
            projection=face,
            clipped=None if image.clipped is None else image.clipped[piece],
            valid=None if image.valid is None else image.valid[piece],
            filled=None if image.filled is None else image.filled[piece],
        )
        for face, piece in zip(image.projection.faces, image.projection.pieces(), strict=True)
    ]


def _parsed(path: Path) -> tuple[str, str] | None:
    """What the name shares with the other five, and the face."""
    matches = ((pattern.fullmatch(path.stem), face) for face, pattern in FACE_NAMES.items())
    return next(((match[1].casefold(), face) for match, face in matches if match), None)


def _with_fitting_sides(faces: list[HdrImage]) -> list[HdrImage]:
    """Programs disagree on whose left and right is meant. The front face's edges tell."""
    right, left, front = (np.sqrt(faces[index].pixels[:, [0, -1]]) for index in (0, 1, 4))
    as_named, swapped = (
        np.abs(front[:, 1] - a[:, 0]).sum() + np.abs(front[:, 0] - b[:, 1]).sum()
        for a, b in ((right, left), (left, right))
    )
    return faces if as_named <= swapped else [faces[1], faces[0], *faces[2:]]
