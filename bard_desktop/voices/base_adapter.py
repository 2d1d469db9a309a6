"""Digests that identify the base adapter: the bundled adapter on top of which a voice's adapter was trained."""

import hashlib
from functools import cache
from pathlib import Path

from bard_desktop.common.atomic_write import write_atomically
from bard_desktop.common.errors import BardError
lazy from bard_desktop.inference.catalog import ModelSpec

_DIGEST_FILE = "base-adapter.sha256"


@cache
def _hash_file(path: Path, modification_time_ns: int) -> str:
    """Return the SHA-256 of `path`. `modification_time_ns` is only part of the cache key."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def compute_base_digest(spec: ModelSpec) -> str:
    """Return the SHA-256 of the bundled adapter's weights for `spec`, or "" if the model has no bundled adapter."""
    if spec.adapter_directory is None:
        return ""
    path = spec.adapter_directory / "adapter_model.safetensors"
    try:
        return _hash_file(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise BardError(f"{path} cannot be read ({error.strerror}): install Bard again") from error


def write_base_digest(directory: Path, base_digest: str) -> None:
    """Store `base_digest` in `directory`, to identify the base adapter that was used to train its contents."""
    write_atomically(directory / _DIGEST_FILE, f"{base_digest}\n".encode())


def has_base_digest(directory: Path, base_digest: str) -> bool:
    """Return whether the digest stored in `directory` is `base_digest`. A missing digest is treated as empty."""
    try:
        return (directory / _DIGEST_FILE).read_bytes().strip() == base_digest.encode()
    except OSError:
        return not base_digest
