"""The context menu of the text edit."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from bard_desktop.ui.document.stress_correction import ScannedWord
from bard_desktop.ui.menus.context import MenuContext
from bard_desktop.ui.widgets.escaping import escape_menu_text


def open_context_menu(context: MenuContext, builders: Sequence[Callable[[QMenu], None]], point: QPoint) -> None:
    """Open the menu at the viewport coordinates `point`. Each of `builders` adds items at its top."""
    position = context.text_edit.convert_to_text_position(context.text_edit.cursorForPosition(point).position())
    start, end = sorted(context.document.get_selection())
    if not start <= position <= end:
        context.document.set_selection(position)
    menu = QMenu(context.text_edit)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for add_items in builders:
        add_items(menu)
    if word := ScannedWord.from_position(context.document, context.document.get_selection()[1]):
        for stress, respelling in word.list_stress_patterns().items():
            description = {"1": "stressed", "0": "unstressed"}.get(stress, f"{len(stress)} syllables")
            action = menu.addAction(
                escape_menu_text(f"Say “{respelling}”, {description}"), partial(word.set_stress, stress)
            )
            action.setCheckable(True)
            action.setChecked(stress == word.stress)
        menu.addActions([context.actions[name] for name in ("forget", "dictionary")])
    for names in (("cut", "copy", "paste"), ("lock", "versions", "line_note", "italic")):
        menu.addSeparator()
        menu.addActions([context.actions[name] for name in names])
    # `addMenu` would tie the shared submenu's lifetime to `menu`, which is deleted on close.
    menu.addAction(context.actions["row_kind"])
    if any(position.row in group for group in context.document.analysis.refrain_groups):
        menu.addAction(context.actions["refrain"])
    menu.popup(context.text_edit.viewport().mapToGlobal(point))
