"""Extraction of verse lines from a streamed response, which may also contain reasoning, prose and Markdown."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

lazy from bard_desktop.remote.client import ResponseChunk

MAX_RESPONSE_LENGTH = 60_000
"""In characters. The rest of a longer response is not read."""
_MAX_UNLISTED_ROW_COUNT = 120
_REASONING_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)THINK\]", re.IGNORECASE)
_LIST_ITEM = re.compile(r"(?:[-*•+]\s+)?(?:(?:line |option )?(\d{1,3})[.):]\s*)?", re.IGNORECASE)
_ANNOTATION = re.compile(r"\s+(?:\([^()]*(?:\d|syllable|rhym)[^()]*\)|\[[^\[\]]*\])$", re.IGNORECASE)
_ENCLOSING_QUOTES = re.compile(r"[\"“]([^\"“”]*)[\"”],?")
_COMMENTARY = re.compile(
    r"^(?:#|~~~|(?:sure|certainly|okay|of course)[,!.]|here(?: are| is|['’]s) |i hope |let me know|note:|title:|"
    r"as an ai|(?:i['’]m |i am )?sorry\b|i (?:cannot|can['’]t) (?:help|assist|write))|\b(?:syllables?|pentameter)\b|:$",
    re.IGNORECASE,
)


class ResponseLine(NamedTuple):
    text: str
    number: int | None = None
    """The list number that preceded `text`."""


class ResponseParser:
    """Parses one streamed response. Its attributes describe the chunks parsed so far."""

    def __init__(self) -> None:
        self.has_reasoning = self.has_text = self.is_truncated = False

    def parse_lines(self, chunks: Iterable[ResponseChunk]) -> Iterator[ResponseLine]:
        """Yield each list item as soon as it is complete.

        Rows outside a list are deferred to the end of the response, and are discarded if it contains a list.
        """
        unlisted_lines: list[ResponseLine] = []
        has_list = is_in_reasoning = False
        for row in self._iterate_rows(chunks):
            for tag in _REASONING_TAG.finditer(original_row := row):
                # A chat template can open the block itself, so a closing tag need not follow an opening one.
                self.has_reasoning, is_in_reasoning = True, not (tag[1] or tag[2])
                row, unlisted_lines = original_row[tag.end() :], unlisted_lines if is_in_reasoning else []
            if is_in_reasoning or row.lstrip().startswith("```") or not any(map(str.isalpha, row)):
                continue
            self.has_text = True
            line, is_listed = _parse_row(row)
            if is_listed:
                has_list = True
                yield line
            elif not _COMMENTARY.search(line.text):
                unlisted_lines.append(line)
                if len(unlisted_lines) >= _MAX_UNLISTED_ROW_COUNT:
                    break
        if not has_list:
            yield from unlisted_lines

    def _iterate_rows(self, chunks: Iterable[ResponseChunk]) -> Iterator[str]:
        """Yield the complete rows of `chunks`. The last row of a truncated response is incomplete."""
        pending_text, total_length = "", 0
        for chunk in chunks:
            self.has_reasoning |= chunk.is_reasoning
            *rows, pending_text = (pending_text + chunk.text[: MAX_RESPONSE_LENGTH - total_length]).split("\n")
            yield from rows
            total_length += len(chunk.text)
            if chunk.is_truncated or total_length >= MAX_RESPONSE_LENGTH:
                self.is_truncated = True
                return
        yield pending_text


def _parse_row(row: str) -> tuple[ResponseLine, bool]:
    """Return `row` without its list marker, emphasis, annotation and enclosing quotes, and whether it had a marker."""
    text = re.sub(r"(?<!^)\*|^\*(?! )|[_`]", "", " ".join(row.split()).lstrip("> "))
    text = "".join(character if character.isprintable() else "\ufffd" for character in text)
    marker = _LIST_ITEM.match(text)
    assert marker is not None
    text = _ANNOTATION.sub("", text[marker.end() :])
    if quotation := _ENCLOSING_QUOTES.fullmatch(text):
        text = quotation[1].strip()
    return ResponseLine(text.replace("--", "—"), int(marker[1]) if marker[1] else None), marker.end() > 0
