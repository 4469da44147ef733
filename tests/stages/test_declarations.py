import subprocess
import sys

import pytest
import yaml

from luxpano.core.imports import all_imports
from tests.checkout import ROOT

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text())


def code_of(stage):
    return {path.relative_to(ROOT).as_posix() for path in all_imports([ROOT / f"stages/{stage}.py"])}


@pytest.mark.parametrize("name", sorted(STAGES.keys() - {"code"}))
def test_a_stage_depends_on_the_list_of_its_own_code(name):
    assert STAGES[name]["cmd"] == f"python -m stages.{name}"
    assert f"build/code/{name}.txt" in STAGES[name]["deps"]


def test_the_list_holds_lazy_imports_and_data_files():
    wanted = {"quality/constants.json", "sky/models/shin.py", "quality/sky_scores.py"}
    assert {f"src/luxpano/{name}" for name in wanted} <= code_of("sky_evaluate")
    assert {"src/luxpano/ldr/drago.py", "src/luxpano/images/formats/exr.py"} <= code_of("sky_inputs")


@pytest.mark.parametrize(("study", "other"), [("sky", "indoor"), ("indoor", "sky")])
def test_no_stage_of_one_paper_uses_the_other_papers_code(study, other):
    for name in (name for name in STAGES if name.startswith(study)):
        assert not [path for path in code_of(name) if path.startswith(f"src/luxpano/{other}/")], name


@pytest.mark.parametrize("name", [name for name in STAGES if name.endswith("_train")])
def test_training_uses_no_list_of_scores_or_sources_and_no_image_reader(name):
    unwanted = ("quality/sky_scores.py", "sky/data/sources.py", "images/formats/tiff.py", "scores.py", "hdr_vdp.py")
    assert not [path for path in code_of(name) if path.endswith(unwanted)]


def loaded_by(statement):
    code = f"import sys\n{statement}\nprint(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_help_imports_nothing_heavy():
    assert not loaded_by("import luxpano.cli.main") & {"numpy", "torch", "cv2", "pandas", "pydantic"}


def test_training_stages_need_neither_dvc_nor_raw_libraries():
    loaded = loaded_by("import stages.sky_train, stages.sky_evaluate, stages.indoor_train")
    assert "torch" in loaded and not loaded & {"dvc", "rawpy", "OpenEXR", "pyradiance", "colour", "mitsuba"}


@pytest.mark.parametrize("scale", PARAMS["scales"])
def test_every_declared_parameter_exists_at_every_scale(scale):
    """DVC refuses to run a stage if one is missing."""
    for stage in STAGES.values():
        for key in stage.get("params", []):
            values = PARAMS
            for part in key.replace("${scale}", scale).split("."):
                assert part in values, key
                values = values[part]
