"""From per-scene scores to a table of results, with intervals that cover the choice of locations and of seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from luxpano.core.errors import InputError
from luxpano.quality.statistics import CONFIDENCE, Statistic, interval, margin_of_mean, mean, resample_counts

MEAN_GROUP = "Mean"
NO_GROUP = ""
RESAMPLES = 2000
# One of two equal methods wins at all of five locations in one trial of 16, which is more than 5 %.
FEWEST_LOCATIONS_TO_RANK = 6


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

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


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
    """`values` has a statistic of the data as they are, then that of each resample. `by_seed` has each seed's own."""

    values: np.ndarray
    by_seed: pd.Series
    scenes: frozenset[int]
    locations: int
    other_margin: float = 0.0

    def cell(self) -> Cell:
        """The margins from locations and from seeds add as independent errors do."""
        value, seeds = float(self.values[0]), self.by_seed.to_numpy()
        low, high = interval(self.values[1:], self.locations)
        if margin := np.hypot(margin_of_mean(seeds), self.other_margin):
            low, high = value - np.hypot(value - low, margin), value + np.hypot(high - value, margin)
        return Cell(value, float(low), float(high), len(self.scenes))

    def minus(self, other: _Estimate) -> _Estimate:
        """Paired by location, and by seed if both have the same seeds."""
        with np.errstate(invalid="ignore"):
            values = self.values - other.values
        if self.by_seed.index.equals(other.by_seed.index):
            return replace(self, values=values, by_seed=self.by_seed - other.by_seed)
        return replace(self, values=values, other_margin=margin_of_mean(other.by_seed.to_numpy()))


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
    differences: Mapping[str, tuple[str, str]] | None = None,
) -> Table:
    """Summarise `scores`: columns `row`, `group`, "scene", perhaps "location" and "seed", and the metrics.

    A metric is NaN where it is undefined. Each scene counts once, however many lines it has, and the scenes of a
    location are resampled together. Each seed is scored alone and the results are averaged. `mean_of` adds the mean of
    the named groups, or of all. Rows and groups keep the order of their first lines. With `differences`, the table has
    those rows instead: each is one row minus another.
    """
    keys = [row, "scene", *([group] if group else [])]
    needed = [*keys, *(column for metric in metrics for column in metric.columns or [metric.key])]
    if missing := [column for column in needed if column not in scores]:
        raise InputError(f"{title}: the scores have no column {missing[0]!r}; evaluate again")
    if scores.empty or scores[keys].isna().any(axis=None):
        raise InputError(f"{title}: there are no scores, or some lack their {' or '.join(keys)}; check the test split")
    scores = scores.assign(
        scene=np.unique(scores["scene"].astype(str), return_inverse=True)[1],
        location=np.unique(scores.get("location", scores["scene"]).astype(str), return_inverse=True)[1],
        seed=scores["seed"].fillna(-1) if "seed" in scores else 0,
        _row=scores[row].astype(str),
        _group=scores[group].astype(str) if group else NO_GROUP,
    )
    rows, groups = list(scores["_row"].unique()), list(scores["_group"].unique())
    estimates = _estimate_all(scores, rows, groups, metrics)
    if mean_of:
        parts = groups if mean_of is True else [str(name) for name in mean_of]
        if MEAN_GROUP in groups or not set(parts) <= set(groups):
            raise InputError(f"{title}: cannot add a {MEAN_GROUP} of {parts} to the groups {groups}; check their names")
        for name in rows:
            for metric in metrics:
                estimates[name, MEAN_GROUP, metric.key] = _average([estimates[name, p, metric.key] for p in parts])
        groups = [*groups, MEAN_GROUP]
    cells: dict[tuple[str, str, str], Cell] = {}
    for column, metric in product(groups, metrics):
        own = {name: estimates[name, column, metric.key] for name in rows}
        made = {name: own[first].minus(own[second]).cell() for name, (first, second) in (differences or {}).items()}
        cells |= {(name, column, metric.key): cell for name, cell in (made or _ranked_cells(own, metric)).items()}
    caption = _caption(f"{title.rstrip('.')}. Scale: {scale}. Data: {data}", scores, metrics, cells, note)
    rows = list(differences or rows)
    headings = (name.replace("_", " ").capitalize() for name in (row, group or ""))
    return Table(caption, next(headings), next(headings), rows, groups, list(metrics), cells, labels or {})


def _estimate_all(
    scores: pd.DataFrame, rows: list[str], groups: list[str], metrics: Sequence[Metric]
) -> dict[tuple[str, str, str], _Estimate]:
    # Every cell sees the same draws of locations, which is what pairs their differences.
    counts = resample_counts(scores["location"].nunique(), RESAMPLES, np.random.default_rng(0))
    estimates = {}
    for name, group in product(rows, groups):
        of_row = scores[scores["_row"] == name]
        lines = of_row[of_row["_group"] == group]
        # A scene that only some seeds held out stands in every seed's run with the lines that those gave it.
        runs = {
            seed: lines[(lines["seed"] == seed) | ~lines["scene"].isin(lines["scene"][lines["seed"] == seed])]
            for seed in sorted(of_row["seed"].unique())
        }
        for metric in metrics:
            by_seed = [_estimate(run, metric, counts) for run in runs.values()]
            seeds = pd.Series([each.values[0] for each in by_seed], list(runs))
            estimates[name, group, metric.key] = replace(_average(by_seed), by_seed=seeds)
    return estimates


def _estimate(lines: pd.DataFrame, metric: Metric, location_counts: np.ndarray) -> _Estimate:
    columns = np.stack([lines[name].to_numpy(float) for name in metric.columns or [metric.key]])
    defined = ~np.isnan(columns).any(axis=0)
    scenes, locations = (lines[name].to_numpy()[defined] for name in ("scene", "location"))
    if not defined.any():
        return _Estimate(np.full(len(location_counts), np.nan), pd.Series([np.nan]), frozenset(), 0)
    weights = location_counts.take(locations, axis=1)
    weights /= np.bincount(scenes)[scenes]
    totals = weights.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights /= totals[:, None]
        values = np.where(totals > 0, metric.statistic(weights, *columns[:, defined]), np.nan)
    return _Estimate(values, pd.Series(values[:1]), frozenset(scenes.tolist()), len(set(locations)))


def _average(parts: list[_Estimate]) -> _Estimate:
    with np.errstate(invalid="ignore"):
        values = np.mean([part.values for part in parts], axis=0)
    by_seed = pd.concat([part.by_seed for part in parts], axis=1).mean(axis=1, skipna=False)
    scenes = frozenset().union(*(part.scenes for part in parts))
    return _Estimate(values, by_seed, scenes, max(part.locations for part in parts))


def _ranked_cells(estimates: dict[str, _Estimate], metric: Metric) -> dict[str, Cell]:
    cells = {name: each.cell() for name, each in estimates.items()}
    sign = 1 if metric.better == "lower" else -1
    ranking = sorted((name for name in cells if not np.isnan(cells[name].value)), key=lambda n: sign * cells[n].value)
    if metric.better and len(ranking) > 1:
        leader, *rivals = ranking
        if all(_beats(estimates[leader], estimates[rival], metric) for rival in rivals):
            cells[leader] = replace(cells[leader], best=True)
    return cells


def _beats(leader: _Estimate, rival: _Estimate, metric: Metric) -> bool:
    # A method that skipped scenes was set another task.
    if leader.scenes != rival.scenes or leader.locations < FEWEST_LOCATIONS_TO_RANK:
        return False
    return is_settled(leader.minus(rival).cell(), metric)


def is_settled(difference: Cell, metric: Metric) -> bool:
    """Outside the noise, and at least one in the last printed digit: a smaller lead may show only by rounding."""
    return difference.excludes_zero and abs(difference.value) >= 10**-metric.decimals


def _caption(
    opening: str, scores: pd.DataFrame, metrics: Sequence[Metric], cells: dict[tuple[str, str, str], Cell], note: str
) -> str:
    scenes, locations = scores["scene"].nunique(), scores["location"].nunique()
    seeds = int(scores.groupby("_row")["seed"].nunique().max())
    partial = []
    for metric in metrics:
        counts = sorted({cell.scenes for (*_, key), cell in cells.items() if key == metric.key})
        if counts != [scenes]:
            partial.append(f"{metric.heading}: {counts[0]}" + (f" to {counts[-1]}" if len(counts) > 1 else ""))
    resampled = "scenes" if locations == scenes else f"their {locations} locations"
    sentences = [
        opening,
        f"{scenes} scene{'s' * (scenes > 1)}" + (f" ({'; '.join(partial)})" if partial else ""),
        f"Trained rows are means over up to {seeds} seeds" if seeds > 1 else "",
        f"Brackets are {100 * CONFIDENCE:.0f} % intervals over {resampled}" + " and seeds" * (seeds > 1),
        "Bold marks a value whose paired lead over every other row is outside that noise"
        * any(cell.best for cell in cells.values()),
        "So few locations cannot rank the rows" * (locations < FEWEST_LOCATIONS_TO_RANK),
        note,
    ]
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences if sentence)
