"""The View and Help menus."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMenu

from bard_desktop.prosody import sound_patterns
from bard_desktop.ui.menus.context import MenuContext, StandardKey
from bard_desktop.ui.settings import SettingKey
from bard_desktop.ui.theme import THEME_LABELS
from bard_desktop.ui.widgets.message_boxes import show_message_box
lazy from bard_desktop.ui.dialogs.shortcuts import ShortcutsDialog

_ABOUT_TEXT = (
    "Bard is an editor in which a poet and a local language model write together. Nothing you write leaves this "
    "computer.\n\nIt is free software under the GNU General Public License, version 3 or later."
)


def build_view_menu(context: MenuContext, menu: QMenu) -> None:
    commands = context.commands
    context.add_persistent_toggle(
        menu,
        SettingKey.SHOW_FEET,
        "Feet and &Caesura",
        lambda enabled: context.overlay.set_view_options(feet=enabled),
        "F7",
    )
    for key, kind, label in (
        (SettingKey.SHOW_ALLITERATION, sound_patterns.ALLITERATION, "&Alliteration"),
        (SettingKey.SHOW_INTERNAL_RHYME, sound_patterns.INTERNAL_RHYME, "Internal &Rhyme"),
        (SettingKey.SHOW_REPETITION, sound_patterns.REPETITION, "Repeated &Words"),
    ):
        context.add_persistent_toggle(menu, key, label, partial(_show_sound_pattern, context, kind))
    menu.addSeparator()
    context.add_toggle(menu, "focus", "&Focus Mode", commands.set_focus_mode, "Ctrl+Shift+F")
    panel_visible = context.settings.get_value(SettingKey.SIDE_PANEL_VISIBLE, True)
    context.add_toggle(menu, "side_panel", "&Side Panel", commands.set_side_panel_visible, "F9", checked=panel_visible)
    context.add_action(menu, "switch", "&Go to Side Panel or Page", commands.switch_focus, "F6")
    menu.addSeparator()
    context.add_action(menu, "zoom_in", "Zoom &In", partial(commands.change_zoom, 1), StandardKey.ZoomIn, "Ctrl+=")
    context.add_action(menu, "zoom_out", "Zoom &Out", partial(commands.change_zoom, -1), StandardKey.ZoomOut)
    context.add_action(menu, "zoom_reset", "&Usual Size", partial(commands.change_zoom, 0), "Ctrl+0")
    themes, group = menu.addMenu("&Theme"), QActionGroup(menu)
    for theme_name, label in THEME_LABELS.items():
        action = group.addAction(context.add_action(themes, theme_name, label, partial(commands.set_theme, theme_name)))
        action.setCheckable(True)
        action.setChecked(theme_name == context.settings.get_value(SettingKey.THEME, "system"))


def build_help_menu(context: MenuContext, menu: QMenu) -> None:
    context.add_action(
        menu,
        "shortcuts",
        "&Keys and Marks",
        lambda: context.open_dialog(ShortcutsDialog, context.window.menuBar(), context.overlay.view_options.theme),
        "F1",
        "Ctrl+/",
    )
    context.add_action(menu, "sample", "Open the &Sample Sonnet", context.file_controller.open_sample)
    context.add_action(menu, "about", "&About Bard", partial(show_message_box, context.window, _ABOUT_TEXT))


def _show_sound_pattern(context: MenuContext, kind: str, enabled: bool) -> None:
    context.overlay.set_view_options(
        pattern_kinds=context.overlay.view_options.pattern_kinds | {kind}
        if enabled
        else context.overlay.view_options.pattern_kinds - {kind}
    )
