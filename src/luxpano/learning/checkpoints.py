"""Weights as safetensors, with the network's name and settings in the metadata. Nothing is unpickled."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike, atomic_file, existing_file, json_text, utf8_name
from luxpano.learning.network import Network

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint[Kind: Network]:
    network: Kind
    notes: dict[str, Any]


def save_checkpoint(
    path: PathLike, network: Network, notes: Mapping[str, Any] | None = None, dtype: torch.dtype = torch.float32
) -> None:
    """`notes` record how the weights were made. `dtype` applies to kernels and matrices, which hold the bulk."""
    header = {
        "format_version": FORMAT_VERSION,
        "network": type(network).name,
        "settings": network.settings.model_dump(mode="json"),
        "notes": notes or {},
    }
    tensors = {
        name: tensor.to("cpu", dtype if tensor.ndim > 1 and tensor.is_floating_point() else tensor.dtype).contiguous()
        for name, tensor in network.state_dict().items()
    }
    with atomic_file(path) as partial:
        # One key, because safetensors writes several in an order that changes from run to run.
        partial.write_bytes(save(tensors, {"luxpano": json_text(header)}))


def load_checkpoint[Kind: Network](path: PathLike, networks: Iterable[type[Kind]]) -> Checkpoint[Kind]:
    """The network on the CPU, ready to predict. It must be of one of the given kinds."""
    path = existing_file(path)
    try:
        with utf8_name(path) as file_name, safe_open(file_name, "pt") as stored:
            header = json.loads((stored.metadata() or {})["luxpano"])
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: was written by a newer luxpano; upgrade to read it")
            kinds = {kind.name: kind for kind in networks}
            if (kind := kinds.get(header["network"])) is None:
                raise InputError(f"{path}: holds a {header['network']} network; give one of {', '.join(kinds)}")
            network = kind(kind.settings_type.parse(header["settings"], f"{path}: settings"))
            network.load_state_dict({name: stored.get_tensor(name) for name in stored.keys()})  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise InputError(
            f"{path}: is not a whole luxpano checkpoint; give a .safetensors file from training"
        ) from error
    if not all(tensor.isfinite().all() for tensor in network.parameters()):
        raise InputError(f"{path}: holds weights that are not finite; train it again")
    return Checkpoint(network.eval().requires_grad_(False), header.get("notes", {}))
