"""The model manager: adds, downloads, selects and removes models, and selects the device or a server."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QLabel, QLineEdit, QTabWidget, QVBoxLayout, QWidget
from shiboken6 import isValid

from bard_desktop.common.formatting import format_byte_count
from bard_desktop.inference.platform_info import DEVICE_LABELS
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.dialogs.server_page import ServerPage
from bard_desktop.ui.services.model_service import ModelService
from bard_desktop.ui.services.worker import Job, Worker
from bard_desktop.ui.widgets.controls import create_button, create_muted_label, create_row_layout, set_accessible_text
from bard_desktop.ui.widgets.entry_list import EntryList
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box
from bard_desktop.ui.widgets.model_status_bar import (
    ModelStatusBar,
    format_download_progress,
    get_download_label,
    start_model_download,
)
lazy from bard_desktop.inference.catalog import ModelSpec
lazy from bard_desktop.inference.gpu_fit import estimate_gpu_memory, list_fitting_chat_models, measure_gpu_memory


class ModelsDialog(BaseDialog):
    def __init__(self, model_service: ModelService, parent: QWidget) -> None:
        super().__init__("Models", StandardButton.Close, parent)
        self.model_service, self.downloads = model_service, model_service.downloads
        self.specs: list[ModelSpec] = []
        self.gpu_memory = 0
        """In bytes. 0 until it is measured, and without a GPU."""
        self.lookup_worker = Worker("lookups", self)
        self.gpu_label = create_muted_label()
        self.server_page = ServerPage(model_service.loader, self.lookup_worker)
        self.model_list = EntryList("Models")
        self.use_button = create_button("Use", self._activate_selected_model, "Write with this model from now on")
        self.download_button = create_button("Download", self._toggle_download)
        self.remove_button = create_button(
            "Remove…", self._remove_model, "Free its disk space, or take your own model off the list"
        )
        self.name_field = QLineEdit(
            placeholderText="a Hugging Face name, such as owner/model, or a folder", maxLength=1000
        )
        set_accessible_text(self.name_field, "Another model", "Any causal language model with safetensors weights")
        self.add_model_button = create_button(
            "Add", self._add_model, "List it. Only its size is fetched until you choose Download."
        )
        self.browse_button = create_button(
            "Folder…", self._choose_directory, "Add a model from a folder on this computer"
        )
        self.device_box = QComboBox()
        for device_name, label in DEVICE_LABELS.items():
            self.device_box.addItem(label, device_name)
        self.device_box.setCurrentIndex(self.device_box.findData(model_service.loader.device_name))
        set_accessible_text(self.device_box, "Device", "Where the model runs. If a GPU fails, Bard uses the CPU.")
        device_label = QLabel("&Device")
        device_label.setBuddy(self.device_box)
        self.model_status_bar = ModelStatusBar(model_service, margin=0)
        self.model_status_bar.models_button.hide()

        action_layout = create_row_layout(self.use_button, self.download_button, self.remove_button)
        action_layout.addStretch()
        action_layout.addWidget(device_label)
        action_layout.addWidget(self.device_box)
        local_page = QWidget()
        local_layout = QVBoxLayout(local_page)
        local_layout.setContentsMargins(0, 10, 0, 0)
        local_layout.setSpacing(10)
        local_layout.addWidget(
            create_muted_label("A model is downloaded once, and then works offline. Your poems stay here.")
        )
        local_layout.addWidget(self.model_list, 1)
        local_layout.addWidget(self.gpu_label)
        local_layout.addLayout(action_layout)
        local_layout.addLayout(
            create_row_layout(self.name_field, self.add_model_button, self.browse_button, stretch=self.name_field)
        )
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.setAccessibleName("Where the model runs")
        self.tabs.addTab(local_page, "In &Bard")
        self.tabs.addTab(self.server_page, "On a &server")
        self.body_layout.addWidget(self.tabs, 1)
        self.body_layout.addWidget(self.model_status_bar)
        self.resize(640, 520)

        self.model_list.currentRowChanged.connect(self._update_buttons)
        self.model_list.entry_activated.connect(self.use_button.click)
        self.name_field.textChanged.connect(self._update_buttons)
        self.name_field.returnPressed.connect(self.add_model_button.click)
        self.device_box.currentIndexChanged.connect(
            lambda index: model_service.loader.set_device(self.device_box.itemData(index))
        )
        model_service.changed.connect(self._populate_list)
        self._populate_list()
        self.select_entry(model_service.loader.model_name)
        self.tabs.setCurrentWidget(self.server_page if model_service.loader.server else local_page)
        (self.server_page if model_service.loader.server else self).model_list.setFocus()
        self.finished.connect(self.lookup_worker.shut_down_thread)
        self.destroyed.connect(partial(Worker.shut_down_thread, self.lookup_worker))
        self.lookup_worker.submit_job(Job(lambda: measure_gpu_memory(), self._show_gpu_memory))

    def _show_gpu_memory(self, gpu_memory: int) -> None:
        self.gpu_memory = gpu_memory
        self.gpu_label.setText(
            f"This computer’s GPU has {format_byte_count(gpu_memory)} of memory."
            if gpu_memory
            else "No GPU was found. A larger model would be slow here; a server can run one compressed."
        )
        self._populate_list()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        # Enter in `name_field` adds the model, and must not also trigger Close.
        self.button_box.button(StandardButton.Close).setAutoDefault(False)
        self.button_box.button(StandardButton.Close).setDefault(False)

    @property
    def selected_spec(self) -> ModelSpec:
        return self.specs[max(self.model_list.currentRow(), 0)]

    def select_entry(self, name: str) -> None:
        """Select the model called `name`, or the first entry if there is none."""
        self.model_list.setCurrentRow(next((index for index, spec in enumerate(self.specs) if spec.name == name), 0))

    def _populate_list(self) -> None:
        self.specs = self.downloads.list_specs()
        if self.model_service.loader.spec and not any(map(self.model_service.loader.is_selected, self.specs)):
            self.specs.append(self.model_service.loader.spec)
        listed_names = {spec.name for spec in self.specs}
        self.specs += [spec for spec in list_fitting_chat_models(self.gpu_memory) if spec.name not in listed_names]
        self.model_list.set_entries([self._format_entry(spec) for spec in self.specs])
        self._update_buttons()

    def _format_entry(self, spec: ModelSpec) -> tuple[str, str]:
        """Return the list title and subtitle for `spec`."""
        status = format_download_progress(self.downloads) if self._is_downloading(spec) else spec.get_status()
        title = f"{spec.name}{'  ·  in use' * self.model_service.loader.is_active_local_model(spec)}"
        sentences = filter(None, [f"{status[0].upper()}{status[1:]}.", spec.description, self._describe_gpu_fit(spec)])
        return title, " ".join(sentences).replace("….", "…")

    def _describe_gpu_fit(self, spec: ModelSpec) -> str:
        if not (required_bytes := self.gpu_memory and estimate_gpu_memory(spec)):
            return ""
        if required_bytes <= self.gpu_memory:
            return "Fits the GPU."
        return f"Too large for the GPU: it needs about {format_byte_count(required_bytes)}."

    def _is_downloading(self, spec: ModelSpec) -> bool:
        return self.downloads.downloading_spec is not None and self.downloads.downloading_spec.name == spec.name

    def _update_buttons(self) -> None:
        spec, is_downloading = self.selected_spec, self._is_downloading(self.selected_spec)
        self.use_button.setEnabled(not self.model_service.loader.is_active_local_model(spec))
        self.download_button.setText(
            "Pause" if is_downloading else "Download" if spec.find_local_directory() else get_download_label(spec)
        )
        self.download_button.setAccessibleName(self.download_button.text())
        self.download_button.setEnabled(
            is_downloading or not (spec.find_local_directory() or self.downloads.downloading_spec)
        )
        self.remove_button.setEnabled(not is_downloading and (spec.is_removable or self._can_unregister_model(spec)))
        self.add_model_button.setEnabled(bool(self.name_field.text().strip()) and not self.downloads.downloading_spec)
        self.browse_button.setEnabled(not self.downloads.downloading_spec)

    def _can_unregister_model(self, spec: ModelSpec) -> bool:
        return spec.name in self.downloads.user_model_sizes and not self.model_service.loader.is_selected(spec)

    def _activate_selected_model(self) -> None:
        self.model_service.loader.select_model(self.selected_spec)

    def _toggle_download(self) -> None:
        if self._is_downloading(self.selected_spec):
            self.downloads.pause_download()
        else:
            start_model_download(self.model_service, self.selected_spec)

    def _remove_model(self) -> None:
        spec = self.selected_spec
        if not spec.is_removable:
            self.downloads.remove_user_model(spec)
            return
        question = f"Delete {spec.name} ({spec.get_status()}) from this computer? It can be downloaded again."
        loader, report_change = self.model_service.loader, self.model_service.changed.emit
        button_callbacks = {"&Delete": lambda: loader.remove_model(spec)}
        if spec.measure_converted_size():
            button_callbacks["Delete Only &Converted Weights"] = lambda: loader.remove_converted_weights(
                spec, report_change
            )
        show_confirmation_box(self, question, button_callbacks)

    def _add_model(self) -> None:
        self.model_service.messages.report_status("Looking for it…")
        self.downloads.add_user_model(self.name_field.text().strip(), self._handle_model_added)

    def _handle_model_added(self, spec: ModelSpec) -> None:
        """Select the new `spec`, unless the dialog was deleted during the lookup."""
        self.model_service.messages.report_status("")
        if isValid(self):
            self.name_field.clear()
            self.select_entry(spec.name)
            self.model_list.setFocus()

    def _choose_directory(self) -> None:
        dialog = QFileDialog(self, "Choose a Model’s Folder")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.name_field.setText)
        dialog.fileSelected.connect(self.add_model_button.click)
        dialog.open()
