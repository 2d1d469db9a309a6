"""The form that imports the training poems for a new voice."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QFormLayout,
    QGroupBox,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
)

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_sentence
from bard_desktop.ui.widgets.controls import create_plain_label
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.importer import MIN_POEM_COUNT, SUFFIXES, ImportedPoems, import_poems
from bard_desktop.voices.store import MAX_NAME_LENGTH

_HELP_TEXT = f"At least {MIN_POEM_COUNT} poems, one to a file, or a tagged or JSONL collection. Thirty is a good start."


class VoiceSourcePicker(QGroupBox):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("New voice")
        self.poems: list[PoemRecord] = []
        """The selected author's poems. Empty if there are too few for a voice."""
        self._imported = ImportedPoems()
        self._executor = ThreadPoolExecutor(1)
        self._import_future: Future[ImportedPoems] | None = None
        self._poll_timer = QTimer(self, interval=50)
        self._poll_timer.timeout.connect(self._poll_import)

        self.name_field = QLineEdit(maxLength=MAX_NAME_LENGTH, placeholderText="As it will stand among the voices")
        self.name_field.textChanged.connect(self.changed)
        self.author_box = QComboBox()
        self.author_box.currentIndexChanged.connect(self._select_author_poems)
        self.status_label = create_plain_label(_HELP_TEXT)
        self.skipped_view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.skipped_view.setMaximumHeight(5 * self.fontMetrics().lineSpacing())
        button_layout = QHBoxLayout()
        for text, mode in (
            ("Choose a &Folder…", QFileDialog.FileMode.Directory),
            ("Choose F&iles…", QFileDialog.FileMode.ExistingFiles),
        ):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(lambda _=False, mode=mode: self._choose_paths(mode))
            button_layout.addWidget(button)
        button_layout.addStretch()
        self._form = QFormLayout(self)
        self._form.addRow("&Name", self.name_field)
        self._form.addRow("Poems", button_layout)
        self._form.addRow("&Author", self.author_box)
        self._form.addRow("", self.status_label)
        self._form.addRow("&Skipped", self.skipped_view)
        self.clear_fields()

    def clear_fields(self) -> None:
        self.name_field.clear()
        self._show_import(ImportedPoems(), _HELP_TEXT)

    def _choose_paths(self, mode: QFileDialog.FileMode) -> None:
        file_dialog = QFileDialog(self, "Poems for the voice")
        file_dialog.setFileMode(mode)
        if mode != QFileDialog.FileMode.Directory:
            file_dialog.setNameFilters([f"Poems ({' '.join(f'*{suffix}' for suffix in SUFFIXES)})", "All files (*)"])
        file_dialog.accepted.connect(lambda: self.import_paths([Path(name) for name in file_dialog.selectedFiles()]))
        file_dialog.finished.connect(file_dialog.deleteLater)
        file_dialog.open()

    def import_paths(self, paths: Sequence[Path]) -> None:
        """Import the poems at `paths` on a worker thread, because a directory can take seconds."""
        self._show_import(ImportedPoems(), "Reading…")
        self._import_future = self._executor.submit(import_poems, paths)
        self._poll_timer.start()

    def _poll_import(self) -> None:
        if self._import_future and self._import_future.done():
            self._poll_timer.stop()
            try:
                self._show_import(self._import_future.result())
            except BardError as error:
                self._show_import(ImportedPoems(), format_sentence(str(error)))

    def _show_import(self, imported: ImportedPoems, message: str = "") -> None:
        self._imported = imported
        self.author_box.clear()
        self.author_box.addItems(imported.authors)
        self.skipped_view.setPlainText("\n".join(imported.skipped))
        self._form.setRowVisible(self.author_box, len(imported.authors) > 1)
        self._form.setRowVisible(self.skipped_view, bool(imported.skipped))
        self._select_author_poems()
        if message:
            self.status_label.setText(message)

    def _select_author_poems(self) -> None:
        try:
            self.poems = self._imported.select_by_author(self.author_box.currentText())
            self.status_label.setText(f"{len(self.poems)} poems.")
        except BardError as error:
            self.poems = []
            self.status_label.setText(format_sentence(str(error)))
        self.changed.emit()
