"""YAML and TOML front matter, and Pandoc's title block."""

import re
import tomllib
from collections.abc import Sequence
from itertools import takewhile

lazy import yaml

from bard_desktop.poem.io.structure.source_row import SourceDocument, SourceRow
from bard_desktop.poem.model import RowKind

_CLOSING_DELIMITERS = {"---": ("---", "..."), "+++": ("+++",)}
_FIELD = re.compile(r"[\"']?(?P<key>\w[\w -]{0,40}?)[\"']?\s*(?::(?!\S)|=)\s*(?P<quote>[\"']?)(?P<value>.*)(?P=quote)")
_PRINTED_FIELDS = {"subtitle": RowKind.HEADING, "dedication": RowKind.DEDICATION, "epigraph": RowKind.EPIGRAPH}
_AUTHOR_KEYS = ("author", "authors", "poet", "by")
_MAX_ROW_COUNT = 500


def read_front_matter(texts: Sequence[str], is_markdown: bool) -> tuple[SourceDocument, int]:
    """Return the metadata at the start of `texts`, and the number of rows that it occupies.

    The rows of the result are the printed fields, such as a dedication. Its note is the whole block, if the block has
    any field other than the title and the author.
    """
    texts = [text.rstrip() for text in texts[:_MAX_ROW_COUNT]]
    title_block = list(takewhile(lambda text: text.startswith("% "), texts[:3])) if is_markdown else []
    if title_block and not any(text.startswith("#") or ":" in title_block[0] for text in texts[:8]):
        title, author, date = [text[2:].strip() for text in [*title_block, "", ""][:3]]
        return SourceDocument((), title, author, note=date), len(title_block)
    start = next((index for index, text in enumerate(texts) if text), 0)
    closers = _CLOSING_DELIMITERS.get(texts[start], ()) if texts else ()
    end = next((index for index in range(start + 1, len(texts)) if texts[index] in closers), 0)
    block = texts[start + 1 : end] if end else []
    entries = [text for text in block if text and not text.startswith(("#", " ", "\t", "-", "[", "]"))]
    if not end or (entries and (not _FIELD.fullmatch(entries[0]) or 2 * _count_fields(entries) <= len(entries))):
        return SourceDocument(()), 0
    if any(block) and not entries:  # a thematic break on each side of a heading or of indented verse
        return SourceDocument(()), 0
    fields = _parse_fields(block, is_toml=texts[start] == "+++")
    rows = [
        SourceRow(text, kind=kind) if text else SourceRow()
        for key, kind in _PRINTED_FIELDS.items()
        if fields.get(key)
        for text in (*fields[key].splitlines(), "")
    ]
    title, status = (" ".join(fields.get(key, "").split()) for key in ("title", "status"))
    byline = " ".join(next((fields[key] for key in _AUTHOR_KEYS if key in fields), "").split())
    note = "\n".join(block) if fields.keys() - {"title", "status", *_AUTHOR_KEYS, *_PRINTED_FIELDS} else ""
    return SourceDocument(rows, title, byline.removeprefix("[[").removesuffix("]]"), note, status), end + 1


def _count_fields(texts: Sequence[str]) -> int:
    return sum(bool(_FIELD.fullmatch(text)) for text in texts)


def _parse_fields(texts: Sequence[str], is_toml: bool) -> dict[str, str]:
    source = "\n".join(texts)
    try:
        # BaseLoader constructs only strings, lists and dicts, so the title "1984" or "No" stays text.
        fields = tomllib.loads(source) if is_toml else yaml.load(source, yaml.BaseLoader)
    except tomllib.TOMLDecodeError, yaml.YAMLError, RecursionError:
        fields = None
    if not isinstance(fields, dict):
        # A hand-typed value is often invalid YAML, as in "title: Ode: To Salt".
        fields = {match["key"]: match["value"] for text in texts if (match := _FIELD.fullmatch(text))}
    return {str(key).lower(): _format_value(value) for key, value in fields.items()}


def _format_value(value: object) -> str:
    """Format a scalar, a list of names or a mapping with a name as text. Return "" for deeper nesting."""
    items = value if isinstance(value, list) else [value]
    names = [item.get("name") if isinstance(item, dict) else item for item in items]
    return " and ".join(str(name).strip() for name in names if isinstance(name, str | int))
