"""The Line panel: requests candidates for the caret's row, and previews the selected one in the editor."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QShowEvent
from PySide6.QtWidgets import QApplication, QMenu, QPushButton, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_sentence
from bard_desktop.generation.requests import Candidate, GenerationOptions, LineRequest
from bard_desktop.ui.dialogs.templates import TemplateDialog
from bard_desktop.ui.panels.base import BasePanel, PanelContext
from bard_desktop.ui.panels.line.request_draft import ConstraintKind, RequestMode, describe_request
from bard_desktop.ui.panels.line.request_form import RequestForm
from bard_desktop.ui.panels.line.results_view import ResultsView
from bard_desktop.ui.panels.line.suggestions import SuggestionSet
from bard_desktop.ui.services.model_service import ModelService
from bard_desktop.ui.widgets.controls import (
    LinkButton,
    create_action_button,
    create_button,
    create_muted_label,
    create_row_layout,
    set_accessible_text,
)
from bard_desktop.ui.widgets.model_status_bar import ModelStatusBar
from bard_desktop.voices.registry import DEFAULT_VOICE

_MAX_EXCLUDED_LINES = 64
"""Each excluded line widens the search, so only this many of the most recent are excluded."""
_MODE_ACTIONS = {
    RequestMode.MEND: ("&Mend This Line", "Ctrl+M"),
    RequestMode.NEW_TEMPLATE: ("Suggest in &New Grammar", "Ctrl+Shift+G"),
    RequestMode.PAIR: ("Rewrite Both &Rhyming Lines", "Ctrl+Shift+M"),
}


class LinePanel(BasePanel):
    brief_requested = Signal()
    """Emitted when the user asks to change the voice or the theme."""
    candidate_count = LineRequest.count

    def __init__(
        self, context: PanelContext, model_service: ModelService, get_options: Callable[[], GenerationOptions]
    ) -> None:
        super().__init__(context)
        self.model_status_bar = ModelStatusBar(model_service)
        self.model_service, self._get_options = model_service, get_options
        self._pending_suggestions: SuggestionSet | None = None
        """The set of the active request, until its first candidates arrive."""
        self._typing_target: QWidget = context.editor
        self.form, self.results = RequestForm(self.document), ResultsView(self.document)
        self.description_label, self._keys_label = create_muted_label(), create_muted_label()
        self.brief_button = LinkButton()
        self._create_actions()
        self._build_layout()

        self.results.candidate_list.installEventFilter(self)
        self.results.candidate_activated.connect(self.apply_candidate)
        self.form.submitted.connect(self.suggest_lines)
        self.form.constraint_bar.template_requested.connect(self.choose_template)
        self.brief_button.clicked.connect(self.brief_requested)
        self.document.poem_loaded.connect(self._reset_panel)
        model_service.changed.connect(self._sync_request_state)
        for signal in (
            self.results.selection_changed,
            self.form.changed,
            self.document.changed,
            self.document.cursor_moved,
        ):
            signal.connect(self._update_controls)
        if isinstance(application := QApplication.instance(), QApplication):
            application.focusChanged.connect(self._handle_focus_change)
        self._update_controls()

    @property
    def suggestions(self) -> SuggestionSet | None:
        return self.results.suggestions

    def build_request(self, mode: RequestMode = RequestMode.AUTOMATIC, like: str = "") -> LineRequest:
        """Return the request for the caret's row. Raises `BardError` if that row cannot have suggestions."""
        request = self.form.draft.build_request(self.document, self._get_options(), self.candidate_count, mode, like)
        previous = self.suggestions
        if not previous or previous.current_row_index != request.row:
            return request
        # Only a repeated or similar-lines request excludes earlier candidates. They may be valid for a new one.
        is_repeated = (
            replace(previous.request, poem=request.poem, seen=()) == request
            and previous.original_reference.text == self.document.texts[request.row]
        )
        if not (like or is_repeated):
            return request
        excluded_lines = (*previous.request.seen, *(candidate.text for candidate in previous.candidates))
        return replace(request, seen=excluded_lines[-_MAX_EXCLUDED_LINES:])

    def suggest_lines(self, mode: RequestMode = RequestMode.AUTOMATIC, like: str = "") -> None:
        self.context.show_panel(self)
        if self.form.constraint_bar.field.hasFocus():
            self.form.instruction_field.setFocus()
        try:
            request = self.build_request(mode, like)
        except BardError as error:
            self.model_service.messages.report_error(str(error))
            return
        suggestions = SuggestionSet(self.document, request, self._get_options)
        task_label = "Mending" if request.mend else "Finding words" if request.replace_span else "Finding lines"
        on_candidates = partial(self._receive_candidates, suggestions, self._get_interaction_state())
        if self.model_service.suggest_lines(task_label, request, on_candidates):
            self._pending_suggestions = suggestions
            self._update_controls()

    def apply_candidate(self) -> None:
        """Apply the selected candidate to the poem, or report an error if the suggestions are stale."""
        suggestions, candidate = self.suggestions, self.results.candidate
        if not (suggestions and candidate):
            return
        if not suggestions.apply_candidate(candidate):
            self.model_service.messages.report_error(
                "the line was edited or locked, or its rhyme, form or options changed: ask again"
            )
            return
        if self._pending_suggestions:
            self.model_service.cancel_request()
        self.model_service.messages.report_status("")
        self.document.move_to_row(suggestions.current_row_index or 0)
        self.context.editor.setFocus()
        self.form.reset_fields()

    def choose_template(self) -> None:
        constraint_bar, candidate = self.form.constraint_bar, self.results.candidate
        pattern = constraint_bar.values.get(ConstraintKind.TEMPLATE) or (candidate and candidate.template) or ""
        dialog = TemplateDialog(pattern, self.document.texts[self.document.get_caret_span()[0]], self.window())
        dialog.template_selected.connect(partial(constraint_bar.set_constraint, ConstraintKind.TEMPLATE))
        dialog.accepted.connect(self.suggest_lines)
        dialog.open()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Forward text key events from the list to the previously focused widget, so that no input is lost."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            is_typing = event.text().isprintable() and event.text() and not event.matches(QKeySequence.StandardKey.Copy)
            if is_typing or event.key() == Qt.Key.Key_Backspace:
                target = self._typing_target
                target.setFocus()
                QApplication.sendEvent(target, event)
                return True
        return False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and self.form.instruction_field.hasFocus():
            self.results.candidate_list.setFocus()
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.document.preview.set_text(None)

    def showEvent(self, event: QShowEvent) -> None:
        """Check whether the candidates are stale, because generation options can be changed in other tabs."""
        super().showEvent(event)
        self._update_controls()

    def _create_actions(self) -> None:
        suggest_action = self.add_menu_action("&Suggest", self.suggest_lines, "Ctrl+G")
        self.add_menu_action("Say &What the Line Should Do", self._focus_instruction_field, "Ctrl+Alt+G")
        mode_menu = QMenu(self)
        for mode, (label, keys) in _MODE_ACTIONS.items():
            mode_menu.addAction(self.add_menu_action(label, partial(self.suggest_lines, mode), keys))
        self._similar_action = self.add_menu_action("More Li&ke This", self._request_similar_lines, "Ctrl+R")
        self._star_action = self.add_menu_action("St&ar the Suggestion", self._toggle_star, "Ctrl+8")
        self.add_menu_action("Choose a &Template…", self.choose_template)
        self.suggest_button = create_action_button(suggest_action, "Suggest", "For the cursor’s line, or the selection")
        self.suggest_button.setObjectName("primary")
        self.mode_button = QPushButton()
        self.mode_button.setObjectName("dropdown")
        set_accessible_text(self.mode_button, "Other requests", "Mend, new grammar, or both rhyming lines")
        self.mode_button.setMenu(mode_menu)
        self.use_button = create_button("Use", self.apply_candidate, "Put this line in the poem (Enter)")
        self.similar_button = create_action_button(
            self._similar_action, "More like this", "Lines that keep a part of this one"
        )
        self.star_button = create_action_button(self._star_action, "Star", "Keep it among the line’s versions")

    def _build_layout(self) -> None:
        self.description_label.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        suggest_layout = create_row_layout(
            self.description_label, self.suggest_button, self.mode_button, stretch=self.description_label
        )
        button_layout = create_row_layout(self.use_button, self.similar_button, self.star_button)
        button_layout.addStretch()
        self._keys_label.setWordWrap(False)
        button_layout.addWidget(self._keys_label)
        self.content_layout.addWidget(self.form)
        self.content_layout.addLayout(suggest_layout)
        self.content_layout.addWidget(self.results, 1)
        # Here a message takes its height from the list, so the buttons below it do not move.
        self.content_layout.addWidget(self.model_status_bar.message_label)
        self.content_layout.addLayout(button_layout)
        self.content_layout.addWidget(self.brief_button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.outer_layout.addWidget(self.model_status_bar)
        self.setFocusProxy(self.form.instruction_field)

    def _focus_instruction_field(self) -> None:
        self.context.show_panel(self)
        self.form.instruction_field.setFocus()
        self.form.instruction_field.selectAll()

    def _request_similar_lines(self) -> None:
        candidate = self.results.candidate
        if self.suggestions and candidate and (row_index := self.suggestions.current_row_index) is not None:
            self.document.move_to_row(row_index)
            self.suggest_lines(RequestMode.SIMILAR, candidate.text)

    def _get_interaction_state(self) -> tuple[object, ...]:
        """Return a value that changes when the user edits, moves the caret or focus, or changes the form."""
        return self.document.get_selection(), self.document.texts, self.window().focusWidget(), self.form.draft

    def _receive_candidates(
        self, suggestions: SuggestionSet, interaction_state: tuple[object, ...], candidates: list[Candidate]
    ) -> None:
        suggestions.candidates += candidates
        if suggestions is self.suggestions:
            self.results.append_new_candidates()
        elif candidates:
            self._pending_suggestions = None
            self.results.set_suggestions(suggestions)
            # Take focus only if the interaction state is unchanged since the request.
            if self.isVisible() and self._get_interaction_state() == interaction_state:
                self.results.candidate_list.setFocus()
        self._update_controls()

    def _sync_request_state(self) -> None:
        if self._pending_suggestions and not self.model_service.task_label:
            self._pending_suggestions = None
            self._update_controls()

    def _reset_panel(self) -> None:
        self.results.set_suggestions(None)
        self.form.reset_fields()

    def _toggle_star(self) -> None:
        if self.suggestions and (candidate := self.results.candidate):
            self.document.toggle_star(self.suggestions.original_reference, candidate.text)

    def _handle_focus_change(self, previous_widget: QWidget | None, widget: QWidget | None) -> None:
        if widget is self.context.editor or widget is self.form.instruction_field:
            self._typing_target = widget
        if widget is not None and widget is not self.form.constraint_bar.field:
            self.form.constraint_bar.close_field()
        self._update_preview()

    def _update_controls(self) -> None:
        suggestions, candidate = self.suggestions, self.results.candidate
        has_candidate = bool(suggestions and candidate and suggestions.current_row_index is not None)
        is_stale = not (suggestions and suggestions.current_reference)
        self.results.update_state(is_stale, is_waiting=self._pending_suggestions is not None)
        self.use_button.setEnabled(has_candidate and not is_stale)
        self._similar_action.setEnabled(has_candidate)
        self._star_action.setEnabled(has_candidate)
        is_starred = suggestions and candidate and candidate.text in suggestions.get_starred_texts()
        self.star_button.setText("Unstar" if is_starred else "Star")
        self._update_preview()
        if self.isVisible():
            self.description_label.setText(self.form.constraint_bar.hint or self._describe_next_request())
            self._update_brief_button()

    def _describe_next_request(self) -> str:
        try:
            return describe_request(self.document, self.build_request())
        except BardError as error:
            return format_sentence(str(error))

    def _update_brief_button(self) -> None:
        brief = self.document.get_poem().brief
        voices = " and ".join(filter(None, [brief.author or DEFAULT_VOICE, self._get_options().blend]))
        text = f"Voice: {voices}  ·  Theme: {brief.theme.strip() or 'none'}"
        if text != self.brief_button.accessibleName():
            self.brief_button.set_plain_text(text)
            set_accessible_text(self.brief_button, text, "Change the voice or the theme")

    def _update_preview(self) -> None:
        focus_widget = QApplication.focusWidget()
        suggestions, candidate = self.suggestions, self.results.candidate
        # While the user composes a request in the form, the editor shows the text that the request applies to.
        is_choosing = focus_widget in (
            self.results.candidate_list,
            self.use_button,
            self.similar_button,
            self.star_button,
        )
        reference = suggestions.current_reference if suggestions and is_choosing and self.isVisible() else None
        self._keys_label.setText("↑ ↓ to preview" if reference and self.results.candidate_list.hasFocus() else "")
        preview = (reference, candidate.text) if reference and candidate and candidate.text != reference.text else None
        if preview != self.document.preview.content:
            self.document.preview.set_text(*preview or (None, ""))
