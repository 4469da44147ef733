"""Download Poly Haven's CC0 panoramas (https://polyhaven.com) to a folder that `folder_scenes` reads."""

import hashlib
import json
import re
import shutil
import sys
import time
from collections.abc import Collection
from http.client import HTTPException
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from pydantic import Field

from luxpano.core.errors import InputError, warn
from luxpano.core.files import atomic_file, write_json
from luxpano.core.progress import track
from luxpano.core.settings import Settings
from luxpano.core.spreadsheets import read_text, write_csv
from luxpano.scenes.poly_haven_locations import locations_and_splits
from luxpano.scenes.scene import MANIFEST_NAME, Scene, folder_scenes

USER_AGENT = "luxpano (HDR panorama research pipeline)"
PAUSE_S = 0.1
RETRY_WAITS_S = (2.0, 10.0, 30.0)
LONGEST_WAIT_S = 120.0
TIMEOUT_S = 30.0
MAX_LISTING_BYTES, MAX_FILE_BYTES = 2**26, 2**30
# Holds answers until the lock file is written. It also marks a folder as ours to write in.
STATE_FOLDER = ".poly-haven"
NAME_PATTERN, URL_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}$", r"^https?://[!-~]+$"


class PolyHavenSettings(Settings):
    resolution: Literal["1k", "2k", "4k", "8k"] = "1k"
    limit: int | None = Field(None, gt=0)
    api_url: str = Field("https://api.polyhaven.com", pattern=URL_PATTERN)


class LockedPanorama(Settings):
    url: str = Field(pattern=URL_PATTERN)
    md5: str = Field(pattern=r"^[0-9a-f]{32}$")
    size: int = Field(gt=0, le=MAX_FILE_BYTES)
    kind: Literal["indoor", "outdoor"] | None
    location: str
    split: Literal["train", "val", "test"]
    credit: str


class Lock(Settings):
    format_version: Literal[1]
    resolution: str
    limit: int | None
    panoramas: dict[Annotated[str, Field(pattern=NAME_PATTERN)], LockedPanorama] = Field(min_length=1)


def download_poly_haven(
    folder: Path, lock_file: Path, settings: PolyHavenSettings, names: Collection[str] | None = None
) -> list[Scene]:
    """Fetch what `folder` lacks. The first run writes `lock_file`, and later ones take exactly what it lists.

    With `names`, only those are taken from the catalogue.
    """
    if not (folder / STATE_FOLDER).is_dir() and any(path != lock_file for path in folder.glob("[!.]*")):
        raise InputError(f"{folder}: already holds other files; name a new or empty folder for the download")
    (folder / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    print("Panoramas from Poly Haven (https://polyhaven.com), CC0", file=sys.stderr)
    if not lock_file.exists():
        answers = folder / STATE_FOLDER / "answers"
        write_json(lock_file, _new_lock(settings, answers, names).model_dump())
        shutil.rmtree(answers)
    lock = Lock.parse(_parsed(read_text(lock_file), lock_file, "restore it, or delete it"), str(lock_file))
    if (lock.resolution, lock.limit) != (settings.resolution, settings.limit):
        raise InputError(
            f"{lock_file}: is for resolution {lock.resolution} and limit {lock.limit}; use those, or delete it"
        )
    # The manifest comes first: without it, a half-finished folder would be read with other splits.
    columns = {"kind", "location", "split", "credit"}
    rows = [{"name": name} | entry.model_dump(include=columns) for name, entry in lock.panoramas.items()]
    write_csv(folder / MANIFEST_NAME, rows)
    for name, entry in track(lock.panoramas.items(), "Downloading from Poly Haven"):
        path = folder / f"{name}.hdr"
        if path.is_file() and _md5(path.read_bytes()) == entry.md5:
            continue
        content = _fetch(entry.url, entry.size)
        if content is None or _md5(content) != entry.md5:
            raise InputError(
                f"{entry.url}: is gone or has changed; remove {name} from {lock_file}, or delete that file"
            )
        with atomic_file(path) as partial:
            partial.write_bytes(content)
    return folder_scenes(folder)


def _new_lock(settings: PolyHavenSettings, answers: Path, names: Collection[str] | None) -> Lock:
    api_url = settings.api_url.rstrip("/")
    try:
        assets = _ask(f"{api_url}/assets?type=hdris", answers)
        assets = {name: asset for name, asset in assets.items() if re.fullmatch(NAME_PATTERN, name)}
        # Places are joined over the whole catalogue, so that a limit moves nothing to another split.
        places = locations_and_splits({name: _coordinates_deg(asset) for name, asset in assets.items()})
        wanted = assets if names is None else assets.keys() & names
        chosen = sorted(sorted(wanted, key=lambda name: _md5(name.encode()))[: settings.limit])
        panoramas = {}
        for name in track(chosen, "Listing Poly Haven"):
            file = _ask(f"{api_url}/files/{name}", answers).get("hdri", {}).get(settings.resolution, {}).get("hdr")
            if file:
                kind = (assets[name].get("attributes") or {}).get("environment")
                panoramas[name] = {key: file[key] for key in ("url", "md5", "size")} | {
                    "kind": kind if kind in ("indoor", "outdoor") else None,
                    "location": places[name][0],
                    "split": places[name][1],
                    "credit": " / ".join([*(assets[name].get("authors") or ()), "Poly Haven"]),
                }
        if len(panoramas) < len(chosen):
            warn(f"{api_url}: {len(chosen) - len(panoramas)} panoramas have no {settings.resolution} .hdr; left out")
        values = {"format_version": 1, "resolution": settings.resolution, "limit": settings.limit}
        return Lock.model_validate(values | {"panoramas": panoramas})
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        shutil.rmtree(answers, ignore_errors=True)
        raise InputError(f"{api_url}: does not list panoramas as Poly Haven's API did; check the address") from error


def _coordinates_deg(asset: dict[str, Any]) -> tuple[float, float] | None:
    try:
        latitude, longitude = map(float, asset["coords"])
    except KeyError, TypeError, ValueError:
        return None
    # Zeros stand for an unknown place.
    return (latitude, longitude) if 0 < abs(latitude) + abs(longitude) < 450 else None


def _ask(url: str, answers: Path) -> Any:
    """The API's answer, which an interrupted run may already have. It is empty for an asset that was withdrawn."""
    kept = answers / f"{_md5(url.encode())}.json"
    if not kept.exists():
        write_json(kept, _parsed(_fetch(url, MAX_LISTING_BYTES) or "{}", url, "check the address and any proxy"))
    return json.loads(kept.read_bytes())


def _parsed(content: str | bytes, origin: object, remedy: str) -> Any:
    try:
        return json.loads(content)
    except ValueError as error:
        raise InputError(f"{origin}: is not JSON ({error}); {remedy}") from None


def _fetch(url: str, most_bytes: int) -> bytes | None:
    """The body, up to `most_bytes`; None if there is no such page. Faults that may pass are tried again."""
    wait_s = PAUSE_S
    for next_wait_s in (*RETRY_WAITS_S, 0.0):
        time.sleep(wait_s)
        wait_s = next_wait_s
        try:
            with urlopen(Request(url, headers={"User-Agent": USER_AGENT}), timeout=TIMEOUT_S) as response:
                content = response.read(most_bytes)
                if len(content) == most_bytes or not response.length:
                    return content
                cause = "the connection closed early"
        except HTTPError as error:
            error.close()
            cause = f"HTTP {error.code}"
            if error.code == 404:
                return None
            if error.code < 500 and error.code not in (408, 429):
                break
            if (asked_s := error.headers.get("Retry-After", "")).isdecimal():
                wait_s = min(max(wait_s, float(asked_s)), LONGEST_WAIT_S)
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", error))
    raise InputError(f"{url}: could not be fetched ({cause}); check the connection and run again, which resumes")


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
