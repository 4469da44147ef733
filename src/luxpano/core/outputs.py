"""A command's outputs: checked before the work starts, and written all together or not at all."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike, atomic_file, check_output


def check_outputs(paths: Iterable[PathLike | None], inputs: Iterable[object] = ()) -> None:
    """Refuse outputs that would replace an input or each other, or that cannot be made. None is passed over."""
    inputs, seen = list(inputs), set()
    for path in (check_output(path, inputs) for path in paths if path is not None):
        check_folder(path.parent)
        if path.resolve() in seen:
            raise InputError(f"{path}: is named for two outputs; give each its own name")
        seen.add(path.resolve())


def check_folder(folder: PathLike) -> None:
    """The folder need not exist yet."""
    nearest = next(path for path in (Path(folder), *Path(folder).parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, where a folder is needed; choose another output name")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest}: cannot be written to; choose another place")


def check_json_suffix(path: PathLike | None) -> None:
    if path is not None and Path(path).suffix.lower() != ".json":
        raise InputError(f"{path}: this output is JSON; end the name in .json")


def write_together(*outputs: tuple[PathLike | None, Callable[[Path], None]]) -> None:
    """Each output is a path, or None to leave it out, and a function that writes to the path that it is given."""
    with ExitStack() as staged:
        for path, write in outputs:
            if path is not None:
                partial = staged.enter_context(atomic_file(path))
                try:
                    write(partial)
                except InputError as error:
                    raise InputError(str(error).replace(str(partial), str(path))) from error
