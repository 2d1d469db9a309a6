"""The model manager's page that connects to an OpenAI-compatible server and selects one of its models."""

from functools import partial

from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit, QVBoxLayout, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_quantity, format_sentence
from bard_desktop.remote.address import DEFAULT_SERVER_URLS, MAX_URL_LENGTH, ServerAddress, parse_server_address
from bard_desktop.ui.services.model_loader import ModelLoader
from bard_desktop.ui.services.server_settings import ServerChoice
from bard_desktop.ui.services.worker import Job, Worker
from bard_desktop.ui.widgets.controls import create_button, create_muted_label, create_row_layout, set_accessible_text
from bard_desktop.ui.widgets.entry_list import EntryList
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box
lazy from bard_desktop.remote.client import ServerClient

_INTRODUCTION = (
    "A larger model in Ollama, LM Studio or llama.cpp can write the lines, while Bard checks their meter and rhyme. "
    "Bard contacts a server only when you choose Connect or ask for lines."
)


class ServerPage(QWidget):
    def __init__(self, loader: ModelLoader, worker: Worker) -> None:
        """Create the page. `worker` runs the connection test, and must be shut down before the page is deleted."""
        super().__init__()
        self._loader, self._worker = loader, worker
        self._job: Job | None = None
        self._choices: list[ServerChoice] = [loader.server] if loader.server else []
        self.program_box = QComboBox()
        for program, url in (DEFAULT_SERVER_URLS | {"Other": ""}).items():
            self.program_box.addItem(program, url)
        set_accessible_text(self.program_box, "Program", "Fills in that program’s usual address")
        self.address_field = QLineEdit(placeholderText="http://127.0.0.1:port", maxLength=MAX_URL_LENGTH)
        set_accessible_text(self.address_field, "Server address", "An OpenAI-compatible endpoint")
        address_label = QLabel("&Address")
        address_label.setBuddy(self.address_field)
        self.connect_button = create_button("Connect", self._request_connection, "Test the server and list its models")
        self.message_label, self.model_list = create_muted_label(), EntryList("The server’s models")
        self.use_button = create_button("Use", self._activate_selected_model, "Write with this model from now on")
        self.repair_box = QCheckBox("&Mend near misses with Bard’s own model, if it is downloaded")
        self.repair_box.setChecked(loader.repairs_near_misses)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 10, 0, 0)
        layout.setSpacing(10)
        layout.addWidget(create_muted_label(_INTRODUCTION))
        address_widgets = (self.program_box, address_label, self.address_field, self.connect_button)
        layout.addLayout(create_row_layout(*address_widgets, stretch=self.address_field))
        layout.addWidget(self.message_label)
        layout.addWidget(self.model_list, 1)
        layout.addLayout(create_row_layout(self.use_button, self.repair_box, stretch=self.repair_box))

        self.address_field.setText(loader.last_server_url.removesuffix("/v1") or self.program_box.itemData(0))
        self._select_server_preset(self.address_field.text())
        self.program_box.activated.connect(lambda index: self.address_field.setText(self.program_box.itemData(index)))
        self.address_field.textChanged.connect(self._handle_address_change)
        self.address_field.returnPressed.connect(self.connect_button.click)
        self.model_list.currentRowChanged.connect(self._update_use_button)
        self.model_list.entry_activated.connect(self.use_button.click)
        self.repair_box.toggled.connect(loader.set_repair_enabled)
        loader.changed.connect(self._populate_list)
        self._show_choices(self._choices)

    def _select_server_preset(self, url: str) -> None:
        index = self.program_box.findData(url.strip())
        self.program_box.setCurrentIndex(index if index >= 0 else self.program_box.count() - 1)

    def _handle_address_change(self, url: str) -> None:
        self._worker.cancel_job(self._job)
        self._select_server_preset(url)
        self._show_choices([])

    def _request_connection(self) -> None:
        try:
            address = parse_server_address(self.address_field.text())
        except BardError as error:
            self._show_error(str(error))
            return
        server = self._loader.server
        if address.is_loopback or (server and server.is_host_confirmed and server.address.origin == address.origin):
            self._list_models(address)
        else:
            question = f"{address.disclosure}. Whoever runs that server can read and keep it."
            show_confirmation_box(
                self, question, {"&Send my poems there": partial(self._list_models, address)}, is_risky=True
            )

    def _list_models(self, address: ServerAddress) -> None:
        """Fetch the models at `address`, which must be loopback or confirmed."""
        worker = self._worker
        worker.cancel_job(self._job)
        self._show_choices([], f"Connecting to {address.origin}…")
        self._job = worker.submit_job(
            Job(
                lambda: ServerClient(address, True, worker.raise_if_cancelled).list_models(),
                partial(self._handle_model_list, address),
                on_error=self._show_error,
            )
        )

    def _handle_model_list(self, address: ServerAddress, is_relayed: dict[str, bool]) -> None:
        choices = [ServerChoice(address, name, not address.is_loopback) for name in is_relayed if not is_relayed[name]]
        message = f"Connected: {format_quantity(len(choices), 'model')}."
        if not choices:
            message = "Connected, but the server has no local chat model: download or load one in that program."
        if relayed_count := len(is_relayed) - len(choices):
            message += f" Left out: {format_quantity(relayed_count, 'model')} that it would relay to a cloud."
        self._show_choices(choices, message)
        self.model_list.setFocus()

    def _show_choices(self, choices: list[ServerChoice], message: str = "") -> None:
        self._choices = choices
        self.message_label.setText(format_sentence(message))
        self.message_label.setForegroundRole(QPalette.ColorRole.WindowText)
        self._populate_list()
        self.model_list.setCurrentRow(choices.index(self._loader.server) if self._loader.server in choices else 0)

    def _show_error(self, message: str) -> None:
        self._show_choices([], message)
        self.message_label.setForegroundRole(QPalette.ColorRole.BrightText)

    def _populate_list(self) -> None:
        server = self._loader.server
        self.model_list.set_entries(
            [(f"{choice.model_name}{'  ·  in use' * (choice == server)}", "") for choice in self._choices]
        )
        self._update_use_button()

    def _get_selected_choice(self) -> ServerChoice | None:
        row = self.model_list.currentRow()
        return self._choices[row] if 0 <= row < len(self._choices) else None

    def _update_use_button(self) -> None:
        self.use_button.setEnabled(self._get_selected_choice() not in (None, self._loader.server))

    def _activate_selected_model(self) -> None:
        if choice := self._get_selected_choice():
            self._loader.select_server(choice)
