import sys
from array import array
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QObject

from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.ui.playback.bar import PlaybackBar, ReadingScope, select_utterances

pytest.importorskip("PySide6.QtTextToSpeech", reason="needs libpulse and libva", exc_type=ImportError)

from PySide6.QtMultimedia import QAudioDevice, QtAudio

from bard_desktop.ui.playback import speech, taps

POEM = Poem(
    "Tide",
    lines=(
        Line("for Ann", kind=RowKind.DEDICATION),
        *map(Line, ["🌹 the door", "<b>sea", "", "* * *", "the floor"]),
    ),
    form="free",
)


class RecordingSink(QObject):
    def start(self, device):
        self.samples = array("h", device.readAll().data())

    def error(self):
        return QtAudio.Error.NoError

    def reset(self):
        pass


@pytest.fixture
def playback_bar(editor_driver, monkeypatch):
    monkeypatch.setattr(speech, "list_engine_names", lambda: ["mock"])
    editor_driver.document.load_poem(POEM)
    editor_driver.select_range(1, 0)
    bar = editor_driver.window.menus.context.playback_bar
    bar.rate_slider.set_fraction(1)
    bar.pause_slider.set_fraction(0.05)
    return bar


def record_spans(player, editor_driver):
    spans = []

    def record_span():
        row, start, end = editor_driver.window.overlay.playback_span
        spans.append(editor_driver.document.texts[row][start:end])

    player.span_changed.connect(record_span)
    return spans


@pytest.mark.parametrize(
    ("scope", "rows", "expected_rows"),
    [
        (ReadingScope.LINE, (1, 1), [1]),
        (ReadingScope.LINE, (2, 5), [2, 5]),
        (ReadingScope.LINE, (3, 3), []),
        (ReadingScope.STANZA, (2, 2), [1, 2]),
        (ReadingScope.POEM, (2, 2), [None, 0, 1, 2, 5]),
    ],
)
def test_select_utterances_covers_scope(scope, rows, expected_rows):
    assert [utterance.row for utterance in select_utterances(POEM, scope, *rows)] == expected_rows


def test_stanza_playback_highlights_rows_and_words(playback_bar, editor_driver, qtbot):
    spans = record_spans(playback_bar.speech_player, editor_driver)
    editor_driver.press_keys("Shift+F5")
    assert playback_bar.isVisible() and playback_bar.speech_player.engine.rate() == 1
    qtbot.waitUntil(lambda: not playback_bar.is_playing, timeout=30_000)
    assert list(filter(None, spans)) == ["🌹 the door", "the", "door", "<b>sea", "b", "sea"]
    assert editor_driver.window.overlay.playback_span is None


def test_poem_playback_pauses_longer_between_stanzas(playback_bar, editor_driver, qtbot):
    timer, intervals = playback_bar.speech_player._pause_timer, []
    timer.timeout.connect(lambda: intervals.append(timer.interval()))
    editor_driver.trigger_action("read_poem")
    qtbot.waitUntil(lambda: not playback_bar.is_playing, timeout=30_000)
    assert intervals == [188, 188, 75, 188]


@pytest.mark.parametrize("keys", ["Escape", "Delete"])
def test_playback_stops_on_escape_or_edit(playback_bar, editor_driver, keys):
    editor_driver.press_keys("F5", "Shift+F5")
    assert playback_bar.is_playing
    editor_driver.press_keys(keys)
    assert not playback_bar.is_playing and editor_driver.window.overlay.playback_span is None
    assert playback_bar.speech_player.engine.state().name == "Ready"


def test_playback_settings_persist(playback_bar, editor_driver):
    editor_driver.press_keys("F5")
    name = playback_bar.voice_box.itemText(1)
    playback_bar.voice_box.textActivated.emit(name)
    playback_bar.stop_playback()
    new_bar = PlaybackBar(editor_driver.window.editor_pane, editor_driver.window.settings)
    new_bar.play_speech(ReadingScope.LINE)
    assert (new_bar.speech_player.engine.voice().name(), new_bar.speech_player.line_pause_ms) == (name, 75)
    new_bar.stop_playback()


def test_blocking_engine_loads_in_background_and_supports_cancellation(playback_bar, editor_driver, monkeypatch, qtbot):
    monkeypatch.setattr(speech, "_BLOCKING_ENGINES", {"mock"})
    playback_bar.play_speech(ReadingScope.LINE)
    assert playback_bar.is_playing and not playback_bar.voice_box.count()
    playback_bar.stop_playback()
    qtbot.waitUntil(lambda: playback_bar.voice_box.count() > 0)
    engine = playback_bar.speech_player.engine
    assert (engine.thread(), engine.state().name) == (playback_bar.thread(), "Ready")


def test_list_engine_names_excludes_mock_engine():
    assert "mock" not in speech.list_engine_names()


def test_play_speech_without_engine_reports_required_package(playback_bar, editor_driver, monkeypatch):
    monkeypatch.setattr(speech, "list_engine_names", list)
    editor_driver.press_keys("F5")
    message = editor_driver.window.editor_pane.notice_bar.label.text()
    assert "No speech engine" in message and ("speech-dispatcher" in message or sys.platform != "linux")
    assert not playback_bar.is_playing and playback_bar.isHidden()


def test_play_speech_without_system_library_reports_required_package(playback_bar, editor_driver, monkeypatch):
    def raise_import_error():
        raise ImportError("libpulse.so.0")

    monkeypatch.setattr(speech, "list_engine_names", raise_import_error)
    editor_driver.press_keys("F5")
    assert "libpulse0" in editor_driver.window.editor_pane.notice_bar.label.text()


def test_play_line_beats_amplifies_beats_and_highlights_syllables(playback_bar, editor_driver, monkeypatch, qtbot):
    sink, spans = RecordingSink(), record_spans(playback_bar.tap_player, editor_driver)
    monkeypatch.setattr(taps, "create_audio_sink", lambda parent: sink)
    editor_driver.press_keys("F8")
    boundary = round((taps.LEAD_IN_DURATION + 0.15) * taps.SAMPLE_RATE)
    assert max(sink.samples[boundary:]) > 3 * max(sink.samples[:boundary]) > 0
    qtbot.waitUntil(lambda: not playback_bar.is_playing, timeout=30_000)
    assert spans == ["the", "door"]


def test_play_line_beats_without_output_device_shows_message(playback_bar, editor_driver, monkeypatch):
    monkeypatch.setattr(taps, "QMediaDevices", SimpleNamespace(defaultAudioOutput=QAudioDevice))
    editor_driver.press_keys("F8")
    assert "No sound output" in editor_driver.window.editor_pane.notice_bar.label.text()
