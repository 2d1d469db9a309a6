"""The Poem, Drafts and Listen menus."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QToolTip

from bard_desktop.ui.document.explanations import explain_row
from bard_desktop.ui.document.stress_correction import ScannedWord
from bard_desktop.ui.menus.context import MenuContext
from bard_desktop.ui.menus.file_menus import open_export_dialog
from bard_desktop.ui.settings import SettingKey
from bard_desktop.ui.widgets.escaping import format_tooltip
lazy from bard_desktop.poem.export.options import Layout
lazy from bard_desktop.ui.dialogs.custom_form import CustomFormDialog
lazy from bard_desktop.ui.dialogs.dictionary import DictionaryDialog
lazy from bard_desktop.ui.dialogs.practice import PracticeDialog
lazy from bard_desktop.ui.dialogs.snapshots import NameSnapshotDialog, SnapshotsDialog
lazy from bard_desktop.ui.playback.bar import ReadingScope


def build_poem_menu(context: MenuContext, menu: QMenu) -> None:
    context.add_action(menu, "title", "Edit &Title", context.editor_pane.title_field.setFocus, "F2")
    context.add_action(menu, "form", "Choose &Form…", partial(_choose_form, context), "Ctrl+K")
    context.add_action(
        menu, "own_form", "Your &Own Scheme…", lambda: context.open_dialog(CustomFormDialog, context.document)
    )
    menu.addSeparator()
    context.add_action(menu, "explain", "&Explain This Line", partial(_show_explanation, context), "Ctrl+Shift+I")
    context.add_action(
        menu,
        "stress",
        "Change This &Stress",
        partial(_call_on_caret_word, context, ScannedWord.toggle_stress),
        "Ctrl+T",
    )
    context.add_action(
        menu,
        "reading",
        "Next &Reading",
        partial(_call_on_caret_word, context, ScannedWord.cycle_stress_pattern),
        "Ctrl+Shift+T",
    )
    context.add_action(
        menu,
        "forget",
        "Reset to &Automatic Stress",
        partial(_call_on_caret_word, context, lambda word: word.set_stress(None)),
    )
    menu.addSeparator()
    context.add_action(menu, "practice", "&Practice Scansion…", partial(_open_practice_dialog, context), "Shift+F7")
    context.add_action(
        menu, "dictionary", "Personal &Dictionary…", partial(_open_dictionary_dialog, context), "Ctrl+Shift+D"
    )
    context.add_action(menu, "british", "&British Speech", partial(_apply_accent, context)).setCheckable(True)


def build_drafts_menu(context: MenuContext, menu: QMenu) -> None:
    pane, edit_controller = context.editor_pane, context.text_edit.edit_controller
    context.add_action(
        menu,
        "versions",
        "&Versions of This Line",
        lambda: pane.versions_bar.show_versions(),
        "Ctrl+D",
    )
    context.add_action(
        menu,
        "snapshot",
        "&Take a Snapshot…",
        lambda: context.open_dialog(NameSnapshotDialog, context.document),
        "Ctrl+B",
    )
    context.add_action(
        menu,
        "snapshots",
        "&Compare Snapshots…",
        lambda: context.open_dialog(SnapshotsDialog, edit_controller),
        "Ctrl+Shift+B",
    )
    menu.addSeparator()
    context.add_action(menu, "line_note", "Note on This &Line", lambda: pane.notes_bar.edit_line_note(), "Ctrl+J")
    context.add_action(menu, "poem_note", "&Notes on the Poem", lambda: pane.notes_bar.edit_poem_note(), "Ctrl+Shift+J")
    menu.addSeparator()
    context.add_persistent_toggle(
        menu, SettingKey.SHOW_AUTHORSHIP, "Show &Who Wrote What", partial(_show_authorship, context), "Ctrl+U"
    )
    context.add_action(menu, "disclosure", "&Disclosure…", lambda: open_export_dialog(context, Layout.DISCLOSURE))


def build_listen_menu(context: MenuContext, menu: QMenu) -> None:
    for name, label, callback, keys in (
        ("read_line", "Read the &Line", lambda: context.playback_bar.play_speech(ReadingScope.LINE), "F5"),
        ("read_stanza", "Read the &Stanza", lambda: context.playback_bar.play_speech(ReadingScope.STANZA), "Shift+F5"),
        ("read_poem", "Read the &Poem", lambda: context.playback_bar.play_speech(ReadingScope.POEM), "Ctrl+Shift+F5"),
        ("tap", "&Tap the Beats", lambda: context.playback_bar.play_line_beats(), "F8"),
    ):
        context.add_action(menu, name, label, callback, keys)


def _call_on_caret_word(context: MenuContext, callback: Callable[[ScannedWord], object]) -> None:
    if word := ScannedWord.from_position(context.document, context.document.get_selection()[1]):
        callback(word)


def _choose_form(context: MenuContext) -> None:
    context.actions["focus"].setChecked(False)
    context.editor_pane.form_picker.showPopup()


def _show_explanation(context: MenuContext) -> None:
    point = context.text_edit.viewport().mapToGlobal(context.text_edit.cursorRect().bottomLeft())
    QToolTip.showText(
        point, format_tooltip(*explain_row(context.document, context.document.get_caret_span()[0])), context.text_edit
    )


def _open_practice_dialog(context: MenuContext) -> None:
    """Open the practice dialog. Focus mode hides the marks, the panel and the status bar until it closes."""
    if dialog := context.open_dialog(PracticeDialog, context.document, context.overlay.view_options.theme):
        focus_action = context.actions["focus"]
        was_checked = focus_action.isChecked()
        dialog.finished.connect(lambda: focus_action.setChecked(was_checked))
        focus_action.setChecked(True)


def _open_dictionary_dialog(context: MenuContext) -> None:
    context.open_dialog(
        DictionaryDialog,
        context.document,
        ScannedWord.from_position(context.document, context.document.get_selection()[1]),
    )


def _apply_accent(context: MenuContext) -> None:
    british = context.actions["british"].isChecked()
    context.document.set_metadata(british=british)
    context.settings.setValue(SettingKey.BRITISH_ACCENT, british)


def _show_authorship(context: MenuContext, enabled: bool) -> None:
    context.overlay.set_view_options(authorship=enabled)
    context.commands.set_model_word_count_visible(enabled)
