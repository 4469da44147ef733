"""`luxpano.tonemap`: an HDR image as an ordinary picture."""

import numpy as np

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike
from luxpano.core.outputs import Outputs
from luxpano.geometry.projections import Panorama
from luxpano.images.formats.panorama_tags import tags_to_write
from luxpano.images.hdr_files import HdrSource, as_hdr_image
from luxpano.images.photos import to_codes, write_photo
from luxpano.images.results import TONE_MAPPED
from luxpano.ldr.tone_mappers import checked_parameters, tone_map


def tonemap(
    image: HdrSource,
    output: PathLike | None = None,
    operator: str = "drago",
    *,
    force: bool = False,
    **parameters: float,
) -> np.ndarray:
    """Returns (H, W, 3) display-encoded floats from 0 to 1. docs/tone-mapping.md lists each operator's parameters."""
    operator, parameters = str(operator).lower(), {name: _number(name, value) for name, value in parameters.items()}
    checked_parameters(operator, parameters)
    target = Outputs([image], force).claim(output, TONE_MAPPED)
    loaded = as_hdr_image(image)
    planes = loaded.pixels.transpose(2, 0, 1).copy()
    if loaded.valid is not None:
        planes *= loaded.valid
    wraps, tags = isinstance(loaded.known_projection, Panorama), tags_to_write(loaded)
    del loaded
    [display] = tone_map(planes[None], operator, wraps=wraps, overwrite=True, **parameters)
    target.write(
        lambda path: write_photo(path, np.stack([to_codes(plane) for plane in display], axis=-1), panorama_tags=tags)
    )
    return display.transpose(1, 2, 0)


def _number(name: str, value: float) -> float:
    try:
        return float(np.asarray(value).item())
    except TypeError, ValueError:
        raise InputError(f"{name}={value!r:.60}: is not a number; give one, as in bias=0.8") from None
