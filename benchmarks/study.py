"""Run pieces of the full study, and keep each one's tables and figures in metrics/study/PIECE, ready to commit.

    python -m benchmarks.study BENCHMARK_FOLDER [PIECE ...]

Without pieces, it runs those that metrics/study lacks. Each is a DVC experiment in a copy of the project, so the
working tree stays as it is, and none needs another. A piece that was stopped goes on from .scratch/.
"""

import argparse
import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from luxpano.core.files import atomic_folder, write_json

ROOT = Path(__file__).resolve().parents[1]
SKY = {"sky_report.md": "metrics/sky_report.md", "sky.json": "metrics/sky.json"}
SKY |= {"tables": "metrics/tables/sky", "plots": "plots/sky"}
# Each piece's last stage, and what is kept of it.
PIECES = {
    "benchmark": ("benchmark_scores", {"shipped.json": "metrics/shipped.json", "tables": "metrics/tables/benchmark"}),
    **dict.fromkeys(("methods", "ablation_losses", "ablation_sun", "resolution", "choices"), ("sky_report", SKY)),
    "indoor": (
        "indoor_report",
        {"indoor.json": "metrics/indoor.json", "tables": "metrics/tables/indoor", "plots": "plots/indoor"},
    ),
}


def git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def run_piece(piece, folder, scale):
    stage, kept = PIECES[piece]
    name = f"{scale}-{piece}"
    settings = [f"scale={scale}", f"data.benchmark='{folder.resolve()}'"]
    settings += [f"sky_study.only=[{piece}]"] * (stage == "sky_report")
    # Without --force, DVC restores stages from its run cache, and fails if the committed outputs were never cached.
    command = [sys.executable, "-m", "dvc", "exp", "run", "--temp", "--force", "--name", name, stage]
    command += [part for setting in settings for part in ("-S", setting)]
    if subprocess.call(command, cwd=ROOT, env={"LUXPANO_SCRATCH": str(ROOT / ".scratch")} | os.environ):
        sys.exit(f"The piece {piece} stopped; run it again to go on")
    head = git("rev-parse", "HEAD").decode().strip()
    with atomic_folder(ROOT / "metrics/study" / piece) as output:
        archive = git("archive", f"refs/exps/{head[:2]}/{head[2:]}/{name}", *kept.values())
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            for member in (member for member in files if member.isfile()):
                short, source = next(pair for pair in kept.items() if Path(member.name).is_relative_to(pair[1]))
                path = output / short / Path(member.name).relative_to(source)
                path.parent.mkdir(exist_ok=True)
                content = files.extractfile(member).read()
                path.write_bytes(content.replace(b"../plots/sky/", b"plots/") if short.endswith(".md") else content)
        write_json(output / "run.json", {"commit": head, "scale": scale})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a copy of the benchmark; see docs/benchmark.md")
    parser.add_argument("pieces", nargs="*", metavar="PIECE", help=", ".join(PIECES))
    parser.add_argument("--scale", default="study")
    arguments = parser.parse_args()
    if unknown := set(arguments.pieces) - set(PIECES):
        parser.error(f"there is no piece {min(unknown)}; choose from {', '.join(PIECES)}")
    for piece in arguments.pieces or [name for name in PIECES if not (ROOT / "metrics/study" / name).exists()]:
        run_piece(piece, arguments.folder, arguments.scale)


if __name__ == "__main__":
    main()
