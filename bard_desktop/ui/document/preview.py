"""The suggestion that the editor draws over a row without changing the poem."""

from PySide6.QtCore import QObject, Signal

from bard_desktop.ui.document.row_reference import RowReference


class SuggestionPreview(QObject):
    """Stores at most one preview text. Its `PoemDocument` resets `content` when the referenced row changes."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.content: tuple[RowReference, str] | None = None

    def set_text(self, reference: RowReference | None, text: str = "") -> None:
        """Preview `text` over the row of `reference`. A `reference` of None or an empty `text` clears the preview."""
        previous_content, self.content = self.content, (reference, text) if reference and text else None
        # A panel clears the preview when it is hidden, which can be after the editor's widgets are deleted.
        if previous_content or self.content:
            self.changed.emit()
