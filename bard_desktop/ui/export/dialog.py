"""The export dialog: previews a layout, then saves, copies or prints it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QGridLayout,
    QLabel,
    QPlainTextEdit,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_quantity
from bard_desktop.poem.export.document import ExportDocument
from bard_desktop.poem.export.options import ExportOptions, Layout, save_export_options
from bard_desktop.poem.export.text import render_text
from bard_desktop.poem.io.loader import SUPPORTED_SUFFIXES, read_poems
from bard_desktop.poem.model import Poem
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.ui.export.options_form import OptionsForm, PoemList
from bard_desktop.ui.export.page_layout import lay_out_pages
from bard_desktop.ui.export.pdf import get_page_size, paint_pages, select_printed_pages
from bard_desktop.ui.export.preview import PagePreview
from bard_desktop.ui.export.writer import (
    FORMAT_LABELS,
    ExportEntry,
    build_document,
    load_default_options,
    resolve_punctuation,
    suggest_file_stem,
    write_export,
)
from bard_desktop.ui.settings import SettingKey, Settings


class ExportDialog(QDialog):
    """A dialog that is shown with `open()`. `path` is the source file of `poem`, which an export never overwrites.

    If `options` is given, it overrides both `layout` and the stored options.
    """

    def __init__(
        self,
        poem: Poem,
        pronouncer: Pronouncer,
        parent: QWidget | None = None,
        path: Path | None = None,
        layout: Layout = Layout.READING,
        *,
        options: ExportOptions | None = None,
        suffix: str = ".pdf",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.document: ExportDocument | None = None
        self.saved_path: Path | None = None
        self._pronouncer, self._remembers_options = pronouncer, options is None
        self._source_paths = [path] if path else []

        self.options_form = OptionsForm(options or _load_initial_options(layout), suffix)
        self.poem_list = PoemList(ExportEntry(poem, path))
        self.page_preview = PagePreview()
        self.text_preview = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text_preview.setAccessibleName("Preview of the text")
        self.text_preview.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text_preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.status_label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.copy_button = buttons.addButton("C&opy as Text", QDialogButtonBox.ButtonRole.ActionRole)
        self.print_button = buttons.addButton("&Print…", QDialogButtonBox.ButtonRole.ActionRole)
        self.save_button = buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        self._preview_stack = QStackedWidget()
        self._build_layout(buttons)

        # Debounce, so that typing in a field does not lay out a long poem on every keystroke.
        self._refresh_timer = QTimer(self, singleShot=True, interval=60)
        self._refresh_timer.timeout.connect(self._refresh_preview)
        self.options_form.changed.connect(self._refresh_timer.start)
        self.poem_list.changed.connect(self._refresh_preview)
        self.poem_list.add_button.clicked.connect(self.choose_poems)
        self.copy_button.clicked.connect(self.copy_text)
        self.print_button.clicked.connect(self.choose_printer)
        self.save_button.clicked.connect(self._choose_file)
        buttons.rejected.connect(self.reject)
        self._refresh_preview()

    def _build_layout(self, buttons: QDialogButtonBox) -> None:
        self._preview_stack.addWidget(self.page_preview)
        self._preview_stack.addWidget(self.text_preview)
        list_label = QLabel("Poe&ms")
        list_label.setBuddy(self.poem_list)
        self.side_layout = QVBoxLayout()
        self.side_layout.addWidget(self.options_form)
        self.side_layout.addSpacing(12)
        self.side_layout.addWidget(list_label)
        self.side_layout.addWidget(self.poem_list, 1)
        grid = QGridLayout(self)
        grid.setSpacing(12)
        grid.addLayout(self.side_layout, 0, 0)
        grid.addWidget(self._preview_stack, 0, 1)
        grid.addWidget(self.status_label, 1, 0, 1, 2)
        grid.addWidget(buttons, 2, 0, 1, 2)
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(0, 1)
        self.save_button.setDefault(True)
        self.options_form.layout_box.setFocus()
        self.resize(980, min(860, self.screen().availableGeometry().height() - 60))

    def add_poems(self, paths: Sequence[str | Path]) -> None:
        entries, error_messages = [], []
        for path in map(Path, paths):
            try:
                entries += [ExportEntry(poem, path) for poem in read_poems(path)]
            except BardError as error:
                error_messages.append(str(error))
        self.add_entries(entries)
        self.show_read_errors(error_messages)

    def add_entries(self, entries: Sequence[ExportEntry]) -> None:
        self._source_paths += [entry.path for entry in entries if entry.path]
        if entries:
            self.poem_list.add_entries(list(entries))

    def show_read_errors(self, messages: Sequence[str]) -> None:
        """Show the first three of `messages`, if there are any."""
        if messages:
            self.show_error("\n".join(messages[:3]) + f"\n…and {len(messages) - 3} more." * (len(messages) > 3))

    def save_to_path(self, path: str | Path) -> None:
        if document := self._get_current_document():
            try:
                write_export(document, Path(path), self._source_paths)
            except BardError as error:
                self.show_error(str(error))
            else:
                self.saved_path = Path(path)
                self.accept()

    def copy_text(self) -> None:
        if document := self._get_current_document():
            QGuiApplication.clipboard().setText(render_text(document))
            self.show_status("Copied to the clipboard.")

    def choose_printer(self) -> None:
        if document := self._get_current_document():
            printer = QPrinter(QPrinter.PrinterMode.HighResolution)
            printer.setPageSize(get_page_size(document.options.paper))
            printer.setDocName(document.title)
            dialog = QPrintDialog(printer, self)
            dialog.setMinMax(1, len(self.page_preview.pages))
            dialog.accepted.connect(lambda: self.print_pages(printer))
            QDialog.open(dialog)  # QPrintDialog hides the overload without a slot argument.

    def print_pages(self, printer: QPrinter) -> None:
        if document := self._get_current_document():
            pages = select_printed_pages(self.page_preview.pages, printer)
            printer.setFullPage(True)
            try:
                paint_pages(pages, document.options.paper, printer)
            except BardError as error:
                self.show_error(str(error))
            else:
                self.show_status(f"Sent {format_quantity(len(pages), 'page')} to the printer.")

    def done(self, result: int) -> None:
        with suppress(BardError):  # A failure to save the options must not prevent closing.
            if self._remembers_options:
                save_export_options(self.options_form.get_options())
        super().done(result)

    def _get_current_document(self) -> ExportDocument | None:
        """Return the document for the current options, first running any pending refresh. None if it is invalid."""
        if self._refresh_timer.isActive():
            self._refresh_preview()
        return self.document

    def _refresh_preview(self) -> None:
        self._refresh_timer.stop()
        suffix = self.options_form.suffix
        options, is_plain_text = resolve_punctuation(self.options_form.get_options(), suffix), suffix == ".txt"
        try:
            self.document = build_document(self.poem_list.entries, options, self._pronouncer)
        except BardError as error:
            self.document = None
            self.show_error(str(error))
        self.page_preview.show_pages(lay_out_pages(self.document) if self.document else (), options.paper)
        self.text_preview.setPlainText(render_text(self.document) if self.document and is_plain_text else "")
        self._preview_stack.setCurrentWidget(self.text_preview if is_plain_text else self.page_preview)
        for button in (self.copy_button, self.print_button, self.save_button):
            button.setEnabled(self.document is not None)
        if self.document:
            self.show_status(self._format_summary(self.document))

    def _format_summary(self, document: ExportDocument) -> str:
        summary = format_quantity(len(document.poem_exports), "poem")
        if self.options_form.suffix != ".txt":
            summary += f" on {format_quantity(len(self.page_preview.pages), 'page')}"
        if self.options_form.suffix == ".docx":
            summary += ". A word processor will use its own type and page breaks"
        if document.options.layout is Layout.MANUSCRIPT and not document.options.blind and not document.author:
            summary += ". Give your name, or choose Blind"
        return summary + "."

    def show_status(self, message: str) -> None:
        self.status_label.setStyleSheet("")
        self.status_label.setText(message)

    def show_error(self, message: str) -> None:
        self.status_label.setStyleSheet("font-weight: bold")
        self.status_label.setText(message)

    def _get_default_directory(self) -> Path:
        return self._source_paths[-1].parent if self._source_paths else Path.home()

    def choose_poems(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in SUPPORTED_SUFFIXES)
        dialog = QFileDialog(
            self, "Add Poems", str(self._get_default_directory()), f"Poems ({patterns});;All files (*)"
        )
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(self.add_poems)
        dialog.open()

    def _choose_file(self) -> None:
        if document := self._get_current_document():
            suffix = self.options_form.suffix
            dialog = QFileDialog(
                self, "Export", str(self._get_default_directory()), f"{FORMAT_LABELS[suffix]} (*{suffix})"
            )
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix(suffix)
            dialog.selectFile(suggest_file_stem(document) + suffix)
            dialog.fileSelected.connect(self.save_to_path)
            dialog.open()


def _load_initial_options(layout: Layout) -> ExportOptions:
    """Return the stored export options with `layout` applied. The name defaults to the default byline."""
    options = load_default_options()
    return replace(options, layout=layout, name=options.name or Settings().get_value(SettingKey.POET_NAME, ""))
