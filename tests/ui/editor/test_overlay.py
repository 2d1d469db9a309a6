import random

import pytest
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QHelpEvent, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QToolTip

from bard_desktop.poem.io.loader import read_poem
from bard_desktop.poem.model import Line, Poem
from bard_desktop.poem.rows import TextPosition
from bard_desktop.prosody.scansion.scanner import Correction
from bard_desktop.ui.document.explanations import explain_row
from bard_desktop.ui.document.suggestion_edits import apply_changes


@pytest.fixture
def sample_driver(editor_driver, sample_text):
    editor_driver.paste_text(sample_text)
    editor_driver.select_range(0, 0)
    return editor_driver


def capture_screen(editor_driver):
    """Return the window's current pixels, without forcing a full repaint."""
    editor_driver.text_edit.setCursorWidth(0)
    QApplication.processEvents()
    return editor_driver.window.screen().grabWindow(editor_driver.window.winId()).toImage().copy(0, 100, 1200, 580)


def test_mark_click_moves_stress_and_is_saved(sample_driver, sonnet, tmp_path):
    point = sample_driver.window.overlay.get_mark_position(TextPosition(0, sonnet[0].index("en door")))
    QTest.mouseClick(sample_driver.text_edit.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert sample_driver.document.analysis.whole_poem.rows[0].scansion.stress.endswith("011")
    sample_driver.window.file_controller.save_to_path(tmp_path / "poem.bard")
    assert read_poem(tmp_path / "poem.bard").lines[0].corrections == (Correction("kitchen", 0, "01"),)
    sample_driver.trigger_action("forget")
    assert sample_driver.document.analysis.whole_poem.rows[0].scansion.stress.endswith("101")


def test_text_click_only_moves_caret(sample_driver):
    point = sample_driver.window.overlay.get_mark_position(TextPosition(2, 6))
    point.setY(point.y() + 15)
    QTest.mouseClick(sample_driver.text_edit.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert (sample_driver.document.get_caret_span()[0], sample_driver.document.get_poem().lines[2].corrections) == (
        2,
        (),
    )


def test_stress_shortcuts_store_corrections(editor_driver):
    editor_driver.type_text("🌹 the record, the record")
    before = editor_driver.document.analysis.whole_poem.rows[0].scansion.stress
    editor_driver.press_keys("Ctrl+Shift+T")
    assert editor_driver.document.analysis.whole_poem.rows[0].scansion.stress[-2:] == before[-2:][::-1]
    editor_driver.select_range(0, 3)
    editor_driver.press_keys("Ctrl+T")
    assert [
        (correction.word, correction.occurrence)
        for correction in editor_driver.document.get_poem().lines[0].corrections
    ] == [
        ("record", 1),
        ("the", 0),
    ]


def test_context_menu_lists_stress_patterns(editor_driver):
    editor_driver.type_text("record")
    editor_driver.text_edit.customContextMenuRequested.emit(editor_driver.text_edit.cursorRect().center())
    menu = editor_driver.text_edit.findChild(QMenu)
    next(action for action in menu.actions() if "CORD" in action.text()).trigger()
    menu.close()
    assert editor_driver.document.get_poem().lines[0].corrections == (Correction("record", 0, "01"),)


def test_tooltip_explains_row(sample_driver):
    point = sample_driver.window.overlay.get_mark_position(TextPosition(4, 0))
    viewport = sample_driver.text_edit.viewport()
    QApplication.sendEvent(viewport, QHelpEvent(QEvent.Type.ToolTip, point, viewport.mapToGlobal(point)))
    tooltip_text = QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
    QToolTip.hideText()
    assert sample_driver.document.analysis.whole_poem.rows[4].scansion.explanation in tooltip_text
    assert "Rhymes with “tune”" in tooltip_text


def test_explain_row_includes_expected_rhyme_partner(editor_driver, sonnet):
    editor_driver.type_text("\n".join([*sonnet[:2], sonnet[2].replace("floor", "mat")]))
    assert explain_row(editor_driver.document, 2)[-1] == "The form asks for a rhyme with “door”."
    assert explain_row(editor_driver.document, 3) == ["Line 4 is unwritten, iambic pentameter, to rhyme with “clock”."]


@pytest.mark.parametrize("action", ["feet", "alliteration", "internal_rhyme", "repetition", "authorship"])
def test_view_action_toggles_highlight(sample_driver, action):
    apply_changes(
        sample_driver.document,
        [(sample_driver.document.create_row_reference(1), "and cold old cats come home to find the clock,")],
    )
    baseline_image = capture_screen(sample_driver)
    sample_driver.trigger_action(action)
    assert capture_screen(sample_driver) != baseline_image
    sample_driver.trigger_action(action)
    assert capture_screen(sample_driver) == baseline_image


def test_preview_is_drawn_without_changing_text(sample_driver, sonnet):
    baseline_image = capture_screen(sample_driver)
    sample_driver.document.preview.set_text(
        sample_driver.document.create_row_reference(3), "and taps a fork, and listens for a knock."
    )
    assert (capture_screen(sample_driver) != baseline_image, sample_driver.rows) == (True, sonnet)
    sample_driver.document.preview.set_text(None)
    assert capture_screen(sample_driver) == baseline_image


def test_edit_repaints_every_affected_row(sample_driver, sonnet):
    capture_screen(sample_driver)
    sample_driver.document.move_to_row(2)
    for keys in (["Ctrl+Backspace"], ["M", "A", "T"], ["Return"], ["Up"], ["Ctrl+L"], ["Ctrl+Z"] * 2, ["Alt+Up"]):
        sample_driver.press_keys(*keys)
        incremental_image = capture_screen(sample_driver)
        sample_driver.text_edit.viewport().update()
        assert capture_screen(sample_driver) == incremental_image, keys


def test_stress_marks_align_with_wrapped_line(editor_driver):
    editor_driver.type_text("the rain came down " * 8)
    first, last = (
        editor_driver.window.overlay.get_mark_position(TextPosition(0, column)) for column in (1, 19 * 7 + 1)
    )
    assert last.y() > first.y() + 30
    QTest.mouseClick(editor_driver.text_edit.viewport(), Qt.MouseButton.LeftButton, pos=last)
    assert editor_driver.document.get_poem().lines[0].corrections == (Correction("the", 7, "1"),)


def test_toggle_stress_stresses_promoted_syllable(sample_driver, sonnet):
    sample_driver.select_range(2, sonnet[2].index("on the"))
    assert sample_driver.document.analysis.whole_poem.rows[2].scansion.syllables[7].promoted
    sample_driver.press_keys("Ctrl+T")
    assert sample_driver.document.get_poem().lines[2].corrections == (Correction("on", 0, "1"),)


@pytest.mark.parametrize(
    ("modifier", "expected_scale"), [(Qt.KeyboardModifier.ControlModifier, 1.1), (Qt.KeyboardModifier.NoModifier, 1.0)]
)
def test_wheel_zooms_only_with_control_key(editor_driver, modifier, expected_scale):
    window = editor_driver.window
    point = editor_driver.text_edit.viewport().mapTo(window, QPoint(200, 100))
    QTest.wheelEvent(window.windowHandle(), point, QPoint(0, 120), QPoint(), modifier)
    assert window.overlay.view_options.scale == expected_scale


def test_mouse_cursor_is_pointing_hand_only_over_mark(sample_driver):
    viewport, point = (
        sample_driver.text_edit.viewport(),
        sample_driver.window.overlay.get_mark_position(TextPosition(2, 6)),
    )
    for y_offset, expected_shape in ((0, Qt.CursorShape.PointingHandCursor), (15, Qt.CursorShape.IBeamCursor)):
        QTest.mouseMove(viewport, point + QPoint(0, y_offset))
        QApplication.processEvents()
        assert viewport.cursor().shape() == expected_shape


@pytest.mark.parametrize("theme_name", ["light", "dark"])
def test_selection_is_filled_with_accent_color_below_stress_marks(sample_driver, sonnet, theme_name):
    sample_driver.window.set_theme(theme_name)
    overlay, column = sample_driver.window.overlay, sonnet[0].index(" ")
    sample_driver.select_range(0, 0, 1, 0)
    image, point = (
        sample_driver.text_edit.viewport().grab().toImage(),
        overlay.get_mark_position(TextPosition(0, column)),
    )
    assert image.pixelColor(point + QPoint(0, 12)) == overlay.view_options.theme.accent
    assert image.pixelColor(point) == overlay.view_options.theme.paper


@pytest.mark.parametrize("repeat_count", [1, 30])
def test_overlay_partial_repaints_equal_full_repaint(editor_driver, qapp, sonnet, repeat_count):
    window, document, rng = editor_driver.window, editor_driver.document, random.Random(repeat_count)
    form = "shakespearean" if repeat_count == 1 else "quatrains"
    document.load_poem(Poem(lines=tuple(map(Line, sonnet * repeat_count)), form=form))
    document.move_to_row(len(document.rows) // 2)
    viewport = window.text_edit.viewport()
    window.text_edit.setCursorWidth(0)

    def capture_screen():
        qapp.processEvents()
        return (
            window.screen()
            .grabWindow(window.winId())
            .toImage()
            .copy(QRect(viewport.mapTo(window, QPoint()), viewport.size()))
        )

    for key in rng.choices(["A", "Space", "Return", "Backspace", "Up", "Shift+Left", "Shift+Down", "Ctrl+Z"], k=30):
        editor_driver.press_keys(key)
        partial_image = capture_screen()
        window.overlay.set_view_options()
        assert capture_screen() == partial_image, key
    assert len({partial_image.pixel(x, 100) for x in range(partial_image.width())}) > 1
