"""The Continue panel: generates from the caret's row onward, and inserts each line as it arrives."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLabel, QSpinBox

from bard_desktop.generation.requests import ContinueRequest, Extent, GeneratedLine, GenerationOptions, PaperProcedure
from bard_desktop.poem.stanzas import split_footer
from bard_desktop.ui.panels.base import BasePanel, PanelContext
from bard_desktop.ui.panels.brief import BlendSection, BriefFields
from bard_desktop.ui.panels.continuation_session import ContinuationSession
from bard_desktop.ui.panels.plan import PlanEditor
from bard_desktop.ui.panels.turns import TurnPicker, is_model_turn, start_user_turn
from bard_desktop.ui.services.model_service import ModelService
from bard_desktop.ui.settings import SettingKey
from bard_desktop.ui.widgets.controls import (
    CollapsibleSection,
    create_action_button,
    create_muted_label,
    create_row_layout,
    set_accessible_text,
)
from bard_desktop.ui.widgets.model_status_bar import ModelStatusBar

_EXTENT_ACTIONS: dict[Extent, tuple[str, str]] = {
    "line": ("Finish the &Line", "Ctrl+"),
    "stanza": ("Finish the Stan&za", "Ctrl+Alt+"),
    "poem": ("Finish the &Poem", "Ctrl+Shift+"),
}
_MAX_BEAM_WIDTH = 16
_TURN_LABEL = "Taking a turn"
_TURN_HINTS: dict[Extent, str] = {
    "line": "Press Enter after your line, and Bard writes the next.",
    "stanza": "Press Enter after your stanza (twice in free or blank verse), and Bard writes the next.",
}


class SearchSection(CollapsibleSection):
    def __init__(self) -> None:
        super().__init__("How Bard searches")
        defaults = PaperProcedure()
        self.quick_checkbox = QCheckBox("Quick: fewer drafts, rougher rhymes")
        set_accessible_text(self.quick_checkbox, "Quick")
        self.paper_checkbox = QCheckBox("The Mechanical Bard’s procedure")
        description = (
            "Each line is the best of k templates, searched with b beams. Under the threshold, it is tried again."
        )
        set_accessible_text(self.paper_checkbox, "The Mechanical Bard’s procedure", description)
        self.template_count_box = QSpinBox(
            minimum=1, maximum=_MAX_BEAM_WIDTH, value=defaults.template_count, prefix="k  "
        )
        set_accessible_text(
            self.template_count_box, "Templates a line", "k: how many templates are tried for each line"
        )
        self.beam_width_box = QSpinBox(minimum=1, maximum=_MAX_BEAM_WIDTH, value=defaults.beam_width, prefix="b  ")
        set_accessible_text(self.beam_width_box, "Beam width", "b: how many wordings of each template are kept alive")
        self.threshold_box = QDoubleSpinBox(minimum=-20, maximum=0, decimals=1, singleStep=0.5, prefix="threshold  ")
        self.threshold_box.setValue(defaults.threshold)
        set_accessible_text(
            self.threshold_box, "Threshold", "The least log-probability a syllable that a line may have"
        )
        self.form.addRow(self.quick_checkbox)
        self.form.addRow(self.paper_checkbox)
        self.form.addRow(create_row_layout(self.template_count_box, self.beam_width_box, self.threshold_box))
        self.quick_checkbox.toggled.connect(self._update_controls)
        self.paper_checkbox.toggled.connect(self._update_controls)
        self._update_controls()

    @property
    def paper_procedure(self) -> PaperProcedure | None:
        if not self.paper_checkbox.isChecked():
            return None
        return PaperProcedure(self.template_count_box.value(), self.beam_width_box.value(), self.threshold_box.value())

    def _update_controls(self) -> None:
        uses_paper_procedure = self.paper_checkbox.isChecked()
        for field in (self.template_count_box, self.beam_width_box, self.threshold_box):
            field.setEnabled(uses_paper_procedure)
        self.quick_checkbox.setEnabled(not uses_paper_procedure)
        self.set_summary("by the paper" if uses_paper_procedure else "quick" * self.quick_checkbox.isChecked())


class ContinuePanel(BasePanel):
    def __init__(
        self, context: PanelContext, model_service: ModelService, get_options: Callable[[], GenerationOptions]
    ) -> None:
        super().__init__(context)
        self.model_status_bar = ModelStatusBar(model_service)
        self.model_service, self._get_options = model_service, get_options
        self.brief_fields = BriefFields(self.document)
        self.blend_section = BlendSection()
        self.search_section = SearchSection()
        self.buttons = {}
        for extent, (label, modifiers) in _EXTENT_ACTIONS.items():
            action = self.add_menu_action(
                label, partial(self.continue_poem, extent), f"{modifiers}Return", f"{modifiers}Enter"
            )
            self.buttons[extent] = create_action_button(
                action, f"Finish {extent}", f"Write on to the end of the {extent}"
            )
        action = self.add_menu_action("Rewrite &Unlocked Lines", partial(self.continue_poem, "poem", rewrite=True))
        self.rewrite_button = create_action_button(
            action, "Rewrite unlocked lines", "Lock the lines to keep with Ctrl+L first"
        )
        draft_action = self.add_menu_action("Dra&ft a Plan", self.draft_plan)
        self.plan_editor = PlanEditor(self.document, model_service, get_options, draft_action)
        self.turn_picker = TurnPicker()
        turn_layout = create_row_layout(QLabel("Take turns"), self.turn_picker)
        turn_layout.addStretch(1)
        self.hint_label = create_muted_label()

        self.content_layout.addWidget(self.brief_fields)
        self.content_layout.addWidget(self.plan_editor)
        self.content_layout.addSpacing(6)
        self.content_layout.addLayout(create_row_layout(*self.buttons.values()))
        self.content_layout.addLayout(turn_layout)
        self.content_layout.addWidget(self.hint_label)
        self.content_layout.addSpacing(4)
        self.content_layout.addWidget(self.rewrite_button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.content_layout.addSpacing(4)
        self.content_layout.addWidget(self.blend_section)
        self.content_layout.addWidget(self.search_section)
        self.content_layout.addStretch(1)
        self.outer_layout.addWidget(self.model_status_bar)
        self.setFocusProxy(self.brief_fields.theme_box)

        self.search_section.quick_checkbox.setChecked(context.settings.get_value(SettingKey.QUICK_SEARCH, False))
        self.search_section.quick_checkbox.toggled.connect(partial(context.settings.setValue, SettingKey.QUICK_SEARCH))
        self.document.poem_loaded.connect(self.blend_section.clear_voice)
        self.document.poem_loaded.connect(self.turn_picker.clear_extent)
        self.turn_picker.currentIndexChanged.connect(self._update_hint)
        self.document.changed.connect(self._update_hint)
        self._update_hint()

    def reload_voices(self) -> None:
        self.brief_fields.reload_voices()
        self.blend_section.voice_picker.reload_voices()

    def draft_plan(self) -> None:
        self.context.show_panel(self)
        self.plan_editor.draft_plan()

    def continue_poem(self, extent: Extent, rewrite: bool = False) -> None:
        """Generate to the end of `extent`. If `rewrite` is true, replace the unlocked lines."""
        task_label = "Rewriting the unlocked lines" if rewrite else f"Writing the {extent}"

        def submit_request() -> bool:
            return self._submit_request(task_label, self._build_request(extent, rewrite), self.document.move_to_row)

        if self.context.tabs.isVisible():
            self.context.show_panel(self)
        needs_plan = self._build_request(extent, rewrite).needs_default_plan
        if self.plan_editor.draft_plan(submit_request) if needs_plan else submit_request():
            self.context.editor.setFocus()

    def generate_model_turn(self, previous_row: int) -> None:
        """Generate the next line or stanza if the Enter key in `previous_row` ended the user's turn."""
        document, extent = self.document, self.turn_picker.extent
        if not (extent and document.generation_enabled and is_model_turn(document, previous_row, extent)):
            return
        # A turn replaces only an earlier turn, as when a second Enter makes a stanza break.
        if self.model_service.task_label not in ("", _TURN_LABEL):
            return
        move_to_row = partial(start_user_turn, document, extent=extent)
        # Above a footer, the caret's empty row is past the end of the request's poem.
        request = replace(self._build_request(extent), row=document.get_caret_span()[0])
        if not self._submit_request(_TURN_LABEL, request, move_to_row):
            # Without a model, every further Enter would offer the download again.
            self.turn_picker.clear_extent()

    def _build_request(self, extent: Extent, rewrite: bool = False) -> ContinueRequest:
        poem = split_footer(self.document.get_poem())[0]
        start_row = min(self.document.get_caret_span()[0], len(poem.lines) - 1) if poem.verse or extent != "poem" else 0
        return ContinueRequest(
            poem,
            start_row,
            extent,
            self._get_options(),
            self.search_section.quick_checkbox.isChecked(),
            rewrite,
            self.search_section.paper_procedure,
        )

    def _submit_request(self, task_label: str, request: ContinueRequest, move_to_row: Callable[[int], object]) -> bool:
        """Submit `request`, and return whether a model is available. `move_to_row` receives the last inserted row."""
        session = ContinuationSession(self.document, request.rewrite, self._get_options)
        return self.model_service.continue_poem(
            task_label, request, partial(self._insert_line, session), partial(session.move_caret, move_to_row)
        )

    def _insert_line(self, session: ContinuationSession, generated_line: GeneratedLine) -> None:
        if not session.insert_line(generated_line):
            self.model_service.cancel_request()
            self.model_service.messages.report_status(
                "The poem or its settings changed, so Bard has stopped writing. Your words are untouched."
            )
        elif generated_line.note:
            self.model_service.messages.report_status(" ".join(session.notes))

    def _update_hint(self) -> None:
        is_empty = not any(text and text.strip() for text in self.document.get_poem().verse_texts)
        self.rewrite_button.setEnabled(not is_empty)
        if extent := self.turn_picker.extent:
            self.hint_label.setText(_TURN_HINTS[extent])
        elif is_empty:
            self.hint_label.setText("The page is empty, so “Finish poem” writes a whole one.")
        else:
            self.hint_label.setText("Bard goes on from the cursor’s line. What you typed stays.")
