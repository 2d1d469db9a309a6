"""The bar below the editor that controls text-to-speech and beat playback."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QComboBox, QFrame, QLabel, QSizePolicy

from bard_desktop.common.errors import BardError
from bard_desktop.poem.model import Poem
from bard_desktop.poem.stanzas import split_printed_blocks
from bard_desktop.prosody.scansion.rhythm import schedule_taps
from bard_desktop.ui.editor.editor_pane import EditorPane
from bard_desktop.ui.settings import SettingKey, Settings
from bard_desktop.ui.widgets.controls import FractionSlider, create_button, create_row_layout
lazy from bard_desktop.ui.playback import speech, taps

_MAX_LINE_PAUSE_MS = 1500
_BEAT_INTERVAL = 0.6  # in seconds, at the default speed
_MAX_TAP_COUNT = 200
_MISSING_LIBRARY_MESSAGE = (
    "Qt’s sound libraries could not be loaded. On Debian or Ubuntu, run "
    "“sudo apt install libpulse0 libva2 libva-drm2 speech-dispatcher-espeak-ng”, then restart Bard."
)


class ReadingScope(Enum):
    LINE = auto()
    STANZA = auto()
    POEM = auto()


def select_utterances(poem: Poem, scope: ReadingScope, first_row: int, last_row: int) -> list[speech.Utterance]:
    """Return utterances for the rows `first_row` to `last_row`, their stanzas or the poem, depending on `scope`."""
    utterances = [speech.Utterance(None, poem.title, True)] if scope is ReadingScope.POEM else []
    for block in split_printed_blocks(poem):
        is_included = scope is ReadingScope.POEM or (
            scope is ReadingScope.STANZA and block[0] <= last_row and first_row <= block[-1]
        )
        utterances += (
            speech.Utterance(row, poem.lines[row].text, row == block[-1])
            for row in block
            if is_included or first_row <= row <= last_row
        )
    return [utterance for utterance in utterances if any(map(str.isalnum, utterance.text))]


class PlaybackBar(QFrame):
    """Starts and stops playback, and underlines the current span in `editor_pane`. Any edit stops playback."""

    def __init__(self, editor_pane: EditorPane, settings: Settings) -> None:
        super().__init__(editor_pane)
        self.setObjectName("bar")
        self.setAccessibleName("Listen")
        self._editor_pane, self._document, self._settings = editor_pane, editor_pane.document, settings
        self._active_player: speech.SpeechPlayer | taps.TapPlayer | None = None
        self._played_texts: tuple[str, ...] = ()
        self._pending_utterances: list[speech.Utterance] = []
        self._last_command: Callable[[], None] = self.play_line_beats
        self.play_button = create_button("Stop", self._toggle_playback)
        self.rate_slider = self._create_slider("Speed", "How fast to read or tap", SettingKey.SPEECH_RATE, 45)
        self.pause_slider = self._create_slider("Pause", "The silence at each line’s end", SettingKey.LINE_PAUSE, 25)
        self.voice_box = QComboBox(minimumContentsLength=8, placeholderText="Loading…")
        self.voice_box.setAccessibleName("Reader")
        self.voice_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.voice_box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.voice_box.textActivated.connect(self._store_voice)
        self._speech_widgets = QLabel("Pause"), self.pause_slider, QLabel("Reader"), self.voice_box
        close_button = create_button("Close", self.dismiss_bar)
        layout = create_row_layout(self.play_button, QLabel("Speed"), self.rate_slider, *self._speech_widgets)
        layout.addWidget(close_button)
        layout.setSpacing(10)
        layout.setContentsMargins(16, 6, 16, 6)
        self.setLayout(layout)
        if pane_layout := editor_pane.layout():
            pane_layout.addWidget(self)
        self.hide()
        self._escape_shortcut = QShortcut(Qt.Key.Key_Escape, editor_pane, self.stop_playback)
        # The action that stops generation has the same key.
        self._escape_shortcut.activatedAmbiguously.connect(self.stop_playback)
        self._escape_shortcut.setEnabled(False)
        self._document.changed.connect(self._stop_playback_if_edited)
        self._document.poem_loaded.connect(self.stop_playback)

    @property
    def is_playing(self) -> bool:
        return self._active_player is not None

    @cached_property
    def speech_player(self) -> speech.SpeechPlayer:
        player = speech.SpeechPlayer(self)
        self._connect_player(player)
        player.loaded.connect(self._play_pending_utterances)
        player.failed.connect(self._show_error)
        return player

    @cached_property
    def tap_player(self) -> taps.TapPlayer:
        player = taps.TapPlayer(self)
        self._connect_player(player)
        return player

    def play_speech(self, scope: ReadingScope) -> None:
        self._run_command(lambda: self._start_speech(scope))

    def play_line_beats(self) -> None:
        self._run_command(self._start_beat_playback)

    def stop_playback(self) -> None:
        if self._active_player:
            self._active_player.stop_playback()
            self._set_active_player(None)
            self._editor_pane.overlay.set_playback_span(None)

    def dismiss_bar(self) -> None:
        self.stop_playback()
        self._editor_pane.text_edit.setFocus()
        self.hide()

    def _run_command(self, command: Callable[[], None]) -> None:
        self.stop_playback()
        self._last_command, self._played_texts = command, self._document.texts
        try:
            command()
        except ImportError:
            self._show_error(_MISSING_LIBRARY_MESSAGE)
        except BardError as error:
            self._show_error(str(error))

    def _start_speech(self, scope: ReadingScope) -> None:
        poem, (start, end) = self._document.get_poem(), sorted(self._document.get_selection())
        last_row = end.row - (end.row > start.row and end.column == 0)
        if not (utterances := select_utterances(poem, scope, start.row, last_row)):
            self._document.messages.post_message("There are no words here to read.")
            return
        self._pending_utterances = utterances
        self._set_active_player(self.speech_player)
        self.speech_player.load_engine()

    def _play_pending_utterances(self) -> None:
        player = self.speech_player
        self.voice_box.clear()
        self.voice_box.addItems(player.select_accent(self._document.get_poem().british))
        voice_name = player.select_voice(self._settings.get_value(SettingKey.SPEECH_VOICE, ""))
        self.voice_box.setCurrentIndex(max(self.voice_box.findText(voice_name), 0))
        self._apply_speech_settings()
        if self._active_player is player:
            player.play_utterances(self._pending_utterances)

    def _start_beat_playback(self) -> None:
        row = self._document.get_caret_span()[0]
        self._document.complete_analysis()
        analysis = self._document.analysis.get_analysis_for_row(row).rows[row]
        if analysis is None or not 0 < len(analysis.scansion.syllables) <= _MAX_TAP_COUNT:
            self._document.messages.post_message(
                f"Go to a line of verse, of up to {_MAX_TAP_COUNT} syllables, to tap it."
            )
            return
        beat_interval = _BEAT_INTERVAL * 3 ** (0.5 - self.rate_slider.fraction)
        self.tap_player.play_taps(row, schedule_taps(analysis.scansion, beat_interval))
        self._set_active_player(self.tap_player)

    def _set_active_player(self, player: speech.SpeechPlayer | taps.TapPlayer | None) -> None:
        self._active_player = player
        self._escape_shortcut.setEnabled(self.is_playing)
        self.play_button.setText("Stop" if player else "Play")
        self.play_button.setAccessibleName(self.play_button.text())
        if player:
            for widget in self._speech_widgets:
                widget.setVisible(not isinstance(player, taps.TapPlayer))
            self.show()

    def _connect_player(self, player: speech.SpeechPlayer | taps.TapPlayer) -> None:
        player.span_changed.connect(lambda *span: self._editor_pane.overlay.set_playback_span(span))
        player.finished.connect(self.stop_playback)

    def _toggle_playback(self) -> None:
        if self.is_playing:
            self.stop_playback()
        else:
            self._run_command(self._last_command)

    def _create_slider(self, name: str, description: str, key: SettingKey, default_percent: int) -> FractionSlider:
        slider = FractionSlider(name, description, self._settings.get_value(key, default_percent) / 100)
        slider.valueChanged.connect(lambda: self._settings.setValue(key, round(slider.fraction * 100)))
        slider.valueChanged.connect(self._apply_speech_settings)
        return slider

    def _apply_speech_settings(self) -> None:
        if self.voice_box.count():  # otherwise no engine is loaded
            player = self.speech_player
            player.engine.setRate(2 * self.rate_slider.fraction - 1)
            player.line_pause_ms = round(self.pause_slider.fraction * _MAX_LINE_PAUSE_MS)

    def _store_voice(self, name: str) -> None:
        self._settings.setValue(SettingKey.SPEECH_VOICE, self.speech_player.select_voice(name))

    def _stop_playback_if_edited(self) -> None:
        if self.is_playing and self._document.texts != self._played_texts:
            self.stop_playback()

    def _show_error(self, message: str) -> None:
        self.dismiss_bar()
        self._editor_pane.notice_bar.show_notice(message)
