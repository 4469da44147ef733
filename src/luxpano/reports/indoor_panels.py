"""The parts from which the indoor study's figures are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import FuncNorm, LogNorm, Normalize
from matplotlib.figure import Figure

from luxpano.core.files import atomic_file
from luxpano.imaging.colour import linear_to_srgb
from luxpano.photometry.false_colour import CCT_LEGEND_K

DPI = 80
PANEL_WIDTH_IN = 2.3


@dataclass(frozen=True)
class Legend:
    label: str
    colours: str
    norm: Normalize
    ticks: Sequence[float] | None = None


def luminance_legend() -> Legend:
    return Legend("Luminance (cd/m²)", "inferno", LogNorm(0.3, 10_000))


def cct_legend() -> Legend:
    """In even steps of reciprocal temperature, as the eye sees them."""
    reciprocal = (lambda kelvin: -1 / np.maximum(kelvin, 1), lambda steps: -1 / steps)
    return Legend("CCT (K)", "turbo_r", FuncNorm(reciprocal, *CCT_LEGEND_K), (2000, 3000, 4000, 10_000))


def displayed(hdr: np.ndarray) -> np.ndarray:
    """(3, H, W) values of any scale, as a picture."""
    return linear_to_srgb(0.7 * hdr / np.percentile(hdr, 90)).transpose(1, 2, 0)


def picture_grid(
    title: str, headings: Sequence[str], rows: Sequence[tuple[str, Sequence[np.ndarray], Legend | None]]
) -> tuple[Figure, np.ndarray]:
    """Each row is a label, and a picture or a map for each heading. A legend turns maps into colours."""
    heights = [np.shape(panels[0])[0] / np.shape(panels[0])[1] for _, panels, _ in rows]
    size_in = (max(PANEL_WIDTH_IN * len(headings) + 1.3, 7), PANEL_WIDTH_IN * sum(heights) + 0.15 * len(rows) + 0.9)
    figure = Figure(size_in, layout="constrained")
    axes = figure.subplots(len(rows), len(headings), squeeze=False, height_ratios=heights)
    figure.suptitle(title, fontsize=10, parse_math=False)
    for line, (label, panels, legend) in zip(axes, rows, strict=True):
        line[0].set_ylabel(label, fontsize=9, parse_math=False)
        for axis, panel in zip(line, panels, strict=True):
            style = {"cmap": legend.colours, "norm": legend.norm} if legend else {}
            shown = axis.imshow(panel, interpolation="nearest", **style)
            axis.set(xticks=[], yticks=[], facecolor="grey")
        if legend:
            bar = figure.colorbar(shown, line[-1].inset_axes((1.04, 0, 0.04, 1)), ticks=legend.ticks)
            bar.set_label(legend.label, fontsize=8)
            bar.ax.tick_params(labelsize=8)
    for axis, heading in zip(axes[0], headings, strict=True):
        axis.set_title(heading, fontsize=9)
    return figure, axes


def scatter_with_marginals(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes, Axes, Axes]:
    """The scatter's axes, with a logarithmic y, and the axes for histograms above it and beside it."""
    figure = Figure((7, 5.5), layout="constrained")
    axes = figure.subplots(2, 2, sharex="col", sharey="row", width_ratios=(5, 1), height_ratios=(1, 5))
    (top, corner), (middle, side) = axes
    corner.axis("off")
    middle.set(xlabel=x_label, ylabel=y_label, yscale="log")
    figure.suptitle(title, fontsize=10)
    return figure, middle, top, side


def save_figure(figure: Figure, path: Path) -> None:
    with atomic_file(path) as partial:
        figure.savefig(partial, dpi=DPI, metadata={"Software": None})
