import pytest
from PySide6.QtCore import QMimeData

from bard_desktop.poem.forms import get_form
from bard_desktop.poem.italics import format_underscores
from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.ui.document.explanations import explain_row
from bard_desktop.ui.document.suggestion_edits import apply_changes
from bard_desktop.ui.editor.clipboard import LINES_MIME_TYPE


def get_texts_with_italic_markers(editor_driver):
    """Return the non-blank rows with their displayed italics marked by underscores."""
    lines = editor_driver.document.get_poem().lines
    assert editor_driver.displayed_italic_spans == [line.italic_spans for line in lines]
    return [format_underscores(line.text, line.italic_spans) for line in lines if line.text]


def paste_data(editor_driver, **formats):
    data = QMimeData()
    for mime_type, content in formats.items():
        data.setData(mime_type, content.encode())
    editor_driver.text_edit.insertFromMimeData(data)


def test_italic_shortcut_applies_to_typing_word_and_selection(editor_driver):
    for text in ("🌊 and ", "all of\nCamden", " sleeps"):
        editor_driver.type_text(text)
        editor_driver.press_keys("Ctrl+I")
    assert get_texts_with_italic_markers(editor_driver) == ["🌊 and _all of_", "_Camden_ sleeps"]
    editor_driver.select_range(0, 3)
    editor_driver.type_text("x")
    editor_driver.select_range(1, 2)
    editor_driver.press_keys("Ctrl+I")
    assert get_texts_with_italic_markers(editor_driver) == ["🌊 axnd _all of_", "Camden sleeps"]
    editor_driver.select_range(0, 7, 1, 3)
    editor_driver.press_keys("Ctrl+I")
    assert get_texts_with_italic_markers(editor_driver) == ["🌊 axnd _all of_", "_Cam_den sleeps"]
    editor_driver.press_keys("Ctrl+Z", "Ctrl+Z")
    assert get_texts_with_italic_markers(editor_driver) == ["🌊 axnd _all of_", "_Camden_ sleeps"]


def test_restore_version_restores_italics(editor_driver):
    editor_driver.paste_text("I _never_ saw the sea")
    document = editor_driver.document
    apply_changes(document, [(document.create_row_reference(0), "A different line")])
    assert get_texts_with_italic_markers(editor_driver) == ["A different line"]
    version = document.rows[0].line.versions[-1]
    editor_driver.text_edit.edit_controller.restore_version(document.create_row_reference(0), version)
    assert get_texts_with_italic_markers(editor_driver) == ["I _never_ saw the sea"]


@pytest.mark.parametrize("italic", ["<i>{}</i>", "<em>{}</em>", '<span style="font-style:italic">{}</span>'])
def test_paste_keeps_html_italics(editor_driver, italic):
    html = f"<h1>Title</h1><p>🌊 and {italic.format('all of<br>Camden')}&nbsp;sleeps <img src='x'>&lt;b&gt;</p>"
    paste_data(editor_driver, **{"text/plain": "Title\n\n🌊 and all of\nCamden sleeps <b>", "text/html": html})
    assert get_texts_with_italic_markers(editor_driver) == ["🌊 and _all of_", "_Camden_ sleeps <b>"]


def test_paste_accepts_version_1_clipboard_data(editor_driver):
    fragment = '{"bard": 1, "lines": [{"text": "old words", "model": [[0, 3]]}]}'
    paste_data(editor_driver, **{"text/plain": "old words", LINES_MIME_TYPE: fragment})
    assert editor_driver.document.rows[0].line == Line("old words", ((0, 3),))


def test_copy_exposes_italics_but_not_notes_to_other_programs(editor_driver):
    editor_driver.document.load_poem(Poem(lines=(Line("a <b> c", italic_spans=((2, 5),), note="SECRET"),), form="free"))
    editor_driver.press_keys("Ctrl+A")
    data = editor_driver.text_edit.createMimeDataFromSelection()
    assert data.text() == "a _<b>_ c"
    assert "a <i>&lt;b&gt;</i> c" in data.html() and "SECRET" not in data.html()


@pytest.mark.parametrize(("text", "expected"), [('say "', "say “"), ("it'", "it’"), ("wait--", "wait—")])
def test_smart_punctuation_is_reverted_by_one_undo(editor_driver, text, expected):
    editor_driver.type_text(text)
    assert editor_driver.rows[0] == expected
    editor_driver.press_keys("Ctrl+Z")
    editor_driver.type_text("s")
    assert editor_driver.rows[0] == text + "s"


def test_smart_punctuation_applies_to_title_and_suggestions(editor_driver):
    document = editor_driver.document
    apply_changes(document, [(document.create_row_reference(0), "'Tis the night's end")])
    assert document.rows[0].line.current_version.model_spans == ((0, 20),)
    editor_driver.trigger_action("title")
    editor_driver.type_text('🌊 \'Twas--"So"')
    assert (document.get_poem().title, document.texts[0]) == ("🌊 ’Twas—“So”", "’Tis the night’s end")


def test_smart_punctuation_setting_persists_and_command_converts_text(launch_editor):
    launch_editor().trigger_action("smart_punctuation")
    editor_driver = launch_editor()
    editor_driver.type_text('\'tis--\n"so"')
    assert editor_driver.rows[:2] == ["'tis--", '"so"']
    editor_driver.select_range(1, 0, 1, 4)
    editor_driver.trigger_action("convert_punctuation")
    assert editor_driver.rows[:2] == ["'tis--", "“so”"]
    editor_driver.select_range(0, 6)
    editor_driver.trigger_action("convert_punctuation")
    assert (editor_driver.rows[0], editor_driver.document.get_caret_span()) == ("’tis—", (0, 5, 5))


def test_row_kind_excludes_row_from_complete_sonnet(editor_driver, sonnet):
    document = editor_driver.document
    document.load_poem(Poem(lines=tuple(map(Line, sonnet)), form="shakespearean"))
    expected = document.analysis.whole_poem.rows
    editor_driver.press_keys("Shift+Return", "Up")
    editor_driver.type_text("for my father")
    editor_driver.trigger_action("kind_dedication")
    assert document.analysis.whole_poem.rows == (None, *expected)
    assert explain_row(document, 0) == ["Dedication: printed, but not scanned or counted in the form."]
    assert not apply_changes(document, [(document.create_row_reference(0), "generated")])
    gap_rows = [row for row in range(15) if editor_driver.text_edit.get_block(row).blockFormat().topMargin()]
    assert gap_rows == [1, 5, 9, 13]


def test_row_kind_keeps_length_of_unfinished_form(editor_driver):
    document = editor_driver.document
    for row, kind, text in ((13, "date", "May 2026"), (13, "verse", "last line"), (0, "epigraph", "by night")):
        editor_driver.select_range(row, 0)
        editor_driver.trigger_action(f"kind_{kind}")
        editor_driver.type_text(text)
    assert editor_driver.rows == ["by night", *[""] * 13, "last line", "May 2026"]
    assert explain_row(document, 1)[0].startswith("Line 1 is unwritten")
    editor_driver.select_range(0, 3)
    editor_driver.press_keys("Return")
    assert document.get_poem().verse_texts == (None, None, *[""] * 13, "last line", None)
    editor_driver.trigger_action("kind_verse")
    assert document.get_poem().verse_texts == (None, "night", *[""] * 12, "last line", None)


def test_set_form_keeps_date_last(editor_driver):
    document = editor_driver.document
    document.load_poem(Poem(lines=(Line("one"), Line("May", kind=RowKind.DATE)), form="shakespearean"))
    assert editor_driver.rows == ["one", *[""] * 13, "May"]
    document.set_form(get_form("limerick"))
    assert editor_driver.rows == ["one", *[""] * 4, "May"]


def test_row_kind_change_reruns_form_detection(editor_driver, sonnet):
    editor_driver.document.load_poem(Poem(lines=tuple(map(Line, ["Written on a train", *sonnet]))))
    assert editor_driver.document.form.name != "shakespearean"
    editor_driver.trigger_action("kind_other")
    assert editor_driver.document.form.name == "shakespearean"


def test_notes_bar_edits_row_and_poem_notes(editor_driver, tmp_path):
    document, window, path = editor_driver.document, editor_driver.window, tmp_path / "poem.bard"
    notes_bar = window.editor_pane.notes_bar
    editor_driver.type_text("one\ntwo")
    editor_driver.press_keys("Ctrl+J")
    editor_driver.type_text("<b>more rain")
    editor_driver.press_keys("Ctrl+Shift+J")
    editor_driver.type_text("send in May")
    editor_driver.press_keys("Escape", "Alt+Up")
    assert notes_bar.isHidden() and editor_driver.rows[:2] == ["two", "one"]
    assert explain_row(document, 0)[-1] == "Note: <b>more rain"
    window.file_controller.save_to_path(path)
    window.file_controller.create_document()
    window.file_controller.open_file(path)
    assert notes_bar.isVisible() and notes_bar.poem_field.toPlainText() == "send in May"
    assert notes_bar.line_field.toPlainText() == "<b>more rain"
    editor_driver.press_keys("Down")
    assert notes_bar.line_field.toPlainText() == ""
    assert not window.file_controller.is_modified


def test_joining_rows_keeps_both_notes(editor_driver):
    editor_driver.document.load_poem(Poem(lines=(Line("one", note="first"), Line("two", note="second")), form="free"))
    editor_driver.select_range(1, 0)
    editor_driver.press_keys("Backspace")
    assert editor_driver.document.rows[0].line.note == "first\nsecond"
