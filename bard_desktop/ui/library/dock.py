"""The dock that holds the library sidebar."""

from functools import cached_property

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from bard_desktop.ui.library.commands import LibraryCommands
from bard_desktop.ui.settings import SettingKey, Settings
lazy from bard_desktop.ui.library.sidebar import LibrarySidebar

_DEFAULT_WIDTH, _MIN_WIDTH = 250, 240
_MIN_SCREEN_WIDTH = 1400  # for the sidebar to be visible by default


class LibraryDock(QDockWidget):
    def __init__(self, commands: LibraryCommands, settings: Settings, window: QMainWindow) -> None:
        super().__init__("Library", window)
        self._commands, self._settings, self._window = commands, settings, window
        self.setMinimumWidth(_MIN_WIDTH)
        self.setWidget(QWidget())
        self.setTitleBarWidget(QWidget())
        self.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self)
        window.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # Qt's default menu lists the docks.

    @cached_property
    def sidebar(self) -> LibrarySidebar:
        """The sidebar widget, created lazily after the dock's first paint event so that it does not delay startup."""
        self.setWidget(sidebar := LibrarySidebar(self._commands))
        sidebar.show()
        return sidebar

    @property
    def is_requested(self) -> bool:
        """The `LIBRARY_VISIBLE` setting, which applies outside focus mode."""
        is_wide_screen = self.screen().availableSize().width() >= _MIN_SCREEN_WIDTH
        return self._settings.get_value(SettingKey.LIBRARY_VISIBLE, is_wide_screen)

    def paintEvent(self, event: QPaintEvent) -> None:
        QTimer.singleShot(0, self, lambda: self.sidebar)
        super().paintEvent(event)

    def set_visible(self, visible: bool) -> None:
        """Show the dock at its stored width, or store its width and hide it."""
        if visible and not self.isVisible():
            self.show()
            width = self._settings.get_value(SettingKey.LIBRARY_WIDTH, _DEFAULT_WIDTH)
            self._window.resizeDocks([self], [width], Qt.Orientation.Horizontal)
        elif not visible:
            self.store_width()
            self.hide()

    def store_width(self) -> None:
        if self.isVisible():
            self._settings.setValue(SettingKey.LIBRARY_WIDTH, self.width())
