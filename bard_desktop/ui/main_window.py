"""The main window: the library sidebar, the editor pane, the side panel and the status bar."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget, QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.prosody.pronunciation.user_dictionary import load_user_dictionary
from bard_desktop.ui.document.file_controller import FileController
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.editor.editor_pane import EditorPane
from bard_desktop.ui.library.commands import LibraryCommands
from bard_desktop.ui.library.dock import LibraryDock
from bard_desktop.ui.menus.context import MenuContext, WindowCommands
from bard_desktop.ui.menus.menu_bar import Menus
from bard_desktop.ui.settings import SettingKey, Settings
from bard_desktop.ui.status_bar import StatusBar
from bard_desktop.ui.theme import COLOR_SCHEMES, apply_theme, resolve_theme

_DEFAULT_PANEL_WIDTH = 440
_NARROW_PANEL_WIDTH = 390  # reserves space for the library and the verdict margin on a screen 1440 pixels wide
_MAX_INITIAL_SIZE = QSize(1440, 940)
_INITIAL_SCREEN_FRACTION = 0.92  # reserves space for the window manager's frame
_MIN_ZOOM, _MAX_ZOOM, _ZOOM_STEP = 70, 300, 10


class MainWindow(QMainWindow):
    closing = Signal()
    generation_toggled = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        self.document = PoemDocument(self)
        self.document.generation_enabled = self.settings.get_value(SettingKey.GENERATION_ENABLED, True)
        self.editor_pane = EditorPane(self.document)
        self.text_edit = self.editor_pane.text_edit
        self.overlay = self.editor_pane.overlay
        self.file_controller = FileController(self.document, self.settings, self.editor_pane.notice_bar, self)
        self.library = LibraryCommands(self.file_controller, self)
        self.library_dock = LibraryDock(self.library, self.settings, self)
        self.panel_tabs = QTabWidget()
        self.panel_tabs.setObjectName("panels")
        self.panel_tabs.setAccessibleName("Side panel")
        self.panel_tabs.setMinimumWidth(300)
        self._generative_panels: list[QWidget] = []
        self._generative_actions: list[QAction] = []
        self._close_confirmed = False
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(self.editor_pane)
        self._splitter.addWidget(self.panel_tabs)
        self._splitter.setStretchFactor(0, 1)
        self.setCentralWidget(self._splitter)
        self.status_bar = StatusBar(self.document)
        self.setStatusBar(self.status_bar)
        self.setWindowIcon(QIcon(str(RESOURCES_DIRECTORY / "icon.svg")))
        self.setAcceptDrops(True)
        commands = WindowCommands(
            set_generation_enabled=self.set_generation_enabled,
            set_focus_mode=self.set_focus_mode,
            set_side_panel_visible=self.set_side_panel_visible,
            set_model_word_count_visible=self.status_bar.set_model_word_count_visible,
            switch_focus=self.switch_focus,
            change_zoom=self.change_zoom,
            set_theme=self.set_theme,
            set_library_visible=self.set_library_visible,
            search_library=self.search_library,
        )
        self.menus = Menus(
            MenuContext(self, self.editor_pane, self.file_controller, self.settings, commands, self.library)
        )
        with QSignalBlocker(self.menus.actions["library"]):
            self.menus.actions["library"].setChecked(self.library_dock.is_requested)

        self.document.changed.connect(self._update_title)
        self.document.poem_loaded.connect(self.text_edit.setFocus)
        self.file_controller.changed.connect(self._update_title)
        self.editor_pane.byline_field.textEdited.connect(self.library.store_default_byline)
        self.status_bar.messageChanged.connect(self._update_status_bar_visibility)
        self.overlay.zoom_requested.connect(self.change_zoom)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._update_theme)
        self._restore_settings()
        self.text_edit.setFocus()

    @property
    def generation_enabled(self) -> bool:
        return self.document.generation_enabled

    def add_panel(self, widget: QWidget, title: str, generative: bool) -> None:
        """Add `widget` as a side panel tab, and its actions to the Suggest menu.

        A `generative` panel is hidden while generation is disabled.
        """
        self.panel_tabs.addTab(widget, title)
        if not widget.accessibleName():
            widget.setAccessibleName(f"{title} panel")
        if generative:
            self._generative_panels.append(widget)
        self.add_actions(widget.actions(), generative)

    def add_actions(self, actions: list[QAction], generative: bool) -> None:
        """Add `actions` to the Suggest menu as one group, hidden while generation is disabled if `generative`."""
        self.menus.add_suggest_actions(actions)
        if generative:
            self._generative_actions += actions
        self._update_panel_visibility()

    def show_panel(self, widget: QWidget) -> None:
        """Show the tab of `widget`, leaving focus mode and opening the side panel if necessary."""
        self.menus.actions["focus"].setChecked(False)
        self.menus.actions["side_panel"].setChecked(True)
        self.panel_tabs.setCurrentWidget(widget)

    def switch_focus(self) -> None:
        """Move the keyboard focus between the text edit and the side panel."""
        panel = self.panel_tabs.currentWidget()
        if not self.text_edit.hasFocus() or panel is None:
            self.text_edit.setFocus()
            return
        self.show_panel(panel)
        (panel.focusWidget() or panel).setFocus()
        if self.focusWidget() is panel:
            self.focusNextChild()

    def set_generation_enabled(self, enabled: bool) -> None:
        self.settings.setValue(SettingKey.GENERATION_ENABLED, enabled)
        self.document.generation_enabled = enabled
        self.document.preview.set_text(None)
        self._update_panel_visibility()
        self.generation_toggled.emit(enabled)

    def set_side_panel_visible(self, visible: bool) -> None:
        self.settings.setValue(SettingKey.SIDE_PANEL_VISIBLE, visible)
        self._update_panel_visibility()

    def set_library_visible(self, visible: bool) -> None:
        self.settings.setValue(SettingKey.LIBRARY_VISIBLE, visible)
        self._update_panel_visibility()

    def search_library(self) -> None:
        """Focus the sidebar's search field, leaving focus mode and showing the sidebar if necessary."""
        self.menus.actions["focus"].setChecked(False)
        self.menus.actions["library"].setChecked(True)
        self.library_dock.sidebar.search_field.setFocus()
        self.library_dock.sidebar.search_field.selectAll()

    def set_focus_mode(self, enabled: bool) -> None:
        self.overlay.set_view_options(focus=enabled)
        self._update_status_bar_visibility()
        self.editor_pane.form_picker.setVisible(not enabled)
        self._update_panel_visibility()
        self.text_edit.setFocus()

    def set_theme(self, theme_name: str) -> None:
        self.settings.setValue(SettingKey.THEME, theme_name)
        # The title bar and native dialogs follow the color scheme, not the palette.
        QGuiApplication.styleHints().setColorScheme(COLOR_SCHEMES.get(theme_name, Qt.ColorScheme.Unknown))
        self._update_theme()

    def change_zoom(self, steps: int) -> None:
        """Change the zoom by `steps` times `_ZOOM_STEP` percent. 0 restores the default."""
        self._set_zoom(
            round(self.overlay.view_options.scale * 100) + steps * _ZOOM_STEP if steps else self._get_default_zoom()
        )
        self.settings.setValue(SettingKey.ZOOM_PERCENT, round(self.overlay.view_options.scale * 100))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.file_controller.check_external_changes()
        if self.file_controller.has_unsaved_work and not self._close_confirmed:
            event.ignore()
            self.file_controller.confirm_unsaved_changes(self._close_without_confirmation)
            return
        self.settings.setValue(SettingKey.GEOMETRY, self.saveGeometry())
        if self.panel_tabs.isVisible():
            self.settings.setValue(SettingKey.PANEL_WIDTH, self.panel_tabs.width())
        self.library_dock.store_width()
        self.library.store.cancel_scan()
        self.settings.sync()
        self.file_controller.release_autosaves()
        self.closing.emit()
        event.accept()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.file_controller.check_external_changes()
            if self.library_dock.isVisible():
                self.library.store.refresh_entries()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open one dropped file. Import a directory, several files, or a file that is dropped on the sidebar."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        is_on_sidebar = self.library_dock.isVisible() and self.library_dock.geometry().contains(
            event.position().toPoint()
        )
        if len(paths) > 1 or paths[0].is_dir() or is_on_sidebar:
            self.library.import_paths(paths)
        else:
            self.file_controller.open_file(paths[0])

    def _close_without_confirmation(self) -> None:
        self._close_confirmed = True
        self.close()

    def _restore_settings(self) -> None:
        screen_size = self.screen().availableSize()
        if not self.restoreGeometry(self.settings.get_value(SettingKey.GEOMETRY, QByteArray())):
            self.resize(_MAX_INITIAL_SIZE.boundedTo(screen_size * _INITIAL_SCREEN_FRACTION))
        is_narrow = self.library_dock.is_requested and self.width() < 1400
        panel_width = _NARROW_PANEL_WIDTH if is_narrow else _DEFAULT_PANEL_WIDTH
        self._splitter.setSizes([self.width(), self.settings.get_value(SettingKey.PANEL_WIDTH, panel_width)])
        self.set_theme(self.settings.get_value(SettingKey.THEME, "system"))
        self._set_zoom(self.settings.get_value(SettingKey.ZOOM_PERCENT, self._get_default_zoom()))
        self._update_panel_visibility()
        self._update_title()
        try:
            self.document.set_user_dictionary(load_user_dictionary())
        except BardError as error:
            self.document.messages.post_message(f"Your dictionary was not read. {error}")

    def _get_default_zoom(self) -> int:
        screen_size = self.screen().availableSize()
        return 120 if screen_size.height() >= 1000 and screen_size.width() >= 1600 else 100

    def _set_zoom(self, percent: int) -> None:
        self.overlay.set_view_options(scale=max(_MIN_ZOOM, min(percent, _MAX_ZOOM)) / 100)
        self.text_edit.ensureCursorVisible()

    def _update_theme(self) -> None:
        theme = resolve_theme(self.settings.get_value(SettingKey.THEME, "system"))
        apply_theme(theme, self)
        self.overlay.set_view_options(theme=theme)

    def _update_panel_visibility(self) -> None:
        enabled = self.generation_enabled
        for widget in self._generative_panels:
            self.panel_tabs.setTabVisible(self.panel_tabs.indexOf(widget), enabled)
        visible_tabs = [tab for tab in range(self.panel_tabs.count()) if self.panel_tabs.isTabVisible(tab)]
        if visible_tabs and self.panel_tabs.currentIndex() not in visible_tabs:
            self.panel_tabs.setCurrentIndex(visible_tabs[0])
        for action in self._generative_actions:
            action.setVisible(enabled)
        is_requested = (
            self.settings.get_value(SettingKey.SIDE_PANEL_VISIBLE, True) and not self.overlay.view_options.focus
        )
        self.library_dock.set_visible(self.library_dock.is_requested and not self.overlay.view_options.focus)
        # Reserve the width before the panels are added, so that the text does not shift at start-up.
        self.panel_tabs.setVisible(is_requested and bool(visible_tabs or not self.panel_tabs.count()))

    def _update_status_bar_visibility(self) -> None:
        self.status_bar.setVisible(not self.overlay.view_options.focus or bool(self.status_bar.currentMessage()))

    def _update_title(self) -> None:
        self.setWindowTitle(f"{self.file_controller.display_name.replace('[*]', '[*][*]')}[*] — Bard")
        self.setWindowModified(self.file_controller.is_modified)
