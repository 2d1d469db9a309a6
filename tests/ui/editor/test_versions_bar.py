import pytest

from bard_desktop.poem.model import Line, LineVersion, Poem
from bard_desktop.ui.document.suggestion_edits import apply_changes


def test_versions_bar_restores_earlier_and_starred_versions(editor_driver):
    editor_driver.type_text("my own words")
    editor_driver.document.toggle_star(editor_driver.document.create_row_reference(0), "a starred line")
    apply_changes(editor_driver.document, [(editor_driver.document.create_row_reference(0), "a taken line")])
    for index, text, spans in ((1, "my own words", ()), (0, "a starred line", ((0, 14),))):
        editor_driver.trigger_action("versions")
        editor_driver.press_keys(*["Down"] * index, "Return")
        assert (
            editor_driver.rows[0],
            editor_driver.document.get_poem().lines[0].model_spans,
            editor_driver.document.preview.content,
        ) == (text, spans, None)
    assert {version.text for version in editor_driver.document.get_poem().lines[0].versions} == {
        "my own words",
        "a taken line",
    }


def test_versions_bar_wraps_long_version_and_keeps_row_visible(editor_driver, sample_text, qtbot):
    editor_driver.paste_text(sample_text)
    document, bar = editor_driver.document, editor_driver.window.editor_pane.versions_bar
    document.move_to_row(13)
    for text in ("a long line " * 30, "a short line"):
        document.toggle_star(document.create_row_reference(13), text)
    editor_driver.press_keys("Ctrl+D")
    assert bar.version_list.sizeHintForRow(1) > bar.version_list.sizeHintForRow(0)
    qtbot.waitUntil(lambda: editor_driver.text_edit.viewport().rect().contains(editor_driver.text_edit.cursorRect()))
    assert not bar.geometry().intersects(editor_driver.text_edit.geometry())
    for _ in range(2):
        bar.unstar_button.click()
    assert (document.rows[13].line.starred, document.preview.content) == ((), None)


@pytest.mark.parametrize("keys", [["Escape"], ["Ctrl+Z"], ["Alt+Down", "F6", "Up"]])
def test_versions_bar_closes_on_escape_edit_or_row_change(editor_driver, keys):
    editor_driver.type_text("my own words")
    apply_changes(editor_driver.document, [(editor_driver.document.create_row_reference(0), "a taken line")])
    editor_driver.press_keys("Ctrl+D")
    assert editor_driver.document.preview.content[1] == "my own words"
    editor_driver.press_keys(*keys)
    assert editor_driver.window.editor_pane.versions_bar.isHidden()
    assert editor_driver.document.preview.content is None and editor_driver.text_edit.hasFocus()


def test_versions_bar_previews_first_version_after_focus_change(editor_driver, qapp):
    document = editor_driver.document
    document.load_poem(Poem(lines=(Line("the rain", versions=(LineVersion("the snow"),)),), form="free"))
    # The line panel clears the preview in the same way.
    connection = qapp.focusChanged.connect(lambda: document.preview.set_text(None))
    editor_driver.trigger_action("versions")
    qapp.disconnect(connection)
    assert document.preview.content[1] == "the snow"
    assert editor_driver.window.editor_pane.versions_bar.version_list.maximumHeight() < 100
