import pytest
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Line, Poem
from bard_desktop.ui.document.suggestion_edits import apply_changes

LIMERICK = """There once was a baker from Leeds
Who planted his loaves with the seeds.
He waited till spring
But he got not a thing,
Excepting some crusty old weeds."""


@pytest.fixture
def sonnet_driver(editor_driver, sonnet):
    editor_driver.document.load_poem(Poem(lines=tuple(map(Line, sonnet)), form="shakespearean"))
    return editor_driver


def test_new_poem_has_fourteen_rows_in_four_stanzas(editor_driver):
    assert editor_driver.rows == [""] * 14
    assert [row for row in range(14) if editor_driver.text_edit.get_block(row).blockFormat().topMargin()] == [4, 8, 12]


@pytest.mark.parametrize("between_stanzas", ["\n", "\n\n"])
def test_typing_fills_sonnet_rows_in_order(editor_driver, sonnet, between_stanzas):
    editor_driver.type_text(between_stanzas.join("\n".join(sonnet[index : index + 4]) for index in range(0, 14, 4)))
    assert editor_driver.rows == sonnet


def test_extra_row_is_kept_only_if_not_blank(sonnet_driver, sonnet):
    sonnet_driver.document.move_to_row(13)
    sonnet_driver.type_text("\n")
    assert sonnet_driver.document.get_trimmed_poem().texts == tuple(sonnet)
    sonnet_driver.press_keys("Up")
    assert sonnet_driver.rows == sonnet
    sonnet_driver.document.move_to_row(13)
    sonnet_driver.type_text("\nOne more")
    sonnet_driver.press_keys("Up")
    assert sonnet_driver.rows == [*sonnet, "One more"]


def test_typing_out_of_order_preserves_row_indices(editor_driver, sonnet):
    editor_driver.document.move_to_row(12)
    editor_driver.type_text("\n".join(sonnet[12:]))
    editor_driver.document.move_to_row(2)
    editor_driver.type_text(sonnet[2])
    editor_driver.document.move_to_row(0)
    editor_driver.type_text("\n".join([*sonnet[:2], *sonnet[3:12], ""]))
    assert editor_driver.rows == sonnet


def test_enter_inserts_row_and_backspace_removes_it(editor_driver):
    editor_driver.document.load_poem(
        Poem(lines=tuple(map(Line, ["one", "two", *[""] * 11, "last"])), form="shakespearean")
    )
    editor_driver.document.move_to_row(0)
    editor_driver.type_text("\n")
    assert editor_driver.rows == ["one", "", "two", *[""] * 10, "last"]
    editor_driver.press_keys("Backspace")
    assert editor_driver.rows == ["one", "two", *[""] * 11, "last"]
    editor_driver.type_text("\na\nb")
    assert editor_driver.rows == ["one", "a", "b", "two", *[""] * 9, "last"]


def test_backspace_reverts_line_split(sonnet_driver, sonnet):
    sonnet_driver.select_range(2, 4)
    sonnet_driver.type_text("\n")
    assert sonnet_driver.rows == [*sonnet[:2], sonnet[2][:4], sonnet[2][4:], *sonnet[3:]]
    sonnet_driver.press_keys("Backspace")
    assert sonnet_driver.rows == sonnet
    assert [row for row in range(14) if sonnet_driver.text_edit.get_block(row).blockFormat().topMargin()] == [4, 8, 12]


def test_backspace_leaves_blank_row_and_delete_removes_it(sonnet_driver, sonnet):
    sonnet_driver.document.move_to_row(4)
    sonnet_driver.press_keys(*["Backspace"] * (len(sonnet[4]) + 1))
    assert sonnet_driver.rows == [*sonnet[:4], "", *sonnet[5:]]
    assert sonnet_driver.document.get_caret_span() == (3, len(sonnet[3]), len(sonnet[3]))
    assert [version.text for version in sonnet_driver.document.get_poem().lines[4].versions] == [sonnet[4]]
    sonnet_driver.document.move_to_row(4)
    sonnet_driver.press_keys("Delete")
    assert sonnet_driver.rows == [*sonnet[:4], *sonnet[5:], ""]


def test_cut_leaves_blank_rows_and_paste_refills_them(sonnet_driver, sonnet):
    sonnet_driver.select_range(4, 0, 7, len(sonnet[7]))
    sonnet_driver.press_keys("Ctrl+X")
    assert sonnet_driver.rows == [*sonnet[:4], *[""] * 4, *sonnet[8:]]
    assert QApplication.clipboard().text() == "\n".join(sonnet[4:8])
    sonnet_driver.press_keys("Ctrl+V")
    assert sonnet_driver.rows == sonnet


def test_cut_and_paste_preserve_authorship_and_versions(sonnet_driver, sonnet):
    apply_changes(
        sonnet_driver.document, [(sonnet_driver.document.create_row_reference(1), "and asks the model for a line")]
    )
    line = sonnet_driver.document.get_poem().lines[1]
    sonnet_driver.select_range(1, 0, 2, 0)
    sonnet_driver.press_keys("Ctrl+X")
    sonnet_driver.select_range(5, 0)
    sonnet_driver.press_keys("Ctrl+V")
    assert sonnet_driver.rows == [sonnet[0], *sonnet[2:6], line.text, *sonnet[6:]]
    assert sonnet_driver.document.get_poem().lines[5] == line
    assert not sonnet_driver.document.get_poem().lines[1].versions


@pytest.mark.parametrize("row", [0, 6])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
def test_paste_fills_sonnet_in_one_undo_step(editor_driver, sonnet, sample_text, row, line_end):
    editor_driver.document.move_to_row(row)
    editor_driver.paste_text(sample_text.replace("\n", line_end))
    assert (editor_driver.rows, editor_driver.window.editor_pane.title_field.text()) == (sonnet, "The Piano Tuner")
    editor_driver.press_keys("Ctrl+Z")
    assert (editor_driver.rows, editor_driver.window.editor_pane.title_field.text()) == ([""] * 14, "")
    editor_driver.press_keys("Ctrl+Shift+Z")
    assert editor_driver.rows == sonnet


def test_paste_fills_sonnet_rows_incrementally(editor_driver, sonnet):
    editor_driver.document.move_to_row(12)
    editor_driver.paste_text("\n".join(sonnet[12:]) + "\n")
    editor_driver.document.move_to_row(0)
    editor_driver.paste_text("\n".join([*sonnet[:4], "", *sonnet[4:12]]) + "\n")
    assert editor_driver.rows == sonnet


def test_paste_of_quatrain_keeps_sonnet_form(editor_driver, sonnet):
    editor_driver.paste_text("\n".join(sonnet[:4]))
    assert editor_driver.rows == [*sonnet[:4], *[""] * 10]


def test_paste_detects_form_unless_user_selected_form(editor_driver):
    editor_driver.paste_text(LIMERICK)
    assert editor_driver.rows == LIMERICK.splitlines()
    assert editor_driver.window.editor_pane.form_picker.currentText().startswith("Limerick")
    editor_driver.document.load_poem(Poem())
    editor_driver.document.set_form(get_form("villanelle"))
    editor_driver.paste_text(LIMERICK)
    assert len(editor_driver.rows) == 19


def test_paste_rejects_text_over_limit(sonnet_driver, sonnet):
    sonnet_driver.paste_text("word " * 5000)
    assert sonnet_driver.rows == sonnet
    assert "limit" in sonnet_driver.window.status_bar.currentMessage()


def test_open_form_preserves_blank_rows(editor_driver):
    editor_driver.document.set_form(get_form("free"))
    editor_driver.type_text("one\n\ntwo")
    editor_driver.paste_text(" and\n\nthree\n")
    assert editor_driver.rows == ["one", "", "two and", "", "three", ""]
    editor_driver.select_range(1, 0)
    editor_driver.press_keys("Backspace")
    assert editor_driver.rows == ["one", "two and", "", "three", ""]


def test_undo_reverts_typing_one_word_at_a_time(editor_driver):
    editor_driver.type_text("He leaves his")
    editor_driver.press_keys("Backspace", "Backspace")
    texts_after_undo = []
    for _ in range(4):
        editor_driver.press_keys("Ctrl+Z")
        texts_after_undo.append(editor_driver.rows[0])
    assert texts_after_undo == ["He leaves his", "He leaves ", "He ", ""]


def test_edit_session_stores_one_version(sonnet_driver, sonnet):
    for word in ("gate", "wall"):
        sonnet_driver.document.move_to_row(0)
        sonnet_driver.press_keys(*["Backspace"] * 4)
        sonnet_driver.type_text(word)
        sonnet_driver.document.move_to_row(1)
        sonnet_driver.type_text(" ")
    versions = [[version.text for version in line.versions] for line in sonnet_driver.document.get_poem().lines[:2]]
    assert versions == [[sonnet[0], sonnet[0].replace("door", "gate")], []]


def test_move_shortcuts_reorder_lines_and_stanzas(sonnet_driver, sonnet):
    sonnet_driver.select_range(1, 3)
    sonnet_driver.press_keys("Alt+Up", "Alt+Up")
    assert (sonnet_driver.rows, sonnet_driver.document.get_caret_span()) == (
        [sonnet[1], sonnet[0], *sonnet[2:]],
        (0, 3, 3),
    )
    sonnet_driver.press_keys("Alt+Down", "Alt+Shift+Down")
    assert (sonnet_driver.rows, sonnet_driver.document.get_caret_span()) == (
        sonnet[4:8] + sonnet[:4] + sonnet[8:],
        (5, 3, 3),
    )


def test_move_stanza_preserves_separator_in_open_form(editor_driver):
    editor_driver.document.load_poem(Poem(lines=tuple(map(Line, ["a", "b", "", "c"])), form="free"))
    editor_driver.document.move_to_row(3)
    editor_driver.press_keys("Alt+Shift+Up")
    assert (editor_driver.rows, editor_driver.document.get_caret_span()[0]) == (["c", "", "a", "b"], 0)


def test_input_method_changes_only_committed_text(editor_driver):
    apply_changes(editor_driver.document, [(editor_driver.document.create_row_reference(0), "the caf is shut")])
    editor_driver.select_range(0, 7)
    QApplication.sendEvent(editor_driver.text_edit, QInputMethodEvent("´", []))
    commit = QInputMethodEvent()
    commit.setCommitString("é")
    QApplication.sendEvent(editor_driver.text_edit, commit)
    assert editor_driver.rows[0] == "the café is shut"
    assert editor_driver.document.get_poem().lines[0].model_spans == ((0, 7), (8, 16))


def test_up_and_enter_keys_move_focus_between_title_and_text(editor_driver):
    editor_driver.press_keys("Up")
    editor_driver.type_text("Rain\nfalls")
    assert (editor_driver.document.get_poem().title, editor_driver.rows[0]) == ("Rain", "falls")
