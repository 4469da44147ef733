"""The indoor stages, in this process, at a tiny scale."""

import json
from pathlib import Path

import pytest
import yaml

from luxpano.core.settings import overlay
from luxpano.indoor.tasks.catalogue import load_task
from luxpano.learning.shards import Shards
from stages import indoor_dataset, indoor_evaluate, indoor_report, indoor_rooms, indoor_train

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indoor")
    changes = {
        "scale": "tiny",
        "scales": {"tiny": yaml.safe_load(Path(__file__).with_name("tiny.yaml").read_text())},
        "indoor_data": {"calibrated": {"folder": "build/indoor/rooms/calibrated"}},
    }
    (folder / "params.yaml").write_text(
        yaml.safe_dump(overlay(yaml.safe_load((ROOT / "params.yaml").read_text()), changes))
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        indoor_rooms.main()
        indoor_dataset.main()
        indoor_train.main(1)
        indoor_evaluate.main()
        indoor_report.main()
    return folder


def test_every_table_names_its_data_and_has_trivial_baselines(project):
    for name in ("luminance", "cct", "illuminance", "adaptation"):
        table = json.loads((project / f"metrics/tables/indoor/{name}.json").read_text())
        assert "simulated rooms" in table["caption"]
        assert {"training_mean", "ldr_integral" if name == "illuminance" else "plain"} < set(table["rows"])
    assert (
        len(list((project / "plots/indoor").glob("*.png")))
        == len(list((project / "build/indoor/figures").glob("*.pdf")))
        == 11
    )
    headline = json.loads((project / "metrics/indoor.json").read_text())
    assert {"cct", "illuminance", "adaptation"} < set(headline)
    assert set(headline["luminance"]["all"]) == {"sirmse", "hv3"}


def test_checkpoints_record_what_their_scale_came_from(project):
    (before, notes), (after, tuned_notes) = (
        load_task(project / f"build/indoor/models/{folder}/cct/weights.safetensors") for folder in ("trained", "tuned")
    )
    assert notes["scale"] == tuned_notes["scale"] == "simulated"
    assert 0 < (after.network.head.weight - before.network.head.weight).abs().max() < 2e-3


def test_the_other_cameras_rooms_are_new(project):
    rooms, pairs = (Shards.open(project / "build/indoor/data" / name) for name in ("calibrated", "other_camera"))
    assert not set(rooms.column("spherical_illuminance_lx")) & set(pairs.column("spherical_illuminance_lx"))


def test_crops_are_cut_from_the_larger_maps_and_seeds_are_averaged(project):
    heights = {
        name: load_task(project / f"build/indoor/models/trained/{name}/weights.safetensors")[1]["height"]
        for name in ("cct", "ldr_120", "ldr_120-seed1")
    }
    assert heights == {"cct": 32, "ldr_120": 48, "ldr_120-seed1": 48}
    assert "2 seeds" in (project / "metrics/tables/indoor/cct.md").read_text("utf-8")
