"""Estimates of which models fit in GPU memory. Imports no torch."""

import platform
import subprocess

import psutil

from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import MODELS_DIRECTORY
from bard_desktop.inference.catalog import ModelSpec
from bard_desktop.inference.platform_info import is_x86
from bard_desktop.inference.weight_files import get_weights_size

_WORKING_MEMORY_BYTES = 2_000_000_000
"""For the KV cache, activations and the GPU runtime."""
_UNIFIED_MEMORY_FRACTION = 2 / 3
"""The least share of an Arm Mac's memory that macOS lets the GPU use."""
_QUERY_TIMEOUT_SECONDS = 10


def measure_gpu_memory() -> int:
    """Return the memory in bytes of the first NVIDIA GPU or of an Apple GPU, or 0 if there is neither."""
    if platform.system() == "Darwin":
        return 0 if is_x86() else int(psutil.virtual_memory().total * _UNIFIED_MEMORY_FRACTION)
    try:
        output = subprocess.run(
            ["nvidia-smi", "--id=0", "--query-gpu=memory.total", "--format=csv,noheader,nounits"],
            capture_output=True,
            check=True,
            timeout=_QUERY_TIMEOUT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ).stdout
        return int(output) * 2**20
    except OSError, ValueError, subprocess.SubprocessError:
        return 0


def estimate_gpu_memory(spec: ModelSpec) -> int | None:
    """Return the GPU memory in bytes that `spec` needs with 16-bit weights, or None if its size is unknown."""
    directory = spec.find_local_directory()
    weights_size = get_weights_size(directory) if directory else spec.download_bytes
    return weights_size + _WORKING_MEMORY_BYTES if weights_size else None


def list_fitting_chat_models(gpu_memory: int) -> list[ModelSpec]:
    """Return the suggested instruction-tuned models that fit in `gpu_memory` bytes, largest first."""
    specs = (
        ModelSpec(entry["name"], "Follows instructions. Not trained on verse.", download_bytes=entry["download_bytes"])
        for entry in read_json(MODELS_DIRECTORY / "chat-models.json")
    )
    return [spec for spec in specs if spec.download_bytes + _WORKING_MEMORY_BYTES <= gpu_memory]
