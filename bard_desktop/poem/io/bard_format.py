"""The .bard format: versioned UTF-8 JSON, with each poem row on one line of the file."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field, to_builtins

from bard_desktop.common.errors import BardError
from bard_desktop.common.json_files import (
    JsonFormatError,
    convert_json,
    decode_json,
    format_json,
)
from bard_desktop.poem.model import MAX_PLAN_ITEM_COUNT, Brief, Line, LineVersion, Person, Poem, RowKind, Snapshot
from bard_desktop.poem.spans import normalize_spans
lazy from bard_desktop.prosody.scansion.scanner import Correction

SUFFIX = ".bard"
FORMAT_VERSION = 2
"""Version 2 adds only optional keys, so the migration from version 1 gives each of them its default."""

JsonObject = dict[str, Any]


class _StrictSchema(Struct, forbid_unknown_fields=True):
    """A base schema that rejects unknown keys, which the next save would otherwise discard."""


class _VersionSchema(_StrictSchema, omit_defaults=True):
    text: str = field(name="text")
    model_spans: tuple[tuple[int, int], ...] = field(name="model", default=())
    italic_spans: tuple[tuple[int, int], ...] = field(name="italic", default=())


class _CorrectionSchema(_StrictSchema):
    word: str = field(name="word")
    occurrence: int = field(name="occurrence")
    stress: str = field(name="stress")


class _LineSchema(_VersionSchema):
    kind: RowKind = field(name="kind", default=RowKind.VERSE)
    note: str = field(name="note", default="")
    unlinked: bool = field(name="unlinked", default=False)
    locked: bool = field(name="locked", default=False)
    corrections: list[_CorrectionSchema] = field(name="corrections", default_factory=list)
    versions: list[_VersionSchema] = field(name="versions", default_factory=list)
    starred: list[_VersionSchema] = field(name="starred", default_factory=list)


class _BriefSchema(_StrictSchema):
    theme: str = field(name="theme", default="")
    summary: str = field(name="summary", default="")
    author: str = field(name="author", default="")
    person: Person = field(name="person", default=Person.ANY)
    tone: str = field(name="tone", default="")
    plan: Annotated[tuple[str, ...], Meta(max_length=MAX_PLAN_ITEM_COUNT)] = field(name="plan", default=())


class _SnapshotSchema(_StrictSchema, kw_only=True):
    name: str = field(name="name")
    timestamp: str = field(name="taken")
    title: str = field(name="title", default="")
    form: str | None = field(name="form", default=None)
    lines: list[_LineSchema] = field(name="lines")


class _PoemSchema(_StrictSchema, kw_only=True):
    format_version: int = field(name="bard")
    title: str = field(name="title", default="")
    byline: str = field(name="byline", default="")
    form: str | None = field(name="form", default=None)
    british: bool = field(name="british", default=False)
    status: str = field(name="status", default="")
    note: str = field(name="note", default="")
    brief: _BriefSchema = field(name="brief", default_factory=_BriefSchema)
    lines: list[_LineSchema] = field(name="lines")
    snapshots: list[_SnapshotSchema] = field(name="snapshots", default_factory=list)


def encode_poem(poem: Poem) -> bytes:
    return encode_record(serialize_poem(poem))


def decode_poem(data: bytes, file_name: str) -> Poem:
    """Parse the bytes of a .bard file. Raises BardError, with `file_name` in the message, if `data` is invalid.

    A lone surrogate, which a version 1 file can contain, is decoded as U+FFFD.
    """
    try:
        return deserialize_poem(decode_json(data), file_name)
    except JsonFormatError as error:
        raise _create_format_error(file_name, str(error)) from error


def encode_record(record: JsonObject) -> bytes:
    return (_format_value(record, "") + "\n").encode()


def serialize_poem(poem: Poem) -> JsonObject:
    stored = _PoemSchema(
        format_version=FORMAT_VERSION,
        title=poem.title,
        byline=poem.byline,
        form=poem.form,
        british=poem.british,
        status=poem.status,
        note=poem.note,
        brief=_serialize_brief(poem.brief),
        lines=list(map(_serialize_line, poem.lines)),
        snapshots=list(map(_serialize_snapshot, poem.snapshots)),
    )
    return to_builtins(stored)


def deserialize_poem(record: object, file_name: str) -> Poem:
    """Convert the parsed JSON `record` to a poem. Raises BardError if it is invalid or has a newer format version."""
    version = record.get("bard") if isinstance(record, dict) else None
    if type(version) is not int or version < 1:
        raise _create_format_error(file_name, "the format version (key `bard`) is missing or invalid")
    if version > FORMAT_VERSION:
        raise BardError(
            f"{file_name} was saved by a newer Bard (format {version}; this one reads up to {FORMAT_VERSION}). "
            "Update Bard to open it. The file was not modified."
        )
    try:
        stored: _PoemSchema = convert_json(record, _PoemSchema)
        return Poem(
            title=stored.title,
            byline=stored.byline,
            lines=tuple(map(_deserialize_line, stored.lines)),
            form=stored.form,
            brief=_deserialize_brief(stored.brief),
            british=stored.british,
            status=stored.status,
            note=stored.note,
            snapshots=tuple(map(_deserialize_snapshot, stored.snapshots)),
        )
    except (JsonFormatError, BardError) as error:
        raise _create_format_error(file_name, str(error)) from error


def _create_format_error(file_name: str, cause: str) -> BardError:
    return BardError(f"{file_name} is damaged or is not a Bard poem: {cause}. The file was not modified.")


def _format_value(value: Any, indent: str) -> str:
    """Return `value` as JSON that is indented down to the level of poem rows, which stay on one line each."""
    inner_indent = indent + "  "
    if isinstance(value, dict) and ("lines" in value or "poem" in value):
        entries = (
            f"{inner_indent}{format_json(key)}: {_format_value(item, inner_indent)}" for key, item in value.items()
        )
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner_indent + _format_value(item, inner_indent) for item in value) + f"\n{indent}]"
    return format_json(value)


def _serialize_brief(brief: Brief) -> _BriefSchema:
    return _BriefSchema(brief.theme, brief.summary, brief.author, brief.person, brief.tone, brief.plan)


def _serialize_version(version: LineVersion) -> _VersionSchema:
    return _VersionSchema(version.text, version.model_spans, version.italic_spans)


def _serialize_line(line: Line) -> _LineSchema:
    return _LineSchema(
        line.text,
        line.model_spans,
        line.italic_spans,
        kind=line.kind,
        note=line.note,
        unlinked=line.unlinked,
        locked=line.locked,
        corrections=[_CorrectionSchema(item.word, item.occurrence, item.stress) for item in line.corrections],
        versions=list(map(_serialize_version, line.versions)),
        starred=list(map(_serialize_version, line.starred)),
    )


def _serialize_snapshot(snapshot: Snapshot) -> _SnapshotSchema:
    lines = list(map(_serialize_line, snapshot.lines))
    return _SnapshotSchema(
        name=snapshot.name, timestamp=snapshot.timestamp, title=snapshot.title, form=snapshot.form, lines=lines
    )


def _deserialize_brief(stored: _BriefSchema) -> Brief:
    return Brief(stored.theme, stored.summary, stored.author, stored.person, stored.tone, stored.plan)


def _deserialize_version(stored: _VersionSchema) -> LineVersion:
    length = len(stored.text)
    return LineVersion(
        stored.text, normalize_spans(stored.model_spans, length), normalize_spans(stored.italic_spans, length)
    )


def _deserialize_line(stored: _LineSchema) -> Line:
    version = _deserialize_version(stored)
    return Line(
        version.text,
        version.model_spans,
        corrections=tuple(map(_deserialize_correction, stored.corrections)),
        italic_spans=version.italic_spans,
        kind=stored.kind,
        note=stored.note,
        unlinked=stored.unlinked,
        locked=stored.locked,
        versions=tuple(map(_deserialize_version, stored.versions)),
        starred=tuple(map(_deserialize_version, stored.starred)),
    )


def _deserialize_correction(stored: _CorrectionSchema) -> Correction:
    return Correction(stored.word, stored.occurrence, stored.stress)


def _deserialize_snapshot(stored: _SnapshotSchema) -> Snapshot:
    return Snapshot(
        stored.name, stored.timestamp, stored.title, tuple(map(_deserialize_line, stored.lines)), stored.form
    )
