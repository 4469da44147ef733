"""Photos of scenes as the shipped network sees them, each with its truth: panoramas, domes, fisheyes and frames."""

import torch
from torch import Tensor
from torch.nn import functional

from luxpano.core.colour import MID_GREY
from luxpano.geometry import sphere
from luxpano.geometry.sphere_views import turn
from luxpano.ldr.camera import normal, uniform
from luxpano.ldr.processed_camera import ProcessedCamera
from luxpano.learning.task import Batch
from luxpano.lighting.model.expansion import srgb_to_linear
from luxpano.lighting.model.restoration import gather_evidence
from luxpano.lighting.training.scene_variation import random_view
from luxpano.photometry.sun import split_sun

DOME_SHARE = 0.04
FRAMED_SHARE = 0.6  # of the views that are not panoramas; the others are fisheyes
UNSEEN_WIDTH = 32


def photo_and_truth(
    hdr: Tensor,
    indoor: Tensor,
    camera: ProcessedCamera,
    width: int,
    processed_share: float,
    generator: torch.Generator,
    tilted_share: float,
    partial_chance: float = 0.55,
) -> Batch:
    """The truth is on the scale of the camera's exposure data. A room has no sun: all its lights stay in its `sky`.

    Tilting is slow, so only the last `tilted_share` of the scenes may be seen in part, each with `partial_chance`.
    """
    last = slice(int(len(hdr) * (1 - tilted_share)), None)
    partial = uniform(hdr, 0, 1, generator) < partial_chance
    partial[: last.start] = False
    spread_rad = torch.where(uniform(hdr, 0, 1, generator) < 0.25, 0.9, 0.2)
    pitch_rad = (partial * spread_rad * normal(spread_rad, generator))[last]
    hdr[last] = turn(hdr[last], 0 * pitch_rad, pitch_rad, torch.zeros_like(partial[last]))
    truth = sphere.shrink(hdr, width)
    view = random_view(truth, uniform(hdr, 0, 1, generator) < FRAMED_SHARE, generator, narrowest_stops=-2.5)
    seen = torch.where(partial, view, (sphere.directions(truth)[2] > 0) | (uniform(hdr, 0, 1, generator) > DOME_SHARE))
    codes, mid_grey = camera.expose(hdr, seen, generator, processed_share)
    photo = gather_evidence(srgb_to_linear(codes).mul_(functional.interpolate(seen, hdr.shape[-2:])), seen, width)
    truth = truth * (MID_GREY / mid_grey)
    in_view, outdoors = truth * seen, ~indoor.view(-1, 1, 1, 1)
    sky, direction, flux = split_sun(in_view)
    return photo._asdict() | {
        "sky": torch.where(outdoors, sky, in_view),
        "direction": direction,
        "flux": flux * outdoors,
        "unseen": sphere.shrink(sphere.luminance(truth) * (1 - seen), UNSEEN_WIDTH),
    }
