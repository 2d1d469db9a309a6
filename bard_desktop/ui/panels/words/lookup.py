"""Runs rhyme and synonym lookups off the UI thread."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QObject, Qt, Signal

from bard_desktop.common.errors import BardError
from bard_desktop.common.formatting import format_sentence
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer
from bard_desktop.prosody.words.search import Rhyme, WordQuery, find_rhymes, find_synonyms

MAX_RHYME_COUNT = 120
# The word tables also load on this thread, so they never block the editor.
_EXECUTOR = ThreadPoolExecutor(1, thread_name_prefix="words")


@dataclass(frozen=True)
class LookupRequest:
    query: WordQuery
    pronouncer: Pronouncer
    partner_line_number: int | None

    def find_words(self) -> tuple[list[Rhyme], list[str]]:
        rhymes = find_rhymes(self.query, self.pronouncer, limit=MAX_RHYME_COUNT)
        # Synonyms of the rhyme partner's end word are irrelevant to this line.
        return rhymes, [] if self.partner_line_number else find_synonyms(self.query, self.pronouncer)


class WordLookup(QObject):
    """Runs word lookups, and emits only the result of the latest request."""

    finished = Signal(object, object, str)
    """Carries the rhymes, the synonyms and an error message, which is empty on success."""
    _future_finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._future: Future[tuple[list[Rhyme], list[str]]] | None = None
        self._future_finished.connect(self._emit_result, Qt.ConnectionType.QueuedConnection)

    def submit_request(self, request: LookupRequest | None) -> None:
        """Cancel the previous request, and start `request` unless it is None."""
        if self._future:
            self._future.cancel()
        self._future = _EXECUTOR.submit(request.find_words) if request else None
        if self._future:
            self._future.add_done_callback(self._forward_future)

    def _forward_future(self, future: object) -> None:
        """Pass `future` to the UI thread. This runs on the worker thread, possibly after this object is deleted."""
        with suppress(RuntimeError):
            self._future_finished.emit(future)

    def _emit_result(self, future: object) -> None:
        if self._future and future is self._future:
            try:
                rhymes, synonyms = self._future.result()
            except BardError as error:
                self.finished.emit([], [], format_sentence(str(error)))
            else:
                self.finished.emit(rhymes, synonyms, "")
