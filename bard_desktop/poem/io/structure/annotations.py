"""Remove list bullets, and move rhyme letters, syllable counts and chords from the verse to line notes."""

import re
from collections.abc import Sequence

from bard_desktop.poem.io.structure.source_row import SourceRow

_LETTER = r"[A-Za-z][12'′]?"
_COUNT = r"\d{1,2}(?: ?(?:syllables?|syll?s?\.?|beats|stresses))?"
_LABEL = rf"(?:{_LETTER}(?:[ ,/;]{{0,3}}{_COUNT})?|{_COUNT}(?:[ ,/;]{{0,3}}{_LETTER})?)"
_ENCLOSED = rf"[(\[{{]{_LABEL}[)\]}}]"
_GAP = r"(?:\t|\s\s|\s[-–—|/=:]\s|\.{4})"
_TRAILING_LABELS = re.compile(rf"(?:\s*{_ENCLOSED}|{_GAP}\s*{_LABEL}\b['′]?){{1,2}}$")
_TRAILING_LETTER = re.compile(rf"\s{_LETTER}$|(?<=[.,;:!?])\s{_COUNT}$")
_LEADING_LABEL = re.compile(rf"\s*(?:{_ENCLOSED}\s+|{_LETTER}[.):]\s+|{_LABEL}{_GAP}\s*)(?=\S)")
# Unambiguous on a single row.
_ISOLATED_LABEL = re.compile(
    rf"(?:\s*[(\[](?:[x×] ?\d|\d ?[x×]|repeat|{_LETTER}|\d+ syll\w*)[)\]]|(?:\t|\s{{3}})\s*(?:{_ENCLOSED}|[x×]\d))$"
)
_BULLET = re.compile(r"(?P<indent>\s*)(?:[-*+•◦‣]|1\.)\s+(?=\S)")
_CHORD = re.compile(r"\[[A-G][#b]?(?:m|maj|min|dim|sus|add)?\d?(?:/[A-G][#b]?)?\]")
_MAX_LABEL_LENGTH = 80  # with the gap before it
_MIN_LABELLED_SHARE = 0.6


def extract_annotations(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Return `rows` without margin labels. Most labels are recognized only if most lines have one."""
    rows = list(rows)
    indices = [index for index, row in enumerate(rows) if row.is_verse and not row.heading_level]
    min_count = max(2, _MIN_LABELLED_SHARE * len(indices))
    bullets = {index: match for index in indices if (match := _BULLET.match(rows[index].text))}
    if len(bullets) >= max(3, len(indices) - 2, min_count):
        for index, match in bullets.items():
            rows[index] = rows[index].splice_text(match.end("indent"), match.end())
    for pattern in (_TRAILING_LABELS, _TRAILING_LETTER, _LEADING_LABEL, _ISOLATED_LABEL):
        matches = _find_labels(pattern, rows, indices, 0 if pattern is _ISOLATED_LABEL else min_count)
        if pattern is _ISOLATED_LABEL or _is_annotation(list(matches.values())):
            for index, match in matches.items():
                rows[index] = rows[index].splice_text(*match.span()).strip_trailing_whitespace().add_note(match[0])
    if sum(bool(_CHORD.search(rows[index].text)) for index in indices) >= min_count:
        for index in indices:
            chords = list(_CHORD.finditer(rows[index].text))
            for match in reversed(chords):
                rows[index] = rows[index].splice_text(*match.span())
            rows[index] = rows[index].add_note(" ".join(match[0] for match in chords))
    return rows


def _find_labels(
    pattern: re.Pattern[str], rows: Sequence[SourceRow], indices: Sequence[int], min_count: float
) -> dict[int, re.Match[str]]:
    """Return the matches of `pattern` by row index, or {} as soon as `min_count` of them is unreachable."""
    matches = {}
    for visited_count, index in enumerate(indices, 1):
        if match := _find_label(pattern, rows[index].text):
            matches[index] = match
        if len(matches) + len(indices) - visited_count < min_count:
            return {}
    return matches


def _find_label(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    if pattern is _LEADING_LABEL:
        return pattern.match(text)
    if pattern is _ISOLATED_LABEL and not (text[-1] in ")]}" or text[-1].isdigit()):
        return None
    match = pattern.search(text, max(0, len(text) - _MAX_LABEL_LENGTH))
    return match if match and text[: match.start()].strip() else None


def _is_annotation(matches: Sequence[re.Match[str]]) -> bool:
    """Return False if the labels in `matches` are only the words "I" and "O", or are the pair "Q:" and "A:"."""
    labels = {match[0].strip(" \t.:").upper() for match in matches}
    return not (labels <= {"I", "O"} or labels == {"Q", "A"})
