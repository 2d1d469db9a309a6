import errno
import os
import random
import sys

import pytest
from PySide6.QtWidgets import QFileDialog, QInputDialog

from bard_desktop.library.submissions import Packet
from bard_desktop.poem.io.autosave import Autosave
from bard_desktop.poem.io.loader import open_poem, read_poem
from bard_desktop.poem.io.storage import save_poem
from bard_desktop.poem.model import Line, Poem


def enter_text(editor, action, text):
    editor.trigger_action(action)
    dialog = editor.find_dialog(QInputDialog)
    dialog.setTextValue(text)
    dialog.accept()
    editor.activate_window()


def test_switching_poems_keeps_each_text_and_undo_stack(library_driver):
    editor, rng, titles = library_driver.editor, random.Random(0), library_driver.get_titles()
    histories = {title: [read_poem(library_driver.directory / f"{title}.bard").texts[0]] for title in titles}
    for _ in range(30):
        title = rng.choice(titles)
        library_driver.click_title(title)
        history = histories[title]
        assert editor.rows[0] == history[-1]
        if len(history) > 1 and rng.random() < 0.4:
            editor.trigger_action("undo")
            history.pop()
        else:
            editor.text_edit.setFocus()
            editor.document.move_to_row(0)
            editor.paste_text(" again")
            history.append(history[-1] + " again")
    editor.trigger_action("new_poem")
    for title, history in histories.items():
        assert read_poem(library_driver.directory / f"{title}.bard").texts[0] == history[-1]


def test_switching_poems_saves_untitled_poem_in_library(library_driver):
    library_driver.editor.type_text("a first line")
    library_driver.click_title("Heron")
    assert library_driver.get_titles() == ["a first line", "Heron", "Kettle", "Swans"]
    assert read_poem(library_driver.directory / "a first line.bard").texts[0] == "a first line"


def test_save_dialog_defaults_to_library_directory_for_new_poem(library_driver):
    library_driver.editor.type_text("a first line")
    library_driver.editor.press_keys("Ctrl+S")
    library_driver.editor.find_dialog(QFileDialog).accept()
    assert "Untitled" in library_driver.get_titles()


def test_switching_poems_is_aborted_when_save_fails(library_driver, monkeypatch):
    def raise_disk_full_error(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    library_driver.click_title("Heron")
    library_driver.editor.type_text("x")
    monkeypatch.setattr(os, "fsync", raise_disk_full_error)
    library_driver.click_title("Kettle")
    assert "disk is full" in library_driver.editor.click_message_button("Cancel")
    assert library_driver.editor.rows[0].startswith("xThe heron")


def test_switching_poems_never_overwrites_external_change(library_driver):
    editor, path = library_driver.editor, library_driver.directory / "Heron.bard"
    library_driver.click_title("Heron")
    editor.type_text("x")
    library_driver.click_title("Kettle")
    save_poem(Poem("Heron", lines=(Line("theirs"),), form="free"), path, overwrite=True)
    library_driver.click_title("Heron")
    assert editor.rows == ["theirs"]
    editor.type_text("y")
    save_poem(Poem("Heron", lines=(Line("newer"),), form="free"), path, overwrite=True)
    library_driver.click_title("Kettle")
    assert "another program" in editor.click_message_button("Cancel")
    assert (editor.rows, read_poem(path).texts) == (["ytheirs"], ("newer",))


def test_open_poem_prefers_autosave_to_saved_file(library_driver):
    path, autosave = library_driver.directory / "Heron.bard", Autosave()
    autosave.write_poem(Poem("Heron", lines=(Line("unsaved"),), form="free"), path, open_poem(path)[1])
    autosave.release_lock()
    library_driver.editor.window.file_controller.open_initial_document(path.with_stem("Kettle"))
    library_driver.click_title("Heron")
    assert library_driver.editor.rows == ["unsaved"]


def test_search_and_quick_open_move_caret_to_match(library_driver):
    editor = library_driver.editor
    editor.press_keys("Ctrl+Shift+L")
    editor.type_text("iron sto")
    assert library_driver.get_titles() == ["Kettle"]
    editor.press_keys("Return")
    assert (editor.window.file_controller.path.name, editor.document.get_caret_span()[0]) == ("Kettle.bard", 1)
    editor.press_keys("Ctrl+Shift+O")
    picker = editor.find_dialog()
    picker.search_field.setText("coal")
    picker.accept()
    assert editor.document.get_poem().title == "Swans"


def test_new_poem_uses_stored_byline_and_derives_file_name_from_title(library_driver):
    editor = library_driver.editor
    editor.window.editor_pane.byline_field.setFocus()
    editor.type_text("Ada Quill")
    editor.trigger_action("new_poem")
    assert editor.document.get_poem().byline == "Ada Quill"
    editor.window.editor_pane.byline_field.setFocus()
    editor.type_text(" and another")
    editor.window.editor_pane.title_field.setFocus()
    editor.type_text("Heron")
    editor.trigger_action("new_poem")
    assert editor.document.get_poem().byline == "Ada Quill"
    assert sorted(path.stem for path in library_driver.directory.iterdir()) == [
        "Heron",
        "Heron 2",
        "Kettle",
        "Swans",
        "Untitled",
    ]


def test_rename_updates_file_and_packets_without_overwriting(library_driver):
    with library_driver.store.update_log() as log:
        log.put_packet(Packet("Spring", ("Heron.bard", "Kettle.bard")))
    library_driver.click_title("Heron")
    enter_text(library_driver.editor, "rename", "Kettle")
    assert library_driver.get_titles() == ["Kettle", "Kettle", "Swans"]
    assert library_driver.store.log.packets[0].keys == ("Kettle 2.bard", "Kettle.bard")
    assert read_poem(library_driver.directory / "Kettle.bard").texts[0].startswith("The kettle")
    assert not library_driver.editor.window.isWindowModified()


def test_duplicate_poem_and_set_status_modify_only_copy(library_driver):
    library_driver.click_title("Heron")
    library_driver.editor.type_text("x")
    library_driver.editor.trigger_action("duplicate")
    enter_text(library_driver.editor, "status", "finished")
    original, copy = (read_poem(library_driver.directory / name) for name in ("Heron.bard", "Heron (copy).bard"))
    assert (copy.lines, copy.status, original.status) == (original.lines, "finished", "")
    assert original.texts[0].startswith("xThe")
    library_driver.get_titles()
    library_driver.sidebar.filter_box.setCurrentText("Status: finished")
    library_driver.sidebar.filter_box.activated.emit(0)
    assert library_driver.get_titles() == ["Heron (copy)"]


@pytest.mark.skipif(sys.platform != "linux", reason="redirects the freedesktop.org trash")
def test_trash_action_saves_latest_text_and_file_name_is_not_reused(library_driver, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    editor = library_driver.editor
    with library_driver.store.update_log() as log:
        log.put_packet(Packet("Spring", ("Heron.bard",)))
    library_driver.click_title("Heron")
    editor.type_text("x")
    editor.trigger_action("trash")
    editor.click_message_button("Move to Trash")
    assert (library_driver.get_titles(), editor.window.file_controller.path) == (["Kettle", "Swans"], None)
    assert read_poem(tmp_path / "Trash" / "files" / "Heron.bard").texts[0].startswith("xThe")
    editor.type_text("Heron")
    editor.trigger_action("add_poem")
    assert editor.window.file_controller.path.name == "Heron 2.bard"


def test_import_dialog_adds_poems_and_lists_skipped_files(library_driver, tmp_path, qtbot):
    source = tmp_path / "source"
    source.mkdir()
    (source / "lamp.md").write_text("# Lamp\n\nThe lamp is lit  \nand no one comes.\n")
    (source / "photo.jpg").touch()
    library_driver.commands.import_paths([source])
    dialog = library_driver.editor.find_dialog()
    qtbot.waitUntil(lambda: not dialog.is_running, timeout=60_000)
    assert "Imported 1 poem" in dialog.status_label.text()
    assert "photo.jpg" in dialog.skipped_view.toPlainText()
    assert "Lamp" in library_driver.get_titles()
