"""Determines whether typed text is italic."""

from collections.abc import Iterator
from contextlib import contextmanager

from bard_desktop.poem.italics import is_insertion_italic
from bard_desktop.poem.rows import TextPosition
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.document.row_commands import toggle_italic


class ItalicState:
    """Typed text inherits the style of the adjacent text in `document`, unless italics were toggled at the caret."""

    def __init__(self, document: PoemDocument) -> None:
        self._document = document
        self._override: bool | None = None
        self._is_typing = False
        document.cursor_moved.connect(self._clear_override)
        document.poem_loaded.connect(self._clear_override)

    @contextmanager
    def preserve_override(self) -> Iterator[None]:
        """Preserve the italic override while a keystroke moves the caret. Any other caret movement clears it."""
        self._is_typing = True
        try:
            yield
        finally:
            self._is_typing = False

    def is_italic(self, start: TextPosition, end: TextPosition) -> bool:
        """Return whether text typed over the range from `start` to `end` is italic."""
        if self._override is not None:
            return self._override
        version = self._document.rows[start.row].line.current_version
        return is_insertion_italic(version, start.column, end.column if end.row == start.row else len(version.text))

    def toggle_italic(self) -> None:
        """Toggle italics for the selection, or else the word at the caret, or else subsequently typed text."""
        document = self._document
        start, end = sorted(document.get_selection())
        if start == end:
            for word in split_words(document.texts[start.row]):
                if word.start < start.column < word.end:
                    start, end = TextPosition(start.row, word.start), TextPosition(start.row, word.end)
        if start == end:
            self._override = not self.is_italic(start, end)
            document.messages.post_message("Italics on." if self._override else "Italics off.")
        else:
            self._override = None
            toggle_italic(document, start, end)

    def _clear_override(self) -> None:
        if not self._is_typing:
            self._override = None
