import pytest
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from bard_desktop.poem.io.loader import read_poem
from bard_desktop.ui.export.dialog import ExportDialog


def test_custom_form_dialog_sets_rows_and_persists_form(editor_driver, tmp_path):
    editor_driver.type_text("first words")
    picker = editor_driver.window.editor_pane.form_picker
    picker.setCurrentIndex(picker.count() - 1)
    picker.activated.emit(picker.count() - 1)
    dialog = editor_driver.find_dialog()
    dialog.scheme_field.setText("?!")
    assert not dialog.button_box.button(QDialogButtonBox.StandardButton.Ok).isEnabled()
    dialog.scheme_field.setText("aab ccb")
    dialog.meter_box.setCurrentText("trochaic tetrameter")
    dialog.accept()
    assert editor_driver.rows == ["first words", *[""] * 5]
    assert editor_driver.text_edit.get_block(3).blockFormat().topMargin()
    editor_driver.window.file_controller.save_to_path(tmp_path / "own.bard")
    assert read_poem(tmp_path / "own.bard").form == picker.currentData() == "aab ccb, trochaic tetrameter"


@pytest.mark.parametrize(
    ("scheme", "meter", "expected_prefix"),
    [("?!", "free", "Use the letters in order"), ("abab", "bouncy", "Unknown meter"), ("a" * 5000, "free", "A form")],
    ids=["scheme", "meter", "length"],
)
def test_custom_form_dialog_reports_invalid_input(editor_driver, scheme, meter, expected_prefix):
    editor_driver.trigger_action("own_form")
    dialog = editor_driver.find_dialog()
    dialog.scheme_field.setText(scheme)
    dialog.meter_box.setCurrentText(meter)
    assert dialog.validation_label.text().startswith(expected_prefix)


def test_dictionary_entry_overrides_predicted_pronunciation_in_all_windows(launch_editor):
    driver = launch_editor()
    driver.type_text("Aoibheann")
    assert driver.document.analysis.whole_poem.rows[0].scansion.guessed_word_indices
    driver.press_keys("Ctrl+Shift+D")
    dialog = driver.find_dialog()
    dialog.pronunciation_field.setText("?")
    dialog.add_entry()
    assert "invalid pronunciation" in dialog.error_label.text()
    dialog.pronunciation_field.setText("EE-van")
    QTest.keyClick(dialog.pronunciation_field, "\r")
    scansion = driver.document.analysis.whole_poem.rows[0].scansion
    assert (scansion.stress, scansion.guessed_word_indices) == ("10", ())
    assert launch_editor().document.pronouncer.user_dictionary == {"aoibheann": "EE-van"}
    dialog.entry_tree.setCurrentItem(dialog.entry_tree.topLevelItem(0))
    dialog.remove_entry()
    assert driver.document.analysis.whole_poem.rows[0].scansion.guessed_word_indices


def test_british_accent_enables_non_rhotic_rhymes(editor_driver):
    editor_driver.type_text("We walked along the river until dawn\n\nAnd heard the bells that opened up the morn")
    assert editor_driver.document.analysis.whole_poem.rows[2].rhyme_kind != "perfect"
    editor_driver.trigger_action("british")
    assert (
        editor_driver.document.analysis.whole_poem.rows[2].rhyme_kind,
        editor_driver.document.get_poem().british,
    ) == (
        "perfect",
        True,
    )


def test_snapshots_dialog_escapes_markup_and_restores_without_data_loss(editor_driver):
    editor_driver.type_text("<b>old</b> & words")
    editor_driver.press_keys("Ctrl+B")
    QTest.keyClicks(editor_driver.find_dialog().focusWidget(), "<i>First\r")
    editor_driver.type_text(" and more")
    editor_driver.trigger_action("snapshots")
    dialog = editor_driver.find_dialog()
    assert dialog.left_picker.currentText().startswith("<i>First")
    assert "<b>old</b> & words\n<b>old</b> & words and more" in dialog.diff_view.toPlainText()
    assert dialog.restore_button.text() == "&Restore “<i>First”"
    dialog.restore_snapshot()
    assert editor_driver.rows[0] == "<b>old</b> & words"
    assert editor_driver.document.get_poem().snapshots[-1].lines[0].text.endswith("and more")


def test_shortcuts_dialog_lists_menu_and_panel_shortcuts(editor_driver):
    editor_driver.window.add_actions(
        [QAction("Suggest Lines", editor_driver.window, shortcut="Ctrl+G")], generative=True
    )
    editor_driver.press_keys("F1")
    reference_text = editor_driver.find_dialog().browser.toPlainText()
    assert "Suggest Lines\nCtrl+G" in reference_text
    assert all(action.shortcut().toString() in reference_text for action in editor_driver.window.menus.actions.values())


def test_mark_legend_draws_a_distinct_mark_for_each_entry(editor_driver):
    editor_driver.press_keys("F1")
    images = []
    for description, sample in editor_driver.find_dialog().legend.samples.items():
        images.append(sample.grab().toImage())
        sample._draw_marks = lambda *painters: None
        assert sample.grab().toImage() != images[-1], description
    assert len({bytes(image.constBits()) for image in images}) == len(images) == 20


def test_export_and_disclosure_actions_open_export_dialog(editor_driver):
    editor_driver.type_text("words")
    for action in ("export", "disclosure"):
        editor_driver.trigger_action(action)
        assert isinstance(editor_driver.find_dialog(), ExportDialog)
        editor_driver.find_dialog().reject()
