"""The banner for non-modal messages."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLabel,
    QPushButton,
)


class NoticeBar(QFrame):
    """A non-modal banner above the editor, with a message and optional buttons."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.buttons: list[QPushButton] = []
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(16, 4, 10, 4)
        self._layout.addWidget(self.label, 1)
        self.setAccessibleName("Notice")
        self.hide()

    def show_notice(self, text: str, button_callbacks: Mapping[str, Callable[[], object]] | None = None) -> None:
        """Show `text`, with one button per entry of `button_callbacks` and a Dismiss button."""
        for button in self.buttons:
            button.hide()
            button.deleteLater()
        self.buttons = []
        for label, callback in {**(button_callbacks or {}), "Dis&miss": self.hide}.items():
            button = QPushButton(label)
            button.clicked.connect(self.hide)
            button.clicked.connect(lambda _=False, callback=callback: callback())
            self._layout.addWidget(button)
            self.buttons.append(button)
        self.label.setText(text)
        self.setAccessibleDescription(text)
        self.show()
