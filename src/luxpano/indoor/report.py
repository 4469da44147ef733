"""Which tables, figures and headline numbers the indoor study's results give."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from matplotlib.figure import Figure

from luxpano.indoor import analysis, figures, tables
from luxpano.indoor.tasks.indoor_task import describe_data
from luxpano.learning.results import Result
from luxpano.learning.shards import Shards
from luxpano.reports.tables import Table, make_table

TABLE_OF_TASK = {"luminance": tables.luminance_table, "cct": tables.cct_table, "illuminance": tables.illuminance_table}
HEADLINES = {
    "luminance": ["sirmse", "hv3"],
    "cct": ["relative_percent"],
    "illuminance": ["error_stops"],
    "adaptation": ["rmse_stops", "relative_percent", "error_stops"],
}
BASELINE_ROWS = ("plain", "integral", "training_mean")
PAPER_VIEW = "120°"


@dataclass(frozen=True)
class IndoorResults:
    """`compared` is by task and variant; `adapted` by task and row of Table 3."""

    rooms: Shards
    pairs: Shards
    compared: dict[str, dict[str, Result]]
    adapted: dict[str, dict[str, Result]]

    @classmethod
    def read(cls, rooms: Shards, pairs: Shards, scores: Path) -> Self:
        study = cls(rooms, pairs, {}, {})
        names = json.loads((scores / "variants.json").read_bytes())
        for name in names["compared"]:
            result = Result.read(scores / name / "test")
            study.compared.setdefault(result.settings["task"], {})[name] = result
        for name in names["adapted"]:
            rows = {row: Result.read(scores / name / row) for row in tables.ADAPTATION_ROWS}
            study.adapted[rows["tuned_jpeg"].settings["task"]] = rows
        return study

    def tables(self, scale: str) -> dict[str, Table]:
        def on(data: str) -> tables.Tabulate:
            return partial(make_table, scale=scale, data=data)

        rooms = describe_data(self.rooms)
        made = {
            task: TABLE_OF_TASK[task](results, on(f"the test split of {rooms}"))
            for task, results in self.compared.items()
        }
        if self.adapted:
            camera = "a simulated camera" if self.pairs.column("simulated").all() else "the camera"
            pairs = f"the test split of {describe_data(self.pairs)}, with JPEGs from {camera}"
            made["adaptation"] = tables.adaptation_table(self.adapted, on(pairs))
        if len(sources := analysis.source_frame(self.rooms)):
            made["sources"] = tables.source_table(sources, on(rooms))
        return made

    def headline(self, made: dict[str, Table]) -> dict[str, Any]:
        scenes = analysis.scene_frame(self.rooms)
        medians = {f"median_{key}": round(scenes[key].median()) for key in ("spherical_illuminance_lx", "cct_k")}
        numbers: dict[str, Any] = {"data": {"scenes": len(scenes), "simulated": scenes["simulated"].sum()} | medians}
        for name, table in made.items():
            if keys := [metric.key for metric in table.metrics if metric.key in HEADLINES.get(name, ())]:
                rows = table.headline(keys, PAPER_VIEW if PAPER_VIEW in table.groups else None)
                numbers[name] = {row: cells for row, cells in rows.items() if not row.endswith(BASELINE_ROWS)}
        return numbers

    def figures(self) -> Iterator[tuple[str, Figure]]:
        data, sources = describe_data(self.rooms), analysis.source_frame(self.rooms)
        yield "level_and_colour", analysis.level_and_colour_figure(analysis.scene_frame(self.rooms), data)
        yield "by_illuminance", analysis.gallery_figure(self.rooms, "spherical_illuminance_lx", data)
        yield "by_cct", analysis.gallery_figure(self.rooms, "cct_k", data)
        if len(sources):
            yield "sources", analysis.source_scatter_figure(sources, data)
            yield "source_examples", analysis.source_gallery_figure(self.rooms, sources, data)
        test = describe_data(self.rooms.where(split="test"))
        if luminance := list(self.compared.get("luminance", {}).values()):
            yield "luminance_examples", figures.luminance_examples_figure(luminance[-1], test)
        if colour := list(self.compared.get("cct", {}).values()):
            yield "cct_examples", figures.cct_examples_figure(colour[0], test)
            yield "cct_by_white_balance", figures.white_balance_figure(colour[0], test)
        if views := list(self.compared.get("illuminance", {}).values()):
            at_120, at_180 = ([each for each in views if tables.field_of_view(each) == v] for v in (PAPER_VIEW, "180°"))
            yield "illuminance_examples", figures.illuminance_examples_figure((at_120 or views)[-1], test)
            yield "illuminance_by_input", figures.illuminance_inputs_figure(at_180 or at_120 or views[:3], test)
        most_noise = next(iter(next(iter(self.compared.values())).values())).settings["most_noise"]
        yield "inputs", figures.degradations_figure(self.rooms, most_noise, data)
