"""Tables 1 to 3 of Bolduc et al. (2023) and their colour results, with errors in stops and trivial baselines."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from luxpano.learning.results import Result
from luxpano.quality.statistics import mean, median, pearson_r, r_squared
from luxpano.reports.tables import Metric, Table

# `make_table`, with its scale and data already given.
Tabulate = Callable[..., Table]


def _root_mean_square(weights: np.ndarray, errors: np.ndarray) -> np.ndarray:
    return np.sqrt(mean(weights, errors**2))


def _deviation(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(mean(weights, values**2) - mean(weights, values) ** 2, 0))


_PAIR = ("predicted_lx", "true_lx")
METRICS = {
    "luminance": (
        Metric("rmse", "RMSE (cd/m²)", 1),
        Metric("sirmse", "siRMSE (cd/m²)", 1),
        Metric("hv3", "HV3", 1, "higher"),
        Metric("rmse_stops", "RMSE (stops)"),
        Metric("flux_stops", "Total flux (stops)"),
        Metric("jod", "JOD", 2, "higher"),
    ),
    "cct": (
        Metric("rmse_k", "RMSE (K)", 0),
        Metric("relative_percent", "Relative error (%)", 1),
        Metric("mired", "Error (mired)", 1),
    ),
    "illuminance": (
        Metric("rmse_lx", "RMSE (lx)", 1, statistic=_root_mean_square, columns=("error_lx",)),
        Metric("r2", "R²", 3, "higher", r_squared, _PAIR),
        Metric("error_stops", "Error (stops)"),
        Metric("error_lx", "Mean error (lx)", 1),
        Metric("r", "Pearson's r", 3, "higher", pearson_r, _PAIR),
    ),
}
ADAPTATION_COLUMNS = {"luminance": 4, "cct": 2, "illuminance": 3}
ADAPTATION_ROWS = {
    "pretrained_ldr": "Pretrained, LDR",
    "pretrained_jpeg": "Pretrained, JPEG",
    "tuned_jpeg": "Fine-tuned, JPEG",
}
INPUTS = {"hdr": "HDR", "ldr_scale": "LDR and scale", "ldr": "LDR"}
MEAN_LABEL = {"training_mean": "Training mean"}


def luminance_table(results: Mapping[str, Result], tabulate: Tabulate) -> Table:
    """The baselines read the first variant's input."""
    degradations = {name: result.settings["degradation"] for name, result in results.items()}
    labels = {row: f"Network: {row}" for row in (*degradations, *degradations.values())} | MEAN_LABEL
    labels["plain"] = f"Input ({next(iter(degradations.values()))}) at the mean exposure"
    title = "Per-pixel luminance by degradation (Table 1)"
    return tabulate(_lines(results, degradations), METRICS["luminance"], title=title, labels=labels)


def cct_table(results: Mapping[str, Result], tabulate: Tabulate) -> Table:
    labels = {"network": "Network", "plain": "Colours as shown"} | MEAN_LABEL
    scores = _lines(results, dict.fromkeys(results, "network"))
    return tabulate(scores, METRICS["cct"], title="Per-pixel CCT under ten white balances", labels=labels)


def illuminance_table(results: Mapping[str, Result], tabulate: Tabulate) -> Table:
    networks: dict[tuple[str, str], pd.DataFrame] = {}
    integrals: dict[tuple[str, str], pd.DataFrame] = {}
    means: dict[str, pd.DataFrame] = {}
    for name, result in results.items():
        kind, view = result.settings["input"], field_of_view(result)
        row = name if (kind, view) in networks else kind
        networks[row, view] = result.of("network", input=row, view=view)
        integrals.setdefault((kind, view), result.of("plain", input=f"{kind}_integral", view=view))
        means.setdefault(view, result.of("training_mean", input="training_mean", view=view))
    labels = {kind: f"Network: {label}" for kind, label in INPUTS.items()} | MEAN_LABEL
    labels |= {f"{kind}_integral": f"Integral: {label}" for kind, label in INPUTS.items()}
    return tabulate(
        pd.concat([*networks.values(), *integrals.values(), *means.values()]),
        METRICS["illuminance"],
        title="Planar illuminance by input and vertical field of view (Table 2)",
        row="input",
        group="view",
        labels=labels,
        note="An integral takes what is out of view to be as bright as the view, and LDR to have the mean exposure",
    )


def field_of_view(result: Result) -> str:
    return "-".join(f"{angle:g}" for angle in dict.fromkeys(result.settings["fov_deg"])) + "°"


def adaptation_table(results: Mapping[str, Mapping[str, Result]], tabulate: Tabulate) -> Table:
    """`results` are by task, then by a key of ADAPTATION_ROWS."""
    lines, metrics = [], []
    for task, rows in results.items():
        lines += [result.of("network").assign(method=row) for row, result in rows.items()]
        lines += [rows["pretrained_jpeg"].of("plain"), rows["pretrained_jpeg"].of("training_mean")]
        name = "CCT" if task == "cct" else task.capitalize()
        chosen = METRICS[task][: ADAPTATION_COLUMNS[task]]
        metrics += [replace(metric, heading=f"{name}: {metric.heading}") for metric in chosen]
    labels = ADAPTATION_ROWS | {"plain": "JPEG, no network"} | MEAN_LABEL
    return tabulate(pd.concat(lines), metrics, title="Adaptation to another camera's JPEGs (Table 3)", labels=labels)


def source_table(sources: pd.DataFrame, tabulate: Tabulate) -> Table:
    metrics = [
        Metric(f"{name}_{column}", f"{name.capitalize()} {heading}", 0, None, statistic, (column,))
        for column, heading in (("luminance_cd_m2", "luminance (cd/m²)"), ("cct_k", "CCT (K)"))
        for name, statistic in (("median", median), ("mean", mean), ("deviation", _deviation))
    ]
    lines = pd.concat([sources.sort_values("type"), sources.assign(type="all")])
    labels = {kind: f"{kind} ({count})" for kind, count in lines["type"].value_counts().items()}
    note = "A lamp smaller than a pixel has the pixel's luminance"
    return tabulate(
        lines, metrics, title="Light sources by type, with their numbers", row="type", labels=labels, note=note
    )


def _lines(results: Mapping[str, Result], usual_rows: Mapping[str, str]) -> pd.DataFrame:
    """Each network, under its own name if an earlier one has taken its usual row; then the first one's baselines."""
    networks: dict[str, pd.DataFrame] = {}
    for name, result in results.items():
        row = name if usual_rows[name] in networks else usual_rows[name]
        networks[row] = result.of("network").assign(method=row)
    return pd.concat([*networks.values(), *map(next(iter(results.values())).of, ("plain", "training_mean"))])
