"""Selects, loads and unloads the model, and tracks its state."""

import logging
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from PySide6.QtCore import QObject, Signal

from bard_desktop.common.errors import BardError
from bard_desktop.generation.writer import Writer
from bard_desktop.inference.platform_info import DEVICE_LABELS
from bard_desktop.ui.services import engine_loader
from bard_desktop.ui.services.download_service import DownloadService, find_model_spec
from bard_desktop.ui.services.model_messages import ModelMessages
from bard_desktop.ui.services.server_settings import ServerChoice, read_server_choice, write_server_choice
from bard_desktop.ui.services.worker import Job, Worker
from bard_desktop.ui.settings import SettingKey, Settings
lazy from bard_desktop.engine import GenerationEngine
lazy from bard_desktop.inference.catalog import ModelSpec

logger = logging.getLogger(__name__)


class ModelState(Enum):
    OFF = auto()
    LOADING = auto()
    ABSENT = auto()
    FAILED = auto()
    READY = auto()


class ModelLoader(QObject):
    """Owns the writer of the selected model or server, which it loads and releases on `worker`."""

    changed = Signal()
    """Emitted when `state` or `spec` changes."""
    unloading = Signal()
    """Emitted before the engine is released, so that the jobs that use it can be cancelled."""

    def __init__(
        self, settings: Settings, worker: Worker, downloads: DownloadService, messages: ModelMessages, parent: QObject
    ) -> None:
        super().__init__(parent)
        self.state = ModelState.OFF
        self.spec: ModelSpec | None = None
        """None until the model name is resolved, and if it names a missing directory."""
        self.engine: GenerationEngine | None = None
        """Accessed only on the worker thread. With a `server`, it only mends near misses."""
        self.writer: Writer | None = None
        """`engine`, or the writer of `server`. Accessed only on the worker thread."""
        self.server = read_server_choice(settings)
        self._settings, self._worker, self._downloads, self._messages = settings, worker, downloads, messages
        self._load_job: Job | None = None
        downloads.downloaded.connect(lambda spec: self.load_model() if self.is_selected(spec) else None)

    @property
    def model_name(self) -> str:
        return self.spec.name if self.spec else self._settings.get_value(SettingKey.MODEL, "")

    @property
    def device_name(self) -> str:
        name = self._settings.get_value(SettingKey.DEVICE, "auto")
        return name if name in DEVICE_LABELS else "auto"

    def set_device(self, device_name: str) -> None:
        """Store `device_name`, and reload the model unless generation is disabled."""
        self._settings.setValue(SettingKey.DEVICE, device_name)
        self._reload_model_if_enabled()

    @property
    def last_server_url(self) -> str:
        return self._settings.get_value(SettingKey.SERVER_URL, "")

    @property
    def repairs_near_misses(self) -> bool:
        """Whether the selected model is loaded alongside `server`, if it is downloaded."""
        return self._settings.get_value(SettingKey.SERVER_REPAIR_ENABLED, True)

    def set_repair_enabled(self, enabled: bool) -> None:
        self._settings.setValue(SettingKey.SERVER_REPAIR_ENABLED, enabled)
        if self.server:
            self._reload_model_if_enabled()

    def _reload_model_if_enabled(self) -> None:
        if self.state is not ModelState.OFF:
            self.load_model()

    def is_selected(self, spec: ModelSpec | None) -> bool:
        return spec is not None and spec.name == self.model_name

    def is_active_local_model(self, spec: ModelSpec) -> bool:
        """Return whether `spec` is selected and `server` is None."""
        return self.is_selected(spec) and not self.server

    def select_model(self, spec: ModelSpec) -> None:
        self._settings.setValue(SettingKey.MODEL, spec.name)
        self.spec = spec
        self.select_server(None)

    def select_server(self, choice: ServerChoice | None) -> None:
        """Store `choice` as `server` and reload. If `choice` is None, generation uses the selected local model."""
        write_server_choice(self._settings, choice)
        self.server = choice
        self.load_model()

    def load_model(self) -> None:
        """Start loading the selected model. If it is not downloaded, `state` becomes ABSENT."""
        self._unload_model(ModelState.LOADING)
        name = self._settings.get_value(SettingKey.MODEL, "")
        work = partial(self._load_engine, name, self._downloads.user_model_sizes, self.device_name)
        if self.server:
            work = partial(self._load_server_writer, self.server, work if self.repairs_near_misses else None)
        self._load_job = self._worker.submit_job(Job(work, self._set_state, self._handle_progress, self._handle_error))

    def set_enabled(self, enabled: bool) -> None:
        """Load the model if `enabled`. Otherwise unload it, and pause any download."""
        if enabled:
            self.load_model()
        else:
            self._downloads.pause_download()
            self._unload_model(ModelState.OFF)

    def remove_model(self, spec: ModelSpec) -> None:
        """Delete the files of `spec`, after unloading it if it is selected."""
        if self.is_selected(spec):
            self._unload_model(ModelState.ABSENT)
        self._worker.submit_job(Job(spec.remove_download, on_error=self._messages.report_error))
        if self.is_selected(spec) and self.server:
            self.load_model()

    def remove_converted_weights(self, spec: ModelSpec, on_removed: Callable[[], object]) -> None:
        """Delete the converted weights of `spec`, which may stay loaded, and then call `on_removed`."""
        job = Job(spec.remove_converted_weights, on_result=lambda _: on_removed(), on_error=self._messages.report_error)
        self._worker.submit_job(job)

    def _unload_model(self, next_state: ModelState) -> None:
        self.unloading.emit()
        self._worker.cancel_job(self._load_job)
        if self.state in (ModelState.LOADING, ModelState.READY):
            self._worker.submit_job(Job(self._release_engine))
        self._messages.report_status("")
        self._set_state(next_state)

    def _release_engine(self) -> None:
        self.engine = self.writer = None

    def _load_engine(self, name: str, sizes: dict[str, int], device_name: str) -> ModelState:
        engine_loader.reduce_switch_interval()
        worker, spec = self._worker, find_model_spec(name, sizes)
        if spec is None:
            raise BardError(f"the model directory {name} no longer exists: choose another model")
        worker.report_progress(spec)
        if spec.find_local_directory() is None:
            return ModelState.ABSENT
        self.engine = engine_loader.load_engine(spec, worker.raise_if_cancelled, worker.report_progress, device_name)
        self.writer = self.engine
        return ModelState.READY

    def _load_server_writer(self, choice: ServerChoice, load_engine: Callable[[], object] | None) -> ModelState:
        """Create the writer for `choice`. The engine is optional, so a BardError from `load_engine` is a warning."""
        engine_loader.reduce_switch_interval()
        worker = self._worker
        try:
            if load_engine:
                load_engine()
        except BardError as error:
            worker.report_progress(f"Near misses will not be mended: {error}")
        self.writer = engine_loader.load_server_writer(
            choice, worker.raise_if_cancelled, worker.report_progress, self.engine
        )
        return ModelState.READY

    def _handle_progress(self, update: ModelSpec | str) -> None:
        if isinstance(update, str):
            self._messages.report_status(update)
        else:
            self.spec = update
            self.changed.emit()

    def _set_state(self, state: ModelState) -> None:
        logger.info("Model state changed from %s to %s", self.state.name, state.name)
        self.state = state
        self.changed.emit()

    def _handle_error(self, message: str) -> None:
        self._set_state(ModelState.FAILED)
        self._messages.report_error(message)
