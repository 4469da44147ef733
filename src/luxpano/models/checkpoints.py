"""Weights as safetensors, with the network's name and settings in the metadata. Nothing is unpickled."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from luxpano.core.errors import InputError
from luxpano.core.files import PathLike, atomic_file, existing_file, json_text
from luxpano.models.network import Network

FORMAT_VERSION = 1
SHIPPED_WEIGHTS = Path(__file__).parent / "weights"
NETWORKS = {
    "daylight": "luxpano.models.daylight:Daylight",
    "fixup_ensemble": "luxpano.models.fixup_ensemble:FixupEnsemble",
    "fixup_unet": "luxpano.models.fixup_unet:FixupUNet",
    "hdrcnn": "luxpano.models.hdrcnn:HdrCnn",
    "shin": "luxpano.models.shin:Shin",
    "singlehdr": "luxpano.models.singlehdr:SingleHdr",
}


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    notes: dict[str, Any]


def network_type(name: str) -> type[Network]:
    return resolve_name(NETWORKS[name])


def save_checkpoint(
    path: PathLike, network: Network, notes: Mapping[str, Any] | None = None, dtype: torch.dtype = torch.float32
) -> None:
    """`notes` record how the weights were made. `dtype` applies to kernels and matrices, which hold the bulk."""
    names = {target: name for name, target in NETWORKS.items()}
    header = {
        "format_version": FORMAT_VERSION,
        "network": names[f"{type(network).__module__}:{type(network).__name__}"],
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


def load_checkpoint(path: PathLike) -> Checkpoint:
    """The network on the CPU, ready to predict."""
    path = existing_file(path)
    try:
        with safe_open(path, "pt") as stored:
            header = json.loads((stored.metadata() or {})["luxpano"])
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: was written by a newer luxpano; upgrade to read it")
            kind = network_type(header["network"])
            network = kind(kind.settings_type.parse(header["settings"], f"{path}: settings"))
            network.load_state_dict({name: stored.get_tensor(name) for name in stored.keys()})  # noqa: SIM118
    except (SafetensorError, KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise InputError(
            f"{path}: is not a whole luxpano checkpoint; give a .safetensors file from training"
        ) from error
    if not all(tensor.isfinite().all() for tensor in network.parameters()):
        raise InputError(f"{path}: holds weights that are not finite; train it again")
    return Checkpoint(network.eval().requires_grad_(False), header.get("notes", {}))
