"""Typed, frozen settings that refuse unknown keys."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from luxpano.core.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: object, origin: str) -> Self:
        """`origin` names where the values came from, such as "params.yaml: train"."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt key is also a missing one; the misspelling is the cause.
            fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            key = ".".join(map(str, (origin, *fault["loc"])))
            if fault["type"] != "extra_forbidden":
                raise InputError(f"{key}: {fault['msg'].removeprefix('Value error, ')}") from None
            close = get_close_matches(str(fault["loc"][-1]), cls.model_fields, n=1)
            remedy = f"did you mean {close[0]}?" if close else "remove it"
            raise InputError(f"{key}: unknown parameter; {remedy}") from None


def overlay(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested mappings; later layers win."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = overlay(merged[key], value) if nested else value
    return merged
