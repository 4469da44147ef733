"""The line at the end of a picture that says which kind of result it is, and what it was made from.

Image readers stop before it, and an editor that saves the picture drops it, which makes the picture the user's own.
"""

import json
import os
import re
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

STAMP = re.compile(rb'\{"luxpano": (\{"kind": [ -~]*\})\}')
MOST_STAMP_BYTES = 256
PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


@dataclass(frozen=True)
class Stamp:
    """The last three are digests, kept for results whose name luxpano chose."""

    kind: str
    content: str = ""  # of the sources
    place: str = ""  # of the sources' paths and times of shooting, which outlast an edit
    work: str = ""  # of all that decides the result


def write_stamp(path: Path, stamp: Stamp) -> None:
    text = json.dumps({"luxpano": asdict(stamp)}).encode()
    with path.open("r+b") as stream:
        stream.seek(-len(PNG_END), os.SEEK_END)
        if stream.read() == PNG_END:
            chunk = b"tEXtComment\0" + text
            stream.seek(-len(PNG_END), os.SEEK_END)
            text = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + PNG_END
        stream.write(text)


def read_stamp(path: Path) -> Stamp | None:
    try:
        with path.open("rb") as stream:
            stream.seek(max(path.stat().st_size - MOST_STAMP_BYTES, 0))
            found = STAMP.search(stream.read())
        return Stamp(**json.loads(found[1])) if found else None
    except OSError, ValueError, TypeError:
        return None
