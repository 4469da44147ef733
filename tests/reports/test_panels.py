from itertools import pairwise

import numpy as np
from PIL import Image

from luxpano.reports.panels import DPI, PAGE_WIDTH_IN, paper_style, picture_grid, save_figures


def test_figures_are_page_wide_and_the_same_bytes_each_time(tmp_path):
    def figures():
        yield "grid", picture_grid("cost in $ and $", ["red"], [("row", [np.full((8, 32, 3), (1.0, 0, 0))], None)])[0]

    for run in "ab":
        save_figures(figures(), tmp_path / f"png-{run}", tmp_path / f"pdf-{run}")
    for kind in ("png", "pdf"):
        assert len({(tmp_path / f"{kind}-{run}/grid.{kind}").read_bytes() for run in "ab"}) == 1
    picture = Image.open(tmp_path / "png-a/grid.png")
    assert picture.width == PAGE_WIDTH_IN * DPI
    assert picture.getpixel((picture.width // 2, picture.height // 2)) == (255, 0, 0)


def test_long_headings_do_not_run_into_each_other():
    with paper_style():
        headings = ["fouriesburg_mountain_midday", "wasteland_clouds_puresky"] * 2
        figure, axes = picture_grid("skies", headings, [("row", [np.zeros((8, 32, 3))] * 4, None)])
        figure.draw_without_rendering()
        boxes = [axis.title.get_window_extent() for axis in axes[0]]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))
