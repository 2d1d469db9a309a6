"""Classify the rows that label verse: section headings, speakers, stage directions, chords and ornaments."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bard_desktop.poem.io.heading import DATE_PATTERN, ROMAN_NUMERAL, is_paratext, is_title_case
from bard_desktop.poem.io.structure.source_row import SourceRow, has_even_lengths, measure_median_length
from bard_desktop.poem.model import RowKind

_NUMBER_WORD = r"(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_NUMBER = rf"(?:\d{{1,3}}|(?i:{ROMAN_NUMERAL})|{_NUMBER_WORD})"
_ORDINAL = r"(?:first|second|third|fourth|fifth|final|last|\d+(?:st|nd|rd|th))"
_SECTION_NAME = (
    rf"(?i:(?:{_ORDINAL} )?(?:verse|(?:pre|post)?[ -]?chorus|refrain|bridge|intro|outro|hook|coda|interlude|reprise|"
    r"instrumental|(?:l['’])?envo[iy]|octave|sestet|quatrain|couplet|tercet|volta|stanza|(?:anti)?strophe|epode|"
    rf"prologue|epilogue)(?: ?{_NUMBER})?|repeat(?: (?:the )?(?:chorus|refrain|verse))?)"
    r"(?: ?\(?(?:[x×] ?\d|\d[x×])\)?)?"
)
_NUMBERED_SECTION = rf"(?:(?i:part|section|canto|book|act|scene|movement|fit) |§ ?){_NUMBER}"
_SECTION_LABEL = re.compile(
    rf"[\[(]{_SECTION_NAME}(?:[:,–—-] ?[^\])]*)?:?[\])]:?|{_SECTION_NAME}:|(?=[A-Z\d]){_SECTION_NAME}\.?"
    rf"|(?=[A-Z§]){_NUMBERED_SECTION}(?:\.?|[.:,]? ?[:.,–—-] ?[A-Z].{{0,40}})"
)
_SECTION_NUMBER = re.compile(rf"[-–—~*(\[ ]*(?:\d{{1,3}}|(?i:{ROMAN_NUMERAL}))[-–—~*)\]. ]*")
_NUMBERED_HEADING = re.compile(rf"(?:\d{{1,2}}|(?i:{ROMAN_NUMERAL}))[.):] +(?P<name>\S.{{0,40}}[^\s,;.])")
_INLINE_SECTION = re.compile(rf"\s*(?P<label>[\[(]{_SECTION_NAME}:?[\])]:?|(?=[A-Z]){_SECTION_NAME}:)\s+(?=\S)")
_NAME = r"(?:[A-ZÀ-Þ][\w'’-]*|\d(?:st|nd|rd|th)?)(?:\.? (?:[A-ZÀ-Þ][\w'’-]*|\d|of|and|the)){0,3}"
_SPEAKER = re.compile(
    rf"\s*(?P<label>(?P<name>{_NAME})(?: ?[(\[][^)\]]{{1,40}}[)\]])?(?P<mark>[:.]|(?=\t|\s{{3}}|$)))(?:\s+|$)"
)
_FIELD_NAMES = ("title", "author", "poet", "by", "written by", "date", "dedication", "epigraph")
_BRACKETED = re.compile(r"\[[^\[\]]+\]\.?")
_DIRECTION = re.compile(
    r"[\[(]?(?:Exeunt\b.*|Exit(?: [A-Z].*)?|(?:Re-e|E)nter [A-Z]{2}.*)|\((?i:enter|exit|aside|pause|beat)\b.*\)"
)
_CHORD_ROW = re.compile(r"(?:[A-G][#b]?(?:m|maj|min|dim|sus|add)?\d?(?:/[A-G][#b]?)?(?:[\s|]+|$)){2,}")
_STRESS_ROW = re.compile(r"(?=.*[/´¯–-])[xuU/˘´¯×|\s–-]{6,}|(?i:(?:da|ta|ti)[ -]?dum[\s|/,]*){2,}")
_MAX_LABEL_LENGTH = 80
_SAMPLE_SIZE = 200  # rows


def is_section_label(text: str) -> bool:
    """Return whether `text` is a section label, such as "II", "Part One" or "Chorus"."""
    text = text.strip()
    return len(text) <= _MAX_LABEL_LENGTH and bool(
        _SECTION_LABEL.fullmatch(text) or _SECTION_NUMBER.fullmatch(text) or re.fullmatch(_NUMBER_WORD, text)
    )


def is_numbered_heading(text: str) -> bool:
    return bool(_NUMBERED_HEADING.fullmatch(text.strip()))


def is_ornament(text: str) -> bool:
    """Return whether `text` is a divider, such as "* * *", that contains no words."""
    return bool(text.strip()) and not any(map(str.isalnum, text)) and text.strip() != "&"


def classify_speakers(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Mark speaker names. A name or a section label that precedes verse on its row is moved to a separate row."""
    speakers = find_speakers(rows)
    classified_rows = []
    for index, row in enumerate(rows):
        section = _INLINE_SECTION.match(row.text) if row.is_verse and not row.heading_level else None
        if match := section or speakers.get(index):
            label = row.slice_text(0, match.end("label"))
            kind = RowKind.HEADING if is_section_label(match["label"]) else RowKind.SPEAKER
            classified_rows.append(replace(label, kind=kind, heading_level=0))
            if row.text[match.end() :]:
                speech = row.splice_text(match.start("label"), match.end())
                classified_rows.append(replace(speech, note="", poem_note="", heading_level=0))
        else:
            classified_rows.append(row)
    return classified_rows


def find_speakers(rows: Sequence[SourceRow]) -> dict[int, re.Match[str]]:
    """Return the match of each speaker name, by row index."""
    verse_indices = [index for index, row in enumerate(rows) if row.is_verse]
    matches = {
        index: match
        for index in verse_indices
        if (match := _SPEAKER.match(rows[index].text))
        and match["name"].lower() not in _FIELD_NAMES
        and any(map(str.isalpha, match["name"]))
        and not _SECTION_NUMBER.fullmatch(match["name"])
        and not re.fullmatch(_NUMBERED_SECTION, match["name"])
    }
    # One-letter labels on every line are rhyme letters.
    if not matches or sum(len(match["name"]) == 1 for match in matches.values()) > max(2, 0.8 * len(verse_indices)):
        return {}
    speeches = [rows[index].text[matches[index].end() if index in matches else 0 :] for index in verse_indices]
    speeches = [text for text in speeches if text]
    if 2 * sum(map(is_title_case, speeches)) >= len(speeches):
        return {}  # Capitals do not distinguish a name in this poem.
    min_length = 0.7 * measure_median_length(map(SourceRow, speeches))
    is_capitalized = all(text.lstrip(" \t\"'“‘(")[:1].isupper() for text in speeches)

    def has_speech(index: int, match: re.Match[str]) -> bool:
        if speech := rows[index].text[match.end() :]:
            return bool(match["mark"] == ":" or match["name"].isupper()) and (speech[0].isupper() or not is_capitalized)
        next_row = next((row for row in rows[index + 1 : index + 3] if not row.is_blank), None)
        starts_stanza = not index or rows[index - 1].is_blank
        return next_row is not None and (match["name"].isupper() or (starts_stanza and bool(match["mark"])))

    candidates = {index: match for index, match in matches.items() if has_speech(index, match)}
    name_counts = Counter(match["name"] for match in candidates.values())
    # A dialogue has at least two names in one format: with the same mark, case and position.
    formats = {
        index: (match["mark"], match["name"].isupper(), match.end() == len(rows[index].text))
        for index, match in candidates.items()
    }
    names_by_format: dict[tuple[str, bool, bool], set[str]] = {}
    for index, match in candidates.items():
        names_by_format.setdefault(formats[index], set()).add(match["name"])

    def is_speaker(index: int, match: re.Match[str]) -> bool:
        mark, is_upper, is_own_row = formats[index]
        names = names_by_format[formats[index]]
        has_repeat = any(name_counts[name] > 1 for name in names)
        is_full_line = len(rows[index].text) - match.end() >= min_length
        if not is_upper:
            return len(names) > 1 and (has_repeat or (mark == ":" and (is_own_row or is_full_line)))
        if is_own_row:
            is_title = index == verse_indices[0] and name_counts[match["name"]] == 1
            return mark == ":" or (len(names) > 1 and has_repeat and not (is_title and rows[index + 1].is_blank))
        return (len(match["name"]) > 1 or mark == ":") and (len(names) > 1 or (mark == ":" and is_full_line))

    return {index: match for index, match in candidates.items() if is_speaker(index, match)}


def classify_labels(rows: Sequence[SourceRow]) -> list[SourceRow]:
    """Set the kind of each heading, ornament, stage direction and chord row in `rows`, which exclude the title."""
    verse_texts = [row.text.strip() for row in rows if row.is_verse]
    short_length = 0.6 * measure_median_length(rows)
    has_distinct_case = 4 * sum(map(is_title_case, verse_texts[:_SAMPLE_SIZE])) <= len(verse_texts[:_SAMPLE_SIZE]) + 2
    is_even = has_even_lengths(rows, min_share=0.85)
    number_count = sum(bool(_SECTION_NUMBER.fullmatch(text)) for text in verse_texts if len(text) < 20)
    numbered_heading_count = sum(map(is_numbered_heading, verse_texts))

    def classify_row(index: int, row: SourceRow) -> RowKind:
        text = row.text.strip()
        if row.heading_level:
            if index or not is_paratext(text):
                return RowKind.HEADING
            return RowKind.DATE if DATE_PATTERN.fullmatch(text) else RowKind.DEDICATION
        if is_ornament(text) or _STRESS_ROW.fullmatch(text):
            return RowKind.OTHER
        starts_stanza = not index or rows[index - 1].is_blank
        is_last = index == len(rows) - 1
        is_isolated = starts_stanza and (is_last or rows[index + 1].is_blank)
        is_short = len(text) < short_length
        if len(text) > _MAX_LABEL_LENGTH:
            return RowKind.OTHER if is_isolated and _BRACKETED.fullmatch(text) else RowKind.VERSE
        if _SECTION_LABEL.fullmatch(text) and (starts_stanza or not text[-1].isalpha() or text.isupper() or is_short):
            return RowKind.HEADING
        if _SECTION_NUMBER.fullmatch(text):
            # "I" and "mix" are also words.
            is_word = text.isalpha() and (text.islower() or text == "I")
            is_heading = (starts_stanza and number_count > 1) if is_word else (starts_stanza or is_short)
            return RowKind.HEADING if is_heading and not is_last else RowKind.VERSE
        if _DIRECTION.fullmatch(text) or _CHORD_ROW.fullmatch(text):
            return RowKind.OTHER
        if (_BRACKETED.fullmatch(text) and (is_isolated or is_short or row.is_italic)) or (
            text[0] + text[-1] == "()"
            and not is_paratext(text)
            and ((is_isolated and row.is_italic) or (is_short and is_even))
        ):
            return RowKind.OTHER
        if starts_stanza and not is_last:
            if is_numbered_heading(text) and numbered_heading_count > 1 and (is_short or is_isolated):
                return RowKind.HEADING
            is_heading_case = text.isupper() or (is_isolated and is_title_case(text) and text != "I")
            if (
                is_heading_case
                and has_distinct_case
                and is_short
                and (text[0] + text[-1]).isalnum()
                and not is_paratext(text)
            ):
                return RowKind.HEADING
        return RowKind.VERSE

    kinds = [classify_row(index, row) if row.is_verse else row.kind for index, row in enumerate(rows)]
    return [row if row.kind == kind else row.replace_kind(kind) for row, kind in zip(rows, kinds, strict=True)]
