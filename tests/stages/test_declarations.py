import subprocess
import sys

import pytest
import yaml

from luxpano.training.variants import TRAINING_CODE
from tests.import_graph import ROOT, all_imports, direct_imports

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text())
LAYERS = "core imaging photometry ldr quality capture simulation datasets models training inference reports api cli"
PACKAGE = ROOT / "src/luxpano"


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_all_the_code_that_it_imports(name):
    assert STAGES[name]["cmd"] == f"python -m stages.{name}"
    declared = [ROOT / dependency for dependency in STAGES[name]["deps"]]
    imported = all_imports(ROOT / f"stages/{name}.py")
    assert not {path for path in imported if not any(path.is_relative_to(each) for each in declared)}


def test_imports_run_one_way():
    order = LAYERS.split()
    files = list(PACKAGE.glob("*/*.py"))
    assert {path.parent.name for path in files} == set(order)
    for path in files:
        for imported in direct_imports(path):
            assert order.index(imported.parent.name) <= order.index(path.parent.name), f"{path} imports {imported}"


def test_a_kept_run_is_keyed_by_all_the_code_that_training_imports():
    folders = {path.parent.name for each in PACKAGE.glob("training/*.py") for path in all_imports(each)}
    assert folders <= set(TRAINING_CODE)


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
    loaded = loaded_by("import stages.sky_train, stages.sky_evaluate, stages.indoor_train, stages.recovery_train")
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
