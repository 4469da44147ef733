"""One bracket to one HDR image, on the scale that its exposure data gives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from luxpano.capture.alignment import find_motion, warp
from luxpano.capture.apertures import ApertureGain, fit_aperture_gain, with_gain
from luxpano.capture.brackets import linearised, read_bracket
from luxpano.capture.clipping import usable_limits
from luxpano.capture.demosaic import develop
from luxpano.capture.exposures import anchor_index, refine_exposures
from luxpano.capture.frames import Frame
from luxpano.capture.ghosts import PHOTO_TOLERANCE, RAW_TOLERANCE, find_ghosts
from luxpano.capture.grouping import bracket_name
from luxpano.capture.previews import Noise, Preview, best_exposed, estimate_noise, make_preview
from luxpano.capture.samples import Samples
from luxpano.capture.weighted_mean import Layer, layer_weights, weighted_mean
from luxpano.core.errors import InputError
from luxpano.imaging.image import HdrImage

SCALE_SOURCE = "exposure data (time, aperture and ISO), uncalibrated"
BLACK_DEVIATIONS = 3  # of read noise; previews are smoothed, so noise alone stays well below


def merge_bracket(
    frames: Sequence[Frame],
    response: Sequence[float] | None = None,
    aperture_gain: ApertureGain | None = None,
    align: bool = True,
    deghost: bool = True,
    single: bool = False,
) -> HdrImage:
    """Merge before demosaicing. The result is upright, and keeps the vignetting of the aperture in its metadata.

    `response` linearises JPEG and TIFF frames, and `aperture_gain` evens out mixed apertures; each is found from the
    pixels if it is not given. `single` allows a bracket of one frame.
    """
    if len(frames) == 1 and not single:
        raise InputError(f"{frames[0].path}: one frame is not a bracket; give two or more, or --single to develop it")
    pictures, response = linearised(frames, read_bracket(frames), response)
    anchor = frames[anchor_index(frames)]
    turns = int(np.bincount([picture.quarter_turns for picture in pictures]).argmax())
    order = sorted(range(len(frames)), key=lambda index: (_brightness(pictures[index]), frames[index].exposure))
    pictures = [pictures[index] for index in order]
    layers, step, findings = _prepare([frames[index] for index in order], pictures, aperture_gain, align, deghost)
    merged, clipped = weighted_mean(layers, step)
    layout = layers[0].frame
    del layers, pictures  # the frames are most of the memory
    pixels, clipped = develop(merged, clipped, layout)
    del merged
    metadata = {
        "camera": anchor.camera,
        "lens": anchor.lens,
        "focal_length_mm": anchor.focal_length_mm,
        "f_number": anchor.f_number,
        "iso": anchor.iso,
        "nd_gains": anchor.nd_gains and list(anchor.nd_gains),
        "quarter_turns": turns,
        "frames": [frame.path.name for frame in frames],
        "exposures_s": [frame.exposure_s for frame in frames],
        "response": response and list(response),
        **findings,
    }
    is_absolute = all(frame.exposure_s and frame.f_number and frame.iso for frame in frames)
    return HdrImage(
        np.ascontiguousarray(np.rot90(pixels, turns)),
        SCALE_SOURCE if is_absolute else None,
        clipped=np.ascontiguousarray(np.rot90(clipped, turns)) if clipped.any() else None,
        metadata={key: value for key, value in metadata.items() if value is not None},
    )


def _brightness(picture: Samples) -> float:
    """Settings cannot order the frames: a manual lens does not report its aperture."""
    codes = np.ascontiguousarray(picture.site_codes((0, 0), max(1, min(picture.shape) // 256)))
    return float(picture.signal(codes, picture.black[0, 0]).mean())


def _prepare(
    frames: list[Frame], pictures: list[Samples], aperture_gain: ApertureGain | None, align: bool, deghost: bool
) -> tuple[list[Layer], int, dict[str, Any]]:
    """All that is judged on previews. Frames come darkest first; moved pictures are replaced in the list."""
    limits = usable_limits(pictures, [(frame.iso, frame.f_number) for frame in frames])
    noise = estimate_noise(pictures, [frame.iso or 100 for frame in frames])
    previews = [make_preview(picture, limit) for picture, limit in zip(pictures, limits, strict=True)]
    _check_shows_something(frames, previews, noise)
    reference = best_exposed(previews)
    exposures = refine_exposures(frames, previews, noise)
    motions = find_motion(pictures, limits, previews, exposures, noise, reference) if align else []
    moved = [(index, motion) for index, motion in enumerate(motions) if motion is not None]
    for index, motion in moved:
        pictures[index] = warp(pictures[index], limits[index], motion, is_darkest=index == 0)
        previews[index] = make_preview(pictures[index], limits[index])
    gains = _aperture_gains(frames, pictures[0], previews, noise, aperture_gain)
    if moved or gains:
        previews = [with_gain(p, gains.get(f.f_number), pictures[0]) for p, f in zip(previews, frames, strict=True)]
        exposures = refine_exposures(frames, previews, noise)
    linear = frames[0].is_raw
    ghosts = np.zeros((len(frames), *previews[0].clipped.shape), np.float32)
    if deghost:
        ghosts = find_ghosts(previews, exposures, noise, reference, RAW_TOLERANCE if linear else PHOTO_TOLERANCE)
    weights = layer_weights(previews, exposures, noise, ghosts, linear)
    layers = [
        Layer(pictures[index], limits[index], exposures[index], weights[index], gains.get(frames[index].f_number))
        for index in np.argsort(exposures.mean(axis=1))
    ]
    findings = {"aligned_frames": len(moved), "ghost_share": round(float(np.mean(ghosts.max(axis=0) > 0.5)), 4)}
    return layers, previews[0].step, findings


def _aperture_gains(
    frames: list[Frame], layout: Samples, previews: list[Preview], noise: list[Noise], given: ApertureGain | None
) -> dict[float | None, np.ndarray]:
    anchor = frames[anchor_index(frames)].f_number
    others = {frame.f_number for frame in frames if frame.f_number and frame.f_number != anchor}
    if anchor is None or not others:
        return {}
    gain = given or fit_aperture_gain(frames, previews, noise, anchor)
    return {f_number: gain(f_number, anchor, *layout.shape) for f_number in others}


def _check_shows_something(frames: list[Frame], previews: list[Preview], noise: list[Noise]) -> None:
    name = bracket_name(sorted(frames, key=lambda frame: frame.path))
    if all(preview.clipped.mean() > 0.99 for preview in previews):
        raise InputError(f"{name}: every frame is clipped all over; shoot shorter exposures")
    if previews[-1].signal.max() < BLACK_DEVIATIONS * noise[-1].read_deviation:
        raise InputError(f"{name}: every frame is black; take off the lens cap, or shoot longer exposures")
