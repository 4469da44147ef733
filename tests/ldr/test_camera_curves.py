import numpy as np
import pytest
import torch

from luxpano.core.errors import InputError
from luxpano.ldr.camera_curves import apply_curves, exposure_of_code, parametric_curves, read_dorf_curves

EXPOSURES = np.linspace(0, 1, 1024)


def dorf_text(*pairs):
    rows = [["   ".join(f"{value:e}" for value in values) for values in pair] for pair in pairs]
    return "".join(f"film-{n}\ngraph: lin-lin\nI = \n{i}\nB = \n{b}\n" for n, (i, b) in enumerate(rows))


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("= \n", "=").replace("\n", "\r\n\r\n")])
def test_dorf_curves_encode_as_their_files_say(tmp_path, saved):
    path = tmp_path / "dorfCurves.txt"
    path.write_bytes(saved(dorf_text((EXPOSURES, EXPOSURES**0.5), (EXPOSURES**2, EXPOSURES**4))).encode())
    codes = apply_curves(torch.from_numpy(read_dorf_curves(path)), torch.tensor([[0.04, 0.25, 3.0]] * 2))
    np.testing.assert_allclose(codes, [[0.2, 0.5, 1], [0.0016, 0.0625, 1]], atol=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a shopping list", "not a whole DoRF file"),
        (dorf_text((EXPOSURES, EXPOSURES))[:-500], "not a whole DoRF file"),
        (dorf_text(([0, 1], [0, 1]), ([0, 1], [0, 255])), "curve 2 does not rise"),
        (dorf_text(([0, 1], [1, 0])), "does not rise"),
        (dorf_text(([0, 0.5, 1], [0, np.nan, 1])), "does not rise"),
        (dorf_text(([0, 0.6, 0.3, 1], [0, 0.8, 0.5, 1])), "out of order"),
    ],
    ids=["other text", "cut short", "8-bit", "falling", "nan", "unsorted"],
)
def test_a_broken_dorf_file_is_refused(tmp_path, text, message):
    (tmp_path / "dorfCurves.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_dorf_curves(tmp_path / "dorfCurves.txt")


def test_parametric_curves_rise_from_black_to_white_and_can_be_inverted():
    curves = torch.from_numpy(parametric_curves(200, np.random.default_rng(0), filmic_share=0.5))
    assert (curves.diff() >= 0).all()
    np.testing.assert_allclose(curves[:, [0, -1]], [[0, 1]] * 200, atol=1e-5)
    exposures = torch.logspace(-3, -0.1, 20).repeat(200, 1)
    torch.testing.assert_close(exposure_of_code(curves, apply_curves(curves, exposures)), exposures, rtol=1e-3, atol=0)
