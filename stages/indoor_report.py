"""Make the indoor study's metrics, tables and figures."""

import shutil

from luxpano.core.files import atomic_folder, write_json
from luxpano.core.spreadsheets import write_csv
from luxpano.indoor.analysis import scene_frame, source_frame
from luxpano.indoor.report import IndoorResults
from luxpano.learning.shards import Shards
from luxpano.reports.panels import save_figures
from luxpano.reports.tables_text import write_tables
from stages.common import BUILD, METRICS, PLOTS, run_stage, scale_name


def main() -> None:
    rooms = Shards.open(BUILD / "indoor/data/calibrated")
    pairs = Shards.open(BUILD / "indoor/data/other_camera")
    study = IndoorResults.read(rooms, pairs, BUILD / "indoor/scores")
    tables = study.tables(scale_name())
    write_json(METRICS / "indoor.json", study.headline(tables))
    write_tables(tables, METRICS / "tables/indoor")
    with atomic_folder(BUILD / "indoor/analysis") as folder:
        write_csv(folder / "scenes.csv", scene_frame(rooms))
        write_csv(folder / "sources.csv", source_frame(rooms))
    save_figures(study.figures(), PLOTS / "indoor", BUILD / "indoor/figures")
    shutil.copy(BUILD / "indoor/scores/losses.csv", PLOTS / "indoor_losses.csv")


if __name__ == "__main__":
    run_stage(main)
