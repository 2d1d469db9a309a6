"""Opens, saves, recovers and closes documents, and prompts before discarding changes or overwriting a modified file."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bard_desktop.common.errors import BardError
from bard_desktop.common.paths import RESOURCES_DIRECTORY
from bard_desktop.poem.io.autosave import RecoveredDocument, recover_documents
from bard_desktop.poem.io.bard_format import SUFFIX
from bard_desktop.poem.io.loader import open_poems, parse_poem_text
from bard_desktop.poem.io.storage import FileConflictError, FileDigest, compute_digest, has_external_change, save_poem
from bard_desktop.poem.language import is_english
from bard_desktop.poem.model import Line, Poem
from bard_desktop.poem.versions import create_snapshot
from bard_desktop.ui.document.autosaver import Autosaver, UnsavedState
from bard_desktop.ui.document.history_cache import HistoryCache
from bard_desktop.ui.document.poem_document import PoemDocument
from bard_desktop.ui.settings import SettingKey, Settings
from bard_desktop.ui.widgets.message_boxes import show_confirmation_box, show_message_box
from bard_desktop.ui.widgets.notice_bar import NoticeBar
lazy from bard_desktop.library.files import sanitize_stem
lazy from bard_desktop.ui.document import file_dialogs

CompletionCallback = Callable[[], object]

_WELCOME_MESSAGE = (
    "A model-written sample to play with. Hover over a line to learn how it scans, click a mark to move a stress, "
    "change an end word, or ask the side panel for another line."
)
_FOREIGN_TEXT_MESSAGE = "This text is not English, so its stress and rhyme marks are not reliable."


def _ignore_completion() -> None:
    """Implement the default `on_success` callback as a no-op."""


class FileController(QObject):
    """Tracks the file of `document`: its path, digest, last saved contents and autosave."""

    changed = Signal()
    """Emitted when the path or the saved contents change."""
    saved = Signal()

    def __init__(self, document: PoemDocument, settings: Settings, notice_bar: NoticeBar, window: QWidget) -> None:
        super().__init__(window)
        self.document, self.settings, self.notice_bar, self.window = document, settings, notice_bar, window
        self.path: Path | None = None
        self.get_new_file_directory: Callable[[], Path | None] = lambda: None
        """Returns the directory that the save dialog proposes for a poem with no file, or None for the last used."""
        self.recovered_documents: list[RecoveredDocument] = []
        self._digest: FileDigest | None = None  # None until the poem has a .bard file
        self._import_digest: FileDigest | None = None  # of an opened file that is not a .bard file
        self._reported_digest: FileDigest | None = None
        self._saved_poem: Poem | None = document.get_trimmed_poem()
        self._history_cache = HistoryCache()
        self._autosaver = Autosaver(self._get_unsaved_state, self)
        self._autosaver.failed.connect(notice_bar.show_notice)
        document.changed.connect(self._autosaver.schedule_write)

    @property
    def is_modified(self) -> bool:
        return self.document.get_trimmed_poem() != self._saved_poem

    @property
    def has_unsaved_work(self) -> bool:
        """Whether closing would discard changes. Changes to the form, accent or byline of an empty poem are ignored."""
        return self.is_modified and not (
            self._saved_poem and _is_empty_poem(self._saved_poem) and _is_empty_poem(self.document.get_poem())
        )

    @property
    def has_external_change(self) -> bool:
        """Whether `check_external_changes` has found the file changed or removed since it was last read or saved."""
        return self._reported_digest is not None

    @property
    def display_name(self) -> str:
        return self.path.name if self.path else self.document.get_poem().title.strip() or "Untitled"

    def open_initial_document(self, path: Path | None = None) -> None:
        """Open a recovered document that matches `path`, else `path`, else the sample (first run) or a blank poem."""
        self.recovered_documents = recover_documents()
        path = path.absolute() if path else None
        recovered = next(
            (candidate for candidate in self.recovered_documents if path is None or candidate.path == path), None
        )
        if recovered:
            self._load_recovered_document(recovered)
        elif path and path.suffix.lower() == SUFFIX and path.parent.is_dir() and not path.exists():
            self._load_poem(self.create_blank_poem(), path)
        elif path:
            self._load_file(path)
        else:
            self.load_blank_poem()
            if not self.settings.get_value(SettingKey.SAMPLE_SHOWN, False):
                self._load_sample()
                self.settings.setValue(SettingKey.SAMPLE_SHOWN, True)
        if self.recovered_documents and not recovered:
            self.notice_bar.show_notice(
                "Bard kept unsaved work from last time.",
                {"&Recover It": partial(self.recover_document, self.recovered_documents[0])},
            )

    def create_document(self) -> None:
        self.confirm_unsaved_changes(self.load_blank_poem)

    def create_blank_poem(self) -> Poem:
        return Poem(
            byline=self.settings.get_value(SettingKey.POET_NAME, ""),
            british=self.settings.get_value(SettingKey.BRITISH_ACCENT, False),
        )

    def load_blank_poem(self) -> None:
        """Replace the open poem without confirmation."""
        self._load_poem(self.create_blank_poem())

    def load_latest_version(self, path: Path) -> bool:
        """Load the autosave of `path`, or else the file, without confirmation. Return whether loading succeeded."""
        real_path, previous_undo_stack = os.path.realpath(path), self.document.undo_stack
        for recovered in self.recovered_documents:
            if recovered.path and os.path.realpath(recovered.path) == real_path:
                self._load_recovered_document(recovered)
                break
        else:
            self._load_file(path)
        return self.document.undo_stack is not previous_undo_stack

    def set_renamed_path(self, path: Path) -> None:
        """Set the open document's file path to `path` after a rename."""
        self.settings.set_recent_files([recent for recent in self.settings.get_recent_files() if recent != self.path])
        self._set_saved_state(path, self._saved_poem)
        self._autosaver.flush_changes()

    def open_sample(self) -> None:
        self.confirm_unsaved_changes(self._load_sample)

    def open_file(self, path: Path) -> None:
        self.confirm_unsaved_changes(partial(self._load_file, path))

    def recover_document(self, recovered: RecoveredDocument) -> None:
        self.confirm_unsaved_changes(partial(self._load_recovered_document, recovered))

    def show_open_dialog(self) -> None:
        file_dialogs.choose_poem_file(self.window, self._get_last_directory(), self.open_file)

    def save_document(self, on_success: CompletionCallback = _ignore_completion) -> None:
        if self.path and self.path.suffix.lower() == SUFFIX:
            self.save_to_path(self.path, on_success)
        else:
            self.show_save_dialog(on_success)

    def show_save_dialog(self, on_success: CompletionCallback = _ignore_completion) -> None:
        file_dialogs.choose_save_path(
            self.window,
            (None if self.path else self.get_new_file_directory()) or self._get_last_directory(),
            self.path.stem if self.path else sanitize_stem(self.display_name),
            lambda path, overwrite: self.save_to_path(path, on_success, overwrite),
        )

    def save_to_path(
        self, path: Path, on_success: CompletionCallback = _ignore_completion, overwrite: bool = False
    ) -> None:
        """Save to `path` and call `on_success`. Prompt on an error, or an external change without `overwrite`."""
        poem, save_as_callbacks = (
            self.document.get_trimmed_poem(),
            {"Save &As…": partial(self.show_save_dialog, on_success)},
        )
        try:
            self._digest = save_poem(poem, path, self._digest if path == self.path else None, overwrite=overwrite)
        except FileConflictError as error:
            show_confirmation_box(
                self.window,
                str(error),
                save_as_callbacks | {"&Overwrite": partial(self.save_to_path, path, on_success, True)},
            )
            return
        except BardError as error:
            show_confirmation_box(self.window, f"{error} Your poem is still here.", save_as_callbacks)
            return
        self._reported_digest = None
        self._set_saved_state(path, poem)
        self._autosaver.discard_autosave()
        self.saved.emit()  # A receiver can rename the file.
        self.document.messages.post_message(f"Saved {self.display_name}.")
        on_success()

    def confirm_unsaved_changes(self, on_success: CompletionCallback) -> None:
        """Call `on_success` once the poem is saved or the user discards its changes."""
        self.check_external_changes()
        if not self.has_unsaved_work:
            on_success()
            return
        self._autosaver.flush_changes()
        question = f"Save your changes to “{self.display_name}”?"
        if self.has_external_change:
            question = f"“{self.display_name}” was changed or deleted by another program or window. Save this version?"
        show_confirmation_box(
            self.window, question, {"&Save": partial(self.save_document, on_success), "&Discard": on_success}
        )

    def check_external_changes(self) -> None:
        """If another program or window has changed or removed the file, mark the poem unsaved and notify once."""
        digest = self._digest or self._import_digest
        if not self.path or digest in (None, self._reported_digest):
            return
        if not os.path.exists(self.path):  # noqa: PTH110 (Path.exists raises if the directory is not searchable)
            self.notice_bar.show_notice(f"{self.path.name} was moved or deleted, so this poem is now unsaved.")
        elif has_external_change(self.path, digest):
            self.notice_bar.show_notice(
                f"{self.path.name} was changed by another program or window. "
                "If you load that version, this one is kept as a snapshot.",
                {"&Load It": partial(self._reload_file, self.path)},
            )
        else:
            return
        self._reported_digest = digest
        self._set_saved_state(self.path, None)
        self._autosaver.schedule_write()

    def release_autosaves(self) -> None:
        self._autosaver.discard_autosave()
        for recovered in self.recovered_documents:
            recovered.autosave.release_lock()

    def _get_unsaved_state(self) -> UnsavedState | None:
        return (self.document.get_trimmed_poem(), self.path, self._digest) if self.has_unsaved_work else None

    def _load_sample(self) -> None:
        poem = parse_poem_text((RESOURCES_DIRECTORY / "sample.txt").read_text("utf-8"))
        lines = tuple(Line(line.text, ((0, len(line.text)),)) for line in poem.verse)
        self._load_poem(replace(poem, lines=lines, form="shakespearean"))
        self.notice_bar.show_notice(_WELCOME_MESSAGE, {"&Blank Page": self.create_document})

    def _load_file(self, path: Path) -> None:
        try:
            poems, digest = open_poems(path)
            if digest:
                self._load_poem(poems[0], path.absolute(), digest)
            else:
                self._load_imported_poem(path.absolute(), poems, 0)
        except BardError as error:
            show_message_box(self.window, str(error) if path.name in str(error) else f"Cannot open {path}: {error}")
            return
        with suppress(OSError):
            if digest is None and path.is_file():
                self._import_digest = compute_digest(path.read_bytes())

    def _load_imported_poem(self, path: Path, poems: list[Poem], index: int) -> None:
        """Load `poems[index]`. If `poems` has several items, no path is set and the file name defaults to the title."""
        poem = replace(poems[index], british=self.create_blank_poem().british)
        self._load_poem(poem, path if len(poems) == 1 else None)
        messages = [] if is_english(line.text for line in poem.verse) else [_FOREIGN_TEXT_MESSAGE]
        button_callbacks: dict[str, CompletionCallback] = {}
        if len(poems) > 1:
            self.settings.set_recent_files([path, *self.settings.get_recent_files()])
            messages.insert(0, f"This is poem {index + 1} of {len(poems)} in {path.name}.")
            button_callbacks["&Choose Another…"] = partial(
                self._show_poem_chooser, path, poems, (index + 1) % len(poems)
            )
        if messages:
            self.notice_bar.show_notice(" ".join(messages), button_callbacks)

    def _show_poem_chooser(self, path: Path, poems: list[Poem], default_index: int) -> None:
        def load_poem(index: int) -> None:
            self.confirm_unsaved_changes(partial(self._load_imported_poem, path, poems, index))

        file_dialogs.choose_poem_index(self.window, poems, default_index, load_poem)

    def _reload_file(self, path: Path) -> None:
        local_snapshots = create_snapshot(
            self.document.get_trimmed_poem(), "Before loading the outside change"
        ).snapshots
        saved_poem = self._saved_poem
        self._load_file(path)
        if self._saved_poem is not saved_poem:
            self.document.set_metadata(
                snapshots=tuple(dict.fromkeys(self.document.get_poem().snapshots + local_snapshots))
            )

    def _load_recovered_document(self, recovered: RecoveredDocument) -> None:
        try:
            self._load_poem(recovered.poem, recovered.path, recovered.digest, is_recovered=True)
        except BardError as error:
            show_message_box(self.window, f"Cannot recover {recovered.autosave.file}: {error}")
            return
        self.recovered_documents.remove(recovered)
        self._autosaver.discard_autosave(recovered.autosave)
        self._set_saved_state(recovered.path, None)
        hint = " More is under File ▸ Recovered Work." if self.recovered_documents else ""
        self.notice_bar.show_notice(
            f"Bard brought back your unsaved work from {recovered.modified_time:%A %H:%M}.{hint}"
        )

    def _load_poem(
        self, poem: Poem, path: Path | None = None, digest: FileDigest | None = None, is_recovered: bool = False
    ) -> None:
        """Replace the open poem.

        Restore the stored undo stack of `path` if `digest` is unchanged since it was closed.
        """
        closed_history = None if self.is_modified else self.document.get_history()
        history = self._history_cache.pop_history(path, digest) if path else None
        if history and not is_recovered:
            self.document.load_history(history)
        else:
            self.document.load_poem(poem)
        if closed_history and self.path and self._digest:
            self._history_cache.store_history(self.path, self._digest, closed_history)
        self._autosaver.discard_autosave()
        self.notice_bar.hide()
        self._digest, self._import_digest, self._reported_digest = digest, None, None
        self._set_saved_state(path, self.document.get_trimmed_poem())

    def _set_saved_state(self, path: Path | None, saved_poem: Poem | None) -> None:
        self.path, self._saved_poem = path, saved_poem
        if path and saved_poem and path.exists():
            self.settings.set_recent_files([path, *self.settings.get_recent_files()])
        self.changed.emit()

    def _get_last_directory(self) -> Path | None:
        last_path = self.path or next(iter(self.settings.get_recent_files()), None)
        return last_path.parent if last_path else None


def _is_empty_poem(poem: Poem) -> bool:
    return replace(poem, lines=(), form=None, british=False, byline="") == Poem() and all(
        line == Line() for line in poem.lines
    )
