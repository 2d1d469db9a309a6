"""Move comments, metadata fields and notes sections from the rows to private notes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from bard_desktop.poem.io.structure.source_row import (
    SourceRow,
    has_even_lengths,
    measure_median_length,
    move_rows_to_note,
)
from bard_desktop.poem.model import RowKind

_COMMENT_DELIMITERS = {"%%": "%%", "<!--": "-->", "/*": "*/", "{>>": "<<}", "{--": "--}", "{#": "#}"}
_COMMENT_START = re.compile(r"%%(?!~)|<!--|(?<!\S)/\*(?=\s|$)|\{>>|\{--|\{#(?=\s)")
_TASK_WORD = r"(?:TODO|FIXME|TK|XXX|N\.?B\.?|(?i:note to self))"
_COMMENT_ROW = re.compile(
    rf"\s*(?:%%~|%(?= |\w+:)|//(?= ?\w)|[-*] \[[ xX]\] |\[(?://|comment)\]: (?:#|<>)|(?={_TASK_WORD}:)|(?=@\w+: ))(.*)"
)
_LABELLED_COMMENT = re.compile(
    rf" ?[\[({{]((?:{_TASK_WORD}\b|(?i:todo|note|comment|fix|check|alt|cut|revise):)[^\])}}]{{0,500}})[\])}}]"
)
# Every match of `_COMMENT_START` and `_LABELLED_COMMENT` contains one of these characters, which most rows lack.
_COMMENT_CHARACTER = re.compile(r"[%</{\[(]")
# These delimiters also occur in verse, so they start a comment only after a line of full length.
_TRAILING_COMMENT = re.compile(
    r"\s(?:(?://|#|%|;;|<--?|←) +(\S.*)|\[([^\[\]]+)\]$|\{([^{}]+)\}$|(?<=[.!?]\s)\((?P<aside>[a-z][^()]*[\w?])\)$)"
    r"|(?<=\S)(?:\t| {4})\s*+(.+)"
)
_NOTES_HEADING = re.compile(
    r"\W*(?:(?:my|private|draft(?:ing)?|revision|working|workshop|editing|process) )?"
    r"(?:notes?(?: to self| for revision)?|comments|feedback|to[ -]?dos?|scratch(?:pad)?|outtakes|cut lines|"
    r"(?:revision|version|submission) history|change ?log|backlinks|(?:alternate|alternative|unused|spare) lines)\W*",
    re.IGNORECASE,
)
# These words may also be titles, so they start a notes section only above a list.
_LIST_HEADING = re.compile(r"(?i:ideas|related|links|questions|submissions|revisions|edits|cuts|rhymes|tasks)\W*")
_PRINTED_HEADING = re.compile(
    r"(?i:about (?:this|the) (?:poem|poet|author)|commentary|(?:author|poet|translator)['’]s notes?|footnotes|glossary|"
    r"acknowledge?ments?|bio(?:graphy)?|analysis|references)\W*"
)
_FIELD = re.compile(r"(?:[-*] )?(?P<key>[^\W\d][\w -]{0,24}):(?P<is_explicit>:)?(?:\s+\S.*)?")
_HASHTAGS = re.compile(r"(?:#[^\W\d][\w/-]*(?:[ ,]+|$))+")
_METADATA_KEY = re.compile(
    r"tags?|keywords?|categor(?:y|ies)|alias(?:es)?|status|created(?: time| on| at)?|(?:last )?(?:modified|updated|"
    r"edited|revised)(?: time)?|draft|version|form|met(?:er|re)|rhyme(?: scheme)?|scheme|themes?|source|type|genre|"
    r"submitted(?: to)?|(?:word|line) count|prompt|related|links?|project|collection|notebook",
    re.IGNORECASE,
)
_PRINTED_KEYS = ("title", "author", "poet", "by", "written by", "dedication", "epigraph")
_MAX_ROWS_BEFORE_FIELDS = 2  # a title and a byline


def extract_comments(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Move a comment that shares a row with text to `note`, and any other comment to `poem_note`."""
    rows = list(rows)
    comment_rows: dict[int, str] = {}
    candidate_indices = {index for index, row in enumerate(rows) if _COMMENT_CHARACTER.search(row.text)}
    _extract_delimited_comments(rows, sorted(candidate_indices), comment_rows)
    for index, row in enumerate(rows):
        if match := _COMMENT_ROW.fullmatch(row.text):
            comment_rows[index] = match[1]
            continue
        for match in reversed(list(_LABELLED_COMMENT.finditer(row.text))) if index in candidate_indices else ():
            rows[index] = rows[index].splice_text(*match.span()).add_note(match[1])
            if rows[index].is_blank:
                comment_rows[index] = ""
    return move_rows_to_note(rows, comment_rows)


def _extract_delimited_comments(rows: list[SourceRow], indices: Sequence[int], comment_rows: dict[int, str]) -> None:
    """Remove the comments that start at `indices` of `rows` in place. Add rows that become blank to `comment_rows`."""
    unclosed_delimiters = set()
    for index in indices:
        position = 0
        while match := _COMMENT_START.search(rows[index].text, position):
            closer, position = _COMMENT_DELIMITERS[match[0]], match.end()
            end = None if closer in unclosed_delimiters else _find_text(rows, closer, index, position)
            if end is None:
                unclosed_delimiters.add(closer)
                continue
            for row_index in range(index, end[0] + 1):
                row = rows[row_index]
                start, text_start = match.span() if row_index == index else (0, 0)
                text_end = end[1] if row_index == end[0] else len(row.text)
                stop = min(text_end + len(closer), len(row.text))
                if row.text[:start].strip():
                    start -= row.text[start - 1] == " " and not row.text[stop : stop + 1].isalnum()
                else:
                    stop += row.text[stop : stop + 1] == " "
                rows[row_index] = row.splice_text(start, stop).add_note(row.text[text_start:text_end])
                if rows[row_index].is_blank:
                    comment_rows[row_index] = ""
            position = max(0, match.start() - 1)


def _find_text(rows: Sequence[SourceRow], text: str, row_index: int, column: int) -> tuple[int, int] | None:
    """Return the row index and column of the first `text` at or after the given position."""
    for index in range(row_index, len(rows)):
        if (offset := rows[index].text.find(text, column if index == row_index else 0)) >= 0:
            return index, offset
    return None


def extract_trailing_comments(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Move a comment after a full-length line, such as "// too flat" or "[weak rhyme]", to that row's `note`."""
    rows = list(rows)
    matches = {
        index: match for index, row in enumerate(rows) if row.is_verse and (match := _TRAILING_COMMENT.search(row.text))
    }
    lines = [row.slice_text(0, matches[index].start()) if index in matches else row for index, row in enumerate(rows)]
    # In free verse, or on most lines, a delimiter is the poem's own punctuation.
    if not matches or 2 * len(matches) > sum(row.is_verse for row in rows) or not has_even_lengths(lines, 0.75):
        return rows
    median_length = measure_median_length(lines)
    for index, match in matches.items():
        is_overlong = len(rows[index].text.strip()) > 1.2 * median_length
        if len(lines[index].text.strip()) >= 0.8 * median_length and (is_overlong or not match["aside"]):
            rows[index] = lines[index].strip_trailing_whitespace().add_note(match[match.lastindex or 0])
    return rows


def is_notes_heading(text: str) -> bool:
    return len(text) < 50 and bool(_NOTES_HEADING.fullmatch(text))


def extract_notes_sections(rows: Sequence[SourceRow], include_unformatted: bool) -> list[SourceRow]:
    """Move each "Notes" section to `poem_note`. A section ends at the next heading of the same or a higher rank.

    With `include_unformatted`, a capitalized label after a blank row starts a section that extends to the last row.
    A printed section, such as "About this poem", stays in the rows with kind `OTHER`.
    """
    rows = list(rows)
    texts: dict[int, str] = {}
    section_level: int | None = None
    has_content = is_printed = False
    for index, row in enumerate(rows):
        if section_level is None or 0 < row.heading_level <= section_level:
            is_printed = bool(row.heading_level and _PRINTED_HEADING.fullmatch(row.text))
            starts_section = has_content and (is_printed or _is_notes_section_start(rows, index, include_unformatted))
            section_level = row.heading_level if starts_section else None
            has_content = has_content or not (row.is_blank or row.heading_level)
            if starts_section and is_printed:
                rows[index] = replace(row, kind=RowKind.HEADING, heading_level=0)
            elif starts_section:
                texts[index] = ""
        elif not is_printed:
            texts[index] = row.text
        elif not row.is_blank:
            rows[index] = replace(row, kind=RowKind.OTHER, heading_level=0)
    return move_rows_to_note(rows, texts)


def _is_notes_section_start(rows: Sequence[SourceRow], index: int, include_unformatted: bool) -> bool:
    text = rows[index].text.strip()
    if rows[index].heading_level:
        is_above_list = any(row.text.startswith(("- ", "* ", "• ")) for row in rows[index + 1 : index + 3])
        return is_notes_heading(text) or (is_above_list and bool(_LIST_HEADING.fullmatch(text)))
    if not (include_unformatted and rows[index - 1].is_blank and is_notes_heading(text)):
        return False
    return text.endswith(":") or (text[0].isupper() and not text.endswith((".", ",")))


def extract_fields(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Move metadata rows, such as "Status: draft" and hashtags, from above or below the verse to `poem_note`."""
    indices = [index for index, row in enumerate(rows) if any(map(str.isalnum, row.text))]
    texts: dict[int, str] = {}
    preceding_count = 0
    for is_field, group in groupby(indices, lambda index: _is_field_row(rows[index])):
        run = list(group)
        if not is_field:
            preceding_count += len(run)
            continue
        if preceding_count > _MAX_ROWS_BEFORE_FIELDS and run[-1] != indices[-1]:
            continue
        # Fields are separated from the verse by a blank row. The rows beyond that gap may be speeches.
        for block in _group_consecutive_indices(run):
            is_separate = (block[-1] == indices[-1] or block[-1] + 1 not in indices[:50]) and (
                preceding_count <= _MAX_ROWS_BEFORE_FIELDS or block[0] - 1 not in indices[-50:]
            )
            has_metadata = any(_is_metadata(rows[index].text.strip()) for index in block)
            for index in block:
                text = rows[index].text.strip()
                is_printed = text.partition(":")[0].lower() in _PRINTED_KEYS
                is_unambiguous = "::" in text or text.lower().startswith("tags:") or text.count("#") > 1
                if not is_printed and ((has_metadata and is_separate) or is_unambiguous):
                    texts[index] = text
    return move_rows_to_note(rows, texts) if len(texts) < len(indices) else list(rows)


def _group_consecutive_indices(indices: Sequence[int]) -> list[list[int]]:
    runs = groupby(enumerate(indices), lambda pair: pair[1] - pair[0])
    return [[index for _, index in run] for _, run in runs]


def _is_field_row(row: SourceRow) -> bool:
    text = row.text.strip()
    return not row.heading_level and bool(_FIELD.fullmatch(text) or _HASHTAGS.fullmatch(text))


def _is_metadata(text: str) -> bool:
    match = _FIELD.fullmatch(text)
    return match is None or bool(match["is_explicit"] or _METADATA_KEY.fullmatch(match["key"]))
