"""Gather calibrated indoor panoramas into shards, and measure each one and its light sources."""

from luxpano.core.files import atomic_folder
from luxpano.indoor.data import (
    IndoorData,
    PanoramaFolder,
    calibrated_scenes,
    other_camera_scenes,
    without_tested_rooms,
    write_indoor_data,
)
from luxpano.indoor.tasks.fitting import FOR_CROPS
from stages.common import BUILD, run_stage, section


def main() -> None:
    settings = section("indoor_data", IndoorData)
    rendered = PanoramaFolder(folder=BUILD / "indoor/rooms/calibrated")
    sources = dict.fromkeys([settings.calibrated, *[rendered] * settings.uses_rendered_rooms])
    pairs = other_camera_scenes(settings.other_camera)
    scenes = without_tested_rooms([scene for source in sources for scene in calibrated_scenes(source)], pairs)
    with atomic_folder(BUILD / "indoor/data") as folder:
        for name, listed in (("calibrated", scenes), ("other_camera", pairs)):
            write_indoor_data(folder / name, listed, settings.height)
            if settings.crop_source_height:
                write_indoor_data(folder / f"{name}{FOR_CROPS}", listed, settings.crop_source_height)


if __name__ == "__main__":
    run_stage(main)
