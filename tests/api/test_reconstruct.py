"""These use the shipped weights, on the sample's validation and training skies."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import luxpano
from luxpano import InputError, read_hdr
from luxpano.cli.main import main
from luxpano.core.colour import linear_to_srgb, luminance, srgb_to_linear
from luxpano.core.errors import LuxpanoWarning
from luxpano.geometry.directions import angle_between_deg, direction_from_angles, rotation_matrix
from luxpano.geometry.projections import Fisheye, LatLong, SkyDome
from luxpano.geometry.resample import reproject
from luxpano.images.photos import to_codes, write_photo
from luxpano.learning.bases.sky_network import DomeSettings, SkyNetwork
from luxpano.learning.checkpoints import save_checkpoint
from luxpano.lighting.model.expansion import clip_weights
from luxpano.lighting.model.restoration import near_white
from luxpano.lighting.model.sun_belief import SunBelief, strength_distribution
from luxpano.lighting.reconstruct.sky_lighting import estimate_lighting
from luxpano.lighting.reconstruct.sky_map import Sun, add_disc
from luxpano.lighting.reconstruct.sky_photo import SkyPhoto
from luxpano.lighting.reconstruct.smooth_weights import smooth_clip_weights
from luxpano.lighting.reconstruct.sun_choice import steadied
from luxpano.photometry.sun import brightest_direction
from luxpano.sky.models.baselines import fixed_sun
from luxpano.sky.models.catalogue import SKY_TASKS
from tests.sky_fixtures import photo_of, tiny_task

SAMPLE = Path(__file__).parents[2] / "data/sample"
SUNNY = read_hdr(SAMPLE / "spruit_sunrise.hdr").pixels
PHOTO = photo_of(SUNNY)
SPHERE = LatLong(*SUNNY.shape[:2])
TRUE_SUN = SPHERE.directions().reshape(-1, 3)[luminance(SUNNY).argmax()]


def without_rows(rows):
    photo = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)])
    photo[rows] = 0
    return photo


def direction(sun):
    return direction_from_angles(sun.azimuth_deg, sun.elevation_deg)


def flux_by_pixel(image):
    return luminance(image.pixels) * image.projection.solid_angles_sr() * (image.projection.directions()[..., 2] > 0)


@pytest.fixture(scope="module")
def sunny():
    return luxpano.reconstruct(PHOTO)


def test_the_sun_comes_back_as_a_small_disc_with_the_reported_share(sunny):
    flux = flux_by_pixel(sunny.image)
    near = angle_between_deg(SPHERE.directions(), direction(sunny.sun)) < 1
    assert angle_between_deg(direction(sunny.sun), TRUE_SUN) < 3
    assert sunny.sun.share > 0.5
    assert flux[near].sum() / flux.sum() == pytest.approx(sunny.sun.share, abs=0.02)
    assert sunny.image.scale_source is None


def test_a_sunless_sky_gets_no_sun():
    photo = photo_of(read_hdr(SAMPLE / "venice_dawn_1.hdr").pixels)
    result = luxpano.reconstruct(photo)
    flux = flux_by_pixel(result.image)
    assert result.sun.share == 0 and flux.max() < 0.002 * flux.sum()
    alpha = np.uint8(255) * (SPHERE.directions()[..., 2:] < 0.5)
    with pytest.warns(LuxpanoWarning, match="50% of its sky"):
        lacking = luxpano.reconstruct(np.dstack([photo, alpha]))
    assert lacking.sun.confidence <= 0.5 < result.sun.confidence


def test_well_exposed_pixels_keep_their_colour_and_get_no_halo(sunny):
    well_exposed = (PHOTO.max(-1) > 20) & (PHOTO.max(-1) < 200)
    gains = (sunny.image.pixels / np.maximum(srgb_to_linear(PHOTO), 1e-9))[well_exposed & (PHOTO.min(-1) > 0)]
    np.testing.assert_allclose(gains, gains[:, [0, 0, 0]], rtol=1e-4)
    assert gains.max() < 5


def test_noise_at_the_clip_point_is_smoothed_but_flux_and_dark_edges_are_kept():
    linear = (0.88 + 0.03 * torch.randn(1, 40, 64, generator=torch.Generator().manual_seed(0))).repeat(3, 1, 1)
    linear[:, :, 20:30] = 0.1
    linear[:, 10, 25] = 1
    plain, smooth = clip_weights(linear), smooth_clip_weights(linear)
    assert smooth[:, 4:-4, 34:].std() < plain[:, 4:-4, 34:].std() / 3
    assert smooth.sum().item() == pytest.approx(plain.sum().item(), rel=0.01)
    assert torch.equal(smooth[..., 20:30], plain[..., 20:30])


def test_the_strips_leave_no_trace(sunny, monkeypatch):
    monkeypatch.setattr("luxpano.lighting.reconstruct.sky_map.STRIP_PIXELS", 1)
    np.testing.assert_allclose(luxpano.reconstruct(PHOTO).image.pixels, sunny.image.pixels, rtol=1e-4, atol=1e-6)


def test_added_light_is_never_far_from_white():
    wild = torch.tensor([-5.0, 0, 9, 4, 4, 4]).view(1, 6, 1, 1)
    red, _, blue, *white = near_white(wild).exp().flatten().tolist()
    assert 1 < blue / red < 1.9 and white == pytest.approx([np.exp(4)] * 3)


def test_keeping_the_look_gives_back_the_photo_when_it_is_clipped_again(sunny):
    kept = luxpano.reconstruct(PHOTO, keep_look=True)
    unclipped, white = PHOTO.max(-1) < 200, PHOTO.min(-1) == 255
    again = to_codes(linear_to_srgb(kept.image.pixels))
    assert np.array_equal(again[unclipped | white], PHOTO[unclipped | white])
    assert flux_by_pixel(kept.image).sum() == pytest.approx(flux_by_pixel(sunny.image).sum(), rel=0.25)


def test_a_rooms_lamps_keep_their_outlines_and_are_no_sun():
    photo = photo_of(read_hdr(SAMPLE / "hotel_room.hdr").pixels)
    room, sunless = (luxpano.reconstruct(photo, sun_share=share) for share in (None, 0))
    assert room.sun.share == 0 and np.array_equal(room.image.pixels, sunless.image.pixels)
    assert flux_by_pixel(room.image)[photo.min(-1) > 250].sum() > 0.3 * flux_by_pixel(room.image).sum()


def test_a_processed_photo_with_grey_highlights_gets_its_sun():
    linear = SUNNY * (0.18 / np.median(luminance(SUNNY)))
    compressed = linear / (1 + 1.5 * luminance(linear))[..., None]
    result = luxpano.reconstruct(to_codes(0.85 * linear_to_srgb(compressed)))
    assert angle_between_deg(direction(result.sun), TRUE_SUN) < 4 and result.sun.share > 0.5


@pytest.mark.filterwarnings("ignore:.*no exposure data")
def test_estimate_makes_the_same_map(sunny):
    np.testing.assert_allclose(luxpano.estimate(PHOTO).image.pixels, sunny.image.pixels, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("columns", [7, 191])
def test_turning_the_photo_turns_the_map(sunny, columns):
    turned = luxpano.reconstruct(np.roll(PHOTO, columns, 1))
    assert (turned.sun.azimuth_deg - sunny.sun.azimuth_deg) % 360 == pytest.approx(columns * 0.75, abs=0.01)
    np.testing.assert_allclose(turned.image.pixels, np.roll(sunny.image.pixels, columns, 1), rtol=0.01, atol=1e-4)


def test_an_odd_size_gives_the_same_light(sunny):
    result = luxpano.reconstruct(np.asarray(Image.fromarray(PHOTO).resize((1001, 501), Image.Resampling.BILINEAR)))
    assert result.image.shape == (501, 1001)
    assert angle_between_deg(direction(result.sun), direction(sunny.sun)) < 1.5
    assert flux_by_pixel(result.image).sum() == pytest.approx(flux_by_pixel(sunny.image).sum(), rel=0.4)


def test_domes_and_fisheye_photos_place_the_sun_too():
    truth = read_hdr(SAMPLE / "autumn_field_puresky.hdr").pixels
    true_sun, photo = SPHERE.directions().reshape(-1, 3)[luminance(truth).argmax()], photo_of(truth)
    lens = Fisheye(300, 420, (205, 150), 140, 180, "equisolid", rotation_matrix(pitch_deg=90))
    for sky in photo[:120], to_codes(linear_to_srgb(reproject(srgb_to_linear(photo), SPHERE, lens))):
        result = luxpano.reconstruct(sky, projection="auto" if len(sky) == 120 else "fisheye")
        assert isinstance(result.image.projection, SkyDome) and result.sun.share > 0.3
        assert angle_between_deg(direction(result.sun), true_sun) < 4


def test_sixteen_bits_grey_and_alpha_are_taken(sunny):
    deep = luxpano.reconstruct(PHOTO.astype(np.uint16) * 257)
    np.testing.assert_allclose(deep.image.pixels, sunny.image.pixels, rtol=0.01, atol=1e-4)
    assert angle_between_deg(direction(luxpano.reconstruct(PHOTO[..., 1]).sun), TRUE_SUN) < 5
    alpha = np.where(np.arange(240)[:, None] < 220, 255, 0).astype(np.uint8).repeat(480, 1)
    patched = luxpano.reconstruct(np.dstack([PHOTO, alpha])).image
    assert not patched.valid[220:].any() and not patched.pixels[220:].any()


def test_the_sun_can_be_set_by_hand(sunny):
    assert luxpano.reconstruct(PHOTO, sun_share=0).sun.confidence == sunny.sun.confidence
    image = luxpano.reconstruct(PHOTO, sun_azimuth_deg=270, sun_elevation_deg=60, sun_share=0.9).image
    flux = flux_by_pixel(image)
    near = angle_between_deg(SPHERE.directions(), direction_from_angles(-90, 60)) < 3
    assert flux[near].sum() / flux.sum() == pytest.approx(0.9, abs=0.002)
    red, _, blue = image.pixels[
        np.abs(angle_between_deg(SPHERE.directions(), direction_from_angles(-90, 60)) - 1.5) < 0.5
    ].mean(0)
    assert 0.5 < blue / red < 1.5  # though the sky there is deep blue
    with pytest.raises(InputError, match="share is 1; give 0 to"):
        luxpano.reconstruct(PHOTO, sun_share=1)


@pytest.mark.parametrize(("azimuth_deg", "elevation_deg"), [(30, 40), (180, 0), (0, 90)])
@pytest.mark.parametrize("projection", [LatLong(16, 32), SkyDome(512, 2048)])
def test_a_drawn_sun_carries_exactly_its_flux(projection, azimuth_deg, elevation_deg):
    pixels = np.zeros((projection.height, projection.width, 3), np.float32)
    add_disc(pixels, projection, Sun(azimuth_deg, elevation_deg, (1, 0.5, 0.25), 0.5, 8.0, 1.0))
    assert np.einsum("yxc,y->c", pixels, projection.solid_angles_sr()[:, 0]) == pytest.approx([8, 4, 2], rel=1e-5)


def test_a_sequence_holds_the_suns_share_steady():
    rng = np.random.default_rng(0)
    frames = [photo_of(SUNNY * rng.normal(1, 0.03, SUNNY.shape), stops) for stops in np.linspace(-1, 1, 4)]
    shares = [result.sun.share for result in luxpano.reconstruct(frames, sequence=True)]
    assert np.ptp(np.log2(shares)) < 0.01


def test_steadying_follows_a_camera_that_turns():
    places = torch.tensor(direction_from_angles([0, 1, 90], [30, 30, 30]), dtype=torch.float32)
    rest = torch.ones(1), strength_distribution(torch.zeros(1, 1)), torch.zeros(1, 3)
    steady = torch.cat([belief.direction for belief in steadied([SunBelief(place[None], *rest) for place in places])])
    assert angle_between_deg(steady[0], steady[1]) < 0.05 and angle_between_deg(steady[2], places[2]) < 0.05


def test_a_dome_networks_sun_reaches_the_full_size_map():
    class FixedSun(SkyNetwork):
        predict = staticmethod(fixed_sun)

    lighting = estimate_lighting(FixedSun(DomeSettings()), SkyPhoto(PHOTO, None, SPHERE))
    assert lighting.sun.ratio_to_sky().item() == pytest.approx(1, rel=0.15)
    clipped_middle = brightest_direction(torch.from_numpy(PHOTO).permute(2, 0, 1)[None] / 255)
    assert angle_between_deg(lighting.sun.direction[0].numpy(), clipped_middle[0].numpy()) < 3


@pytest.mark.parametrize("model", SKY_TASKS)
def test_any_sky_checkpoint_serves(model, tmp_path, sky_resources):
    save_checkpoint(tmp_path / "weights.safetensors", tiny_task(sky_resources, model=model).network)
    pixels = luxpano.reconstruct(PHOTO, weights=tmp_path / "weights.safetensors").image.pixels
    assert np.isfinite(pixels).all()
    unclipped_ground = (PHOTO.max(-1) < 200) & (SPHERE.directions()[..., 2] < -0.1)
    np.testing.assert_allclose(pixels[unclipped_ground], srgb_to_linear(PHOTO)[unclipped_ground], rtol=1e-3)


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (PHOTO[40:190, 100:300], "is not a panorama"),
        (PHOTO[60:160, 100:300], "sides do not meet"),
        (0 * PHOTO, "all black"),
        (PHOTO // 100, "all black"),
        (255 - PHOTO // 100, "all white"),
        (np.dstack([PHOTO, 0 * PHOTO[..., 0]]), "transparent throughout"),
        (without_rows(slice(120)), "100% of its sky is transparent"),
        (PHOTO[::60, ::60], "only 8x4"),
    ],
)
def test_what_is_no_panorama_is_refused(photo, cause):
    with pytest.raises(InputError, match=cause):
        luxpano.reconstruct(photo)


def test_a_folder_is_done_despite_a_bad_photo(tmp_path, capsys):
    write_photo(tmp_path / "field.JPG", PHOTO)
    (tmp_path / "notes.txt").write_text("not a photo")
    arguments = ["reconstruct", str(tmp_path), "-o", str(tmp_path / "out"), "--json"]
    with pytest.raises(SystemExit) as exit_:
        main(arguments)
    (record,) = json.loads(capsys.readouterr().out)["photos"]
    assert exit_.value.code == 0 and record["sun"] == read_hdr(record["output"]).metadata["sun"]
    (tmp_path / "out/field.exr").unlink()
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "field.JPG").read_bytes()[:3000])
    with pytest.raises(SystemExit) as exit_:
        main(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert exit_.value.code == 1 and "cut.jpg" in line and "1 of 2 photos were done" in line
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["field.exr"]


def test_photos_that_would_share_an_output_are_refused(tmp_path):
    for name in ("sky.jpg", "sky.png"):
        write_photo(tmp_path / name, PHOTO)
    with pytest.raises(InputError, match=r"would also give sky\.exr"):
        luxpano.reconstruct(tmp_path, tmp_path / "out")


def test_a_hole_in_the_sky_is_measured_by_its_solid_angle():
    with pytest.warns(LuxpanoWarning, match="50% of its sky is transparent"):
        image = luxpano.reconstruct(without_rows(slice(80))).image
    assert image.valid is None and image.pixels[:80].min() > 0 and image.record.filled_share == 0.25


@pytest.mark.filterwarnings("ignore:.*transparent")
@pytest.mark.parametrize("suffix", [".exr", ".hdr", ".tif"])
def test_filled_sky_stays_marked_in_a_file_and_through_a_conversion(tmp_path, suffix):
    luxpano.reconstruct(without_rows(slice(80)), tmp_path / f"a{suffix}")
    filled = luxpano.read_hdr(tmp_path / f"a{suffix}").filled
    assert filled[:80].all() and not filled[80:].any()
    luxpano.convert(tmp_path / f"a{suffix}", tmp_path / "cube.exr", projection="cube-cross")
    luxpano.convert(tmp_path / "cube.exr", tmp_path / "back.exr", projection="latlong")
    back = luxpano.read_hdr(tmp_path / "back.exr").filled
    assert back.mean() == pytest.approx(filled.mean(), abs=0.01) and back[0].all()


def test_an_output_without_a_suffix_is_a_folder_and_one_with_a_suffix_is_not(tmp_path):
    write_photo(tmp_path / "park.png", PHOTO)
    assert luxpano.reconstruct(tmp_path / "park.png", f"{tmp_path}/new maps/").output == tmp_path / "new maps/park.exr"
    with pytest.raises(InputError, match="name a folder"):
        luxpano.reconstruct(tmp_path, tmp_path / "maps.hdr")
    with pytest.raises(InputError, match="no such file"):
        luxpano.reconstruct(tmp_path / "parks", tmp_path / "maps")


def test_a_folder_names_the_pictures_that_it_leaves_out_and_gives_its_maps(tmp_path, sunny):
    write_photo(tmp_path / "park.png", PHOTO)
    (tmp_path / "older.jpg").mkdir()
    for name in ("park.dng", "lake.HEIC"):
        (tmp_path / name).write_bytes(b"unread")
    with pytest.warns(LuxpanoWarning, match=r"lake\.HEIC.*\(1 here\)"):
        (result,) = luxpano.reconstruct(tmp_path, tmp_path / "maps")
    np.testing.assert_allclose(result.image.pixels, sunny.image.pixels, rtol=1e-5)


def test_a_failed_write_ends_the_run_and_a_bad_array_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"is a file, where a folder is needed; choose another output name$"):
        luxpano.reconstruct([PHOTO, PHOTO], tmp_path / "file/maps")
    with pytest.raises(InputError, match="index 0: is all black"):
        luxpano.reconstruct([0 * PHOTO])
    with pytest.raises(InputError, match="--fov nan"):
        luxpano.reconstruct(PHOTO, fov_deg=np.nan)
