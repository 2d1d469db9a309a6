"""Builds the menu bar, and synchronizes its actions with the document state."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from bard_desktop.ui.menus import edit_menus, file_menus, poem_menus, view_menus
from bard_desktop.ui.menus.context import MenuContext
from bard_desktop.ui.menus.context_menu import open_context_menu


class Menus:
    """Populates the menu bar of `context.window`."""

    def __init__(self, context: MenuContext) -> None:
        self.context, self.actions, self.document = context, context.actions, context.document
        self.context_menu_builders: list[Callable[[QMenu], None]] = []
        """Each adds items at the top of the text edit's context menu."""
        bar = context.window.menuBar()
        file_menus.build_file_menu(context, bar.addMenu("&File"))
        file_menus.build_library_menu(context, bar.addMenu("Li&brary"))
        edit_menus.build_edit_menu(context, bar.addMenu("&Edit"))
        edit_menus.build_format_menu(context, bar.addMenu("F&ormat"))
        poem_menus.build_poem_menu(context, bar.addMenu("&Poem"))
        self._suggest_menu = bar.addMenu("&Suggest")
        context.add_toggle(
            self._suggest_menu,
            "generation",
            "Allow &Generation",
            context.commands.set_generation_enabled,
            checked=self.document.generation_enabled,
        )
        poem_menus.build_drafts_menu(context, bar.addMenu("&Drafts"))
        poem_menus.build_listen_menu(context, bar.addMenu("Lis&ten"))
        view_menus.build_view_menu(context, bar.addMenu("&View"))
        view_menus.build_help_menu(context, bar.addMenu("&Help"))
        context.text_edit.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        context.text_edit.customContextMenuRequested.connect(
            partial(open_context_menu, context, self.context_menu_builders)
        )
        self.document.changed.connect(self._sync_actions)
        self._sync_actions()

    def add_suggest_actions(self, actions: list[QAction]) -> None:
        self._suggest_menu.insertActions(self.actions["generation"], actions)
        self._suggest_menu.insertSeparator(self.actions["generation"])

    def _sync_actions(self) -> None:
        self.actions["undo"].setEnabled(bool(self.document.undo_stack.undo_states))
        self.actions["redo"].setEnabled(bool(self.document.undo_stack.redo_states))
        self.actions["british"].setChecked(self.document.get_poem().british)
