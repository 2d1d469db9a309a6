"""Stores quantized weights on disk, so that only the first load of a model converts them."""

import hashlib
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
from bard_desktop.inference.backends.int8 import QuantizedWeight, get_format_name
from bard_desktop.inference.lora import ADAPTER_FILES
from bard_desktop.inference.weight_files import list_weight_files

logger = logging.getLogger(__name__)

_MIN_FREE_BYTES = 4_000_000_000
"""No file is written while the disk has less free space."""


def _compute_checksums(weight: QuantizedWeight) -> torch.Tensor:
    """Return the wrapping integer sum of each tensor. Unlike a hash, it is limited only by memory bandwidth."""
    words = (weight.values.view(torch.int64), *(row.view(torch.int32) for row in (weight.row_scales, weight.row_sums)))
    return torch.stack([tensor.sum() for tensor in words])


class WeightCache:
    """One file per matrix, in a subdirectory of `root` that is keyed by the model, merged adapter and int8 format."""

    def __init__(self, root: Path, model_directory: Path, adapter_directory: Path | None) -> None:
        digest = hashlib.sha256(get_format_name().encode())
        for path in list_weight_files(model_directory):
            status = path.stat()
            digest.update(f"{path.name} {status.st_size} {status.st_mtime_ns}".encode())
        if adapter_directory:
            for name in ADAPTER_FILES:
                digest.update((adapter_directory / name).read_bytes())
        self._directory, self._is_writable = root / digest.hexdigest()[:16], True
        self._directory_lock = Lock()

    def load_weight(self, name: str, quantize: Callable[[], QuantizedWeight]) -> QuantizedWeight:
        """Return the stored weight `name`. If its file is missing or corrupt, store and return `quantize()`."""
        path = self._directory / f"{name}.safetensors"
        with suppress(OSError, KeyError, RuntimeError, SafetensorError):
            tensors = load_file(path)
            weight = QuantizedWeight(tensors["values"], tensors["row_scales"], tensors["row_sums"])
            if torch.equal(_compute_checksums(weight), tensors["checksums"]):
                return weight
        weight = quantize()
        if self._is_writable:
            try:
                self._store_weight(path, weight)
            except (OSError, BardError) as error:
                logger.warning("Not caching converted weights after %s", type(error).__name__)
                self._is_writable = False
        return weight

    def _store_weight(self, path: Path, weight: QuantizedWeight) -> None:
        with self._directory_lock:
            if not self._directory.exists():
                # Entries with other keys are obsolete.
                shutil.rmtree(self._directory.parent, ignore_errors=True)
                self._directory.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(self._directory).free >= _MIN_FREE_BYTES:
            tensors = {"values": weight.values, "row_scales": weight.row_scales, "row_sums": weight.row_sums}
            write_atomically(path, save(tensors | {"checksums": _compute_checksums(weight)}))
