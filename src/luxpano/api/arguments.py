"""Checking a public function's keyword arguments against their annotations, so that a wrong one is an InputError."""

import inspect
import os
import re
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, Unpack, cast, get_args, get_origin, get_type_hints

from luxpano.core.errors import InputError


def checked[Function: Callable[..., Any]](function: Function) -> Function:
    """Values that say the same in another type, such as 50.0 for 50 or an array for a tuple, are converted."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        kinds = _keyword_types(function)
        for name in keywords.keys() & kinds.keys():
            keywords[name] = _converted(name, keywords[name], kinds[name])
        return function(*arguments, **keywords)

    return cast(Function, call)


@cache
def _keyword_types(function: Callable[..., Any]) -> dict[str, Any]:
    kinds = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if isinstance(parameter.annotation, str):
            continue  # It names a class that is slow to import, so the function checks the value itself.
        if parameter.kind is parameter.KEYWORD_ONLY:
            kinds[name] = parameter.annotation
        elif get_origin(parameter.annotation) is Unpack:
            kinds |= get_type_hints(get_args(parameter.annotation)[0])
    return kinds


def _converted(name: str, value: Any, kind: Any) -> Any:
    choices = get_args(kind) if get_origin(kind) is not Sequence else ()
    is_path = isinstance(value, str | os.PathLike) and os.PathLike[str] in choices
    # The command line's values nearly all end here, which spares it the import below.
    if is_path or type(value) is kind or (type(value) in choices and get_origin(kind) is not tuple):
        return value
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    try:
        adapter = TypeAdapter(kind, config=ConfigDict(arbitrary_types_allowed=True))
        try:
            return adapter.validate_python(value)
        except ValidationError:
            return adapter.validate_python(getattr(value, "tolist", lambda: value)())
    except ValidationError as error:
        fault = max(error.errors(), key=lambda fault: len(fault["loc"]))
        form = re.sub(r"<class '(.*)'>|collections.abc.|typing.| \| None", r"\1", str(kind))
        cause = "too few values" if fault["type"] == "missing" else fault["msg"].lower()
        raise InputError(f"{name}={value!r:.60}: {cause}; give {form}") from None
