"""Imports a user's poems from single-poem files, or from the tagged and JSON Lines collections of Sawicki et al."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import decode_json
from bard_desktop.poem.io import loader
from bard_desktop.poem.model import Poem
from bard_desktop.poem.stanzas import flatten_steps, split_stanzas
from bard_desktop.prosody.tokenizer import split_words
from bard_desktop.voices.corpus import PoemRecord, deduplicate_records, parse_record
from bard_desktop.voices.preprocessing import remove_near_duplicates

MIN_POEM_COUNT = 8
MAX_FILE_COUNT = 3000
MAX_TOTAL_BYTES = 20 * loader.MEGABYTE
SUFFIXES = (*loader.SUPPORTED_SUFFIXES, ".jsonl")

_MIN_WORD_COUNT = 5
_POEM_TAG = "<|startofpoem|>"
# The paper prints closing tags both as <|endofpoem|> and as </endofpoem|>.
_FIELD = re.compile(r"<\|startof(\w+)\|>(.*?)(?=<[|/](?:start|end)of|\Z)", re.DOTALL)
_FIELD_NAMES = {"poem": "text", "themes": "theme"}


@dataclass(frozen=True)
class ImportedPoems:
    poems: tuple[PoemRecord, ...] = ()
    skipped: tuple[str, ...] = ()
    """One message per skipped file or record, giving its location and the reason."""

    @property
    def authors(self) -> list[str]:
        """The authors named in collections, in descending order of poem count. Single-poem files have no author."""
        return [name for name, _ in Counter(poem.author for poem in self.poems if poem.author).most_common()]

    def select_by_author(self, author: str = "") -> list[PoemRecord]:
        """Return the poems by `author`, which may be a substring of the name, and those with no author.

        Raises BardError if `author` matches no name or several, or if fewer than MIN_POEM_COUNT poems remain.
        """
        query = author.casefold().strip()
        matches = [name for name in self.authors if name.casefold() == query]
        matches = matches or [name for name in self.authors if query in name.casefold()]
        if len(matches) > 1 or (query and not matches):
            raise BardError(f"choose one of the authors that these files name: {', '.join(self.authors) or 'none'}")
        poems = [poem for poem in self.poems if poem.author in ("", *matches)]
        if len(poems) < MIN_POEM_COUNT:
            raise BardError(
                f"a voice needs at least {MIN_POEM_COUNT} different poems, and Bard found {len(poems) or 'none'} "
                "(an ordinary file counts as one poem)"
            )
        return poems


def import_poems(paths: Sequence[Path]) -> ImportedPoems:
    """Read and deduplicate the poems in `paths`, recursing into directories.

    Raises BardError if a path does not exist, or if there are more than MAX_FILE_COUNT files.
    """
    skipped: list[str] = []
    files = list(islice((file for path in paths for file in _list_files(path, skipped)), MAX_FILE_COUNT + 1))
    if len(files) > MAX_FILE_COUNT:
        raise BardError(f"{paths[0]} holds over {MAX_FILE_COUNT:,} files: choose the folder that has only your poems")
    located_poems: list[tuple[str, PoemRecord]] = []
    for file in dict.fromkeys(files):
        try:
            if file.suffix.lower() not in SUFFIXES and file not in paths:
                raise BardError(f"{file} is not one of these kinds: {', '.join(SUFFIXES)}.")
            for location, poem in _read_poems(file):
                if len(split_words(poem.text[:1000])) < _MIN_WORD_COUNT:
                    skipped.append(f"{location} holds no poem.")
                else:
                    located_poems.append((location, poem))
        except BardError as error:
            skipped.append(str(error))
    poems = remove_near_duplicates(deduplicate_records(poem for _, poem in located_poems), lambda poem: poem.text)
    kept_ids = set(map(id, poems))
    skipped += [f"{location} repeats another poem." for location, poem in located_poems if id(poem) not in kept_ids]
    return ImportedPoems(tuple(poems), tuple(skipped))


def _list_files(path: Path, skipped: list[str]) -> Iterator[Path]:
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises without search permission)
        raise BardError(f"{path}: no such file or folder")
    if not path.is_dir():
        yield path
        return
    for directory, subdirectories, names in os.walk(
        path, onerror=lambda error: skipped.append(f"Cannot open {error.filename}.")
    ):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith((".", "__MACOSX")))
        # Word creates a "~$" lock file for each open document.
        yield from (Path(directory, name) for name in sorted(names) if not name.startswith((".", "~$")))


def _read_poems(file: Path) -> Iterator[tuple[str, PoemRecord]]:
    """Yield each poem in `file`, preceded by its location for use in messages."""
    suffix = file.suffix.lower()
    if not os.path.isfile(file):  # noqa: PTH113 (as above)
        raise BardError(f"{file} is not a file that can be read.")
    text = "" if suffix in (".bard", ".docx", ".odt") else _read_text(file)
    if suffix == ".jsonl":
        rows = enumerate(text.removeprefix("\ufeff").split("\n"), 1)
        yield from ((f"{file}, line {number},", _parse_json_row(row)) for number, row in rows if row.strip())
    elif _POEM_TAG in text:
        yield from ((f"{file}, poem {number},", poem) for number, poem in enumerate(_parse_tagged_text(text), 1))
    else:
        poems = loader.read_poems(file)
        for number, imported_poem in enumerate(poems, 1):
            yield f"{file}, poem {number}," if len(poems) > 1 else str(file), _convert_poem(imported_poem, file)


def _read_text(file: Path) -> str:
    try:
        return re.sub("\r\n?", "\n", loader.read_text(file, MAX_TOTAL_BYTES))
    except BardError:
        # `read_poem` recognizes other programs' file formats, so it raises a more specific error.
        loader.read_poem(file)
        raise


def _convert_poem(poem: Poem, file: Path) -> PoemRecord:
    generated_length = sum(end - start for line in poem.lines for start, end in line.model_spans)
    if 2 * generated_length > sum(map(len, poem.texts)):
        raise BardError(f"{file} was mostly written by the model.")
    text = "\n\n".join("\n".join(poem.texts[row] for row in stanza) for stanza in split_stanzas(poem))
    return PoemRecord(flatten_steps(text), title=poem.title, theme=poem.brief.theme, summary=poem.brief.summary)


def _build_record(fields: dict[str, object]) -> PoemRecord:
    values = {name: fields.get(name) for name in ("text", "author", "title", "theme", "summary")}
    texts = {name: value.strip() if isinstance(value, str) else "" for name, value in values.items()}
    return parse_record(texts | {"text": "\n".join(texts["text"].splitlines())})


def _parse_tagged_text(text: str) -> Iterator[PoemRecord]:
    fields: dict[str, object] = {}
    for name, value in _FIELD.findall(text):
        fields[_FIELD_NAMES.get(name, name)] = value
        if name == "poem":
            yield _build_record(fields)
            fields = {}


def _parse_json_row(row: str) -> PoemRecord:
    """Parse `row` as a poem record or a prompt-completion pair. For any other value, the text is empty."""
    try:
        fields = decode_json(row, lenient=True)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        return PoemRecord("")
    if isinstance(completion := fields.get("completion"), str):
        heading = str(fields.get("prompt", "")).replace(_POEM_TAG, "")
        return next(_parse_tagged_text(heading + _POEM_TAG + completion.replace(_POEM_TAG, "")))
    return _build_record(fields)
