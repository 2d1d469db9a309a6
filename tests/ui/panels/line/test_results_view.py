"""Tests of the results view. Candidate batches are injected, so that ranks and weak flags are deterministic."""

from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QMenu

from bard_desktop.generation.requests import Candidate
from bard_desktop.poem.model import Brief, RowKind
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.ui.panels.line.candidate_list import CandidateEntry, CandidateList, find_changed_spans
from bard_desktop.ui.panels.line.request_draft import ConstraintKind

FIRST, SECOND = Candidate("then sets the panels gently on the floor", 1), Candidate("then stacks them on the floor", 9)
WEAK = Candidate("then hats the panels gently on the floor", 0, is_weak=True)


@pytest.fixture
def driver(open_window_with_panels, sample_text, monkeypatch):
    """Return a driver on line 3 of the sample. It records `requests`, and `deliver_batch` completes the last one."""
    driver = open_window_with_panels(generation=False)
    monkeypatch.setattr(driver.model_service.loader, "set_enabled", lambda enabled: None)
    driver.trigger_action("generation")
    driver.panel, driver.requests = driver.panel_controller.line_panel, []

    def record_request(task_label, request, on_candidates):
        driver.requests.append(request)
        driver.deliver_batch = on_candidates
        return True

    monkeypatch.setattr(driver.model_service, "suggest_lines", record_request)
    driver.paste_text(sample_text)
    driver.document.move_to_row(2)
    return driver


def get_item_texts(driver):
    candidate_list = driver.panel.results.candidate_list
    return [candidate_list.item(index).text() for index in range(candidate_list.count())]


@pytest.mark.parametrize(
    ("original", "text", "expected"),
    [
        ("then lays it down", "Then sets it gently down,", ["sets", "gently"]),
        ("then lays it down", "then stacks them down", ["stacks them"]),
        ("my mother’s pin", "my mother's pin", []),
        ("", "a new line", []),
    ],
)
def test_find_changed_spans_marks_new_words(original, text, expected):
    assert [text[start:end] for start, end in find_changed_spans(original, text)] == expected


def test_candidate_list_items_do_not_overlap_after_width_change(qtbot):
    candidate_list = CandidateList(QApplication.font())
    qtbot.addWidget(candidate_list)
    candidate_list.resize(600, 400)
    for candidate in (FIRST, SECOND):
        candidate_list.append_entry(CandidateEntry(((candidate.text, ()),), "Changes one word."))
    with qtbot.waitExposed(candidate_list):
        candidate_list.show()
    qtbot.wait(150)  # Qt's initial layout is delayed by 100 ms, and would otherwise run after the resize.
    unwrapped_height = candidate_list.sizeHintForRow(0)
    candidate_list.resize(150, 400)
    first_rect, second_rect = (candidate_list.visualItemRect(candidate_list.item(index)) for index in range(2))
    assert first_rect.height() > unwrapped_height
    assert second_rect.top() == first_rect.bottom() + 1


def test_apply_candidate_clears_status_message(driver):
    message_label = driver.panel.model_status_bar.message_label
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([FIRST])
    driver.model_service.messages.report_status("Bard found no good line with a full rhyme.")
    assert message_label.isVisible()
    driver.press_keys("Return")
    assert driver.document.texts[2] == FIRST.text
    assert not message_label.isVisible()


def test_results_view_appends_batches_and_hides_weak_candidates(driver):
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([FIRST])
    driver.deliver_batch([SECOND, WEAK])
    assert get_item_texts(driver) == [FIRST.text, SECOND.text, "Show 1 weaker"]
    assert driver.document.preview.content[1] == FIRST.text
    driver.press_keys("Down", "Down")
    assert driver.document.preview.content is None and not driver.panel.use_button.isEnabled()
    driver.press_keys("Return")
    assert get_item_texts(driver) == [FIRST.text, SECOND.text, WEAK.text]
    assert driver.document.preview.content[1] == WEAK.text
    driver.deliver_batch([Candidate("the third", 5, partner=(0, "the first"))])
    assert get_item_texts(driver)[2:] == [WEAK.text, "the first / the third"]
    assert driver.panel.results.candidate == WEAK


def test_results_view_footer_click_shows_weak_candidates_without_applying(driver, qtbot, sonnet):
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([WEAK])
    candidate_list = driver.panel.results.candidate_list
    position = candidate_list.visualItemRect(candidate_list.footer).center()
    qtbot.mouseClick(candidate_list.viewport(), Qt.MouseButton.LeftButton, pos=position)
    assert get_item_texts(driver) == [WEAK.text] and driver.rows == sonnet


def test_results_view_dims_for_other_row_and_stale_row(driver):
    candidate_list = driver.panel.results.candidate_list
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([FIRST])
    assert not candidate_list.is_dimmed
    driver.press_keys("Escape", "Down")
    assert candidate_list.is_dimmed
    driver.press_keys("Up")
    assert not candidate_list.is_dimmed
    driver.type_text("x")
    assert candidate_list.is_dimmed and "Out of date" in driver.panel.results.heading_label.text()


def test_candidates_remain_valid_after_smart_punctuation_converts_applied_text(driver):
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([Candidate("then it's the panels lying on the floor", 1), SECOND])
    driver.press_keys("Return")
    assert driver.rows[2] == "then it’s the panels lying on the floor"
    driver.panel.results.candidate_list.setFocus()
    driver.press_keys("Down", "Return")
    assert driver.rows[2] == SECOND.text


def test_candidates_are_stale_after_row_kind_changes_to_non_verse(driver):
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([FIRST])
    driver.document.set_line(2, replace(driver.document.rows[2].line, kind=RowKind.HEADING))
    assert not driver.panel.use_button.isEnabled() and "not verse" in driver.panel.description_label.text()


def test_request_form_clears_after_apply_and_row_change(driver):
    form = driver.panel.form
    for leave_row in (lambda: driver.press_keys("Return"), lambda: driver.document.move_to_row(3)):
        form.constraint_bar.set_constraint(ConstraintKind.END_WORD, "floor")
        driver.press_keys("Ctrl+Alt+G")
        driver.type_text("less tidy\n")
        assert (driver.requests[-1].instruction, driver.requests[-1].end_word) == ("less tidy", "floor")
        driver.deliver_batch([FIRST])
        leave_row()
        assert not form.instruction_field.text() and not form.constraint_bar.chips[ConstraintKind.END_WORD].isVisible()
    assert driver.rows[2] == FIRST.text


def test_request_form_defaults_to_row_note(driver):
    driver.document.set_line(3, replace(driver.document.rows[3].line, note="mention\nthe key"))
    driver.document.move_to_row(3)
    driver.press_keys("Ctrl+G")
    assert driver.requests[-1].instruction == "mention the key"


def test_candidate_list_forwards_typing_to_instruction_field(driver, sonnet):
    driver.press_keys("Ctrl+Alt+G")
    driver.type_text("less\n")
    driver.deliver_batch([FIRST])
    assert driver.panel.results.candidate_list.hasFocus()
    driver.type_text(" tidy")
    assert driver.panel.form.instruction_field.text() == "less tidy" and driver.rows == sonnet


def test_line_panel_geometry_is_constant_and_text_is_not_markup(driver, qtbot):
    panel, constraint_bar = driver.panel, driver.panel.form.constraint_bar

    def get_positions():
        qtbot.wait(10)
        return [widget.mapTo(driver.window, widget.rect().topLeft()) for widget in (panel.results, panel.use_button)]

    expected = get_positions()
    driver.document.set_brief(Brief(theme="salt & <b>rain</b> " * 20))
    driver.select_range(2, 0)
    driver.type_text("<b>")
    for kind in ConstraintKind:
        constraint_bar.set_constraint(kind, "a long & wide value " * 5)
    driver.press_keys("Ctrl+G")
    driver.deliver_batch([FIRST, WEAK])
    driver.model_service.messages.report_status("a message")
    assert get_positions() == expected and not panel.scroll_area.horizontalScrollBar().maximum()
    assert "salt & <b>rain</b>" in panel.brief_button.plain_text
    assert "&lt;b&gt;then" in panel.results.original_label.text()
    constraint_bar.chips[ConstraintKind.KEEP].remove_button.click()
    assert ConstraintKind.KEEP not in constraint_bar.values


def test_window_shortcuts_are_unique(driver):
    keys = [key.toString() for action in driver.window.findChildren(QAction) for key in action.shortcuts()]
    assert "Ctrl+G" in keys and [key for key in keys if keys.count(key) > 1] == []


def test_context_menu_lists_alternatives_and_rhymes(driver, sonnet, wait_until):
    def open_menu():
        driver.activate_window()
        driver.select_range(2, len(sonnet[2]) - 2)
        driver.text_edit.customContextMenuRequested.emit(driver.text_edit.cursorRect().center())
        return QApplication.activePopupWidget()

    menu = open_menu()
    assert menu.actions()[0].text() == "Suggest Other Words for “floor”"
    menu.actions()[0].trigger()
    menu.close()
    assert sonnet[2][slice(*driver.requests[-1].replace_span)] == "floor"
    menu = open_menu()
    rhyme_menu = menu.findChildren(QMenu)[0]
    wait_until(lambda: rhyme_menu.actions()[0].isEnabled())
    word = rhyme_menu.actions()[0].text()
    rhyme_menu.actions()[0].trigger()
    menu.close()
    assert driver.rows[2] == sonnet[2].replace("floor", word)
    assert classify_rhyme(word, "floor", driver.document.pronouncer)
