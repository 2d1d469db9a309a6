"""Downloads a model into the Hugging Face cache. This is the only module that uses the network."""

import errno
import hashlib
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx2
import socksio
from filelock import FileLock, Timeout
from huggingface_hub import HfApi, constants, get_hf_file_metadata, get_session, hf_hub_download, hf_hub_url
from huggingface_hub.errors import (
    FileMetadataError,
    GatedRepoError,
    HfHubHTTPError,
    LocalEntryNotFoundError,
    OfflineModeIsEnabled,
    RepositoryNotFoundError,
)
from huggingface_hub.file_download import are_symlinks_supported
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, tqdm

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_byte_count
from bard_desktop.inference.catalog import OWNERSHIP_MARKER, ModelSpec
from bard_desktop.inference.weight_files import INDEX_FILE, WEIGHTS_FILE, parse_shard_names

ProgressCallback = Callable[[int, int], None]
"""Receives the downloaded and total byte counts (0 while unknown). Raising stops the download, which can be resumed."""

_SMALL_FILES = {
    "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json",
    "tokenizer.model", "special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt",
    "chat_template.jinja",
}  # fmt: skip
_SHA256_DIGITS = 64
_SECONDS_BETWEEN_REPORTS = 0.05
_HASH_CHUNK_BYTES = 2**23
_RETRY_DELAYS_SECONDS: tuple[float, ...] = (1, 2, 4, 8, 8)
_TRANSIENT_STATUS_CODES = {408, 429, 500, 502, 503, 504}


class _UnexpectedResponseError(Exception):
    """A successful response that is not the requested resource, such as a captive portal's login page."""


@dataclass(frozen=True)
class _RemoteFile:
    name: str
    url: str
    size: int
    blob: Path
    snapshot_path: Path

    @property
    def partial_path(self) -> Path:
        return self.blob.with_suffix(".partial")

    @property
    def fetched_bytes(self) -> int:
        return next(
            (path.stat().st_size for path in (self.snapshot_path, self.blob, self.partial_path) if path.exists()), 0
        )


def _open_session() -> None:
    try:
        get_session()
    except (ValueError, httpx2.InvalidURL) as error:
        # The URL is omitted, since it may contain a password.
        raise BardError(
            "the proxy URL in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY is invalid: "
            "expected http://, https://, socks5:// or socks5h://, then host:port"
        ) from error


@contextmanager
def _translate_errors(spec: ModelSpec) -> Iterator[None]:
    """Convert network, Hub and file system exceptions into a BardError that names `spec` and the cause."""
    interception_message = (
        f"{spec.name}: the response is not from the Hugging Face Hub; this network may require a browser login"
    )
    try:
        _open_session()
        yield
    except (_UnexpectedResponseError, FileMetadataError, httpx2.TooManyRedirects, httpx2.DecodingError) as error:
        raise BardError(interception_message) from error
    except (httpx2.ProxyError, socksio.SOCKSError) as error:
        raise BardError(f"{spec.name} is not downloaded, and the proxy failed ({error})") from error
    except GatedRepoError as error:
        raise BardError(f"{spec.name} is gated: accept its terms on the Hugging Face Hub and log in") from error
    except RepositoryNotFoundError as error:
        raise BardError(f"{spec.name}: no such folder, and no such model on the Hugging Face Hub") from error
    except HfHubHTTPError as error:
        if error.response.status_code == HTTPStatus.NETWORK_AUTHENTICATION_REQUIRED:
            raise BardError(interception_message) from error
        raise BardError(f"{spec.name}: the Hugging Face Hub refused it (HTTP {error.response.status_code})") from error
    except (httpx2.TransportError, OfflineModeIsEnabled, LocalEntryNotFoundError) as error:
        raise BardError(f"{spec.name} is not downloaded, and the Hugging Face Hub cannot be reached") from error
    except Timeout as error:
        raise BardError(f"{spec.name} is already being downloaded by another window") from error
    except OSError as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror or str(error)
        raise BardError(f"{spec.name} could not be downloaded to {spec.cache_directory}: {cause}") from error


def _call_with_retries[T](request: Callable[[], T], raise_if_cancelled: Callable[[], None]) -> T:
    """Repeat `request` after a transient HTTP status. The hub's own backoff cannot be cancelled."""
    for delay in _RETRY_DELAYS_SECONDS:
        try:
            return request()
        except HfHubHTTPError as error:
            if error.response.status_code not in _TRANSIENT_STATUS_CODES:
                raise
        deadline = time.monotonic() + delay
        while time.monotonic() < deadline:
            raise_if_cancelled()
            time.sleep(_SECONDS_BETWEEN_REPORTS)
    return request()


def _list_repository(spec: ModelSpec) -> set[str]:
    try:
        info = HfApi().model_info(spec.name, revision=spec.revision, timeout=constants.DEFAULT_REQUEST_TIMEOUT)
    except HfHubHTTPError, OfflineModeIsEnabled:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise _UnexpectedResponseError from error
    return {file.rfilename for file in info.siblings or []}


def _fetch_shard_names(spec: ModelSpec) -> list[str]:
    url, timeout = hf_hub_url(spec.name, INDEX_FILE, revision=spec.revision), constants.DEFAULT_REQUEST_TIMEOUT
    response = get_session().get(url, headers=build_hf_headers(), timeout=timeout, follow_redirects=True)
    hf_raise_for_status(response)
    try:
        return parse_shard_names(response.content)
    except ValueError as error:
        raise BardError(f"{spec.name}: {INDEX_FILE} is not a valid shard index") from error


def _fetch_metadata(spec: ModelSpec, name: str) -> _RemoteFile:
    url = hf_hub_url(spec.name, name, revision=spec.revision)
    metadata = get_hf_file_metadata(url)
    if not (metadata.etag and metadata.commit_hash and metadata.commit_hash.isalnum()):
        raise _UnexpectedResponseError
    blob = spec.cache_directory / "blobs" / Path(metadata.etag).name
    return _RemoteFile(
        name, url, metadata.size or 0, blob, spec.cache_directory / "snapshots" / metadata.commit_hash / name
    )


def _list_remote_files(spec: ModelSpec, raise_if_cancelled: Callable[[], None] = lambda: None) -> list[_RemoteFile]:
    repository_files = _call_with_retries(partial(_list_repository, spec), raise_if_cancelled)
    weight_names = [WEIGHTS_FILE]
    if WEIGHTS_FILE not in repository_files and INDEX_FILE in repository_files:
        weight_names = [*_call_with_retries(partial(_fetch_shard_names, spec), raise_if_cancelled), INDEX_FILE]
    valid_names = {name for name in repository_files if name.endswith(".safetensors") and Path(name).name == name}
    if not valid_names.issuperset(set(weight_names) - {INDEX_FILE}):
        raise BardError(f"{spec.name} has no safetensors weights, and Bard loads no other kind")
    # config.json is last, because its presence marks the download as complete.
    names = weight_names + sorted(_SMALL_FILES & repository_files, key=lambda name: (name == "config.json", name))
    return [_call_with_retries(partial(_fetch_metadata, spec, name), raise_if_cancelled) for name in names]


def fetch_download_size(spec: ModelSpec) -> int:
    """Return the download size of `spec` in bytes, querying the Hub unless the manifest specifies it."""
    with _translate_errors(spec):
        return spec.download_bytes or sum(file.size for file in _list_remote_files(spec))


def download_model(spec: ModelSpec, report_progress: ProgressCallback) -> Path:
    """Download or resume `spec`, and return its snapshot directory. Raises BardError on failure."""
    with _translate_errors(spec):
        files = _list_remote_files(spec, lambda: report_progress(0, 0))
        total_bytes = sum(file.size for file in files)
        is_new = not spec.cache_directory.exists()
        files[0].blob.parent.mkdir(parents=True, exist_ok=True)
        if is_new:
            (spec.cache_directory / OWNERSHIP_MARKER).touch()
        required_bytes, free_bytes = (
            total_bytes - sum(file.fetched_bytes for file in files),
            shutil.disk_usage(spec.cache_directory).free,
        )
        if required_bytes > free_bytes:
            raise BardError(
                f"{spec.name} needs {format_byte_count(required_bytes)} of disk space in "
                f"{spec.cache_directory.parent}, "
                f"and {format_byte_count(free_bytes)} is free"
            )

        last_report_time = 0.0

        def report_status() -> None:
            nonlocal last_report_time
            if time.monotonic() - last_report_time > _SECONDS_BETWEEN_REPORTS:
                last_report_time = time.monotonic()
                report_progress(sum(file.fetched_bytes for file in files), total_bytes)

        with FileLock(spec.cache_directory / "download.lock", timeout=0):
            for file in files:
                report_status()
                if file.name.endswith(".safetensors") and not file.snapshot_path.exists():
                    _store_weights(file, report_status)
                request = partial(
                    hf_hub_download,
                    spec.name,
                    file.name,
                    revision=spec.revision,
                    tqdm_class=_create_progress_bar_class(report_status),
                )
                _call_with_retries(request, report_status)
        report_progress(total_bytes, total_bytes)
        return files[-1].snapshot_path.parent


def _store_weights(file: _RemoteFile, report_status: Callable[[], None]) -> None:
    if not file.blob.exists():
        _download_file(file, report_status)
    # Without symlinks, the hub would copy an existing blob into the snapshot and keep both.
    if not are_symlinks_supported(constants.HF_HUB_CACHE) and not file.blob.is_symlink():
        file.snapshot_path.parent.mkdir(parents=True, exist_ok=True)
        file.blob.replace(file.snapshot_path)


def _create_progress_bar_class(report_status: Callable[[], None]) -> Any:
    class ProgressBar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

        def update(self, n: float | None = 1) -> None:
            report_status()

    return ProgressBar


def _download_file(file: _RemoteFile, report_status: Callable[[], None]) -> None:
    """Download `file` into the blob that `hf_hub_download` then links into the snapshot.

    `hf_hub_download` itself discards a partial file, and can be cancelled only every 10 MB.
    """
    while (initial_bytes := file.fetched_bytes) < file.size:
        try:
            _call_with_retries(partial(_fetch_remaining_bytes, file, report_status), report_status)
        except httpx2.TransportError:
            # Retry a dropped connection as long as each attempt receives data.
            if file.fetched_bytes <= initial_bytes:
                raise
        if file.fetched_bytes == initial_bytes:
            break
    if not _has_valid_checksum(file, report_status):
        file.partial_path.unlink(missing_ok=True)
        raise BardError(f"{file.name} was damaged on the way: download it again")
    file.partial_path.rename(file.blob)


def _fetch_remaining_bytes(file: _RemoteFile, report_status: Callable[[], None]) -> None:
    headers = build_hf_headers() | {"Range": f"bytes={file.fetched_bytes}-", "Accept-Encoding": "identity"}
    timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
    with get_session().stream("GET", file.url, headers=headers, timeout=timeout, follow_redirects=True) as response:
        hf_raise_for_status(response)
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise _UnexpectedResponseError
        # A server that ignores the Range header sends the file from offset 0.
        with file.partial_path.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as stream:
            for chunk in response.iter_bytes():
                stream.write(chunk)
                report_status()


def _has_valid_checksum(file: _RemoteFile, report_status: Callable[[], None]) -> bool:
    if file.fetched_bytes != file.size:
        return False
    digest = hashlib.sha256()
    with file.partial_path.open("rb") as stream:
        while block := stream.read(_HASH_CHUNK_BYTES):
            digest.update(block)
            report_status()
    return len(file.blob.name) != _SHA256_DIGITS or digest.hexdigest() == file.blob.name
