"""Which of the project's files a file imports, at any depth of nesting."""

import ast
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]


def module_file(name):
    path = (ROOT / "src" if name.startswith("luxpano") else ROOT) / f"{name.replace('.', '/')}.py"
    return path if name.split(".")[0] in ("luxpano", "stages") and path.is_file() else None


@cache
def direct_imports(path):
    names = set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and re.fullmatch(r"luxpano[\w.]+:\w+", str(node.value)):
            names.add(node.value.partition(":")[0])
    return set(filter(None, map(module_file, names)))


def all_imports(path):
    found, waiting = set(), [path]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += direct_imports(path)
    return found
