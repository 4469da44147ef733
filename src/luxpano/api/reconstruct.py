"""An HDR environment map from an ordinary outdoor panorama."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path

from luxpano.core.errors import InputError, warn
from luxpano.core.files import PathLike, check_output
from luxpano.core.progress import track
from luxpano.imaging.hdr_files import check_hdr_suffix, source_name, write_hdr
from luxpano.imaging.image import HdrImage
from luxpano.imaging.photos import PHOTO_SUFFIXES, PhotoSource, as_photo
from luxpano.inference.sky_lighting import estimate_lighting
from luxpano.inference.sky_map import Sun, draw_sun, expand_photo, sky_flux
from luxpano.inference.sky_photo import PhotoProjection, SkyPhoto, as_sky_photo
from luxpano.inference.sun_choice import SunRequest, choose_sun, steadied
from luxpano.models.checkpoints import SHIPPED_WEIGHTS, load_checkpoint
from luxpano.models.sky_network import SkyNetwork
from luxpano.models.sun_belief import SunBelief

DEFAULT_WEIGHTS = SHIPPED_WEIGHTS / "daylight.safetensors"


@dataclass(frozen=True)
class Reconstruction:
    sun: Sun
    image: HdrImage | None  # None for each of many photos that were written to a folder
    output: Path | None


def reconstruct(
    photo: PhotoSource | Sequence[PhotoSource],
    output: PathLike | None = None,
    *,
    weights: PathLike | None = None,
    sequence: bool = False,
    projection: PhotoProjection = "auto",
    fov_deg: float = 180.0,
    sun_azimuth_deg: float | None = None,
    sun_elevation_deg: float | None = None,
    sun_share: float | None = None,
) -> Reconstruction | list[Reconstruction]:
    """Put back the light that a photo clipped, at the photo's size and in relative units.

    A folder or a list gives a list, and OUTPUT/STEM.exr for each photo. With `sequence`, they are frames of one shot
    and the sun is held steady. If some photos are bad, the others are written before an InputError names them.
    """
    job = _Job(_network(weights), SunRequest(sun_azimuth_deg, sun_elevation_deg, sun_share), projection, fov_deg)
    if isinstance(photo, str | os.PathLike) and Path(photo).is_dir():
        photo = _photos_in(Path(photo))
    if isinstance(photo, Sequence) and not isinstance(photo, str):
        return _reconstruct_many(job, photo, output, sequence)
    if output is not None and Path(output).is_dir():
        output = _outputs([photo], Path(output))[0]
    if output is not None:
        check_hdr_suffix(check_output(output, [photo]))
    return job.run(photo, None if output is None else Path(output))


@dataclass(frozen=True)
class _Job:
    network: SkyNetwork
    request: SunRequest
    projection: PhotoProjection
    fov_deg: float

    def read(self, source: PhotoSource) -> SkyPhoto:
        return as_sky_photo(as_photo(source), source_name(source), self.projection, self.fov_deg)

    def run(self, source: PhotoSource, output: Path | None, belief: SunBelief | None = None) -> Reconstruction:
        photo = self.read(source)
        lighting = estimate_lighting(self.network, photo)
        pixels = expand_photo(photo, lighting)
        sun = choose_sun(belief or lighting.sun, sky_flux(pixels, photo.projection), self.request)
        draw_sun(pixels, photo.projection, sun)
        image = HdrImage(pixels, projection=photo.projection, valid=photo.valid, metadata={"sun": asdict(sun)})
        del photo
        if output is not None:
            write_hdr(output, image)
        return Reconstruction(sun, image, output)


def _reconstruct_many(
    job: _Job, photos: Sequence[PhotoSource], folder: PathLike | None, sequence: bool
) -> list[Reconstruction]:
    outputs: Sequence[Path | None] = [None] * len(photos) if folder is None else _outputs(photos, Path(folder))
    beliefs: Sequence[SunBelief | None] = [None] * len(photos)
    if sequence and photos:
        beliefs = steadied(
            [estimate_lighting(job.network, job.read(photo)).sun for photo in track(photos, "Finding the sun")]
        )
    faults: list[InputError] = []

    def results() -> Iterator[Reconstruction]:
        for photo, output, belief in zip(track(photos, "Reconstructing"), outputs, beliefs, strict=True):
            try:
                result = job.run(photo, output, belief)
            except InputError as fault:
                faults.append(fault)
            else:
                yield result if output is None else replace(result, image=None)

    done = list(results())
    for fault in faults[1:]:
        warn(str(fault))
    if faults:
        raise InputError(f"{faults[0]} ({len(done)} of {len(photos)} photos were done)")
    return done


def _photos_in(folder: Path) -> list[Path]:
    """In the order of their numbers, so that frame 10 follows frame 9."""
    photos = [path for path in folder.iterdir() if path.suffix.lower() in PHOTO_SUFFIXES and path.name[0] != "."]
    if not photos:
        raise InputError(f"{folder}: holds no photos ({', '.join(PHOTO_SUFFIXES)}); name another folder")
    return sorted(photos, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.name))


def _outputs(photos: Sequence[PhotoSource], folder: Path) -> list[Path]:
    if folder.is_file() or (folder.suffix.lower() == ".exr" and not folder.is_dir()):
        raise InputError(f"{folder}: several photos give several maps; name a folder for them")
    stems: dict[str, str] = {}
    for number, photo in enumerate(photos):
        stem = Path(photo).stem if isinstance(photo, str | os.PathLike) else f"{number:05d}"
        if stem.casefold() in stems:
            raise InputError(f"{source_name(photo)}: another photo would also give {stem}.exr; rename or move one")
        stems[stem.casefold()] = stem
    return [folder / f"{stem}.exr" for stem in stems.values()]


def _network(weights: PathLike | None) -> SkyNetwork:
    network = _shipped_network() if weights is None else load_checkpoint(weights).network
    if not isinstance(network, SkyNetwork):
        raise InputError(f"{weights}: is not a sky model; give a checkpoint from the sky study, or leave it out")
    return network


@lru_cache
def _shipped_network() -> object:
    return load_checkpoint(DEFAULT_WEIGHTS).network
