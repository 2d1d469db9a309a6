"""Undo and redo with complete document states. States share unchanged rows, which limits memory use."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, replace

from bard_desktop.poem.model import Poem
from bard_desktop.poem.rows import PoemRow, TextPosition

_MAX_UNDO_STEPS = 2000


@dataclass(frozen=True)
class DocumentState:
    poem: Poem
    rows: tuple[PoemRow, ...]
    anchor: TextPosition = TextPosition(0, 0)  # noqa: RUF009 (a tuple)
    caret: TextPosition = TextPosition(0, 0)  # noqa: RUF009


class UndoStack:
    """Undo and redo stacks of `DocumentState`. Stored states omit `poem.lines` to reduce memory use."""

    def __init__(self) -> None:
        self.undo_states: deque[DocumentState] = deque(maxlen=_MAX_UNDO_STEPS)
        self.redo_states: list[DocumentState] = []
        self.traversal_count = 0
        """The number of undo and redo steps performed."""
        self._merge_key: Hashable = None

    def push_state(
        self, previous_state: DocumentState, merge_key: Hashable = None, allow_merge: bool | None = None
    ) -> None:
        """Record `previous_state` as an undo step and clear the redo states.

        Consecutive changes with equal `merge_key` form one step, unless `merge_key` is None or `allow_merge` is False.
        """
        if merge_key is None or merge_key != self._merge_key or allow_merge is False:
            self.undo_states.append(_clear_poem_lines(previous_state))
        self._merge_key = merge_key
        self.redo_states.clear()

    def undo_change(self, current_state: DocumentState) -> DocumentState | None:
        return self._transfer_state(self.undo_states, self.redo_states, current_state)

    def redo_change(self, current_state: DocumentState) -> DocumentState | None:
        return self._transfer_state(self.redo_states, self.undo_states, current_state)

    def _transfer_state(
        self,
        source: deque[DocumentState] | list[DocumentState],
        destination: deque[DocumentState] | list[DocumentState],
        current_state: DocumentState,
    ) -> DocumentState | None:
        if not source:
            return None
        self._merge_key = None
        self.traversal_count += 1
        destination.append(_clear_poem_lines(current_state))
        return source.pop()


def _clear_poem_lines(state: DocumentState) -> DocumentState:
    return replace(state, poem=replace(state.poem, lines=()))


@dataclass(frozen=True)
class EditHistory:
    """The document state and undo stack of a poem, cached while another poem is open in the editor."""

    state: DocumentState
    undo_stack: UndoStack
    form_chosen_by_user: bool = False
