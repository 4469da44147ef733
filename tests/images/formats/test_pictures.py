"""What JPEG, PNG, WebP and TIFF files say beyond their codes."""

import io
import struct

import colour
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.ExifTags import Base

import luxpano
from luxpano.core.colour import srgb_to_linear
from luxpano.core.errors import InputError
from luxpano.geometry.directions import rotation_matrix
from luxpano.images.formats.panorama_tags import POSE
from luxpano.images.hdr_files import is_hdr_file, read_hdr
from luxpano.images.photos import read_photo, to_codes, write_photo
from tests.capture.merging import textured
from tests.images.test_photos import png_chunk, swapped_profile

SCENE = textured(32, 64, level=0.3, stops=1).clip(0, 3)
WIDE = colour.RGB_to_RGB(SCENE, "sRGB", "ITU-R BT.2020")
HLG_LEVELS = colour.models.oetf_inverse_BT2100_HLG(np.linspace(0, 1, 10001))
SIGNALS = {
    16: colour.models.eotf_inverse_BT2100_PQ(203 * WIDE),
    18: np.interp(WIDE, HLG_LEVELS / HLG_LEVELS[7500], np.linspace(0, 1, 10001)),
}


def png(path, signal, *chunks):
    write_photo(path, to_codes(signal, np.uint16))
    data = path.read_bytes()
    path.write_bytes(data[:33] + b"".join(png_chunk(*chunk) for chunk in chunks) + data[33:])
    return path


def jpeg(codes, *segments, **options):
    stream = io.BytesIO()
    Image.fromarray(codes).save(stream, "JPEG", **{"quality": 100, "subsampling": 0} | options)
    extra = b"".join(struct.pack(">BBH", 255, marker, len(body) + 2) + body for marker, body in segments)
    return stream.getvalue()[:2] + extra + stream.getvalue()[2:]


@pytest.mark.parametrize("curve", [16, 18], ids=["pq", "hlg"])
@pytest.mark.parametrize("is_full", [1, 0])
def test_pq_and_hlg_by_cicp(tmp_path, curve, is_full):
    signal = SIGNALS[curve] if is_full else (16 + 219 * SIGNALS[curve]) * 256 / 65535
    path = png(tmp_path / "a.png", signal, (b"cICP", bytes([9, curve, 0, is_full])))
    image = read_hdr(path)
    assert np.allclose(image.pixels, SCENE, rtol=0.003) and image.scale_source is None and image.clipped is None
    with pytest.raises(InputError, match="already an HDR image"):
        read_photo(path)


def test_pq_by_the_cicp_tag_of_an_icc_profile(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    entry = profile.index(b"chrm")
    profile = profile[:entry] + struct.pack(">4sII", b"cicp", len(profile), 12) + profile[entry + 12 :]
    profile += b"cicp" + bytes([0, 0, 0, 0, 9, 16, 0, 1])
    tifffile.imwrite(tmp_path / "a.tif", to_codes(SIGNALS[16], np.uint16), iccprofile=profile)
    assert np.allclose(read_hdr(tmp_path / "a.tif").pixels, SCENE, rtol=0.003)


def test_ordinary_curves_by_cicp_or_gamma(tmp_path):
    scene = SCENE / 3
    p3 = colour.RGB_to_RGB(scene, "sRGB", "Display P3", apply_cctf_encoding=True)
    for signal, chunk in ((p3, (b"cICP", bytes([12, 13, 0, 1]))), (scene, (b"gAMA", (100000).to_bytes(4)))):
        assert np.allclose(srgb_to_linear(read_photo(png(tmp_path / "a.png", signal, chunk)).codes), scene, atol=1e-3)


def xmp(properties):
    return 0xE1, b"http://ns.adobe.com/xap/1.0/\0" + properties.encode()


def iso(*numbers, flags=0x40):
    header = b"urn:iso:std:iso:ts:21496:-1\0" + bytes(4)
    if flags & 0x08:
        words = [1000, *(round(1000 * number) for number in numbers)]
    else:
        words = [part for number in numbers for part in (round(1000 * number), 1000)]
    return 0xE2, header + (struct.pack(f">B{len(words)}i", flags, *words) if numbers else b"")


ITEMS = "".join(f"<rdf:li>{stops}</rdf:li>\n" for stops in (6, 5, 4))
LISTED = f"<hdrgm:GainMapMax><rdf:Seq>{ITEMS}</rdf:Seq></hdrgm:GainMapMax>"
ATTRIBUTES = 'hdrgm:GainMapMin="-1" hdrgm:Gamma="2" hdrgm:OffsetSDR="0.02" hdrgm:OffsetHDR="0.01"'
THREE_CHANNELS = [number for most in (6, 5, 4) for number in (-1, most, 2, 0.02, 0.01)]


@pytest.mark.parametrize(
    ("announcement", "numbers"),
    [
        (xmp('<d hdrgm:Version="1.0"/>'), xmp(f"<d {ATTRIBUTES}>{LISTED}</d>")),
        (iso(), iso(0, 6, *THREE_CHANNELS, flags=0xC0)),
        (iso(), iso(0, 6, *THREE_CHANNELS, flags=0xC8)),
    ],
    ids=["xmp", "iso", "iso draft"],
)
def test_a_gain_map_is_applied_in_the_bases_colours_and_turned_with_it(tmp_path, announcement, numbers):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    base, levels = np.full((32, 64, 3), (200, 150, 100), np.uint8), np.full((8, 16), 64, np.uint8)
    base[:, 48:], levels[:, 8:] = 255, 255
    preview = jpeg(levels)
    path = tmp_path / "a.jpg"
    path.write_bytes(
        jpeg(base, announcement, exif=exif, icc_profile=swapped_profile()) + preview + jpeg(levels, numbers)
    )
    image = read_hdr(path)
    for row, level in ((4, 64), (40, 255)):
        gains = 2 ** (-1 + np.array([7, 6, 5]) * (level / 255) ** 0.5)
        expected = (srgb_to_linear(base[0, 0]) + 0.02) * gains - 0.01
        assert image.pixels[row, 5] == pytest.approx(expected[::-1], rel=0.02)
    assert image.shape == (64, 32) and image.clipped[48:].all() and not image.clipped[:48].any()
    assert np.abs(read_photo(path).codes[0, 0] - [100, 150, 200]).max() <= 2
    luxpano.convert(path, tmp_path / "b.png")
    assert np.array_equal(read_photo(tmp_path / "b.png").codes, read_photo(path).codes)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(InputError, match="cut short"):
        read_hdr(path)
    path.write_bytes(jpeg(base, announcement))
    assert not is_hdr_file(path)


def test_a_gain_map_from_libultrahdr(tmp_path):
    scene = textured(64, 128, level=0.5, stops=1).clip(0, 40)
    with_alpha = np.dstack([scene, np.ones((64, 128))]).astype(np.float16)
    data = imagecodecs.ultrahdr_encode(with_alpha, level=100, gamut=imagecodecs.ULTRAHDR.CG.BT_709)
    (tmp_path / "a.jpg").write_bytes(data)
    assert np.median(np.abs(read_hdr(tmp_path / "a.jpg").pixels / scene - 1)) < 0.02


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("damage", ["tail", "tail before the end marker", "hole", "cut and closed"])
def test_a_jpeg_that_has_lost_data_is_refused(tmp_path, options, damage):
    data = jpeg(to_codes(textured(96, 128, level=0.3)), quality=90, **options)
    middle = len(data) * 6 // 10
    ends = {
        "tail": bytes(len(data) - middle),
        "tail before the end marker": bytes(len(data) - middle - 2) + b"\xff\xd9",
        "hole": bytes(512) + data[middle + 512 :],
        "cut and closed": b"\xff\xd9",
    }
    (tmp_path / "a.jpg").write_bytes(data[:middle] + ends[damage])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_photo(tmp_path / "a.jpg")


@pytest.mark.parametrize(
    "ending", [b"\xff\xd9", b"\xff\xd9" + bytes(999), bytes(999) + b"\xff\xd9", b"a" * 99 + b"\xff\xd9", b""]
)
@pytest.mark.parametrize("is_flat", [True, False])
def test_zeros_and_padding_in_a_whole_jpeg_are_no_damage(tmp_path, ending, is_flat):
    codes = np.full((256, 512, 3), 90, np.uint8) if is_flat else to_codes(SCENE)
    data = jpeg(codes, optimize=True)
    assert (bytes(256) in data) == is_flat
    ending = ending.lstrip(b"a") if is_flat else ending  # Junk after a run of zeros cannot be told from a hole.
    (tmp_path / "a.jpg").write_bytes(data[:-2] + ending)
    assert np.array_equal(read_photo(tmp_path / "a.jpg").codes, Image.open(io.BytesIO(data)))


@pytest.mark.parametrize(("mode", "subsampling"), [("RGB", 2), ("RGB", 1), ("L", 0), ("CMYK", 0)])
def test_jpegs_decode_as_in_pillow(tmp_path, mode, subsampling):
    Image.fromarray(to_codes(SCENE[:31, :61])).convert(mode).save(tmp_path / "a.jpg", subsampling=subsampling)
    assert np.array_equal(read_photo(tmp_path / "a.jpg").codes, Image.open(tmp_path / "a.jpg").convert("RGB"))


SPHERE = {"ProjectionType": "equirectangular", "FullPanoWidthPixels": "64", "CroppedAreaImageWidthPixels": "64"}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".exr"])
def test_convert_keeps_the_photo_sphere_tags_of_a_cropped_panorama(tmp_path, suffix):
    rows = {"FullPanoHeightPixels": "32", "CroppedAreaImageHeightPixels": "16", "CroppedAreaTopPixels": "6"}
    tags = SPHERE | rows | {"PoseHeadingDegrees": "12.5", "StitchingSoftware": 'A & "B"'}
    write_photo(tmp_path / "a.jpg", SCENE[:16], panorama_tags=tags)
    assert luxpano.convert(tmp_path / "a.jpg", tmp_path / f"b{suffix}", height=8).projection is None
    luxpano.convert(tmp_path / f"b{suffix}", tmp_path / "c.png")
    halved = {name: str(int(value) // 2) for name, value in tags.items() if name.endswith("Pixels")}
    assert read_photo(tmp_path / "c.png").panorama_tags == tags | halved


def test_a_turned_panoramas_pose_turns_with_it_and_a_view_is_no_panorama(tmp_path):
    write_photo(tmp_path / "a.jpg", SCENE, panorama_tags=SPHERE | dict(zip(POSE, ("350", "8", "-5"), strict=True)))
    luxpano.convert(tmp_path / "a.jpg", tmp_path / "b.jpg", yaw_deg=70, pitch_deg=10)
    tags = read_photo(tmp_path / "b.jpg").panorama_tags
    pose = rotation_matrix(*(float(tags[name]) for name in POSE))
    assert np.allclose(pose, rotation_matrix(350, 8, -5) @ rotation_matrix(70, 10), atol=1e-3)
    luxpano.convert(tmp_path / "a.jpg", tmp_path / "c.jpg", projection="perspective")
    assert not read_photo(tmp_path / "c.jpg").panorama_tags


def test_tiffs_of_rarer_layouts(tmp_path):
    path, codes = tmp_path / "a.tif", to_codes(SCENE, np.uint16)
    tifffile.imwrite(path, np.moveaxis(codes, -1, 0), photometric="rgb", planarconfig="separate", compression="lzw")
    assert np.array_equal(read_photo(path).codes, codes)
    tifffile.imwrite(path, codes[..., 0] >> 4, bitspersample=12)
    assert np.abs(read_photo(path).codes[..., 0].astype(int) - codes[..., 0]).max() < 16
    tifffile.imwrite(path, SCENE.astype(np.float16), compression="zlib", predictor=3, photometric="rgb")
    assert np.array_equal(read_hdr(path).pixels, SCENE.astype(np.float16))


def test_a_float_tiffs_profile_curve_holds_unless_its_values_exceed_white(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for stored, expected in ((SCENE / 3, srgb_to_linear(SCENE / 3)), (SCENE * 9, SCENE * 9)):
        tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", iccprofile=profile)
        assert np.allclose(read_hdr(tmp_path / "a.tif").pixels, expected, atol=1e-4)
