"""Grids of pictures and maps, and how figures are saved. Figures are drawn at the size at which a paper prints them."""

import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from luxpano.core.files import atomic_file, atomic_folder

DPI = 140
COLUMN_WIDTH_IN, PAGE_WIDTH_IN = 3.4, 7.0
LETTERS_PER_IN = 16
# Fonts are embedded whole, as publishers ask. PDFs are not compressed, for the reason that `_png` gives.
STYLE: Any = {"font.size": 7, "axes.titlesize": 7, "figure.titlesize": 8, "pdf.fonttype": 42, "pdf.compression": 0}


@dataclass(frozen=True)
class Legend:
    label: str
    colours: str
    norm: Normalize
    ticks: Sequence[float] | None = None


# A label, a picture or a map for each column, and the legend that turns maps into colours.
GridRow = tuple[str, Sequence[np.ndarray], Legend | None]


def paper_style() -> Any:
    """A context, or a decorator, in which figures are made."""
    return rc_context(STYLE)


def picture_grid(title: str, headings: Sequence[str], rows: Sequence[GridRow]) -> tuple[Figure, np.ndarray]:
    """As wide as a page. Labels stand level beside rows that are too low to take them upright."""
    heights = [np.shape(panels[0])[0] / np.shape(panels[0])[1] for _, panels, _ in rows]
    level = min(heights) < 0.4
    panel_width_in = (PAGE_WIDTH_IN - (1.3 if level else 0.7)) / len(headings)
    figure = Figure((PAGE_WIDTH_IN, panel_width_in * sum(heights) + 0.1 * len(rows) + 0.6), layout="constrained")
    axes = figure.subplots(len(rows), len(headings), squeeze=False, height_ratios=heights)
    figure.suptitle(title, parse_math=False)
    for line, (label, panels, legend) in zip(axes, rows, strict=True):
        line[0].set_ylabel(label, parse_math=False, **({"rotation": 0, "ha": "right", "va": "center"} if level else {}))
        for axis, panel in zip(line, panels, strict=True):
            style = {"cmap": legend.colours, "norm": legend.norm} if legend else {}
            shown = axis.imshow(panel, interpolation="none", **style)
            axis.set(xticks=[], yticks=[], facecolor="grey")
        if legend:
            bar = figure.colorbar(shown, line[-1].inset_axes((1.04, 0, 0.04, 1)), ticks=legend.ticks, format="%g")
            bar.set_label(legend.label)
    letters = round(LETTERS_PER_IN * panel_width_in)
    for axis, heading in zip(axes[0], headings, strict=True):
        lines = [
            line if len(line) <= letters else fill(line.replace("_", " "), letters) for line in heading.split("\n")
        ]
        axis.set_title("\n".join(lines), parse_math=False)
    return figure, axes


def save_figure(figure: Figure, path: Path) -> None:
    """As PNG or PDF, by the suffix."""
    with atomic_file(path) as partial, paper_style():
        if path.suffix == ".pdf":
            figure.savefig(partial, dpi=DPI, metadata={"Creator": None, "Producer": None, "CreationDate": None})
        else:
            figure.set_dpi(DPI)
            (canvas := FigureCanvasAgg(figure)).draw()
            partial.write_bytes(_png(np.asarray(canvas.buffer_rgba())[..., :3]))


def save_figures(figures: Iterable[tuple[str, Figure]], png_folder: Path, pdf_folder: Path) -> list[str]:
    """Gives their names. `figures` should be lazy, so that they are drawn in the papers' style."""
    names = []
    with atomic_folder(png_folder) as pngs, atomic_folder(pdf_folder) as pdfs, paper_style():
        for name, figure in figures:
            save_figure(figure, pngs / f"{name}.png")
            figure.set_layout_engine("none")  # the layout is found once
            save_figure(figure, pdfs / f"{name}.pdf")
            names.append(name)
    return names


def _png(pixels: np.ndarray) -> bytes:
    """Pillow compresses with zlib or zlib-ng, by its build, so the same figure would differ in Git and dvc.lock."""

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    rows = np.diff(pixels.reshape(len(pixels), -1), axis=0, prepend=np.uint8(0))
    filtered = np.insert(rows, 0, 2, axis=1)  # PNG's filter 2: each row minus the one above
    header = struct.pack(">IIBBBBB", pixels.shape[1], len(pixels), 8, 2, 0, 0, 0)
    parts = (b"IHDR", header), (b"IDAT", zlib.compress(filtered.tobytes())), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts)
