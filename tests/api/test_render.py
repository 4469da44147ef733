import numpy as np
import pytest

import luxpano
from luxpano.cli.main import main
from luxpano.core.errors import InputError
from luxpano.geometry.projections import SkyDome
from luxpano.images.photos import read_photo
from luxpano.photometry.illuminance import planar_illuminance
from luxpano.reports.render_scene import GROUND_ALBEDO

TRIANGLE = "v -1 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n"
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 1\nproperty list uchar int vertex_indices\nend_header\n-1 0 0\n1 0 0\n0 0 2\n3 0 1 2\n"
)


def sunny_dome():
    """A two-pixel sun ahead and to the right, 40 degrees up."""
    pixels = np.ones((128, 512, 3), np.float32)
    pixels[70, 300:302] = 2e5
    return pixels


def test_a_tiny_sun_lights_the_ground_as_photometry_says_and_casts_a_clean_hard_shadow():
    ground = luxpano.render(sunny_dome(), height=100).pixels[78:, :, 1]
    lit = GROUND_ALBEDO / np.pi * planar_illuminance(sunny_dome(), SkyDome(128, 512))[1]
    front = ground[-6:, 110:]
    assert front.mean() == pytest.approx(lit, rel=0.03) and front.std() < 0.02 * lit
    shade, penumbra = ground < 0.3 * lit, (ground > 0.3 * lit) & (ground < 0.8 * lit)
    assert shade.sum() > 100 and penumbra.sum() < 0.5 * shade.sum()


@pytest.mark.parametrize(("yaw_deg", "side"), [(0, 1), (180, -1)])
def test_light_from_the_right_of_the_panorama_falls_on_the_right(yaw_deg, side):
    pixels = np.full((16, 32, 3), 0.01)
    pixels[3:7, 22:26] = 10
    ground = luxpano.render(pixels, height=30, yaw_deg=yaw_deg).pixels[21:24, :, 1]
    assert side * np.log(ground[:, -5:].mean() / ground[:, :5].mean()) > 0.5


def test_obj_and_ply_stand_upright_and_renders_repeat(tmp_path):
    (tmp_path / "a.obj").write_text(TRIANGLE)
    (tmp_path / "a.ply").write_text(PLY)
    obj, ply, flat = (
        luxpano.render(np.ones((8, 16, 3)), mesh=tmp_path / name, mesh_up=up, height=20).pixels
        for name, up in (("a.obj", None), ("a.ply", None), ("a.obj", "z"))
    )
    assert np.array_equal(obj, ply)
    assert obj[8, 16, 1] < 0.9 and flat[8, 16, 1] == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(("size", "offset"), [(1e-6, 0), (1e6, 0), (2, 5e6)])
def test_a_mesh_looks_the_same_in_any_unit_and_place(tmp_path, size, offset):
    def picture(corners):
        vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
        (tmp_path / "a.obj").write_text(vertices + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
        return luxpano.render(sunny_dome(), mesh=tmp_path / "a.obj", yaw_deg=40, height=20).pixels

    corners = np.eye(4)[:, 1:]
    expected = picture(corners)
    assert np.abs(picture(corners * size + offset) - expected).mean() < 0.002 * expected.mean()


def test_the_command_writes_a_well_exposed_picture(tmp_path):
    luxpano.write_hdr(tmp_path / "a.exr", sunny_dome() * 1e4)
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(tmp_path / "a.exr"), "-o", str(tmp_path / "a.png"), "--width", "48"])
    codes = read_photo(tmp_path / "a.png").codes
    assert codes.shape == (30, 48, 3) and 140 < np.median(codes[-3:]) < 200


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.obj", "not a mesh", "no surface"),
        ("a.obj", TRIANGLE.replace("2 3", "2 9"), "damaged"),
        ("a.ply", PLY[:-12], "damaged"),
        ("a.ply", PLY.replace("0 1 2\n", "0 1 9\n"), "missing|damaged"),
        ("a.ply", PLY.replace("vertex 3", "vertex 3000000000"), "claims more"),
        ("a.stl", "solid", "export it as"),
    ],
)
def test_bad_meshes_get_one_line(tmp_path, capfd, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        luxpano.render(np.ones((8, 16, 3)), tmp_path / "a.png", mesh=tmp_path / name)
    assert capfd.readouterr() == ("", "") and not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("pixels", "message"), [(np.zeros((8, 16, 3)), "black"), (np.ones((9, 12, 3)), "not a panorama")]
)
def test_what_cannot_light_a_scene_is_refused(pixels, message):
    with pytest.raises(InputError, match=message):
        luxpano.render(pixels)


def test_a_room_of_small_lamps_lights_the_ground_evenly_and_without_bias():
    pixels = np.full((64, 128, 3), 0.3, np.float32)
    pixels[4:24:5, 3::9] = 200
    ground = luxpano.render(pixels, height=100).pixels[-8:, 40:120, 1]
    many = luxpano.render(pixels, height=25, samples=256).pixels[-2:, 10:30, 1]
    assert ground.mean() == pytest.approx(many.mean(), rel=0.02) and ground.std() < 0.04 * ground.mean()


def test_a_sky_with_a_hole_is_named():
    valid = np.ones((8, 16), bool)
    valid[:, :8] = False
    with pytest.warns(UserWarning, match="shows 50% of the sky"):
        luxpano.render(luxpano.HdrImage(np.ones((8, 16, 3)), valid=valid), height=4)
