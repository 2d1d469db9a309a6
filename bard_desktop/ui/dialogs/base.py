"""The dialog base class and shared HTML formatting."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QPushButton, QVBoxLayout, QWidget

StandardButton = QDialogButtonBox.StandardButton


class BaseDialog(QDialog):
    """A dialog with `body_layout` above `button_box`. It is deleted on close."""

    def __init__(self, title: str, buttons: StandardButton, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.button_box = QDialogButtonBox(buttons)
        self.button_box.accepted.connect(self.accept)
        self.button_box.rejected.connect(self.reject)
        self.body_layout = QVBoxLayout()
        self.body_layout.setSpacing(10)
        outer_layout = QVBoxLayout(self)
        outer_layout.setContentsMargins(18, 16, 18, 14)
        outer_layout.setSpacing(14)
        outer_layout.addLayout(self.body_layout, 1)
        outer_layout.addWidget(self.button_box)

    def add_button(self, text: str, callback: Callable[[], object]) -> QPushButton:
        """Add an action button that calls `callback` without closing the dialog."""
        button = self.button_box.addButton(text, QDialogButtonBox.ButtonRole.ActionRole)
        button.clicked.connect(lambda: callback())
        return button
