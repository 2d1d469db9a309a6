"""The status bar below a panel: the model's state, its last message and one context-dependent action."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QProgressBar, QVBoxLayout

from bard_desktop.common.formatting import format_byte_count
from bard_desktop.ui.services.download_service import DownloadService
from bard_desktop.ui.services.model_loader import ModelState
from bard_desktop.ui.services.model_service import ModelService
from bard_desktop.ui.widgets.controls import create_button, create_muted_label, create_row_layout
lazy from bard_desktop.inference.catalog import ModelSpec

_PROGRESS_STEP_COUNT = 1000
_STYLE_SHEET = """
#modelBar { border-top: 1px solid palette(mid); }
QProgressBar { border: none; border-radius: 2px; background: palette(mid); }
QProgressBar::chunk { border-radius: 2px; background: palette(link); }
"""


class ModelStatusBar(QFrame):
    models_requested = Signal()

    def __init__(self, model_service: ModelService, margin: int = 14) -> None:
        super().__init__()
        self.setObjectName("modelBar")
        self.model_service = model_service
        self.setAccessibleName("The model")
        self.setStyleSheet(_STYLE_SHEET)
        self.message_label, self.status_label = create_muted_label(), create_muted_label()
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setFixedHeight(4)
        size_policy = self.progress_bar.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)
        self.progress_bar.setSizePolicy(size_policy)
        self.progress_bar.setAccessibleName("Progress")
        self._action_callback: Callable[[], object] | None = None
        self.action_button = create_button("", lambda: self._action_callback and self._action_callback())
        self.models_button = create_button("Models…", self.models_requested.emit, "Choose, download or remove a model")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(margin, 0, margin, 8)
        layout.setSpacing(6)
        layout.addWidget(self.progress_bar)
        layout.addWidget(self.message_label)
        layout.addLayout(
            create_row_layout(self.status_label, self.action_button, self.models_button, stretch=self.status_label)
        )
        model_service.changed.connect(self._update_status)
        model_service.messages.reported.connect(self._show_message)
        self._show_message("", False)
        self._update_status()

    def _show_message(self, message: str, is_error: bool) -> None:
        self.message_label.setText(message)
        self.message_label.setForegroundRole(
            QPalette.ColorRole.BrightText if is_error else QPalette.ColorRole.WindowText
        )
        self.message_label.setVisible(bool(message))

    def _update_status(self) -> None:
        model_service, downloads = self.model_service, self.model_service.downloads
        status, action_label, self._action_callback = self._get_status_and_action()
        self.status_label.setText(status)
        self.action_button.setText(action_label)
        self.action_button.setAccessibleName(action_label)
        self.action_button.setVisible(bool(action_label))
        downloaded_bytes, total_bytes = (0, 0) if model_service.task_label else downloads.byte_progress
        self.progress_bar.setVisible(bool(model_service.task_label or downloads.downloading_spec))
        self.progress_bar.setMaximum(_PROGRESS_STEP_COUNT if total_bytes else 0)
        self.progress_bar.setValue(_PROGRESS_STEP_COUNT * downloaded_bytes // max(total_bytes, 1))

    def _get_status_and_action(self) -> tuple[str, str, Callable[[], object] | None]:
        """Return the status text, the action button's label ("" hides it) and its callback."""
        model_service, spec = self.model_service, self.model_service.loader.spec
        server = model_service.loader.server
        name = server.label if server else get_short_name(spec) if spec else "the model"
        if model_service.task_label:
            suffix = ", once the model is loaded" if model_service.loader.state is ModelState.LOADING else ""
            return (
                f"{model_service.task_label}{suffix}…",
                "Stop",
                model_service.cancel_request,
            )
        if model_service.downloads.downloading_spec:
            return format_download_progress(model_service.downloads), "Pause", model_service.downloads.pause_download
        if spec and model_service.loader.state is ModelState.ABSENT:
            status = f"Suggestions need {name}: {spec.get_status()}."
            return status, get_download_label(spec), lambda: start_model_download(model_service, spec)
        if model_service.loader.state is ModelState.FAILED:
            return "The model is not loaded.", "Try again", model_service.loader.load_model
        if server:
            is_loading = model_service.loader.state is ModelState.LOADING
            return f"Preparing for {name}…" if is_loading else f"Writing with {name}.", "", None
        return f"Loading {name}…" if model_service.loader.state is ModelState.LOADING else f"{name} is ready.", "", None


def get_short_name(spec: ModelSpec) -> str:
    return spec.name.replace("\\", "/").rstrip("/").rpartition("/")[2]


def get_download_label(spec: ModelSpec) -> str:
    return "Resume" if spec.measure_disk_usage() else "Download"


def start_model_download(model_service: ModelService, spec: ModelSpec) -> None:
    model_service.messages.report_status("")
    model_service.downloads.start_download(spec)


def format_download_progress(downloads: DownloadService) -> str:
    downloaded_bytes, total_bytes = downloads.byte_progress
    name = get_short_name(downloads.downloading_spec) if downloads.downloading_spec else ""
    if not total_bytes:
        return f"Downloading {name}…"
    return f"Downloading {name}: {format_byte_count(downloaded_bytes)} of {format_byte_count(total_bytes)}"
