import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox

from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.poem.rows import TextPosition
from bard_desktop.poem.spans import normalize_spans
from bard_desktop.ui.editor.utf16 import convert_from_utf16_offset
from bard_desktop.ui.main_window import MainWindow


class EditorDriver:
    """Drives `window` through key presses, actions and buttons."""

    def __init__(self, window):
        self.window, self.document, self.text_edit = window, window.document, window.text_edit

    @property
    def rows(self):
        """The displayed row texts, asserted to equal the document's."""
        displayed_texts = [
            self.text_edit.get_block(row).text() for row in range(self.text_edit.document().blockCount())
        ]
        assert displayed_texts == list(self.document.get_poem().texts)
        return displayed_texts

    @property
    def displayed_italic_spans(self):
        """The spans of each displayed row that have an italic character format."""
        return [
            normalize_spans(
                [convert_from_utf16_offset(block.text(), run.start + offset) for offset in (0, run.length)]
                for run in block.textFormats()
                if run.format.fontItalic()
            )
            for block in map(self.text_edit.get_block, range(len(self.document.rows)))
        ]

    def type_text(self, text):
        for character in text:
            if character == "\n":
                self.press_keys("Return")
            else:
                event = QKeyEvent(QKeyEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, character)
                QApplication.sendEvent(self.window.focusWidget(), event)

    def press_keys(self, *keys):
        for key in keys:
            QTest.keySequence(self.window.focusWidget(), QKeySequence(key))

    def paste_text(self, text):
        QApplication.clipboard().setText(text)
        self.press_keys("Ctrl+V")

    def select_range(self, row, column, last_row=None, last_column=None):
        self.document.set_selection(
            TextPosition(row, column), None if last_row is None else TextPosition(last_row, last_column)
        )

    def trigger_action(self, action):
        self.window.menus.actions[action].trigger()

    def find_dialog(self, dialog_class=QDialog):
        return [dialog for dialog in self.window.findChildren(dialog_class) if dialog.isVisible()][-1]

    def click_message_button(self, name):
        """Click the button labelled `name` in the open message box, and return the box's text."""
        box = self.find_dialog(QMessageBox)
        text = box.text()
        next(button for button in box.buttons() if button.text().replace("&", "") == name).click()
        self.activate_window()
        return text

    def activate_window(self):
        self.window.activateWindow()
        QApplication.processEvents()


@pytest.fixture
def launch_editor(qtbot):
    """Return a function that opens a window. Teardown discards unsaved changes."""
    windows = []

    def launch_window():
        window = MainWindow()
        windows.append(window)
        window.resize(1280, 720)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return EditorDriver(window)

    yield launch_window
    for window in windows:
        window.file_controller.release_autosaves()
        window.hide()
        window.deleteLater()


@pytest.fixture
def editor_driver(launch_editor):
    return launch_editor()


@pytest.fixture
def sample_text():
    return (RESOURCES_DIRECTORY / "sample.txt").read_text("utf-8")


@pytest.fixture
def sonnet(sample_text):
    return [line for line in sample_text.splitlines()[1:] if line]
