"""Message boxes. They do not block the event loop, so autosaves and jobs continue while one is open."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget
lazy from PySide6.QtWidgets import QMessageBox


def show_confirmation_box(
    parent: QWidget, question: str, button_callbacks: Mapping[str, Callable[[], object]], is_risky: bool = False
) -> None:
    """Open a message box with Cancel and one button per entry of `button_callbacks`, which maps labels to callbacks.

    The default button is the first entry, or Cancel if `is_risky`.
    """
    box = _create_message_box(parent, question)
    for index, (label, callback) in enumerate(button_callbacks.items()):
        role = QMessageBox.ButtonRole.DestructiveRole if index else QMessageBox.ButtonRole.AcceptRole
        button = box.addButton(label, role)
        box.finished.connect(lambda _, button=button, callback=callback: box.clickedButton() is button and callback())
        if not index:
            box.setDefaultButton(button)
    cancel_button = box.addButton(QMessageBox.StandardButton.Cancel)
    if is_risky:
        box.setDefaultButton(cancel_button)
    box.open()


def show_message_box(parent: QWidget, message: str) -> None:
    """Open a message box that shows `message` as plain text."""
    _create_message_box(parent, message).open()


def _create_message_box(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle("Bard")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box
