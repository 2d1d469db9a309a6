"""Operations on the italic spans of a line, and their plain text and HTML representations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape

from bard_desktop.poem.model import LineVersion, Spans
from bard_desktop.poem.spans import is_covered, normalize_spans, subtract_range, trim_spans

# Delimiters must be at word boundaries, so that "snake_case_name" and a blank such as "____" stay text.
_UNDERSCORED_TEXT = re.compile(r"(?<!\w)_([^\s_](?:[^_]*[^\s_])?)_(?!\w)")


def set_italic(version: LineVersion, start: int, end: int, italic: bool) -> LineVersion:
    """Return `version` with the characters `start:end` italic or upright."""
    spans = version.italic_spans
    spans = normalize_spans([*spans, (start, end)], len(version.text)) if italic else subtract_range(spans, start, end)
    return replace(version, italic_spans=spans)


def is_insertion_italic(version: LineVersion, start: int, end: int) -> bool:
    """Return whether text that replaces `start:end` is italic.

    It inherits the style of the first replaced character or, if the range is empty, of any preceding character.
    """
    offset = start if start < end else max(start - 1, 0)
    return is_covered(version.italic_spans, offset, offset + 1)


def iterate_runs(text: str, italic_spans: Spans) -> Iterator[tuple[str, bool]]:
    """Yield `(run, is_italic)` for consecutive non-empty runs of `text`."""
    offset = 0
    for start, end in normalize_spans(italic_spans, len(text)):
        if offset < start:
            yield text[offset:start], False
        yield text[start:end], True
        offset = end
    if offset < len(text):
        yield text[offset:], False


def format_underscores(text: str, italic_spans: Spans) -> str:
    """Return `text` with an underscore on each side of each italic span. Edge whitespace stays outside the pair."""
    runs = iterate_runs(text, trim_spans(italic_spans, text))
    return "".join(f"_{run}_" if is_italic else run for run, is_italic in runs)


def parse_underscores(marked_text: str) -> LineVersion:
    """Return `marked_text` with each underscore pair replaced by an italic span."""
    text, spans = "", []
    for index, part in enumerate(_UNDERSCORED_TEXT.split(marked_text)):
        if index % 2:
            spans.append((len(text), len(text) + len(part)))
        text += part
    return LineVersion(text, italic_spans=tuple(spans))


def format_italic_html(text: str, italic_spans: Spans) -> str:
    """Return `text` as escaped HTML, with an `<i>` element for each italic span."""
    runs = iterate_runs(text, italic_spans)
    return "".join(f"<i>{escape(run)}</i>" if is_italic else escape(run) for run, is_italic in runs)
