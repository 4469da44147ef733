from collections import Counter

import numpy as np
import pytest

from luxpano import HdrImage, write_hdr
from luxpano.core.errors import InputError, LuxpanoWarning
from luxpano.images.photos import write_photo
from luxpano.indoor.data import (
    PanoramaFolder,
    calibrated_scenes,
    other_camera_scenes,
    without_tested_rooms,
    write_indoor_data,
)
from luxpano.indoor.tasks.indoor_task import scale_kind
from luxpano.learning.shards import Shards

NAMES = ["9C4A0034-a460e29cd9", "9C4A0076-2f9e01b3c4", "AG8A0102-others-40-1.6"]


def even(level=100.0, height=32):
    return np.full((height, 2 * height, 3), level, np.float32)


def prepared(folder, layout="luxpano", scenes_of=calibrated_scenes):
    write_indoor_data(folder / ".shards", scenes_of(PanoramaFolder(folder=folder, layout=layout)), 16)
    return Shards.open(folder / ".shards")


@pytest.fixture
def laval(tmp_path):
    pixels = even()
    pixels[-8:] = 0
    for name, split in zip(NAMES, ("train", "val", "test"), strict=True):
        write_hdr(tmp_path / f"{name}.exr", pixels)
        (tmp_path / f"{split}.txt").write_text(f"{name}.exr\n")
    return tmp_path


def test_laval_values_are_cd_m2_and_the_nadir_is_masked_and_filled(laval):
    data = prepared(laval, "laval")
    assert dict(zip(data.column("name"), data.column("split"), strict=True))[NAMES[2]] == "test"
    assert data.labels[0]["spherical_illuminance_lx"] == pytest.approx(200 * np.pi * (1 + 0.5**0.5), rel=1e-4)
    assert data.labels[0]["cct_k"] == pytest.approx(6503, abs=5)
    rows = data.take([0])
    assert rows["valid"][0, 0, :, 0].tolist() == [True] * 12 + [False] * 4
    assert rows["hdr"] == pytest.approx(100)
    assert scale_kind(data) == "measured"


@pytest.mark.parametrize("line", ["\ufeff{}\r\n\r\n", "D:\\laval\\{}.EXR", "# test\ndata/{}.exr;\n"])
def test_split_lists_may_hold_paths_or_bare_names(laval, line):
    (laval / "test.txt").write_text(line.format(NAMES[2].lower()), newline="")
    assert [item.scene.split for item in calibrated_scenes(PanoramaFolder(folder=laval, layout="laval"))][2] == "test"


def test_the_free_sample_works_with_the_full_lists(laval):
    (laval / "train.txt").write_text(f"{NAMES[0]}\nnot-in-the-sample\n")
    with pytest.warns(LuxpanoWarning, match="lacks 1 of the listed"):
        assert len(calibrated_scenes(PanoramaFolder(folder=laval, layout="laval"))) == 3


def test_lists_that_leak_or_are_missing_are_refused(laval):
    (laval / "test.txt").write_text(f"{NAMES[2]}\n{NAMES[0]}\n")
    with pytest.raises(InputError, match="also listed for train"):
        prepared(laval, "laval")
    (laval / "test.txt").unlink()
    with pytest.raises(InputError, match="0 lists for test"):
        prepared(laval, "laval")


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (HdrImage(even()), "relative units"),
        (HdrImage(even()[:16], "a meter"), "not a 2:1"),
        (HdrImage(even(0), "a meter"), "all black"),
        (HdrImage(even(), "exposure data", metadata={"estimated": True}), "not a measurement"),
    ],
)
def test_only_measured_panoramas_are_taken(tmp_path, image, message):
    write_hdr(tmp_path / "room.exr", image)
    with pytest.raises(InputError, match=message):
        prepared(tmp_path)


def test_one_simulated_scene_marks_the_set(tmp_path):
    write_hdr(tmp_path / "a.exr", HdrImage(even(), "calibration"))
    write_hdr(tmp_path / "b.exr", HdrImage(even(), "calibration", metadata={"simulated": True}))
    assert scale_kind(prepared(tmp_path)) == "simulated"


def test_sources_take_their_types_from_a_label_file(tmp_path):
    pixels = even(10)
    pixels[15:17, 31:33], pixels[12:20, 44:52], pixels[15:17, 2:4] = 9000, 800, 3000
    write_hdr(tmp_path / "Room.exr", HdrImage(pixels, "a meter"))
    (tmp_path / "lights.csv").write_text(
        "Lights\nScene;Type;Azimuth (deg);Elevation\nroom.exr;Bulb;1,5;0\nroom;window;80;5\n"
    )
    found = {source["type"]: source["luminance_cd_m2"] for source in prepared(tmp_path).labels[0]["sources"]}
    assert found == pytest.approx({"bulb": 9000, "window": 800, "unlabelled": 3000})
    (tmp_path / "lights.csv").write_text("scene,type,azimuth,elevation\nroom,bulb,10,250\n")
    with pytest.raises(InputError, match="line 2: is not a direction"):
        prepared(tmp_path)


def test_pairs_are_split_40_10_50_and_photos_are_reduced_in_linear_light(tmp_path):
    stripes = np.zeros((32, 64, 3), np.uint8)
    stripes[:, ::2] = 255
    for number in range(10):
        write_hdr(tmp_path / f"theta_{number}.exr", even())
        write_photo(tmp_path / f"theta_{number}.png", stripes)
    data = prepared(tmp_path, "laval", other_camera_scenes)
    assert Counter(data.column("split")) == {"train": 4, "val": 1, "test": 5}
    assert (data.take([0])["photo"] == 188).all()


def test_no_room_that_tests_the_other_camera_is_trained_on_and_its_views_share_a_split(tmp_path):
    for name in (f"{room}_{view}" for room in ("attic", "hall", "loft", "shed") for view in (1, 2)):
        write_hdr(tmp_path / f"{name}.exr", even(height=4))
        write_photo(tmp_path / f"{name}.png", np.zeros((4, 8, 3), np.uint8))
    source = PanoramaFolder(folder=tmp_path)
    pairs = other_camera_scenes(source)
    assert len({(pair.scene.location, pair.scene.split) for pair in pairs}) == 4
    with pytest.warns(LuxpanoWarning, match="test rooms of the other camera"):
        kept = without_tested_rooms(calibrated_scenes(source), pairs)
    trained = {item.scene.location for item in kept if item.scene.split != "test"}
    assert trained and not trained & {pair.scene.location for pair in pairs if pair.scene.split == "test"}
