"""Copies poems of any supported file type into a library, as new .bard files. The source files are only read."""

import os
import threading
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.library.files import EXPORTS_DIRECTORY_NAME, add_poem, derive_file_stem, iterate_files, sanitize_stem
from bard_desktop.library.index import join_written_rows, scan_directory
from bard_desktop.poem.analysis.analyzer import detect_form
from bard_desktop.poem.io.bard_format import SUFFIX
from bard_desktop.poem.io.loader import SUPPORTED_SUFFIXES, read_poems
from bard_desktop.poem.model import Poem
from bard_desktop.poem.stanzas import apply_form
from bard_desktop.prosody.pronunciation.pronouncer import Pronouncer


@dataclass
class LibraryImporter:
    """An import job that writes to `directory`. Another thread can read its progress and set `cancelled`."""

    directory: Path
    british: bool = False
    reserved_paths: Container[Path] = ()
    cancelled: threading.Event = field(default_factory=threading.Event)
    file_count: int = 0
    finished_file_count: int = 0
    imported_paths: list[Path] = field(default_factory=list)
    skipped_messages: list[str] = field(default_factory=list)

    def import_paths(self, paths: Sequence[Path]) -> None:
        """Import the files and directories at `paths`, preserving subdirectories and skipping exact duplicates.

        An unreadable file is reported in `skipped_messages`. Raises BardError if the library cannot be written.
        """
        sources = sorted({source for path in paths for source in self._list_sources(path.resolve())})
        self.file_count = len(sources)
        entries = scan_directory(self.directory, {}, self.cancelled)[0].values()
        known_contents = {(entry.title, entry.text) for entry in entries}
        pronouncer = Pronouncer(self.british)
        for source, output_directory in sources:
            poems = self._read_poems(source)
            for poem in poems:
                if self.cancelled.is_set():
                    return
                is_named_by_file = len(poems) == 1 and not poem.title.strip()
                stem = sanitize_stem(source.stem) if is_named_by_file else derive_file_stem(poem)
                content = (poem.title.strip() or stem, join_written_rows(poem.texts))
                if content in known_contents:
                    self.skipped_messages.append(f"{source}: “{content[0]}” is already in the library.")
                    continue
                known_contents.add(content)
                if poem.form is None:
                    form = detect_form(poem.verse_texts, pronouncer)
                    poem = replace(apply_form(poem, form), form=form.name, british=poem.british or self.british)
                self.imported_paths.append(add_poem(poem, output_directory, stem, self.reserved_paths))
                with suppress(OSError):  # The library lists the poem under the date of its source file.
                    os.utime(self.imported_paths[-1], (source.stat().st_mtime,) * 2)
            self.finished_file_count += 1

    def _list_sources(self, path: Path) -> Iterator[tuple[Path, Path]]:
        """Yield each file to import from `path`, with its output directory."""
        if not path.is_dir():
            yield path, self.directory
            return
        for key, _ in iterate_files(path, self.skipped_messages.append):
            source = path / key
            if not source.is_relative_to(self.directory):
                output_directory = (self.directory / key).parent
            elif source.suffix.lower() == SUFFIX or source.is_relative_to(self.directory / EXPORTS_DIRECTORY_NAME):
                continue
            else:
                output_directory = source.parent
            if source.suffix.lower() in SUPPORTED_SUFFIXES:
                yield source, output_directory
            elif source.parent != self.directory or source.suffix != ".json":
                self.skipped_messages.append(f"{source} is not one of these types: {', '.join(SUPPORTED_SUFFIXES)}.")

    def _read_poems(self, source: Path) -> list[Poem]:
        try:
            poems = [poem for poem in read_poems(source) if poem.title or poem.note or any(poem.texts)]
        except BardError as error:
            self.skipped_messages.append(str(error) if source.name in str(error) else f"{source}: {error}")
            return []
        if not poems:
            self.skipped_messages.append(f"{source} is empty.")
        return poems
