import errno
import os
import sys

import pytest
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLineEdit

from bard_desktop.poem.io.autosave import Autosave, recover_documents
from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.io.storage import save_poem
from bard_desktop.poem.model import Line, Poem


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "poem.bard"
    save_poem(Poem(lines=(Line("old"),), form="free"), path)
    return path


@pytest.fixture
def modified_driver(editor_driver, path):
    editor_driver.window.file_controller.open_initial_document(path)
    editor_driver.document.move_to_row(0)
    editor_driver.type_text(" and new")
    return editor_driver


def select_dialog_path(editor_driver, path):
    dialog = editor_driver.find_dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()


def write_orphaned_autosave(text, path=None):
    autosave = Autosave()
    autosave.write_poem(Poem(lines=(Line(text),), form="free"), path)
    autosave.release_lock()


def test_initial_document_is_sample_on_first_run_only(launch_editor, sonnet):
    first = launch_editor()
    first.window.file_controller.open_initial_document()
    assert (first.rows, first.window.editor_pane.notice_bar.isVisible()) == (sonnet, True)
    assert not any(row.missed_rhyme or row.scansion.verdict == "off" for row in first.document.analysis.whole_poem.rows)
    assert first.window.close()
    second = launch_editor()
    second.window.file_controller.open_initial_document()
    assert second.rows == [""] * 14


def test_save_prompts_for_path_once_and_adds_recent_file(editor_driver, tmp_path):
    editor_driver.type_text("one")
    assert editor_driver.window.isWindowModified()
    editor_driver.press_keys("Ctrl+S")
    select_dialog_path(editor_driver, tmp_path / "R&J")
    editor_driver.activate_window()
    editor_driver.type_text(" two")
    editor_driver.press_keys("Ctrl+S")
    assert read_poem(tmp_path / "R&J.bard").texts[0] == "one two"
    assert not editor_driver.window.isWindowModified()
    editor_driver.press_keys("Ctrl+N")
    recent_menu = editor_driver.window.menus.actions["recent"].menu()
    recent_menu.parent().aboutToShow.emit()
    recent = recent_menu.actions()[0]
    assert recent.text().startswith("R&&J.bard")
    recent.trigger()
    assert editor_driver.rows[0] == "one two"


def test_save_never_overwrites_imported_text_file(editor_driver, tmp_path, sample_text, sonnet):
    source = tmp_path / "tuner.txt"
    source.write_text(sample_text, "utf-8")
    editor_driver.press_keys("Ctrl+O")
    select_dialog_path(editor_driver, source)
    editor_driver.activate_window()
    assert editor_driver.rows == sonnet
    editor_driver.type_text("x")
    editor_driver.press_keys("Ctrl+S")
    editor_driver.find_dialog(QFileDialog).accept()
    assert source.read_text("utf-8") == sample_text
    assert read_poem(tmp_path / "tuner.bard").texts[0] == "x" + sonnet[0]


@pytest.mark.parametrize(
    ("button_label", "closed", "on_disk"),
    [("Save", True, "old and new"), ("Discard", True, "old"), ("Cancel", False, "old")],
)
def test_close_prompts_for_unsaved_changes(modified_driver, path, button_label, closed, on_disk):
    close_events = []
    modified_driver.window.closing.connect(lambda: close_events.append(True))
    modified_driver.window.close()
    assert "poem.bard" in modified_driver.click_message_button(button_label)
    assert (not modified_driver.window.isVisible(), len(close_events), read_poem(path).texts) == (
        closed,
        closed,
        (on_disk,),
    )
    assert not recover_documents()


def test_save_on_full_disk_preserves_file_and_window(modified_driver, path, monkeypatch):
    def raise_disk_full_error(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full_error)
    modified_driver.window.close()
    modified_driver.click_message_button("Save")
    assert "the disk is full" in modified_driver.click_message_button("Cancel")
    assert (modified_driver.window.isVisible(), modified_driver.rows, read_poem(path).texts) == (
        True,
        ["old and new"],
        ("old",),
    )


def test_save_overwrites_external_change_only_after_confirmation(modified_driver, path):
    save_poem(Poem(lines=(Line("theirs"),)), path, overwrite=True)
    modified_driver.press_keys("Ctrl+S")
    assert "another program" in modified_driver.click_message_button("Cancel")
    assert read_poem(path).texts == ("theirs",)
    modified_driver.press_keys("Ctrl+S")
    modified_driver.click_message_button("Overwrite")
    assert read_poem(path).texts == ("old and new",)


def test_reload_keeps_local_text_as_snapshot(modified_driver, path):
    save_poem(Poem(lines=(Line("theirs"),), form="free"), path, overwrite=True)
    modified_driver.window.file_controller.check_external_changes()
    modified_driver.window.editor_pane.notice_bar.buttons[0].click()
    assert (modified_driver.rows, modified_driver.document.get_poem().snapshots[0].lines[0].text) == (
        ["theirs"],
        "old and new",
    )


@pytest.mark.parametrize("content", ['{"bard": 1, "lin', '{"bard": 99}', '{"bard": 1, "form": "rondel?", "lines": []}'])
def test_open_invalid_file_reports_name_and_keeps_document(modified_driver, tmp_path, content):
    invalid_path = tmp_path / "bad.bard"
    invalid_path.write_text(content)
    modified_driver.window.file_controller.open_file(invalid_path)
    modified_driver.click_message_button("Discard")
    assert "bad.bard" in modified_driver.click_message_button("OK")
    assert (modified_driver.rows, modified_driver.window.file_controller.path.name, invalid_path.read_text()) == (
        ["old and new"],
        "poem.bard",
        content,
    )


def test_recover_document_restores_each_autosave(editor_driver):
    write_orphaned_autosave("first")
    write_orphaned_autosave("second")
    file_controller = editor_driver.window.file_controller
    file_controller.open_initial_document()
    first_rows = editor_driver.rows
    assert editor_driver.window.isWindowModified()
    file_controller.recover_document(file_controller.recovered_documents[0])
    editor_driver.click_message_button("Discard")
    assert sorted(first_rows + editor_driver.rows) == ["first", "second"]


def test_autosave_of_other_poem_shows_notice_and_persists_after_close(editor_driver, path):
    write_orphaned_autosave("untitled work")
    editor_driver.window.file_controller.open_initial_document(path)
    assert (editor_driver.rows, editor_driver.window.editor_pane.notice_bar.isVisible()) == (["old"], True)
    editor_driver.window.close()
    assert [recovered.poem.texts for recovered in recover_documents()] == [("untitled work",)]


def test_autosave_failure_shows_notice(editor_driver, bard_home, qtbot):
    bard_home.mkdir(exist_ok=True)
    (bard_home / "autosave").write_text("in the way")
    editor_driver.type_text("words")
    qtbot.waitUntil(editor_driver.window.editor_pane.notice_bar.isVisible)
    assert "Autosave is not working" in editor_driver.window.editor_pane.notice_bar.label.text()


def test_deleted_file_marks_document_unsaved(editor_driver, path):
    editor_driver.window.file_controller.open_file(path)
    path.unlink()
    editor_driver.window.file_controller.check_external_changes()
    editor_driver.window.close()
    editor_driver.click_message_button("Save")
    assert read_poem(path).texts == ("old",)


@pytest.mark.parametrize("action", ["close", "new"])
@pytest.mark.parametrize("content", [None, "", '{"bard": 1, "lines": []}'])
@pytest.mark.parametrize("is_import", [False, True])
def test_file_controller_prompts_before_discarding_poem_changed_on_disk(
    editor_driver, path, action, content, is_import
):
    if is_import:
        path = path.with_suffix(".txt")
        path.write_text("old")
    editor_driver.window.file_controller.open_file(path)
    if content is None:
        path.unlink()
    else:
        path.write_text(content)
    (editor_driver.window.close if action == "close" else editor_driver.window.file_controller.create_document)()
    assert "another program" in editor_driver.click_message_button("Cancel")
    assert (editor_driver.window.isVisible(), editor_driver.window.isWindowModified(), editor_driver.rows[0]) == (
        True,
        True,
        "old",
    )


def test_file_controller_restores_emptied_file_on_close(modified_driver, path):
    modified_driver.press_keys("Ctrl+S")
    path.write_text("")
    modified_driver.window.close()
    modified_driver.click_message_button("Save")
    modified_driver.click_message_button("Overwrite")
    assert (modified_driver.window.isVisible(), read_poem(path).texts) == (False, ("old and new",))


@pytest.mark.skipif(sys.platform != "linux", reason="needs arbitrary bytes in file names")
def test_file_controller_opens_and_saves_file_name_that_is_not_utf8(editor_driver, path):
    path = path.rename(path.with_name(os.fsdecode(b"caf\xe9.bard")))
    editor_driver.window.file_controller.open_initial_document(path)
    editor_driver.type_text("new ")
    editor_driver.press_keys("Ctrl+S")
    assert read_poem(path).texts == ("new old",)


def test_open_file_with_multiple_poems_shows_poem_selection(editor_driver, tmp_path):
    path = tmp_path / "poems.md"
    path.write_text("# Ebb\n\nthe boats\nlie down\n\n# Паром\n\nуходит\nв туман\n", "utf-8")
    notice_bar = editor_driver.window.editor_pane.notice_bar
    editor_driver.window.file_controller.open_file(path)
    assert (editor_driver.rows[:2], notice_bar.label.text()) == (
        ["the boats", "lie down"],
        "This is poem 1 of 2 in poems.md.",
    )
    notice_bar.buttons[0].click()
    editor_driver.find_dialog(QInputDialog).accept()
    assert editor_driver.rows[:2] == ["уходит", "в туман"]
    assert "not English" in notice_bar.label.text()
