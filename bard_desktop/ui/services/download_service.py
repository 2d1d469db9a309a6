"""Lists the selectable models, and downloads one at a time."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import JsonFormatError, decode_json, format_json
from bard_desktop.ui.services.worker import Job, Worker
from bard_desktop.ui.settings import SettingKey, Settings
lazy from bard_desktop.inference.catalog import ModelSpec, find_model, list_models
lazy from bard_desktop.inference.download import download_model, fetch_download_size


class DownloadService(QObject):
    """Runs downloads on a separate worker thread, so that network latency does not delay generation."""

    changed = Signal()
    failed = Signal(str)
    downloaded = Signal(object)

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker("downloads", self)
        self.worker.changed.connect(self.changed)
        self.byte_progress = (0, 0)
        """The downloaded and the total size, in bytes."""
        self._settings = settings
        self._download: tuple[ModelSpec, Job] | None = None

    @property
    def downloading_spec(self) -> ModelSpec | None:
        return self._download[0] if self._download and self.worker.is_active(self._download[1]) else None

    @property
    def user_model_sizes(self) -> dict[str, int]:
        """The download size in bytes of each user-added model, by name."""
        try:
            return decode_json(self._settings.get_value(SettingKey.USER_MODELS, "{}"), dict[str, int], lenient=True)
        except JsonFormatError:
            return {}

    def list_specs(self) -> list[ModelSpec]:
        sizes_by_name = [
            spec for name in self.user_model_sizes if (spec := find_model_spec(name, self.user_model_sizes))
        ]
        return list({spec.name: spec for spec in [*list_models(), *sizes_by_name]}.values())

    def add_user_model(self, name: str, on_added: Callable[[ModelSpec], object]) -> None:
        """Add the Hub repository or directory `name` to the list, and pass its spec to `on_added`.

        For a model that is not downloaded, only its size is requested.
        """

        def register_spec(spec: ModelSpec) -> None:
            if spec.name not in [known.name for known in self.list_specs()]:
                self._save_user_models(self.user_model_sizes | {spec.name: spec.download_bytes})
            on_added(spec)

        self.worker.submit_job(Job(lambda: _resolve_model_spec(name), register_spec, on_error=self.failed.emit))

    def remove_user_model(self, spec: ModelSpec) -> None:
        self._save_user_models({name: size for name, size in self.user_model_sizes.items() if name != spec.name})

    def start_download(self, spec: ModelSpec) -> None:
        self.pause_download()
        self.byte_progress = (0, 0)
        job = Job(
            lambda: self._download_model(spec),
            lambda _: self.downloaded.emit(spec),
            self._update_progress,
            self.failed.emit,
        )
        self._download = spec, job
        self.worker.submit_job(job)

    def pause_download(self) -> None:
        if self._download:
            self.worker.cancel_job(self._download[1])

    def _download_model(self, spec: ModelSpec) -> None:
        download_model(
            spec, lambda downloaded_bytes, total_bytes: self.worker.report_progress((downloaded_bytes, total_bytes))
        )

    def _update_progress(self, byte_progress: tuple[int, int]) -> None:
        self.byte_progress = byte_progress
        self.changed.emit()

    def _save_user_models(self, sizes_by_name: dict[str, int]) -> None:
        self._settings.setValue(SettingKey.USER_MODELS, format_json(sizes_by_name, ascii_only=True))
        self.changed.emit()


def find_model_spec(name: str, sizes: dict[str, int]) -> ModelSpec | None:
    """Return the spec for `name`, with its size from `sizes` if unknown, or None if its directory is missing."""
    try:
        spec = find_model(name)
    except BardError:
        return None
    return replace(spec, download_bytes=spec.download_bytes or sizes.get(name, 0))


def _resolve_model_spec(name: str) -> ModelSpec:
    spec = find_model(name)
    if spec.is_directory:
        directory = Path(spec.name).expanduser().resolve()
        if not ((directory / "config.json").is_file() and any(directory.glob("*.safetensors"))):
            raise BardError(
                f"{directory} holds no model: the directory must contain config.json and *.safetensors files"
            )
        return ModelSpec(str(directory))
    return spec if spec.find_local_directory() else replace(spec, download_bytes=fetch_download_size(spec))
