"""Creates the panels and connects them to the model service."""

from contextlib import suppress

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QMenu, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.generation.requests import GenerationOptions
from bard_desktop.poem.rows import TextPosition
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.ui.panels.base import PanelContext
from bard_desktop.ui.panels.continuation import ContinuePanel
from bard_desktop.ui.panels.line.panel import LinePanel
from bard_desktop.ui.panels.line.request_draft import find_selected_phrase, quote_phrase
from bard_desktop.ui.panels.options import OptionsPanel
from bard_desktop.ui.panels.words.context_menu import add_word_submenus
from bard_desktop.ui.panels.words.lookup_target import find_lookup_target
from bard_desktop.ui.panels.words.panel import WordsPanel
from bard_desktop.ui.services.model_loader import ModelState
from bard_desktop.ui.services.model_service import ModelService
from bard_desktop.ui.widgets.controls import create_action
from bard_desktop.ui.widgets.escaping import escape_menu_text
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box
from bard_desktop.ui.widgets.model_status_bar import ModelStatusBar, get_download_label, start_model_download
lazy from bard_desktop.ui.dialogs.models import ModelsDialog
lazy from bard_desktop.ui.dialogs.voices.dialog import VoiceDialog

_PREFETCH_DELAY_MS = 350


class PanelController(QObject):
    """Owns the panels, the `ModelService` and the model and voice dialogs. `parent` is the dialogs' parent window."""

    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent)
        self._context, self._parent_widget, self.document = context, parent, context.document
        self.model_service = model_service = ModelService(context.settings, self)
        self.line_panel = LinePanel(context, model_service, self.get_options)
        self.continue_panel = ContinuePanel(context, model_service, self.get_options)
        self.options_panel = OptionsPanel(context)
        self.words_panel = WordsPanel(context)
        self.stop_action = create_action(self, "St&op", self._stop_task, "Escape")
        self.user_voices_action = create_action(self, "&Your Own Voices…", self._open_voice_dialog)
        self.models_action = create_action(self, "Mo&dels…", self._open_models_dialog)
        self._voice_dialog: VoiceDialog | None = None
        self._task_label = ""

        self._prefetch_timer = QTimer(self, singleShot=True, interval=_PREFETCH_DELAY_MS)
        self._prefetch_timer.timeout.connect(self._prefetch_request)
        input_signals = (
            self.line_panel.form.changed,
            self.options_panel.changed,
            self.continue_panel.blend_section.changed,
        )
        for signal in (self.document.changed, self.document.cursor_moved, model_service.changed, *input_signals):
            signal.connect(self._prefetch_timer.start)
        for signal in (self.document.changed, self.line_panel.form.changed):
            signal.connect(model_service.prefetcher.cancel_search_job)
        self.line_panel.brief_requested.connect(self._show_brief_fields)
        for status_bar in (self.line_panel.model_status_bar, self.continue_panel.model_status_bar):
            status_bar.models_requested.connect(self._open_models_dialog)
        self.continue_panel.brief_fields.user_voices_requested.connect(self._open_voice_dialog)
        self.options_panel.changed.connect(self._update_options_tab)
        self.document.poem_loaded.connect(model_service.cancel_request)
        model_service.changed.connect(self._sync_model_state)
        model_service.messages.reported.connect(self._forward_message)
        model_service.download_required.connect(self._prompt_for_download)
        context.tabs.currentChanged.connect(self._sync_model_state)

    @property
    def options_tab_title(self) -> str:
        """The tab title, with an indicator for non-default options, because options persist between sessions."""
        return "Options" if self.options_panel.get_options() == GenerationOptions() else "Options •"

    def get_options(self) -> GenerationOptions:
        return self.continue_panel.blend_section.apply_to_options(self.options_panel.get_options())

    def add_word_actions(self, menu: QMenu) -> None:
        """Add the alternatives, rhymes and synonyms for the caret's word or the selection to the context `menu`."""
        target = find_lookup_target(self.document)
        if not target.word:
            return
        line = self.document.rows[target.row_index].line
        start, end = find_selected_phrase(self.document) or (target.start, target.end)
        is_replaceable = line.is_verse and not line.locked and start < end and len(split_words(line.text)) > 1
        if self.document.generation_enabled and is_replaceable:
            menu.addAction(
                escape_menu_text(f"Suggest Other Words for {quote_phrase(line.text[start:end])}"),
                lambda: self._suggest_replacements(target.row_index, start, end),
            )
        add_word_submenus(menu, self.document, target, self.words_panel.activate_panel)
        menu.addSeparator()

    def shut_down_services(self) -> None:
        self._prefetch_timer.stop()
        self.model_service.shut_down_workers()
        if self._voice_dialog:
            self._voice_dialog.stop_training()

    def set_generation_enabled(self, enabled: bool) -> None:
        """Load the model if `enabled`. Otherwise unload it, and stop any download or training."""
        self.model_service.loader.set_enabled(enabled)
        self._context.tabs.setCurrentWidget(self.line_panel if enabled else self.words_panel)
        if self._voice_dialog and not enabled:
            self._voice_dialog.stop_training()
            self._voice_dialog.hide()

    def _stop_task(self) -> None:
        if self.model_service.task_label:
            self.model_service.cancel_request()
            self.model_service.messages.report_status("Stopped.")
        else:
            self.model_service.downloads.pause_download()

    def _sync_model_state(self) -> None:
        model_service = self.model_service
        # While the stop action is disabled, Escape goes to the focused panel.
        is_awaiting_download = (
            model_service.loader.is_selected(model_service.downloads.downloading_spec)
            and self._context.tabs.currentWidget() is not self.words_panel
        )
        self.stop_action.setEnabled(bool(model_service.task_label or is_awaiting_download))
        if model_service.task_label != self._task_label and not self._is_status_bar_visible():
            self.document.messages.post_message(
                model_service.task_label and f"{model_service.task_label}… Esc stops it."
            )
        self._task_label = model_service.task_label

    def _is_status_bar_visible(self) -> bool:
        return any(status_bar.isVisible() for status_bar in self._parent_widget.findChildren(ModelStatusBar))

    def _forward_message(self, message: str, is_error: bool) -> None:
        """Show `message` in the editor if no model status bar is visible."""
        if message and not self._is_status_bar_visible():
            (self._context.show_notice if is_error else self.document.messages.post_message)(message)

    def _prefetch_request(self) -> None:
        if self.model_service.loader.state is ModelState.READY:
            # A locked or non-verse row has no request.
            with suppress(BardError):
                self.model_service.prefetch_request(self.line_panel.build_request())

    def _show_brief_fields(self) -> None:
        self._context.show_panel(self.continue_panel)
        self.continue_panel.setFocus()

    def _suggest_replacements(self, row_index: int, start: int, end: int) -> None:
        self.document.set_selection(TextPosition(row_index, start), TextPosition(row_index, end))
        self.line_panel.form.constraint_bar.clear_constraints()
        self.line_panel.suggest_lines()

    def _update_options_tab(self) -> None:
        tabs = self._context.tabs
        tabs.setTabText(tabs.indexOf(self.options_panel), self.options_tab_title)

    def _prompt_for_download(self) -> None:
        model_service, spec = self.model_service, self.model_service.loader.spec
        if model_service.loader.is_selected(model_service.downloads.downloading_spec):
            model_service.messages.report_status("The model is still downloading. You can write meanwhile.")
        elif spec:
            question = (
                f"Suggestions need a language model, which is fetched once from the Hugging Face Hub and then runs "
                f"on this computer. You can write meanwhile.\n\n{spec.name}: {spec.get_status()}."
            )
            button_callbacks = {
                f"&{get_download_label(spec)}": lambda: start_model_download(model_service, spec),
                "&Models…": self._open_models_dialog,
            }
            show_confirmation_box(self._parent_widget, question, button_callbacks)

    def _open_models_dialog(self) -> None:
        ModelsDialog(self.model_service, self._parent_widget).open()

    def _open_voice_dialog(self) -> None:
        if self._voice_dialog is None:
            self._voice_dialog = VoiceDialog(lambda: self.model_service.loader.model_name, self._parent_widget)
            self._voice_dialog.voices_changed.connect(self.continue_panel.reload_voices)
        self._voice_dialog.show()
        self._voice_dialog.raise_()
        self._voice_dialog.activateWindow()
