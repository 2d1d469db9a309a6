"""The dialog that records or edits one submission: its venue, dates, response and accepted poems."""

from datetime import date
from typing import cast

from msgspec import structs
from PySide6.QtCore import QDate, Qt
from PySide6.QtWidgets import QComboBox, QCompleter, QDateEdit, QLineEdit, QListWidget, QListWidgetItem, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.library.submissions import Answer, Submission
from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.library.store import LibraryStore
from bard_desktop.ui.widgets.controls import create_form_layout, create_plain_label

ANSWER_LABELS = {
    Answer.PENDING: "No answer yet",
    Answer.ACCEPTED: "Accepted",
    Answer.DECLINED: "Declined",
    Answer.WITHDRAWN: "Withdrawn",
}
_MAX_WARNING_COUNT = 6


class SubmissionForm(BaseDialog):
    """Edits `submission`. Saving adds it to the log if `is_new`, and otherwise replaces it."""

    def __init__(self, store: LibraryStore, submission: Submission, is_new: bool, parent: QWidget) -> None:
        super().__init__("Submission", StandardButton.Save | StandardButton.Cancel, parent)
        self._store, self._submission, self._is_new = store, submission, is_new
        self.venue_field = QLineEdit(submission.venue, placeholderText="Magazine, press or competition")
        completer = QCompleter(sorted({other.venue for other in store.log.submissions}), self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.venue_field.setCompleter(completer)
        self.sent_field = _create_date_field(submission.sent_date)
        self.answered_field = _create_date_field(submission.answer_date or date.today())
        self.answer_box = QComboBox()
        self.answer_box.addItems(list(ANSWER_LABELS.values()))
        self.answer_box.setCurrentText(ANSWER_LABELS[submission.answer])
        self.accepted_list = QListWidget()
        self.accepted_list.setFixedHeight(110)
        for poem in submission.poems:
            is_checked = poem.accepted or len(submission.poems) == 1
            item = QListWidgetItem(poem.title, self.accepted_list)
            item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)
        self.note_field = QLineEdit(submission.note)
        self.message_label = create_plain_label()
        packet_label = create_plain_label(submission.packet_name)

        self._form = create_form_layout()
        self._form.addRow("Packet", packet_label)
        self._form.addRow("Sent &to", self.venue_field)
        self._form.addRow("Sent &on", self.sent_field)
        self._form.addRow("&Answer", self.answer_box)
        self._form.addRow("Answere&d on", self.answered_field)
        self._form.addRow("&Poems accepted", self.accepted_list)
        self._form.addRow("&Note", self.note_field)
        self.body_layout.addLayout(self._form)
        self.body_layout.addWidget(self.message_label)
        self.body_layout.addStretch()
        self.setMinimumWidth(460)
        self.venue_field.textChanged.connect(self._update_fields)
        self.answer_box.currentIndexChanged.connect(self._update_fields)
        self._update_fields()
        (self.venue_field if is_new else self.answer_box).setFocus()

    def accept(self) -> None:
        submission = self._build_submission()
        try:
            _validate_submission(submission)
            with self._store.update_log() as log:
                log.put_submission(submission, None if self._is_new else self._submission)
        except BardError as error:
            self.message_label.setText(str(error))
        else:
            super().accept()

    def _build_submission(self) -> Submission:
        answer = list(ANSWER_LABELS)[self.answer_box.currentIndex()]
        poems = (
            structs.replace(
                poem,
                accepted=answer is Answer.ACCEPTED
                and self.accepted_list.item(row).checkState() == Qt.CheckState.Checked,
            )
            for row, poem in enumerate(self._submission.poems)
        )
        return Submission(
            self._submission.packet_name,
            self.venue_field.text().strip(),
            cast(date, self.sent_field.date().toPython()),
            tuple(poems),
            answer,
            None if answer is Answer.PENDING else cast(date, self.answered_field.date().toPython()),
            self.note_field.text().strip(),
        )

    def _update_fields(self) -> None:
        submission = self._build_submission()
        self._form.setRowVisible(self.answered_field, submission.answer is not Answer.PENDING)
        self._form.setRowVisible(self.accepted_list, submission.answer is Answer.ACCEPTED)
        warnings = self._store.log.find_conflicts(submission) if self._is_new else []
        remainder = [f"…and {len(warnings) - _MAX_WARNING_COUNT} more."] * (len(warnings) > _MAX_WARNING_COUNT)
        self.message_label.setText("\n".join(warnings[:_MAX_WARNING_COUNT] + remainder))
        self.resize(self.width(), self.heightForWidth(self.width()))


def _validate_submission(submission: Submission) -> None:
    if not submission.venue:
        raise BardError("Enter where the packet was sent.")
    if submission.answer_date and submission.answer_date < submission.sent_date:
        raise BardError("The date of the answer is before the date of sending.")
    if submission.answer is Answer.ACCEPTED and not any(poem.accepted for poem in submission.poems):
        raise BardError("Tick the poems that were accepted.")


def _create_date_field(value: date) -> QDateEdit:
    field = QDateEdit(QDate(value.year, value.month, value.day))
    field.setCalendarPopup(True)
    field.setDisplayFormat("d MMM yyyy")
    return field
