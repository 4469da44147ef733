"""Keep a finished sky study's metrics in metrics/study/sky, and rewrite the tables of docs/results.md from them.

    python -m benchmarks.keep_study [PROJECT_FOLDER_OF_THE_RUN]

Without a folder, only the page is rewritten. Each table stands between `<!-- NAME -->` and `<!-- end -->`.
"""

import re
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
KEPT = ROOT / "metrics/study/sky"


def main():
    for run in map(Path, sys.argv[1:]):
        shutil.rmtree(KEPT, ignore_errors=True)
        shutil.copytree(run / "metrics/tables/sky", KEPT)
        shutil.copytree(run / "plots/sky", KEPT / "figures")
        shutil.copy(run / "metrics/sky.json", KEPT / "headline.json")
    page = ROOT / "docs/results.md"

    def with_table(match):
        return f"<!-- {match[1]} -->\n{(KEPT / f'{match[1]}.md').read_text(encoding='utf-8')}<!-- end -->"

    text = re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", with_table, page.read_text(encoding="utf-8"), flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
