import json
import os
import shutil
import sys
from pathlib import Path

import psutil
import pytest
from PySide6.QtWidgets import QMessageBox

from bard_desktop.ui.dialogs.voices.dialog import VoiceDialog
from bard_desktop.ui.services.training_process import get_bard_command
from bard_desktop.voices.corpus import PoemRecord
from bard_desktop.voices.importer import import_poems
from bard_desktop.voices.registry import find_voice
from bard_desktop.voices.store import UserVoice, list_user_voices

SAMPLE_DIRECTORY = Path(__file__).parents[3] / "voices" / "samples" / "canal"
TIMEOUT_MS = 600_000


@pytest.fixture
def open_dialog(qtbot):
    def open_dialog(model_name, source_path, name):
        dialog = VoiceDialog(lambda: model_name)
        qtbot.addWidget(dialog, before_close_func=VoiceDialog.stop_training)
        dialog.show()
        dialog.source_picker.import_paths([source_path])
        qtbot.waitUntil(lambda: dialog.source_picker.status_label.text() != "Reading…", timeout=TIMEOUT_MS)
        qtbot.keyClicks(dialog.source_picker.name_field, name)
        return dialog

    return open_dialog


def click_message_button(dialog, text):
    (box,) = [box for box in dialog.findChildren(QMessageBox) if box.isVisible()]
    next(button for button in box.buttons() if text in button.text()).click()


def test_voice_dialog_creates_trains_stops_and_resumes_voice(open_dialog, qtbot, small_model, tmp_path):
    rows = [
        json.dumps({"text": poem.text, "theme": "Life", "summary": "A canal."})
        for poem in import_poems([SAMPLE_DIRECTORY]).poems
    ]
    (tmp_path / "canal.jsonl").write_text("\n".join(rows))
    dialog = open_dialog(small_model.name, tmp_path / "canal.jsonl", "-Canal")
    with qtbot.waitSignal(dialog.voices_changed):
        dialog.make_button.click()
    adapter = UserVoice.from_name(find_voice("-Canal").name).get_adapter_directory(small_model.name)
    qtbot.waitUntil(
        lambda: dialog.progress_bar.value() > 60 or not dialog.training_process.voice_name, timeout=TIMEOUT_MS
    )
    assert dialog.status_label.text().endswith(" left")
    child = psutil.Process(dialog.training_process.process.processId())
    assert os.name == "nt" or child.nice() > psutil.Process().nice() or child.nice() == 19
    dialog.stop_button.click()
    assert not child.is_running()
    assert not adapter.exists()
    assert dialog.train_button.text() == "Resume &Training"

    with qtbot.waitSignal(dialog.training_process.ended, timeout=TIMEOUT_MS):
        dialog.train_button.click()
        dialog.close()
    assert "trained; loss on 2 held-out poems went from" in dialog.status_label.text()
    assert adapter.is_dir()
    assert not dialog.train_button.isEnabled()


def test_source_picker_reports_too_few_poems_and_skipped_files(open_dialog, tmp_path):
    (source_path := tmp_path / "few").mkdir()
    shutil.copy(SAMPLE_DIRECTORY / "coal.txt", source_path)
    (source_path / "scan.pdf").write_bytes(b"%PDF-")
    dialog = open_dialog("", source_path, "Few")
    assert dialog.source_picker.status_label.text().startswith("A voice needs at least 8")
    assert dialog.source_picker.skipped_view.isVisible()
    assert "scan.pdf" in dialog.source_picker.skipped_view.toPlainText()
    assert not dialog.make_button.isEnabled()


def test_voice_dialog_confirms_replace_and_remove(open_dialog, qtbot, tmp_path, monkeypatch):
    user_voice = UserVoice.from_name("Mine")
    user_voice.create_from_poems([PoemRecord("The bus is late again.")])
    monkeypatch.setattr(sys, "executable", str(tmp_path / "no-such-program"))
    dialog = open_dialog("", SAMPLE_DIRECTORY, "mine")
    dialog.make_button.click()
    click_message_button(dialog, "Cancel")
    assert len(user_voice.read_poems()) == 1
    dialog.make_button.click()
    click_message_button(dialog, "Replace")
    assert len(user_voice.read_poems()) == 8
    qtbot.waitUntil(lambda: dialog.status_label.text().startswith("Training failed"))

    dialog.remove_button.click()
    assert list_user_voices()
    with qtbot.waitSignal(dialog.voices_changed):
        click_message_button(dialog, "Remove")
    assert not list_user_voices()


def test_get_bard_command_returns_executable_when_frozen(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert get_bard_command() == [sys.executable]
