"""The model manifest, and each model's location in the local cache. This module does not import torch."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from huggingface_hub import DeleteCacheStrategy, constants, try_to_load_from_cache
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import HFValidationError, validate_repo_id

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_byte_count
from bard_desktop.common.json_files import read_json
from bard_desktop.common.paths import MODELS_DIRECTORY
from bard_desktop.inference.platform_info import has_fast_kernels
from bard_desktop.inference.weight_files import list_weight_files

OWNERSHIP_MARKER = ".downloaded-by-bard"
"""An empty file in each cache directory that Bard created."""


def _compute_directory_size(root: Path) -> int:
    """Return the size in bytes of the distinct files under `root`."""
    sizes = {}
    for directory, _, names in os.walk(root):
        for name in names:
            # A concurrent download or removal may move the file.
            with suppress(OSError):
                file = Path(directory, name).resolve()
                sizes[file] = file.stat().st_size
    return sum(sizes.values())


@dataclass(frozen=True)
class ModelSpec:
    name: str
    """A Hugging Face Hub repository ID, or the path of a local directory."""
    description: str = ""
    revision: str | None = None
    download_bytes: int = 0
    memory_bytes: int = 0
    """The minimum total RAM for this model to be the default."""
    adapter: str = ""

    @property
    def adapter_directory(self) -> Path | None:
        return MODELS_DIRECTORY / self.adapter if self.adapter else None

    @property
    def is_directory(self) -> bool:
        return Path(self.name).expanduser().is_dir()

    @property
    def cache_directory(self) -> Path:
        return Path(constants.HF_HUB_CACHE) / repo_folder_name(repo_id=self.name, repo_type="model")

    @property
    def converted_directory(self) -> Path | None:
        """The cache of quantized weights. A model that Bard cannot remove has none."""
        return self.cache_directory / "converted-by-bard" if self.is_removable else None

    @property
    def is_removable(self) -> bool:
        """Whether this model is in the cache and in Bard's list. Other programs share the cache."""
        return (
            not self.is_directory
            and self.cache_directory.exists()
            and self.name in (spec.name for spec in list_models())
        )

    def find_local_directory(self) -> Path | None:
        """Return the directory of the complete model, or None if files are missing. Makes no network request."""
        if self.is_directory:
            return Path(self.name).expanduser()
        try:
            return self._find_cached_snapshot()
        except OSError, ValueError, KeyError:
            return None

    def _find_cached_snapshot(self) -> Path | None:
        config = try_to_load_from_cache(self.name, "config.json", revision=self.revision)
        if not isinstance(config, str):
            return None
        directory = Path(config).parent
        has_tokenizer = any((directory / name).exists() for name in ("tokenizer.json", "tokenizer.model", "vocab.json"))
        return directory if has_tokenizer and all(path.exists() for path in list_weight_files(directory)) else None

    def measure_disk_usage(self) -> int:
        """Return the model's size on disk in bytes, including partial downloads and converted weights."""
        return _compute_directory_size(Path(self.name).expanduser() if self.is_directory else self.cache_directory)

    def measure_converted_size(self) -> int:
        return _compute_directory_size(directory) if (directory := self.converted_directory) else 0

    def remove_converted_weights(self) -> None:
        """Delete the converted weights, which the next load writes again. Raises BardError if deletion fails."""
        if (directory := self.converted_directory) and directory.exists():
            try:
                shutil.rmtree(directory)
            except OSError as error:
                raise BardError(f"{directory}: {error.strerror or error}") from error

    def get_status(self) -> str:
        size_bytes = self.measure_disk_usage()
        if self.find_local_directory():
            status = f"downloaded, {format_byte_count(size_bytes)}"
            converted_bytes = self.measure_converted_size()
            return status + f" including {format_byte_count(converted_bytes)} of converted weights" * bool(
                converted_bytes
            )
        size = f"{format_byte_count(self.download_bytes)} to download" if self.download_bytes else "not downloaded"
        return f"{size}, {format_byte_count(size_bytes)} so far" if size_bytes >= 1e6 else size

    def remove_download(self) -> None:
        """Delete the model from the Hub cache. Raises BardError unless `is_removable`, or if deletion fails."""
        if self.is_directory:
            raise BardError(f"{self.name} is your own folder, which Bard does not delete")
        if not self.cache_directory.exists():
            raise BardError(f"{self.name} is not downloaded")
        if not self.is_removable:
            raise BardError(f"{self.name} was not downloaded by Bard, which removes only what `bard models` lists")
        # `delete_revisions` would miss a partial download, and could match a fork that has the same commit hash.
        strategy = DeleteCacheStrategy(
            expected_freed_size=self.measure_disk_usage(),
            blobs=frozenset(),
            refs=frozenset(),
            repos=frozenset({self.cache_directory}),
            snapshots=frozenset(),
            cache_dir=self.cache_directory.parent,
        )
        try:
            strategy.execute()
        except OSError as error:
            raise BardError(f"{self.cache_directory}: {error.strerror or error}") from error
        # huggingface_hub logs a PermissionError instead of raising it.
        if self.cache_directory.exists():
            raise BardError(f"{self.cache_directory} could not be deleted: permission denied, or a file is in use")


@cache
def load_manifest() -> tuple[ModelSpec, ...]:
    """Return the models in manifest.json, in descending order of quality."""
    return tuple(
        ModelSpec(
            name=entry["name"],
            description=entry["about"],
            revision=entry.get("revision"),
            download_bytes=entry["download_bytes"],
            memory_bytes=entry.get("memory_bytes", 0),
            adapter=entry.get("adapter", ""),
        )
        for entry in read_json(MODELS_DIRECTORY / "manifest.json")
    )


def list_models() -> list[ModelSpec]:
    """Return the manifest's models, followed by the others that Bard downloaded."""
    specs = {spec.name: spec for spec in load_manifest()}
    for marker in sorted(Path(constants.HF_HUB_CACHE).glob(f"models--*/{OWNERSHIP_MARKER}")):
        name = marker.parent.name.removeprefix("models--").replace("--", "/")
        specs.setdefault(name, ModelSpec(name))
    return list(specs.values())


def select_default_model() -> ModelSpec:
    """Return the largest tuned model that fits in RAM and either has fast kernels or is already downloaded."""
    *larger, smallest = [spec for spec in load_manifest() if spec.adapter]
    fitting_specs = (spec for spec in larger if spec.memory_bytes <= psutil.virtual_memory().total)
    return next((spec for spec in fitting_specs if has_fast_kernels() or spec.find_local_directory()), smallest)


def find_model(name: str) -> ModelSpec:
    """Return the spec for `name`: a directory, a repository ID, or a manifest model's name without its owner.

    An empty `name` selects the default model. Raises BardError if `name` is not a valid repository ID.
    """
    name = name.strip()
    if not name:
        return select_default_model()
    spec = ModelSpec(name)
    if spec.is_directory:
        return spec
    for manifest_spec in load_manifest():
        if name.lower() in (manifest_spec.name.lower(), manifest_spec.name.lower().partition("/")[2]):
            return manifest_spec
    try:
        validate_repo_id(name)
    except HFValidationError:
        raise BardError(f"{name}: neither a folder nor the name of a model on the Hugging Face Hub") from None
    return spec
