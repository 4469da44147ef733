"""All that is decided before a merge: each frame's black, clip point, place, tone, exposure and weight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from luxpano.capture.frames.decoded import DecodedFrame
from luxpano.capture.frames.frame import Frame
from luxpano.capture.frames.grouping import bracket_name
from luxpano.capture.merge.alignment import find_motion, warp
from luxpano.capture.merge.apertures import ApertureGain, fit_aperture_gain
from luxpano.capture.merge.clipping import find_clip_codes
from luxpano.capture.merge.doubts import Doubt
from luxpano.capture.merge.exposures import anchor_index, fit_exposures
from luxpano.capture.merge.flicker import find_bands
from luxpano.capture.merge.ghosts import find_ghosts
from luxpano.capture.merge.noise import black_offsets, photosite_noise, preview_noise
from luxpano.capture.merge.previews import Preview, best_exposed, make_preview, with_gain
from luxpano.capture.merge.tones import find_contrasts
from luxpano.capture.merge.weighted_mean import Layer, layer_weights
from luxpano.core.errors import InputError
from luxpano.photometry.exposure import GREY_SIGNAL

BLACK_DEVIATIONS = 3  # of read noise; previews are smoothed, so noise alone stays well below
ALL_OVER = 0.99
CUT_OFF_SHARE = 0.05  # of the codes: with so many at 0, the noise below black was lost
NOTABLE_BLACK_SHARE = 0.03


@dataclass(frozen=True)
class MergePlan:
    layers: list[Layer]  # darkest first
    preview_step: int
    floor: np.ndarray  # at the size of a preview: lower bounds where ghosts hid all that could be measured
    aligned_frames: int
    ghost_share: float
    setting_error_stops: float  # the largest gap between a frame's settings and its pixels
    doubts: list[Doubt]


def plan_merge(
    frames: Sequence[Frame], decoded: list[DecodedFrame], aperture_gain: ApertureGain | None, align: bool, deghost: bool
) -> MergePlan:
    """`decoded` is sorted in place, and moved frames are replaced in it, so that none is held twice."""
    stack = _Stack(frames, decoded)
    stack.find_black()
    stack.check_exposed(bracket_name(frames))
    reference = best_exposed(stack.previews)
    aligned_frames = stack.align(reference) if align else 0
    stack.even_out_apertures(aperture_gain)
    has_common_tone = stack.even_out_tones()
    stack.even_out_flicker()
    previews, noise = stack.previews, stack.noise
    exposures, doubts = fit_exposures(stack.frames, previews, noise, stack.is_linear, has_common_tone)
    ghosts = np.zeros((len(frames), *previews[0].clipped.shape), np.float32)
    floor = np.zeros_like(ghosts[0])
    if deghost and len(frames) > 1:
        straying = preview_noise(previews, exposures, noise, stack.is_linear)
        ghosts, floor = find_ghosts(previews, exposures, straying, reference)
    weights = layer_weights(previews, exposures, noise, ghosts, stack.is_linear)
    green = exposures[:, exposures.shape[1] // 2]
    return MergePlan(
        [Layer(decoded[i], stack.clip_codes[i], exposures[i], weights[i], stack.gains[i]) for i in np.argsort(green)],
        previews[0].step,
        floor,
        aligned_frames,
        ghost_share=float(np.mean(ghosts.max(axis=0) > 0.5)),
        setting_error_stops=float(np.abs(np.log2(green / [frame.exposure for frame in stack.frames])).max()),
        doubts=stack.doubts + doubts,
    )


class _Stack:
    """A bracket's frames, darkest first, while they are made to differ by their exposure alone."""

    def __init__(self, frames: Sequence[Frame], decoded: list[DecodedFrame]) -> None:
        # Settings order only the frames that look black: a manual lens does not report its aperture.
        means = np.array([frame.mean_signal() for frame in decoded])
        brightness = np.maximum(means, means.min() + 1 / decoded[0].span)
        order = np.lexsort(([frame.exposure for frame in frames], brightness)).tolist()
        self.frames, decoded[:] = [frames[index] for index in order], [decoded[index] for index in order]
        self.decoded, self.is_linear = decoded, decoded[0].response is None
        self.clip_codes = find_clip_codes(decoded, self.frames)
        self.noise = photosite_noise(decoded, [frame.iso or 100 for frame in self.frames])
        self.previews = [make_preview(*pair) for pair in zip(decoded, self.clip_codes, strict=True)]
        self.gains: list[np.ndarray | None] = [None] * len(frames)
        self.doubts: list[Doubt] = []

    def find_black(self) -> None:
        """For all frames if they agree on it, or else for those with the darkest one's ISO."""
        same_iso = [index for index, frame in enumerate(self.frames) if frame.iso == self.frames[0].iso]
        for alike in dict.fromkeys([tuple(range(len(self.frames))), tuple(same_iso)]):
            exposures = [self.frames[index].exposure for index in alike]
            if found := black_offsets([self.previews[index] for index in alike], exposures, self.noise[0]):
                break
        else:
            return
        offsets, error = found
        if not self.is_linear or np.mean(self.decoded[0].site_codes((0, 0), 4) == 0) > CUT_OFF_SHARE:
            self.noise = [own.cut_off(float(offsets.max())) for own in self.noise]
            return
        offsets = (offsets * (np.abs(offsets) > 3 * error)).astype(np.float32)
        for index in alike:
            frame, preview = self.decoded[index], self.previews[index]
            self.noise[index] = replace(self.noise[index], black_error=2 * error)
            if offsets.any():
                # White moves with black, so that the signal of a code above black stays what the file says.
                black = frame.black + frame.span * offsets[frame.colours]
                self.decoded[index] = replace(frame, black=black, white=frame.span + float(black.mean()))
                green = preview.sharp_green - offsets[len(offsets) // 2]
                self.previews[index] = replace(
                    preview, signal=preview.signal - offsets[:, None, None], sharp_green=green
                )

    def check_exposed(self, name: str) -> None:
        longest, noise = self.previews[-1], self.noise[-1]
        if all(preview.clipped.mean() > ALL_OVER for preview in self.previews):
            raise InputError(f"{name}: every frame is clipped all over; shoot shorter exposures")
        if longest.signal.max() < BLACK_DEVIATIONS * noise.read_deviation:
            raise InputError(f"{name}: every frame is black; take off the lens cap, or shoot longer exposures")
        error = noise.black_error / max(float(longest.green.mean()), 1e-12)
        if error > NOTABLE_BLACK_SHARE and not longest.clipped.any():
            reason = f"even the longest frame is so dark that the level is unsure by {min(error, 1):.0%}"
            self.doubts.append(Doubt("level", error, f"{reason}; shoot longer exposures"))

    def align(self, reference: int) -> int:
        """Returns the number of frames moved."""
        motions = find_motion(self.decoded, self.clip_codes, self._without_bands(), self.noise, reference)
        for index, motion in enumerate(motions):
            if motion is not None:
                self._replace(index, warp(self.decoded[index], self.clip_codes[index], motion))
        return sum(motion is not None for motion in motions)

    def even_out_apertures(self, given: ApertureGain | None) -> None:
        anchor = self.frames[anchor_index(self.frames)].f_number
        others = {frame.f_number for frame in self.frames if frame.f_number and frame.f_number != anchor}
        if anchor is None or not others:
            return
        gain = given or fit_aperture_gain(self.frames, self.previews, self.noise, anchor)
        maps = {f_number: gain(f_number, anchor, *self.decoded[0].shape) for f_number in others}
        for index, frame in enumerate(self.frames):
            if frame.f_number in maps:
                self._multiply(index, maps[frame.f_number])

    def even_out_flicker(self) -> None:
        bands, doubts = find_bands(self.frames, self.previews, self.noise, self.is_linear)
        self.doubts += doubts
        layout = self.decoded[0]
        for index, band in enumerate(bands):
            if band is not None:
                period, step = len(layout.colours), self.previews[0].step
                middles = (np.arange(len(band)) * step + step // 2) * period + (period - 1) / 2
                gain = 1 / np.interp(np.arange(layout.shape[0]), middles, band).astype(np.float32)
                self._multiply(index, np.broadcast_to(gain[:, None], layout.shape))

    def even_out_tones(self) -> np.ndarray:
        """Returns which frames had the common tone curve."""
        if self.frames[0].is_raw or self.is_linear:
            return np.ones(len(self.frames), bool)
        contrasts, doubts = find_contrasts(self.frames, self._without_bands(), self.noise)
        self.doubts += doubts
        for index in np.flatnonzero(contrasts != 1).tolist():
            frame = self.decoded[index]
            assert frame.response is not None
            response = GREY_SIGNAL * (frame.response / GREY_SIGNAL) ** (1 / float(contrasts[index]))
            self._replace(index, replace(frame, response=response))
        return contrasts == 1

    def _without_bands(self) -> list[Preview]:
        """Flicker would pass for motion or for contrast, so it is roughly taken out before those are judged."""
        bands = find_bands(self.frames, self.previews, self.noise, self.is_linear)[0]
        return [
            own if band is None else own.times(1 / band[:, None])
            for own, band in zip(self.previews, bands, strict=True)
        ]

    def _replace(self, index: int, frame: DecodedFrame) -> None:
        self.decoded[index], preview, gain = frame, make_preview(frame, self.clip_codes[index]), self.gains[index]
        self.previews[index] = preview if gain is None else with_gain(preview, gain, frame)

    def _multiply(self, index: int, gain: np.ndarray) -> None:
        self.previews[index] = with_gain(self.previews[index], gain, self.decoded[index])
        self.gains[index] = gain if (earlier := self.gains[index]) is None else gain * earlier
