"""A copy of the project at a tiny scale, in a folder with a space in its name."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from luxpano.core.settings import overlay
from tests.checkout import ROOT
from tests.sky_fixtures import narrow_vgg16

COPIED = ("src", "stages", "data", "dvc.yaml", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore")
IDENTITY = {f"GIT_{role}_{key}": "test" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "CUDA_VISIBLE_DEVICES": "",
    **IDENTITY,
}


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def create(cls, parent, rows=("hdrcnn", "shin")):
        project = cls(parent / "my project")
        (project.root / ".dvc").mkdir(parents=True)
        for name in COPIED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, project.root / name)
        narrow_vgg16(project.root / "data/vgg16.safetensors")
        params = yaml.safe_load((ROOT / "params.yaml").read_text())
        params["scales"]["tiny"] = yaml.safe_load(Path(__file__).with_name("tiny.yaml").read_text())
        study, tables = params["sky_study"], params["sky_study"]["tables"]
        losses = {row: tables["ablation_losses"][row] for row in study["effects"]["dog_effect"]}
        methods = {row: tables["methods"][row] for row in rows}
        study["tables"] = {"methods": methods, "ablation_losses": losses, "reference": tables["reference"]}
        study["one_seed"] = [row for row in rows if row != "shin"]
        (project.root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False))
        project.set(scale="tiny", data={"vgg16": "data/vgg16.safetensors"}, compute={"jobs": 1, "runs_at_once": 1})
        return project

    def set(self, **changes):
        path = self.root / "params.yaml"
        path.write_text(yaml.safe_dump(overlay(yaml.safe_load(path.read_text()), changes), sort_keys=False))

    def start(self, *command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        return subprocess.Popen(command, cwd=self.root, env=ENVIRONMENT, **options)

    def run(self, *command, status=0):
        process = self.start(*command)
        output = process.communicate(timeout=900)[0]
        assert process.returncode == status, output
        return output

    def stage(self, name, status=0):
        return self.run("python", "-m", f"stages.{name}", status=status)

    def contents(self, *folders):
        files = (path for folder in folders for path in (self.root / folder).rglob("*") if path.is_file())
        return {str(path.relative_to(self.root)): path.read_bytes() for path in files}
