from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bard_desktop.poem.model import Line, Poem


def click_syllables(dialog, indices):
    for index in indices:
        point = dialog.line_view.buttons[index].geometry().center()
        QTest.mouseClick(dialog.line_view.childAt(point), Qt.MouseButton.LeftButton)


def test_practice_dialog_hides_marks_grades_input_and_preserves_poem(editor_driver, sample_text):
    editor_driver.paste_text(sample_text)
    editor_driver.select_range(0, 0)
    poem, overlay = editor_driver.document.get_poem(), editor_driver.window.overlay
    editor_driver.trigger_action("practice")
    dialog = editor_driver.find_dialog()
    assert overlay.view_options.focus and dialog.line_view.entered_stress == "0" * 10
    click_syllables(dialog, [1, 3, 4, 7, 9])
    dialog.check_button.click()
    assert "2 underlined syllables" in dialog.feedback_label.text()
    click_syllables(dialog, [4, 5])
    dialog.check_button.click()
    assert dialog.feedback_label.text().startswith("Right")
    dialog.next_button.click()
    dialog.reveal_button.click()
    dialog.check_button.click()
    assert dialog.score_label.text() == "1 line right"
    dialog.previous_button.click()
    assert dialog.line_view.entered_stress == "0101010101"
    dialog.reject()
    assert not overlay.view_options.focus and editor_driver.document.get_poem() == poem


def test_practice_dialog_is_operable_by_keyboard(editor_driver, qtbot):
    editor_driver.type_text("🌹 the kitchen door")
    editor_driver.trigger_action("practice")
    dialog = editor_driver.find_dialog()
    qtbot.waitUntil(dialog.isActiveWindow)
    for key in (
        Qt.Key.Key_Right,
        Qt.Key.Key_Space,
        Qt.Key.Key_Right,
        Qt.Key.Key_Right,
        Qt.Key.Key_Space,
        Qt.Key.Key_Return,
    ):
        QTest.keyClick(dialog.focusWidget(), key)
    assert (dialog.line_view.entered_stress, dialog.score_label.text()) == ("0101", "1 line right")


def test_practice_dialog_rejects_poem_without_words(editor_driver):
    editor_driver.type_text("* * *")
    editor_driver.trigger_action("practice")
    assert "needs a line of verse" in editor_driver.click_message_button("OK")
    assert not editor_driver.window.overlay.view_options.focus


def test_practice_dialog_draws_italics_only_in_italic_spans(editor_driver):
    text = "🌹 the kitchen door was open wide"
    span = text.index("open"), text.index(" wide")
    editor_driver.document.load_poem(Poem(lines=(Line(text), Line(text, italic_spans=(span,))), form="free"))
    editor_driver.trigger_action("practice")
    dialog = editor_driver.find_dialog()

    def grab_syllables():
        for button in dialog.line_view.buttons:
            button.clearFocus()
        return [dialog.line_view.grab(button.geometry()).toImage() for button in dialog.line_view.buttons]

    upright_images = grab_syllables()
    dialog.next_button.click()
    italic_images = grab_syllables()
    assert italic_images[:5] == upright_images[:5]
    assert italic_images[5] != upright_images[5] and italic_images[6] != upright_images[6]
    dialog.reveal_button.click()
    (italic_range,) = dialog.line_view._geometry.layout.formats()
    assert (italic_range.start, italic_range.length) == (span[0] + 1, 4)  # the emoji is two UTF-16 units
    assert italic_range.format.fontItalic()
