"""The context object that is passed to the menu builders, and its action factory methods."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu
lazy from PySide6.QtWidgets import QDialog

from bard_desktop.common.errors import BardError
from bard_desktop.ui.document.file_controller import FileController
from bard_desktop.ui.editor.editor_pane import EditorPane
from bard_desktop.ui.library.commands import LibraryCommands
from bard_desktop.ui.settings import SettingKey, Settings
from bard_desktop.ui.widgets.message_boxes import show_message_box
lazy from bard_desktop.ui.playback.bar import PlaybackBar

Shortcut = QKeySequence.StandardKey | str
StandardKey = QKeySequence.StandardKey


@dataclass(frozen=True)
class WindowCommands:
    """The callbacks of the actions that change the window's layout or mode."""

    set_generation_enabled: Callable[[bool], None]
    set_focus_mode: Callable[[bool], None]
    set_side_panel_visible: Callable[[bool], None]
    set_model_word_count_visible: Callable[[bool], None]
    switch_focus: Callable[[], None]
    change_zoom: Callable[[int], None]
    set_theme: Callable[[str], None]
    set_library_visible: Callable[[bool], None]
    search_library: Callable[[], None]


class MenuContext:
    """The state that the menu builders share. `actions` maps each action's object name to the action."""

    def __init__(
        self,
        window: QMainWindow,
        editor_pane: EditorPane,
        file_controller: FileController,
        settings: Settings,
        commands: WindowCommands,
        library: LibraryCommands,
    ) -> None:
        self.window, self.document, self.text_edit = window, editor_pane.document, editor_pane.text_edit
        self.editor_pane, self.overlay = editor_pane, editor_pane.overlay
        self.file_controller, self.settings, self.commands = file_controller, settings, commands
        self.library = library
        self.actions: dict[str, QAction] = {}

    @cached_property
    def playback_bar(self) -> PlaybackBar:
        return PlaybackBar(self.editor_pane, self.settings)

    def add_action(
        self, menu: QMenu, name: str, label: str, callback: Callable[[], object] | None, *keys: Shortcut
    ) -> QAction:
        action = self.actions[name] = menu.addAction(label)
        action.setObjectName(name)
        bindings = [
            QKeySequence.keyBindings(key) if isinstance(key, StandardKey) else [QKeySequence(key)] for key in keys
        ]
        # Qt ignores a shortcut that is bound twice, so remove duplicates.
        action.setShortcuts(list({key.toString(): key for sequences in bindings for key in sequences}.values()))
        if callback:
            action.triggered.connect(lambda: callback())
        return action

    def add_toggle(
        self,
        menu: QMenu,
        name: str,
        label: str,
        callback: Callable[[bool], object],
        *keys: Shortcut,
        checked: bool = False,
    ) -> QAction:
        action = self.add_action(menu, name, label, None, *keys)
        action.setCheckable(True)
        action.setChecked(checked)
        action.toggled.connect(callback)
        return action

    def add_persistent_toggle(
        self, menu: QMenu, key: SettingKey, label: str, callback: Callable[[bool], object], *keys: Shortcut
    ) -> None:
        """Add a toggle whose state is stored under `key`, which is also the action's name."""
        action = self.add_toggle(menu, key, label, callback, *keys)
        action.setChecked(self.settings.get_value(key, False))
        action.toggled.connect(lambda enabled: self.settings.setValue(key, enabled))

    def open_dialog(self, dialog_class: Callable[..., QDialog], *arguments: Any) -> QDialog | None:
        try:
            dialog = dialog_class(*arguments, self.window)
        except BardError as error:
            show_message_box(self.window, str(error))
            return None
        dialog.open()
        return dialog
