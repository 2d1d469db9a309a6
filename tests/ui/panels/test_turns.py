import pytest

from bard_desktop.poem.model import Line, Poem, RowKind
from bard_desktop.ui.panels.turns import is_model_turn, start_user_turn

LINES = {"u": Line("The rain came down"), "m": Line("The rain came down", ((0, 18),)), ".": Line()}


def load_rows(driver, form, row_pattern):
    """Load a user's line for each "u" of `row_pattern`, a model's line for each "m" and an empty row for each "."."""
    driver.document.load_poem(Poem(lines=tuple(LINES[character] for character in row_pattern), form=form))


def enable_turn_mode(driver, form, label):
    panel = driver.panel_controller.continue_panel
    driver.document.load_poem(Poem(form=form))
    panel.search_section.quick_checkbox.setChecked(True)
    panel.turn_picker.setCurrentText(label)


@pytest.mark.parametrize(
    ("form", "row_pattern", "row", "expected_extents"),
    [
        ("shakespearean", "u", 0, ["line"]),
        ("shakespearean", "uuuu", 3, ["line", "stanza"]),
        ("shakespearean", "um", 1, []),
        ("shakespearean", "u", 1, []),
        ("aa", "mu", 1, []),
        ("couplets", "uu", 1, ["line", "stanza"]),
        ("quatrains", "uuuu", 3, ["line", "stanza"]),
        ("free", "uuuu", 3, ["line"]),
        ("free", "uu.", 2, ["line", "stanza"]),
        ("free", "uu", 0, []),
    ],
)
def test_is_model_turn_requires_end_of_user_line_or_stanza(editor_driver, form, row_pattern, row, expected_extents):
    load_rows(editor_driver, form, row_pattern)
    editor_driver.document.move_to_row(row)
    editor_driver.press_keys("Return")
    extents = [extent for extent in ("line", "stanza") if is_model_turn(editor_driver.document, row, extent)]
    assert extents == expected_extents


@pytest.mark.parametrize(
    ("form", "row_pattern", "extent", "expected_row", "expected_row_count"),
    [
        ("abab", "umu", "line", 3, 4),
        ("aa", "um", "line", 1, 2),
        ("free", "um", "line", 2, 3),
        ("free", "um.", "line", 2, 3),
        ("free", "u.m", "stanza", 4, 5),
    ],
)
def test_start_user_turn_moves_to_empty_row(editor_driver, form, row_pattern, extent, expected_row, expected_row_count):
    load_rows(editor_driver, form, row_pattern)
    start_user_turn(editor_driver.document, row_pattern.index("m"), extent)
    assert (editor_driver.document.get_caret_span()[0], len(editor_driver.rows)) == (expected_row, expected_row_count)


def test_line_turn_is_one_undo_step_and_is_cancelled_by_escape_or_typing(generation_driver):
    driver = generation_driver
    enable_turn_mode(driver, "x..., iambic dimeter", "A line each")
    driver.type_text("The rain came down\n")
    driver.wait_until_idle()
    assert list(map(bool, driver.rows)) == [True, True, False], driver.get_message()
    assert driver.document.get_caret_span()[0] == 2
    driver.press_keys("Ctrl+Z")
    assert driver.rows == ["The rain came down", ""]

    driver.type_text("And soaked the town\n")
    assert driver.model_service.task_label
    driver.press_keys("Escape")
    driver.wait_until_idle()
    assert driver.rows[2:] == [""]
    driver.type_text("The gutters ran\nMy own")
    driver.wait_until_idle()
    assert driver.rows[2:] == ["The gutters ran", "My own"] and "stopped" in driver.get_message()


def test_stanza_turn_generates_only_next_stanza(generation_driver):
    driver = generation_driver
    enable_turn_mode(driver, "xx xx xx, iambic dimeter", "A stanza each")
    driver.type_text("The rain came down\n")
    assert not driver.model_service.task_label
    driver.type_text("And soaked the town.\n")
    driver.wait_until_idle()
    assert list(map(bool, driver.rows)) == [True] * 4 + [False] * 2, driver.get_message()
    assert driver.document.get_caret_span()[0] == 4
    driver.press_keys("Ctrl+Z")
    assert list(map(bool, driver.rows)) == [True] * 2 + [False] * 4


def test_line_turn_in_free_verse_inserts_above_date_row(generation_driver):
    driver = generation_driver
    driver.document.load_poem(Poem(lines=(LINES["u"], Line(), Line("May 2026", kind=RowKind.DATE)), form="free"))
    driver.panel_controller.continue_panel.turn_picker.setCurrentText("A line each")
    driver.document.move_to_row(0)
    driver.press_keys("Return")
    driver.wait_until_idle()
    assert driver.rows[0] == LINES["u"].text and driver.rows[1], driver.get_message()
    assert driver.rows[2:] == ["", "", "May 2026"] and driver.document.get_caret_span()[0] == 2
