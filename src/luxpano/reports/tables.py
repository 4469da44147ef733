"""From per-scene scores to a table of results, with intervals from a bootstrap over scenes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from luxpano.core.errors import InputError
from luxpano.quality.statistics import CONFIDENCE, Statistic, interval, mean, resample_counts

MEAN_GROUP = "Mean"
NO_GROUP = ""
RESAMPLES = 2000
# One of two equal methods wins all of five scenes in one trial of 16, which is more than 5 %.
FEWEST_SCENES_TO_RANK = 6


@dataclass(frozen=True)
class Metric:
    """One column of a table. `statistic` is given the frame's `columns`, or else the column named `key`."""

    key: str
    heading: str
    decimals: int = 2
    better: Literal["lower", "higher"] | None = "lower"
    statistic: Statistic = mean
    columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cell:
    value: float
    low: float
    high: float
    scenes: int
    best: bool = False


@dataclass(frozen=True)
class Table:
    """`cells` is keyed by row, group and metric key. `labels` says how rows and groups are printed."""

    caption: str
    row_heading: str
    group_heading: str
    rows: list[str]
    groups: list[str]
    metrics: list[Metric]
    cells: dict[tuple[str, str, str], Cell]
    labels: Mapping[str, str]

    def headline(self, keys: Sequence[str], group: str | None = None) -> dict[str, dict[str, float]]:
        """{row: {key: value}} for `dvc metrics diff`, from the last group (the mean, if there is one) by default."""
        group = self.groups[-1] if group is None else group
        values = {row: {key: self.cells[row, group, key].value for key in keys} for row in self.rows}
        return {row: {key: round(x, 4) for key, x in cells.items() if not np.isnan(x)} for row, cells in values.items()}

    def full(self) -> dict[str, Any]:
        """The caption and every cell, as {"rows": {row: {group: {key: cell}}}}; no group level without groups."""
        rows: dict[str, Any] = {row: {} for row in self.rows}
        for (row, group, key), cell in self.cells.items():
            numbers = {name: float(f"{getattr(cell, name):.6g}") for name in ("value", "low", "high")}
            level = rows[row] if group == NO_GROUP else rows[row].setdefault(group, {})
            level[key] = numbers | {"scenes": cell.scenes, "best": cell.best}
        return {"version": 1, "caption": self.caption, "rows": rows}


@dataclass(frozen=True)
class _Estimate:
    """A statistic of the data as they are, followed by that of each resample."""

    values: np.ndarray
    scenes: frozenset[int]


def make_table(
    scores: pd.DataFrame,
    metrics: Sequence[Metric],
    *,
    title: str,
    scale: str,
    data: str,
    row: str = "method",
    group: str | None = None,
    mean_of: Sequence[str] | bool = False,
    labels: Mapping[str, str] | None = None,
    note: str = "",
) -> Table:
    """Summarise `scores`: columns `row`, `group`, "scene", perhaps "seed", and the metrics, NaN where undefined.

    Each scene counts once, however many lines it has. Each seed is scored alone and the results are averaged; seeds
    are resampled as well as scenes. `mean_of` adds the mean of the named groups, or of all. Rows and groups keep the
    order of their first lines.
    """
    keys = [row, "scene", *([group] if group else [])]
    needed = [*keys, *(column for metric in metrics for column in metric.columns or [metric.key])]
    if missing := [column for column in needed if column not in scores]:
        raise InputError(f"{title}: the scores have no column {missing[0]!r}; evaluate again")
    if scores.empty or scores[keys].isna().any(axis=None):
        raise InputError(f"{title}: there are no scores, or some lack their {' or '.join(keys)}; check the test split")
    scene_names, scene_indices = np.unique(scores["scene"].astype(str), return_inverse=True)
    scores = scores.assign(
        scene=scene_indices,
        seed=scores["seed"].fillna(-1) if "seed" in scores else 0,
        _row=scores[row].astype(str),
        _group=scores[group].astype(str) if group else NO_GROUP,
    )
    rows, groups = list(scores["_row"].unique()), list(scores["_group"].unique())
    estimates = _estimate_all(scores, rows, groups, metrics, len(scene_names))
    if mean_of:
        parts = groups if mean_of is True else [str(name) for name in mean_of]
        if MEAN_GROUP in groups or not set(parts) <= set(groups):
            raise InputError(f"{title}: cannot add a {MEAN_GROUP} of {parts} to the groups {groups}; check their names")
        for name in rows:
            for metric in metrics:
                estimates[name, MEAN_GROUP, metric.key] = _average([estimates[name, p, metric.key] for p in parts])
        groups = [*groups, MEAN_GROUP]
    cells: dict[tuple[str, str, str], Cell] = {}
    for column in groups:
        for metric in metrics:
            ranked = _ranked_cells({name: estimates[name, column, metric.key] for name in rows}, metric)
            cells |= {(name, column, metric.key): cell for name, cell in ranked.items()}
    seeds = int(scores.groupby("_row")["seed"].nunique().max())
    caption = _caption(title, scale, data, len(scene_names), seeds, metrics, cells, note)
    headings = (name.replace("_", " ").capitalize() for name in (row, group or ""))
    return Table(caption, next(headings), next(headings), rows, groups, list(metrics), cells, labels or {})


def _estimate_all(
    scores: pd.DataFrame, rows: list[str], groups: list[str], metrics: Sequence[Metric], scenes: int
) -> dict[tuple[str, str, str], _Estimate]:
    # Every cell sees the same draws of scenes, which is what pairs their differences.
    scene_counts = resample_counts(scenes, RESAMPLES, np.random.default_rng(0))
    estimates = {}
    for name in rows:
        lines = scores[scores["_row"] == name]
        seeds = sorted(lines["seed"].unique())
        # Keyed by name, so that adding a row leaves the other rows' intervals alone.
        seed_counts = resample_counts(len(seeds), RESAMPLES, np.random.default_rng(list(name.encode())))
        for group in groups:
            runs = [lines[(lines["_group"] == group) & (lines["seed"] == seed)] for seed in seeds]
            for metric in metrics:
                by_seed = [_estimate(run, metric, scene_counts) for run in runs]
                estimates[name, group, metric.key] = _average(by_seed, seed_counts)
    return estimates


def _estimate(lines: pd.DataFrame, metric: Metric, scene_counts: np.ndarray) -> _Estimate:
    columns = lines[list(metric.columns or [metric.key])].to_numpy(float)
    defined = ~np.isnan(columns).any(axis=1)
    scenes = lines["scene"].to_numpy()[defined]
    if not defined.any():
        return _Estimate(np.full(len(scene_counts), np.nan), frozenset())
    weights = scene_counts.take(scenes, axis=1)
    weights /= np.bincount(scenes)[scenes]
    totals = weights.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights /= totals[:, None]
        values = metric.statistic(weights, *columns[defined].T)
    return _Estimate(np.where(totals > 0, values, np.nan), frozenset(scenes.tolist()))


def _average(parts: list[_Estimate], counts: np.ndarray | float = 1.0) -> _Estimate:
    with np.errstate(invalid="ignore"):
        values = (np.stack([part.values for part in parts], axis=1) * counts).mean(axis=1)
    return _Estimate(values, frozenset().union(*(part.scenes for part in parts)))


def _ranked_cells(estimates: dict[str, _Estimate], metric: Metric) -> dict[str, Cell]:
    cells = {
        name: Cell(float(each.values[0]), *interval(each.values[1:], len(each.scenes)), len(each.scenes))
        for name, each in estimates.items()
    }
    sign = 1 if metric.better == "lower" else -1
    ranking = sorted((name for name in cells if not np.isnan(cells[name].value)), key=lambda n: sign * cells[n].value)
    if metric.better and len(ranking) > 1:
        leader, *rivals = ranking
        if all(_beats(estimates[leader], estimates[rival], sign) for rival in rivals):
            cells[leader] = replace(cells[leader], best=True)
    return cells


def _beats(leader: _Estimate, rival: _Estimate, sign: int) -> bool:
    # A method that skipped scenes was set another task.
    if leader.scenes != rival.scenes or len(leader.scenes) < FEWEST_SCENES_TO_RANK:
        return False
    with np.errstate(invalid="ignore"):
        lead = sign * (rival.values - leader.values)
    return interval(lead[1:], len(leader.scenes))[0] > 1e-9 * abs(leader.values[0])


def _caption(
    title: str,
    scale: str,
    data: str,
    scenes: int,
    seeds: int,
    metrics: Sequence[Metric],
    cells: dict[tuple[str, str, str], Cell],
    note: str,
) -> str:
    partial = []
    for metric in metrics:
        counts = sorted({cell.scenes for (*_, key), cell in cells.items() if key == metric.key})
        if counts != [scenes]:
            partial.append(f"{metric.heading}: {counts[0]}" + (f" to {counts[-1]}" if len(counts) > 1 else ""))
    sentences = [
        title,
        f"Scale: {scale}",
        f"Data: {data}",
        f"{scenes} scene{'s' * (scenes > 1)}" + (f" ({'; '.join(partial)})" if partial else ""),
        f"Trained rows are means over up to {seeds} seeds" if seeds > 1 else "",
        f"Brackets are {100 * CONFIDENCE:.0f} % bootstrap intervals over scenes" + " and seeds" * (seeds > 1),
        "Bold marks a value whose paired lead over every other row is outside that noise"
        if scenes >= FEWEST_SCENES_TO_RANK
        else "So few scenes cannot rank the rows",
        note,
    ]
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)
