"""The Edit and Format menus."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from bard_desktop.ui.document import row_commands
from bard_desktop.ui.document.explanations import ROW_KIND_LABELS
from bard_desktop.ui.menus.context import MenuContext, StandardKey
from bard_desktop.ui.settings import SettingKey


def build_edit_menu(context: MenuContext, menu: QMenu) -> None:
    text_edit, edit_controller = context.text_edit, context.text_edit.edit_controller
    context.add_action(menu, "undo", "&Undo", context.document.undo_edit, StandardKey.Undo)
    context.add_action(menu, "redo", "&Redo", context.document.redo_edit, StandardKey.Redo, "Ctrl+Y")
    menu.addSeparator()
    for name, label, keys in (
        ("cut", "Cu&t", StandardKey.Cut),
        ("copy", "&Copy", StandardKey.Copy),
        ("paste", "&Paste", StandardKey.Paste),
        ("selectAll", "Select &All", StandardKey.SelectAll),
    ):
        context.add_action(menu, name, label, partial(_call_on_focused_widget, context, name), keys)
    menu.addSeparator()
    pane = context.editor_pane
    context.add_action(menu, "find", "&Find…", lambda: pane.find_bar.show_bar(), "Ctrl+F")
    context.add_action(menu, "find_next", "Find Ne&xt", lambda: pane.find_bar.select_next_match(), "F3")
    context.add_action(
        menu, "find_previous", "Find Pre&vious", lambda: pane.find_bar.select_previous_match(), "Shift+F3"
    )
    context.add_action(menu, "replace", "R&eplace…", lambda: pane.find_bar.show_bar(True), "Ctrl+H", "Ctrl+Alt+F")
    menu.addSeparator()
    insert = context.add_action(
        menu, "insert", "&Insert a Line", partial(edit_controller.insert_line_break, force=True), "Shift+Return"
    )
    # The text edit handles this key itself. It must not trigger in other widgets.
    insert.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    context.add_action(menu, "line_up", "&Move Line Up", partial(edit_controller.move_lines, -1), "Alt+Up")
    context.add_action(menu, "line_down", "Move Line &Down", partial(edit_controller.move_lines, 1), "Alt+Down")
    context.add_action(menu, "stanza_up", "Move &Stanza Up", partial(edit_controller.move_stanza, -1), "Alt+Shift+Up")
    context.add_action(
        menu, "stanza_down", "Move Stanza Dow&n", partial(edit_controller.move_stanza, 1), "Alt+Shift+Down"
    )
    menu.addSeparator()
    context.add_action(menu, "lock", "&Lock or Unlock Line", edit_controller.toggle_lock, "Ctrl+L")
    text_edit.addAction(insert)


def build_format_menu(context: MenuContext, menu: QMenu) -> None:
    document, edit_controller = context.document, context.text_edit.edit_controller
    italic = context.add_action(menu, "italic", "&Italic", edit_controller.italic_state.toggle_italic, "Ctrl+I")
    italic.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    context.text_edit.addAction(italic)
    row_kind_menu, group = menu.addMenu("Row &Kind"), QActionGroup(menu)
    context.actions["row_kind"] = row_kind_menu.menuAction()
    for kind, label in ROW_KIND_LABELS.items():
        action = context.add_action(row_kind_menu, f"kind_{kind}", label, partial(edit_controller.set_row_kind, kind))
        group.addAction(action).setCheckable(True)
    row_kind_menu.aboutToShow.connect(
        lambda: context.actions[f"kind_{document.rows[document.get_caret_span()[0]].line.kind}"].setChecked(True)
    )
    context.add_action(menu, "refrain", "Link or Unlink &Refrain", partial(row_commands.toggle_refrain_link, document))
    menu.addSeparator()
    document.smart_punctuation_enabled = context.settings.get_value(SettingKey.SMART_PUNCTUATION, True)
    context.add_toggle(
        menu,
        SettingKey.SMART_PUNCTUATION,
        "&Smart Quotes and Dashes",
        partial(_set_smart_punctuation, context),
        checked=document.smart_punctuation_enabled,
    )
    context.add_action(
        menu,
        "convert_punctuation",
        "&Convert Quotes and Dashes",
        partial(row_commands.convert_punctuation, document),
    )


def _call_on_focused_widget(context: MenuContext, method: str) -> None:
    """Call `method` (cut, copy, paste or selectAll) on the focused widget, or on the text edit if it has none."""
    getattr(context.window.focusWidget(), method, getattr(context.text_edit, method))()


def _set_smart_punctuation(context: MenuContext, enabled: bool) -> None:
    context.document.smart_punctuation_enabled = enabled
    context.settings.setValue(SettingKey.SMART_PUNCTUATION, enabled)
