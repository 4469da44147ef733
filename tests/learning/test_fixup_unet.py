import numpy as np
import pytest
import torch

from luxpano.geometry.projections import LatLong, Perspective
from luxpano.geometry.sphere_views import front_hemisphere, perspective_view, turn
from luxpano.learning.blocks.fixup_unet import FixupUNet, FixupUNetSettings
from luxpano.lighting.model.recovery import evidence, on_plane, recover_with_gains

DIRECTIONS = torch.from_numpy(LatLong(64, 128).directions()).float().permute(2, 0, 1)[None]


def test_the_default_size_is_the_published_29_million():
    with torch.device("meta"):
        network = FixupUNet(FixupUNetSettings())
    assert sum(parameter.numel() for parameter in network.parameters()) == pytest.approx(29e6, rel=0.02)


def test_it_starts_at_the_middle_of_its_ranges_at_any_size():
    network = FixupUNet(FixupUNetSettings(width=2, levels=3, blocks=1))
    network.scalar_centre.fill_(5)
    maps, scalars = network(torch.rand(2, 3, 30, 41))
    assert maps.shape == (2, 3, 30, 41) and not maps.any()
    assert scalars.tolist() == [5, 5]


def test_a_view_shows_what_the_projection_says():
    view, weights_sr = perspective_view(DIRECTIONS, torch.tensor([90.0]), 12)
    expected = Perspective(12, 16, 90)
    assert view[0].permute(1, 2, 0).numpy() == pytest.approx(expected.directions(), abs=0.01)
    assert weights_sr[0, 0].numpy() == pytest.approx(
        expected.solid_angles_sr() * expected.directions()[..., 1], rel=0.01
    )


def test_the_front_hemisphere_projects_to_pi():
    view, weights_sr = front_hemisphere(DIRECTIONS)
    assert (view[0, 1] > 0).all()
    assert weights_sr.sum() == pytest.approx(np.pi, rel=1e-3)


def test_a_turned_camera_looks_right_and_up():
    yaw, pitch = torch.tensor([np.pi / 2, np.pi / 6]).view(2, 1, 1, 1, 1)
    turned = turn(DIRECTIONS, yaw, pitch, torch.zeros_like(yaw, dtype=torch.bool))
    assert turned[0, :, 31:33, 63:65].mean((1, 2)).tolist() == pytest.approx([0.75**0.5, 0, 0.5], abs=0.03)


def test_an_untrained_recovery_takes_the_unseen_to_be_as_bright_as_the_seen():
    network = FixupUNet(FixupUNetSettings(width=2, levels=1, blocks=1, inputs=7, outputs=2))
    seen = (DIRECTIONS[:, 1:2] > 0.5).float()
    with torch.no_grad():
        signs = on_plane(
            recover_with_gains(network, evidence(torch.full_like(DIRECTIONS, 0.2), seen))[0], torch.eye(3)[1:2]
        )
    assert signs["illuminance"].item() == pytest.approx(0.2 * np.pi, rel=1e-3)
    assert signs["unseen_share"].item() == pytest.approx(0.25, abs=0.01)
    assert signs["clipped_share"].item() == 0
