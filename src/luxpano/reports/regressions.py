"""The calibration's regressions as pictures (Bolduc et al. 2023, figures 9 and 10)."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from luxpano.capture.calibrate.calibration import Calibration, chain_pairs
from luxpano.capture.profile import aperture_label
from luxpano.core.colour import luminance
from luxpano.reports.panels import COLUMN_WIDTH_IN, PAGE_WIDTH_IN, paper_style, save_figure

CHANNELS = {"R": "#c0392b", "G": "#1e8449", "B": "#2166ac"}


@paper_style()
def plot_regressions(calibration: Calibration, *paths: Path) -> None:
    """The meter against the camera, for each aperture that was fitted to the meter."""
    apertures = [aperture for aperture in calibration.profile.apertures if not aperture.chained_to]
    figure, panels = _panels(len(apertures), calibration)
    for axes, aperture in zip(panels, apertures, strict=True):
        points = calibration.points_at(aperture.f_number)
        used = np.array([point.status == "used" for point in points])
        camera = np.array([point.camera_rgb for point in points])
        if all(point.reading.xy for point in points):
            meter, channels = np.array([point.reading.rgb() for point in points]), CHANNELS
        else:
            meter, channels = np.array([[point.reading.level] for point in points]), {"Y": "black"}
            camera = luminance(camera)[:, None]
        for index, (name, colour) in enumerate(channels.items()):
            r2 = aperture.r2 and aperture.r2[index]
            _scatter(axes, camera[:, index], meter[:, index], used, aperture.gains[index], r2, name, colour)
        unit = "cd/m²" if points[0].reading.is_spot else "lx"
        axes.set(title=aperture_label(aperture.f_number), xlabel="Camera, uncalibrated", ylabel=f"Meter [{unit}]")
    for path in paths:
        save_figure(figure, path)


@paper_style()
def plot_chains(calibration: Calibration, *paths: Path) -> None:
    """The reference aperture against each one that is chained to it."""
    apertures = [aperture for aperture in calibration.profile.apertures if aperture.chained_to]
    figure, panels = _panels(max(len(apertures), 1), calibration)
    for axes, aperture in zip(panels, apertures, strict=False):
        pairs = chain_pairs(calibration.points_at(aperture.f_number), calibration.points_at(aperture.chained_to))
        own, other = np.array([[point.camera_rgb.mean() for point in pair] for pair in pairs]).T
        used = np.array([point.status == "used" for point, _ in pairs])
        _scatter(axes, own, other, used, aperture.chain_factor or 1, aperture.r2 and aperture.r2[0], "RGB", "black")
        label, reference = aperture_label(aperture.f_number), aperture_label(aperture.chained_to)
        axes.set(title=label, xlabel=f"Camera at {label}", ylabel=f"Camera at {reference}")
    if not apertures:
        panels[0].text(0.5, 0.5, "No aperture is chained to another.", ha="center")
        panels[0].set_axis_off()
    for path in paths:
        save_figure(figure, path)


def _panels(count: int, calibration: Calibration) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(min(COLUMN_WIDTH_IN * count, PAGE_WIDTH_IN), 2.6), layout="constrained")
    if calibration.profile.simulated:
        figure.suptitle("Simulated camera and meter")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def _scatter(
    axes: Axes, x: np.ndarray, y: np.ndarray, used: np.ndarray, slope: float, r2: float | None, name: str, colour: str
) -> None:
    """Points that were left out are crosses."""
    label = f"{name}: slope {slope:.4g}" + ("" if r2 is None else f"\nR² {r2:.4f}")
    axes.plot([0, x.max()], [0, slope * x.max()], color=colour, linewidth=1, label=label)
    axes.scatter(x[used], y[used], s=8, color=colour)
    axes.scatter(x[~used], y[~used], s=24, color=colour, marker="x")
    axes.legend(frameon=False, loc="upper left")
