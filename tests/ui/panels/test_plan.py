from dataclasses import replace

from bard_desktop.generation import requests
from bard_desktop.poem.forms import get_form
from bard_desktop.poem.model import Brief, Person, Poem


def get_visible_rows(driver):
    editor = driver.panel_controller.continue_panel.plan_editor
    rows = zip(editor.labels, editor.fields, strict=True)
    return {label.text(): field.toPlainText() for label, field in rows if field.isVisibleTo(editor)}


def test_plan_editor_edits_clears_and_restores_plan(generation_driver):
    driver, panel = generation_driver, generation_driver.panel_controller.continue_panel
    editor = panel.plan_editor
    driver.type_text("Rain")
    driver.window.show_panel(panel)
    assert get_visible_rows(driver) == {}
    panel.brief_fields.person_box.setCurrentText("We")
    panel.brief_fields.tone_field.setText("wry")
    editor.new_button.click()
    driver.type_text("<b>the quay</b>\n\nturn: snow")
    expected_brief = Brief(person=Person.FIRST_PLURAL, tone="wry", plan=("<b>the quay</b>", "", "turn: snow", ""))
    driver.document.undo_edit()
    assert driver.document.get_poem().brief == expected_brief and not any(driver.rows)
    assert list(get_visible_rows(driver)) == ["Lines 1–4", "Lines 5–8", "Lines 9–12", "Lines 13–14"]
    driver.document.set_form(get_form("ballad"))
    assert get_visible_rows(driver)["Lines 13–16"] == ""

    editor.clear_button.click()
    assert editor.plan == () and get_visible_rows(driver) == {}
    editor.restore_button.click()
    assert driver.document.get_poem().brief == expected_brief
    editor.clear_button.click()
    driver.document.load_poem(Poem(brief=Brief(person=Person.NONE, plan=("moss",))))
    assert get_visible_rows(driver) == {"Lines 1–14": "moss"} and editor.restore_button.isHidden()
    assert (panel.brief_fields.person_box.currentText(), panel.brief_fields.tone_field.text()) == ("No one", "")


def test_plan_editor_resizes_field_for_long_item(generation_driver, qtbot):
    panel = generation_driver.panel_controller.continue_panel
    generation_driver.document.set_brief(Brief(plan=("moss", "the moss on the wall " * 5)))
    generation_driver.window.show_panel(panel)
    short_field, long_field, *_ = panel.plan_editor.fields
    qtbot.waitUntil(lambda: long_field.height() > short_field.height() and not long_field.verticalScrollBar().maximum())


def test_draft_plan_replaces_plan_unless_it_was_edited_or_cancelled(generation_driver):
    driver, editor = generation_driver, generation_driver.panel_controller.continue_panel.plan_editor
    driver.document.load_poem(Poem(form="a", brief=Brief("rain", plan=("mine",))))
    editor.draft_button.click()
    driver.press_keys("Escape")
    driver.wait_until_idle()
    assert editor.plan == ("mine",)
    editor.draft_button.click()
    editor.fields[0].setPlainText("edited")
    driver.wait_until_idle()
    assert editor.plan == ("edited",) and "dropped its plan" in driver.get_message()
    editor.draft_button.click()
    driver.wait_until_idle()
    (item,) = editor.plan
    assert item != "edited" and get_visible_rows(driver) == {"Line 1": item}
    for expected_item in ("edited", item):
        editor.restore_button.click()
        assert editor.plan == (expected_item,)


def test_continue_poem_drafts_default_plan_first(generation_driver, monkeypatch):
    monkeypatch.setattr(requests, "PLANNING", replace(requests.PLANNING, drafts_by_default=True))
    generation_driver.panel_controller.continue_panel.search_section.quick_checkbox.setChecked(True)
    generation_driver.document.load_poem(Poem(form="a, iambic dimeter", brief=Brief("rain")))
    generation_driver.press_keys("Ctrl+Shift+Return")
    generation_driver.wait_until_idle()
    assert get_visible_rows(generation_driver)["Line 1"] and generation_driver.rows[0], generation_driver.get_message()
