"""Plays rows through the system's text-to-speech engine."""

import re
import sys
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtCore import Q_ARG, QCoreApplication, QLocale, QMetaObject, QObject, Qt, QThread, QTimer, Signal
from PySide6.QtTextToSpeech import QTextToSpeech

from bard_desktop.ui.editor.utf16 import convert_from_utf16_offset

_State = QTextToSpeech.State
# Speech Dispatcher blocks for seconds while it lists its voices. Other engines must be created on the UI thread.
_BLOCKING_ENGINES = {"speechd"}
_STANZA_PAUSE_FACTOR = 2.5
_MARKUP_CHARACTERS = re.compile(r"[<>\[\]]")  # SAPI interprets <tags>, and macOS and eSpeak interpret [[commands]]
_INSTALL_INSTRUCTIONS = {
    "win32": "Add an English voice in Settings > Time & language > Speech.",
    "darwin": "Add an English voice in System Settings > Accessibility > Spoken Content.",
}.get(sys.platform, "Install Speech Dispatcher (sudo apt install speech-dispatcher-espeak-ng), then restart Bard.")


class Utterance(NamedTuple):
    row: int | None  # None for the title
    text: str
    ends_stanza: bool


def list_engine_names() -> list[str]:
    """Return the installed speech engines, without Qt's silent test engine."""
    return [name for name in QTextToSpeech.availableEngines() if name != "mock"]


class SpeechPlayer(QObject):
    """Plays utterances sequentially, with a pause of `line_pause_ms` after each and a longer pause after a stanza."""

    span_changed = Signal(int, int, int)
    """The row, start column and end column being spoken: a word if the engine reports words, otherwise the row."""
    loaded = Signal()
    finished = Signal()
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.engine, self.line_pause_ms = QTextToSpeech("none"), 0
        self._is_loaded = self._is_loading = False
        self._untried_names: list[str] = []
        self._queue: deque[Utterance] = deque()
        self._utterance: Utterance | None = None
        self._is_speaking = False
        self._pause_timer = QTimer(self, singleShot=True)
        self._pause_timer.timeout.connect(self._play_next_utterance)

    def load_engine(self) -> None:
        """Emit `loaded` when a speech engine initializes, or else `failed` with installation instructions."""
        if self._is_loaded:
            self.loaded.emit()
        elif not self._is_loading:
            self._untried_names = list_engine_names()
            self._load_next_engine()

    def select_accent(self, british: bool) -> list[str]:
        """Select a British locale if `british`, or else the system's or any English one. Return its voice names."""
        preferred_names = ["en_GB"] * british + [QLocale.system().name(), "en_US", "en_GB"]
        locales = {
            locale.name(): locale
            for locale in self.engine.availableLocales()
            if locale.language() == QLocale.Language.English
        }
        if name := next(filter(locales.__contains__, [*preferred_names, *locales]), None):
            self.engine.setLocale(locales[name])
        return [voice.name() for voice in self.engine.availableVoices()]

    def select_voice(self, name: str) -> str:
        """Select the voice called `name` if there is one, and return the name of the current voice."""
        voices = {voice.name(): voice for voice in self.engine.availableVoices()}
        if name not in voices and self.engine.engine() == "speechd":
            name = min(voices, default="")  # Qt lists eSpeak's Caribbean voice under en_US, before the American one
        if voice := voices.get(name):
            self.engine.setVoice(voice)
        return self.engine.voice().name()

    def play_utterances(self, utterances: Iterable[Utterance]) -> None:
        self.stop_playback()
        self._queue = deque(utterances)
        self._play_next_utterance()

    def stop_playback(self) -> None:
        self._utterance, self._is_speaking = None, False
        self._pause_timer.stop()
        if self._is_loaded:
            self.engine.stop(QTextToSpeech.BoundaryHint.Immediate)

    def _load_next_engine(self) -> None:
        self._is_loading = bool(self._untried_names)
        if not self._is_loading:
            self.failed.emit(f"No speech engine is installed. {_INSTALL_INSTRUCTIONS}")
            return
        name, ui_thread = self._untried_names.pop(0), self.thread()
        self.engine = engine = QTextToSpeech("none")
        if name not in _BLOCKING_ENGINES:
            engine.setEngine(name)
            self._finish_loading()
            return
        # A direct call from a Python thread would hold the GIL, so Qt invokes `setEngine` itself.
        application = QCoreApplication.instance()
        assert application is not None
        thread = QThread(application)
        application.aboutToQuit.connect(lambda: thread.wait())
        engine.engineChanged.connect(thread.quit, Qt.ConnectionType.DirectConnection)
        thread.finished.connect(lambda: engine.moveToThread(ui_thread), Qt.ConnectionType.DirectConnection)
        thread.finished.connect(self._finish_loading)
        engine.moveToThread(thread)
        QMetaObject.invokeMethod(engine, "setEngine", Qt.ConnectionType.QueuedConnection, Q_ARG(str, name))
        thread.start()

    def _finish_loading(self) -> None:
        engine = self.engine
        if engine.state() == _State.Error or not engine.availableLocales():
            self._load_next_engine()
            return
        self._is_loaded, self._is_loading = True, False
        engine.stateChanged.connect(self._handle_state_change)
        engine.sayingWord.connect(self._handle_word_boundary)
        engine.errorOccurred.connect(self._handle_error)
        self.loaded.emit()

    def _play_next_utterance(self) -> None:
        self._utterance = utterance = self._queue.popleft()
        if utterance.row is not None:
            self.span_changed.emit(
                utterance.row, len(utterance.text) - len(utterance.text.lstrip()), len(utterance.text)
            )
        self.engine.say(_MARKUP_CHARACTERS.sub(" ", utterance.text))

    def _handle_state_change(self, state: QTextToSpeech.State) -> None:
        # An asynchronous engine reports Ready for a stopped utterance after the next one has been submitted.
        was_speaking, self._is_speaking = self._is_speaking, state == _State.Speaking
        if self._utterance is None or not was_speaking or state != _State.Ready:
            return
        if self._queue:
            self._pause_timer.start(round(self.line_pause_ms * _STANZA_PAUSE_FACTOR**self._utterance.ends_stanza))
        else:
            self._utterance = None
            self.finished.emit()

    def _handle_word_boundary(self, word: str, utterance_id: int, start: int, length: int) -> None:
        if (utterance := self._utterance) and utterance.row is not None:
            columns = (convert_from_utf16_offset(utterance.text, offset) for offset in (start, start + length))
            self.span_changed.emit(utterance.row, *columns)

    def _handle_error(self, reason: QTextToSpeech.ErrorReason, message: str) -> None:
        if self._utterance:
            self._utterance = None
            self.failed.emit(f"The speech engine failed: {message}")
