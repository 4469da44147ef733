"""What `stitch` and `calibrate` take in: brackets still to merge, or HDR images merged already."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TypeAlias

import numpy as np

from luxpano.capture.apply_profile import apply_profile, merge_with_profile
from luxpano.capture.frames.brackets import shared_response
from luxpano.capture.frames.discovery import find_brackets
from luxpano.capture.frames.frame import FRAME_SUFFIXES, Frame, Overrides, find_frames
from luxpano.capture.frames.grouping import Scene
from luxpano.capture.merge.merging import merge_bracket
from luxpano.capture.profile import Profile
from luxpano.core.errors import InputError
from luxpano.core.files import existing_file, user_path
from luxpano.core.folders import files_in, natural_key
from luxpano.core.outputs import ResultKind
from luxpano.core.progress import track
from luxpano.images.hdr_files import HDR_SUFFIXES, HdrSource, as_hdr_image, is_hdr_file
from luxpano.images.image import HdrImage
from luxpano.images.photos import as_photo
from luxpano.images.results import AS_IMAGES

Sources: TypeAlias = HdrSource | Sequence[HdrSource]
Response = list[float] | None


@dataclass(frozen=True, eq=False)
class ViewSource:
    """One view. `path` is its file or first frame, or a made-up name for an `image` in memory."""

    path: Path
    frames: Sequence[Frame] = ()
    image: HdrImage | np.ndarray | None = None
    f_number: float | None = None  # the user's, for an HDR image that records none

    @property
    def files(self) -> list[Path]:
        if self.frames:
            return [frame.path for frame in self.frames if frame.codes is None]
        return [self.path] if self.image is None else []

    def load(self, profile: Profile | None = None, response: Response = None) -> HdrImage:
        if self.frames:
            if profile:
                return merge_with_profile(self.frames, profile, single=True)
            return merge_bracket(self.frames, response, single=True)
        image = as_hdr_image(self.path if self.image is None else self.image)
        if self.f_number:
            image = image.noting(f_number=self.f_number)
        return apply_profile(image, profile, self.path) if profile else image


@dataclass(frozen=True)
class FoundViews:
    """Views by scene, and one line for each that could not be read. `lost` holds the files of those."""

    scenes: list[list[ViewSource]]
    failures: list[str] = field(default_factory=list)
    lost: list[Path] = field(default_factory=list)

    @property
    def views(self) -> list[ViewSource]:
        return [view for scene in self.scenes for view in scene]

    def whole_scenes(self) -> list[list[ViewSource]]:
        """For work in which no view may be lost."""
        if self.failures:
            raise InputError(self.failures[0])
        return self.scenes

    def whole(self) -> list[ViewSource]:
        return [view for scene in self.whole_scenes() for view in scene]


def find_views(
    sources: Sources,
    overrides: Overrides | None = None,
    results: Sequence[ResultKind] = AS_IMAGES,
    singles: bool = False,
) -> FoundViews:
    """In a folder that holds both, a camera's frames win over HDR files, which are then earlier results.

    With `singles`, the frames of a folder that has no brackets are a view each.
    """
    overrides = overrides or Overrides()
    is_one = (
        isinstance(sources, str)
        or not isinstance(sources, Iterable)
        or (isinstance(sources, np.ndarray) and sources.ndim < 4)
    )
    items: list = [sources] if is_one else list(sources)  # type: ignore[arg-type]
    if not items:
        raise InputError("no views were given; name HDR files, frames or a folder")
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return FoundViews([[_given(item, number, overrides) for number, item in enumerate(items, start=1)]])
    paths = [user_path(item) for item in items]
    files = [file for path in paths for file in _files_in(path, results)]
    merged = [file for file in files if _is_merged(file)]
    others = sorted(set(files) - set(merged))
    if merged and not (others and any(frame.exposure_s for frame in find_frames(others, None, lambda *_: None))):
        if named := [path for path in paths if path in others]:
            raise InputError(f"{named[0]}: is not an HDR image, as {merged[0].name} is; give one kind of file")
        scenes = (list(group) for _, group in groupby(merged, key=lambda file: file.parent))
        return FoundViews([[ViewSource(file, f_number=overrides.f_number) for file in scene] for scene in scenes])
    if named := [path for path in paths if path in merged]:
        raise InputError(f"{named[0]}: is merged already, but the other files are frames; give one kind of file")
    if not files:
        raise InputError(f"{paths[0]}: holds no RAW, JPEG, TIFF, EXR or Radiance files; give the folder with them")
    found = find_brackets(paths, overrides)
    runs, bracketed = found.scenes, {bracket[0].path.parent for scene in found.scenes for bracket in scene}
    if singles and (lone := [path for path in found.strays if path.parent not in bracketed]):
        runs = sorted(
            runs + _single_frames(lone, paths, overrides), key=lambda run: natural_key(str(run[0][0].path.parent))
        )
    if not runs:
        raise InputError(
            found.failures[0] if found.failures else f"{paths[0]}: holds single frames only; give brackets"
        )
    return FoundViews(
        [[ViewSource(bracket[0].path, bracket) for bracket in run] for run in runs], found.failures, found.lost
    )


def _single_frames(lone: Sequence[Path], paths: Sequence[Path], overrides: Overrides) -> list[Scene]:
    """All the sources are read again, since --times and --nd-frames count and match over whole folders."""
    runs = (
        [view for view in run if view[0].path in lone] for run in find_brackets(paths, overrides, single=True).scenes
    )
    return [run for run in runs if run]


def response_of(views: Sequence[ViewSource]) -> Response:
    """One response for all, so that they share a scale."""
    return shared_response([view.frames for view in views if view.frames])


def loaded(views: Sequence[ViewSource], profile: Profile | None, response: Response) -> Iterator[tuple[str, HdrImage]]:
    for view in track(views, "Reading views"):
        yield str(view.path), view.load(profile, response)


def _given(item: HdrSource, number: int, overrides: Overrides) -> ViewSource:
    if isinstance(item, str | os.PathLike):
        return ViewSource(user_path(item), f_number=overrides.f_number)
    if isinstance(item, np.ndarray) and item.dtype.kind == "u":
        path = Path(f"image {number}")
        return ViewSource(path, [Frame(path=path, codes=as_photo(item).codes)])
    return ViewSource(Path(f"image {number}"), image=item, f_number=overrides.f_number)


def _files_in(path: Path, results: Sequence[ResultKind]) -> list[Path]:
    return files_in(path, (*HDR_SUFFIXES, *FRAME_SUFFIXES), results=results) if path.is_dir() else [existing_file(path)]


def _is_merged(file: Path) -> bool:
    """A TIFF may be either."""
    suffix = file.suffix.lower()
    return suffix in HDR_SUFFIXES and (suffix not in FRAME_SUFFIXES or is_hdr_file(file))
