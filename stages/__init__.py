"""The stages of dvc.yaml. Each runs from the project's root as `python -m stages.NAME`."""

import os
import sys
from pathlib import Path

# An experiment run in a copy of the project must use that copy's library, in worker processes too.
_ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(_ROOT / "src"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_ROOT / "src"), os.environ.get("PYTHONPATH")]))
