import pytest
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit, QScrollBar

from bard_desktop.generation.template_store import load_user_templates
from bard_desktop.poem.authorship import find_model_words
from bard_desktop.prosody.rhyme.classification import classify_rhyme
from bard_desktop.prosody.tokenizer import extract_normalized_words
from bard_desktop.ui.dialogs.templates import TemplateDialog
from bard_desktop.ui.document.suggestion_edits import replace_word
from bard_desktop.ui.export.dialog import ExportDialog
from bard_desktop.ui.panels.line.request_draft import ConstraintKind
from bard_desktop.ui.services.model_loader import ModelState
from bard_desktop.ui.widgets.controls import CollapsibleSection


@pytest.fixture
def driver(generation_driver, sample_text):
    """Return a driver for the sample sonnet, with the caret on line 3."""
    generation_driver.paste_text(sample_text)
    generation_driver.document.move_to_row(2)
    return generation_driver


def request_lines(driver, keys="Ctrl+G"):
    """Press `keys`, show the weak candidates, select the first candidate and return the candidate texts."""
    panel = driver.panel_controller.line_panel
    previous = panel.suggestions
    driver.press_keys(keys)
    driver.wait_until_idle()
    assert panel.suggestions is not previous, driver.get_message()
    panel.results.show_weak_candidates()
    panel.results.candidate_list.setCurrentRow(0)
    return [candidate.text for candidate in panel.results.listed_candidates]


def test_line_panel_workflow_from_paste_to_export(open_window_with_panels, small_model, sample_text, sonnet, tmp_path):
    driver = open_window_with_panels(small_model.name)
    driver.paste_text(sample_text)
    driver.document.move_to_row(2)
    assert driver.model_service.loader.state is ModelState.LOADING
    lines = request_lines(driver, "Ctrl+Shift+G")
    assert len(set(lines)) == 3
    assert all(candidate.template for candidate in driver.panel_controller.line_panel.suggestions.candidates)
    assert all(classify_rhyme(line, sonnet[0], driver.document.pronouncer) for line in lines)

    driver.press_keys("Down")
    assert driver.document.preview.content == (driver.document.create_row_reference(2), lines[1])
    assert driver.rows == sonnet
    driver.press_keys("Return")
    assert driver.rows == [*sonnet[:2], lines[1], *sonnet[3:]]
    assert driver.text_edit.hasFocus() and driver.document.preview.content is None
    driver.press_keys("Ctrl+Z")
    assert driver.rows == sonnet
    driver.press_keys("Ctrl+Y")

    driver.select_range(13, 0, 13, len(sonnet[13]))
    driver.type_text("It  RINGS with")
    driver.press_keys("Ctrl+Return")
    driver.wait_until_idle()
    completed_line = driver.document.get_poem().lines[13]
    assert completed_line.text.startswith("It  RINGS with ")
    assert find_model_words(completed_line) and completed_line.model_spans[0][0] >= len("It  RINGS with")
    assert classify_rhyme(completed_line.text, sonnet[12], driver.document.pronouncer)

    driver.window.file_controller.save_to_path(tmp_path / "tuner.bard")
    second_driver = open_window_with_panels(generation=False)
    second_driver.window.file_controller.open_file(tmp_path / "tuner.bard")
    assert second_driver.document.get_trimmed_poem() == driver.document.get_trimmed_poem()
    second_driver.trigger_action("export")
    second_driver.find_dialog(ExportDialog).save_to_path(tmp_path / "tuner.txt")
    assert [line for line in (tmp_path / "tuner.txt").read_text("utf-8").splitlines() if line][1:] == driver.rows


def test_apply_candidate_rejects_row_edited_during_request(driver, sonnet):
    driver.press_keys("Ctrl+G")
    driver.type_text(" again")
    driver.wait_until_idle()
    panel = driver.panel_controller.line_panel
    assert len(panel.suggestions.candidates) == 3 and driver.text_edit.hasFocus()
    panel.results.show_weak_candidates()
    panel.results.candidate_list.setCurrentRow(0)
    panel.results.candidate_list.setFocus()
    assert driver.document.preview.content is None
    driver.press_keys("Return", "Ctrl+8")
    assert driver.rows[2] == f"{sonnet[2]} again"
    assert "edited" in driver.get_message()
    assert [version.text for version in driver.document.get_poem().lines[2].starred] == [panel.results.candidate.text]


def test_candidates_are_stale_only_while_row_is_moved(driver, sonnet):
    lines = request_lines(driver)
    driver.press_keys("Return", "Alt+Down")
    assert not driver.panel_controller.line_panel.use_button.isEnabled()
    driver.press_keys("Alt+Up")
    driver.panel_controller.line_panel.results.candidate_list.setFocus()
    driver.press_keys("Down", "Return")
    assert driver.rows[2:4] == [lines[1], sonnet[3]]


def test_candidate_list_forwards_typing_and_escape_to_editor(driver, sonnet):
    request_lines(driver)
    driver.press_keys("Escape")
    assert driver.text_edit.hasFocus() and driver.document.preview.content is None
    driver.panel_controller.line_panel.results.candidate_list.setFocus()
    driver.type_text(", ah")
    assert driver.rows[2] == f"{sonnet[2]}, ah"


def test_repeated_requests_exclude_previous_candidates(driver):
    first = request_lines(driver)
    second = request_lines(driver)
    similar_lines = request_lines(driver, "Ctrl+R")
    assert len({*first, *second, *similar_lines}) == len(first + second + similar_lines) > 6
    words = second[0].split()
    assert all(line.startswith(words[0]) or words[-1].strip(",.;:?!—") in line for line in similar_lines)


def test_suggest_lines_rewrites_only_selection_and_excludes_banned_words(driver):
    driver.panel_controller.options_panel.banned_field.setText("panel, paper")
    driver.select_range(2, len("then lays the p"), 2, len("then lays the panels gen"))
    for line in request_lines(driver):
        assert line.startswith("then lays the ") and line.endswith(" on the floor")
        assert "panel" not in line and "paper" not in line


def test_constraint_chips_restrict_candidates_and_report_conflicts(driver):
    constraint_bar = driver.panel_controller.line_panel.form.constraint_bar
    constraint_bar.set_constraint(ConstraintKind.REQUIRED, "stone")
    constraint_bar.edit_constraint(ConstraintKind.END_WORD)
    driver.type_text("shore")
    lines = [extract_normalized_words(line) for line in request_lines(driver, "Return")]
    assert lines and [words for words in lines if "stone" not in words or words[-1] != "shore"] == []
    constraint_bar.set_constraint(ConstraintKind.END_WORD, "cat")
    driver.press_keys("Ctrl+G")
    driver.wait_until_idle()
    assert "does not rhyme with “door”" in driver.get_message()


def test_line_panel_repairs_rhyme_and_applies_pair_in_one_undo_step(driver, sonnet):
    replace_word(driver.document, 2, len(sonnet[2]) - len("floor"), len(sonnet[2]), "mat")
    driver.panel_controller.line_panel.form.constraint_bar.set_constraint(ConstraintKind.END_WORD, "shore")
    assert classify_rhyme(request_lines(driver, "Ctrl+M")[0], sonnet[0], driver.document.pronouncer)
    original_rows = driver.rows
    request_lines(driver, "Ctrl+Shift+M")
    candidate = driver.panel_controller.line_panel.results.candidate
    driver.press_keys("Return")
    assert driver.rows[:3] == [candidate.partner[1], sonnet[1], candidate.text]
    driver.press_keys("Ctrl+Z")
    assert driver.rows == original_rows


def test_suggest_lines_rejects_locked_row_without_starting_job(driver):
    driver.press_keys("Ctrl+L", "Ctrl+G")
    assert "locked" in driver.get_message() and not driver.model_service.task_label


def test_template_dialog_extracts_validates_saves_and_applies_template(driver, wait_until):
    driver.panel_controller.line_panel.form.constraint_bar.edit_constraint(ConstraintKind.TEMPLATE)
    dialog = driver.find_dialog(TemplateDialog)
    wait_until(lambda: dialog.worker.is_idle)
    assert dialog.template_list.count() > 120
    dialog.extract_button.click()
    wait_until(lambda: dialog.worker.is_idle)
    assert dialog.pattern_field.text().endswith("THE NN")
    dialog.pattern_field.setText("THE XX NN")
    assert (
        "“XX”" in dialog.description_label.text()
        and not dialog.ok_button.isEnabled()
        and not dialog.save_button.isEnabled()
    )
    dialog.pattern_field.setText("AND VBZ THE JJ NN BY THE NN")
    assert dialog.description_label.text() == "and · verb in -s · the · adjective · noun · by · the · noun"
    dialog.save_button.click()
    wait_until(lambda: dialog.worker.is_idle)
    assert [template.pattern for template in load_user_templates()] == ["AND VBZ THE JJ NN BY THE NN"]
    assert dialog.save_button.text() == "Forget"
    dialog.ok_button.click()
    driver.wait_until_idle()
    lines = [candidate.text.lower() for candidate in driver.panel_controller.line_panel.suggestions.candidates]
    assert lines and all(line.startswith("and ") and " by the " in line for line in lines)


def test_panel_controls_have_accessible_names_and_fit_without_scrolling(driver, qtbot):
    for panel in (
        driver.panel_controller.line_panel,
        driver.panel_controller.continue_panel,
        driver.panel_controller.options_panel,
    ):
        driver.window.show_panel(panel)
        for section in panel.findChildren(CollapsibleSection):
            section.header.setChecked(True)
        qtbot.wait(20)
        assert panel.scroll_area.horizontalScrollBar().maximum() == panel.scroll_area.verticalScrollBar().maximum() == 0
        for widget_class in (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit):
            for control in panel.findChildren(widget_class):
                is_subcontrol = isinstance(control, QScrollBar) or control.parent().focusPolicy()
                assert control.accessibleName() or is_subcontrol or control.isHidden(), control
