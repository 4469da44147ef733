"""Make the photos on which sky methods are scored, and export the test ones for outside methods."""

from luxpano.core.files import atomic_folder
from luxpano.datasets.paired import paired_scenes
from luxpano.datasets.shards import Shards
from luxpano.datasets.sky_inputs import SkyInputSettings, export_photos, write_sky_inputs
from stages.common import BUILD, run_stage, section
from stages.given import Given


def main() -> None:
    paired, settings = section("data", Given).paired_brackets, section("sky_inputs", SkyInputSettings)
    brackets = paired_scenes(paired, split="test") if paired else []
    with atomic_folder(BUILD / "sky/inputs") as inputs, atomic_folder(BUILD / "sky/test_photos") as exported:
        write_sky_inputs(inputs, Shards.open(BUILD / "sky/data"), brackets, settings)
        export_photos(Shards.open(inputs / str(settings.heights[0])), exported)


if __name__ == "__main__":
    run_stage(main)
