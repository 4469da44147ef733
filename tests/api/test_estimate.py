import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from luxpano import InputError, estimate, measure, read_hdr
from luxpano.capture.frames.response import srgb_response
from luxpano.capture.profile import Aperture, Profile
from luxpano.cli.main import main
from luxpano.core.colour import linear_to_srgb, luminance
from luxpano.core.errors import LuxpanoWarning
from luxpano.geometry.projections import Fisheye, LatLong
from luxpano.geometry.resample import reproject
from luxpano.images.photos import to_codes
from luxpano.learning.checkpoints import save_checkpoint
from luxpano.learning.variants import fit_variant
from luxpano.lighting.shipped import SHIPPED_WEIGHTS
from luxpano.photometry.illuminance import spherical_illuminance
from luxpano.scenes.scene import folder_scenes
from tests.indoor_fixtures import lamp_room, room_data, tiny_variant

pytestmark = pytest.mark.filterwarnings("ignore::luxpano.core.errors.LuxpanoWarning")

SAMPLE = {scene.name: scene.path for scene in folder_scenes(Path(__file__).parents[2] / "data/sample")}
MID_GREY_CD_M2 = 10 / 0.65 * 4**2 / (1 / 50 * 200)
GREY = np.full((64, 128, 3), 118, np.uint8)


def shot(path, codes, **tags):
    """At 1/50 s, f/4 and ISO 200."""
    exif = Image.Exif()
    exif[Base.Model] = "Acme One"
    exif[IFD.Exif] = {
        Base.ExposureTime: IFDRational(1, 50),
        Base.FNumber: IFDRational(4),
        Base.ISOSpeedRatings: 200,
    } | {Base[name]: value for name, value in tags.items()}
    Image.fromarray(codes).save(path, exif=exif.tobytes(), quality=97)
    return path


def room(name="hotel_room", stops=0):
    """A real validation scene exposed as in the paper, and its photo."""
    pixels = read_hdr(SAMPLE[name]).pixels
    exposed = pixels * (2**stops * 0.8 / np.percentile(pixels, 90))
    return exposed, to_codes(linear_to_srgb(exposed))


def test_mid_grey_follows_the_exposure_data(tmp_path):
    result = estimate(shot(tmp_path / "a.jpg", GREY), tmp_path / "a.exr", false_colour=tmp_path / "a.png")
    assert result.illuminance_lx == pytest.approx(np.pi * MID_GREY_CD_M2, rel=0.01)
    assert result.interval_lx[0] < result.illuminance_lx < result.interval_lx[1]
    assert (result.projection, result.plane_deg) == ("latlong", (0, 90))
    written = read_hdr(tmp_path / "a.exr")
    assert written.pixels == pytest.approx(MID_GREY_CD_M2, rel=0.01)
    assert "1/50 s, f/4, ISO 200" in written.scale_source
    assert Image.open(tmp_path / "a.png").width >= 640


def test_without_a_scale_the_result_is_relative_and_says_so():
    with pytest.warns(LuxpanoWarning, match="relative"):
        result = estimate(GREY)
    assert result.illuminance_lx is result.interval_lx is result.image.scale_source is None
    assert result.illuminance_relative == pytest.approx(0.18 * np.pi, rel=0.01)


def test_a_profile_comes_before_a_reading_and_a_reading_before_exposure_data(tmp_path):
    path = shot(tmp_path / "a.jpg", GREY)
    read = estimate(path, lux=300)
    assert read.interval_lx == pytest.approx((300, 300))
    assert read.image.pixels == pytest.approx(300 / np.pi, rel=1e-3)
    aperture = Aperture(f_number=4, gains=(2, 2, 2))
    Profile(camera="Acme One", input="jpeg", apertures=(aperture,), response=srgb_response()).write(tmp_path / "p.json")
    with pytest.warns(LuxpanoWarning, match="reading of 300 lx is not used"):
        profiled = estimate(path, lux=300, profile=tmp_path / "p.json")
    assert profiled.illuminance_lx == pytest.approx(2 * np.pi * MID_GREY_CD_M2, rel=0.03)
    assert "profile" in profiled.scale_source
    assert profiled.interval_factors[1] < estimate(path).interval_factors[1]
    lit = shot(tmp_path / "b.jpg", room()[1])
    both = [estimate(lit, profile=profile).clipped_share for profile in (tmp_path / "p.json", None)]
    assert both[0] == pytest.approx(both[1], abs=0.02)


def test_the_shipped_weights_halve_the_error_of_a_validation_room_and_keep_mid_grey():
    exposed, codes = room()
    image = estimate(codes).image
    true, plain, found = (
        luminance(spherical_illuminance(pixels, image.projection))
        for pixels in (exposed, exposed.clip(0, 1), image.pixels)
    )
    assert abs(np.log2(found / true)) < 0.5 * abs(np.log2(plain / true))
    grey = np.abs(luminance(exposed) - 0.18) < 0.03
    assert np.median(luminance(image.pixels)[grey]) == pytest.approx(0.18, rel=0.1)
    assert SHIPPED_WEIGHTS.stat().st_size < 12e6


def test_the_interval_widens_as_more_is_clipped():
    results = [estimate(room(stops=stops)[1][::2, ::2]) for stops in (-2, 0, 2)]
    assert np.all(np.diff([result.clipped_share for result in results]) > 0)
    assert np.all(np.diff([np.divide(*result.interval_factors[::-1]) for result in results]) > 0)


def test_size_changes_nothing_and_measure_agrees(tmp_path):
    codes = room()[1]
    small = estimate(codes, lux=100, facing=(40, 10))
    large = estimate(codes.repeat(3, 0).repeat(3, 1), lux=100, facing=(40, 10))
    assert large.image.shape == (3 * small.image.height, 3 * small.image.width)
    assert large.image.pixels.mean() == pytest.approx(small.image.pixels.mean(), rel=0.02)
    assert measure(large.image, facing=(40, 10))["illuminance_lx"] == pytest.approx(100, rel=0.005)


def test_a_fisheye_is_found_and_measured_along_its_axis(tmp_path):
    lens = Fisheye(200, 300, (150, 99), 92, mapping="equisolid")
    path = shot(tmp_path / "a.jpg", to_codes(reproject(GREY / 255, LatLong(64, 128), lens)))
    result = estimate(path)
    assert result.projection.startswith("fisheye") and result.plane_deg == (0, 0)
    assert result.illuminance_lx == pytest.approx(np.pi * MID_GREY_CD_M2, rel=0.03)
    upward = estimate(path, input_pitch_deg=90)
    assert (upward.plane_deg[1], upward.illuminance_lx) == (90, pytest.approx(result.illuminance_lx, rel=1e-3))


def test_an_ordinary_photo_owns_up_to_what_it_did_not_see(tmp_path):
    gradient = np.broadcast_to(np.linspace(60, 170, 128).astype(np.uint8)[:, None], GREY.shape).copy()
    wide, narrow = (estimate(shot(tmp_path / "a.jpg", gradient, FocalLengthIn35mmFilm=mm)) for mm in (14, 70))
    assert (wide.projection, narrow.projection) == ("perspective, 69 degrees high", "perspective, 16 degrees high")
    assert 0.2 < wide.unseen_share < narrow.unseen_share
    assert estimate(GREY).interval_factors[1] < wide.interval_factors[1] < narrow.interval_factors[1]


def trained(folder, task, simulated, **values):
    data, variant = room_data(folder / task, simulated), tiny_variant(task, **values)
    result, settings = fit_variant(data, data, variant, folder / f"{task}-state", task), variant.recipe
    save_checkpoint(folder / f"{task}.safetensors", result.network, {"training": settings.model_dump()} | result.notes)
    return folder / f"{task}.safetensors"


@pytest.mark.parametrize("task", ["luminance", "illuminance"])
def test_weights_from_measured_rooms_guess_the_level(tmp_path, task):
    codes = to_codes(linear_to_srgb(lamp_room(50, 64) / 60))
    weights = trained(tmp_path, task, False)
    result = estimate(codes, weights=weights, input_projection="latlong")
    assert "a guess from the picture alone" in result.scale_source
    assert 8 < np.median(luminance(result.image.pixels)) < 65  # the walls of every training room are near 22
    assert (
        "exposure data"
        in estimate(shot(tmp_path / "a.jpg", codes), weights=weights, input_projection="latlong").scale_source
    )
    with pytest.raises(InputError, match="shows too little"):
        estimate(codes[:, :80], weights=weights)


def test_a_checkpoint_of_the_first_release_replaces_the_shipped_network():
    exposed, codes = room()
    pixels = estimate(codes, weights=Path(__file__).parents[1] / "stored/1/estimate.safetensors").image.pixels
    # Untrained, it gives each kind of clipping a gain of one.
    assert np.abs(pixels - exposed)[codes.max(-1) < 220].max() < 0.005
    assert pixels[codes.min(-1) == 255] == pytest.approx(3, rel=0.01)


def test_a_sun_in_a_fisheye_keeps_its_light(tmp_path):
    sphere = read_hdr(SAMPLE["autumn_field_puresky"]).pixels
    lens = Fisheye(300, 300, (149.5, 149.5), 148, mapping="equisolid")
    peak = LatLong(*sphere.shape[:2]).directions().reshape(-1, 3)[luminance(sphere).argmax()]
    turned = np.roll(sphere, -round(np.arctan2(peak[0], peak[1]) / (2 * np.pi) * sphere.shape[1]), 1)
    view = reproject(turned * (0.18 / np.median(luminance(sphere))), LatLong(*sphere.shape[:2]), lens)
    found = estimate(to_codes(linear_to_srgb(view)), input_circle=lens.circle).image.pixels
    true_flux, found_flux = ((luminance(pixels) * lens.solid_angles_sr()).sum() for pixels in (view, found))
    assert abs(np.log2(found_flux / true_flux)) < 1 and found.max() > 100


def test_colour_is_guessed_only_by_weights_from_measured_rooms(tmp_path):
    assert estimate(GREY).guessed_cct_k is None
    assert estimate(GREY, weights=trained(tmp_path / "real", "cct", False)).guessed_cct_k == pytest.approx(
        6500, rel=0.15
    )
    with pytest.raises(InputError, match="simulated rooms"):
        estimate(GREY, weights=trained(tmp_path / "simulated", "cct", True))


@pytest.mark.parametrize(
    ("codes", "options", "message"),
    [
        (0 * GREY, {}, "all black or all white"),
        (0 * GREY + 255, {}, "all black or all white"),
        (GREY[:4, :8], {}, "only 8x4"),
        ([[1, 2], [3]], {}, "rows differ"),
        (GREY, {"lux": float("nan")}, "--lux"),
        (GREY, {"lux": -1}, "--lux"),
        (GREY, {"weights": __file__}, "not a whole luxpano checkpoint"),
        (GREY, {"weights": [SHIPPED_WEIGHTS] * 2}, "same job"),
        (GREY, {"profile": __file__}, "give its path"),
        (GREY[:, :80], {"facing": (180, 0)}, "no light that falls on this plane"),
    ],
)
def test_bad_input_is_named_and_leaves_no_file(tmp_path, codes, options, message):
    with pytest.raises(InputError, match=message):
        estimate(codes, tmp_path / "out.exr", **options)
    assert not list(tmp_path.iterdir())


def test_the_command_prints_json_or_text_and_keeps_its_input(tmp_path, capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["estimate", str(path), *map(str, arguments)])
        return (stop.value.code, *capfd.readouterr())

    path = shot(tmp_path / "a.jpg", GREY)
    assert json.loads(run("--json")[1])["illuminance_lx"] == pytest.approx(np.pi * MID_GREY_CD_M2, rel=0.01)
    assert "193 lx (90 %:" in run("-o", tmp_path / "a.hdr")[1]
    assert "250 lx, as read" in run("--lux", 250)[1]
    code, _, error = run("--false-colour", path)
    assert (code, error.count("\n")) == (1, 1) and "is also an input" in error
