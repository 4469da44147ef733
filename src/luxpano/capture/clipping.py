"""The code at which a sensor really clips, found in the data: many clip well below their declared white level."""

from collections.abc import Hashable, Sequence

import numpy as np

from luxpano.capture.samples import Samples

USABLE_SHARE = 0.97  # of the clip point: clipping is blurred by noise, and sensors bend just below it
LOWEST_CLIP_SHARE = 0.05  # of the declared range; 12-bit data under a 16-bit white level comes to 0.06
PHOTO_USABLE_SHARE = 250 / 255  # JPEG ringing scatters clipped pixels over the last few codes


def usable_limits(frames: Sequence[Samples], settings: Sequence[Hashable]) -> list[np.ndarray]:
    """For each frame, the code at each site of its tile from which on samples count as clipped.

    Frames come darkest first. Those with equal `settings` (ISO and aperture) share a clip point, which is the top of
    the brightest among them. If that frame does not clip after all, darker ones stand in for its brightest samples.
    """
    if frames[0].response is not None:
        return [np.full(frame.colours.shape, PHOTO_USABLE_SHARE * frame.white, np.float32) for frame in frames]
    brightest = dict(zip(settings, frames, strict=True))
    tops = {key: _clip_codes(frame, has_stand_in=frame is not frames[0]) for key, frame in brightest.items()}
    return [
        (frame.black + USABLE_SHARE * (tops[key] - frame.black)).astype(np.float32)
        for frame, key in zip(frames, settings, strict=True)
    ]


def _clip_codes(frame: Samples, has_stand_in: bool) -> np.ndarray:
    rows, columns = frame.colours.shape
    tops = np.zeros(frame.colours.shape)
    for row in range(rows):
        codes = frame.codes[row::rows]
        # The lower of two neighbours: one stuck photosite must not set the top.
        column_tops = np.minimum(codes[:-1], codes[1:]).max(axis=0, initial=0)
        tops[row] = [column_tops[column::columns].max(initial=0) for column in range(columns)]
    for site in np.ndindex(rows, columns):
        height = tops[site] - frame.black[site]
        believable = height > LOWEST_CLIP_SHARE * frame.span
        if not (believable and (has_stand_in or _piles_up(frame.site_codes(site), tops[site], height))):
            tops[site] = frame.white
    return np.minimum(tops, frame.white)


def _piles_up(codes: np.ndarray, top: float, height: float) -> bool:
    """Clipped samples crowd at the top, where those of an unclipped picture thin out."""
    at_top = np.count_nonzero(codes >= top - 0.005 * height)
    return at_top > 8 and 2 * at_top > np.count_nonzero(codes >= top - 0.03 * height)
