"""The reference dialog for shortcuts and scansion marks. The shortcut list is generated from the menu actions."""

from html import escape

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QTabWidget, QTextBrowser, QWidget

from bard_desktop.ui.dialogs.base import BaseDialog, StandardButton
from bard_desktop.ui.dialogs.mark_legend import MarkLegend
from bard_desktop.ui.theme import Theme

_COLUMN_COUNT = 3


def list_menu_shortcuts(menu: QMenu) -> list[tuple[str, str]]:
    """Return (label, key sequence) for each visible action of `menu` that has a shortcut."""
    return [
        (action.iconText().rstrip("…"), action.shortcut().toString(QKeySequence.SequenceFormat.NativeText))
        for action in menu.actions()
        if action.isVisible() and not action.shortcut().isEmpty()
    ]


class ShortcutsDialog(BaseDialog):
    def __init__(self, menu_bar: QMenuBar, theme: Theme, parent: QWidget | None) -> None:
        super().__init__("Keys and Marks", StandardButton.Close, parent)
        menus = [
            menu for menu in menu_bar.findChildren(QMenu) if menu.parent() is menu_bar and list_menu_shortcuts(menu)
        ]
        groups = [(menu.menuAction().iconText(), list_menu_shortcuts(menu)) for menu in menus]
        columns: list[list[str]] = [[] for _ in range(_COLUMN_COUNT)]
        total_row_count, row_offset = sum(len(entries) + 2 for _, entries in groups), 0
        accent_color = self.palette().link().color().name()
        for title, entries in groups:
            column = columns[(2 * row_offset + len(entries)) * _COLUMN_COUNT // (2 * total_row_count)]
            column.append(f"<tr><td colspan='2' style='padding-top: 12px'><b>{escape(title)}</b></td></tr>")
            column += (
                f"<tr><td>{escape(name)}</td><td align='right' style='color: {accent_color}'>{escape(keys)}</td></tr>"
                for name, keys in entries
            )
            row_offset += len(entries) + 2
        cells = "".join(f"<td width='33%'><table width='100%'>{''.join(column)}</table></td>" for column in columns)
        self.browser = QTextBrowser()
        self.browser.setAccessibleName("Keys")
        self.browser.setHtml(f"<table width='100%' cellspacing='0' cellpadding='14'><tr>{cells}</tr></table>")
        self.legend = MarkLegend(theme)
        self.tabs = QTabWidget()
        self.tabs.setObjectName("panels")
        self.tabs.addTab(self.legend, "&Marks")
        self.tabs.addTab(self.browser, "&Keys")
        self.body_layout.addWidget(self.tabs)
        self.resize(1000, 660)
