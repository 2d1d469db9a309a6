"""Controls that draft, edit and clear the plan in the poem's brief."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QPlainTextEdit, QVBoxLayout, QWidget

from bard_desktop.generation.plan_layout import build_empty_plan_sections, build_plan_sections
from bard_desktop.generation.requests import GenerationOptions, PlanRequest
from bard_desktop.poem.model import MAX_PLAN_ITEM_COUNT, Poem
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.services.model_service import ModelService
from bard_desktop.ui.widgets.controls import (
    LinkButton,
    create_action_button,
    create_form_layout,
    create_muted_label,
    create_row_layout,
    set_accessible_text,
)

_MAX_VISIBLE_ROW_COUNT = 6


class PlanItemField(QPlainTextEdit):
    """A word-wrapping text field that resizes to its content. Enter moves the focus to the next widget."""

    def __init__(self) -> None:
        super().__init__(placeholderText="what happens here, and its things", tabChangesFocus=True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().documentLayout().documentSizeChanged.connect(self._update_height)
        self._update_height()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.focusNextChild()
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_height()

    def _update_height(self) -> None:
        # Qt wraps a block only on demand, and `lineCount` is out of date until then.
        self.blockBoundingRect(self.document().firstBlock())
        row_count = min(self.document().lineCount(), _MAX_VISIBLE_ROW_COUNT)
        margin = round(self.document().documentMargin()) + self.frameWidth() + 1
        self.setFixedHeight(row_count * self.fontMetrics().lineSpacing() + 2 * margin)


class PlanEditor(QWidget):
    """Shows a field for each item of the plan of `document`. `draft_action` must call `draft_plan`."""

    def __init__(
        self,
        document: PoemDocument,
        model_service: ModelService,
        get_options: Callable[[], GenerationOptions],
        draft_action: QAction,
    ) -> None:
        super().__init__()
        self.document, self._model_service, self._get_options = document, model_service, get_options
        self._previous_plans: list[tuple[str, ...]] = []
        """The plans that were redrafted or cleared, oldest first. The undo stack does not include the brief."""
        self.draft_button = create_action_button(draft_action, "Draft a plan", "Bard drafts what each stanza does")
        self.new_button = self._create_link("Write your own", "Start an empty plan", self._create_empty_plan)
        self.clear_button = self._create_link("Clear", "Write without a plan", lambda: self._replace_plan(()))
        self.restore_button = self._create_link("Previous", "Bring back the previous plan", self._restore_plan)
        button_layout = create_row_layout(self.draft_button, self.new_button, self.clear_button, self.restore_button)
        button_layout.addStretch(1)
        self._form = create_form_layout()
        self.labels = [create_muted_label() for _ in range(MAX_PLAN_ITEM_COUNT)]
        self.fields = [PlanItemField() for _ in self.labels]
        for item_index, (label, field) in enumerate(zip(self.labels, self.fields, strict=True)):
            label.setWordWrap(False)
            label.setMinimumWidth(0)
            self._form.addRow(label, field)
            field.textChanged.connect(partial(self._apply_field, item_index))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(button_layout)
        layout.addLayout(self._form)

        document.changed.connect(self._sync_from_document)
        document.poem_loaded.connect(self._clear_previous_plans)
        self._sync_from_document()

    @property
    def plan(self) -> tuple[str, ...]:
        return self.document.get_poem().brief.plan

    def draft_plan(self, on_finished: Callable[[], object] | None = None) -> bool:
        """Request a new plan, and return whether a model is available.

        If `on_finished` is given, the plan is optional: a failure is not reported, and `on_finished` is still called.
        """
        request = PlanRequest(self.document.get_poem(), self._get_options())
        on_plan = partial(self._accept_plan, request.poem, on_finished)
        return self._model_service.draft_plan("Drafting a plan", request, on_plan, is_optional=on_finished is not None)

    def _accept_plan(self, request_poem: Poem, on_finished: Callable[[], object] | None, plan: tuple[str, ...]) -> None:
        poem = self.document.get_poem()
        if (poem.brief, poem.form) != (request_poem.brief, request_poem.form):
            self._model_service.messages.report_status("The brief or the form changed, so Bard has dropped its plan.")
            return
        self._replace_plan(plan)
        if on_finished:
            on_finished()

    def _create_link(self, text: str, description: str, callback: Callable[[], object]) -> LinkButton:
        button = LinkButton(text)
        set_accessible_text(button, text, description)
        button.clicked.connect(lambda: callback())
        return button

    def _create_empty_plan(self) -> None:
        sections = build_empty_plan_sections(self.document.get_poem(), self.document.resolved_form)
        self._replace_plan(tuple(section.item for section in sections))
        self.fields[0].setFocus()

    def _replace_plan(self, plan: tuple[str, ...]) -> None:
        if any(map(str.strip, self.plan)):
            self._previous_plans.append(self.plan)
        self._set_plan(plan)

    def _restore_plan(self) -> None:
        """Restore the most recent previous plan, and move the current plan to the oldest position in the history."""
        plan = self._previous_plans.pop()
        if any(map(str.strip, self.plan)):
            self._previous_plans.insert(0, self.plan)
        self._set_plan(plan)

    def _clear_previous_plans(self) -> None:
        self._previous_plans.clear()
        self._sync_from_document()

    def _apply_field(self, item_index: int) -> None:
        self._set_plan((*self.plan[:item_index], self.fields[item_index].toPlainText(), *self.plan[item_index + 1 :]))

    def _set_plan(self, plan: tuple[str, ...]) -> None:
        self.document.set_brief(replace(self.document.get_poem().brief, plan=plan))

    def _sync_from_document(self) -> None:
        plan = self.plan
        sections = build_plan_sections(self.document.get_poem(), self.document.resolved_form, plan) if plan else ()
        for section, label, field in zip(sections, self.labels, self.fields, strict=False):
            label.setText(section.label)
            field.setAccessibleName(f"Plan for {section.label.lower()}")
            if field.toPlainText() != section.item:
                with QSignalBlocker(field):
                    field.setPlainText(section.item)
        for item_index in range(MAX_PLAN_ITEM_COUNT):
            if self._form.isRowVisible(item_index) != (item_index < len(plan)):
                self._form.setRowVisible(item_index, item_index < len(plan))
        self.draft_button.setText("Redraft the plan" if any(plan) else "Draft a plan")
        self.new_button.setHidden(bool(plan))
        self.clear_button.setHidden(not plan)
        self.restore_button.setHidden(not self._previous_plans)
