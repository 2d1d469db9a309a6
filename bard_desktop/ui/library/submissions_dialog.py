"""The dialog that lists saved packets and their submissions."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHeaderView, QLabel, QTreeWidget, QTreeWidgetItem, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_quantity
from bard_desktop.library.submissions import Answer, Packet, Submission, SubmittedPoem
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.library.packet_dialog import PacketDialog
from bard_desktop.ui.library.packets import PacketService
from bard_desktop.ui.library.poem_picker import PoemPicker
from bard_desktop.ui.library.submission_form import ANSWER_LABELS, SubmissionForm
from bard_desktop.ui.widgets.controls import create_button, create_plain_label, create_row_layout
from bard_desktop.ui.widgets.escaping import format_tooltip
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box


class SubmissionsDialog(BaseDialog):
    def __init__(self, service: PacketService, parent: QWidget) -> None:
        super().__init__("Submissions", StandardButton.Close, parent)
        self._service, self._store = service, service.store
        self._packets: list[Packet] = []
        self._submissions: list[Submission] = []
        self.exported_path: Path | None = None
        self.packet_table = _create_table("Packets", {"Packet": 190, "Layout": 210, "Poems": 0})
        self.submission_table = _create_table(
            "Submissions", {"Sent to": 190, "Sent": 100, "Answer": 180, "Packet": 130, "Poems": 0}
        )
        self.pdf_button = create_button("Export &PDF", partial(self._export_packet, ".pdf"))
        self.docx_button = create_button("Export &Word", partial(self._export_packet, ".docx"))
        self.record_button = create_button("&Record as Sent…", self._record_submission)
        self.edit_button = create_button("&Edit…", self._edit_packet)
        self.delete_button = create_button("&Delete…", lambda: self._confirm_removal(self._get_packet()))
        self.answer_button = create_button("Record the &Answer…", self._edit_submission)
        self.remove_button = create_button("Re&move…", lambda: self._confirm_removal(self._get_submission()))
        self.show_button = create_button("&Show the File", self._show_exported_file)
        self.show_button.hide()
        self.status_label = create_plain_label()
        self._packet_buttons = (
            self.edit_button,
            self.delete_button,
            self.pdf_button,
            self.docx_button,
            self.record_button,
        )
        self._build_layout()
        self.packet_table.itemActivated.connect(self._edit_packet)
        self.submission_table.itemActivated.connect(self._edit_submission)
        self._store.changed.connect(self._update_tables)
        self._store.reload_log()
        self._store.refresh_entries()
        self._update_tables()

    def _build_layout(self) -> None:
        packet_row = create_row_layout(create_button("&New Packet…", self._create_packet), *self._packet_buttons)
        packet_row.insertStretch(3)
        submission_row = create_row_layout(self.answer_button, self.remove_button)
        submission_row.addStretch()
        self.body_layout.addWidget(QLabel("<b>Packets</b>"))
        self.body_layout.addWidget(self.packet_table, 2)
        self.body_layout.addLayout(packet_row)
        self.body_layout.addLayout(create_row_layout(self.status_label, self.show_button, stretch=self.status_label))
        self.body_layout.addWidget(QLabel("<b>Sent</b>"))
        self.body_layout.addWidget(self.submission_table, 3)
        self.body_layout.addLayout(submission_row)
        self.resize(920, min(640, self.screen().availableSize().height() - 60))

    def _update_tables(self) -> None:
        log, previous_packets, previous_submissions = self._store.log, self._packets, self._submissions
        selected_packet, selected_submission = self._get_packet(), self._get_submission()
        self._packets = sorted(log.packets, key=lambda packet: packet.name.casefold())
        self._submissions = sorted(
            log.submissions, key=lambda item: (item.answer is Answer.PENDING, item.sent_date), reverse=True
        )
        _populate_table(
            self.packet_table,
            list(map(self._format_packet, self._packets)),
            _find_row_to_select(self._packets, previous_packets, selected_packet),
        )
        _populate_table(
            self.submission_table,
            list(map(_format_submission, self._submissions)),
            _find_row_to_select(self._submissions, previous_submissions, selected_submission),
        )
        for button in self._packet_buttons:
            button.setEnabled(bool(self._packets))
        for button in (self.answer_button, self.remove_button):
            button.setEnabled(bool(self._submissions))
        if self._store.log_error or not self._packets:
            self._show_status(self._store.log_error or "A packet is a list of poems, with their order and layout.")
        elif not previous_packets:
            self._show_status("")

    def _format_packet(self, packet: Packet) -> list[str]:
        store = self._store
        titles = (
            store.get_title(key) + " (missing)" * (store.is_loaded and key not in store.entries) for key in packet.keys
        )
        layout = packet.layout.capitalize() + ", blind" * packet.blind + ", collection" * bool(packet.collection_title)
        return [packet.name, layout, " · ".join(titles)]

    def _get_packet(self) -> Packet | None:
        row = self.packet_table.currentIndex().row()
        return self._packets[row] if row >= 0 else None

    def _get_submission(self) -> Submission | None:
        row = self.submission_table.currentIndex().row()
        return self._submissions[row] if row >= 0 else None

    def _create_packet(self) -> None:
        picker = PoemPicker("Choose the First Poem", self._store, self)
        picker.key_selected.connect(lambda key: PacketDialog.open_new_packet(self._service, [key], self))
        picker.open()

    def _edit_packet(self) -> None:
        if packet := self._get_packet():
            PacketDialog.open_saved_packet(self._service, packet, self)

    def _export_packet(self, suffix: str) -> None:
        if packet := self._get_packet():
            try:
                path = self._service.export_packet(packet, suffix)
            except BardError as error:
                self._show_status(f"Not exported. {error}")
            else:
                self._show_status(f"Exported to {path.relative_to(self._store.directory)} in the library folder.", path)

    def _show_exported_file(self) -> None:
        if self.exported_path:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.exported_path.parent)))

    def _record_submission(self) -> None:
        if packet := self._get_packet():
            poems = tuple(SubmittedPoem(key, self._store.get_title(key)) for key in packet.keys)
            SubmissionForm(self._store, Submission(packet.name, "", date.today(), poems), True, self).open()

    def _edit_submission(self) -> None:
        if submission := self._get_submission():
            SubmissionForm(self._store, submission, False, self).open()

    def _confirm_removal(self, record: Packet | Submission | None) -> None:
        if isinstance(record, Packet):
            question = f"Delete the packet “{record.name}”? Its poems and the record of its submissions are kept."
            show_confirmation_box(self, question, {"&Delete": partial(self._remove_record, record)})
        elif record:
            question = f"Remove the record of sending “{record.packet_name}” to {record.venue}?"
            show_confirmation_box(self, question, {"&Remove": partial(self._remove_record, record)})

    def _remove_record(self, record: Packet | Submission) -> None:
        try:
            with self._store.update_log() as log:
                log.remove_record(record)
        except BardError as error:
            self._show_status(str(error))

    def _show_status(self, message: str, exported_path: Path | None = None) -> None:
        self.exported_path = exported_path
        self.status_label.setText(message)
        self.show_button.setVisible(exported_path is not None)


def _create_table(name: str, column_widths: dict[str, int]) -> QTreeWidget:
    table = QTreeWidget()
    table.setAccessibleName(name)
    table.setRootIsDecorated(False)
    table.setHeaderLabels(list(column_widths))
    for column, width in enumerate(column_widths.values()):
        table.setColumnWidth(column, width)
    table.header().setSectionResizeMode(len(column_widths) - 1, QHeaderView.ResizeMode.Stretch)
    return table


def _populate_table(table: QTreeWidget, rows: Sequence[list[str]], current_row: int) -> None:
    table.clear()
    for row, texts in enumerate(rows):
        item = QTreeWidgetItem(table, texts)
        for column, text in enumerate(texts):
            item.setToolTip(column, format_tooltip(text))
        if row == current_row:
            table.setCurrentItem(item)


def _find_row_to_select[T](records: list[T], previous_records: list[T], selected_record: T | None) -> int:
    """Return the row of the first new or changed record, or else of `selected_record`, or else 0."""
    previous_set = set(previous_records)
    new_rows = (row for row, record in enumerate(records) if record not in previous_set)
    return next(new_rows, next((row for row, record in enumerate(records) if record == selected_record), 0))


def _format_submission(submission: Submission) -> list[str]:
    answer = ANSWER_LABELS[submission.answer]
    if submission.answer is Answer.PENDING:
        day_count = (date.today() - submission.sent_date).days
        answer = f"Out for {format_quantity(day_count, 'day')}" if day_count > 0 else answer
    elif submission.answer_date:
        answer += f", {_format_date(submission.answer_date)}"
    titles = " · ".join(poem.title + " (accepted)" * poem.accepted for poem in submission.poems)
    return [submission.venue, _format_date(submission.sent_date), answer, submission.packet_name, titles]


def _format_date(value: date) -> str:
    return f"{value.day} {value:%b %Y}"
