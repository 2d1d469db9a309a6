"""Reads LoRA adapters in peft's file layout without importing peft, which is slow to import."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import read_json

LowRank = tuple[Tensor, Tensor]
"""The (down, up) matrices. The layer's weight delta is `up @ down`."""
Adapter = dict[str, LowRank]
"""Low-rank matrices, keyed by target module name."""
Probe = dict[int, Tensor]
"""Linear probes of shape (hidden size, output count), keyed by the index of the layer whose input they read."""

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")

# Options that change the forward pass. Any `use_*` flag other than `use_rslora` does too.
_UNSUPPORTED_OPTIONS = {
    "alora_invocation_tokens",
    "arrow_config",
    "kasa_config",
    "layer_replication",
    "target_parameters",
}
# Other initializations, such as PiSSA and OLoRA, also modify the base weights.
_SUPPORTED_INITIALIZATIONS = (True, False, "gaussian", "eva", "orthogonal")


def _find_unsupported_feature(config: dict[str, Any], tensor_names: Iterable[str]) -> str | None:
    if config.get("peft_type", "LORA") != "LORA":
        return f"peft_type={config['peft_type']}"
    if config.get("init_lora_weights", True) not in _SUPPORTED_INITIALIZATIONS:
        return f"init_lora_weights={config['init_lora_weights']}"
    for option, value in config.items():
        if value and (option in _UNSUPPORTED_OPTIONS or (option.startswith("use_") and option != "use_rslora")):
            return "DoRA (use_dora)" if option == "use_dora" else option
    extra_names = (name for name in tensor_names if not name.endswith((".lora_A.weight", ".lora_B.weight")))
    return next((f"the tensor {name}" for name in extra_names), None)


def _compute_scale(config: dict[str, Any], module_name: str, rank: int) -> float:
    patterns = config.get("alpha_pattern") or {}
    overrides = (alpha for pattern, alpha in patterns.items() if re.fullmatch(rf"(.*\.)?({pattern})", module_name))
    return next(overrides, config["lora_alpha"]) / (rank**0.5 if config.get("use_rslora") else rank)


def read_adapter(directory: Path | None) -> Adapter:
    """Return the adapter in `directory` with its scale applied, or an empty one if `directory` is None.

    Raises BardError if the files are unreadable or use a LoRA variant that is not supported.
    """
    if directory is None:
        return {}
    try:
        config_path, weights_path = (directory / name for name in ADAPTER_FILES)
        config, weights = read_json(config_path), load_file(weights_path)
        if feature := _find_unsupported_feature(config, weights):
            raise BardError(f"{directory}: this adapter uses {feature}, and Bard supports only LoRA and rsLoRA")
        adapter = {}
        for name, down in weights.items():
            if name.endswith(".lora_A.weight"):
                module_name = name.removeprefix("base_model.model.").removesuffix(".lora_A.weight")
                up = weights[name.replace("lora_A", "lora_B")].float()
                adapter[module_name] = down.float(), up * _compute_scale(config, module_name, len(down))
        return adapter
    except (OSError, ValueError, KeyError, TypeError, AttributeError, re.PatternError, SafetensorError) as error:
        raise BardError(f"{directory}: this voice's adapter cannot be read ({error}); train it again") from error


def read_tensor_file(directory: Path | None, name: str) -> dict[str, Tensor]:
    """Return the tensors of the file `name` in `directory`, or an empty dict if it does not exist."""
    try:
        return load_file(directory / name) if directory and (directory / name).exists() else {}
    except (OSError, SafetensorError) as error:
        raise BardError(f"{directory}: {name} cannot be read ({error}); install Bard again") from error


def mix_adapters(adapter_weights: Mapping[Path, float]) -> Adapter:
    """Return one adapter whose delta is the weighted sum of the adapters that `adapter_weights` maps by directory."""
    adapters = [(read_adapter(directory), weight) for directory, weight in adapter_weights.items()]
    return {
        name: (
            torch.cat([adapter[name][0] for adapter, _ in adapters if name in adapter]),
            torch.cat([adapter[name][1] * weight for adapter, weight in adapters if name in adapter], dim=1),
        )
        for name in {name for adapter, _ in adapters for name in adapter}
    }


def merge_adapter(model: Any, adapter: Adapter) -> None:
    """Add the deltas of `adapter` to the weights of the transformers `model`, in place."""
    for name, (down, up) in adapter.items():
        weight = model.get_submodule(name).weight
        weight.data = torch.addmm(weight.data.float(), up, down).to(weight.dtype)
